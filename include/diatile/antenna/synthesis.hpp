// Weights that give the lowest sidelobes, or meet a mask; see docs/synthesis.md.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "diatile/antenna/antenna.hpp"
#include "diatile/antenna/mask.hpp"
#include "diatile/context.hpp"

namespace diatile::antenna {

struct SynthesisProgress {
  std::string stage;  ///< Such as "any weights" or "3-bit phases".
  int rounds = 0;
  /// The best so far in this stage.
  std::optional<double> sidelobe_db{}, bound_db{}, margin_db{};
};

/// Give `main_lobe`, `mask` or both. Unless the mask has a lower limit, |R| is 1 in the steering
/// direction.
struct SynthesisOptions {
  /// The sidelobes are all that is visible this far or further from the steering direction, in u-v;
  /// for a line array, in the direction cosine of its axis.
  std::optional<double> main_lobe{};
  Mask mask{};
  /// The least Synthesis::efficiency, from 1e-6 to 1.
  std::optional<double> min_efficiency{};
  /// The most that the largest amplitude may be above the smallest.
  std::optional<double> amplitude_range_db{};
  /// Amplitudes stay in proportion to those of AntennaOptions::weights and taper, or else equal.
  bool phase_only = false;
  /// A shaped beam has one phase throughout, as from symmetric weights. That gives up some
  /// sidelobe level, but makes the problem convex, so that it has a bound.
  bool flat_phase = false;
  /// The search ends this near the bound. From 0.001 to 10.
  double gap_db = 0.02;
  /// Or when its work is estimated to have taken this long. No clock is read, so a run repeats.
  double max_seconds = 600;
  /// Called after each round, on the caller's thread. If it throws, the search is abandoned.
  std::function<void(const SynthesisProgress&)> progress{};
};

/// A direction, and 20·log₁₀|R| there.
struct Reading {
  Angles at;
  double level_db = 0;
};

/// How near the pattern comes to one limit, where it comes nearest.
struct Margin {
  std::string limit;  ///< Such as "the upper limit of region 2" or "null 1".
  Reading worst;
  double margin_db = 0;  ///< Negative if the limit is broken.
};

/// Levels are those of the pattern itself, between the samples too.
struct Synthesis {
  Antenna antenna;  ///< Its weights() are the result, steering included.
  Angles steer;
  Mask mask;  ///< As given, with a last region for `main_lobe`.

  /// The least level that, with each region's `relative_db` added, the pattern nowhere passes. If
  /// no region has one, the highest level where there is only an upper limit, of −3 dB or less.
  std::optional<double> sidelobe_db{};
  std::optional<Angles> sidelobe_at{};
  /// No weights within the limits have a lower sidelobe_db. A beam of free phase has none.
  std::optional<double> bound_db{};

  std::vector<Margin> margins{};  ///< One for each fixed limit and null, the worst first.
  /// No weights have a larger worst margin. With `relative_db`, it is sought only if the mask
  /// fails.
  std::optional<double> margin_bound_db{};

  /// The gain in the steering direction over the most that weights of this power could give. For
  /// elements that look one way, the taper efficiency is no less. For a shaped beam, it is that.
  double efficiency = 1;
  double amplitude_range_db = 0;  ///< Infinite if a weight is zero.
  bool is_optimal = false;        ///< Whether it is within `gap_db` of its bound.
  int rounds = 0;
  std::vector<std::string> notes{};

  [[nodiscard]] bool meets_mask() const { return margins.empty() || margins[0].margin_db >= 0; }
};

/// `antenna` gives the wavelength, the steering direction, the element and the phase bits. Its
/// weights and taper go only with `phase_only`, and it may have no `design`.
Synthesis synthesize(Context& context, const Layout& layout, const AntennaOptions& antenna,
                     const SynthesisOptions& options);

}  // namespace diatile::antenna
