// A block for each matrix, and a thread for each row, which it keeps in registers. Rows never move:
// a pivot's row only drops out, and L is put in order as it is stored.
#include "cuda/launch.hpp"
#include "ops/ldl/gpu/kernels.hpp"
#include "ops/ldl/gpu/sizes.cuh"
#include "ops/ldl/gpu/team.cuh"
#include "ops/ldl/pivots.hpp"
#include "ops/ldl/scaling.hpp"

namespace diatile::detail::ldl {
namespace {

constexpr int chunk = 8;

template <class T, int Rows>
struct SmallShared {
  static constexpr int turns = 4;

  alignas(16) T columns[turns * Rows];  // Those looked at lately, mirrored.
  T tile[Rows][Rows + 1];               // K at first, and then L and D, by the rows of K.
  unsigned keys[turns][2];
  int words[Rows];  // Exponents, and then the order, plus Rows for the second row of a pair.
  MatchedLine<int> lines[Rows];
  BlockTeam::Slot of_warps[Rows / 32];
};

// Inlined, it makes the elimination spill registers.
template <class T, int Rows>
__device__ __noinline__ bool mend_words(SmallShared<T, Rows>& shared, int n, bool is_hermitian,
                                        ExponentRange range) {
  const auto entry = [&](int i, int j) {
    return real_if(is_hermitian && i == j, shared.tile[max(i, j)][min(i, j)]);
  };
  return mend_scaling<T>(BlockTeam{shared.of_warps}, n, entry, range, shared.words, shared.lines);
}

template <class T, int Rows>
class SmallMatrix {
 public:
  __device__ SmallMatrix(const Factors<T>& all, SmallShared<T, Rows>& shared)
      : f_(all), shared_(shared), n_(static_cast<int>(all.n)) {}

  __device__ __forceinline__ void load(const Source<T>& source) {
    // Neighbouring threads read neighbouring entries, whichever way the matrix lies.
    const bool is_by_rows = llabs(source.column_stride) <= llabs(source.row_stride);
    const Index step = is_by_rows ? source.row_stride : source.column_stride;
    const T* data = source.data + blockIdx.x * source.matrix_stride +
                    own_ * (is_by_rows ? source.column_stride : source.row_stride);
    const int first = source.has_upper || !is_by_rows ? 0 : own_;
    const int end = source.has_upper || is_by_rows ? n_ : own_ + 1;
    const unsigned given = own_ < n_ ? end - first : 0;
#pragma unroll
    for (int k = 0; k < Rows; ++k, data += step) {
      row_[k] = static_cast<unsigned>(k - first) < given ? *data : T{};
    }
#pragma unroll
    for (int k = 0; k < Rows; ++k) {
      const T value = conjugate_if(source.is_conjugated, row_[k]);
      if (is_by_rows) shared_.tile[k][own_] = value;
      if (!is_by_rows) shared_.tile[own_][k] = value;
    }
    __syncthreads();
    if (own_ >= n_) return;
    T* copy = f_.from(blockIdx.x).matrix + own_;
#pragma unroll 8
    for (int i = 0; i < n_; ++i, copy += n_) {
      *copy = source.has_upper ? shared_.tile[i][own_] : entry(i, own_);
    }
  }

  __device__ __forceinline__ void take_row() {
    int exponent = 0;
    DIATILE_ROLLED
    for (bool is_scaled = false;; is_scaled = true) {
      unsigned key = 0;
#pragma unroll
      for (int j = 0; j < Rows; ++j) {
        row_[j] = entry(own_, j);
        key = max(key, key_of(row_[j]));
      }
      if (is_scaled || !f_.pivots) break;
      const ExponentRange range = range_of(exponent_of(size_from(key)));
      if (__syncthreads_and(own_ >= n_ || range.is_content_with(entry(own_, own_))) != 0) break;
      exponent = scale(range);
    }
    if (own_ < n_) f_.from(blockIdx.x).exponents[own_] = exponent;
    __syncthreads();
  }

