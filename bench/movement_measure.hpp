// Times and checks one movement beside a plain copy, and beside cuBLAS's geam where that applies.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "movement_operands.hpp"
#include "race.hpp"

namespace diatile::bench {

struct MovementResult {
  Movement spec;
  bool is_forced = false;
  Measurement ours;  ///< Its error is zero or infinite.
  Measurement copy;  ///< Scaled to as many passes as the case makes.
  std::optional<Measurement> geam;

  [[nodiscard]] bool is_right() const { return ours.error == 0; }
  [[nodiscard]] double share() const { return copy.seconds / ours.seconds; }
  [[nodiscard]] double geam_share() const { return geam ? copy.seconds / geam->seconds : 0; }
  [[nodiscard]] double bytes_per_second() const {
    return static_cast<double>(spec.passes() * spec.bytes()) / ours.seconds;
  }
};

/// A result for each of `methods` that can do the case. "auto" is the library's own choice.
std::vector<MovementResult> measure(MovementOperands& operands, const Movement& spec,
                                    const std::vector<std::string>& methods, int repeats);

struct RandomSummary {
  const char* name;
  Index count;
  double share;
  Shares targets;
};

/// The median and the worst of the random permutations under the library's own choice, if two or
/// more of them ran.
std::vector<RandomSummary> summarise_random(const std::vector<MovementResult>& results,
                                            Device device);

}  // namespace diatile::bench
