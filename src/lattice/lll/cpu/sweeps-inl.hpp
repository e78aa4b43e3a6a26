// Odd-even LLL on a Block. A sweep reduces each row only against its neighbour; the rest of size
// reduction waits until the entries have grown. Included once for each instruction set.
#if defined(DIATILE_LATTICE_SWEEPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef DIATILE_LATTICE_SWEEPS_INL
#undef DIATILE_LATTICE_SWEEPS_INL
#else
#define DIATILE_LATTICE_SWEEPS_INL
#endif

#include "cpu/threads.hpp"
#include "lattice/lll/conditions.hpp"
#include "lattice/lll/cpu/rows-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace diatile::detail::lattice::HWY_NAMESPACE {

class Sweeper {
 public:
  Sweeper(Block& block, double delta)
      : block_(block),
        rows_(block.rows.data()),
        n_(block.n),
        delta_(delta),
        allowed_(((Pairs{1} << (n_ - 1)) - 1) & ~block.barriers),
        open_(allowed_) {
    std::fill_n(cosines_, n_ + padding, 1.0);
    std::fill_n(sines_, n_ + padding, 0.0);
  }

  BlockOutcome run(int depth) {
    outcome_.peak = reduced_peak_ = measure();
    for (int i = 0; i < n_; ++i) first_diagonal_[i] = std::abs(rows_[i][i]);
    for (int pass = 1, parity = 0; size_reduce(); ++pass) {
      outcome_.is_tired = open_ != 0 && outcome_.swaps > 0 && loss() > most_loss;
      if (outcome_.is_tired) return outcome_;
      if (pass % 256 == 0) cpu::checkpoint();
      const Index before = outcome_.swaps;
      if (open_ == 0 && depth > 1) insert_deeply(depth);
      limit_ = 0;
      for (int i = 0; i < n_; ++i) limit_ = std::max(limit_, growth * std::abs(rows_[i][i]));
      has_grown_ = false;
      for (; open_ != 0 && !has_grown_; parity ^= 1) {
        if (!sweep(parity)) return stalled();
      }
      if (open_ == 0 && outcome_.swaps == before && (depth == 1 || has_looked_deeply_))
        return outcome_;
    }
    return stalled();
  }

 private:
  // How far entries may grow between size reductions. It costs as many bits of accuracy.
  static constexpr double growth = 256;
  // A larger multiple is taken only of rows that are size-reduced.
  static constexpr double modest = 16;
  static constexpr double most_loss = 0x1p40;
  // Rows that are size-reduced together, so that their chains of roundings overlap.
  static constexpr int group = 4;

  struct Swap {
    int k;
    double multiple, below, diagonal;  // The lower row's last two entries, after its reduction.
  };

  BlockOutcome stalled() {
    outcome_.is_stalled = true;
    outcome_.peak = measure();
    return outcome_;
  }

  // Errors are as large as the multiples, and are magnified as the diagonal moves.
  [[nodiscard]] double loss() const {
    double rise = 1;
    double fall = 1;
    for (int i = 0; i < n_; ++i) {
      rise = std::max(rise, std::abs(rows_[i][i]) / first_diagonal_[i]);
      fall = std::max(fall, std::abs(inverses_[i]) * first_diagonal_[i]);
    }
    return largest_multiple_ * rise * fall;
  }

  [[nodiscard]] double measure() const {
    Vector most = hn::Zero(tag);
    for (int i = 0; i < n_; ++i) {
      const double* const row = rows_[i] + block_.carried_at;
      for (int j = 0; j < block_.carried; j += lanes) most = hn::Max(most, hn::Abs(load(row + j)));
    }
    return hn::GetLane(hn::MaxOfLanes(tag, most));
  }

  [[nodiscard]] double peak_of(const double* row) const {
    return largest(row + block_.carried_at, block_.carried);
  }

  // The block's peak settles most such questions, and these the rest.
  [[nodiscard]] bool stays_exact(int row, double multiple, int other) const {
    return peak_of(rows_[row]) + std::abs(multiple) * peak_of(rows_[other]) < exact_limit;
  }

