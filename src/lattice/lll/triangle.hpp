// A basis in its own Gram-Schmidt frame, in f64: B = L·Q, with L lower triangular.
#pragma once

#include <vector>

#include "lattice/lll/precise.hpp"

namespace diatile::detail::lattice {

/// The most by which a profile falls from one row to any later one.
double descent_of(std::span<const double> logs);

/// Σ (n − i)·logs[i], which each swap lowers.
double potential_of(std::span<const double> logs);

struct Lower {
  /// By Householder reflections.
  static Lower of(Context& host, const Digits& rows);
  static Lower of(const Precise& precise);

  [[nodiscard]] Index size() const { return std::ssize(shifts); }
  [[nodiscard]] bool has_gaps() const { return shifts.back() != shifts.front(); }
  /// Whether the first `count` rows are reduced, for all that f64 can tell.
  [[nodiscard]] bool looks_reduced(Index count, const Conditions& conditions) const;
  /// The greatest descent within so many neighbouring rows.
  [[nodiscard]] double steepest_descent(Index rows) const;
  /// The rows that are under half as long as the first, and then the others.
  [[nodiscard]] std::vector<Index> short_rows_first() const;
  /// The transform that size-reduces it, apart from its gaps.
  [[nodiscard]] Padded size_reduction(int threads) const;

  /// Row i of L is 2^shifts[i] times that of `entries`. Shifts never fall. They rise only after a
  /// b* that is shorter than all later ones, and no swap is made there.
  Padded entries;
  std::vector<Index> shifts;
  std::vector<double> logs;  ///< log₂‖b*ᵢ‖ as it was made.
  /// log₂ of the factor by which errors in the rows distort the lattice. Infinite if it is useless.
  double doubt = 0;
  double descent = 0;
  double height = 0;  ///< From the least of `logs` to the greatest.
};

/// The exact rows that a triangle stands for.
struct Exact {
  /// Multiplies them by a unimodular matrix.
  std::function<void(const Digits&)> apply;
  std::function<Lower()> factor;
  /// If it is given, a GPU may keep these rows for a while, in place of calling the two above.
  Lattice* lattice = nullptr;
};

}  // namespace diatile::detail::lattice
