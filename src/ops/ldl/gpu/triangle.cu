// A block for each matrix, which keeps the lower triangle in shared memory, column after column,
// and a thread for each row. The rest is updated once for each panel of pivots, and in between a
// column is brought up to date only when it is looked at.
#include "core/arithmetic.hpp"
#include "cuda/launch.hpp"
#include "ops/ldl/gpu/kernels.hpp"
#include "ops/ldl/gpu/sizes.cuh"
#include "ops/ldl/gpu/team.cuh"
#include "ops/ldl/pivots.hpp"

namespace diatile::detail::ldl {
namespace {

constexpr int most_warps = TrianglePlan::most_rows / 32;

struct OfWarps {
  BlockTeam::Slot sums[most_warps];
  unsigned keys[most_warps];
};

template <class T>
class SharedTriangle {
 public:
  // In the order that TrianglePlan::bytes counts.
  __device__ SharedTriangle(const Factors<T>& all, std::byte* memory, OfWarps& of_warps)
      : f_(all.from(blockIdx.x)),
        n_(static_cast<int>(all.n)),
        team_{of_warps.sums},
        keys_(of_warps.keys),
        entries_(reinterpret_cast<T*>(memory)),
        w_(entries_ + n_ * (n_ + 1) / 2),
        subdiagonal_(w_ + n_),
        columns_(subdiagonal_ + n_),
        lines_(reinterpret_cast<MatchedLine<int>*>(w_)),
        order_(reinterpret_cast<int*>(reinterpret_cast<std::byte*>(w_) +
                                      n_ * TrianglePlan::spare_bytes(sizeof(T)))),
        exponents_(order_ + n_) {
    static_assert(sizeof(MatchedLine<int>) <= TrianglePlan::spare_bytes(sizeof(T)));
  }

  // Neighbouring threads read neighbouring entries, whichever way the matrix lies.
  __device__ __forceinline__ void load(const Source<T>& source) {
    constexpr int together = sizeof(T) == 16 ? 8 : 12;
    const T* const data = source.data + blockIdx.x * source.matrix_stride;
    const bool is_by_rows = llabs(source.column_stride) <= llabs(source.row_stride);
    for (int first = 0; first < n_ && own_ < n_; first += together) {
      const auto each_given = [&](auto body) {
#pragma unroll
        for (int e = 0; e < together; ++e) {
          const int i = is_by_rows ? first + e : own_;
          const int j = is_by_rows ? own_ : first + e;
          if (first + e < n_ && (j <= i || source.has_upper)) body(e, i, j);
        }
      };
      T values[together];
      each_given([&](int e, int i, int j) {
        values[e] = data[i * source.row_stride + j * source.column_stride];
      });
      each_given([&](int e, int i, int j) {
        const T value = conjugate_if(source.is_conjugated, values[e]);
        if (j <= i) at(i, j) = value;
        if (source.has_upper) f_.matrix[i * n_ + j] = value;
      });
    }
    __syncthreads();
    if (source.has_upper) return;
    for (int i = warp(); i < n_; i += warps()) {
      for (int j = lane(); j < n_; j += 32) f_.matrix[i * n_ + j] = entry(i, j);
    }
  }

  __device__ __forceinline__ void scale() {
    team_.each(n_, [&](int i) { exponents_[i] = 0; });
    const ExponentRange range =
        team_.sum(n_, [&](int i) { return ExponentRange::of(largest_exponent(i)); });
    const int own = min(own_, n_ - 1);
    if (__syncthreads_and(range.is_content_with(entry(own, own))) == 0) {
      for (int round = 0; range.needs_scaling<T>() && round < scaling_rounds; ++round) {
        const int exponent = rescaled(exponents_[own], largest_exponent(own));
        team_.each(n_, [&](int i) { exponents_[i] = exponent; });
      }
      const auto of_k = [this](int i, int j) { return entry(i, j); };
      if (mend_scaling<T>(team_, n_, of_k, range, exponents_, lines_) || range.needs_scaling<T>()) {
        team_.each(n_, [&](int i) {
          for (int j = 0; j <= i; ++j) at(i, j) = shifted(at(i, j), exponents_[i] + exponents_[j]);
        });
      }
    }
    team_.each(n_, [&](int i) {
      f_.exponents[i] = exponents_[i];
      order_[i] = i;
    });
  }

  __device__ __forceinline__ void eliminate() {
    while (done_ < n_) {
      Column first = look_at(done_, 0);
      Column second = first;
      Choice choice = stands_alone(first.sizes, f_.least_pivot()) ? Choice::first : Choice::go_on;
      while (choice == Choice::go_on) {
        second = look_at(first.largest_row, n_ - first.start);
        choice = choose(first.sizes, second.sizes);
        if (choice == Choice::go_on || choice == Choice::second) first = second;
      }
      choice == Choice::both ? take_pair(first, second) : take_one(first);
      __syncthreads();
      if (done_ - applied_ >= panel - 1) apply_panel();
    }
  }

