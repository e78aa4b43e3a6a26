// How tiles of a, b and d are laid out in shared memory, and in what pieces they are copied there.
// All of it is chosen at run time, so that one kernel serves every stride and alignment.
#pragma once

#include "ops/product/gpu/schedule.hpp"

namespace diatile::detail::gpu {

inline constexpr int loading_threads = 128;

/// A tile keeps the order that it has in global memory: lines along its nearest axis, each copied
/// in chunks. Everything here counts bytes.
struct StagedTile {
  bool along_k = false;  ///< Lines run along k rather than along the outer axis.
  bool flat = false;     ///< The lines touch, and are copied as one.
  int element = 0;
  int chunk = 0;       ///< 4, 8 or 16.
  int lane_shift = 0;  ///< log₂ of the threads that share a line.
  Index chunk_stride = 0;
  Index line_stride = 0;
  Index batch_stride = 0;
  Index outer_stride = 0;
  Index k_stride = 0;
  int pitch = 0;   ///< Between lines in shared memory.
  int offset = 0;  ///< Of the first slot in shared memory.
  int slot_bytes = 0;
  /// Every item reads the same strip, so it is loaded once, with a slot for each step along k.
  bool resident = false;

  [[nodiscard]] constexpr int shared_outer_stride() const { return along_k ? pitch : element; }
  [[nodiscard]] constexpr int shared_k_stride() const { return along_k ? element : pitch; }
};

struct Staging {
  StagedTile a, b, d;
  int depth = 0;  ///< Terms of the sum in one stage.
  int stages = 0;
  int barriers = 0;  ///< Their offset, after all the tiles.

  [[nodiscard]] constexpr int shared_bytes() const { return barriers + 16 * stages; }
};

/// False only for complex numbers that are neither adjacent nor aligned to their size.
bool can_stage(const Product& product);

/// As many stages as `shared_bytes` holds. With `gram`, a is not staged.
Staging plan_staging(const Product& product, const Schedule& schedule, int depth, int shared_bytes,
                     bool gram = false);

}  // namespace diatile::detail::gpu
