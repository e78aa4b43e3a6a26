// Minimises the Lagrangian by L-BFGS. Whenever its steps have cost as much as Newton's matrix
// would, that is factored anew as their starting guess, so a well-conditioned problem never forms it.
#pragma once

#include <deque>

#include "antenna/synthesis/newton.hpp"
#include "antenna/synthesis/subspace.hpp"

namespace diatile::detail::antenna {

class Descent {
 public:
  Descent(PatternPenalty& pattern, WeightPenalty& hardware, const Subspace& subspace,
          NewtonMatrix& newton, double& seconds)
      : pattern_(pattern), hardware_(hardware), subspace_(subspace), newton_(newton), seconds_(seconds) {}

  /// After any change to the penalties.
  void start_at(const Weights& weights);
  /// Returns how much the Lagrangian fell, or nothing if it can fall no further.
  std::optional<double> step();

  [[nodiscard]] const Weights& weights() const { return weights_; }
  /// Of the pattern's penalty alone.
  [[nodiscard]] const Weights& pattern_gradient() const { return pattern_gradient_; }
  /// Whether the latest step was Newton's own.
  [[nodiscard]] bool was_newton() const { return was_newton_; }

  int steps = 0, factorings = 0, evaluations = 0;

 private:
  struct Pair {
    Weights move, change;
    double curvature;
  };

  OnLine evaluate(double distance);
  void find_gradient();
  void choose_move();
  /// Leaves the penalties evaluated at the distance that it returns.
  double search_line();

  PatternPenalty& pattern_;
  WeightPenalty& hardware_;
  const Subspace& subspace_;
  NewtonMatrix& newton_;
  double& seconds_;  // The estimate of all work so far.
  double seconds_since_factoring_ = 0;
  bool was_newton_ = false;

  Weights weights_, move_, gradient_, pattern_gradient_;
  double value_ = 0;
  std::deque<Pair> history_;
};

}  // namespace diatile::detail::antenna