  __device__ __forceinline__ void eliminate() {
    while (done_ < n_) {
      Column first = look_at(__ffsll(static_cast<long long>(live_)) - 1);
      Column second = first;
      Choice choice = !f_.pivots || stands_alone(sizes(first), f_.least_pivot()) ? Choice::first
                                                                                 : Choice::go_on;
      while (choice == Choice::go_on) {
        second = look_at(first.largest_row());
        choice = choose(sizes(first), sizes(second));
        if (choice == Choice::go_on || choice == Choice::second) first = second;
      }
      take_pivot(first, second, choice == Choice::both);
    }
  }

  __device__ __forceinline__ void store() {
    __syncthreads();
    if (own_ >= n_) return;
    const Factors<T> f = f_.from(blockIdx.x);
    const int next = own_ + 1 < n_ ? shared_.words[own_ + 1] : 0;
    const bool starts_pair = next >= Rows;
    f.order[own_] = shared_.words[own_] % Rows;
    f.diagonal[own_] = real_if(f.is_hermitian, factored(own_));
    f.subdiagonal[own_] = starts_pair ? factored(own_ + 1) : T{};
    if (starts_pair) factored(own_ + 1) = T{};
    T* lower = f.lower + own_;
#pragma unroll 8
    for (int i = 0; i < n_; ++i, lower += n_) {
      const T l = factored(i);
      if (own_ < i) *lower = l;
    }
  }

 private:
  // Registers are scarce, so the entries stay in shared memory.
  struct Column {
    unsigned place;  // Of its diagonal entry, in all of the shared columns.
    unsigned key;    // Its largest entry's, with the row in the last bits so that the first wins.

    __device__ unsigned index() const { return place % Rows; }
    __device__ unsigned largest_row() const { return ~key % 64; }
  };

  __device__ const T* entries(const Column& column) const {
    return shared_.columns + (column.place - column.index());
  }
  __device__ T diagonal(const Column& column) const {
    return real_if(f_.is_hermitian, shared_.columns[column.place]);
  }
  __device__ ColumnSizes sizes(const Column& column) const {
    return {size_of(diagonal(column)), size_from(column.key & ~63U)};
  }

  __device__ T entry(int i, int j) const {
    return j > i ? f_.mirrored(shared_.tile[j][i])
                 : real_if(f_.is_hermitian && i == j, shared_.tile[i][j]);
  }

  // Row i of this thread's column of the factors.
  __device__ T& factored(int i) const { return shared_.tile[shared_.words[i] & (Rows - 1)][own_]; }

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

  // Returns this row's exponent.
  __device__ int scale(const ExponentRange& range) {
    const int rounds = range.needs_scaling<T>() ? scaling_rounds : 0;
    int exponent = 0;
    DIATILE_ROLLED
    for (int round = 0;; ++round) {
      __syncthreads();
      shared_.words[own_] = exponent;
      __syncthreads();
      if (round == rounds) break;
      int largest = no_exponent;
#pragma unroll 4
      for (int j = 0; j < n_; ++j) {
        largest = max(largest, exponent_of(entry(own_, j)) + shared_.words[j]);
      }
      exponent = rescaled(exponent, largest);
    }
    const bool is_mended = mend_words(shared_, n_, f_.is_hermitian, range);
    if (rounds == 0 && !is_mended) return 0;
    exponent = shared_.words[own_];
    DIATILE_ROLLED
    for (int j = 0; j <= own_; ++j) {
      shared_.tile[own_][j] = shifted(shared_.tile[own_][j], exponent + shared_.words[j]);
    }
    __syncthreads();
    return exponent;
  }

