// Acoular's microphone geometry: <pos Name="…" x="…" y="…" z="…"/> for each, at any depth.
#include <algorithm>
#include <cmath>
#include <pugixml.hpp>

#include "antenna/files/layout_formats.hpp"
#include "antenna/vectors.hpp"
#include "io/lines.hpp"
#include "io/number.hpp"

namespace diatile::detail::antenna {
namespace {

Index line_at_offset(const io::InputFile& text, std::ptrdiff_t offset) {
  return std::max<Index>(1, io::Lines(text.bytes.substr(0, offset + 1)).count_left());
}

double microphone_coordinate(const io::InputFile& text, const pugi::xml_node& microphone,
                             const char* axis) {
  const pugi::xml_attribute attribute = microphone.attribute(axis);
  const std::string_view value = io::trimmed(attribute.value());
  const auto number = io::parse_real(value);
  if (number && std::isfinite(*number)) return *number;
  const Index line = line_at_offset(text, microphone.offset_debug());
  if (attribute.empty()) io::fail_at(text.name, line, "this <pos> has no {}", axis);
  io::fail_at(text.name, line, "{} is {}, but must be a finite number with a decimal point", axis,
              io::excerpt(value));
}

}  // namespace

bool is_xml_text(const io::InputFile& text) {
  const std::size_t start = text.bytes.find_first_not_of(" \t\r\n");
  const std::size_t end = text.bytes.find_last_not_of(" \t\r\n");
  if (start == io::npos || text.bytes[start] != '<') return false;
  return text.bytes[end] == '>' || text.bytes.find("<pos") != io::npos ||
         text.bytes.substr(start).starts_with("<?xml");
}

void read_acoular_layout(const io::InputFile& text, FoundLayout& found) {
  pugi::xml_document document;
  const pugi::xml_parse_result parsed = document.load_buffer(
      text.bytes.data(), text.bytes.size(), pugi::parse_default, pugi::encoding_utf8);
  if (parsed.status == pugi::status_out_of_memory) {
    fail<MemoryError>("{}: out of memory while parsing its XML", text.name);
  }
  if (parsed.status != pugi::status_ok) {
    io::fail_at(text.name, line_at_offset(text, parsed.offset), "the XML is damaged: {}",
                io::lowercase(parsed.description()));
  }
  std::vector<std::ptrdiff_t> offsets;
  document.find_node([&](const pugi::xml_node& node) {
    if (std::string_view(node.name()) != "pos") return false;
    found.layout.positions.push_back({microphone_coordinate(text, node, "x"),
                                      microphone_coordinate(text, node, "y"),
                                      microphone_coordinate(text, node, "z")});
    offsets.push_back(node.offset_debug());
    return false;
  });
  if (offsets.empty()) {
    fail(R"({}: this XML has no elements such as Acoular's <pos x="0.1" y="0.2" z="0"/>)",
         text.name);
  }
  found.describe_element = [text, offsets = std::move(offsets)](Index element) {
    return fmt::format("line {}", line_at_offset(text, offsets[element]));
  };
}

}  // namespace diatile::detail::antenna