  [[nodiscard]] HWY_NOINLINE bool swaps_stay_exact(int count) const {
    return std::all_of(swaps_, swaps_ + count, [&](const Swap& swap) {
      return stays_exact(swap.k + 1, swap.multiple, swap.k);
    });
  }

  [[nodiscard]] HWY_NOINLINE bool group_stays_exact(double* const* own, int count) const {
    for (int g = 0; g < group; ++g) {
      double bound = peak_of(own[g]);
      for (int t = 0; t < count; ++t) bound += std::abs(multiples_[t][g]) * peak_of(others_[t]);
      if (!(bound < exact_limit)) return false;
    }
    return true;
  }

  HWY_INLINE bool sweep(int parity) {
    const std::uint64_t alternate = 0x5555555555555555ULL << parity;
    int count = 0;
    double most = 0;
    for (int base = 0; base < n_; base += 64) {
      for (auto left = static_cast<std::uint64_t>(open_ >> base) & alternate; left != 0;
           left &= left - 1) {
        const int k = base + std::countr_zero(left);
        const double upper = rows_[k][k];
        const double multiple = __builtin_nearbyint(rows_[k + 1][k] / upper);
        const double below = rows_[k + 1][k] - multiple * upper;
        const double diagonal = rows_[k + 1][k + 1];
        swaps_[count] = {k, multiple, below, diagonal};
        const bool swaps = delta_ * upper * upper > below * below + diagonal * diagonal;
        count += swaps ? 1 : 0;
        most = std::max(most, swaps ? std::abs(multiple) : 0);
      }
    }
    has_grown_ = most > modest && first_unreduced_ < n_;
    if (has_grown_) return true;
    open_ &= ~(Pairs{alternate} << 64U | alternate);
    if (count == 0) return true;
    if (!((most + 1) * outcome_.peak < exact_limit) && !swaps_stay_exact(count)) return false;
    swap_all(count);
    return true;
  }

  static HWY_INLINE void subtract_row(double* from, double multiple, const double* other, int first,
                                      int end, Vector& most) {
    for (int j = first; j < end; j += lanes) {
      const Vector entry = hn::NegMulAdd(all(multiple), load(other + j), load(from + j));
      store(entry, from + j);
      most = hn::Max(most, hn::Abs(entry));
    }
  }

  // The pairs are in order, and all even or all odd.
  HWY_INLINE void swap_all(int count) {
    Vector most = hn::Zero(tag);
    Vector longest = most;
    Pairs swapped = 0;
    const int carried_at = block_.carried_at;
    const int end = carried_at + block_.carried;
    for (int s = 0; s < count; ++s) {
      const auto [k, multiple, below, diagonal] = swaps_[s];
      const double inverse = 1 / __builtin_sqrt(below * below + diagonal * diagonal);
      cosines_[k] = below * inverse;
      cosines_[k + 1] = -below * inverse;
      sines_[k] = sines_[k + 1] = diagonal * inverse;
      swapped |= Pairs{1} << k;
      const double* const upper = rows_[k];
      double* const lower = rows_[k + 1];
      std::swap(rows_[k], rows_[k + 1]);
      if (multiple == 0) continue;
      subtract_row(lower, multiple, upper, 0, k + 1, longest);
      subtract_row(lower, multiple, upper, carried_at, end, most);
    }
    has_grown_ = !hn::AllFalse(tag, hn::Gt(longest, all(limit_)));
    outcome_.peak = std::max(outcome_.peak, hn::GetLane(hn::MaxOfLanes(tag, most)));
    rotate_columns(count);
    for (int s = 0; s < count; ++s) {
      const int k = swaps_[s].k;
      if (block_.has_rotation) rotate_rows(block_.rotation[k], block_.rotation[k + 1], k);
      rows_[k][k + 1] = 0;
      cosines_[k] = cosines_[k + 1] = 1;
      sines_[k] = sines_[k + 1] = 0;
    }
    open_ |= (swapped | swapped << 1U | swapped >> 1U) & allowed_;
    first_unreduced_ = std::min(first_unreduced_, swaps_[0].k);
    outcome_.swaps += count;
    outcome_.is_changed = true;
    has_looked_deeply_ = false;
  }

