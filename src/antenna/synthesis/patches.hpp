// Samples that meet every lobe within a limit's region: a grid inside it, and its borders.
#pragma once

#include "antenna/synthesis/problem.hpp"
#include "diatile/context.hpp"

namespace diatile::detail::antenna {

/// A grid of directions. A curve has one column, and ends where the region does.
struct Patch {
  std::size_t limit;
  std::function<Vector3(double row, double column)> at;
  Index rows, columns;
  /// For each point of the grid, its place in Samples::directions, or −1 if it is outside.
  std::vector<std::int32_t> places{};

  [[nodiscard]] bool is_curve() const { return columns == 1; }
};

struct Samples {
  std::vector<Patch> patches;
  std::vector<Vector3> directions;
  std::vector<double> limits;  ///< The level of its limit at each direction.
  bool has_gaps = false;       ///< Where the element's file does not reach.
};

/// Whether every element's field is known there.
bool is_known(const Model& model, const Vector3& direction);

/// The most turns by which two terms of the pattern part on a short move.
double turns_across(const Model& model, const Vector3& move);

/// With `density` samples for each turn. Throws ValueError if a region has no direction, and
/// MemoryError if the regions have too many lobes.
Samples sample_limits(const Context& context, const Problem& problem, double density);

/// A direction at which a limit is enforced.
struct Site {
  Vector3 at;
  std::size_t limit;
};

/// A part of the samples, with `density` for each turn, and twice that on borders and in a beam.
std::vector<Site> thinned(const Problem& problem, const Samples& samples, double density);

}  // namespace diatile::detail::antenna
