// Newton's matrix of the Lagrangian: `gram` over generated steering vectors, and then `ldl`.
#pragma once

#include "antenna/synthesis/weight_penalty.hpp"
#include "diatile/ldl.hpp"

namespace diatile::detail::antenna {

class NewtonMatrix {
 public:
  NewtonMatrix(Context& context, Index elements);

  /// Estimates. The first is infinite if the matrix would not fit the device.
  [[nodiscard]] double factor_seconds(Index bends) const;
  [[nodiscard]] double solve_seconds() const;

  /// Moves along the `normals` are held back, and all others by `damping`.
  void factor(PatternPenalty& pattern, const WeightPenalty& weights,
              std::span<const Weights> normals, double damping);
  [[nodiscard]] bool is_factored() const { return is_factored_; }
  void forget() { is_factored_ = false; }
  /// If rounding broke the factors, it leaves `vector` as it is, drops them, and returns false.
  bool solve(Weights& vector);

 private:
  void add_bends(const Waves& waves, std::span<const Bend> bends);
  void add_spikes(std::span<const Spike> spikes);
  [[nodiscard]] double trace();

  Context& context_;
  Index order_;
  bool fits_, is_factored_ = false;
  double rounding_ = 1e-16;  // Of the trace: the least damping that keeps it definite.
  std::optional<Array> matrix_, slab_, curvatures_;
  std::optional<LdlFactor> factors_;
  Staged<Bend> staged_bends_;
  Staged<Block> staged_blocks_;
  Staged<double> staged_in_, staged_out_;
};

}  // namespace diatile::detail::antenna
