#include "ops/permute/cpu/kernels.hpp"

#include "core/arithmetic.hpp"
#include "cpu/simd.hpp"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/permute/cpu/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/permute/cpu/rows-inl.hpp"
#include "ops/permute/cpu/scale-inl.hpp"
#include "ops/permute/cpu/shuffle-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace diatile::detail::cpu::tiles::HWY_NAMESPACE {
namespace {

const Kernels* find_kernels() {
#if DIATILE_HAS_VECTORS
  static constexpr Kernels all{copy_rows, scale, transpose, shuffle, stream_rows, finish_streams};
#else
  static constexpr Kernels all{copy_rows, scale, nullptr, nullptr, nullptr, nullptr};
#endif
  return &all;
}

}  // namespace
}  // namespace diatile::detail::cpu::tiles::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace diatile::detail::cpu::tiles {

HWY_EXPORT(find_kernels);

const Kernels& kernels() { return *HWY_DYNAMIC_DISPATCH(find_kernels)(); }

}  // namespace diatile::detail::cpu::tiles
#endif