  __device__ __forceinline__ void store() const {
    if (own_ < n_) {
      f_.order[own_] = order_[own_];
      f_.diagonal[own_] = at(own_, own_);
      f_.subdiagonal[own_] = subdiagonal_[own_];
    }
    for (int i = warp(); i < n_; i += warps()) {
      for (int j = lane(); j < i; j += 32) f_.lower[i * f_.pitch + j] = at(i, j);
    }
  }

 private:
  // A 2×2 pivot must not be parted, so a panel may be a column short.
  static constexpr int panel = 16;
  // A warp updates a tile of the rest at a time, with its lanes 8 down and 4 across.
  static constexpr int lane_rows = has_parts<T> ? 2 : 4;
  static constexpr int lane_columns = 4;

  struct Column {
    int index;
    int start;  // In columns_.
    ColumnSizes sizes;
    int largest_row;
  };

  __device__ static int lane() { return threadIdx.x % 32; }
  __device__ static int warp() { return threadIdx.x / 32; }
  __device__ static int warps() { return blockDim.x / 32; }

  __device__ T& at(int i, int j) const { return entries_[i + (j * (2 * n_ - 1 - j) >> 1)]; }
  __device__ T entry(int i, int j) const {
    const T low = at(max(i, j), min(i, j));
    return i < j ? f_.mirrored(low) : real_if(f_.is_hermitian && i == j, low);
  }
  __device__ void set(int i, int j, T value) const {
    at(max(i, j), min(i, j)) = i < j ? f_.mirrored(value) : value;
  }

  __device__ int largest_exponent(int i) const {
    int largest = no_exponent;
#pragma unroll 4
    for (int j = 0; j < n_; ++j) largest = max(largest, exponent_of(entry(i, j)) + exponents_[j]);
    return largest < no_exponent / 2 ? no_exponent : largest;
  }

  __device__ T in(const Column& column, int row) const { return columns_[column.start + row]; }

  // Entry (i, j) of L·D, in the panel. Outside a 2×2 pivot the second term is zero.
  __device__ T weighted(int i, int j) const {
    const unsigned pairs = pairs_ << 1 >> (j - applied_);
    const int other = j + (pairs >> 1 & 1) - (pairs & 1);
    const T off = subdiagonal_[min(j, other)];
    return at(i, j) * at(j, j) + at(i, other) * (other < j ? f_.mirrored(off) : off);
  }

