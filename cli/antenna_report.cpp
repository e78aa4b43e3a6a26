#include "cli/antenna_report.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace diatile::cli {
namespace {

using antenna::Angles;
using antenna::Figures;
using antenna::Lobe;

Json lobe_json(const Lobe& lobe) {
  Json object = angles_json(lobe.at);
  object["level_db"] = lobe.level_db;
  return object;
}

Json figures_json(const Figures& figures) {
  Json object;
  object["directivity_dbi"] = json_or_null(figures.directivity_dbi);
  object["steered_directivity_dbi"] = json_or_null(figures.steered_directivity_dbi);
  object["directivity_method"] =
      figures.directivity_method.empty() ? Json() : Json(figures.directivity_method);
  object["peak"] = angles_json(figures.peak);
  object["peak_db"] = figures.peak_db;
  for (const auto& width : figures.beamwidth_deg) {
    object["beamwidth_deg"].push_back(json_or_null(width));
  }
  object["planes"] = figures.planes;
  object["sidelobe_db"] = figures.sidelobe ? Json(figures.sidelobe->level_db) : Json();
  object["sidelobe"] = figures.sidelobe ? lobe_json(*figures.sidelobe) : Json();
  object["grating_lobes"] = Json::array();
  for (const Lobe& lobe : figures.grating_lobes) object["grating_lobes"].push_back(lobe_json(lobe));
  object["taper_efficiency"] = figures.taper_efficiency;
  Json& search = object["search"];
  search["theta_deg"] = figures.search.theta_deg;
  search["radius_deg"] = json_or_null(figures.search.radius_deg);
  search["is_along_axis"] = figures.search.is_along_axis;
  search["is_complete"] = figures.search.is_complete;
  return object;
}

// To a thousandth of the narrowest beamwidth or better, so that a lobe can be found again.
int decimals_of_angles(const Figures& figures) {
  double narrowest = 1;
  for (const auto& width : figures.beamwidth_deg)
    narrowest = std::min(narrowest, width.value_or(1));
  return 3 + static_cast<int>(std::clamp(std::ceil(-std::log10(narrowest)), 0.0, 6.0));
}

std::string describe_lobe(const Lobe& lobe, int decimals) {
  return fmt::format("{:.2f} dB at {}", rounded_to(2, lobe.level_db),
                     describe_angles(lobe.at, decimals));
}

std::string describe_directivity(const Figures& figures) {
  if (!figures.directivity_dbi) return "unknown";
  const double at_peak = rounded_to(3, *figures.directivity_dbi);
  const double steered = rounded_to(3, figures.steered_directivity_dbi.value_or(at_peak));
  return fmt::format(
      "{:.3f} dBi{}", at_peak,
      steered == at_peak ? "" : fmt::format(", and {:.3f} dBi where it is steered", steered));
}

// The plane holds the peak and the way that the width was measured.
std::string describe_plane(const antenna::Vector3& peak, const antenna::Vector3& way) {
  constexpr double flat = 1e-6;
  constexpr std::array names{"yz", "xz", "xy"};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (std::abs(peak[axis]) < flat && std::abs(way[axis]) < flat) {
      return fmt::format("in the {} plane", names[axis]);
    }
  }
  if (std::abs(peak[0] * way[1] - peak[1] * way[0]) < flat) return "along θ";
  if (std::abs(way[2]) < flat) return "along φ";
  return fmt::format("toward ({:.3f}, {:.3f}, {:.3f})", rounded_to(3, way[0]),
                     rounded_to(3, way[1]), rounded_to(3, way[2]));
}

std::string describe_beamwidths(const Figures& figures) {
  std::string text;
  for (std::size_t i = 0; i < 2; ++i) {
    if (!figures.beamwidth_deg[i]) continue;
    text += fmt::format("{}{:#.5g}° {}", text.empty() ? "" : ", ", *figures.beamwidth_deg[i],
                        describe_plane(antenna::direction_of(figures.peak), figures.planes[i]));
  }
  return text.empty() ? "none" : text;
}

std::string describe_grating_lobes(const std::vector<Lobe>& lobes, int decimals) {
  if (lobes.empty()) return summary_line("Grating lobes", "none");
  constexpr std::size_t most_shown = 6;
  std::string text;
  for (std::size_t i = 0; i < std::min(lobes.size(), most_shown); ++i) {
    text += summary_line(i == 0 ? "Grating lobes" : "", describe_lobe(lobes[i], decimals));
  }
  if (lobes.size() <= most_shown) return text;
  return text + summary_line("", fmt::format("and {} more in --json", lobes.size() - most_shown));
}

