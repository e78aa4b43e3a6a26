// An element's field in its own axes, for both back ends.
#pragma once

#include <cstdint>
#include <limits>

#include "antenna/vectors.hpp"
#include "diatile/view.hpp"
#include "ops/fourier/numbers.hpp"

namespace diatile::detail::antenna {

using fourier::Wide;

inline constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

/// A field's x, y and z. One with no polarisation has only the first.
struct Radiation {
  Wide x{}, y{}, z{};

  [[nodiscard]] DIATILE_HOST_DEVICE Wide along(const Vector3& way) const {
    return x * way[0] + y * way[1] + z * way[2];
  }
  Radiation operator+(const Radiation& other) const {
    return {x + other.x, y + other.y, z + other.z};
  }
  Radiation operator*(Wide scale) const { return {x * scale, y * scale, z * scale}; }
  [[nodiscard]] double power() const {
    return x.re * x.re + x.im * x.im + y.re * y.re + y.im * y.im + z.re * z.re + z.im * z.im;
  }
};

/// A field's two components across the direction.
struct Components {
  Wide first{}, second{};

  DIATILE_HOST_DEVICE Components operator+(const Components& other) const {
    return {first + other.first, second + other.second};
  }
  DIATILE_HOST_DEVICE Components operator*(double scale) const {
    return {first * scale, second * scale};
  }
  [[nodiscard]] DIATILE_HOST_DEVICE Components rotated(double cosine, double sine) const {
    return {first * cosine + second * -sine, first * sine + second * cosine};
  }
  [[nodiscard]] double power() const { return Radiation{first, second}.power(); }
  [[nodiscard]] bool is_known() const { return !std::isnan(first.re); }
};

/// What bicubic interpolation needs at a point of the grid. Slopes are for radians.
struct Node {
  Components value{{unknown, unknown}, {unknown, unknown}};
  Components by_theta{}, by_phi{}, by_both{};
};

/// A pattern on a grid of θ and φ, whose arrays may be on any device.
struct Mesh {
  /// A direction this near a line of the grid is on it, so that a lone cut can be read.
  static constexpr double snap = 1e-9;

  const double* thetas = nullptr;
  const double* phis = nullptr;
  const Node* nodes = nullptr;  ///< φ varies fastest.
  /// For each φ, the angle to the next, or NaN if that is too far to interpolate.
  const double* phi_steps = nullptr;
  int theta_count = 0, phi_count = 0;
  std::array<double, 2> pole_phis{};  ///< Where the field at each pole is known.
  bool is_ludwig = false;             ///< Or else the components are Eθ and Eφ.

  /// The weights of a cubic's two values and two slopes.
  struct Blend {
    int index = 0;
    bool is_on_node = true;
    std::array<double, 2> value{1, 0}, slope{};

    DIATILE_HOST_DEVICE Blend(int at, double offset, double step) : index(at) {
      if (std::fabs(offset) <= snap) return;
      is_on_node = false;
      const double t = offset / step;
      value[1] = t * t * (3 - 2 * t);
      value[0] = 1 - value[1];
      slope = {offset * (1 - t) * (1 - t), offset * t * (t - 1)};
    }
  };

  DIATILE_HOST_DEVICE static int last_below(const double* angles, int count, double angle) {
    int low = 0;
    while (count > 1) {
      const int half = count / 2;
      low += angles[low + half] <= angle + snap ? half : 0;
      count -= half;
    }
    return low;
  }

