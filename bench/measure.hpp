// Times and checks one case beside its peer.
#pragma once

#include <string>
#include <vector>

#include "cases.hpp"
#include "race.hpp"

namespace diatile::bench {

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
