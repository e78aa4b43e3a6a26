// A proof in f64 that a small basis is reduced, for a host thread or a warp; docs/lll.md has the
// bound.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/host_device.hpp"
#include "lattice/lll/conditions.hpp"

namespace diatile::detail::lattice {

/// The path for small bases takes this many rows and columns, and entries below this.
inline constexpr int most_small_rows = 64, most_small_columns = 1 << 16;
inline constexpr double small_entry_limit = 0x1p50;
/// It factors the rows afresh and reduces them at most this many times.
inline constexpr int small_attempts = 8;

enum class Proof : std::uint8_t {
  reduced,
  none,
  too_close,  ///< No condition is clearly broken, but one is within the error.
};

/// A Team has `size` members, each with its `rank()`, and `sync()`, `any(bool)`, `sum(double)` and
/// `dot(x, y, count)`. `basis(i)` is row i, and `work(i)` has room for n + 2 numbers.
template <class Team, class Basis, class Work>
DIATILE_HOST_DEVICE Proof prove_reduced(const Team& team, const Basis& basis, const Work& work,
                                        int n, int m, const Conditions& conditions) {
  // Cholesky's factor L, by columns, so that most bases which are not reduced stop early.
  for (int j = 0; j < n; ++j) {
    for (int i = j + team.rank(); i < n; i += Team::size) {
      const double product = team.dot(basis(i), basis(j), m);
      if (i == j) work(i)[n] = std::sqrt(product);
      work(i)[j] = product - team.dot(work(i), work(j), j);
    }
    team.sync();
    const double pivot = work(j)[j];
    team.sync();
    const double diagonal = std::sqrt(pivot);
    bool is_hopeless = !(pivot > 0);
    for (int i = j + team.rank(); i < n; i += Team::size) {
      is_hopeless |= i > j && std::abs(work(i)[j]) > (conditions.eta + 0x1p-10) * pivot;
      work(i)[j] = i == j ? diagonal : work(i)[j] / diagonal;
    }
    team.sync();
    if (team.any(is_hopeless)) return Proof::none;
  }
  // Column c of L⁻¹ goes to the right of the diagonal in row c, one place on.
  for (int c = team.rank(); c < n; c += Team::size) {
    double* const column = work(c) + 1;
    const double length = work(c)[n];
    for (int i = c; i < n; ++i) {
      column[i] = ((i == c ? length : 0) - team.dot(work(i) + c, column + c, i - c)) / work(i)[i];
    }
    work(c)[n + 1] = length;
  }
  team.sync();
  double reach = 0;
  for (int i = team.rank(); i < n; i += Team::size) {
    double sum = 0;
    for (int c = 0; c <= i; ++c) sum += std::abs(work(c)[i + 1]);
    reach += sum * sum;
  }
  // The true factor is L·(I + F), where F is lower triangular and its norm is below this.
  const double error = (n + m + 16) * 0x1p-52 * team.sum(reach);
  bool is_broken = !(error < 0x1p-8);
  bool is_close = false;
  for (int i = 1 + team.rank(); i < n; i += Team::size) {
    const double* const row = work(i);
    double squared = row[i] * row[i];
    for (int j = i - 1; j >= 0; --j) {
      const double diagonal = work(j)[j];
      const double excess = std::abs(row[j]) - conditions.eta * diagonal;
      const double slack = error * (row[n + 1] + diagonal);
      is_broken |= excess > slack;
      is_close |= excess > -slack;
      if (i - j > conditions.depth) continue;
      squared += row[j] * row[j];
      const double lack = conditions.delta * diagonal * diagonal - squared;
      is_broken |= lack > 6 * error * squared;
      is_close |= lack > -6 * error * squared;
    }
  }
  team.sync();
  if (team.any(is_broken)) return Proof::none;
  return team.any(is_close) ? Proof::too_close : Proof::reduced;
}

/// Whether this path should give up on a basis. One that may be reduced already must stay as it is.
constexpr bool should_give_up(Proof proof, int attempt) {
  return attempt == small_attempts || (proof == Proof::too_close && attempt != 1);
}

}  // namespace diatile::detail::lattice
