// Minimises the Lagrangian by L-BFGS. Whenever its steps have cost as much as Newton's matrix
// would, that is factored anew as their starting guess, so a well-conditioned problem never forms
// it.
#pragma once

#include <deque>

#include "antenna/synthesis/bench.hpp"
#include "antenna/synthesis/weight_penalty.hpp"

namespace diatile::detail::antenna {

class Descent {
 public:
  Descent(Bench& bench, PatternPenalty& pattern, WeightPenalty& hardware)
      : bench_(bench), pattern_(pattern), hardware_(hardware) {}

  void go_without_newton() { may_factor_ = false; }

  /// After any change to the penalties.
  void start_at(const Weights& weights);
  /// Returns how much the Lagrangian fell, or nothing if it can fall no further.
  std::optional<double> step();

  [[nodiscard]] const Weights& weights() const { return weights_; }
  /// Of the pattern's penalty alone.
  [[nodiscard]] const Weights& pattern_gradient() const { return pattern_gradient_; }
  /// Whether the latest step was Newton's own.
  [[nodiscard]] bool was_newton() const { return was_newton_; }

 private:
  struct Pair {
    Weights move, change;
    double curvature;
  };

  OnLine evaluate(double distance);
  void find_gradient();
  void factor();
  void choose_move();
  /// Leaves the penalties evaluated at the distance that it returns.
  double search_line();

  Bench& bench_;
  PatternPenalty& pattern_;
  WeightPenalty& hardware_;
  double seconds_since_factoring_ = 0;
  bool may_factor_ = true, was_newton_ = false;

  Weights weights_, move_, gradient_, pattern_gradient_;
  double value_ = 0;
  std::deque<Pair> history_;
};

}  // namespace diatile::detail::antenna
