#include "antenna/files/layout_columns.hpp"

#include <algorithm>
#include <map>

#include "antenna/files/column_names.hpp"
#include "io/columns.hpp"

namespace diatile::detail::antenna {
namespace {

Index components_in(const ComponentColumns& columns) {
  return std::ranges::count_if(columns, [](const auto& place) { return place.has_value(); });
}

bool family_holds(const std::string& family, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(
      words, [&](std::string_view word) { return family.find(word) != std::string::npos; });
}

bool names_earth_frame(const std::string& family) {
  return family_holds(family, {"etrs", "etrf", "itrf", "itrs", "ecef", "geocentric"});
}

bool names_position(const std::string& family) {
  return family.empty() || names_earth_frame(family) ||
         family_holds(family, {"pos", "coord", "loc"});
}

// Columns such as ETRS-X, ETRS-Y and ETRS-Z, whose names differ only in the axis.
struct ColumnGroup {
  std::string family;
  ComponentColumns columns{};
  bool repeats = false;
};

class LayoutColumnChooser {
 public:
  LayoutColumnChooser(const io::MixedTable& table, const io::Warn& warn)
      : table_(table), warn_(warn), names_(column_names_of(table)) {
    std::map<std::pair<std::string, bool>, ColumnGroup> groups;
    for (std::size_t place = 0; place < names_.size(); ++place) {
      const ColumnName& name = names_[place];
      if (name.axis() < 0 || family_holds(name.family, {"err", "sigma", "std"})) continue;
      ColumnGroup& group =
          groups.try_emplace({name.family, name.is_compass()}, ColumnGroup{name.family})
              .first->second;
      group.repeats = group.repeats || group.columns[name.axis()].has_value();
      group.columns[name.axis()] = place;
    }
    for (const auto& [key, group] : groups) groups_.push_back(group);
  }

  LayoutColumns choose(const std::string& chosen) {
    if (!chosen.empty()) take_chosen(chosen);
    take_orientations();
    if (chosen.empty() && !take_named_group() && !take_geodetic() && !take_lone_axis()) {
      take_unnamed();
      return result_;
    }
    if (result_.frame == NamedFrame::none) result_.frame = frame_by_names();
    check_units();
    if (chosen.empty()) warn_of_unused_column();
    return result_;
  }

 private:
  [[nodiscard]] bool is_taken(std::size_t place) const {
    return std::ranges::any_of(
        std::array{result_.position, result_.normal, result_.x_axis},
        [&](const ComponentColumns& columns) { return std::ranges::count(columns, place) > 0; });
  }

  [[nodiscard]] std::vector<std::size_t> columns_with(ColumnRole role) const {
    std::vector<std::size_t> places;
    for (std::size_t place = 0; place < names_.size(); ++place) {
      if (names_[place].role == role) places.push_back(place);
    }
    return places;
  }

  // Those with numbers that could be coordinates, for all that their names say.
  [[nodiscard]] std::vector<std::size_t> unexplained_columns() const {
    std::vector<std::size_t> places = table_.numeric_columns();
    std::erase_if(places, [&](std::size_t place) {
      const ColumnName& name = names_[place];
      const bool may_count = place == 0 && name.role == ColumnRole::north && name.family.empty();
      return is_taken(place) || name.role == ColumnRole::label || name.role >= ColumnRole::weight ||
             may_count;
    });
    return places;
  }

  void take_chosen(const std::string& chosen) {
    io::Columns columns = io::parse_columns("--columns", chosen);
    for (const std::size_t place : columns.places) {
      columns.names.push_back(std::to_string(place + 1));
    }
    if (columns.names.size() > 3) {
      fail("--columns is {}, but a layout has at most three coordinates", io::excerpt(chosen));
    }
    for (std::size_t axis = 0; axis < columns.names.size(); ++axis) {
      const std::size_t place = table_.place_of(columns.names[axis]);
      if (is_taken(place)) fail("--columns is {}, which gives a column twice", io::excerpt(chosen));
      result_.position[axis] = place;
    }
    auto& [first, second, third] = result_.position;
    if (!first || !second) return;
    if (names_[*first].role == ColumnRole::longitude) std::swap(first, second);
    if (names_[first.value_or(0)].role == ColumnRole::latitude &&
        names_[second.value_or(0)].role == ColumnRole::longitude) {
      result_.frame = NamedFrame::geodetic;
    }
  }

