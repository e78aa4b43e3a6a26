// Reordering elements in registers. Included once for each instruction set.
#if defined(DIATILE_SHUFFLE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef DIATILE_SHUFFLE_INL
#undef DIATILE_SHUFFLE_INL
#else
#define DIATILE_SHUFFLE_INL
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <type_traits>

#include "core/arithmetic.hpp"
#include "ops/permute/cpu/kernels.hpp"

#if DIATILE_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace diatile::detail::cpu::tiles::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using ChunkTag = hn::Full128<std::uint8_t>;
using WideTag = hn::CappedTag<std::uint8_t, vector_bytes>;
inline constexpr Index wide_bytes = hn::MaxLanes(WideTag{});

HWY_INLINE const std::uint8_t* as_lanes(const std::byte* bytes) {
  return reinterpret_cast<const std::uint8_t*>(bytes);
}

template <class Tag>
HWY_INLINE void store_lanes(Tag tag, hn::Vec<Tag> vector, std::byte* to) {
  hn::StoreU(vector, tag, reinterpret_cast<std::uint8_t*>(to));
}

/// A vector of two chunks has the second from `Count` rows further down.
template <int Count, class Tag>
HWY_INLINE hn::Vec<Tag> load_chunks(Tag tag, const std::byte* from, const Offset* row) {
  const auto upper = hn::LoadU(ChunkTag{}, as_lanes(from + row->from));
  if constexpr (hn::MaxLanes(Tag{}) == chunk_bytes) {
    return upper;
  } else {
    return hn::Combine(tag, hn::LoadU(ChunkTag{}, as_lanes(from + row[Count].from)), upper);
  }
}

/// Transposes as many rows as a chunk has elements. Each round interleaves the two halves.
template <int Count, class Tag>
HWY_INLINE void transpose_chunks(Tag bytes, hn::Vec<Tag> (&rows)[Count]) {
  if constexpr (Count > 1) {
    const hn::Repartition<hwy::UnsignedFromSize<chunk_bytes / Count>, Tag> tag;
#pragma GCC unroll 4
    for (int round = 1; round < Count; round *= 2) {
      hn::Vec<Tag> mixed[Count];
#pragma GCC unroll 8
      for (int i = 0; i < Count / 2; ++i) {
        const auto first = hn::BitCast(tag, rows[i]);
        const auto second = hn::BitCast(tag, rows[i + Count / 2]);
        mixed[2 * i] = hn::BitCast(bytes, hn::InterleaveLower(tag, first, second));
        mixed[2 * i + 1] = hn::BitCast(bytes, hn::InterleaveUpper(tag, first, second));
      }
#pragma GCC unroll 16
      for (int i = 0; i < Count; ++i) rows[i] = mixed[i];
    }
  }
}

template <int Size, int Side>
void transpose_squares(const Job job, std::span<const Square> squares) {
  using Tag = std::conditional_t<Side * Size >= vector_bytes, WideTag, ChunkTag>;
  constexpr int width = chunk_bytes / Size;
  constexpr int height = hn::MaxLanes(Tag{}) / Size;
  constexpr int fetches = ceil_div(Side * Side * Size, 2 * line_bytes);
  Prefetcher next(job.ahead, std::ssize(squares) * std::ssize(job.spots) * fetches);
  for (const Square square : squares) {
    for (const Offset spot : job.spots) {
      const std::byte* const from = job.from + spot.from;
      std::byte* const to = job.to + spot.to;
      for (int i = 0; i < fetches; ++i) next.fetch();
      for (int top = 0; top < Side; top += height) {
        for (int left = 0; left < Side; left += width) {
          hn::Vec<Tag> rows[width];
#pragma GCC unroll 16
          for (int i = 0; i < width; ++i) {
            rows[i] = load_chunks<width>(Tag{}, from + left * Size, &square[top + i]);
          }
          transpose_chunks(Tag{}, rows);
#pragma GCC unroll 16
          for (int i = 0; i < width; ++i) {
            store_lanes(Tag{}, rows[i], to + square[left + i].to + top * Size);
          }
        }
      }
    }
  }
}

inline void transpose(const Job& job, std::span<const Square> squares, Index side,
                      int element_bytes) {
  dispatch_size(element_bytes, [&]<int Size>() {
    if (side == small_side(Size)) return transpose_squares<Size, small_side(Size)>(job, squares);
    transpose_squares<Size, large_side(Size)>(job, squares);
  });
}

inline void shuffle(const Job& job, std::span<const Shuffle> shuffles, Index vectors) {
  const WideTag tag;
  constexpr Index parts = vector_bytes / wide_bytes;
  const Index spots = std::ssize(job.spots);
  Prefetcher next(job.ahead, spots / spots_in_group * vectors);
  for (Index first = 0; first < spots; first += spots_in_group) {
    const Offset* const group = &job.spots[first];
    const std::byte* from[spots_in_group];
    for (Index i = 0; i < spots_in_group; ++i) from[i] = job.from + group[i].from;
    for (const Shuffle* step = shuffles.data(); step != shuffles.data() + shuffles.size();) {
      hn::Vec<WideTag> results[spots_in_group][parts];
      const auto pick = [&](Index i, Index part) HWY_ATTR {
        return hn::TableLookupBytesOr0(hn::LoadDup128(tag, as_lanes(from[i] + step->offset.from)),
                                       hn::LoadU(tag, &step->picks[part * wide_bytes]));
      };
      for (Index i = 0; i < spots_in_group; ++i) {
        for (Index part = 0; part < parts; ++part) results[i][part] = pick(i, part);
      }
      while (!step->completes) {
        ++step;
        for (Index i = 0; i < spots_in_group; ++i) {
          for (Index part = 0; part < parts; ++part) {
            results[i][part] = hn::Or(results[i][part], pick(i, part));
          }
        }
      }
      next.fetch();
      std::byte* const to = job.to + step++->offset.to;
      for (Index i = 0; i < spots_in_group; ++i) {
        for (Index part = 0; part < parts; ++part) {
          store_lanes(tag, results[i][part], to + group[i].to + part * wide_bytes);
        }
      }
    }
  }
}

}  // namespace diatile::detail::cpu::tiles::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
