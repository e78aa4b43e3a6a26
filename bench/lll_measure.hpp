// Times lll and its peers on one case, and checks and grades what each returns.
#pragma once

#include <vector>

#include "lll_cases.hpp"
#include "lll_peers.hpp"

namespace diatile::bench {

struct LllSettings {
  int repeats = 5;
  bool no_peers = false;
  bool takes_best = false;  ///< The shortest time, in place of the median.
  double budget = 5;        ///< Nothing is repeated once it has taken so many seconds.
  int first_seed = 1, seeds = 1;
  Index part = 0;  ///< Peers are timed on so many bases of a batch, or on all if it is 0.
  PeerPrograms programs;
};

/// Means over the seeds, and over the first bases of a batch.
struct LllTiming {
  LllTarget target;
  double seconds = 0;
  double hermite = 0;       ///< (‖b₀‖ / volume^(1/n))^(1/n).
  double slope = 0;         ///< Of log₂‖b*ᵢ‖ against i, by least squares.
  bool is_right = true;     ///< It has the input's volume, and is reduced if its maker promises so.
  bool is_stopped = false;  ///< It passed the limit, and has no figures.
};

/// Ours first, and then each of the case's peers that is at hand.
std::vector<LllTiming> measure_lll(Context& context, const LllCase& spec,
                                   const LllSettings& settings);

}  // namespace diatile::bench