  // Removes the group, so that it is not taken for the positions.
  ComponentColumns take_vector(std::initializer_list<std::string_view> families) {
    const auto group = std::ranges::find_if(groups_, [&](const ColumnGroup& candidate) {
      return std::ranges::count(families, candidate.family) > 0 &&
             std::ranges::none_of(candidate.columns,
                                  [&](const auto& place) { return place && is_taken(*place); });
    });
    if (group == groups_.end()) return {};
    const ColumnGroup taken = std::move(*group);
    groups_.erase(group);
    if (components_in(taken.columns) == 3 && !taken.repeats) return taken.columns;
    warn_(
        fmt::format("{0}: the columns of an orientation are {1}x, {1}y and {1}z, once each; "
                    "these are not, and are ignored",
                    table_.name(), *families.begin()));
    return {};
  }

  void take_orientations() {
    result_.normal = take_vector({"n", "normal", "norm"});
    // On their own, px and py are more likely a position.
    if (components_in(result_.normal) > 0) result_.x_axis = take_vector({"p"});
  }

  bool take_named_group() {
    std::vector<ColumnGroup> candidates = groups_;
    std::erase_if(candidates, [](const auto& group) { return components_in(group.columns) < 2; });
    if (std::ranges::any_of(candidates, names_position, &ColumnGroup::family)) {
      std::erase_if(candidates, [](const auto& group) { return !names_position(group.family); });
    } else if (!columns_with(ColumnRole::latitude).empty()) {
      return false;
    }
    if (candidates.empty()) return false;
    if (candidates.size() > 1 || candidates.front().repeats) {
      ask_for_columns(table_, "several sets of columns could be the coordinates");
    }
    result_.position = candidates.front().columns;
    take_height();
    const bool has_x_axes = std::ranges::any_of(groups_, [&](const ColumnGroup& group) {
      return group.family == "p" && group.columns != result_.position;
    });
    if (has_x_axes && components_in(result_.normal) == 0) {
      warn_(fmt::format("{}: px, py and pz are ignored without nx, ny and nz", table_.name()));
    }
    return true;
  }

  // As in x,y,height or east,north,z. Beside an azimuth, an elevation is an angle.
  void take_height() {
    if (result_.position[2] || !columns_with(ColumnRole::polar).empty()) return;
    std::vector<std::size_t> heights;
    for (const ColumnGroup& group : groups_) {
      const std::optional<std::size_t> height = group.columns[2];
      if (!height || components_in(group.columns) > 1) continue;
      heights.insert(heights.end(), group.repeats ? 2 : 1, *height);
    }
    if (heights.size() > 1) ask_for_columns(table_, "several columns could be the height");
    if (!heights.empty()) result_.position[2] = heights.front();
  }

  bool take_geodetic() {
    const std::vector<std::size_t> latitudes = columns_with(ColumnRole::latitude);
    const std::vector<std::size_t> longitudes = columns_with(ColumnRole::longitude);
    if (latitudes.empty() && longitudes.empty()) return false;
    if (latitudes.size() != 1 || longitudes.size() != 1) {
      ask_for_columns(table_, "there is not one column of latitudes and one of longitudes");
    }
    result_.position = {latitudes.front(), longitudes.front(), std::nullopt};
    result_.frame = NamedFrame::geodetic;
    take_height();
    return true;
  }

  bool take_lone_axis() {
    const std::vector<std::size_t> places = unexplained_columns();
    if (places.size() != 1 || names_[places.front()].axis() < 0) return false;
    result_.position[names_[places.front()].axis()] = places.front();
    return true;
  }

