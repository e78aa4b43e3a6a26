#include "cli/pattern_list.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <optional>

#include "io/cells.hpp"
#include "io/columns.hpp"
#include "io/elements.hpp"
#include "io/formats.hpp"
#include "io/lines.hpp"
#include "io/number.hpp"
#include "io/skipped_lines.hpp"

namespace diatile::cli {
namespace {

using antenna::Coordinates;
using io::fail;

// What a column's name says. Its place in `coordinate_kinds` and in the pair.
struct ColumnMeaning {
  std::size_t kind, axis;
  double scale = 1;
};

constexpr std::array coordinate_kinds{Coordinates::theta_phi, Coordinates::azimuth_elevation,
                                      Coordinates::uv};

std::optional<ColumnMeaning> meaning_of_name(std::string_view name) {
  static constexpr std::array<std::pair<std::string_view, ColumnMeaning>, 12> stems{
      {{"theta", {0, 0}},
       {"θ", {0, 0}},
       {"phi", {0, 1}},
       {"φ", {0, 1}},
       {"ϕ", {0, 1}},
       {"azimuth", {1, 0}},
       {"az", {1, 0}},
       {"elevation", {1, 1}},
       {"elev", {1, 1}},
       {"el", {1, 1}},
       {"u", {2, 0}},
       {"v", {2, 1}}}};
  std::string plain = io::lowercase(name);
  std::erase_if(plain, [](char c) { return std::string_view(" _/()[]").find(c) != io::npos; });
  for (auto [stem, meaning] : stems) {
    std::string_view unit = plain;
    if (!io::consume(unit, stem)) continue;
    if (unit.empty()) return meaning;
    if (coordinate_kinds[meaning.kind] == Coordinates::uv) continue;
    if (unit == "deg" || unit == "degree" || unit == "degrees" || unit == "°") return meaning;
    meaning.scale = 180 / std::numbers::pi;
    if (unit == "rad" || unit == "radian" || unit == "radians") return meaning;
  }
  return {};
}

struct DirectionColumns {
  Coordinates coordinates = Coordinates::theta_phi;
  io::Columns columns{};  // None if no header names them.
  std::array<double, 2> scales{1, 1};
};

// Between blanks, the unit in "theta (deg)" is a cell of its own.
std::vector<std::string> names_in(std::string_view line, io::Separator separator) {
  std::vector<io::Cell> cells;
  io::split_cells(line, separator, cells);
  std::vector<std::string> names;
  for (const io::Cell& cell : cells) {
    const bool is_unit = cell.text.starts_with('(') || cell.text.starts_with('[');
    if (!is_unit || names.empty() || separator != io::Separator::blanks ||
        names.back().find_first_of("([") == 0)
      names.emplace_back();
    names.back() += cell.text;
  }
  return names;
}

std::optional<DirectionColumns> pair_among(const std::vector<std::string>& names) {
  for (std::size_t kind = 0; kind < coordinate_kinds.size(); ++kind) {
    DirectionColumns found{coordinate_kinds[kind], {{}, {0, 0}}};
    std::array<int, 2> counts{};
    for (std::size_t place = 0; place < names.size(); ++place) {
      const std::optional<ColumnMeaning> meaning = meaning_of_name(names[place]);
      if (!meaning || meaning->kind != kind) continue;
      ++counts[meaning->axis];
      found.columns.places[meaning->axis] = place;
      found.scales[meaning->axis] = meaning->scale;
    }
    if (counts == std::array{1, 1}) return found;
  }
  return {};
}

// The width of a line that holds a number, or else 0.
std::size_t width_of_row(std::string_view line, const std::array<io::Separator, 4>& separators) {
  std::vector<io::Cell> cells;
  for (const io::Separator separator : separators) {
    const bool is_last = separator == separators.back();
    if (!is_last && line.find(static_cast<char>(separator)) == io::npos) continue;
    io::split_cells(line, separator, cells);
    const auto is_number = [](io::Cell cell) { return io::parse_number(cell.text).has_value(); };
    return std::ranges::any_of(cells, is_number) ? cells.size() : 0;
  }
  return 0;
}

// From a line under the header, with a cell for each column.
void take_units(DirectionColumns& found, const std::vector<std::string>& cells,
                const std::string& file, const io::Line& line) {
  if (found.columns.empty() || found.coordinates == Coordinates::uv) return;
  const bool is_comment = !io::Lines(line.text).next_content();
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const std::string& unit = cells[found.columns.places[axis]];
    const std::optional<ColumnMeaning> meaning = meaning_of_name("theta" + unit);
    if (meaning && !unit.empty()) found.scales[axis] = meaning->scale;
    if (meaning || is_comment) continue;
    io::fail_at(file, line.number, "{} stands under the name of an angle, but is not deg or rad",
                io::excerpt(unit));
  }
}

// The last line above the rows that names a pair and is as wide as they are. It may be a comment.
DirectionColumns find_direction_columns(const io::InputFile& text) {
  constexpr std::array separators{io::Separator::semicolon, io::Separator::tab,
                                  io::Separator::comma, io::Separator::blanks};
  std::size_t width = 0;
  Index first_row = 0;
  for (io::Lines lines(text.bytes); width == 0;) {
    const std::optional<io::Line> line = lines.next_content();
    if (!line) return {};
    width = width_of_row(line->text, separators);
    first_row = line->number;
  }
  DirectionColumns found;
  io::Lines lines(text.bytes);
  for (auto line = lines.next(); line->number < first_row; line = lines.next()) {
    std::string_view header = line->text;
    header.remove_prefix(std::min(header.size(), header.find_first_not_of("#%!/ ")));
    for (const io::Separator separator : separators) {
      const std::vector<std::string> names = names_in(header, separator);
      if (names.size() != width) continue;
      if (const auto pair = pair_among(names)) {
        found = *pair;
      } else {
        take_units(found, names, text.name, *line);
      }
      break;
    }
  }
  return found;
}

void check_unnamed_columns(const io::FileInfo& file) {
  if (file.names.empty() && file.shape.size() == 2 && file.shape[1] == 2) return;
  fail(
      "{}: {}; give two columns of θ and φ in degrees, or a header that names theta,phi or "
      "azimuth,elevation or u,v{}",
      file.name,
      file.names.empty() ? "it is " + to_string(file.shape)
                         : fmt::format("its columns are named {}", fmt::join(file.names, ",")),
      file.advice);
}

std::unique_ptr<io::MatrixFile> open_direction_table(const std::string& path, const io::Warn& warn,
                                                     DirectionColumns& chosen) {
  const io::InputFile file = io::open_input(path);
  if (file.bytes.empty()) fail("{}: the file is empty", file.name);
  if (io::is_npy(file)) return io::open_npy(file, warn);
  const io::InputFile text = io::as_text(file);
  if (io::is_matrix_market(text)) return io::open_matrix_market(text, warn);
  io::check_lines_are_rows(text);
  chosen = find_direction_columns(text);
  return chosen.columns.empty() ? io::open_delimited(text, warn)
                                : io::open_delimited_columns(text, chosen.columns, warn);
}

bool seem_not_to_be_degrees(const antenna::Sampling& list) {
  const auto reach = [](const std::vector<double>& angles) {
    return std::abs(std::ranges::max(angles, {}, [](double angle) { return std::abs(angle); }));
  };
  constexpr double past_pi = 3.1416;
  return reach(list.first) > 0 && reach(list.first) <= past_pi && reach(list.second) <= 2 * past_pi;
}

}  // namespace

