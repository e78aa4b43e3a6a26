// Times several ways of doing one job against each other.
#pragma once

#include <string>
#include <vector>

#include "rig.hpp"

namespace diatile::bench {

/// diatile under one method, or a peer.
struct Measurement {
  std::string method;
  double seconds = 0;  ///< The median.
  double spread = 0;   ///< The interquartile range, as a share of the median.
  double error = 0;    ///< Of the worst sampled entry, relative to |a|·|d|·|b|, in unit roundoffs.
};

struct Contender {
  Measurement measurement;
  Work call;
  double first_seconds = 0;  // One call, after the checked one has warmed it up.
  std::vector<double> samples;
};

/// Times one call.
Contender enter(Rig& rig, std::string method, const Work& call, double error = 0);

/// Takes the samples. A contender that is hopelessly slow beside the first peer keeps its single
/// timing.
void race(Rig& rig, std::vector<Contender>& ours, std::vector<Contender>& peers, int repeats);

Measurement summary(Contender contender);

}  // namespace diatile::bench
