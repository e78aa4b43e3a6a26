// Samples many trials at once. They share the nominal positions: an element's shift δ enters to
// first order in exp(2πi·δ·s), as one more weight vector for each axis.
#pragma once

#include "antenna/trials/batch_sums.hpp"
#include "antenna/trials/plan.hpp"

namespace diatile::detail::antenna {

class TrialBatch {
 public:
  /// Null if the samples are too many, or the position errors too large.
  static std::unique_ptr<TrialBatch> make(Context& context, const Model& nominal,
                                          const TrialOptions& options, const TrialPlan& plan);

  /// The series is about `centre`, and elements are shifted along `axes`.
  TrialBatch(Context& context, const Model& nominal, const TrialPlan& plan,
             std::vector<Vector3> directions, const Vector3& centre, std::vector<int> axes);

  /// The most trials that it holds.
  [[nodiscard]] Index capacity() const { return capacity_; }

  /// `load` and `spots` may be called side by side, for different slots and workers.
  void load(Index slot, const Model& trial);
  void sum(Index slots);
  std::vector<Spot> spots(Index slot, int worker);

 private:
  void find_levels(Index slot, std::span<double> levels);

  const Model& nominal_;
  const TrialPlan& plan_;
  std::vector<Vector3> directions_;
  std::vector<std::vector<Index>> starts_;  // For each sheet, of its rings among the directions.
  Vector3 centre_;
  std::vector<int> axes_;
  BatchSums sums_;
  Index terms_, row_, capacity_;  // The vectors for a trial, the sums for each, and the slots.
  std::vector<Single> weights_, fields_;
  std::vector<std::vector<double>> levels_;  // For each worker.
};

}  // namespace diatile::detail::antenna
