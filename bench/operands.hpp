// A case's random operands on the device, and the check of its output.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "cases.hpp"
#include "diatile/array.hpp"
#include "rig.hpp"
#include "support/unfused.hpp"

namespace diatile::bench {

class Operands {
 public:
  Operands(Rig& rig, const Case& spec);

  void run_diatile();
  [[nodiscard]] std::unique_ptr<support::Unfused> make_peer();

  /// Poisons the output, runs `work`, and gives the worst sampled entry's error in unit roundoffs.
  /// Unless `lower_only`, any entry at all that is left unwritten makes that infinite.
  double error_of(const Work& work, bool lower_only);

 private:
  [[nodiscard]] ConstView left() const;

  Rig* rig_;
  Case spec_;
  std::optional<Array> a_;  // A gram has none.
  Array d_;
  Array b_;
  Array c_;
  std::vector<support::Exact> expected_;
};

}  // namespace diatile::bench
