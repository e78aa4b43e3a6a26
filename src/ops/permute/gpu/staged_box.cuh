// A block's box in shared memory: list its runs, load it, and store it. See box.hpp.
#pragma once

#include "cuda/ptx/shared.cuh"
#include "ops/permute/gpu/run_finder.hpp"
#include "ops/permute/gpu/words.cuh"

namespace diatile::detail::gpu {

inline constexpr int max_box_threads = 512;

__device__ inline std::byte* box_memory() {
  extern __shared__ uint4 dynamic_shared[];
  return reinterpret_cast<std::byte*>(dynamic_shared);
}

/// Elements have `Size` bytes, and a lane loads `LoadBytes` and stores `StoreBytes` at once. Every
/// thread makes each call, and the caller puts a barrier between listing, loading and storing.
template <int Size, int LoadBytes = Size, int StoreBytes = Size>
class StagedBox {
  using Element = Word<Size>;
  static constexpr bool is_packed = LoadBytes > Size;

 public:
  /// `memory` has the plan's shared_bytes().
  __device__ StagedBox(const BoxPlan& plan, std::byte* memory) : plan_(plan), memory_(memory) {}

  /// `offset` is the sum of a place in the box times the strides in shared memory.
  template <class T = Element>
  __device__ T& at(int offset) const {
    return *reinterpret_cast<T*>(memory_ + plan_.box.skewed(offset, LoadBytes));
  }

  __device__ void list_runs(unsigned number) const {
    Run* const list = runs_of(0);
    const int total = static_cast<int>(runs_of(plan_.side_count) - list);
    for (int entry = threadIdx.x; entry < total; entry += blockDim.x) {
      int array = 0;
      int run = entry;
      while (run >= plan_.sides[array].runs) run -= plan_.sides[array++].runs;
      const Side& side = plan_.sides[array];
      const RunFinder<Size, LoadBytes, StoreBytes> finder(plan_.box, side, number, run);
      const auto load_alone = [&](int offset, const std::byte* from) {
        at(offset) = *reinterpret_cast<const Element*>(from);
      };
      list[entry] = array == 0 ? finder.input(load_alone) : finder.output();
    }
  }

  /// Only starts the copies; see wait_for_loads.
  __device__ void load() const {
    const Side& side = plan_.sides[0];
    if (is_general(side)) return load_words<true, false>();
    with_flag(side.prefetches, [&]<bool Prefetch>() {
      if (side.even_word_step != 0) return load_even_words<Prefetch>();
      load_words<false, Prefetch>();
    });
  }

  __device__ static void wait_for_loads() {
    ptx::wait_for_own_copies();
    __syncthreads();
  }

  __device__ void store(int array, const Scaling& scaling) const {
    const Side& side = plan_.sides[array];
    // The common cases get loops without the arithmetic that they do not need.
    if ((Size > 1 && !scaling.is_identity()) || is_general(side)) {
      store_words<Side::max_carries, true, true>(array, scaling);
    } else {
      with_flag(side.lane_mask != 0, [&]<bool Idles>() {
        if (side.even_word_step != 0) return store_even_words<Idles>(array);
        if (side.carry_count == 0) return store_words<0, false, Idles>(array, scaling);
        if (side.carry_count == 1) return store_words<1, false, Idles>(array, scaling);
        store_words<Side::max_carries, false, Idles>(array, scaling);
      });
    }
    if constexpr (is_packed) store_ends(array, scaling);
  }

 private:
  __device__ static bool is_general(const Side& side) {
    return !is_packed && (Size < 4 || !side.is_plain);
  }

  template <class Body>
  __device__ static void with_flag(bool flag, const Body& body) {
    if (flag) return body.template operator()<true>();
    body.template operator()<false>();
  }

  // Tells the compiler what it cannot see of an address that was read from a list.
  __device__ static std::byte* global(std::byte* address) {
    __builtin_assume(__isGlobal(address));
    return address;
  }

  __device__ static Run read(const Run* run) { return same_bits<Run>(ptx::load_shared(run)); }

  __device__ Run* runs_of(int array) const {
    Run* list = reinterpret_cast<Run*>(memory_ + plan_.box.bytes);
    for (int i = 0; i < Traffic::max_arrays; ++i) list += i < array ? plan_.sides[i].runs : 0;
    return list;
  }

  // Calls visit(run, the thread's first word, the words from one of its turns to the next).
  template <bool Idles, class Visit>
  __device__ void for_each_run(int array, const Visit& visit) const {
    const Side& side = plan_.sides[array];
    const int lanes = side.team_lanes.value;
    const int team = side.team_lanes.quotient(threadIdx.x);
    const int lane = threadIdx.x - team * lanes;
    if (team >= side.teams) return;
    const Run* const list = runs_of(array);
#pragma unroll 1
    for (int index = team; index < side.runs; index += side.teams) {
      const Run run = read(list + index);
      visit(run, Idles ? lane - run.idle_lanes : lane, lanes);
    }
  }

