// A convex synthesis as a cone programme. Its unknowns are the weights and then the level that is
// minimised. The first cone limits the weights' length, and each site has one.
#pragma once

#include "antenna/synthesis/bench.hpp"
#include "antenna/synthesis/cones.hpp"

namespace diatile::detail::antenna {

class ConeProgram {
 public:
  using Point = Cones::Point;

  /// A lower limit holds along the phase of the field of `guide`; with none, for the real part.
  ConeProgram(Bench& bench, double most_length, Weights guide);

  /// `level` is the present one, which sets the accuracy of the sums.
  void add_sites(const std::vector<Site>& sites, double level);
  [[nodiscard]] Cones& cones() { return cones_; }
  [[nodiscard]] const Limit& limit_of(Index cone) const {
    return problem_.limits[sites_[cone - 1].limit];
  }
  /// Whether a limit moves with the level.
  [[nodiscard]] bool is_scaled(const Limit& limit) const;

  /// The point that must lie in the cones.
  Point slacks(const Weights& x);
  /// The linear part G of that, and its transpose.
  Point map(const Weights& x);
  Weights map_back(const Point& z);

  /// Gᵀ·W⁻²·G, with the cones' present scaling.
  void factor();
  /// For a move that keeps the gain and the nulls. A tolerance of 1 takes the factors' word.
  Weights solve(const Weights& right, double tolerance);

  /// As Solution::bound, from any multipliers.
  double bound(Point of_sites);

 private:
  Bench& bench_;
  const Problem& problem_;
  double most_length_;
  Weights guide_;
  int parts_;
  SteeringMatrix steering_;
  std::vector<Site> sites_;
  Weights headings_;  // For each part of each site with a lower limit.
  Cones cones_;
  Weights fields_;
};

}  // namespace diatile::detail::antenna
