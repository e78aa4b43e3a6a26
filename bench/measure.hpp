// Times and checks one case beside its peer.
#pragma once

#include <string>
#include <vector>

#include "cases.hpp"
#include "rig.hpp"

namespace diatile::bench {

/// diatile under one method, or the peer.
struct Measurement {
  std::string method;
  double seconds = 0;  ///< The median.
  double spread = 0;   ///< The interquartile range, as a share of the median.
  double error = 0;    ///< Of the worst sampled entry, relative to |a|·|d|·|b|, in unit roundoffs.
};

struct Result {
  Case spec;
  Measurement ours;
  Measurement peer;

  [[nodiscard]] double ratio() const { return peer.seconds / ours.seconds; }
  /// Whether our error keeps the accuracy promise, against a peer that is itself sound.
  [[nodiscard]] bool is_right() const;
};

/// A result for each of `methods` that can do the case. "auto" is the library's own choice.
std::vector<Result> measure(Rig& rig, const Case& spec, const std::vector<std::string>& methods,
                            int repeats);

}  // namespace diatile::bench