std::string describe_search(const antenna::Search& search) {
  std::string text = search.is_along_axis ? "every angle from the line's axis"
                                          : fmt::format("θ ≤ {:g}°", search.theta_deg);
  if (search.radius_deg) text += fmt::format(", within {:.4g}° of the beam", *search.radius_deg);
  return search.is_complete ? text : text + " (incomplete)";
}

}  // namespace

Json json_or_null(const std::optional<double>& value) { return value ? Json(*value) : Json(); }

Json angles_json(const Angles& angles) {
  Json object;
  object["theta_deg"] = angles.theta_deg;
  object["phi_deg"] = angles.phi_deg;
  return object;
}

// Adding zero keeps "-0.00" from being printed.
double rounded_to(int decimals, double value) {
  const double scale = std::pow(10.0, decimals);
  return std::round(value * scale) / scale + 0.0;
}

std::string describe_angles(const Angles& angles, int decimals) {
  const Angles shown = rounded_angles(angles, decimals);
  return fmt::format("θ = {:.12g}°, φ = {:.12g}°", shown.theta_deg, shown.phi_deg);
}

Angles rounded_angles(const Angles& angles, int decimals) {
  const double theta = rounded_to(decimals, angles.theta_deg);
  const double phi = rounded_to(decimals, angles.phi_deg);
  const bool has_phi = (theta == angles.theta_deg || (theta != 0 && theta != 180)) &&
                       (phi == angles.phi_deg || phi != 360);
  return {theta, has_phi ? phi : 0};
}

Tuning tuning_of(const antenna::Antenna& antenna) {
  return {antenna.options().frequency_hz, antenna.wavelength(), antenna.options().design,
          antenna.steer()};
}

void add_tuning(Json& object, const Tuning& tuning) {
  object["frequency_hz"] = json_or_null(tuning.frequency_hz);
  object["wavelength"] = tuning.wavelength;
  object["design"] = json_or_null(tuning.design);
  object["steer"] = tuning.steer ? angles_json(*tuning.steer) : Json();
}

void add_figures(Json& object, const std::optional<Figures>& figures) {
  const Figures shown = figures.value_or(Figures{});
  const Json fields = figures_json(shown);
  for (const auto& field : fields.items()) object[field.key()] = figures ? field.value() : Json();
  object["notes"] = shown.notes;
}

std::string summary_line(std::string_view label, std::string_view value) {
  return fmt::format("{:<18}{}\n", label, value);
}

std::string as_lines(const std::vector<std::string>& lines, std::string_view prefix) {
  std::string text;
  for (const std::string& line : lines) text += fmt::format("{}{}\n", prefix, line);
  return text;
}

std::string describe_frequency(double hertz) {
  for (const char* unit : {"Hz", "kHz", "MHz", "GHz"}) {
    if (hertz < 1000) return fmt::format("{:.9g} {}", hertz, unit);
    hertz /= 1000;
  }
  return fmt::format("{:.9g} THz", hertz);
}

std::string describe_design(const Tuning& tuning) {
  if (!tuning.design) return "by true time delay";
  if (tuning.frequency_hz) return "by phases set for " + describe_frequency(*tuning.design);
  return fmt::format("by phases set for a wavelength of {:g}", *tuning.design);
}

std::string describe_elements(const antenna::Layout& layout, const antenna::Element& element) {
  return summary_line("Elements", fmt::format("{}, {}", layout.positions.size(), element.name()));
}

std::string describe_wavelength(const Tuning& tuning) {
  std::string wave = fmt::format("{:g}", tuning.wavelength);
  if (tuning.frequency_hz) wave += ", at " + describe_frequency(*tuning.frequency_hz);
  return summary_line("Wavelength", wave);
}

std::string describe_antenna(const antenna::Antenna& antenna) {
  const Tuning tuning = tuning_of(antenna);
  std::string steer = tuning.steer ? describe_angles(*tuning.steer, 9) : "none";
  if (tuning.steer && tuning.design) steer += ", " + describe_design(tuning);
  return describe_elements(antenna.layout(), antenna.options().element) +
         describe_wavelength(tuning) + summary_line("Steering", steer);
}

std::string describe_figures(const Figures& figures) {
  const int decimals = decimals_of_angles(figures);
  return summary_line("Peak", describe_angles(figures.peak, decimals)) +
         summary_line("Directivity", describe_directivity(figures)) +
         summary_line("Beamwidth", describe_beamwidths(figures)) +
         summary_line("Highest sidelobe",
                      figures.sidelobe ? describe_lobe(*figures.sidelobe, decimals) : "none") +
         describe_grating_lobes(figures.grating_lobes, decimals) +
         summary_line("Lobes sought at", describe_search(figures.search)) +
         summary_line("Taper efficiency", fmt::format("{:.4f}", figures.taper_efficiency)) +
         as_lines(figures.notes, "Note: ");
}

}  // namespace diatile::cli
