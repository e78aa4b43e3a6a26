// A block for each matrix, and a thread for each row, which it keeps in registers. Rows never move:
// a pivot's row only drops out, and L is put in order as it is stored.
#include "cuda/launch.hpp"
#include "ops/ldl/gpu/kernels.hpp"
#include "ops/ldl/gpu/sizes.cuh"
#include "ops/ldl/pivots.hpp"
#include "ops/ldl/scaling.hpp"

namespace diatile::detail::ldl {
namespace {

constexpr int chunk = 8;

template <class T, int Rows>
struct SmallShared {
  static constexpr int turns = 4;

  alignas(16) T columns[turns][Rows];  // Those looked at lately, mirrored.
  unsigned keys[turns][2];
  int words[Rows];  // Exponents, and then the order.
};

template <class T, int Rows>
class SmallMatrix {
 public:
  __device__ SmallMatrix(const Factors<T>& factors, SmallShared<T, Rows>& shared, T* tile)
      : f_(factors), shared_(shared), tile_(tile), n_(static_cast<int>(factors.n)), pitch_(n_ | 1) {}

  __device__ __forceinline__ void load(const Source<T>& source, const T* data) {
    // Neighbouring threads read neighbouring entries, whichever way the matrix lies.
    const bool is_by_rows = llabs(source.column_stride) <= llabs(source.row_stride);
    const Index step = is_by_rows ? source.row_stride : source.column_stride;
    data += own_ * (is_by_rows ? source.column_stride : source.row_stride);
    const auto is_given = [&](int k) {
      return k < n_ && own_ < n_ && (source.has_upper || (is_by_rows ? own_ <= k : k <= own_));
    };
#pragma unroll
    for (int k = 0; k < Rows; ++k) row_[k] = is_given(k) ? data[k * step] : T{};
    T* const place = tile_ + (is_by_rows ? own_ : own_ * pitch_);
#pragma unroll
    for (int k = 0; k < Rows; ++k) {
      if (is_given(k)) place[is_by_rows ? k * pitch_ : k] = conjugate_if(source.is_conjugated, row_[k]);
    }
    __syncthreads();
    if (own_ >= n_) return;
#pragma unroll 8
    for (int i = 0; i < n_; ++i) {
      f_.matrix[i * n_ + own_] = source.has_upper ? tile_[i * pitch_ + own_] : entry(i, own_);
    }
  }

  __device__ __forceinline__ void take_row() {
    int largest = no_exponent;
    for (bool is_scaled = false;; is_scaled = true) {
      unsigned key = 0;
#pragma unroll
      for (int j = 0; j < Rows; ++j) {
        row_[j] = own_ < n_ && j < n_ ? entry(own_, j) : T{};
        key = max(key, key_of(row_[j]));
      }
      if (is_scaled || !f_.pivots) break;
      largest = exponent_of(size_from(key));
      if (!range_of(largest).template needs_scaling<T>()) break;
      scale();
    }
    __syncthreads();
  }

  __device__ __forceinline__ void eliminate() {
    Column first{};
    bool has_first = false;
    while (done_ < n_) {
      const int next = has_first ? first.largest_row : __ffsll(static_cast<long long>(live_)) - 1;
      Column latest = look_at(next);
      Choice choice = has_first ? choose(first.sizes(), latest.sizes())
                      : !f_.pivots || stands_alone(latest.sizes(), f_.least_pivot()) ? Choice::second
                                                                                     : Choice::go_on;
      has_first = choice == Choice::go_on;
      if (choice == Choice::go_on || choice == Choice::second) first = latest;
      if (!has_first) take_pivot(first, latest, choice == Choice::both);
    }
  }

  __device__ __forceinline__ void store() {
    shared_.words[own_] = order_;
    __syncthreads();
    if (own_ >= n_) return;
    f_.order[own_] = order_;
    f_.exponents[own_] = exponent_;
    f_.diagonal[own_] = diagonal_;
    f_.subdiagonal[own_] = subdiagonal_;
#pragma unroll 8
    for (int i = 1; i < n_; ++i) {
      if (own_ < i) f_.lower[i * n_ + own_] = tile_[shared_.words[i] * pitch_ + own_];
    }
  }

 private:
  struct Column {
    int index, turn;
    T own, diagonal;
    unsigned largest;
    int largest_row;

    __device__ ColumnSizes sizes() const { return {size_of(diagonal), size_from(largest)}; }
  };

  __device__ T entry(int i, int j) const {
    const T low = tile_[max(i, j) * pitch_ + min(i, j)];
    return j > i ? f_.mirrored(low) : real_if(f_.is_hermitian && i == j, low);
  }

  __device__ ExponentRange range_of(int exponent) {
    ExponentRange range = ExponentRange::of(exponent);
    range = {-largest_in_warp(-range.low), largest_in_warp(range.high)};
    if constexpr (Rows > 32) {
      if (own_ % 32 < 2) shared_.words[own_] = own_ % 32 == 0 ? range.low : range.high;
      __syncthreads();
      range.merge({shared_.words[(own_ & 32) ^ 32], shared_.words[((own_ & 32) ^ 32) + 1]});
    }
    return range;
  }

  __device__ void scale() {
    DIATILE_ROLLED
    for (int round = 0;; ++round) {
      __syncthreads();
      shared_.words[own_] = exponent_;
      __syncthreads();
      if (round == scaling_rounds) break;
      int largest = no_exponent;
      DIATILE_ROLLED
      for (int j = 0; j < n_ && own_ < n_; ++j) {
        largest = max(largest, exponent_of(entry(own_, j)) + shared_.words[j]);
      }
      exponent_ = rescaled(exponent_, largest);
    }
    DIATILE_ROLLED
    for (int j = 0; j <= own_ && own_ < n_; ++j) {
      tile_[own_ * pitch_ + j] = shifted(tile_[own_ * pitch_ + j], exponent_ + shared_.words[j]);
    }
    __syncthreads();
  }

