// One panel of a pivoted factorisation, in one launch.
//
// Each block owns some rows, and keeps their part of the panel's L. To look at a column, the blocks
// bring their part of it up to date and tell each other its largest entry. All then make the same
// choice. No row moves until the panel ends, so that word from each block is the only wait.
#include "core/arithmetic.hpp"
#include "cuda/launch.hpp"
#include "ops/ldl/gpu/kernels.hpp"
#include "ops/ldl/gpu/mail.cuh"
#include "ops/ldl/gpu/move_rows.cuh"
#include "ops/ldl/gpu/sizes.cuh"
#include "ops/ldl/pivots.hpp"

namespace diatile::detail::ldl {
namespace {

// The largest is the largest key, and of equal ones the first row.
__device__ Word ranked(unsigned key, unsigned row) { return Word{key} << 32U | ~row; }

template <class T>
struct PanelShared {
  alignas(16) T row[PanelPlan::most_depth];  // The row of w for the column that is being looked at.
  int pivots[PanelPlan::most_depth];
  Word of_warps[2][PanelPlan::most_threads / 32];
  unsigned diagonals[2];
};

template <class T, bool InShared>
class PanelBlock {
 public:
  __device__ PanelBlock(const Panel<T>& panel, PanelShared<T>& shared, T* own)
      : panel_(panel),
        plan_(panel.plan),
        shared_(shared),
        matrix_(blockIdx.x / plan_.blocks),
        block_(blockIdx.x % plan_.blocks),
        f_(panel.factors.from(matrix_)),
        begin_(panel.begins[matrix_]),
        top_(panel.start + block_ * plan_.rows),
        rows_(min(plan_.rows, static_cast<int>(f_.n) - top_)),
        own_(own),
        places_(reinterpret_cast<int*>(own + Index{plan_.depth + 1} * plan_.pitch())),
        w_(panel.w + matrix_ * panel.stride * plan_.depth),
        recent_(panel.recent + matrix_ * panel.stride * Panel<T>::recent_columns) {
    for (int r = threadIdx.x; r < rows_; r += blockDim.x)
      places_[r] = top_ + r < begin_ ? top_ + r : live;
  }

  __device__ __forceinline__ void run() {
    const int goal = min(panel_.start + plan_.width(), static_cast<int>(f_.n)) - begin_;
    Column first{};
    bool has_first = false;
    while (done_ < goal) {
      const Column latest = look_at(has_first ? first.largest_row : first_live_row());
      const Choice choice = has_first ? choose(first.sizes, latest.sizes)
                            : stands_alone(latest.sizes, f_.least_pivot()) ? Choice::second
                                                                           : Choice::go_on;
      has_first = choice == Choice::go_on;
      if (choice == Choice::go_on || choice == Choice::second) first = latest;
      if (has_first) continue;
      pending_ = {
          choice == Choice::both ? 2 : 1, {first.index, latest.index}, {first.turn, latest.turn}};
      done_ += pending_.size;
      retire(first.index);
      if (pending_.size == 2) retire(latest.index);
    }
    divide_by_pending();
    __syncthreads();
    place_rows();
    __syncthreads();
    store_lower();
  }

 private:
  static constexpr int live = -1;

  struct Column {
    int index, turn;
    ColumnSizes sizes;
    int largest_row;
  };

  // A pivot that is chosen. Its entries are fetched along with the next column.
  struct Pending {
    int size = 0;
    int rows[2]{}, turns[2]{};
  };

  __device__ T& at(int column, int r) const {
    if constexpr (InShared) __builtin_assume(__isShared(own_));
    return own_[column * plan_.pitch() + r];
  }
  __device__ T& looked_at(int turn, int r) const { return at(plan_.depth - 1 + turn % 2, r); }
  __device__ T* recent(int turn) const {
    return recent_ + turn % Panel<T>::recent_columns * panel_.stride;
  }

  __device__ void retire(int row) {
    const int bit = row - begin_;
    if (bit < 64) retired_[0] |= Word{1} << bit;
    if (bit >= 64 && bit < 128) retired_[1] |= Word{1} << (bit - 64);
  }
  __device__ int first_live_row() const {
    return begin_ + (~retired_[0] != 0 ? __ffsll(static_cast<long long>(~retired_[0])) - 1
                                       : __ffsll(static_cast<long long>(~retired_[1])) + 63);
  }

  __device__ T given(int i, int j) const {
    const T low = f_.lower[Index{min(i, j)} * f_.pitch + max(i, j)];
    return i < j ? f_.mirrored(low) : low;
  }

