// A lattice that is small enough for one thread to reduce in f64.
#pragma once

#include <array>
#include <vector>

#include "core/arithmetic.hpp"
#include "diatile/view.hpp"

namespace diatile::detail::lattice {

/// Rows that kernels work on are padded with zeros to a multiple of this many entries.
inline constexpr int padding = 8;

/// Zeros, with rows that start on cache lines and do not crowd the same sets of the cache.
class Padded {
 public:
  Padded() = default;
  Padded(Index rows, Index columns) { reset(rows, columns); }
  Padded(Padded&&) = default;
  Padded& operator=(Padded&&) = default;

  void reset(Index rows, Index columns) {
    pitch_ = (ceil_div(columns, padding) | 1) * padding;
    memory_.assign(rows * pitch_ + padding, 0.0);
    const auto address = reinterpret_cast<std::uintptr_t>(memory_.data());
    data_ = memory_.data() + (0 - address) / sizeof(double) % padding;
  }

  double* operator[](Index row) { return data_ + row * pitch_; }
  const double* operator[](Index row) const { return data_ + row * pitch_; }
  [[nodiscard]] Index pitch() const { return pitch_; }
  [[nodiscard]] View view(Index rows, Index columns) const {
    return matrix_view(Device::cpu(), data_, rows, columns, Order::row_major, pitch_);
  }

 private:
  std::vector<double> memory_;
  double* data_ = nullptr;
  Index pitch_ = 0;
};

/// Bit k stands for rows k and k + 1.
using Pairs = __uint128_t;

/// Each row is a row of a lower triangle L, and then integers that undergo the same row operations.
struct Block {
  static constexpr int most_rows = 128;

  /// Zeros. If it is wanted, the rotation starts as the identity.
  void reset(int row_count, int carried_count, bool wants_rotation) {
    n = row_count;
    carried_at = round_up(n + 1, padding) + padding;
    carried = round_up(carried_count, padding);
    memory.reset(n + 1, carried_at + carried);
    for (int i = 0; i <= n; ++i) rows[i] = memory[i];
    has_rotation = wants_rotation;
    if (has_rotation) rotation.reset(n, n);
    for (int i = 0; has_rotation && i < n; ++i) rotation[i][i] = 1;
    barriers = 0;
  }

  int n = 0, carried_at = 0, carried = 0;
  std::array<double*, most_rows + 1> rows{};  ///< Row n stays zero.
  Pairs barriers = 0;                         ///< Pairs that are never swapped.
  bool has_rotation = false;
  Padded rotation;  ///< Qᵀ, where the new L is U·L·Q.
  Padded memory;
};

struct BlockOutcome {
  Index swaps = 0;
  bool is_changed = false;
  /// The integers would have outgrown f64. They are still exact, but L no longer goes with them.
  bool is_stalled = false;
  /// It stopped early, size-reduced, since L would soon have been too inaccurate.
  bool is_tired = false;
  double peak = 0;  ///< A bound on the integers.
};

}  // namespace diatile::detail::lattice
