#include "cpu/simd.hpp"

#include <hwy/targets.h>

#include <cstdint>

namespace diatile::detail::cpu {

std::string_view simd_name() {
  const std::int64_t usable = (hwy::SupportedTargets() & HWY_TARGETS) | HWY_STATIC_TARGET;
  const std::int64_t best = usable & -usable;
  if (best == HWY_AVX3) return "AVX-512";
  return best == HWY_SCALAR || best == HWY_EMU128 ? "scalar" : hwy::TargetName(best);
}

}  // namespace diatile::detail::cpu