  // What the panel so far takes from this thread's entry of the column that w_ belongs to. Past
  // its end, the entries that are read lie in the triangle all the same.
  __device__ __forceinline__ T loss() const {
    constexpr int together = panel / 2;
    T sums[4]{};
    DIATILE_ROLLED
    for (int first = applied_; first < done_; first += together) {
      const T* l = &at(own_, first);
#pragma unroll
      for (int e = 0; e < together; l += n_ - 1 - first - e, ++e) {
        const T value = *l;
        sums[e % 4] =
            less_product(sums[e % 4], first + e < done_ ? value : T{}, w_[first - applied_ + e]);
      }
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }

  // Tiles are counted from the last row, so that no load strays into what others are writing.
  __device__ __forceinline__ void apply_panel() {
    int tile = warp();
    for (int end_row = n_; end_row > done_; end_row -= 8 * lane_rows) {
      const int tiles = ceil_div(end_row - done_, 4 * lane_columns);
      for (; tile < tiles; tile += warps())
        apply_to_tile(end_row, end_row - 4 * lane_columns * tile);
      tile -= tiles;
    }
    applied_ = done_;
    pairs_ = 0;
    __syncthreads();
  }

  __device__ __forceinline__ void apply_to_tile(int end_row, int end_column) const {
    const int row = max(end_row - 8 * lane_rows, 0) + lane() % 8;
    const int column = max(end_column - 4 * lane_columns, 0) + lane() / 8;
    T sums[lane_columns][lane_rows]{};
    DIATILE_ROLLED
    for (int t = applied_; t < done_; ++t) {
#pragma unroll
      for (int b = 0; b < lane_columns; ++b) {
        const T w = f_.mirrored(weighted(column + 4 * b, t));
#pragma unroll
        for (int a = 0; a < lane_rows; ++a)
          sums[b][a] = less_product(sums[b][a], at(row + 8 * a, t), w);
      }
    }
#pragma unroll
    for (int b = 0; b < lane_columns; ++b) {
      const int j = column + 4 * b;
      if (j < done_ || j >= end_column) continue;
      const auto is_own = [&](int a) { return j <= row + 8 * a && row + 8 * a < end_row; };
      // All loads come before any store, so that they can be in flight together.
#pragma unroll
      for (int a = 0; a < lane_rows; ++a) {
        if (is_own(a)) sums[b][a] = sums[b][a] + at(row + 8 * a, j);
      }
#pragma unroll
      for (int a = 0; a < lane_rows; ++a) {
        if (is_own(a)) at(row + 8 * a, j) = sums[b][a];
      }
    }
  }

  // A key has the row in its last bits, so that the first of equals wins.
  __device__ __forceinline__ Column look_at(int index, int start) const {
    constexpr unsigned rows = TrianglePlan::most_rows - 1;
    if (own_ < panel) {
      w_[own_] = applied_ + own_ < done_ ? f_.mirrored(weighted(index, applied_ + own_)) : T{};
    }
    __syncthreads();
    unsigned key = 0;
    if (own_ >= done_ && own_ < n_) {
      const T value = real_if(f_.is_hermitian && own_ == index, entry(own_, index) + loss());
      columns_[start + own_] = value;
      if (own_ != index) key = (key_of(value) & ~rows) | (rows - own_);
    }
    key = largest_in_warp(key);
    if (lane() == 0) keys_[warp()] = key;
    __syncthreads();
    key = largest_in_warp(lane() < warps() ? keys_[lane()] : 0);
    return {index,
            start,
            {size_of(columns_[start + index]), size_from(key & ~rows)},
            static_cast<int>(~key & rows)};
  }

  // Both rows and both columns, L's part included. `low` ≤ `high`.
  __device__ __forceinline__ void exchange(int low, int high) const {
    if (low == high) return;
    const int j = own_;
    if (j == low) {
      const T diagonal = at(low, low);
      at(low, low) = at(high, high);
      at(high, high) = diagonal;
      const int row = order_[low];
      order_[low] = order_[high];
      order_[high] = row;
    } else if (j == high) {
      at(high, low) = f_.mirrored(at(high, low));
    } else if (j < n_) {
      const T of_low = entry(low, j);
      set(low, j, entry(high, j));
      set(high, j, of_low);
    }
    __syncthreads();
  }

  __device__ static int exchanged(int row, int low, int high) {
    return row == low ? high : row == high ? low : row;
  }

  __device__ __forceinline__ void take_one(const Column& column) {
    const int k = done_++;
    exchange(k, column.index);
    if (own_ < k || own_ >= n_) return;
    const T w = in(column, exchanged(own_, k, column.index));
    at(own_, k) = own_ == k ? w : w * inverse_of(in(column, column.index), f_.least_pivot());
    if (own_ == k) subdiagonal_[k] = T{};
  }

  __device__ __forceinline__ void take_pair(const Column& first, const Column& second) {
    const int k = done_;
    done_ += 2;
    pairs_ |= 1U << (k - applied_);
    const int moved = exchanged(second.index, k, first.index);
    exchange(k, first.index);
    exchange(k + 1, moved);
    if (own_ < k || own_ >= n_) return;
    const int row = exchanged(exchanged(own_, k + 1, moved), k, first.index);
    const T w = in(first, row);
    const T next_w = in(second, row);
    const T off = in(first, second.index);
    if (own_ < done_) {
      at(own_, own_) = own_ == k ? w : next_w;
      subdiagonal_[own_] = own_ == k ? off : T{};
      if (own_ > k) at(own_, k) = T{};
      return;
    }
    const PairInverse<T> inverse(in(first, first.index), off, in(second, second.index),
                                 f_.is_hermitian);
    at(own_, k) = w * inverse.top + next_w * inverse.below;
    at(own_, k + 1) = w * inverse.above + next_w * inverse.bottom;
  }

  const Factors<T> f_;
  const int n_;
  const int own_ = static_cast<int>(threadIdx.x);
  int done_ = 0;
  int applied_ = 0;     // The pivots that the rest has been updated with.
  unsigned pairs_ = 0;  // A bit for each column of the panel that starts a 2×2 pivot.
  const BlockTeam team_;
  unsigned* const keys_;
  T* const entries_;  // L and D's diagonal in the columns that are done, and K in the rest.
  T* const w_;        // The panel's row of L·D for the column that is being looked at, mirrored.
  T* const subdiagonal_;
  T* const columns_;               // The last two that were looked at.
  MatchedLine<int>* const lines_;  // In the place of those three, before they are needed.
  int* const order_;
  int* const exponents_;
};

template <class T>
__global__ void __launch_bounds__(TrianglePlan::most_rows, sizeof(T) == 16 ? 2 : 3)
    ldl_triangle(const __grid_constant__ Source<T> source, const __grid_constant__ Factors<T> all) {
  extern __shared__ __align__(16) std::byte triangle_memory[];
  __shared__ OfWarps of_warps;
  SharedTriangle<T> matrix(all, triangle_memory, of_warps);
  matrix.load(source);
  matrix.scale();
  matrix.eliminate();
  matrix.store();
}

}  // namespace

template <class T>
void factor_in_shared(cuda::Gpu& gpu, const Source<T>& source, const Factors<T>& factors,
                      const TrianglePlan& plan) {
  cuda::launch(
      gpu,
      {"ldl_triangle", factors.count, static_cast<unsigned>(round_up(factors.n, 32)), plan.bytes},
      ldl_triangle<T>, source, factors);
}

#define DIATILE_INSTANTIATE(T)                                                    \
  template void factor_in_shared(cuda::Gpu&, const Source<T>&, const Factors<T>&, \
                                 const TrianglePlan&);
DIATILE_FOR_EACH_NUMBER(DIATILE_INSTANTIATE)

}  // namespace diatile::detail::ldl
