// The parser of each kind of element file. They return what the file holds, and do no gridding.
#pragma once

#include <string>
#include <vector>

#include "diatile/antenna/element.hpp"
#include "io/input_file.hpp"
#include "io/messages.hpp"

namespace diatile::detail::antenna {

using ElementTables = std::vector<diatile::antenna::ElementTable>;

/// Tells the format by content.
ElementTables parse_element_file(const io::InputFile& file, const io::Warn& warn);

bool is_hfss_ffd(const io::InputFile& text);
ElementTables parse_hfss_ffd(const io::InputFile& text);

bool is_nec_output(const io::InputFile& text);
ElementTables parse_nec_output(const io::InputFile& text, const io::Warn& warn);

bool is_grasp_cut(const io::InputFile& text);
ElementTables parse_grasp_cut(const io::InputFile& text, const io::Warn& warn);

bool is_field_table(const io::InputFile& text);
ElementTables parse_field_table(const io::InputFile& text, const io::Warn& warn);

}  // namespace diatile::detail::antenna
