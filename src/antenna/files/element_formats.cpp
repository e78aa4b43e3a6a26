#include "antenna/files/element_formats.hpp"

#include "io/lines.hpp"

namespace diatile::detail::antenna {
namespace {

ElementTables parse_by_content(const io::InputFile& text, const io::Warn& warn) {
  if (is_nec_output(text)) return parse_nec_output(text, warn);
  if (is_grasp_cut(text)) return parse_grasp_cut(text, warn);
  if (is_hfss_ffd(text)) return parse_hfss_ffd(text);
  if (!is_field_table(text)) {
    // The file is damaged, and its name tells which parser can say how.
    const std::string name = io::lowercase(text.name);
    if (name.ends_with(".ffd")) return parse_hfss_ffd(text);
    if (name.ends_with(".cut")) return parse_grasp_cut(text, warn);
    if (name.ends_with(".nec")) {
      fail("{}: this seems to be NEC's input; run NEC on it, and give the output", text.name);
    }
  }
  return parse_field_table(text, warn);
}

}  // namespace

ElementTables parse_element_file(const io::InputFile& file, const io::Warn& warn) {
  if (file.bytes.empty()) fail("{}: the file is empty", file.name);
  io::InputFile text;
  try {
    text = io::as_text(file);
  } catch (const ValueError& error) {
    // Its advice is about matrices.
    if (std::string_view(error.what()).find(".npy") == io::npos) throw;
    fail("{}: this is a binary file; give a θ-φ table as text, .ffd, NEC output or .cut",
         file.name);
  }
  return parse_by_content(text, warn);
}

}  // namespace diatile::detail::antenna
