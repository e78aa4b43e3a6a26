// Arithmetic on three coordinates, and the public names that the antenna code uses throughout.
#pragma once

#include <cmath>
#include <complex>
#include <numbers>

#include "diatile/antenna/angles.hpp"

namespace diatile::detail::antenna {

using namespace diatile::antenna;

inline constexpr double pi = std::numbers::pi;
inline constexpr double degree = pi / 180;
inline constexpr Vector3 along_x{1, 0, 0}, along_y{0, 1, 0}, along_z{0, 0, 1};

constexpr Vector3 operator+(const Vector3& a, const Vector3& b) {
  return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
}
constexpr Vector3 operator-(const Vector3& a, const Vector3& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}
constexpr Vector3 operator*(double scale, const Vector3& a) {
  return {scale * a[0], scale * a[1], scale * a[2]};
}
constexpr double dot(const Vector3& a, const Vector3& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
constexpr Vector3 cross(const Vector3& a, const Vector3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}
inline double length(const Vector3& a) { return std::sqrt(dot(a, a)); }
inline Vector3 unit(const Vector3& a) { return 1 / length(a) * a; }

/// The part of `a` across a unit `axis`.
constexpr Vector3 across(const Vector3& a, const Vector3& axis) { return a - dot(a, axis) * axis; }

/// In radians, and accurate near 0 and π.
inline double angle_between(const Vector3& a, const Vector3& b) {
  return std::atan2(length(cross(a, b)), dot(a, b));
}

/// `angle` radians from `from` along the great circle that leaves it toward a unit `tangent`.
inline Vector3 turned(const Vector3& from, const Vector3& tangent, double angle) {
  return std::cos(angle) * from + std::sin(angle) * tangent;
}

/// The unit vector across `axis` that points toward `toward`; failing that, toward z or else x.
inline Vector3 perpendicular(const Vector3& axis, const Vector3& toward) {
  for (const Vector3& choice : {toward, along_z}) {
    const Vector3 part = across(choice, axis);
    if (length(part) > 1e-7) return unit(across(unit(part), axis));
  }
  return unit(across(along_x, axis));
}

}  // namespace diatile::detail::antenna
