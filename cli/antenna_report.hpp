// An antenna and its figures, for people and as JSON.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/console.hpp"
#include "diatile/antenna/figures.hpp"

namespace diatile::cli {

/// What sets one analysis of a layout apart from another.
struct Tuning {
  std::optional<double> frequency_hz;
  double wavelength;
  std::optional<double> design;
  std::optional<antenna::Angles> steer;
};

Json json_or_null(const std::optional<double>& value);
Json angles_json(const antenna::Angles& angles);
double rounded_to(int decimals, double value);
/// "θ = 30°, φ = 45°".
std::string describe_angles(const antenna::Angles& angles, int decimals);
/// What is rounded onto a pole or the seam has φ = 0.
antenna::Angles rounded_angles(const antenna::Angles& angles, int decimals);

Tuning tuning_of(const antenna::Antenna& antenna);

void add_tuning(Json& object, const Tuning& tuning);
/// With no figures, the keys are there all the same, and null.
void add_figures(Json& object, const std::optional<antenna::Figures>& figures);

/// A line of a summary, with the values of all lines in one column.
std::string summary_line(std::string_view label, std::string_view value);
std::string as_lines(const std::vector<std::string>& lines, std::string_view prefix = "");
/// "160 MHz".
std::string describe_frequency(double hertz);
/// "by phases set for 160 MHz".
std::string describe_design(const Tuning& tuning);
std::string describe_elements(const antenna::Layout& layout, const antenna::Element& element);
std::string describe_wavelength(const Tuning& tuning);
std::string describe_antenna(const antenna::Antenna& antenna);
std::string describe_figures(const antenna::Figures& figures);

}  // namespace diatile::cli
