#include "cli/pattern_directions.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "cli/antenna_options.hpp"
#include "cli/pattern_list.hpp"

namespace diatile::cli {
namespace {

using antenna::Coordinates;

constexpr double grid_step_deg = 1;
constexpr double cut_step_deg = 0.25;
constexpr Index least_uv_count = 201;
constexpr double most_default_directions = 0x1p20;
constexpr double samples_in_a_lobe = 4;

GridAxis uncounted_axis(double start, double stop, double step) {
  const auto steps = static_cast<Index>(std::ceil(std::abs(stop - start) / step));
  return {{{{start, stop, steps + 1}}, false}, step};
}

Series parse_degrees(std::string_view flag, const std::string& text, std::string_view wanted) {
  if (const std::optional<Series> series = read_series(text, read_degrees)) return *series;
  refuse_option(flag, text, wanted);
}

// `whole` is the range to take if there is no text.
GridAxis parse_axis(std::string_view flag, const std::optional<std::string>& text,
                    const std::array<double, 2>& whole, double step) {
  if (!text) return uncounted_axis(whole[0], whole[1], step);
  if (const std::vector<std::string_view> ends = split_at(':', *text); ends.size() == 2) {
    const std::optional<double> start = read_degrees(ends[0]);
    const std::optional<double> stop = read_degrees(ends[1]);
    if (start && stop && std::abs(*stop - *start) <= 720)
      return uncounted_axis(*start, *stop, step);
  }
  return {parse_degrees(flag, *text,
                        "degrees: START:STOP:COUNT as in 0:90:181, START:STOP, or values as in "
                        "0,45,90")};
}

void refuse_conflicts(const DirectionArguments& given, const PictureArguments& picture) {
  std::vector<std::string_view> choices;
  if (!picture.path && (picture.uv || picture.zoom)) {
    choices.emplace_back(picture.uv ? "--uv" : "--zoom");
  }
  if (!given.cuts.empty()) choices.emplace_back("--cut");
  if (given.phi || (given.theta && given.cuts.empty())) {
    choices.emplace_back(given.phi ? "--phi" : "--theta");
  }
  if (given.azimuth || given.elevation) {
    choices.emplace_back(given.azimuth ? "--azimuth" : "--elevation");
  }
  if (given.file) choices.emplace_back("--directions");
  if (choices.size() < 2) return;
  io::fail("{} and {} each choose the directions; give one of them", choices[0], choices[1]);
}

// The greatest extent along an axis, in wavelengths. A sidelobe is about its inverse wide.
double extent_in_wavelengths(const antenna::Antenna& antenna) {
  double extent = 0;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto along = [axis](const antenna::Vector3& position) { return position[axis]; };
    const auto [least, most] = std::ranges::minmax(antenna.layout().positions, {}, along);
    extent = std::max(extent, most[axis] - least[axis]);
  }
  return extent / antenna.wavelength();
}

}  // namespace

std::vector<Option> DirectionArguments::options(PictureArguments& picture) {
  return {
      {"--uv", "N", "N×N values of u = sin θ·cos φ and v = sin θ·sin φ (the default directions)",
       &picture.uv},
      {"--zoom", "Z", "Keep u and v within ±1/Z of the beam", &picture.zoom},
      {"--theta", "DEGREES", "START:STOP:COUNT, START:STOP or a list (default: 0:180)", &theta},
      {"--phi", "DEGREES", "Likewise (default: 0:360)", &phi},
      {"--azimuth", "DEGREES", "Likewise (default: -180:180)", &azimuth},
      {"--elevation", "DEGREES", "Likewise (default: -90:90)", &elevation},
      {"--cut", "PHI", "θ from -180 to 180, or --theta, at each φ of a list; may be repeated",
       &cuts},
      {"--directions", "FILE", "Rows of θ,φ; or by a header, of u,v or azimuth,elevation", &file}};
}

