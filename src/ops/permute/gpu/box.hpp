// How the `runs` kernels cut up an array. Strides count bytes.
//
// A block moves one box: a few entries along each axis. Seen from one array, the box is a set of
// runs, each as long as that array's layout allows. The block reads the input's runs into shared
// memory and writes each output's runs from there, so both are coalesced whatever the shape.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>

#include "diatile/view.hpp"

namespace diatile::detail::gpu {

inline constexpr int max_axes = max_rank + 1;

/// Divides numbers below 2¹⁵ with one product and one shift.
struct SmallDivisor {
  static constexpr int limit = 1 << 15;

  constexpr SmallDivisor() = default;
  constexpr explicit SmallDivisor(int divisor)
      : value(divisor),
        shift(15 + std::bit_width(static_cast<unsigned>(divisor - 1))),
        multiplier(((1U << shift) + divisor - 1) / divisor) {}

  [[nodiscard]] constexpr int quotient(int number) const {
    return static_cast<int>(static_cast<unsigned>(number) * multiplier >> shift);
  }

  int value = 1;
  unsigned shift = 0;
  unsigned multiplier = 1;
};

struct Box {
  struct Axis {
    Index extent;
    unsigned count;  ///< Of boxes along it.
    int step;        ///< From one box to the next.
    int span;        ///< The step, and a margin that the next box reads too.
    int shared;      ///< The stride in shared memory.
    unsigned drift;  ///< What a step adds to the input's address, modulo 4.
  };

  /// Shared memory has a gap of `gap` bytes after every 2^skew_shift, against bank conflicts.
  [[nodiscard]] constexpr int skewed(int offset, int gap) const {
    return offset + (offset >> skew_shift) * gap;
  }

  int rank;
  std::array<Axis, max_axes> axes;
  std::array<int, max_axes> order;  ///< Boxes are numbered along order[0] first.
  /// The input's first address modulo 4. Packed elements keep their place in a word.
  unsigned drift;
  int skew_shift;
  int bytes;  ///< In shared memory, a multiple of 16.
};

/// A box as the runs of one array. A run covers whole axes, and then part of the axis `last`.
struct Side {
  /// Corrects the offset in shared memory each time that a run passes the end of an axis.
  struct Carry {
    SmallDivisor period;
    int bytes = 0;
  };
  static constexpr int max_carries = 3;

  /// Where an output's run finds its element `index` in shared memory, from its start.
  template <int Carries = max_carries>
  [[nodiscard]] constexpr int offset_of(int index) const {
    int offset = index * shared_step;
    for (int i = 0; i < Carries; ++i)
      offset += carries[i].period.quotient(index) * carries[i].bytes;
    return offset;
  }

  std::byte* data;
  std::array<Index, max_axes> strides;
  std::array<SmallDivisor, max_axes> digits;  ///< How many runs lie along each axis.
  int runs;
  int last;
  int inner;   ///< Elements in the whole axes.
  int length;  ///< Elements in a run.
  Index step;  ///< From one of them to the next.
  /// The threads work in teams, which take the runs in turn.
  SmallDivisor team_lanes;
  int teams;
  unsigned cut_mask;     ///< Ends between boxes move up to addresses without these bits.
  unsigned lane_mask;    ///< A run's first lane stands for an address without these bits.
  bool is_plain;         ///< Elements are aligned to their size, and a run has no gaps.
  bool has_whole_words;  ///< Every run starts at a multiple of a word's bytes.
  bool prefetches;  ///< An input's lines are so long that what lies beside a run is needed too.
  int end_lanes;    ///< For the packed elements at the ends of each of an output's runs.
  int shared_step;
  /// From word to word of a run in shared memory, skew and all, or 0 if that is not always the
  /// same. If it is, no gap falls inside a word.
  int even_word_step;
  int carry_count;
  std::array<Carry, max_carries> carries;
};

/// One run of one box. A block lists them in shared memory.
struct alignas(16) Run {
  std::byte* start;      ///< Of its first whole word.
  std::uint16_t shared;  ///< Of that word in an input, and of element 0 in an output.
  std::uint16_t first;   ///< The element at `start`.
  std::uint16_t words;
  std::uint8_t idle_lanes;  ///< Before the first word.
  std::uint8_t head : 4;    ///< Packed elements before the first word,
  std::uint8_t tail : 4;    ///< and after the last.
};

/// Arrays of one shape. The first is read, and the others are written.
struct Traffic {
  struct Array {
    std::byte* data;
    std::array<Index, max_axes> strides;
  };
  static constexpr int max_arrays = 3;

  int element_bytes;
  int rank;
  std::array<Index, max_axes> extents;
  int array_count;
  std::array<Array, max_arrays> arrays;
};

/// Sizes count bytes. The defaults come from a sweep over the benchmark's shapes on an H100 and an
/// H200.
struct BoxRules {
  /// An output is the input, so a box may not read its neighbours' elements.
  bool in_place = false;
  /// Axes 0 and 1 are cut alike, and a block holds a box and its mirror image.
  bool mirrored = false;
  int shared_limit = 64 * 1024;
  /// A box first takes this many steps along this axis, if they fit.
  int deep_axis = 0, least_depth = 1;

  int least_box = 16 * 1024;     ///< A box grows until it is this large,
  int least_run = 256;           ///< and its runs are this long,
  int most_box = 36 * 1024;      ///< but not past this.
  bool favours_input = false;    ///< Which run grows first, when they are equally long.
  bool has_small_teams = false;  ///< Instructions limit the kernel, more than memory does.
  int nearby_boxes = 512;        ///< Boxes this close in number meet in the L2 cache.
};

/// The unit in which the L2 cache is written.
inline constexpr int sector_bytes = 32;

/// Elements of 1 and 2 bytes are loaded in words of 4 bytes, and stored in words of this many.
constexpr int packed_store_bytes(bool mirrored) { return mirrored ? 8 : 4; }

struct BoxPlan {
  [[nodiscard]] Index boxes() const;
  /// For a box and the lists of its runs.
  [[nodiscard]] int shared_bytes() const;

  int element_bytes;
  /// What a lane moves at once. Elements of 1 and 2 bytes are packed, if no array has gaps.
  int load_bytes, store_bytes;
  int threads;
  Box box;
  int side_count;
  std::array<Side, Traffic::max_arrays> sides;
};

BoxPlan plan_boxes(const Traffic& traffic, BoxRules rules);

std::string to_string(const BoxPlan& plan);

}  // namespace diatile::detail::gpu
