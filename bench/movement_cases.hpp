// The cases of transpose, permute, transpose_in_place and ratios.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "diatile/view.hpp"

namespace diatile::bench {

/// Of the speed of a plain copy. Zero stands for none.
struct Shares {
  double bar = 0;
  double goal = 0;
};

/// Every array is row-major without gaps.
struct Movement {
  enum class Call : std::uint8_t { transpose, permute, in_place, ratios };

  std::string name;
  Call call = Call::transpose;
  DType type = f32;
  Extents shape;
  Extents axes;  ///< For the other calls, those of a transposition.
  Shares targets;
  bool is_random = false;  ///< It is one of the standard random permutations.

  /// Of the input.
  [[nodiscard]] Index bytes() const;
  /// How often those are read or written. ratios also writes the transposed copy.
  [[nodiscard]] int passes() const { return call == Call::ratios ? 3 : 2; }
};

/// Reads "transpose:f32:100x200" or "permute:u8:4x5x6:axes=2,0,1". Gives nothing if the text starts
/// with no such call, and throws ValueError if the rest is wrong.
std::optional<Movement> parse_movement(const std::string& text);

std::vector<Movement> standard_movements(Device device);

/// For the random permutations together.
Shares median_targets(Device device);
Shares worst_targets(Device device);

}  // namespace diatile::bench