DirectionRequest::DirectionRequest(const DirectionArguments& arguments,
                                   const PictureArguments& picture, const antenna::PlotOptions& map)
    : file_(arguments.file), zoom_(map.zoom) {
  refuse_conflicts(arguments, picture);
  if (!arguments.cuts.empty()) {
    coordinates_ = Coordinates::theta_phi;
    axes_[0] = parse_axis("--theta", arguments.theta, {-180, 180}, cut_step_deg);
    axes_[1].series = parse_degrees("--cut", fmt::format("{}", fmt::join(arguments.cuts, ",")),
                                    "φ in degrees, or several as in 0,90 or 0:135:4");
  } else if (arguments.theta || arguments.phi) {
    coordinates_ = Coordinates::theta_phi;
    axes_ = {parse_axis("--theta", arguments.theta, {0, 180}, grid_step_deg),
             parse_axis("--phi", arguments.phi, {0, 360}, grid_step_deg)};
  } else if (arguments.azimuth || arguments.elevation) {
    coordinates_ = Coordinates::azimuth_elevation;
    axes_ = {parse_axis("--azimuth", arguments.azimuth, {-180, 180}, grid_step_deg),
             parse_axis("--elevation", arguments.elevation, {-90, 90}, grid_step_deg)};
  } else if (!file_) {
    is_explicit_ = !picture.path && (picture.uv || picture.zoom);
    const Range side{-1 / zoom_, 1 / zoom_, picture.uv ? map.samples : least_uv_count};
    axes_.fill({{{side}, false}, picture.uv ? 0 : 2 / zoom_ / (least_uv_count - 1)});
  }
}

double DirectionRequest::count() const {
  if (file_) return static_cast<double>(list_.first.size());
  return axes_[0].series.count() * axes_[1].series.count();
}

void DirectionRequest::read_file(Console& console) {
  if (!file_) return;
  announce_reading(console, *file_);
  list_ = read_directions(*file_, console.warner());
}

std::optional<std::string> DirectionRequest::refine_for(const antenna::Antenna& antenna) {
  const double lobe = (is_uv_grid() ? 1 : 180 / std::numbers::pi) / extent_in_wavelengths(antenna);
  // Both have the same step, if both are free. Halving it keeps the earlier values among the new.
  const auto step = [&] { return std::max(axes_[0].step, axes_[1].step); };
  const double growth = axes_[0].step > 0 && axes_[1].step > 0 ? 4 : 2;
  while (step() > lobe / samples_in_a_lobe && growth * count() <= most_default_directions) {
    for (GridAxis& axis : axes_) {
      if (axis.step == 0) continue;
      axis.step /= 2;
      axis.series.ranges[0].count = 2 * axis.series.ranges[0].count - 1;
    }
  }
  if (step() <= lobe) return {};
  return fmt::format("the pattern's directions are further apart than its lobes; {}",
                     is_uv_grid() ? "--zoom or --uv gives finer ones"
                                  : "a narrower range or a count gives finer ones");
}

antenna::Sampling DirectionRequest::sampling(const antenna::Angles& beam) const {
  if (file_) return list_;
  if (!is_uv_grid()) return {coordinates_, axes_[0].series.values(), axes_[1].series.values()};
  return antenna::uv_grid(axes_[0].series.ranges[0].count, zoom_,
                          follows_beam() ? beam : antenna::Angles{});
}

std::string describe_sampling(const antenna::Sampling& sampling) {
  const bool is_uv = sampling.coordinates == Coordinates::uv;
  const bool is_polar = sampling.coordinates == Coordinates::theta_phi;
  const char* const first = is_uv ? "u" : is_polar ? "θ" : "azimuth";
  const char* const second = is_uv ? "v" : is_polar ? "φ" : "elevation";
  if (sampling.is_list) {
    return fmt::format("{} of {} and {}", io::counted(std::ssize(sampling.first), "pair"), first,
                       second);
  }
  const auto span = [&](const char* name, const std::vector<double>& values) {
    const char* const unit = is_uv ? "" : "°";
    if (values.size() == 1) return fmt::format("{} = {:g}{}", name, values[0], unit);
    return fmt::format("{} from {:g}{} to {:g}{}", name, values.front(), unit, values.back(), unit);
  };
  return fmt::format("{}×{}, with {} and {}", sampling.first.size(), sampling.second.size(),
                     span(first, sampling.first), span(second, sampling.second));
}

}  // namespace diatile::cli
