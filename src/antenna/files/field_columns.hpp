// What the names in the header of a θ-φ table mean.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace diatile::detail::antenna {

enum class FieldComponent : std::uint8_t { total, theta, phi, co, cross, right, left };

enum class FieldRole : std::uint8_t {
  unknown,
  unneeded,  ///< Such as a row number, or the axial ratio.
  theta,
  phi,
  frequency,
  value,  ///< A complex or a signed real number.
  real,
  imaginary,
  magnitude,
  phase,
};

struct FieldColumn {
  std::string name;
  FieldRole role = FieldRole::unknown;
  FieldComponent component = FieldComponent::total;
  double scale = 1;  ///< To degrees, hertz or volts.
  bool has_unit = false;
  bool is_db = false;
  bool is_power = false;  ///< Named as a gain, a directivity or a power.
  bool is_field = false;  ///< Named as a field.

  [[nodiscard]] bool holds_field() const { return role >= FieldRole::value; }
};

/// From a name such as "theta_deg", "Re(Ephi)", "Abs(Theta)[dBi]" or "gain dB".
FieldColumn field_column(std::string_view name);

/// Cuts a header into names. Brackets, and blanks before them, do not end a name.
std::vector<FieldColumn> field_columns(std::string_view header);

}  // namespace diatile::detail::antenna
