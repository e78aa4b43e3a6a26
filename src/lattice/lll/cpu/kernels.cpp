#include "lattice/lll/cpu/kernels.hpp"

#include "cpu/simd.hpp"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lattice/lll/cpu/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "lattice/lll/cpu/sweeps-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace diatile::detail::lattice::HWY_NAMESPACE {
namespace {

BlockOutcome reduce(Block& block, double delta, int depth) {
  return Sweeper(block, delta).run(depth);
}

const Kernels* find_kernels() {
  static constexpr Kernels table{
      reduce,           reflect,        dot,        add_multiple, carry,
      largest,          split_integers, raise_bits, add_scaled,   butterflies<false>,
      butterflies<true>};
  return &table;
}

}  // namespace
}  // namespace diatile::detail::lattice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace diatile::detail::lattice {

HWY_EXPORT(find_kernels);

const Kernels& kernels() { return *HWY_DYNAMIC_DISPATCH(find_kernels)(); }

}  // namespace diatile::detail::lattice
#endif