  // Registers cannot be indexed, but every thread wants the same one.
  template <int First, int Count>
  __device__ __forceinline__ T in_column(int index) const {
    if constexpr (Count == 1) {
      return row_[First];
    } else if constexpr (Count > 4) {
      if ((index & (Count / 2)) != 0) return in_column<First + Count / 2, Count / 2>(index);
      return in_column<First, Count / 2>(index);
    } else {
      const T low = in_column<First, Count / 2>(index);
      const T high = in_column<First + Count / 2, Count / 2>(index);
      return (index & (Count / 2)) != 0 ? high : low;
    }
  }

  __device__ __forceinline__ Column look_at(int index) {
    turn_ = (turn_ + 1) % SmallShared<T, Rows>::turns;
    const T own = (live_ >> own_ & 1U) != 0 ? in_column<0, Rows>(index) : T{};
    shared_.columns[turn_][own_] = f_.mirrored(own);
    // The row rides in the key's last bits, so that the first of equals wins.
    unsigned key = largest_in_warp(own_ == index ? 0 : (key_of(own) & ~63U) | (63 - own_));
    if constexpr (Rows > 32) {
      if (own_ % 32 == 0) shared_.keys[turn_][own_ / 32] = key;
      __syncthreads();
      key = max(shared_.keys[turn_][0], shared_.keys[turn_][1]);
    } else {
      __syncwarp();
    }
    return {index,      turn_, own, real_if(f_.is_hermitian, shared_.columns[turn_][index]),
            key & ~63U, static_cast<int>(63 - (key & 63U))};
  }

  __device__ __forceinline__ void take_pivot(const Column& first, const Column& second, bool is_pair) {
    live_ &= ~(1ULL << first.index | (is_pair ? 1ULL << second.index : 0));
    T l{};
    T next_l{};
    if (is_pair) {
      const T off = f_.mirrored(shared_.columns[first.turn][second.index]);
      const PairInverse<T> inverse(first.diagonal, off, second.diagonal, f_.is_hermitian);
      l = first.own * inverse.top + second.own * inverse.below;
      next_l = first.own * inverse.above + second.own * inverse.bottom;
      if (own_ == done_) subdiagonal_ = off;
    } else {
      l = first.own * inverse_of(first.diagonal, f_.least_pivot());
    }
    if ((live_ >> own_ & 1U) == 0) l = next_l = T{};
    DIATILE_ROLLED
    for (int part = 0; part < (is_pair ? 2 : 1); ++part, ++done_, l = next_l) {
      if (own_ == done_) {
        order_ = part == 0 ? first.index : second.index;
        diagonal_ = part == 0 ? first.diagonal : second.diagonal;
      }
      if (own_ < n_) tile_[own_ * pitch_ + done_] = l;
      subtract(l, shared_.columns[part == 0 ? first.turn : second.turn]);
    }
  }

  __device__ __forceinline__ void subtract(T l, const T* column) {
    column = static_cast<const T*>(__builtin_assume_aligned(column, 16));
#pragma unroll
    for (int first = 0; first < Rows; first += chunk) {
      if ((live_ >> first & ((1U << chunk) - 1)) == 0) continue;
#pragma unroll
      for (int j = first; j < first + chunk; ++j) row_[j] = less_product(row_[j], l, column[j]);
    }
  }

  const Factors<T> f_;
  SmallShared<T, Rows>& shared_;
  T* const tile_;  // K at first, and then L by the rows of K.
  const int n_, pitch_;
  const int own_ = static_cast<int>(threadIdx.x);
  unsigned long long live_ = ~0ULL >> (64 - n_);
  int done_ = 0, turn_ = 0;
  T row_[Rows];
  // Of the place `own_` in the factors.
  int order_ = 0, exponent_ = 0;
  T diagonal_{}, subdiagonal_{};
};

template <class T, int Rows>
__global__ void __launch_bounds__(Rows)
    ldl_small(const __grid_constant__ Source<T> source, const __grid_constant__ Factors<T> all) {
  extern __shared__ __align__(16) std::byte small_tile[];
  __shared__ SmallShared<T, Rows> shared;
  SmallMatrix<T, Rows> matrix(all.from(blockIdx.x), shared, reinterpret_cast<T*>(small_tile));
  matrix.load(source, source.data + blockIdx.x * source.matrix_stride);
  matrix.take_row();
  matrix.eliminate();
  matrix.store();
}

}  // namespace

template <class T>
void factor_small(cuda::Gpu& gpu, const Source<T>& source, const Factors<T>& factors) {
  const auto bytes = static_cast<int>(factors.n * (factors.n | 1) * sizeof(T));
  if (factors.n <= 32) {
    return cuda::launch(gpu, {"ldl_small", factors.count, 32, bytes}, ldl_small<T, 32>, source, factors);
  }
  constexpr int rows = register_columns(sizeof(T));
  cuda::launch(gpu, {"ldl_small", factors.count, rows, bytes}, ldl_small<T, rows>, source, factors);
}

#define DIATILE_INSTANTIATE(T) \
  template void factor_small(cuda::Gpu&, const Source<T>&, const Factors<T>&);
DIATILE_FOR_EACH_NUMBER(DIATILE_INSTANTIATE)

}  // namespace diatile::detail::ldl
