// Times one case of ldl beside its peers, and checks it with a solve.
#pragma once

#include "diatile/ldl.hpp"
#include "ldl_peers.hpp"
#include "rig.hpp"

namespace diatile::bench {

struct LdlSettings {
  int repeats = 7;
  bool no_peers = false;
  bool takes_best = false;  ///< The shortest time, in place of the median.
};

struct LdlTiming {
  std::string name;
  double seconds = 0;
};

struct LdlResult {
  LdlTiming ours;
  std::vector<LdlTiming> peers;
  double summary_seconds = 0, solve_seconds = 0;
  /// The worst of the batch. The backward error is that of a solve without refinement.
  double backward_error = 0;
  LdlStatus status = LdlStatus::ok;
};

LdlResult measure_ldl(Rig& rig, DType type, const LdlCase& spec, const LdlSettings& settings);

}  // namespace diatile::bench
