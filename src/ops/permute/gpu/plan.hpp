// Which kernel moves an array on a GPU.
#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "cuda/limits.hpp"
#include "ops/permute/gpu/box.hpp"
#include "ops/permute/problem.hpp"

namespace diatile::detail::gpu {

/// The method `copy`.
struct PlainCopy {
  Index bytes;
};

/// The method `tiles`: a batch of row-major matrices to transpose. Strides count elements.
struct Matrices {
  const std::byte* from;
  std::byte* to;
  int element_bytes;  ///< 4, 8 or 16.
  Index rows, columns;
  Index from_stride, to_stride;
  Permutation::Axis batch;
};

struct TileShape {
  int rows, columns, threads;
};

/// The fastest of those tried on an H100.
constexpr TileShape tile_shape(int element_bytes) {
  return element_bytes == 4 ? TileShape{64, 64, 512} : TileShape{32, 32, 256};
}

/// A BoxPlan is the method `runs`, which can do any problem.
using MovePlan = std::variant<PlainCopy, Matrices, BoxPlan>;

/// `forced` names a method, which is taken if it can do the problem.
MovePlan plan_move(const Permutation& permutation, const cuda::Limits& limits,
                   std::string_view forced = {}, BoxRules rules = {});

BoxPlan plan_swap(const Squares& squares, const cuda::Limits& limits, BoxRules rules = {});

std::string_view method_name(const MovePlan& plan);
std::string to_string(const MovePlan& plan);

}  // namespace diatile::detail::gpu
