// How far a box reaches along each axis.
#pragma once

#include "ops/permute/gpu/box.hpp"

namespace diatile::detail::gpu {

using Steps = std::array<int, max_axes>;

/// The axes along which one array's elements are evenly spaced, innermost first.
class Chain {
 public:
  Chain() = default;
  Chain(const Traffic& traffic, int array);

  /// A run covers the first `whole` axes of the chain, and then part or all of `last`.
  struct Reach {
    int whole, last, inner;
  };
  [[nodiscard]] Reach reach(const Traffic& traffic, const Steps& steps) const;

  /// The elements along the whole chain.
  [[nodiscard]] Index line_length(const Traffic& traffic) const;

  [[nodiscard]] int operator[](int link) const { return axes_[link]; }

 private:
  std::array<int, max_axes> axes_{};
  int size_ = 0;
};

using Chains = std::array<Chain, Traffic::max_arrays>;

/// The axes, from the closest together in an array to the furthest apart.
std::array<int, max_axes> axes_by_stride(const Traffic& traffic, int array);

Steps choose_steps(const Traffic& traffic, const Chains& chains, const BoxRules& rules);

}  // namespace diatile::detail::gpu
