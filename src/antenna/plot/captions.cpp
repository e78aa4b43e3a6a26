// What the picture says in words.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "antenna/plot/panels.hpp"
#include "antenna/plot/text.hpp"

namespace diatile::detail::antenna::plot {
namespace {

std::string frequency_caption(double hertz) {
  for (const char* unit : {"Hz", "kHz", "MHz", "GHz"}) {
    if (hertz < 1000) return with_digits(hertz, 7) + " " + unit;
    hertz /= 1000;
  }
  return with_digits(hertz, 7) + " THz";
}

std::string angles_caption(const Angles& angles, int decimals) {
  const std::string theta = trimmed(angles.theta_deg, decimals);
  const std::string phi = trimmed(angles.phi_deg, decimals);
  const bool is_at_pole = theta == "0" || theta == "180";
  return fmt::format("θ = {}°, φ = {}°", theta, phi == "360" || is_at_pole ? "0" : phi);
}

std::string band_caption(const Antenna& antenna) {
  const AntennaOptions& options = antenna.options();
  const std::string wavelength = with_digits(antenna.wavelength(), 5);
  if (!options.frequency_hz) return "Wavelength " + wavelength;
  const std::string frequency = frequency_caption(*options.frequency_hz);
  if (is_in_metres(antenna)) return fmt::format("{} (wavelength {} m)", frequency, wavelength);
  return fmt::format("{} at speed {} (wavelength {})", frequency, with_digits(options.speed, 7),
                     wavelength);
}

std::string steering_caption(const Antenna& antenna, const std::optional<Angles>& steer) {
  const AntennaOptions& options = antenna.options();
  std::string text = steer ? "steered to " + angles_caption(*steer, 4) : "not steered";
  if (options.design) {
    text +=
        ", phased for " + (options.frequency_hz ? frequency_caption(*options.design)
                                                : "wavelength " + with_digits(*options.design, 5));
  }
  if (options.phase_bits > 0) text += fmt::format(", {}-bit phases", options.phase_bits);
  return text;
}

std::string grouped_count(Index count) {
  std::string digits = std::to_string(count);
  for (Index at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, 1, ',');
  return digits;
}

// Enough to place a lobe within a hundredth of the beam.
int angle_decimals(const Figures& figures) {
  double narrowest = 1;
  for (const auto& width : figures.beamwidth_deg)
    narrowest = std::min(narrowest, width.value_or(1));
  return static_cast<int>(std::min(2 + std::ceil(-std::log10(narrowest)), 10.0));
}

std::string search_caption(const Search& search) {
  std::string text =
      search.is_along_axis ? "along the line's axis" : "θ ≤ " + trimmed(search.theta_deg, 2) + "°";
  if (search.radius_deg) text += ", within " + with_digits(*search.radius_deg, 3) + "°";
  return search.is_complete ? text : text + " (in part)";
}

std::string undersampling_note(const Map& map, const char* name) {
  const std::string start =
      fmt::format("The {} is undersampled: a pixel is {} times as wide as the narrowest lobe", name,
                  with_decimals(1 / map.pixels_per_lobe, map.pixels_per_lobe > 0.1 ? 1 : 0));
  if (map.fold > 1) {
    return fmt::format("{0}, and shows the highest of {1}×{1} samples", start, map.fold);
  }
  return start + ", so lobes are missed and fine structure may be false";
}

// The folder of the element's file is of no use to a report's reader.
std::string as_sentence(std::string note, const std::filesystem::path& element) {
  const std::size_t name = note.find(element.native());
  if (name != std::string::npos) {
    note.erase(name, element.native().size() - element.filename().native().size());
  }
  if (name != 0 && note[0] >= 'a' && note[0] <= 'z') note[0] -= 'a' - 'A';
  if (!note.ends_with('.')) note += '.';
  return note;
}

std::string settings_with(const Antenna& antenna, const std::optional<Angles>& steer,
                          const std::string& weights) {
  const std::string element = std::filesystem::path(antenna.options().element.name()).filename();
  return fmt::format("{}  ·  {}  ·  {}  ·  element {}", band_caption(antenna),
                     steering_caption(antenna, steer), weights, element);
}

std::string level_caption(double level_db) {
  if (std::isinf(level_db)) return level_db > 0 ? "∞ dB" : "−∞ dB";
  return with_decimals(level_db, 2) + " dB";
}

}  // namespace

std::string settings_line(const Antenna& antenna) {
  const std::string& taper = antenna.options().taper;
  return settings_with(antenna, antenna.steer(), taper.empty() ? "no taper" : "taper " + taper);
}

std::string settings_line(const Synthesis& synthesis) {
  return settings_with(synthesis.antenna, synthesis.steer, "synthesised weights");
}

TableRows synthesis_rows(const Synthesis& synthesis) {
  TableRows rows{{"Elements", grouped_count(std::ssize(synthesis.antenna.weights()))}};
  const auto add_level = [&](const char* name, const std::optional<double>& level_db) {
    if (level_db) rows.emplace_back(name, level_caption(*level_db));
  };
  add_level("Sidelobe level", synthesis.sidelobe_db);
  add_level("Its lower bound", synthesis.bound_db);
  rows.emplace_back("Efficiency", with_decimals(100 * synthesis.efficiency, 1) + "%");
  add_level("Amplitude range", synthesis.amplitude_range_db);
  if (synthesis.margins.empty()) return rows;
  const Margin& worst = synthesis.margins[0];
  rows.emplace_back("Mask", synthesis.meets_mask() ? "met" : "not met");
  add_level("Worst margin", worst.margin_db);
  rows.emplace_back("To", worst.limit);
  rows.emplace_back("At", angles_caption(worst.worst.at, 2));
  add_level("Its upper bound", synthesis.margin_bound_db);
  return rows;
}

TableRows figure_rows(const Figures& figures) {
  const auto in_dbi = [](const std::optional<double>& value) {
    return value ? with_decimals(*value, 3) + " dBi" : "not available";
  };
  const int decimals = angle_decimals(figures);
  TableRows rows{{"Elements", grouped_count(figures.elements)},
                 {"Directivity", in_dbi(figures.directivity_dbi)}};
  if (const auto steered = figures.steered_directivity_dbi;
      steered && in_dbi(steered) != in_dbi(figures.directivity_dbi)) {
    rows.back().second += " (" + with_decimals(*steered, 3) + " as steered)";
  }
  rows.emplace_back("Peak", angles_caption(figures.peak, decimals));
  for (const int cut : {0, 1}) {
    const auto& width = figures.beamwidth_deg[cut];
    rows.emplace_back(fmt::format("Beamwidth, cut {}", cut + 1),
                      width ? with_digits(*width, 5) + "°" : "none");
  }
  const char* const absent = figures.search.is_complete ? "none" : "none found";
  const auto& sidelobe = figures.sidelobe;
  rows.emplace_back("Highest sidelobe",
                    sidelobe ? with_decimals(sidelobe->level_db, 2) + " dB" : absent);
  if (sidelobe) rows.emplace_back("Its direction", angles_caption(sidelobe->at, decimals));
  const auto& grating = figures.grating_lobes;
  rows.emplace_back("Grating lobes", grating.empty()
                                         ? absent
                                         : fmt::format("{}{}, up to {} dB", grating.size(),
                                                       grating.size() < 100 ? "" : " or more",
                                                       with_decimals(grating[0].level_db, 2)));
  rows.emplace_back("Lobes sought", search_caption(figures.search));
  rows.emplace_back("Taper efficiency", with_decimals(100 * figures.taper_efficiency, 1) + "%");
  return rows;
}

std::vector<std::string> picture_notes(const PlotData& data, const Antenna& antenna,
                                       const Figures& figures) {
  std::vector<std::string> notes = figures.notes;
  if (data.is_cut_replaced) {
    notes.emplace_back("The element's file covers neither principal plane, so cut 1 is its own");
  }
  if (data.map.is_coarsened) {
    notes.push_back(fmt::format("The map has only {0}×{0} samples, since more would take too long",
                                data.map.side));
  }
  if (data.map.side > 0 && data.map.is_undersampled())
    notes.push_back(undersampling_note(data.map, "map"));
  if (data.close_up && data.close_up->is_undersampled()) {
    notes.push_back(undersampling_note(*data.close_up, "close-up"));
  }
  if (std::ranges::any_of(data.cuts, &Cut::is_envelope)) {
    notes.emplace_back(
        "A filled cut has too many lobes to draw, and shows each pixel's highest level");
    if (std::ranges::any_of(data.cuts, &Cut::is_undersampled)) {
      notes.back() += ". It is undersampled too, so it may miss the tops of narrow lobes";
    }
  }
  for (std::string& note : notes) note = as_sentence(note, antenna.options().element.name());
  return notes;
}

}  // namespace diatile::detail::antenna::plot
