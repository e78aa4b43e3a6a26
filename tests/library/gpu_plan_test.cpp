// Plans for GPUs are pure host code, so these run on every machine.
#include <gtest/gtest.h>

#include <map>
#include <set>
#include <tuple>

#include "core/backend.hpp"
#include "harness/case.hpp"
#include "harness/gpus.hpp"
#include "harness/products.hpp"
#include "ops/product/gpu/plan.hpp"
#include "ops/product/gpu/split_layout.hpp"

namespace diatile::detail::gpu {
namespace {

using test::adb_of;
using test::gram_of;

using test::blackwell;
using test::hopper;
using test::turing;

Method chosen(const Product& product, const cuda::Limits& limits = hopper) {
  return choose_plan(product, {limits, 256 * mib}).method;
}

TEST(TileSchedule, VisitsEachNeededTileOnce) {
  for (const auto& [rows, columns, part] :
       {std::tuple{16, 16, Part::full}, std::tuple{8, 32, Part::full},
        std::tuple{16, 16, Part::lower}, std::tuple{32, 16, Part::lower}}) {
    for (const Index m : {1, 16, 17, 47, 130, 400}) {
      for (const Index n : {1, 16, 33, 49, 130, 400}) {
        Product p = adb_of(f64, m, n, 100, 2);
        p.part = part;
        std::set<std::pair<Index, Index>> needed;
        for (Index i = 0; i < round_up(m, rows); i += 8) {
          for (Index j = 0; j < n && (part == Part::full || j <= i); j += 8) {
            needed.emplace(i / rows, j / columns);
          }
        }
        const Schedule schedule = Schedule(p, rows, columns).with_slabs(3);
        ASSERT_EQ(schedule.items, std::ssize(needed) * 2 * 3) << m << "×" << n;
        std::set<std::array<std::uint32_t, 4>> seen;
        for (std::uint32_t index = 0; index < schedule.items; ++index) {
          const auto [member, slab, row, column] = schedule.item(index);
          ASSERT_TRUE(member < 2 && slab < 3 && needed.contains({row, column})) << m << "×" << n;
          ASSERT_TRUE(seen.insert({member, slab, row, column}).second) << m << "×" << n;
        }
      }
    }
  }
}

TEST(TileSchedule, FindsRowsOfATriangleBeyondFloatPrecision) {
  const Schedule schedule(gram_of(f32, 1, Index{60'000} * 16), 16, 16);
  for (std::uint32_t row = 8; row < 60'000; row += 8) {
    const auto start = static_cast<std::uint32_t>(Index{row} * (row + 1) / 2);
    ASSERT_EQ(schedule.item(start).tile_row, row);
    ASSERT_EQ(schedule.item(start).tile_column, 0);
    ASSERT_EQ(schedule.item(start - 1).tile_column, row - 1);
  }
}

TEST(Panels, CoverEveryTermOnceWithinTheBudget) {
  for (const Part part : {Part::full, Part::lower}) {
    Product p = adb_of(f32, 1100, 700, 3000, 2);
    p.part = part;
    const auto bytes = [](const Product& q) { return SplitBuffers(q, 1, nullptr).bytes; };
    const auto panels = fit_panels(p, mib, bytes);
    if (!panels) FAIL() << "no panels fit";
    std::map<Index, Index> terms;  // By the offset of a panel's corner of c.
    Index entries = 0;
    panels->for_each(p, [&](const Product& q) {
      EXPECT_LE(bytes(q), mib);
      Index& done = terms[q.c.data - p.c.data];
      EXPECT_EQ(q.beta, done == 0 ? 0.0 : 1.0);
      for (Index row = 0; done == 0 && row < q.m; ++row) {
        entries += q.part == Part::full ? q.n : std::min(q.n, row + 1);
      }
      done += q.k;
    });
    for (const auto& [corner, done] : terms) EXPECT_EQ(done, p.k);
    EXPECT_EQ(entries, 2 * (part == Part::full ? 1100 * 700 : 700 * 701 / 2 + 400 * 700));
  }
}

TEST(Panels, AnOddNumberOfDoublesNeverReachesGemmInAlignedRows) {
  for (const Index m : {20, 1474}) {
    for (const Index row_stride : {249, 256}) {
      Product p = adb_of(f64, m, 249, 36'810);
      p.a = {p.a.data, 0, 1, m};
      p.b.k_stride = row_stride;
      p.c = {p.c.data, 0, 1, m};
      for (const Product& given : {p, p.transposed()}) {
        auto panel = BlasPanel::of(given);
        if (!panel) FAIL() << "cuBLAS cannot write c";
        panel->place(p.c.data + 1024 * mib);
        EXPECT_EQ(panel->gemm().b.leading, 249) << m << ", " << row_stride;
      }
    }
  }
}

TEST(KernelPlan, FitsTheDeviceAndTheWorkspace) {
  support::Random random = test::test_random();
  const auto size = [&](int bits) {
    return random.between(1, Index{1} << random.between(0, bits));
  };
  for (int trial = 0; trial < 1500; ++trial) {
    const DType type = random.one_of({f32, f64, c64, c128});
    Product p = random.chance(0.4) ? gram_of(type, size(24), size(13))
                                   : adb_of(type, size(14), size(14), size(20), size(6));
    if (random.chance(0.5)) std::swap(p.b.outer_stride, p.b.k_stride);
    if (p.is_gram()) p.a = p.b;
    Environment environment{random.one_of({hopper, hopper, turing, blackwell}),
                            random.one_of({mib, 7 * mib + 3, 256 * mib})};
    environment.forced = static_cast<Method>(random.between(0, method_names.size() - 1));
    const Plan plan = choose_plan(p, environment);
    SCOPED_TRACE(to_string(plan));
    ASSERT_LE(plan.workspace, environment.workspace_limit);
    ASSERT_LE(plan.staging.shared_bytes(), environment.limits.shared_per_block);
    ASSERT_TRUE(plan.staging.depth == 0 || plan.staging.stages >= 2);
    ASSERT_TRUE(environment.limits.architecture == 90 || plan.method == Method::portable ||
                plan.method == Method::cublas);
    if (plan.method == Method::split_fp16) {
      ASSERT_GE(repair_plan(plan.panels.first_of(p), 1, hopper).staging.stages, 2);
    }
  }
}

TEST(KernelPlan, ARecalledPlanIsTheOneThatASearchFinds) {
  support::Random random = test::test_random();
  // So few kinds that many come again while they are remembered.
  for (int trial = 0; trial < 3000; ++trial) {
    const Index k = 64 << (trial / 300);
    Product p = random.chance(0.5) ? gram_of(f32, k, 200) : adb_of(f32, 3000, 200, k);
    p.b.data += random.one_of({0, 4, 4096});
    if (p.is_gram()) p.a = p.b;
    if (random.chance(0.2)) p.d = {};
    Environment environment{hopper, random.one_of({mib, 256 * mib})};
    if (random.chance(0.3)) environment.forced = Method::block_64;
    const Plan recalled = recall_plan(p, environment);
    const Plan found = choose_plan(p, environment);
    ASSERT_EQ(to_string(recalled), to_string(found));
    ASSERT_EQ(recalled.staging.b.chunk, found.staging.b.chunk);
  }
}

TEST(KernelPlan, FusesWhereFusingWins) {
  EXPECT_EQ(chosen(gram_of(f32, 10'000'000, 16)), Method::gram_slabs);
  EXPECT_EQ(chosen(gram_of(f64, 2'000'000, 128)), Method::gram_slabs);
  EXPECT_EQ(chosen(adb_of(f64, 64, 64, 2'000'000)), Method::block_64);
  EXPECT_EQ(chosen(adb_of(f32, 16, 16, 16, 100'000)), Method::warp_16);
  EXPECT_EQ(chosen(adb_of(f32, 8192, 8192, 8192)), Method::split_fp16);
  EXPECT_EQ(chosen(gram_of(c64, 50'000, 4096)), Method::split_fp16);
  EXPECT_EQ(chosen(gram_of(f64, 500'000, 512)), Method::gram_stairs);
  EXPECT_EQ(chosen(gram_of(f64, 50'000, 4096)), Method::cublas);
  EXPECT_EQ(chosen(adb_of(f64, 4096, 4096, 4096)), Method::cublas);
}

TEST(KernelPlan, FewTermsOnRaggedRowsAreStoredInRuns) {
  for (const Product& p : {gram_of(f32, 3, 2005, 58), gram_of(f64, 5, 15'235),
                           gram_of(c64, 2, 7169, 4), gram_of(c128, 9, 5333)}) {
    EXPECT_EQ(chosen(p), Method::short_sums);
    EXPECT_EQ(chosen(p.transposed()), Method::short_sums);
  }
}

TEST(KernelPlan, FewTermsOfALargeGramMatrixAreStoredInRuns) {
  for (const DType type : {f32, f64, c64, c128}) {
    EXPECT_EQ(chosen(gram_of(type, 4, 16'384)), Method::short_sums) << to_string(type);
  }
}

TEST(KernelPlan, ManyTinyGramMatricesTakeAWarpEach) {
  EXPECT_EQ(chosen(gram_of(f64, 65, 2, 40'633)), Method::warp_16);
  EXPECT_EQ(chosen(gram_of(f32, 57, 7, 11'453)), Method::warp_16);
}

TEST(KernelPlan, ShortSumsNeedWholeEntriesAligned) {
  Product p = gram_of(c128, 9, 5333);
  p.c.data += 8;
  EXPECT_NE(choose_plan(p, {hopper, 256 * mib, true, Method::short_sums}).method,
            Method::short_sums);
}

TEST(KernelPlan, ForcedPtxRulesOutHoppersKernels) {
  cuda::Limits limits = hopper;
  limits.is_ptx_forced = true;
  for (const Product& p :
       {adb_of(f32, 40, 24, 136), gram_of(f64, 4'000'000, 50), adb_of(f32, 8192, 8192, 8192)}) {
    const Method method = chosen(p, limits);
    EXPECT_TRUE(method == Method::portable || method == Method::cublas);
  }
}

TEST(KernelPlan, SmallProductsTakeOneLaunchAndNoWorkspace) {
  for (const Product& p : {gram_of(f32, 32, 16), gram_of(f32, 1000, 32), gram_of(f64, 2000, 16),
                           adb_of(f32, 32, 32, 200), adb_of(f64, 64, 64, 64)}) {
    const Plan plan = choose_plan(p, {hopper, 256 * mib});
    EXPECT_EQ(plan.workspace, 0) << to_string(plan);
  }
}

TEST(KernelPlan, OtherDevicesUseCublasIfItIsThere) {
  const Product large = adb_of(f32, 4096, 4096, 4096);
  EXPECT_EQ(chosen(large, turing), Method::cublas);
  EXPECT_EQ(chosen(gram_of(f32, 50'000, 4096), blackwell), Method::cublas);
  EXPECT_EQ(choose_plan(large, {turing, 256 * mib, false}).method, Method::portable);
}

TEST(KernelPlan, LongSumsOfDoublesAreCutAsCublasCutsThem) {
  for (const Method method : {Method::warp_16, Method::warp_32, Method::block_64}) {
    const Plan plan = choose_plan(adb_of(f64, 300, 260, 5000), {hopper, 256 * mib, true, method});
    EXPECT_GE(plan.schedule.slabs, 3) << to_string(plan);
  }
}

// On an H200, cuBLAS cuts each of these, though c nearly fills the GPU.
TEST(KernelPlan, LongSumsAreCutForALargeResultToo) {
  const Environment forced{hopper, 256 * mib, true, Method::block_64};
  EXPECT_GE(choose_plan(adb_of(f64, 2880, 1024, 6080), forced).schedule.slabs, 3);
  EXPECT_GE(choose_plan(adb_of(f64, 1310, 1314, 7014), forced).schedule.slabs, 3);
  EXPECT_GE(choose_plan(adb_of(c128, 5918, 274, 1522), forced).schedule.slabs, 2);
}

TEST(KernelPlan, ShortSumsAreLeftWholeAsCublasLeavesThem) {
  const Environment forced{hopper, 256 * mib, true, Method::block_64};
  EXPECT_EQ(choose_plan(gram_of(f64, 246, 1246), forced).schedule.slabs, 1);
}

TEST(KernelPlan, SyrkxIsLeftOutWhereGemmWouldCutTheSum) {
  const Environment forced{hopper, 256 * mib, true, Method::cublas};
  EXPECT_EQ(choose_plan(gram_of(f32, 300, 260), forced).panels.terms, 0);
  EXPECT_GT(choose_plan(gram_of(f32, 300, 1301), forced).panels.terms, 0);
}

TEST(KernelPlan, OnlyOneGemmOfAllTermsIsTrustedToCutThem) {
  for (const cuda::Limits& limits : {hopper, blackwell}) {
    const auto panels = [&](const Product& p) {
      const Index terms = choose_plan(p, {limits, 256 * mib, true, Method::cublas}).panels.terms;
      return terms == 0 ? 0 : ceil_div(p.k, terms);
    };
    EXPECT_EQ(panels(adb_of(f64, 546, 224, 100'000)), 1);
    EXPECT_EQ(panels(adb_of(f64, 546, 224, 188'494)), 8);
    EXPECT_EQ(panels(adb_of(f64, 8, 8, 4'000'000)), 8);
    EXPECT_EQ(panels(adb_of(f64, 8, 8, 4'000'000, 9)), 2);
    EXPECT_GE(panels(gram_of(f64, 12'000, 1500)), 4);
  }
}

TEST(KernelPlan, FewLongSumsInABatchAreNotLeftToCublas) {
  for (const DType type : {f32, f64, c64, c128}) {
    EXPECT_NE(chosen(adb_of(type, 3, 2, 2'257'809, 11)), Method::cublas) << to_string(type);
    EXPECT_NE(chosen(adb_of(type, 58, 3, 222'025, 6)), Method::cublas) << to_string(type);
  }
}

TEST(KernelPlan, PrintsItself) {
  const Plan plan = choose_plan(gram_of(f64, 4'000'000, 50), {hopper, 256 * mib});
  EXPECT_TRUE(to_string(plan).starts_with("gram-slabs, 1 tiles of 56×56 in 132 slabs"))
      << to_string(plan);
}

}  // namespace
}  // namespace diatile::detail::gpu
