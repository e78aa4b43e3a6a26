// Directions in rings round an axis, as close together as an aperture needs. Both the search for
// lobes and the quadrature sample the sphere so.
#pragma once

#include "antenna/field.hpp"

namespace diatile::detail::antenna {

/// Polar angles are from `axis`, and azimuths from `start`.
struct Poles {
  Vector3 axis, start, side;

  Poles(const Vector3& pole, const Vector3& toward)
      : axis(pole), start(perpendicular(pole, toward)), side(cross(pole, start)) {}

  [[nodiscard]] Vector3 at(double polar, double azimuth) const {
    return turned(axis, turned(start, side, azimuth), polar);
  }
  [[nodiscard]] double azimuth_of(const Vector3& s) const {
    return std::atan2(dot(s, side), dot(s, start));
  }
};

/// Evenly spaced azimuths at one polar angle.
struct Ring {
  double polar = 0, first = 0, step = 0;
  Index count = 0;
  bool is_closed = false;

  static Ring closed(double polar, Index count) {
    return {polar, 0, 2 * pi / static_cast<double>(count), count, true};
  }
  [[nodiscard]] double azimuth(Index j) const { return first + static_cast<double>(j) * step; }
};

/// An aperture as seen from round an axis.
struct Profile {
  double girth, height, diameter;

  Profile(const Aperture& aperture, const Vector3& axis)
      : girth(aperture.girth(axis)), height(aperture.width(axis)), diameter(aperture.diameter) {}

  /// The most turns by which two elements' phases part for a radian of polar angle. The root is for
  /// where that rate is zero, but grows.
  [[nodiscard]] double down(double polar) const {
    const double sine = std::fabs(std::sin(polar));
    const double cosine = std::fabs(std::cos(polar));
    return std::fmin(diameter, girth * cosine + height * sine) +
           std::sqrt(girth * sine + height * cosine);
  }
};

struct LevelsByRing {
  std::span<const double> all;
  std::span<const Index> starts;  ///< Of each ring in `all`, and then the last one's end.

  [[nodiscard]] std::span<const double> on(Index ring) const {
    return all.subspan(starts[ring], starts[ring + 1] - starts[ring]);
  }
};

/// The levels on a block of rings, whose memory the next block takes over.
class RingLevels {
 public:
  explicit RingLevels(Field& field) : field_(field) {}

  void evaluate(const Poles& poles, std::span<const Ring> rings, double tolerance);

  [[nodiscard]] LevelsByRing by_ring() const { return {levels_, starts_}; }
  [[nodiscard]] std::span<const double> levels(Index ring) const { return by_ring().on(ring); }
  [[nodiscard]] const Vector3& direction(Index ring, Index j) const {
    return directions_[starts_[ring] + j];
  }
  /// Calls `body(task, first, end)` for runs of rings with some thousands of directions, in
  /// parallel. The runs do not depend on the threads.
  void for_each_run(const std::function<void(Index, Index, Index)>& body) const;
  [[nodiscard]] Index runs() const { return std::ssize(run_starts_) - 1; }

 private:
  Field& field_;
  std::vector<Index> starts_, run_starts_;
  Scratch<Vector3> direction_memory_;
  Scratch<double> level_memory_;
  std::span<Vector3> directions_;
  std::span<double> levels_;
};

}  // namespace diatile::detail::antenna
