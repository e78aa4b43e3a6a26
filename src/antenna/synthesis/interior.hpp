// A primal-dual interior-point method for the convex problems, which takes on sites as it goes.
#pragma once

#include "antenna/synthesis/cone_program.hpp"

namespace diatile::detail::antenna {

class InteriorPath {
 public:
  /// `guide` is as for ConeProgram.
  InteriorPath(Bench& bench, const Hardware& hardware, Weights start, Weights guide = {});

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

  [[nodiscard]] double level() const { return x_.back().real(); }
  [[nodiscard]] double gap() const;
  [[nodiscard]] double share_of_gap(Index cone) const;

  Candidate judge(const Standing& expected);
  void add_sites(const std::vector<Site>& sites, double room);
  /// Adds those of the latest scan that are at or past their limits. Returns the most that one is
  /// past, as a share.
  double add_broken_sites();
  Step newton_step(const Point& missing, const Point& correction, double tolerance);
  /// Returns false if rounding has stopped it.
  bool step(double least_gap);

  Bench& bench_;
  const Problem& problem_;
  const Hardware& hardware_;
  bool has_guide_;
  ConeProgram program_;
  Cones& cones_ = program_.cones();

  Weights x_;
  Point s_, z_;
  Point balanced_z_;  // Where the whole of the latest step leads. It leaves no gradient.
  Scan scan_;
};

}  // namespace diatile::detail::antenna
