// What the readers find in a file.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "diatile/kernels.hpp"
#include "inspect/arch.hpp"
#include "io/messages.hpp"

namespace diatile::inspect {

/// A kernel in one cubin or one piece of PTX.
struct Entry {
  std::string symbol;  ///< The file's own bytes.
  bool is_local = false;

  std::optional<int> registers, spill_instructions, barriers;
  std::optional<std::int64_t> shared_bytes, stack_bytes;
  /// Whether a later compilation or link can raise them.
  bool registers_may_grow = false, shared_may_grow = false;
  int register_limit = most_registers;
  /// Whether it calls a function that was compiled on its own, whose registers it cannot bound.
  bool calls_functions = false;

  std::optional<std::int64_t> launch_bounds;
  std::optional<Dim3> required_block, cluster;
  bool needs_cluster = false;
  bool grid_counts_clusters = false;  ///< As with __block_size__.
};

/// A cubin, or a piece of PTX.
struct Image {
  Arch arch;
  bool is_relocatable = false;
  bool is_spent = false;  ///< A device link has used it, and its result runs instead.
  std::vector<Entry> kernels = {};
};

/// Images of which a GPU loads one: a fatbin, or a lone image.
struct Module {
  std::string object;
  std::vector<Image> images;
};

/// Receives a file's modules one at a time, so that a large library is never held whole.
struct Visitor {
  std::function<void(Module)> module;
  io::Warn warn;
};

/// Saturates, since the sides come from a file or a user.
inline std::int64_t volume(const Dim3& sides) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(sides.x, sides.y, &product) ||
      __builtin_mul_overflow(product, sides.z, &product)) {
    return INT64_MAX;
  }
  return product;
}

Image read_cubin(std::string_view bytes);
bool is_ptx(std::string_view text);
Image read_ptx(std::string_view text);

}  // namespace diatile::inspect
