// The options that describe an antenna, for every subcommand that takes one.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/series.hpp"
#include "diatile/antenna/antenna.hpp"

namespace diatile::cli {

/// For the help.
inline constexpr const char* angle_convention =
    R"(θ is from +z and φ is from +x toward +y, in degrees. Azimuth is φ, and elevation is 90° − θ.
The pattern is R = Σ c·exp(+2πi·r·s), with r in wavelengths. Steering is by c = exp(−2πi·r·s₀).)";

struct AntennaArguments {
  std::string layout;
  std::optional<std::string> frequency, speed, wavelength, design, weights, taper, phase_bits,
      element, columns, frame;
  std::vector<std::string> steer, where;

  /// They start with the positional LAYOUT.
  std::vector<Option> options();
};

/// One --steer: every pair of a θ and a φ.
struct SteerGrid {
  Series theta, phi;
};

/// THETA,PHI, or THETA for φ = 0.
antenna::Angles parse_angles(std::string_view flag, const std::string& text);

struct AntennaInputs {
  antenna::Layout layout;
  /// At the first frequency and the first steering direction.
  antenna::AntennaOptions options;
  std::vector<std::string> remarks;  ///< How the files were understood.
};

/// The options, checked before any file is read. --freq, --wavelength and --steer may be series.
class AntennaRequest {
 public:
  explicit AntennaRequest(const AntennaArguments& arguments);

  [[nodiscard]] bool is_by_frequency() const { return options_.frequency_hz.has_value(); }
  /// The frequencies, or else the wavelengths.
  [[nodiscard]] const Series& band() const { return band_; }
  [[nodiscard]] std::vector<antenna::Angles> steers() const;
  /// Whether a list or a range was given.
  [[nodiscard]] bool is_sweep() const;
  /// The pairs of a frequency and a steering direction.
  [[nodiscard]] double cases() const;

  /// Reads the files, and passes on their warnings.
  [[nodiscard]] AntennaInputs read_files(Console& console) const;

 private:
  void parse_band();
  void parse_steers();

  const AntennaArguments& arguments_;
  antenna::ReadLayoutOptions reading_;
  antenna::AntennaOptions options_;
  Series band_;
  std::vector<SteerGrid> steers_;
};

/// Names the file as the current step.
void announce_reading(Console& console, const std::string& path);

}  // namespace diatile::cli
