// A block for each matrix, which keeps the lower triangle in shared memory, column after column.
// Every warp looks for the pivot by itself, so a search needs no barrier.
#include "cuda/launch.hpp"
#include "ops/ldl/gpu/kernels.hpp"
#include "ops/ldl/gpu/sizes.cuh"
#include "ops/ldl/gpu/team.cuh"
#include "ops/ldl/pivots.hpp"

namespace diatile::detail::ldl {
namespace {

template <class T>
class SharedTriangle {
 public:
  // In the order that TrianglePlan::bytes counts.
  __device__ SharedTriangle(const Factors<T>& all, std::byte* memory, BlockTeam team)
      : f_(all.from(blockIdx.x)),
        n_(static_cast<int>(all.n)),
        team_(team),
        entries_(reinterpret_cast<T*>(memory)),
        w_(entries_ + n_ * (n_ + 1) / 2),
        lines_(reinterpret_cast<MatchedLine<int>*>(w_)),
        order_(reinterpret_cast<int*>(reinterpret_cast<std::byte*>(w_) +
                                      n_ * TrianglePlan::spare_bytes)),
        exponents_(order_ + n_) {
    static_assert(2 * sizeof(T) <= TrianglePlan::spare_bytes);
    static_assert(sizeof(MatchedLine<int>) <= TrianglePlan::spare_bytes);
  }

