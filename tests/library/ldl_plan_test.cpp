// The panels of a pivoted factorisation, on GPUs that are not here.
#include <gtest/gtest.h>

#include "harness/gpus.hpp"
#include "ops/ldl/gpu/plan.hpp"

namespace diatile::test {
namespace {

using detail::ldl::PanelPlan;
using detail::ldl::plan_panel;

void expect_panel_fits(const detail::cuda::Limits& limits, int bytes, Index count, Index rows) {
  const PanelPlan plan = plan_panel(limits, bytes, count, rows);
  SCOPED_TRACE(to_string(plan));
  EXPECT_GE(Index{plan.blocks} * plan.rows, rows);
  EXPECT_LT(Index{plan.blocks - 1} * plan.rows, rows);
  // Blocks that wait for each other must all be running.
  EXPECT_TRUE(plan.blocks == 1 || plan.blocks * count <= limits.multiprocessors);
  EXPECT_TRUE(!plan.is_in_shared || plan.elements() * bytes < limits.shared_per_block);
  EXPECT_TRUE(plan.depth <= plan.threads && plan.threads <= PanelPlan::most_threads);
  EXPECT_EQ(plan.threads % 32, 0);
  EXPECT_GE(plan.width(), 30);
}

TEST(GpuLdlPlan, EveryPanelFitsItsGpu) {
  for (const auto& limits : {turing, hopper, blackwell}) {
    for (const int bytes : {4, 8, 16}) {
      for (const Index count : {1, 3, 100, 5000}) {
        for (Index rows = 1; rows < 200'000; rows += 1 + rows / 3) {
          expect_panel_fits(limits, bytes, count, rows);
        }
      }
    }
  }
}

TEST(GpuLdlPlan, ALargePanelIsDeepAndInSharedMemory) {
  EXPECT_EQ(to_string(plan_panel(hopper, 8, 1, 16384)),
            "126 columns, 128 blocks of 128 rows and 128 threads, in shared memory");
}

}  // namespace
}  // namespace diatile::test
