// Where the pattern itself comes nearest to each limit. It sums through Field, and so shares
// nothing with the solver's rows.
#pragma once

#include "antenna/field.hpp"
#include "antenna/synthesis/patches.hpp"

namespace diatile::detail::antenna {

/// A lobe's top under an upper limit, or a dip's bottom over a lower one.
struct Extreme {
  Site site;
  double level;
  double ratio;  ///< Of the level to an upper limit, or of a lower limit to the level.
};

struct Scan {
  std::vector<Extreme> extremes;  ///< Those that are near their limit, or the nearest.
  std::vector<Extreme> worst;     ///< For each limit.
  Standing standing;
};

class Scanner {
 public:
  Scanner(Context& context, const Problem& problem, double density);

  [[nodiscard]] double density() const { return density_; }
  [[nodiscard]] const Samples& samples() const { return samples_; }
  /// An estimate, for one scan.
  [[nodiscard]] double seconds() const { return seconds_; }

  /// `expected` has the ratios that the solver believes in. Lobes well below them are passed over.
  Scan scan(const Weights& weights, const Standing& expected);

 private:
  struct Ascent;

  [[nodiscard]] std::vector<Ascent> starts(std::span<const double> levels,
                                           const Standing& expected) const;
  void ascend(Field& field, std::vector<Ascent>& ascents, double tolerance) const;

  Context& context_;
  const Problem& problem_;
  Model model_;  // With the weights of the latest scan.
  double density_;
  Samples samples_;
  double seconds_ = 0;
  Scratch<double> levels_;
};

}  // namespace diatile::detail::antenna
