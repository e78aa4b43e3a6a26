// Estimates of time, good only for comparing plans.
#pragma once

#include "cuda/limits.hpp"
#include "ops/product/gpu/methods.hpp"
#include "ops/product/gpu/schedule.hpp"

namespace diatile::detail::gpu {

/// The items of a method that one multiprocessor works on at once.
constexpr int resident_items(Method method) {
  if (method == Method::warp_16) return 24;
  if (method == Method::warp_32) return 12;
  if (method == Method::portable) return 4;
  return method == Method::block_64 ? 2 : 1;
}

class Cost {
 public:
  Cost(const Product& product, Method method, const cuda::Limits& limits)
      : p_(product), method_(method), limits_(limits) {}

  /// A kernel of ours on these tiles, with the passes that it needs.
  [[nodiscard]] double of_tiles(const Schedule& schedule) const;
  /// cuBLAS, after copies of that many bytes.
  [[nodiscard]] double of_gemm(Index copied_bytes) const;
  [[nodiscard]] double of_mirror() const;
  /// No plan of the method is estimated under this.
  [[nodiscard]] double least() const;

  [[nodiscard]] bool is_memory_bound(const Schedule& schedule) const;

 private:
  [[nodiscard]] double moving(double bytes) const;
  [[nodiscard]] double operand_bytes() const;
  [[nodiscard]] double output_bytes() const;
  [[nodiscard]] double summing(const Schedule& schedule) const;

  const Product& p_;
  Method method_;
  const cuda::Limits& limits_;
};

}  // namespace diatile::detail::gpu
