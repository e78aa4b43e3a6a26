// How the CPU will move an array: a pure function of the problem and the machine's limits.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/arithmetic.hpp"
#include "ops/permute/cpu/grid.hpp"
#include "ops/permute/problem.hpp"

namespace diatile::detail::cpu::tiles {

enum class Method : std::uint8_t {
  elements,  ///< Plain loops, with nothing to set up.
  tiles,     ///< Through a buffer in the cache, while the next tile is fetched.
};

/// Backend::forced_method takes these names. Each can do any problem.
inline constexpr std::array<std::string_view, 2> method_names{"elements", "tiles"};

constexpr std::string_view name_of(Method method) {
  return method_names.at(static_cast<std::size_t>(method));
}

struct Limits {
  int threads = 1;
  /// Less than this takes no longer than waking a thread.
  Index bytes_for_thread = 256 * kib;
  /// An output of this size would not stay in the cache, so it is written past it.
  Index streamed_bytes = 4 * mib;

  [[nodiscard]] int workers_for(Index bytes) const;
};

struct Plan {
  Method method = Method::elements;
  int workers = 1;
  bool streams = false;
  Grid grid{};  ///< Only for `tiles`.
};

/// `forced` names a method, which is then used.
Plan make_plan(const Permutation& permutation, const Limits& limits, std::string_view forced = {});

/// For any work on the elements of two arrays. `preferred` is the method unless another is forced.
Plan make_plan(std::span<const Axis> axes, int element_bytes, Method preferred,
               const Limits& limits, std::string_view forced);

/// One line, such as "tiles: 2 workers, 80×512 tiles, 8 across a panel, streamed".
std::string to_string(const Plan& plan);

void run(const Permutation& permutation, const Plan& plan);

}  // namespace diatile::detail::cpu::tiles
