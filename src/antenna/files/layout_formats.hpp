// The readers behind read_layout. They leave the coordinates in the file's own frame.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "diatile/antenna/layout.hpp"
#include "diatile/array.hpp"
#include "io/input_file.hpp"
#include "io/matrix_file.hpp"

namespace diatile::detail::antenna {

/// What the columns' names say of the frame.
enum class NamedFrame : std::uint8_t { none, local, earth, geodetic };

struct FoundLayout {
  /// `geodetic` positions are latitude, longitude and height.
  diatile::antenna::Layout layout;
  NamedFrame frame = NamedFrame::none;
  /// "line 14" or "row 3", for an element counted from 0.
  std::function<std::string(Index)> describe_element{};
};

/// Each fills in `found`, whose source is set, and which must outlive the call's results.
void read_layout_table(const io::InputFile& text,
                       const diatile::antenna::ReadLayoutOptions& options, FoundLayout& found);
void read_layout_matrix(std::unique_ptr<io::MatrixFile> file,
                        const diatile::antenna::ReadLayoutOptions& options, FoundLayout& found);
void read_acoular_layout(const io::InputFile& text, FoundLayout& found);

bool is_xml_text(const io::InputFile& text);

/// Appends to `warnings` what is not there yet.
io::Warn warn_into(std::vector<std::string>& warnings);

}  // namespace diatile::detail::antenna
