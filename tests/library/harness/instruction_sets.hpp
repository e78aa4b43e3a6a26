#pragma once

#include <gtest/gtest.h>

#include <cstdint>

#include "cpu/simd.hpp"

// After cpu/simd.hpp, which chooses the targets.
#include <hwy/targets.h>

namespace diatile::test {

/// Runs `body` with each instruction set that is built and that this processor has, the best first.
template <class Body>
void with_each_instruction_set(Body body) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    SCOPED_TRACE(detail::cpu::simd_name());
    body();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace diatile::test
