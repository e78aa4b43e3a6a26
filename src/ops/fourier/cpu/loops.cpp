#include "ops/fourier/cpu/loops.hpp"

#include <algorithm>
#include <array>

#include "core/arithmetic.hpp"
#include "cpu/simd.hpp"
#include "ops/fourier/polynomial.hpp"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/fourier/cpu/loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/fourier/cpu/gridding-inl.hpp"
#include "ops/fourier/cpu/waves-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace diatile::detail::fourier::HWY_NAMESPACE {
namespace {

// Flattened, so that a pass's fused products and roundings become single instructions.
template <class Body>
HWY_FLATTEN void run_body(const Body& shared, Index columns, Index first, Index end) {
  const Body body = shared;
  for (Index row = first / columns; row * columns < end; ++row) {
    const Index stop = std::min(columns, end - row * columns);
    for (Index column = std::max<Index>(first - row * columns, 0); column < stop; ++column) {
      body(row, column);
    }
  }
}

void run_pass(const Pass& pass, Index columns, Index first, Index end) {
  std::visit([&](const auto& body) { run_body(body, columns, first, end); }, pass);
}

int unit_width() {
#if HWY_ARCH_X86
  // The first Zen takes 256 bits in two halves.
  if (__builtin_cpu_is("znver1")) return std::min(lane_count, 2);
#endif
  return lane_count;
}

Loops find_loops() { return {run_pass, add_waves, spread, add_patch, interpolate, unit_width()}; }

}  // namespace
}  // namespace diatile::detail::fourier::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace diatile::detail::fourier {

HWY_EXPORT(find_loops);

Loops loops() { return HWY_DYNAMIC_DISPATCH(find_loops)(); }

}  // namespace diatile::detail::fourier
#endif
