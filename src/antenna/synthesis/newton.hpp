// Newton's matrix of the Lagrangian: `gram` over generated steering vectors, and then `ldl`.
#pragma once

#include "antenna/synthesis/steering.hpp"
#include "diatile/ldl.hpp"

namespace diatile::detail::antenna {

/// A rank-one term of Newton's matrix.
struct Spike {
  Weights way;
  double curvature;
};

/// Adds a site's bends, for a penalty that is `bend.along` toward a unit `heading` of its parts.
void add_bends(std::vector<Bend>& bends, Bend bend, std::span<const Phasor> heading);

class NewtonMatrix {
 public:
  NewtonMatrix(Context& context, Index elements);

  /// Estimates. The first is infinite if the matrix would not fit the device.
  [[nodiscard]] double factor_seconds(Index bends) const;
  [[nodiscard]] double solve_seconds() const;

  /// Of the sum of these terms. Moves along the `normals` are held back.
  void factor(const Waves& waves, std::span<const Bend> bends, std::vector<Block> blocks,
              std::vector<Spike> spikes, std::span<const Weights> normals);
  [[nodiscard]] bool is_factored() const { return is_factored_; }
  void forget() { is_factored_ = false; }
  /// If rounding broke the factors, it leaves `vector` as it is, drops them, and returns false.
  bool solve(Weights& vector);

 private:
  void add_rows(const Waves& waves, std::span<const Bend> bends);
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
