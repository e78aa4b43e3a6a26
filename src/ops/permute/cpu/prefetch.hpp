// The cache lines of the next tile. Kernels ask for them one by one while they move this tile, so
// that memory is never idle.
#pragma once

#include <cstddef>
#include <span>

#include "diatile/view.hpp"

namespace diatile::detail::cpu::tiles {

struct Ahead {
  /// Those from `first` up to `end` of so many equal parts.
  [[nodiscard]] Ahead share(std::size_t first, std::size_t end, std::size_t parts) const {
    return {base, lines.first(lines.size() * end / parts).subspan(lines.size() * first / parts)};
  }
  [[nodiscard]] Ahead share(std::size_t part, std::size_t parts) const {
    return share(part, part + 1, parts);
  }

  const std::byte* base = nullptr;
  std::span<const Index> lines;  ///< Offsets from `base`.
};

/// Spreads the lines over at most `calls` calls of `fetch`.
class Prefetcher {
 public:
  Prefetcher(const Ahead& ahead, Index calls) {
    if (ahead.lines.empty() || calls == 0) return;
    base_ = ahead.base;
    lines_ = ahead.lines.data();
    pace_ = (std::ssize(ahead.lines) << fraction_bits) / calls;
  }

  void fetch() {
    __builtin_prefetch(base_ + lines_[position_ >> fraction_bits]);
    position_ += pace_;
  }

 private:
  static constexpr int fraction_bits = 24;
  static constexpr Index no_offset = 0;

  const std::byte* base_ = reinterpret_cast<const std::byte*>(&no_offset);
  const Index* lines_ = &no_offset;
  Index position_ = 0;
  Index pace_ = 0;
};

}  // namespace diatile::detail::cpu::tiles
