// Copying rows, through the cache or past it. Included once for each instruction set.
#if defined(DIATILE_ROWS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef DIATILE_ROWS_INL
#undef DIATILE_ROWS_INL
#else
#define DIATILE_ROWS_INL
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "core/arithmetic.hpp"
#include "ops/permute/cpu/kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace diatile::detail::cpu::tiles::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// How many rows before its turn a row's lines are asked for, if they are written through the cache.
inline constexpr Index rows_ahead = 8;

template <Index Bytes>
HWY_INLINE void copy_fixed(const std::byte* from, std::byte* to) {
#if DIATILE_HAS_VECTORS
  // The compiler would copy only 16 bytes at a time.
  if constexpr (Bytes > chunk_bytes) {
    const hn::CappedTag<std::uint8_t, 32> tag;
    for (Index i = 0; i < Bytes; i += hn::MaxLanes(tag)) {
      hn::StoreU(hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(from + i)), tag,
                 reinterpret_cast<std::uint8_t*>(to + i));
    }
    return;
  }
#endif
  std::memcpy(to, from, Bytes);
}

/// Up to twice `Piece` bytes, as two pieces that may overlap.
template <Index Piece = line_bytes / 2>
HWY_INLINE void copy_short(const std::byte* from, std::byte* to, Index bytes) {
  if (bytes >= Piece) {
    copy_fixed<Piece>(from, to);
    copy_fixed<Piece>(from + bytes - Piece, to + bytes - Piece);
  } else if constexpr (Piece > 1) {
    copy_short<Piece / 2>(from, to, bytes);
  }
}

inline void copy_contiguous(const Job& job, Index bytes) {
  Prefetcher next(job.ahead, std::ssize(job.spots) * ceil_div(bytes, line_bytes));
  for (const std::byte* const first = job.from; const Offset spot : job.spots) {
    const std::byte* const from = first + spot.from;
    std::byte* const to = job.to + spot.to;
    Index done = 0;
    for (; done + line_bytes < bytes; done += line_bytes) {
      next.fetch();
      copy_fixed<line_bytes>(from + done, to + done);
    }
    next.fetch();
    copy_short(from + done, to + done, bytes - done);
  }
}

template <Index Size>
void copy_strided(const Job& job, Axis axis) {
  constexpr Index group = Size == 1 ? 16 : 32 / Size;
  Prefetcher next(job.ahead, std::ssize(job.spots) * (axis.extent / group + 1));
  for (const Offset spot : job.spots) {
    const std::byte* const from = job.from + spot.from;
    std::byte* const to = job.to + spot.to;
    Index i = 0;
    while (i + group <= axis.extent) {
      next.fetch();
      for (Index k = 0; k < group; ++k, ++i) {
        copy_fixed<Size>(from + i * axis.from, to + i * axis.to);
      }
    }
    next.fetch();
    for (; i < axis.extent; ++i) copy_fixed<Size>(from + i * axis.from, to + i * axis.to);
  }
}

inline void copy_rows(const Job& job, Row row) {
  if (row.is_contiguous()) return copy_contiguous(job, row.bytes());
  dispatch_size(row.element_bytes, [&]<int Size>() { copy_strided<Size>(job, row.axis); });
}

#if DIATILE_HAS_VECTORS

using LineTag = hn::CappedTag<std::int8_t, 32>;
inline constexpr Index line_step = hn::MaxLanes(LineTag{});

HWY_INLINE Index past_line(const std::byte* address) {
  return static_cast<Index>(reinterpret_cast<std::uintptr_t>(address) % line_bytes);
}

HWY_INLINE hn::Vec<LineTag> load_part(const std::byte* from) {
  return hn::LoadU(LineTag{}, reinterpret_cast<const std::int8_t*>(from));
}

HWY_INLINE void stream_line(const std::byte* from, std::byte* to) {
  for (Index i = 0; i < line_bytes; i += line_step) {
    hn::Stream(load_part(from + i), LineTag{}, reinterpret_cast<std::int8_t*>(to + i));
  }
}

/// The line that the carry began, and the row at `from` completes.
HWY_INLINE void stream_joined(const Carry& carry, const std::byte* from) {
  const LineTag tag;
  const Index held = past_line(carry.end);
  const std::byte* const earlier = reinterpret_cast<const std::byte*>(&carry) + line_bytes - held;
  for (Index i = 0; i < line_bytes; i += line_step) {
    const auto is_held = hn::Lt(hn::Iota(tag, 0), hn::Set(tag, static_cast<std::int8_t>(held - i)));
    hn::Stream(hn::IfThenElse(is_held, load_part(earlier + i), load_part(from - held + i)), tag,
               reinterpret_cast<std::int8_t*>(carry.end - held + i));
  }
}

HWY_INLINE void write_alone(const Carry& carry) {
  const Index held = past_line(carry.end);
  if (held > 0) copy_short(carry.last_bytes.data() + line_bytes - held, carry.end - held, held);
}

inline void stream_lines(const Job& job, Index bytes) {
  Prefetcher next(job.ahead, std::ssize(job.spots) * (bytes / line_bytes));
  for (const Offset spot : job.spots) {
    const std::byte* const from = job.from + spot.from;
    std::byte* const to = job.to + spot.to;
    for (Index done = 0; done < bytes; done += line_bytes) {
      next.fetch();
      stream_line(from + done, to + done);
    }
  }
}

inline void stream_rows(const Job& shared_job, Index bytes, Carry* carries) {
  if (carries == nullptr) return stream_lines(shared_job, bytes);
  const Job job = shared_job;  // A copy can stay in registers.
  const Index rows = std::ssize(job.spots);
  Prefetcher next(job.ahead, rows * (bytes / line_bytes + 1));
  // A store that waited for its line would hold up all the stores behind it.
  const auto fetch_broken_lines = [&](Index row) {
    std::byte* const to = job.to + job.spots[row].to;
    if (carries[row].end == to) return;
    if (carries[row].end != nullptr) __builtin_prefetch(carries[row].end);
    if (past_line(to) > 0) __builtin_prefetch(to);
  };
  for (Index row = 0; row < std::min(rows, rows_ahead); ++row) fetch_broken_lines(row);

  for (Index row = 0; row < rows; ++row) {
    if (row + rows_ahead < rows) fetch_broken_lines(row + rows_ahead);
    const std::byte* const from = job.from + job.spots[row].from;
    std::byte* const to = job.to + job.spots[row].to;
    Carry& carry = carries[row];
    Index done = -past_line(to) & (line_bytes - 1);
    next.fetch();
    if (carry.end == to) {
      stream_joined(carry, from);
    } else {
      write_alone(carry);
      copy_short(from, to, done);
    }
    for (; done + line_bytes <= bytes; done += line_bytes) {
      next.fetch();
      stream_line(from + done, to + done);
    }
  }
  // Afterwards, so that ordinary stores do not come between the streamed ones.
  for (Index row = 0; row < rows; ++row) {
    const Offset spot = job.spots[row];
    std::byte* const end = job.to + spot.to + bytes;
    copy_fixed<line_bytes>(job.from + spot.from + bytes - line_bytes,
                           carries[row].last_bytes.data());
    carries[row].end = past_line(end) > 0 ? end : nullptr;
  }
}

inline void finish_streams(std::span<Carry> carries) {
  for (std::size_t i = 0; i < carries.size(); ++i) {
    if (i + rows_ahead < carries.size()) __builtin_prefetch(carries[i + rows_ahead].end);
    write_alone(carries[i]);
    carries[i].end = nullptr;
  }
  hwy::FlushStream();
}

#endif

}  // namespace diatile::detail::cpu::tiles::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
