// The loops that move a tile into a buffer and out of it, chosen for this machine at run time.
// They follow tables of offsets, so that a few of them serve every shape.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "ops/permute/cpu/grid.hpp"
#include "ops/permute/cpu/prefetch.hpp"

namespace diatile::detail::cpu::tiles {

/// The span of a shuffle. Wider vectors only shuffle within such parts.
inline constexpr Index chunk_bytes = 16;
/// What is stored at once.
inline constexpr Index vector_bytes = 2 * chunk_bytes;
/// Shuffles work on this many spots at once.
inline constexpr Index spots_in_group = 4;

/// The sides of the squares that are transposed in registers. For other sizes than 4 and 8 bytes,
/// a larger one is no faster.
constexpr Index small_side(Index element_bytes) {
  return element_bytes < 4 ? chunk_bytes / element_bytes : 4;
}
constexpr Index large_side(Index element_bytes) {
  return element_bytes == 4 || element_bytes == 8 ? 8 : small_side(element_bytes);
}

/// Calls `body.operator()<Size>()` with an element's size in bytes.
template <class Body>
void dispatch_size(int bytes, Body body) {
  if (bytes == 1) return body.template operator()<1>();
  if (bytes == 2) return body.template operator()<2>();
  if (bytes == 4) return body.template operator()<4>();
  if (bytes == 8) return body.template operator()<8>();
  body.template operator()<16>();
}

struct Row {
  Axis axis;
  int element_bytes;

  [[nodiscard]] bool is_contiguous() const {
    return axis.from == element_bytes && axis.to == element_bytes;
  }
  [[nodiscard]] Index bytes() const { return axis.extent * element_bytes; }
};

/// Entry k has the offsets of the input's row k and the output's row k.
using Square = std::array<Offset, large_side(1)>;

/// The bytes that one chunk of the input gives to one vector of the output.
struct Shuffle {
  static constexpr std::uint8_t nothing = 0x80;

  std::array<std::uint8_t, vector_bytes> picks;
  Offset offset;
  bool completes;  ///< Whether it is the last for its vector.
};

/// The end of a row that stopped inside a cache line. It waits for the row that goes on from there,
/// since only whole lines can be written past the cache.
struct Carry {
  std::array<std::byte, line_bytes> last_bytes;
  std::byte* end = nullptr;  ///< Null if nothing waits.
};

/// A kernel does the same thing at each spot.
struct Job {
  const std::byte* from;
  std::byte* to;
  std::span<const Offset> spots;
  Ahead ahead;
};

struct Kernels {
  void (*copy_rows)(const Job& job, Row row);
  void (*scale)(std::byte* data, Index bytes, const Scaling& scaling);

  // The rest are null on a processor without vectors.
  void (*transpose)(const Job& job, std::span<const Square> squares, Index side, int element_bytes);
  /// `vectors` counts the shuffles that complete one.
  void (*shuffle)(const Job& job, std::span<const Shuffle> shuffles, Index vectors);
  /// Rows of at least a line. It reads up to a line before `job.from`, and past the spots' carries.
  /// Without carries, the rows must be whole lines.
  void (*stream_rows)(const Job& job, Index bytes, Carry* carries);
  /// Writes what waits, and orders all that was streamed before any later store.
  void (*finish_streams)(std::span<Carry> carries);
};

const Kernels& kernels();

}  // namespace diatile::detail::cpu::tiles
