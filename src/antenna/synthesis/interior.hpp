// A primal-dual interior-point method for the convex problems, which takes on sites as it goes.
// Each site is a cone, and so is the limit on the weights' length.
#pragma once

#include "antenna/synthesis/bench.hpp"
#include "antenna/synthesis/cones.hpp"

namespace diatile::detail::antenna {

class InteriorPath {
 public:
  /// A lower limit holds along the phase of the field of `guide`; with none, for the real part.
  InteriorPath(Bench& bench, const Hardware& hardware, const Weights& start, Weights guide = {});

  /// An estimate, for a whole run. It is infinite if Newton's matrix would not fit.
  static double seconds(const Bench& bench);

  /// Until it is within the gap of its bound, or stops gaining.
  Solution run(const std::string& stage);

 private:
  using Point = Cones::Point;
  struct Step {
    Weights x;
    Point s, z;
  };

  [[nodiscard]] bool is_scaled(const Limit& limit) const;
  [[nodiscard]] double level() const { return x_.back().real(); }
  [[nodiscard]] Weights weights() const { return {x_.begin(), x_.end() - 1}; }
  [[nodiscard]] double gap() const;
  [[nodiscard]] double share_of_gap(Index cone) const;

  /// The cones' linear map of the weights and the level, and its transpose.
  Point map(const Weights& x);
  Weights map_back(const Point& z);
  Point slacks();

  void add_sites(const std::vector<Site>& sites, double room);
  void factor();
  Weights solve(const Weights& right, double tolerance);
  Step newton_step(const Point& missing, const Point& correction, double tolerance);
  /// Returns false if rounding has stopped it.
  bool step(double least_gap);
  double bound();

  Bench& bench_;
  const Problem& problem_;
  const Hardware& hardware_;
  Weights guide_;
  int parts_;
  SteeringMatrix steering_;

  std::vector<Site> sites_;  // Site k has cone k + 1.
  Weights headings_;         // For each part of each site with a lower limit.
  Cones cones_;
  Weights x_;  // The weights, and then the level that is minimised.
  Point s_, z_;
  Point balanced_z_;  // Where the whole of the latest step leads. It leaves no gradient.
  Weights fields_;
};

}  // namespace diatile::detail::antenna