  // Registers cannot be indexed, but every thread wants the same one.
  template <int First, int Count>
  __device__ __forceinline__ T in_column(unsigned index) const {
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

  __device__ bool is_live() const { return (live_ >> own_ & 1U) != 0; }

  __device__ __forceinline__ Column look_at(unsigned index) {
    turn_ = (turn_ + 1) % SmallShared<T, Rows>::turns;
    const T entry = in_column<0, Rows>(index);
    const T own = is_live() ? entry : T{};
    shared_.columns[turn_ * Rows + own_] = f_.mirrored(own);
    unsigned key = largest_in_warp(threadIdx.x == index ? 0 : (key_of(own) & ~63U) | (63 - own_));
    if constexpr (Rows > 32) {
      if (threadIdx.x % 32 == 0) shared_.keys[turn_][threadIdx.x / 32] = key;
      __syncthreads();
      key = max(shared_.keys[turn_][0], shared_.keys[turn_][1]);
    } else {
      __syncwarp();
    }
    return {turn_ * Rows + index, key};
  }

  // The pivot's own rows keep its entries, which are D's. What they subtract is never read.
  __device__ __forceinline__ void take_pivot(const Column& first, const Column& second,
                                             bool is_pair) {
    live_ &= ~(1ULL << first.index() | (is_pair ? 1ULL << second.index() : 0));
    const T* column = entries(first);
    const T w = f_.mirrored(column[own_]);
    T l{};
    T next_l{};
    if (is_pair) {
      const T next_w = f_.mirrored(entries(second)[own_]);
      const PairInverse<T> inverse(diagonal(first), f_.mirrored(column[second.index()]),
                                   diagonal(second), f_.is_hermitian);
      l = w * inverse.top + next_w * inverse.below;
      next_l = w * inverse.above + next_w * inverse.bottom;
      shared_.tile[own_][done_ + 1] = is_live() ? next_l : next_w;
      if (own_ == 0) shared_.words[done_ + 1] = second.index() + Rows;
    } else {
      l = w * inverse_of(diagonal(first), f_.least_pivot());
    }
    shared_.tile[own_][done_] = is_live() ? l : w;
    if (own_ == 0) shared_.words[done_] = first.index();
    done_ += is_pair ? 2 : 1;
    subtract(l, column);
    if (is_pair) subtract(next_l, entries(second));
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

  const Factors<T>& f_;
  SmallShared<T, Rows>& shared_;
  const int n_;
  const int own_ = static_cast<int>(threadIdx.x);
  unsigned long long live_ = ~0ULL >> (64 - n_);
  int done_ = 0;
  unsigned turn_ = 0;
  T row_[Rows];
};

// Each step waits for the last, so speed is in how many matrices fit on a multiprocessor.
template <class T, int Rows>
constexpr int resident_blocks() {
#if __CUDA_ARCH__ >= 900
  constexpr int registers = Rows * sizeof(T) / 4 + (has_parts<T> ? 64 : 40);
  return 16384 / 32 / registers * 4 / (Rows / 32);
#else
  return 1;
#endif
}

template <class T, int Rows>
__global__ void __launch_bounds__(Rows, resident_blocks<T, Rows>())
    ldl_small(const __grid_constant__ Source<T> source, const __grid_constant__ Factors<T> all) {
  __shared__ SmallShared<T, Rows> shared;
  SmallMatrix<T, Rows> matrix(all, shared);
  matrix.load(source);
  matrix.take_row();
  matrix.eliminate();
  matrix.store();
}

}  // namespace

template <class T>
void factor_small(cuda::Gpu& gpu, const Source<T>& source, const Factors<T>& factors) {
  const auto with_rows = [&]<int Rows>() {
    cuda::launch(gpu, {"ldl_small", factors.count, Rows}, ldl_small<T, Rows>, source, factors);
  };
  if (factors.n <= 32) return with_rows.template operator()<32>();
  with_rows.template operator()<register_columns(sizeof(T))>();
}

#define DIATILE_INSTANTIATE(T) \
  template void factor_small(cuda::Gpu&, const Source<T>&, const Factors<T>&);
DIATILE_FOR_EACH_NUMBER(DIATILE_INSTANTIATE)

}  // namespace diatile::detail::ldl
