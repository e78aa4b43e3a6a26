// The conditions that hold exactly at every step: the nulls, and unit gain toward the beam.
#pragma once

#include "antenna/synthesis/problem.hpp"

namespace diatile::detail::antenna {

class Subspace {
 public:
  /// Throws ValueError if they cannot all hold.
  explicit Subspace(const Problem& problem);

  /// Orthonormal, as real vectors.
  [[nodiscard]] const std::vector<Weights>& normals() const { return normals_; }
  /// Its point of least power. For a shaped beam that is zero.
  [[nodiscard]] const Weights& origin() const { return origin_; }
  /// The weights that give the beam the most gain, whatever the nulls. Empty for a shaped beam.
  [[nodiscard]] const Weights& matched() const { return matched_; }
  [[nodiscard]] bool has_nulls() const { return nulls_ > 0; }

  /// Leaves only the part of a move that keeps every condition,
  void flatten(Weights& move) const { remove(move, normals_.size()); }
  /// or that keeps the nulls.
  void restore_nulls(Weights& weights) const { remove(weights, nulls_); }

  /// The field toward the beam, in the polarisation that is strongest there.
  [[nodiscard]] Phasor gain(const Weights& weights) const;
  /// Near enough, the highest level at a null.
  [[nodiscard]] double leak(const Weights& weights) const;
  [[nodiscard]] double efficiency(const Weights& weights) const;

 private:
  void remove(Weights& move, std::size_t count) const;
  bool add_normal(Weights normal);
  void add_null(const Weights& matched);
  void add_beam(const Problem& problem);

  std::vector<Weights> normals_;
  std::size_t nulls_ = 0;  // How many of the normals are theirs.
  std::vector<Weights> at_nulls_;
  Weights origin_, matched_;
};

}  // namespace diatile::detail::antenna
