#include "inspect/fatbin.hpp"

#include <lz4.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>

#include "core/host_memory.hpp"
#include "inspect/bytes.hpp"

namespace diatile::inspect {
namespace {

using detail::fail;

struct FatbinHeader {
  std::uint32_t magic;
  std::uint16_t version, header_size;
  std::uint64_t size;
};

struct EntryHeader {
  std::uint16_t kind, version;
  std::uint32_t header_size;
  std::uint64_t size;  // With padding.
  std::uint32_t packed_size, options_offset, code_version, arch, name_offset, name_size;
  std::uint64_t flags, key, unpacked_size;
};
static_assert(sizeof(FatbinHeader) == 16 && sizeof(EntryHeader) == 64);

constexpr std::uint16_t ptx_kind = 1;
constexpr std::uint16_t cubin_kind = 2;
constexpr std::uint16_t lto_kind = 8;

constexpr std::uint64_t lz4_flag = 0x2000;
constexpr std::uint64_t zstd_flag = 0x8000;
constexpr std::uint64_t other_packing_flags = 0x1000 | 0x4000;
constexpr std::uint64_t arch_specific_flag = 0x10'0000;
constexpr std::uint64_t family_flag = 0x20'0000;

// The largest in NVIDIA's own libraries is an eighth of this.
constexpr std::size_t largest_image = std::size_t{1} << 30U;

}  // namespace

std::optional<std::string_view> FatbinReader::whole(std::string_view bytes) {
  if (!bytes.starts_with(fatbin_magic) || bytes.size() < sizeof(FatbinHeader)) return {};
  const auto header = load<FatbinHeader>(bytes, 0, "");
  if (header.version != 1 || header.header_size != sizeof header) return {};
  if (header.size > bytes.size() - sizeof header) return {};
  return bytes.substr(0, sizeof header + header.size);
}

std::vector<Image> FatbinReader::take(std::string_view& bytes) {
  const auto header = load<FatbinHeader>(bytes, 0, "a fatbin's header");
  if (!bytes.starts_with(fatbin_magic) || header.header_size < sizeof header) {
    fail<Damaged>("a fatbin does not start with its header");
  }
  std::string_view entries = slice(bytes, header.header_size, header.size, "a fatbin");
  bytes.remove_prefix(header.header_size + header.size);

  std::vector<Image> images;
  while (!entries.empty()) {
    const auto entry = load<EntryHeader>(entries, 0, "the header of a fatbin's entry");
    if (entry.header_size < sizeof entry) fail<Damaged>("a fatbin's entry has no header");
    const auto stored = slice(entries, entry.header_size, entry.size, "a fatbin's entry");
    entries.remove_prefix(entry.header_size + entry.size);

    if (entry.kind == lto_kind) {
      warn_("code for link-time optimisation is left out; inspect the file after its device link");
      continue;
    }
    if ((entry.kind != ptx_kind && entry.kind != cubin_kind) || entry.key != 0 ||
        (entry.flags & other_packing_flags) != 0) {
      warn_(fmt::format("code for sm_{} is left out, since it is encrypted or in an unknown form",
                        entry.arch));
      continue;
    }

    std::string_view code = stored;
    if ((entry.flags & (lz4_flag | zstd_flag)) != 0) {
      if (entry.unpacked_size > largest_image) {
        fail<Damaged>("a fatbin's entry claims to unpack to {} bytes", entry.unpacked_size);
      }
      const auto packed = slice(stored, 0, entry.packed_size, "a compressed entry");
      code = (entry.flags & zstd_flag) != 0 ? unpack_zstd(packed, entry.unpacked_size)
                                            : unpack_lz4(packed, entry.unpacked_size);
    }
    Image& image = images.emplace_back(entry.kind == ptx_kind ? read_ptx(code) : read_cubin(code));
    // A cubin does not say that it is for a family.
    if ((entry.flags & family_flag) != 0) image.arch.suffix = 'f';
    if ((entry.flags & arch_specific_flag) != 0) image.arch.suffix = 'a';
    on_read_(stored);
  }
  return images;
}

// The buffer grows only as real data fill it, so a false size costs nothing.
std::string_view FatbinReader::unpack_zstd(std::string_view packed, std::size_t size) {
  for (std::size_t room = 64 * packed.size() + 4096;; room *= 4) {
    room = std::min(room, size);
    char* const out = reserve(room);
    const std::size_t result = ZSTD_decompress(out, room, packed.data(), packed.size());
    if (result == size) return {out, size};
    if (ZSTD_getErrorCode(result) == ZSTD_error_dstSize_tooSmall && room < size) continue;
    fail<Damaged>("a zstd entry does not unpack to its {} bytes", size);
  }
}

std::string_view FatbinReader::unpack_lz4(std::string_view packed, std::size_t size) {
  constexpr std::size_t best_ratio = 255;
  if (size <= best_ratio * packed.size() && packed.size() <= largest_image) {
    char* const out = reserve(size);
    const int result = LZ4_decompress_safe(packed.data(), out, static_cast<int>(packed.size()),
                                           static_cast<int>(size));
    if (result == static_cast<int>(size)) return {out, size};
  }
  fail<Damaged>("an LZ4 entry does not unpack to its {} bytes", size);
}

char* FatbinReader::reserve(std::size_t size) {
  if (size > capacity_ || !buffer_) {
    buffer_.reset();
    buffer_ = detail::allocate_host(static_cast<Index>(size) + 1);
    capacity_ = size;
  }
  return static_cast<char*>(buffer_.get());
}

}  // namespace diatile::inspect