  [[nodiscard]] DIATILE_HOST_DEVICE Components at(double theta, double phi) const {
    if (theta < thetas[0] - snap || theta > thetas[theta_count - 1] + snap) return Node{}.value;
    phi -= 2 * pi * std::floor((phi - phis[0] + snap / 2) / (2 * pi));
    const int i = last_below(thetas, theta_count, theta);
    const int j = last_below(phis, phi_count, phi);
    const Blend down(i, theta - thetas[i], thetas[i + 1 < theta_count ? i + 1 : i] - thetas[i]);
    const Blend round(j, phi - phis[j], phi_steps[j]);
    Components sum;
    for (int a = 0; a < (down.is_on_node ? 1 : 2); ++a) {
      for (int b = 0; b < (round.is_on_node ? 1 : 2); ++b) {
        const Node& node = nodes[Index{i + a} * phi_count + (j + b < phi_count ? j + b : 0)];
        sum = sum + (node.value * round.value[b] + node.by_phi * round.slope[b]) * down.value[a] +
              (node.by_theta * round.value[b] + node.by_both * round.slope[b]) * down.slope[a];
      }
    }
    return sum;
  }
};

/// Its largest field is about 1.
struct ElementShape {
  enum class Kind : std::uint8_t { isotropic, cosine, dipole, table };

  Kind kind = Kind::isotropic;
  bool is_polarised = false;
  bool is_front_only = false;
  double exponent = 0;
  Vector3 axis{0, 0, 1};  ///< That the power is symmetric about, unless it is a table.
  Mesh mesh{};

  /// NaN where a table does not reach.
  DIATILE_HOST_DEVICE Radiation operator()(const Vector3& s) const {
    // Rounding must not decide which side of the horizon a direction on it is.
    if (is_front_only && s[2] < -1e-14) return {};
    switch (kind) {
      case Kind::isotropic:
        return {{1, 0}};
      case Kind::cosine: {
        const double height = s[2] > 0 ? s[2] : 0;
        return {{exponent == 1 ? height : std::pow(height, exponent), 0}};
      }
      case Kind::dipole:
        return of_dipole(s);
      default:
        return of_table(s);
    }
  }

 private:
  // cos(π/2·cos γ) / sin γ, along the part of the axis that lies across s.
  [[nodiscard]] DIATILE_HOST_DEVICE Radiation of_dipole(const Vector3& s) const {
    const double cosine = std::fabs(dot(s, axis));
    const double gap = 1 - cosine;
    const double size = (gap < 1e-9 ? pi / 2 : std::sin(pi / 2 * gap) / gap) / (1 + cosine);
    const Vector3 field = size * across(axis, s);
    return {{field[0], 0}, {field[1], 0}, {field[2], 0}};
  }

  [[nodiscard]] DIATILE_HOST_DEVICE Radiation of_table(const Vector3& s) const {
    const double sine = std::sqrt(s[0] * s[0] + s[1] * s[1]);
    const bool is_at_pole = sine <= Mesh::snap;
    const double phi = is_at_pole ? mesh.pole_phis[s[2] > 0 ? 0 : 1] : std::atan2(s[1], s[0]);
    Components field = mesh.at(std::atan2(sine, s[2]), phi);
    if (!is_polarised) return {field.first};
    const double cos_phi = is_at_pole ? std::cos(phi) : s[0] / sine;
    const double sin_phi = is_at_pole ? std::sin(phi) : s[1] / sine;
    if (mesh.is_ludwig) field = field.rotated(cos_phi, -sin_phi);
    const Components level = Components{field.first * s[2], field.second}.rotated(cos_phi, sin_phi);
    return {level.first, level.second, field.first * -sine};
  }
};

/// An element's axes, in the layout's.
struct Axes {
  Vector3 x{1, 0, 0}, y{0, 1, 0}, z{0, 0, 1};

  [[nodiscard]] constexpr Vector3 to_own(const Vector3& v) const {
    return {dot(x, v), dot(y, v), dot(z, v)};
  }
  [[nodiscard]] constexpr Vector3 from_own(const Vector3& v) const {
    return v[0] * x + v[1] * y + v[2] * z;
  }
  [[nodiscard]] Radiation from_own(const Radiation& field) const {
    return {field.along({x[0], y[0], z[0]}), field.along({x[1], y[1], z[1]}),
            field.along({x[2], y[2], z[2]})};
  }
  friend auto operator<=>(const Axes&, const Axes&) = default;
};

}  // namespace diatile::detail::antenna
