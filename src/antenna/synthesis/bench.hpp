// What the stages and methods of one synthesis share: the samples, the judging of weights, the
// bound, and the account of time.
#pragma once

#include "antenna/synthesis/newton.hpp"
#include "antenna/synthesis/scan.hpp"
#include "antenna/synthesis/subspace.hpp"
#include "diatile/antenna/synthesis.hpp"

namespace diatile::detail::antenna {

/// Sidelobes, a null or a margin past this are as good as any.
inline constexpr double least_useful_ratio = 1e-6;

/// Weights that the hardware can set, and how they do.
struct Candidate {
  Weights weights{};
  Scan scan{};
  double merit = std::numeric_limits<double>::infinity();
};

struct Solution {
  Candidate best{};
  /// On the sidelobes' ratio, or with none on that of the fixed limits. 0 if there is none.
  double bound = 0;

  /// Keeps it if it is better, and says so.
  bool take(Candidate other) {
    const bool is_better = other.merit < best.merit || best.weights.empty();
    if (is_better) best = std::move(other);
    return is_better;
  }
  /// In nepers. With no bound it is the merit, which at least falls as the gap would.
  [[nodiscard]] double gap() const { return best.merit - (bound > 0 ? std::log(bound) : 0); }
};

class Bench {
 public:
  Bench(Context& context, const Problem& problem, const SynthesisOptions& options);

  /// Makes each row the field over its limit at `unit`. Sums of weights up to `length` are then
  /// right to a small share of `finest_level`.
  void aim(SteeringMatrix& steering, std::span<const Site> sites, const Standing& unit,
           double finest_level, double length) const;

  /// Draws them toward those of least power, if they are too long.
  [[nodiscard]] Weights within_length(Weights weights, const Hardware& hardware) const;
  /// Sets their gain, and finds their merit. `scan` keeps a shaped beam's pattern before that.
  Candidate judge(Weights weights, const Hardware& hardware, const Standing& expected, Scan& scan);
  /// The extremes, but of a sparse array's many lobes only as many as its weights can act on.
  [[nodiscard]] std::vector<Extreme> worst_of(const Scan& scan) const;
  [[nodiscard]] bool is_enough(const Solution& solution) const;
  /// Judges the best again on closer samples. If it is then worse, they are used from here on.
  bool confirms(Solution& solution, const Hardware& hardware);

  /// The least inner product with `gradient` of any weights that keep the gain, nulls and length.
  [[nodiscard]] double least_pull(const Weights& gradient, double error, double length) const;
  /// From multipliers of rows at `unit`, given the least_pull of their gradient.
  [[nodiscard]] double bound_from(const Forces& forces, const Standing& unit, double pull) const;

  void report(const std::string& stage, const Candidate& best, double bound) const;
  [[nodiscard]] double gap() const { return gap_share * options.gap_db * nepers_in_a_decibel; }
  [[nodiscard]] bool is_out_of_time() const { return seconds > deadline; }
  [[nodiscard]] const Scanner& scanner() const { return *scanner_; }

  Context& context;
  const Problem& problem;
  const SynthesisOptions& options;
  Subspace subspace;
  NewtonMatrix newton;
  std::vector<Site> lattice;
  double seconds = 0;    ///< The estimate of all work so far.
  double deadline;       ///< For the present stage.
  double gap_share = 1;  ///< Of the options' gap, for the present stage.
  int rounds = 0;

 private:
  std::unique_ptr<Scanner> scanner_, close_scanner_;
};

}  // namespace diatile::detail::antenna
