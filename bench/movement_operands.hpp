// The memory that all movements share, and the check of a result.
#pragma once

#include <optional>

#include "diatile/array.hpp"
#include "movement_cases.hpp"
#include "rig.hpp"

namespace diatile::bench {

class MovementOperands {
 public:
  explicit MovementOperands(Rig& rig) : rig_(&rig) {}

  [[nodiscard]] Rig& rig() const { return *rig_; }

  /// The rest is about this case. Memory is allocated and filled only if it has to grow.
  void prepare(const Movement& spec);

  /// In place, it works on the output's memory.
  void run_diatile();
  void copy_bytes(Index bytes);
  [[nodiscard]] Work vendor_transpose() { return rig_->vendor_transpose(input(), transposed()); }

  /// Poisons the outputs, runs `work`, and holds samples against the oracle. With elements of 4
  /// bytes or more, it also finds any entry at all that is left unwritten.
  bool is_right(const Work& work);

 private:
  [[nodiscard]] View input();
  [[nodiscard]] View output();  // It has the input's shape.
  [[nodiscard]] View transposed();
  [[nodiscard]] Index output_bytes() const;
  bool is_sound(const View& result, const Extents& strides_in_input);
  [[nodiscard]] bool matches(const std::byte* got, Index entry) const;

  Rig* rig_;
  Movement spec_;
  std::optional<Array> input_;
  std::optional<Array> outputs_;
};

}  // namespace diatile::bench