  // Neighbouring threads read neighbouring entries, whichever way the matrix lies.
  __device__ __forceinline__ void load(const Source<T>& source) {
    constexpr int together = 8;
    const T* const data = source.data + blockIdx.x * source.matrix_stride;
    const bool is_by_rows = llabs(source.column_stride) <= llabs(source.row_stride);
    for (int first = threadIdx.x; first < n_ * n_; first += together * blockDim.x) {
      const auto each_given = [&](auto body) {
#pragma unroll
        for (int e = 0; e < together; ++e) {
          const int place = first + e * blockDim.x;
          const int line = place / n_;
          const int i = is_by_rows ? line : place % n_;
          const int j = is_by_rows ? place % n_ : line;
          if (line < n_ && (j <= i || source.has_upper)) body(e, i, j);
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
    const int own = min(static_cast<int>(threadIdx.x), n_ - 1);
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
    for (int done = 0; done < n_;) {
      Column first = look_at(done, done);
      Column second = first;
      Choice choice = stands_alone(first.sizes, f_.least_pivot()) ? Choice::first : Choice::go_on;
      while (choice == Choice::go_on) {
        second = look_at(first.largest_row, done);
        choice = choose(first.sizes, second.sizes);
        if (choice == Choice::go_on || choice == Choice::second) first = second;
      }
      __syncthreads();
      exchange(done, first.index);
      if (choice == Choice::both) {
        exchange(done + 1, second.index == done ? first.index : second.index);
        take_pivot<2>(done);
      } else {
        take_pivot<1>(done);
      }
      done += choice == Choice::both ? 2 : 1;
    }
  }

  __device__ __forceinline__ void store() const {
    if (threadIdx.x < n_) f_.order[threadIdx.x] = order_[threadIdx.x];
    for (int i = warp(); i < n_; i += warps()) {
      for (int j = lane(); j < i; j += 32) f_.lower[i * f_.pitch + j] = at(i, j);
    }
  }

 private:
  struct Column {
    int index;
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

  // A key has the row in its last bits, so that the first of equals wins.
  __device__ __forceinline__ Column look_at(int index, int done) const {
    constexpr unsigned rows = TrianglePlan::most_threads - 1;
    unsigned key = 0;
#pragma unroll 2
    for (int i = done + lane(); i < n_; i += 32) {
      const unsigned size = key_of(at(max(i, index), min(i, index))) & ~rows;
      if (i != index) key = max(key, size | (rows - i));
    }
    key = largest_in_warp(key);
    return {index,
            {size_of(entry(index, index)), size_from(key & ~rows)},
            static_cast<int>(~key & rows)};
  }

  // Both rows and both columns, L's part included. `low` ≤ `high`.
  __device__ __forceinline__ void exchange(int low, int high) const {
    if (low == high) return;
    const int j = threadIdx.x;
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

  template <int Size>
  __device__ __forceinline__ void take_pivot(int k) const {
    const T first = entry(k, k);
    const T off = Size == 2 ? at(k + 1, k) : T{};
    const T last = entry(k + Size - 1, k + Size - 1);
    if (const int i = k + Size + threadIdx.x; i < n_) {
      const T w = at(i, k);
      w_[Size * i] = f_.mirrored(w);
      if constexpr (Size == 2) {
        const PairInverse<T> inverse(first, off, last, f_.is_hermitian);
        const T next_w = at(i, k + 1);
        w_[2 * i + 1] = f_.mirrored(next_w);
        at(i, k) = w * inverse.top + next_w * inverse.below;
        at(i, k + 1) = w * inverse.above + next_w * inverse.bottom;
      } else {
        at(i, k) = w * inverse_of(first, f_.least_pivot());
      }
    }
    __syncthreads();
    if (threadIdx.x < Size) {
      f_.diagonal[k + threadIdx.x] = threadIdx.x == 0 ? first : last;
      f_.subdiagonal[k + threadIdx.x] = threadIdx.x == 0 ? off : T{};
      if (threadIdx.x == 1) at(k + 1, k) = T{};
    }
    subtract<Size>(k);
    __syncthreads();
  }

  // Strips of 32 rows, from the bottom up. The warps take turns with a few columns each.
  template <int Size>
  __device__ __forceinline__ void subtract(int k) const {
    constexpr int together = 4;
    const int start = k + Size;
    for (int end = n_; end > start; end -= 32) {
      const int i = end - 32 + lane();
      if (i < start) continue;
      const T l = at(i, k);
      const T next_l = at(i, start - 1);
      for (int j = start + together * warp(); j <= i; j += together * warps()) {
        T values[together];
#pragma unroll
        for (int e = 0; e < together; ++e) {
          if (j + e > i) continue;
          values[e] = less_product(at(i, j + e), l, w_[Size * (j + e)]);
          if (Size == 2) values[e] = less_product(values[e], next_l, w_[2 * (j + e) + 1]);
        }
#pragma unroll
        for (int e = 0; e < together; ++e) {
          if (j + e <= i) at(i, j + e) = values[e];
        }
      }
    }
  }

  const Factors<T> f_;
  const int n_;
  const BlockTeam team_;
  T* const entries_;
  T* const w_;                     // The pivot's columns before their division, mirrored.
  MatchedLine<int>* const lines_;  // In the same place.
  int* const order_;
  int* const exponents_;
};

template <class T>
__global__ void __launch_bounds__(TrianglePlan::most_threads, sizeof(T) == 16 ? 2 : 3)
    ldl_triangle(const __grid_constant__ Source<T> source, const __grid_constant__ Factors<T> all) {
  extern __shared__ __align__(16) std::byte triangle_memory[];
  __shared__ BlockTeam::Slot of_warps[TrianglePlan::most_threads / 32];
  SharedTriangle<T> matrix(all, triangle_memory, {of_warps});
  matrix.load(source);
  matrix.scale();
  matrix.eliminate();
  matrix.store();
}

}  // namespace

template <class T>
void factor_in_shared(cuda::Gpu& gpu, const Source<T>& source, const Factors<T>& factors,
                      const TrianglePlan& plan) {
  cuda::launch(gpu,
               {"ldl_triangle", factors.count, static_cast<unsigned>(plan.threads), plan.bytes},
               ldl_triangle<T>, source, factors);
}

#define DIATILE_INSTANTIATE(T)                                                    \
  template void factor_in_shared(cuda::Gpu&, const Source<T>&, const Factors<T>&, \
                                 const TrianglePlan&);
DIATILE_FOR_EACH_NUMBER(DIATILE_INSTANTIATE)

}  // namespace diatile::detail::ldl
