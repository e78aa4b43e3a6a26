// The SIMD instruction sets that kernels are built for. Include this before any Highway header.
#pragma once

#include <string_view>

// Each set costs build time, so x86 gets AVX-512, AVX2 and its baseline. Kernels keep vectors in
// arrays, which rules out the sets whose vectors have no fixed size.
#define HWY_DISABLED_TARGETS                                                                 \
  ((HWY_AVX3 - 1) | HWY_SSE4 | HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | \
   HWY_RVV)

// Whether the set being compiled is more than an imitation of vectors in plain C++.
#define DIATILE_HAS_VECTORS (HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128)

namespace diatile::detail::cpu {

/// The set that kernels use on this machine, such as "AVX2".
std::string_view simd_name();

}  // namespace diatile::detail::cpu
