// An array at one wavelength, with its weights and its element.
#pragma once

#include <complex>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "diatile/antenna/element.hpp"
#include "diatile/antenna/layout.hpp"

namespace diatile::detail::antenna {
struct Model;
}

namespace diatile::antenna {

/// In metres a second.
inline constexpr double speed_of_light = 299'792'458;

/// A weight is the product of `weights`, the taper and the steering, with its phase then rounded.
struct AntennaOptions {
  /// Give one of these two. The wavelength is in the layout's unit.
  std::optional<double> frequency_hz{}, wavelength{};
  /// In the layout's unit a second. It goes with frequency_hz.
  double speed = speed_of_light;
  /// Multiplies each weight by exp(−2πi·r·s₀).
  std::optional<Angles> steer{};
  /// With neither `steer` nor `weights`, a layout whose heights span under a tenth of its width is
  /// steered to the zenith, unless this is false.
  bool steer_level_layout = true;
  /// The frequency or wavelength, whichever is given above, that phase shifters are set for. None
  /// is that very one, as with true time delay.
  std::optional<double> design{};
  std::vector<std::complex<double>> weights{};  ///< One for each element, or none for ones.
  std::string taper{};                          ///< A name that `taper` takes, or none.
  int phase_bits = 0;                           ///< 0 leaves the phases as they are.
  Element element{};
};

/// It is cheap to copy, holds only host memory, and never changes.
class Antenna {
 public:
  Antenna(const Layout& layout, const AntennaOptions& options);

  [[nodiscard]] const Layout& layout() const;
  /// As given, but without `weights`.
  [[nodiscard]] const AntennaOptions& options() const;
  [[nodiscard]] double wavelength() const;
  /// Where it is steered, whether by request or by default.
  [[nodiscard]] std::optional<Angles> steer() const;
  /// The final ones.
  [[nodiscard]] std::span<const std::complex<double>> weights() const;
  /// What was decided for the user, such as how the taper was laid on.
  [[nodiscard]] const std::vector<std::string>& remarks() const;

  /// For the library's own use.
  [[nodiscard]] const detail::antenna::Model& model() const { return *model_; }

 private:
  std::shared_ptr<const detail::antenna::Model> model_;
};

}  // namespace diatile::antenna
