// The method of multipliers, with an exchange of sites: each round minimises the Lagrangian, finds
// where the true pattern breaks its limits, and enforces them there too.
#pragma once

#include "antenna/synthesis/descent.hpp"
#include "diatile/antenna/synthesis.hpp"

namespace diatile::detail::antenna {

/// Weights that the hardware can set, and how they do.
struct Candidate {
  Weights weights{};
  Scan scan{};
  double merit = std::numeric_limits<double>::infinity();
};

/// What the stages of one synthesis share.
class Bench {
 public:
  Bench(Context& context, const Problem& problem, const SynthesisOptions& options);

  /// Scales them to their gain, and finds their merit. `scan` keeps the pattern before that.
  Candidate judge(Weights weights, const Hardware& hardware, const Standing& expected, Scan& scan);
  /// Judges it again on closer samples, which are then kept if they find it worse.
  bool confirms(Candidate& candidate, const Hardware& hardware);
  void report(const std::string& stage, const Candidate& best, double bound) const;

  [[nodiscard]] double gap() const { return options.gap_db * nepers_in_a_decibel; }
  [[nodiscard]] bool is_out_of_time() const { return seconds > options.max_seconds; }
  [[nodiscard]] const Scanner& scanner() const { return *scanner_; }

  Context& context;
  const Problem& problem;
  const SynthesisOptions& options;
  Subspace subspace;
  NewtonMatrix newton;
  std::vector<Site> lattice;
  double seconds = 0;  ///< The estimate of all work so far.
  int rounds = 0;

 private:
  std::unique_ptr<Scanner> scanner_, close_scanner_;
};

class Rounds {
 public:
  /// `hardware` may change between runs. With `is_flat`, lower limits hold for the real part.
  Rounds(Bench& bench, std::string stage, const Hardware& hardware, bool is_flat,
         const Weights& start);

  /// Until it is within the gap of its bound, or stops gaining.
  void run();
  /// At most so many rounds of that.
  void run(int count);

  [[nodiscard]] const Candidate& best() const { return best_; }
  /// For when the hardware has changed.
  void restart();
  /// Those that the search stands at, which may be just outside the limits.
  [[nodiscard]] const Weights& weights() const { return weights_; }
  /// On the sidelobes' ratio, or with none on that of the fixed limits. 0 if there is none.
  [[nodiscard]] double bound() const { return bound_; }

 private:
  void round();
  void set_penalties();
  void descend();
  void take_candidate();
  [[nodiscard]] bool is_finished() const;
  /// From the multipliers, given the least that their sum of fields can be.
  [[nodiscard]] double bound_from(double least_pull) const;
  [[nodiscard]] double least_pull() const;

  Bench& bench_;
  std::string stage_;
  const Hardware& hardware_;
  bool is_convex_;
  PatternPenalty pattern_;
  WeightPenalty limits_;
  Descent descent_;

  Weights weights_;
  Scan scan_;
  Candidate best_;
  double bound_ = 0, sum_error_ = 0;
  double stiffness_ = 0;  // Of all sites together.
  double doubt_ = 1;      // How far the latest pattern is from what the solver believes.
  std::vector<double> gaps_;  // After each round; or with no bound, the best merit.
};

}  // namespace diatile::detail::antenna