  __device__ __forceinline__ void divide_by_pending() {
    const auto [size, rows, turns] = pending_;
    if (size == 0) return;
    pending_.size = 0;
    const T first = real_if(f_.is_hermitian, fresh(recent(turns[0]) + rows[0]));
    const T off = fresh(recent(turns[0]) + rows[1]);
    const T second = real_if(f_.is_hermitian, fresh(recent(turns[1]) + rows[1]));
    PairInverse<T> inverse;
    if (size == 2) {
      inverse = {first, off, second, f_.is_hermitian};
    } else {
      inverse.top = inverse_of(first, f_.least_pivot());
    }
    const int j = done_ - size;
    if (threadIdx.x < size) {
      shared_.pivots[j + threadIdx.x] = threadIdx.x == 0 ? rows[0] : rows[1];
      if (block_ == 0) f_.diagonal[begin_ + j + threadIdx.x] = threadIdx.x == 0 ? first : second;
      if (block_ == 0 && threadIdx.x == 1) f_.subdiagonal[begin_ + j] = off;
    }
    for (int r = threadIdx.x; r < rows_; r += blockDim.x) {
      const int i = top_ + r;
      if (i == rows[0]) places_[r] = begin_ + j;
      if (i == rows[1] && size == 2) places_[r] = begin_ + j + 1;
      const bool is_live = places_[r] == live;
      const T w1 = is_live ? looked_at(turns[0], r) : T{};
      const T w2 = is_live && size == 2 ? looked_at(turns[1], r) : T{};
      at(j, r) = is_live ? w1 * inverse.top + w2 * inverse.below : T{};
      if (is_live) w_[j * panel_.stride + i] = f_.mirrored(w1);
      if (size == 1) continue;
      at(j + 1, r) = is_live ? w1 * inverse.above + w2 * inverse.bottom : T{};
      if (is_live) w_[(j + 1) * panel_.stride + i] = f_.mirrored(w2);
    }
  }

  __device__ __forceinline__ Column look_at(int index) {
    ++turn_;
    const int thread = threadIdx.x;
    T entry = thread < rows_ ? given(top_ + thread, index) : T{};
    // The latest pivot's columns of w are not there for other blocks yet.
    const int part = thread - (done_ - pending_.size);
    const T* const column = part < 0 ? w_ + thread * panel_.stride
                                     : recent(part == 0 ? pending_.turns[0] : pending_.turns[1]);
    const T of_row = thread < done_ ? fresh(column + index) : T{};
    divide_by_pending();
    if (thread < done_) shared_.row[thread] = part < 0 ? of_row : f_.mirrored(of_row);
    __syncthreads();

    Word best = 0;
    for (int r = thread; r < rows_; r += blockDim.x) {
      if (places_[r] != live) continue;
      const int i = top_ + r;
      const T value = updated(r == thread ? entry : given(i, index), r);
      looked_at(turn_, r) = recent(turn_)[i] = value;
      if (i == index) {
        shared_.diagonals[0] = key_of(real_if(f_.is_hermitian, value));
      } else {
        best = max(best, ranked(key_of(value), i));
      }
    }
    best = largest_in_block(best, 0);
    if (plan_.blocks > 1) best = largest_in_block(exchange(best, index), 1);
    const unsigned diagonal = shared_.diagonals[plan_.blocks > 1 ? 1 : 0];
    return {index,
            turn_,
            {size_from(diagonal), size_from(static_cast<unsigned>(best >> 32U))},
            static_cast<int>(~static_cast<unsigned>(best))};
  }

  __device__ __forceinline__ T updated(T entry, int r) const {
    T sums[4]{};
    int j = 0;
#pragma unroll 2
    for (; j + 8 <= done_; j += 8) {
#pragma unroll
      for (int k = 0; k < 8; ++k)
        sums[k % 4] = less_product(sums[k % 4], at(j + k, r), shared_.row[j + k]);
    }
#pragma unroll
    for (int k = 0; k < 7; ++k) {
      if (j + k < done_) sums[k % 4] = less_product(sums[k % 4], at(j + k, r), shared_.row[j + k]);
    }
    return entry + ((sums[0] + sums[1]) + (sums[2] + sums[3]));
  }

  __device__ static Word largest_word(Word word) {
    const auto key = static_cast<unsigned>(word >> 32U);
    const unsigned largest = largest_in_warp(key);
    return Word{largest} << 32U | largest_in_warp(key == largest ? static_cast<unsigned>(word) : 0);
  }

  __device__ __forceinline__ Word largest_in_block(Word word, int stage) {
    const unsigned lane = threadIdx.x % 32;
    word = largest_word(word);
    if (lane == 0) shared_.of_warps[stage][threadIdx.x / 32] = word;
    __syncthreads();
    return largest_word(lane < blockDim.x / 32 ? shared_.of_warps[stage][lane] : 0);
  }