  void take_unnamed() {
    result_.unnamed = unexplained_columns();
    // "Microphone array" may be a title, so only the values can make its first column a label.
    result_.first_is_label = names_.front().role == ColumnRole::label &&
                             table_.survey().contents.front() == io::Content::number;
    if (result_.first_is_label) result_.unnamed.insert(result_.unnamed.begin(), 0);
    const bool has_meaning = std::ranges::any_of(table_.numeric_columns(), [&](std::size_t place) {
      const ColumnName& name = names_[place];
      if (is_taken(place) || (place == 0 && result_.first_is_label)) return false;
      return name.role != ColumnRole::unknown || name.unit == "deg" || name.unit == "rad";
    });
    // Taken for a name, a column of "1.5m" would shift the others.
    const std::vector<io::Content>& contents = table_.survey().contents;
    const bool is_indented = table_.survey().example.text.starts_with('\t');
    const bool has_doubtful_column = std::count(contents.begin() + (is_indented ? 1 : 0),
                                                contents.end(), io::Content::other) > 0;
    if (result_.unnamed.empty() || result_.unnamed.size() > 4 || has_meaning ||
        (has_doubtful_column && result_.unnamed.size() < 3)) {
      ask_for_columns(table_, "it is not clear which columns are x, y and z");
    }
    std::copy_n(result_.unnamed.rbegin(), std::min<std::size_t>(3, result_.unnamed.size()),
                result_.position.begin());
    check_units();
    result_.position = {};
  }

  [[nodiscard]] NamedFrame frame_by_names() const {
    if (!result_.position[0]) return NamedFrame::none;
    const ColumnName& name = names_[*result_.position[0]];
    if (name.is_compass()) return NamedFrame::local;
    return names_earth_frame(name.family) ? NamedFrame::earth : NamedFrame::none;
  }

  void check_units() const {
    const bool is_geodetic = result_.frame == NamedFrame::geodetic;
    std::string unit;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::optional<std::size_t> place = result_.position[axis];
      if (!place) continue;
      const ColumnName& name = names_[*place];
      const std::string column = table_.describe_column(*place);
      if (is_geodetic) {
        if (name.unit.empty() || name.unit == (axis < 2 ? "deg" : "m")) continue;
        fail("{}: {} is in {}; give latitude and longitude in degrees, and height in metres",
             table_.name(), column, name.unit);
      }
      if (name.role == ColumnRole::latitude || name.role == ColumnRole::longitude ||
          name.unit == "deg" || name.unit == "rad") {
        ask_for_columns(table_, column + " holds angles, not lengths");
      }
      if (name.unit.empty()) continue;
      if (!unit.empty() && unit != name.unit) {
        fail("{}: {} is in {}, but another coordinate is in {}; use one unit", table_.name(),
             column, name.unit, unit);
      }
      unit = name.unit;
    }
    if (unit.empty() || unit == "m") return;
    warn_(fmt::format(
        "{}: lengths are in {}, and are not converted to metres; use {}", table_.name(), unit,
        unit == "wavelengths"
            ? "--wavelength 1"
            : fmt::format("--wavelength in {0}, or --speed in {0} per second", unit)));
  }

  // It may be the missing coordinate, under a name that is not known.
  void warn_of_unused_column() const {
    const std::vector<std::size_t> unused = unexplained_columns();
    if (unused.empty() || components_in(result_.position) == 3) return;
    warn_(fmt::format("{}: {} is ignored; if it is a coordinate, give --columns", table_.name(),
                      table_.describe_column(unused.front())));
  }

  const io::MixedTable& table_;
  const io::Warn& warn_;
  std::vector<ColumnName> names_;
  std::vector<ColumnGroup> groups_;
  LayoutColumns result_;
};

}  // namespace

LayoutColumns choose_layout_columns(const io::MixedTable& table, const std::string& chosen,
                                    const io::Warn& warn) {
  return LayoutColumnChooser(table, warn).choose(chosen);
}

void ask_for_columns(const io::MixedTable& table, std::string_view why) {
  fail("{}: {}; {}. Choose x, y and perhaps z with --columns, by name or by number as in 2,3",
       table.name(), why, table.list_columns());
}

}  // namespace diatile::detail::antenna
