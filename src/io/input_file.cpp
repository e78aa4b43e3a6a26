#include "io/input_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <optional>

#include "core/host_memory.hpp"
#include "io/descriptor.hpp"
#include "io/formats.hpp"
#include "io/messages.hpp"

namespace diatile::io {
namespace {

using namespace std::string_view_literals;

Descriptor descriptor_of(const std::string& path) {
  return Descriptor(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

bool is_shared = false;

std::map<std::string, std::size_t>& fingerprints() {
  static std::map<std::string, std::size_t> all;
  return all;
}

std::size_t fingerprint_of(std::string_view bytes) {
  const std::size_t length = std::min<std::size_t>(bytes.size(), 1U << 16U);
  const std::hash<std::string_view> hash;
  return bytes.size() + 3 * hash(bytes.substr(0, length)) +
         hash(bytes.substr(bytes.size() - length));
}

void check_held(const std::string& name, std::size_t size, std::optional<Index> most) {
  if (!most || static_cast<Index>(size) <= *most) return;
  fail<MemoryError>(
      "{}: it is over the {} that the limit on memory leaves for it; only .npy files are read in "
      "slabs, and no pipe is",
      name, detail::describe_bytes(static_cast<double>(*most)));
}

// By name, since opening a pipe waits for its writer.
bool is_input_stream(const std::string& path) {
  struct stat status{};
  if (path == "-") return true;
  return stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

InputFile read_to_end(const std::string& name, int descriptor, std::optional<Index> most) {
  // realloc moves large blocks by remapping them, so growing never needs twice the memory.
  std::unique_ptr<char, void (*)(void*)> buffer(nullptr, std::free);
  std::size_t size = 0;
  std::size_t capacity = 0;
  while (true) {
    if (size == capacity) {
      capacity += std::max<std::size_t>(capacity / 2, 1U << 16U);
      char* const old = buffer.release();
      const bool fits = static_cast<Index>(capacity) <= detail::host_memory_limit();
      char* const grown = fits ? static_cast<char*>(std::realloc(old, capacity)) : nullptr;
      buffer.reset(grown == nullptr ? old : grown);
      if (grown == nullptr) {
        fail<MemoryError>("{}: out of memory after reading {}; a regular file would be mapped",
                          name, detail::describe_bytes(static_cast<double>(size)));
      }
    }
    check_held(name, size, most);
    const ssize_t count =
        read(descriptor, buffer.get() + size, std::min<std::size_t>(capacity - size, 1U << 20U));
    if (count == 0) break;
    if (count > 0) {
      size += static_cast<std::size_t>(count);
    } else if (errno != EINTR) {
      fail<DiskError>("{}: cannot be read: {}", name, system_message(errno));
    }
  }
  const std::string_view bytes(buffer.get(), size);
  return {name, bytes, std::move(buffer)};
}

void refuse_known_binary(const InputFile& file) {
  struct Signature {
    std::string_view start, what;
  };
  static constexpr std::array<Signature, 11> signatures{{
      {"\x1F\x8B", "is compressed with gzip; unpack it, or pipe it in with zcat"},
      {"BZh91AY", "is compressed with bzip2; unpack it, or pipe it in with bzcat"},
      {"\xFD\x37zXZ", "is compressed with xz; unpack it, or pipe it in with xzcat"},
      {"\x28\xB5\x2F\xFD", "is compressed with zstd; unpack it, or pipe it in with zstdcat"},
      {"\xD0\xCF\x11\xE0", "is an Excel workbook; save the sheet as CSV"},
      {"\x89HDF", "is an HDF5 file; save the array as .npy"},
      {"MATLAB 5.0 MAT", "is a MATLAB .mat file; save the matrix with writematrix"},
      {"MATLAB 7.3 MAT", "is a MATLAB .mat file; save the matrix with writematrix"},
      {"\x80\x04\x95", "is a Python pickle; save the array with numpy.save"},
      {"\x80\x05\x95", "is a Python pickle; save the array with numpy.save"},
      {"version https://git-lfs", "is a Git LFS pointer; fetch the data with git lfs pull"},
  }};
  for (const auto& [start, what] : signatures) {
    if (file.bytes.starts_with(start)) fail("{}: this {}", file.name, what);
  }
  if (!file.bytes.starts_with("PK\x03\x04") && !file.bytes.starts_with("PK\x05\x06")) return;
  const auto holds = [&](std::string_view member) {
    return file.bytes.substr(0, 4096).find(member) != std::string_view::npos;
  };
  if (holds(".npy")) {
    fail("{}: this is a NumPy .npz archive; unzip it and give one of its .npy files", file.name);
  }
  if (holds("[Content_Types]") || holds("xl/") || holds("docProps/") || holds("opendocument")) {
    fail("{}: this is a spreadsheet (.xlsx or .ods); save the sheet as CSV", file.name);
  }
  fail("{}: this is a zip archive; unpack it", file.name);
}

struct WideEncoding {
  std::size_t unit;  // Bytes.
  bool big_endian;
};

std::optional<WideEncoding> wide_encoding(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE\0\0"sv)) return WideEncoding{4, false};
  if (bytes.starts_with("\0\0\xFE\xFF"sv)) return WideEncoding{4, true};
  if (bytes.starts_with("\xFF\xFE")) return WideEncoding{2, false};
  if (bytes.starts_with("\xFE\xFF")) return WideEncoding{2, true};
  // Without a mark, UTF-16 shows as a zero in most pairs of bytes, always on the same side.
  const std::string_view head = bytes.substr(0, 512);
  std::array<std::size_t, 2> zeros{};
  for (std::size_t i = 0; i < head.size(); ++i) zeros[i % 2] += head[i] == 0 ? 1 : 0;
  if (std::min(zeros[0], zeros[1]) > 0 || zeros[0] + zeros[1] <= head.size() / 4) return {};
  return WideEncoding{2, zeros[0] > 0};
}

void append_utf8(std::string& text, std::uint32_t code) {
  static constexpr std::array<std::uint32_t, 4> lead{0, 0xC0, 0xE0, 0xF0};
  unsigned tail = 0;
  for (const std::uint32_t limit : {0x80U, 0x800U, 0x10000U}) tail += code >= limit ? 1 : 0;
  text += static_cast<char>(lead[tail] | (code >> (6 * tail)));
  while (tail-- > 0) text += static_cast<char>(0x80U | ((code >> (6 * tail)) & 0x3FU));
}

// By hand, because iconv needs modules that small containers leave out.
InputFile narrowed(const InputFile& file, WideEncoding encoding) {
  if (file.bytes.size() % encoding.unit != 0) {
    fail("{}: the UTF-{} text ends in the middle of a character", file.name, 8 * encoding.unit);
  }
  const auto text = std::make_shared<std::string>();
  text->reserve(file.bytes.size() / encoding.unit);
  std::uint32_t previous = 0;
  for (std::size_t at = 0; at < file.bytes.size(); at += encoding.unit) {
    std::uint32_t code = 0;
    for (std::size_t i = 0; i < encoding.unit; ++i) {
      const std::size_t place = encoding.big_endian ? i : encoding.unit - 1 - i;
      code = (code << 8U) | static_cast<unsigned char>(file.bytes[at + place]);
    }
    if (previous >> 10U == 0x36 && code >> 10U == 0x37) {
      text->resize(text->size() - 3);  // The first half of the surrogate pair.
      code = 0x10000 + ((previous & 0x3FFU) << 10U) + (code & 0x3FFU);
    }
    append_utf8(*text, code > 0x10FFFF ? 0xFFFD : code);
    previous = code;
  }
  return {file.name, *text, text, false, file.reading};
}

}  // namespace

void share_inputs() { is_shared = true; }

const std::map<std::string, std::size_t>& input_fingerprints() { return fingerprints(); }

InputFile open_input(const std::string& path, std::optional<Index> most_held) {
  const std::string name = path == "-" ? "standard input" : path;
  if (path.empty()) fail("the name of an input file is empty");
  if (is_shared && is_input_stream(path)) {
    fail("{}: several ranks cannot share a stream; give a file that all of them can read", name);
  }
  const Descriptor file = descriptor_of(path);
  struct stat status{};
  if (!file.is_open() || fstat(file.get(), &status) != 0) {
    fail("{}: cannot be opened: {}", name, system_message(errno));
  }
  if (S_ISDIR(status.st_mode)) fail("{}: this is a directory, not a file", name);

  // Standard input may be a file of which the caller has already read a part.
  if (S_ISREG(status.st_mode) && status.st_size > 0 && lseek(file.get(), 0, SEEK_CUR) == 0) {
    const auto size = static_cast<std::size_t>(status.st_size);
    void* const start =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file.get(), 0);
    if (start != MAP_FAILED) {
      const std::shared_ptr<void> owner(start, [size](void* mapping) { munmap(mapping, size); });
      // Holding it open instead would limit a job to about a thousand files.
      const auto reopen = [path, status] {
        Descriptor again = descriptor_of(path);
        struct stat now{};
        const bool is_same = fstat(again.get(), &now) == 0 && now.st_dev == status.st_dev &&
                             now.st_ino == status.st_ino;
        return is_same ? std::move(again) : Descriptor();
      };
      InputFile mapped{name, {static_cast<const char*>(start), size}, owner, true};
      mapped.reopen = reopen;
      if (most_held && !is_npy(mapped)) check_held(name, size, most_held);
      if (is_shared) fingerprints()[path] = fingerprint_of(mapped.bytes);
      return mapped;
    }
  }
  return read_to_end(name, file.get(), most_held);
}

InputFile as_text(InputFile file) {
  refuse_known_binary(file);
  if (const auto encoding = wide_encoding(file.bytes)) file = narrowed(file, *encoding);
  while (file.bytes.starts_with("\xEF\xBB\xBF")) file.bytes.remove_prefix(3);
  if (file.bytes.ends_with('\x1A')) file.bytes.remove_suffix(1);  // DOS's end of file.
  const auto is_binary = [](unsigned char c) { return c < '\t' || (c > '\r' && c < '\x1A'); };
  if (std::ranges::any_of(file.bytes.substr(0, 4096), is_binary)) {
    fail("{}: this is a binary file, but not .npy; give .npy, Matrix Market or delimited text",
         file.name);
  }
  return file;
}

}  // namespace diatile::io