  // One vector serves all the pairs that lie in it.
  HWY_INLINE void rotate_columns(int count) {
    const int n = n_;
    double* const* const rows = rows_;
    for (int s = 0; s < count;) {
      const int k = swaps_[s].k;
#if DIATILE_HAS_VECTORS
      const int first = k / lanes * lanes + k % 2;
      const Vector cosine = load(cosines_ + first);
      const Vector sine = load(sines_ + first);
#pragma GCC unroll 2
      for (int i = k; i < n; ++i) {
        const Vector old = load(rows[i] + first);
        store(hn::MulAdd(hn::Reverse2(tag, old), sine, hn::Mul(old, cosine)), rows[i] + first);
      }
      while (s < count && swaps_[s].k < first + lanes) ++s;
#else
      for (int i = k; i < n; ++i) {
        const double left = rows[i][k];
        rows[i][k] = cosines_[k] * left + sines_[k] * rows[i][k + 1];
        rows[i][k + 1] = sines_[k] * left - cosines_[k] * rows[i][k + 1];
      }
      ++s;
#endif
    }
  }

  HWY_INLINE void rotate_rows(double* upper, double* lower, int k) const {
    const Vector cosine = all(cosines_[k]);
    const Vector sine = all(sines_[k]);
    for (int j = 0, n = n_; j < n; j += lanes) {
      const Vector a = load(upper + j);
      const Vector b = load(lower + j);
      store(hn::MulAdd(cosine, a, hn::Mul(sine, b)), upper + j);
      store(hn::MulSub(sine, a, hn::Mul(cosine, b)), lower + j);
    }
  }

  // Each insertion spoils the size reduction of the rows that it passes, so the next starts below.
  void insert_deeply(int depth) {
    has_looked_deeply_ = true;
    for (int k = 2, top = 0; k < n_; ++k) {
      int place = k;
      double squared = rows_[k][k] * rows_[k][k];
      for (int i = k - 1; i >= std::max(top, k - depth) && (allowed_ >> i & 1U) != 0; --i) {
        squared += rows_[k][i] * rows_[k][i];
        if (delta_ * rows_[i][i] * rows_[i][i] > squared) place = i;
      }
      for (int i = k - 1; i >= place; --i) {
        swaps_[0] = {i, 0, rows_[i + 1][i], rows_[i + 1][i + 1]};
        swap_all(1);
        top = k + 1;
      }
    }
  }

  bool size_reduce() {
    for (int j = 0; j < n_; ++j) inverses_[j] = 1 / rows_[j][j];
    for (int first = first_unreduced_; first < n_; first += group) {
      // A group's rows serve each other as they are, unless that takes large multiples.
      const bool is_done = reduce_within_group(first, modest) ||
                           (reduce_against_earlier(first) && reduce_within_group(first, HUGE_VAL));
      if (!is_done || !reduce_against_earlier(first)) return false;
    }
    first_unreduced_ = n_;
    outcome_.peak = reduced_peak_ = measure();
    return true;
  }

  bool reduce_within_group(int first, double most) {
    for (int i = first + 1; i < std::min(first + group, n_); ++i) {
      double bound = outcome_.peak;
      for (int j = i - 1; j >= first; --j) {
        const double multiple = __builtin_nearbyint(rows_[i][j] * inverses_[j]);
        if (multiple == 0) continue;
        bound += std::abs(multiple) * outcome_.peak;
        if (std::abs(multiple) > most || (!(bound < exact_limit) && !stays_exact(i, multiple, j))) {
          outcome_.peak = std::max(outcome_.peak, peak_of(rows_[i]));
          return false;
        }
        add_multiple(rows_[i], -multiple, rows_[j], j + 1);
        add_multiple(carried(i), -multiple, carried(j), block_.carried);
        outcome_.is_changed = true;
      }
      if (bound > outcome_.peak) outcome_.peak = std::max(outcome_.peak, peak_of(rows_[i]));
    }
    return true;
  }

