#include "antenna/files/npz.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>

#include "io/formats.hpp"

namespace diatile::detail::antenna {
namespace {

// Numbers of `Bytes` bytes each, least significant first.
template <unsigned Bytes>
std::string zip_fields(std::initializer_list<std::uint64_t> values) {
  std::string bytes;
  for (const std::uint64_t value : values) {
    for (unsigned i = 0; i < Bytes; ++i) bytes += static_cast<char>(value >> (8 * i));
  }
  return bytes;
}

constexpr std::uint64_t see_zip64 = 0xFFFF'FFFF;
constexpr std::uint64_t zip_version = 20, zip64_version = 45;
constexpr std::uint64_t zip_first_day = 0x21;  // 1980-01-01, so that equal data give equal files.

}  // namespace

void NpzWriter::add(std::string_view name, const ConstView& dense) {
  add_member(name, io::npy_header(dense),
             {static_cast<const char*>(dense.data()),
              static_cast<std::size_t>(dense.size() * dense.dtype().size)});
}

void NpzWriter::add_ascii(std::string_view name, std::string_view text) {
  std::string wide;
  for (const unsigned char c : text) wide += zip_fields<4>({c});
  add_member(name, io::npy_header(fmt::format("<U{}", text.size()), {}, Order::row_major), wide);
}

void NpzWriter::add_member(std::string_view name, std::string_view header, std::string_view data) {
  uLong crc = 0;
  for (const std::string_view part : {header, data}) {
    // Given a null pointer, zlib would start again.
    if (!part.empty()) crc = crc32_z(crc, reinterpret_cast<const Bytef*>(part.data()), part.size());
  }
  const std::string path = fmt::format("{}.npy", name);
  const std::uint64_t size = header.size() + data.size();
  const bool is_64 = std::max(size, written_) >= zip64_from_;
  const std::uint64_t version = is_64 ? zip64_version : zip_version;
  const std::uint64_t short_size = is_64 ? see_zip64 : size;
  // The version needed, flags, method, time, date, checksum, both sizes, and the name's length.
  const std::string common = zip_fields<2>({version, 0, 0, 0, zip_first_day}) +
                             zip_fields<4>({crc, short_size, short_size}) +
                             zip_fields<2>({path.size()});

  const std::string listed =
      is_64 ? zip_fields<2>({1, 24}) + zip_fields<8>({size, size, written_}) : "";
  // After the extra field's length: no comment, disk 0, no attributes, and where the member is.
  directory_ += "PK\1\2" + zip_fields<2>({version}) + common +
                zip_fields<2>({listed.size(), 0, 0, 0}) +
                zip_fields<4>({0, is_64 ? see_zip64 : written_}) + path + listed;
  ++members_;

  const std::string local = is_64 ? zip_fields<2>({1, 16}) + zip_fields<8>({size, size}) : "";
  write("PK\3\4" + common + zip_fields<2>({local.size()}) + path + local);
  write(header);
  write(data);
}

void NpzWriter::finish() {
  const std::uint64_t start = written_;
  write(directory_);
  const bool is_64 = start >= zip64_from_;
  if (is_64) {
    const std::uint64_t end = written_;
    write("PK\6\6" + zip_fields<8>({44}) + zip_fields<2>({zip64_version, zip64_version}) +
          zip_fields<4>({0, 0}) + zip_fields<8>({members_, members_, directory_.size(), start}));
    write("PK\6\7" + zip_fields<4>({0}) + zip_fields<8>({end}) + zip_fields<4>({1}));
  }
  write("PK\5\6" + zip_fields<2>({0, 0, members_, members_}) +
        zip_fields<4>({directory_.size(), is_64 ? see_zip64 : start}) + zip_fields<2>({0}));
}

void NpzWriter::write(std::string_view bytes) {
  file_.write(bytes);
  written_ += bytes.size();
}

}  // namespace diatile::detail::antenna
