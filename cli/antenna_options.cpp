#include "cli/antenna_options.hpp"

#include <algorithm>
#include <cmath>

#include "io/lines.hpp"

namespace diatile::cli {
namespace {

using io::fail;

constexpr const char* wanted_frequency = "a positive frequency, such as 160MHz or 4e3";

antenna::Frame parse_frame(const std::string& text) {
  const std::string name = io::lowercase(text);
  if (name == "auto") return antenna::Frame::automatic;
  if (name == "local") return antenna::Frame::local;
  if (name == "earth") return antenna::Frame::earth;
  refuse_option("--frame", text, "auto, local or earth");
}

// In 100,200MHz and 2,4GHz the bare number would be hertz, which is never what was meant.
void refuse_mixed_units(const std::string& text) {
  bool any_bare = false;
  bool any_unit = false;
  for (const std::string_view item : split_at(',', text)) {
    const std::vector<std::string_view> parts = split_at(':', item);
    for (std::size_t i = 0; i < std::min<std::size_t>(2, parts.size()); ++i) {
      (read_finite(parts[i]) ? any_bare : any_unit) = true;
    }
  }
  if (!any_bare || !any_unit) return;
  fail(
      "--freq is {}, but each frequency needs its own unit, as in 100MHz:200MHz:5 or "
      "2.4GHz,5GHz; the decimal mark is a point",
      io::excerpt(text));
}

std::optional<double> read_theta(std::string_view text) {
  const std::optional<double> theta = read_degrees(text);
  return theta && std::abs(*theta) <= 180 ? theta : std::nullopt;
}

std::optional<SteerGrid> read_steer(std::string_view text) {
  const std::vector<std::string_view> parts = split_at(',', text);
  const auto theta = read_series(parts[0], read_theta);
  const auto phi = read_series(parts.size() == 1 ? "0" : parts[1], read_degrees);
  if (!theta || !phi || parts.size() > 2) return {};
  return SteerGrid{*theta, *phi};
}

antenna::Angles first_of(const SteerGrid& grid) {
  return {grid.theta.ranges[0].start, grid.phi.ranges[0].start};
}

}  // namespace

std::vector<Option> AntennaArguments::options() {
  return {
      {"LAYOUT", "FILE", "The elements' positions: text, .npy or Acoular's XML", &layout},
      {"--freq", "F", "Such as 160MHz or 2.4GHz; a bare number is in Hz", &frequency},
      {"--speed", "C", "Of the wave, in the layout's unit a second (default: light's, in m/s)",
       &speed},
      {"--wavelength", "L", "In the layout's unit, in place of --freq", &wavelength},
      {"--steer", "THETA,PHI", "Or none (default: 0,0 for a level layout with no --weights)",
       &steer},
      {"--design", "F", "The frequency, or wavelength, that the phase shifters are set for",
       &design},
      {"--weights", "FILE", "One for each element: complex, or amplitude and phase", &weights},
      {"--taper", "NAME", "Such as chebyshev:30, taylor:35:5, hann or hamming", &taper},
      {"--phase-bits", "B", "Round each weight's phase to one of 2^B", &phase_bits},
      {"--element", "NAME", "isotropic (the default), cos:Q, dipole, dipole:y, dipole:z or a file",
       &element},
      {"--columns", "LIST", "The coordinates in LAYOUT, by name (E,N,U) or by number from 1 (4,5)",
       &columns},
      {"--where", "COLUMN=VALUE", "Keep only these rows of LAYOUT; may be repeated", &where},
      {"--frame", "NAME", "auto (the default), local, or earth for Earth-centred metres", &frame}};
}

antenna::Angles parse_angles(std::string_view flag, const std::string& text) {
  const std::optional<SteerGrid> grid = read_steer(text);
  if (grid && grid->theta.is_single && grid->phi.is_single) return first_of(*grid);
  refuse_option(flag, text, "THETA,PHI in degrees, with θ from -180 to 180, as in 30,45");
}

AntennaRequest::AntennaRequest(const AntennaArguments& arguments)
    : arguments_(arguments),
      reading_{arguments.columns.value_or(""), arguments.where,
               parse_frame(arguments.frame.value_or("auto"))} {
  parse_band();
  parse_steers();
  // The library takes an empty text for none, but here it is a variable that was never set.
  if (arguments.columns == "") refuse_option("--columns", "", "names or numbers, as in x,y or 4,5");
  if (arguments.taper == "") refuse_option("--taper", "", "a name, such as chebyshev:30 or hann");
  options_.taper = arguments.taper.value_or("");
  options_.phase_bits =
      static_cast<int>(parse_whole("--phase-bits", arguments.phase_bits, 1, 32).value_or(0));
}

void AntennaRequest::parse_band() {
  const auto& frequency = arguments_.frequency;
  const auto& wavelength = arguments_.wavelength;
  if (frequency && wavelength) fail("there are both --freq and --wavelength; give one of them");
  if (!frequency && !wavelength) {
    fail("--freq is needed, as in --freq 160MHz; or --wavelength, in the layout's unit");
  }
  if (wavelength && arguments_.speed) {
    fail("--speed turns --freq into a wavelength, so it does not go with --wavelength");
  }
  const NumberReader read = frequency ? read_frequency : read_positive;
  const std::string& text = frequency ? *frequency : *wavelength;
  const std::string wanted =
      frequency ? wanted_frequency : "a positive number in the layout's unit";
  const std::optional<Series> band = read_series(text, read);
  if (!band) {
    refuse_option(frequency ? "--freq" : "--wavelength", text,
                  wanted + "; a list of them; or START:STOP:COUNT");
  }
  if (frequency) refuse_mixed_units(text);
  band_ = *band;
  (frequency ? options_.frequency_hz : options_.wavelength) = band_.ranges[0].start;
  options_.design = parse_with(read, "--design", arguments_.design, wanted);
  options_.speed =
      parse_with(read_positive, "--speed", arguments_.speed, "a positive number, such as 343")
          .value_or(antenna::speed_of_light);
}

void AntennaRequest::parse_steers() {
  for (const std::string& text : arguments_.steer) {
    if (io::lowercase(text) == "none") {
      if (arguments_.steer.size() > 1) fail("--steer none cannot be one of several directions");
      options_.steer_level_layout = false;
    } else if (const std::optional<SteerGrid> grid = read_steer(text)) {
      steers_.push_back(*grid);
    } else {
      refuse_option("--steer", text,
                    "THETA,PHI in degrees, with θ from -180 to 180, as in 30,45; with "
                    "START:STOP:COUNT for either, as in 0:60:7,45; or none");
    }
  }
  if (!steers_.empty()) options_.steer = first_of(steers_[0]);
}

std::vector<antenna::Angles> AntennaRequest::steers() const {
  std::vector<antenna::Angles> all;
  for (const SteerGrid& grid : steers_) {
    const std::vector<double> phis = grid.phi.values();
    for (const double theta : grid.theta.values()) {
      for (const double phi : phis) all.push_back({theta, phi});
    }
  }
  return all;
}

bool AntennaRequest::is_sweep() const {
  if (!band_.is_single || steers_.size() > 1) return true;
  return !steers_.empty() && !(steers_[0].theta.is_single && steers_[0].phi.is_single);
}

double AntennaRequest::cases() const {
  double steers = 0;
  for (const SteerGrid& grid : steers_) steers += grid.theta.count() * grid.phi.count();
  return band_.count() * std::max(1.0, steers);
}

AntennaInputs AntennaRequest::read_files(Console& console) const {
  const auto pass_on = [&](const std::vector<std::string>& warnings) {
    for (const std::string& warning : warnings) console.warn(warning);
  };
  AntennaInputs inputs{{}, options_, {}};
  // First, so that a misspelt name does not wait for a large layout.
  if (arguments_.element) {
    announce_reading(console, *arguments_.element);
    inputs.options.element = antenna::Element::named(*arguments_.element);
    pass_on(inputs.options.element.warnings());
  }

  announce_reading(console, arguments_.layout);
  inputs.layout = antenna::read_layout(arguments_.layout, reading_);
  pass_on(inputs.layout.warnings);
  inputs.remarks = inputs.layout.remarks;

  if (arguments_.weights) {
    announce_reading(console, *arguments_.weights);
    antenna::WeightsFile file =
        antenna::read_weights(*arguments_.weights, std::ssize(inputs.layout.positions));
    pass_on(file.warnings);
    inputs.remarks.insert(inputs.remarks.end(), file.remarks.begin(), file.remarks.end());
    inputs.options.weights = std::move(file.weights);
  }
  return inputs;
}

void announce_reading(Console& console, const std::string& path) {
  // Someone may be typing the numbers.
  if (path == "-") {
    console.stop_progress();
  } else {
    console.progress("reading " + path);
  }
}

}  // namespace diatile::cli
