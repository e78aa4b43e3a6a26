// The method of multipliers, with an exchange of sites: each round minimises the Lagrangian, finds
// where the true pattern breaks its limits, and enforces them there too.
#pragma once

#include "antenna/synthesis/descent.hpp"

namespace diatile::detail::antenna {

class Rounds {
 public:
  /// `hardware` may change between runs.
  Rounds(Bench& bench, std::string stage, const Hardware& hardware, const Weights& start);

  void go_without_newton() { descent_.go_without_newton(); }
  /// Until it is within the gap of its bound, or stops gaining.
  void run() { run_until(deadline_); }
  /// Or until the estimate of all work passes this.
  void run_until(double seconds);
  /// At most so many rounds of that.
  void run(int count);

  [[nodiscard]] const Solution& solution() const { return solution_; }
  /// For when the hardware has changed.
  void restart();
  /// Those that the search stands at, which may be just outside the limits.
  [[nodiscard]] const Weights& weights() const { return weights_; }

 private:
  struct Mark {
    double gap, seconds;
  };

  void round();
  void set_penalties();
  void descend();
  void take_candidate();
  [[nodiscard]] bool is_finished() const;
  [[nodiscard]] double bound() const;

  Bench& bench_;
  std::string stage_;
  const Hardware& hardware_;
  bool is_convex_;
  PatternPenalty pattern_;
  WeightPenalty limits_;
  Descent descent_;

  Weights weights_;
  Scan scan_;
  Solution solution_;
  double guard_ = 0;
  double deadline_ = std::numeric_limits<double>::infinity();
  double stiffness_ = 0;     // Of all sites together.
  double doubt_ = 1;         // How far the latest pattern is from what the solver believes.
  std::vector<Mark> marks_;  // After each round.
};

}  // namespace diatile::detail::antenna