  // A word has a key, a row of the block, and a stamp that tells it from that of two turns ago. No
  // block can be further ahead than one turn, since each waits for all.
  __device__ __forceinline__ Word exchange(Word best, int index) {
    constexpr unsigned stamp_bits = 8;
    constexpr unsigned stamps = (1U << stamp_bits) - 1;
    const unsigned stamp = turn_ % stamps + 1;
    Word* const mail = panel_.mail + (2 * matrix_ + turn_ % 2) * (plan_.blocks + 1);
    if (threadIdx.x == 0) {
      const unsigned r = best == 0 ? 0 : ~static_cast<unsigned>(best) - top_;
      release_stores();
      post(mail + block_, best >> 32U << 32U | r << stamp_bits | stamp);
      if (index >= top_ && index < top_ + rows_) {
        post(mail + plan_.blocks, Word{shared_.diagonals[0]} << 32U | stamp);
      }
    }
    Word largest = 0;
    for (int sender = threadIdx.x; sender <= plan_.blocks; sender += blockDim.x) {
      Word word = collect(mail + sender);
      while ((word & stamps) != stamp) word = collect(mail + sender);
      const auto key = static_cast<unsigned>(word >> 32U);
      if (sender == plan_.blocks) {
        shared_.diagonals[1] = key;
      } else {
        const unsigned r = static_cast<unsigned>(word) >> stamp_bits;
        largest = max(largest, ranked(key, panel_.start + sender * plan_.rows + r));
      }
    }
    return largest;
  }

  // The rows that are in the pivots' way go, in order, to where the pivots from further down were.
  __device__ int place_for(int i) const {
    if (i >= begin_ + done_) return i;
    int earlier = i - begin_;
    for (int j = 0; j < done_; ++j) earlier -= shared_.pivots[j] < i ? 1 : 0;
    int j = 0;
    while (shared_.pivots[j] < begin_ + done_ || earlier-- > 0) ++j;
    return shared_.pivots[j];
  }

  __device__ __forceinline__ void place_rows() {
    if (block_ == 0 && threadIdx.x == 0) panel_.ends[matrix_] = begin_ + done_;
    T* const l = panel_.l + matrix_ * panel_.stride * plan_.depth;
    for (int r = threadIdx.x; r < rows_; r += blockDim.x) {
      const int i = top_ + r;
      const bool is_live = places_[r] == live;
      const int place = places_[r] = is_live ? place_for(i) : places_[r];
      panel_.sources[matrix_ * f_.n + place] = i;
      if (!is_live) continue;
#pragma unroll 4
      for (int j = 0; j < done_; ++j) l[j * panel_.stride + place] = at(j, r);
      for (int j = done_; j < plan_.depth; ++j) {
        l[j * panel_.stride + place] = w_[j * panel_.stride + place] = T{};
      }
      if (place == i) continue;
      constexpr int together = 16;
      for (int first = 0; first < done_; first += together) {
        T values[together];
#pragma unroll
        for (int k = 0; k < together; ++k)
          values[k] = w_[min(first + k, done_ - 1) * panel_.stride + i];
#pragma unroll
        for (int k = 0; k < together; ++k)
          w_[min(first + k, done_ - 1) * panel_.stride + place] = values[k];
      }
    }
  }

  __device__ __forceinline__ void store_lower() const {
#pragma unroll 4
    for (int r = threadIdx.x / 32; r < rows_; r += blockDim.x / 32) {
      const int place = places_[r];
      for (int j = threadIdx.x % 32; j < min(done_, place - begin_); j += 32) {
        f_.lower[place * f_.pitch + begin_ + j] = at(j, r);
      }
    }
  }

  const Panel<T>& panel_;
  const PanelPlan& plan_;
  PanelShared<T>& shared_;
  const Index matrix_;
  const int block_;
  const Factors<T> f_;
  const int begin_, top_, rows_;
  T* const own_;
  int* const places_;  // For each row, `live` or its place in the factors.
  T* const w_;
  T* const recent_;
  int done_ = 0, turn_ = 0;
  Word retired_[2]{};  // A bit for each of the first rows.
  Pending pending_;
};

template <class T, bool InShared>
__global__ void __launch_bounds__(PanelPlan::most_threads)
    ldl_panel(const __grid_constant__ Panel<T> panel) {
  extern __shared__ __align__(16) std::byte panel_rows[];
  __shared__ PanelShared<T> shared;
  T* const own = InShared ? reinterpret_cast<T*>(panel_rows)
                          : panel.spill + blockIdx.x * panel.plan.elements();
  PanelBlock<T, InShared>(panel, shared, own).run();
}

}  // namespace

template <class T>
void eliminate_panel(cuda::Gpu& gpu, const Panel<T>& panel) {
  const PanelPlan& plan = panel.plan;
  cuda::launch(
      gpu,
      {"ldl_panel", panel.factors.count * plan.blocks, static_cast<unsigned>(plan.threads),
       plan.is_in_shared ? static_cast<int>(plan.elements() * sizeof(T)) : 0, plan.blocks > 1},
      plan.is_in_shared ? ldl_panel<T, true> : ldl_panel<T, false>, panel);
  move_rows(gpu, panel);
}

#define DIATILE_INSTANTIATE(T) template void eliminate_panel(cuda::Gpu&, const Panel<T>&);
DIATILE_FOR_EACH_NUMBER(DIATILE_INSTANTIATE)

}  // namespace diatile::detail::ldl