  [[nodiscard]] double* carried(int i) const { return rows_[i] + block_.carried_at; }

  bool reduce_against_earlier(int first) {
    double* own[group];
    for (int g = 0; g < group; ++g) own[g] = rows_[std::min(first + g, n_)];
    int count = 0;
    double total = 0;
    for (int j = first - 1; j >= 0; --j) {
      double multiples[group];
      double sum = 0;
      for (int g = 0; g < group; ++g) {
        multiples_[count][g] = multiples[g] = __builtin_nearbyint(own[g][j] * inverses_[j]);
        sum += std::abs(multiples[g]);
      }
      if (sum == 0) continue;
      total += sum;
      largest_multiple_ = std::max(largest_multiple_, sum);
      const double* const other = others_[count++] = rows_[j];
      for (int c = j / lanes * lanes; c >= 0; c -= lanes) {
        const Vector entry = load(other + c);
        for (int g = 0; g < group; ++g) {
          store(hn::NegMulAdd(all(multiples[g]), entry, load(own[g] + c)), own[g] + c);
        }
      }
    }
    if (count == 0) {
      for (int g = 0; g < group; ++g) reduced_peak_ = std::max(reduced_peak_, peak_of(own[g]));
      return true;
    }
    if (!(total * reduced_peak_ + outcome_.peak < exact_limit) && !group_stays_exact(own, count))
      return false;
    const int end = block_.carried_at + block_.carried;
    int c = block_.carried_at;
    for (; c + lanes < end; c += 2 * lanes) subtract_multiples<2>(own, count, c);
    if (c < end) subtract_multiples<1>(own, count, c);
    outcome_.is_changed = true;
    return true;
  }

  template <int Vectors>
  HWY_INLINE void subtract_multiples(double* const* own, int count, int column) {
    Vector sums[group * Vectors];
#pragma GCC unroll 8
    for (int v = 0; v < group * Vectors; ++v) {
      sums[v] = load(own[v / Vectors] + column + v % Vectors * lanes);
    }
    for (int t = 0; t < count; ++t) {
      const double* const other = others_[t] + column;
#pragma GCC unroll 8
      for (int v = 0; v < group * Vectors; ++v) {
        sums[v] = hn::NegMulAdd(all(multiples_[t][v / Vectors]), load(other + v % Vectors * lanes),
                                sums[v]);
      }
    }
    Vector most = all(reduced_peak_);
#pragma GCC unroll 8
    for (int v = 0; v < group * Vectors; ++v) {
      store(sums[v], own[v / Vectors] + column + v % Vectors * lanes);
      most = hn::Max(most, hn::Abs(sums[v]));
    }
    reduced_peak_ = hn::GetLane(hn::MaxOfLanes(tag, most));
    outcome_.peak = std::max(outcome_.peak, reduced_peak_);
  }

  Block& block_;
  double** rows_;
  int n_;
  double delta_;
  Pairs allowed_, open_;  // An open pair may break Lovász's condition.
  int first_unreduced_ = 0;
  double reduced_peak_ = 0;  // A bound on the integers of rows that are size-reduced.
  double largest_multiple_ = 1;
  double limit_ = 0;  // L has grown once an entry is above it.
  bool has_grown_ = false, has_looked_deeply_ = false;
  BlockOutcome outcome_;
  Swap swaps_[Block::most_rows / 2 + 1];
  double cosines_[Block::most_rows + padding], sines_[Block::most_rows + padding];
  double first_diagonal_[Block::most_rows];
  double inverses_[Block::most_rows], multiples_[Block::most_rows][group];
  const double* others_[Block::most_rows];
};

}  // namespace diatile::detail::lattice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