antenna::Sampling read_directions(const std::string& path, const io::Warn& warn) {
  DirectionColumns chosen;
  const std::unique_ptr<io::MatrixFile> file = open_direction_table(path, warn, chosen);
  const io::FileInfo& info = file->info();
  if (chosen.columns.empty()) check_unnamed_columns(info);
  if (info.shape[0] == 0) fail("{}: it lists no direction", info.name);
  const Array table = io::convert(file->load(), f64, info.name, warn);
  if (const auto entry = io::find_non_finite(table)) {
    fail("{}: {}, but directions must be finite", info.name, *entry);
  }

  antenna::Sampling list{chosen.coordinates, {}, {}, true};
  const ConstView view = table.view();
  const auto* const values = static_cast<const double*>(view.data());
  for (Index row = 0; row < view.extent(0); ++row) {
    list.first.push_back(chosen.scales[0] * values[row * view.stride(0)]);
    list.second.push_back(chosen.scales[1] * values[row * view.stride(0) + view.stride(1)]);
  }
  if (chosen.columns.empty() && seem_not_to_be_degrees(list)) {
    warn(
        fmt::format("{}: read as θ and φ in degrees, though all are small; add a header of "
                    "theta,phi if so, or else of u,v or theta_rad,phi_rad",
                    info.name));
  }
  return list;
}

}  // namespace diatile::cli
