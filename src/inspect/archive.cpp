#include "inspect/archive.hpp"

#include <ar.h>

#include <charconv>
#include <climits>

#include "inspect/bytes.hpp"

namespace diatile::inspect {
namespace {

using detail::fail;

std::uint64_t decimal(std::string_view field) {
  std::uint64_t value = 0;
  if (std::from_chars(field.data(), field.data() + field.size(), value).ec != std::errc{}) {
    fail<Damaged>("a member's header has no number where one belongs");
  }
  return value;
}

// The index lists the members' offsets in order, which shows a cut that falls between two members.
void check_index(std::string_view index, std::string_view archive) {
  const auto word = [&](std::uint64_t place) {
    return __builtin_bswap32(load<std::uint32_t>(index, 4 * place, "the archive's index"));
  };
  if (word(0) > 0) slice(archive, word(word(0)), sizeof(ar_hdr), "the archive's last member");
}

// GNU's "name/" or "/offset", or BSD's "#1/size", which puts the name before the member's bytes.
std::string_view take_name(std::string_view field, std::string_view long_names,
                           std::string_view& bytes) {
  std::string_view name = field;
  if (field.starts_with("#1/")) {
    name = slice(bytes, 0, decimal(field.substr(3)), "a member's name");
    bytes.remove_prefix(name.size());
    return name.substr(0, std::min<std::size_t>(name.find('\0'), PATH_MAX));
  }
  if (field.starts_with('/')) {
    const std::uint64_t offset = decimal(field.substr(1));
    slice(long_names, offset, 1, "a member's name");
    name = long_names.substr(offset, PATH_MAX);
    name = name.substr(0, name.find('\n'));
  }
  if (name.ends_with('/')) name.remove_suffix(1);
  return name;
}

}  // namespace

void for_each_member(std::string_view archive,
                     const std::function<void(std::string_view, std::string_view)>& use) {
  std::string_view long_names;
  for (std::uint64_t at = SARMAG; at < archive.size();) {
    const auto header = slice(archive, at, sizeof(ar_hdr), "a member's header");
    if (!header.ends_with(ARFMAG)) fail<Damaged>("there is no member at offset {}", at);
    std::string_view field = header.substr(0, sizeof(ar_hdr::ar_name));
    field = field.substr(0, field.find_last_not_of(' ') + 1);
    const bool is_table = field == "/" || field == "//" || field == "/SYM64/";
    const std::uint64_t size =
        is_thin_archive(archive) && !is_table
            ? 0
            : decimal(header.substr(offsetof(ar_hdr, ar_size), sizeof(ar_hdr::ar_size)));
    std::string_view bytes = slice(archive, at + header.size(), size, "a member");
    at += header.size() + size + size % 2;

    if (field == "/") check_index(bytes, archive);
    if (field == "//") long_names = bytes;
    if (is_table) continue;
    const std::string_view name = take_name(field, long_names, bytes);
    use(name, bytes);
  }
}

}  // namespace diatile::inspect