  template <bool Idles, class Visit>
  __device__ void for_each_word(int array, const Visit& visit) const {
    for_each_run<Idles>(array, [&](const Run& run, int word, int lanes) {
#pragma unroll 1
      for (; word < run.words; word += lanes) {
        if (!Idles || word >= 0) visit(run, word);
      }
    });
  }

  // Calls visit(shared, global) with a word's two addresses, which only need adding to.
  template <bool Idles, int Bytes, class Visit>
  __device__ void for_each_even_word(int array, const Visit& visit) const {
    const Side& side = plan_.sides[array];
    for_each_run<Idles>(array, [&](const Run& run, int word, int lanes) {
      const int first = array == 0 ? run.shared : run.shared + run.first * side.shared_step;
      std::byte* shared = &at<std::byte>(first) + word * side.even_word_step;
#pragma unroll 1
      for (; word < run.words; word += lanes, shared += lanes * side.even_word_step) {
        if (!Idles || word >= 0)
          visit(shared, reinterpret_cast<Word<Bytes>*>(global(run.start)) + word);
      }
    });
  }

  // A run that is not plain moves in parts that are surely aligned.
  template <int Bytes, bool General>
  using Part = Word<General && Size >= 8 ? Size / 2 : Bytes>;

  template <int Bytes, bool General>
  __device__ static auto* word_of(const Side& side, const Run& run, unsigned word) {
    const Index step = General && !is_packed ? side.step : Bytes;
    return reinterpret_cast<Part<Bytes, General>*>(global(run.start + word * step));
  }

  template <bool General, bool Prefetch>
  __device__ void load_words() const {
    using Piece = Part<LoadBytes, General>;
    const Side& side = plan_.sides[0];
    for_each_word<false>(0, [&](const Run& run, unsigned word) {
      Piece* const to = &at<Piece>(run.shared + word * LoadBytes);
      const Piece* const from = word_of<LoadBytes, General>(side, run, word);
#pragma unroll
      for (unsigned part = 0; part < LoadBytes / sizeof(Piece); ++part) {
        ptx::copy_to_shared<Prefetch>(to + part, from + part);
      }
    });
  }

  template <bool Prefetch>
  __device__ void load_even_words() const {
    using Loaded = Word<LoadBytes>;
    for_each_even_word<false, LoadBytes>(0, [](std::byte* to, const Loaded* from) {
      ptx::copy_to_shared<Prefetch>(reinterpret_cast<Loaded*>(to), from);
    });
  }

  template <bool Idles>
  __device__ void store_even_words(int array) const {
    const int step = plan_.sides[array].shared_step;
    for_each_even_word<Idles, StoreBytes>(array, [&](const std::byte* from, Word<StoreBytes>* to) {
      std::array<Element, StoreBytes / Size> parts;
#pragma unroll
      for (int i = 0; i < StoreBytes / Size; ++i) {
        parts[i] = *reinterpret_cast<const Element*>(from + i * step);
      }
      write(to, parts);
    });
  }

  template <int Carries, bool General>
  __device__ Element fetch(const Side& side, const Run& run, int index,
                           const Scaling& scaling) const {
    const Element element = at(run.shared + side.offset_of<Carries>(index));
    return General && !scaling.is_identity() ? scaled(element, scaling) : element;
  }

  template <class Piece, class Bits>
  __device__ static void write(Piece* to, Bits bits) {
    using Pieces = std::array<Piece, sizeof(Bits) / sizeof(Piece)>;
    *reinterpret_cast<Pieces*>(to) = same_bits<Pieces>(bits);
  }

  template <int Carries, bool General, bool Idles>
  __device__ void store_words(int array, const Scaling& scaling) const {
    constexpr int per_word = StoreBytes / Size;
    const Side& side = plan_.sides[array];
    for_each_word<Idles>(array, [&](const Run& run, unsigned word) {
      std::array<Element, per_word> parts;
#pragma unroll
      for (int i = 0; i < per_word; ++i) {
        parts[i] = fetch<Carries, General>(side, run, run.first + word * per_word + i, scaling);
      }
      if (General && !side.is_plain) {
        write(word_of<StoreBytes, true>(side, run, word), parts);
      } else {
        write(word_of<StoreBytes, false>(side, run, word), parts);
      }
    });
  }

  // The elements that share their word with another block, or with no one.
  __device__ void store_ends(int array, const Scaling& scaling) const {
    const Side& side = plan_.sides[array];
    const int lanes = side.end_lanes;
    for (int slot = threadIdx.x; slot < side.runs * lanes; slot += blockDim.x) {
      const Run run = read(runs_of(array) + (lanes == 1 ? slot : slot / (StoreBytes / Size)));
#pragma unroll 1
      for (int i = (slot & (lanes - 1)) - run.head; i < run.tail; i += lanes) {
        const int place = i < 0 ? i : i + run.words * (StoreBytes / Size);
        reinterpret_cast<Element*>(global(run.start))[place] =
            fetch<Side::max_carries, true>(side, run, run.first + place, scaling);
      }
    }
  }

  const BoxPlan& plan_;
  std::byte* memory_;
};

}  // namespace diatile::detail::gpu
