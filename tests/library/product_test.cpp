// Properties of adb and gram, over shapes, layouts, types and options, under every method.
#include <algorithm>
#include <thread>

#include "harness/checker.hpp"
#include "harness/devices.hpp"
#include "harness/gpus.hpp"
#include "harness/products.hpp"
#include "ops/product/gpu/plan.hpp"

namespace diatile::test {
namespace {

using support::Random;

DIATILE_ON_EACH_DEVICE(Product);

Index near_tile_edge(Random& random, Index largest) {
  const auto edge = random.one_of<Index>({8, 16, 32, 50, 64, 128, 256});
  return std::min(edge, largest) + random.one_of<Index>({-1, 0, 0, 1});
}

// Small enough for compute-sanitizer.
TEST_P(Product, QuickTourOfMethodsAndTypes) {
  Random random = test_random();
  Checker checker(device());
  for (const DType type : floating_types) {
    for (const Operation operation : {Operation::adb, Operation::gram}) {
      checker.check(plain_case(random, operation, type, {40, 24, 136}));
      checker.check(varied_case(random, operation, type, {67, 35, 45}));
    }
    checker.check(varied_case(random, Operation::adb, type, {9, 17, 5, {3}}));
    checker.check(plain_case(random, Operation::gram, type, {0, 140, 20}));
  }
  checker.expect_every_method_ran();
}

TEST_P(Product, QuickGramOfEachCompiledWidth) {
  Random random = test_random();
  Checker checker(device());
  for (const DType type : {f32, f64}) {
    for (const Index blocks : detail::gpu::gram_widths) {
      checker.check(plain_case(random, Operation::gram, type, {0, 8 * blocks - 1, 70}));
    }
  }
}

// The portable kernel takes its large tiles only where there are many.
TEST_P(Product, QuickLargePortableTiles) {
  using namespace detail::gpu;
  Random random = test_random();
  Checker checker(device());
  for (const DType type : floating_types) {
    const Index side = type.is_complex() ? 310 : 490;
    const Plan plan = choose_plan(adb_of(type, side, side, 5), {hopper, 0, true, Method::portable});
    ASSERT_EQ(plan.schedule.tile_rows, portable_tile(type.is_complex()));
    checker.check(plain_case(random, Operation::adb, type, {side, side, 5}));
  }
}

// Each type has a kernel for up to eight terms, and one for more.
TEST_P(Product, QuickShortSums) {
  Random random = test_random();
  Checker checker(device());
  for (const DType type : floating_types) {
    for (const Index k : {8, 9}) {
      Case spec = plain_case(random, Operation::gram, type, {0, 67, k});
      checker.check(spec);
      spec.beta = 0.5;
      checker.check(spec);
    }
  }
}

TEST_P(Product, ShortSumsOverSeveralTiles) {
  Random random = test_random();
  Checker checker(device());
  const auto size = [&] { return random.between(60, 200); };
  for (int i = 0; i < 100; ++i) {
    checker.check(varied_case(random, {size(), size(), random.between(1, 20), {2}}));
  }
}

TEST_P(Product, PlainOperandsInEachOrder) {
  Random random = test_random();
  Checker checker(device());
  for (const DType type : floating_types) {
    for (unsigned orders = 0; orders < 8; ++orders) {
      for (const Operation operation : {Operation::adb, Operation::gram}) {
        if (operation == Operation::gram && orders >= 4) continue;
        const Shape shape = on_gpu() ? Shape{256, 128, 192} : Shape{96, 64, 80};
        Case spec = plain_case(random, operation, type, shape);
        spec.c.layout.column_major = (orders & 1U) != 0;
        spec.b.layout.column_major = (orders & 2U) != 0;
        spec.a.layout.column_major = (orders & 4U) != 0;
        checker.check(spec);
      }
    }
  }
}

TEST_P(Product, EmptyAndSingleLines) {
  Random random = test_random();
  Checker checker(device());
  for (const Index m : {0, 1, 2, 37}) {
    for (const Index n : {0, 1, 2, 131}) {
      for (const Index k : {0, 1, 2, 67}) {
        for (const Extents& batch : {Extents{}, Extents{}, Extents{0}, Extents{1}, Extents{3}}) {
          checker.check(varied_case(random, {m, n, k, batch}));
        }
      }
    }
  }
}

TEST_P(Product, Primes) {
  Random random = test_random();
  Checker checker(device());
  const auto prime = [&] { return random.one_of<Index>({2, 3, 5, 7, 13, 23, 31, 43, 61, 97}); };
  for (int i = 0; i < 300; ++i) checker.check(varied_case(random, {prime(), prime(), prime()}));
  checker.expect_every_method_ran();
}

TEST_P(Product, TileEdges) {
  Random random = test_random();
  Checker checker(device());
  const auto size = [&] { return near_tile_edge(random, 256); };
  for (int i = 0; i < 150; ++i) checker.check(varied_case(random, {size(), size(), size()}));
  checker.expect_every_method_ran();
}

TEST_P(Product, GramOfEveryWidth) {
  Random random = test_random();
  Checker checker(device());
  for (Index n = 1; n <= 136; ++n) {
    const DType type = floating_types.at(random.between(0, 3));
    checker.check(varied_case(random, Operation::gram, type, {n, n, random.between(1, 400)}));
  }
}

TEST_P(Product, LongSums) {
  Random random = test_random();
  Checker checker(device());
  for (int i = 0; i < (on_gpu() ? 40 : 20); ++i) {
    const Index m = random.chance(0.3) ? random.between(1, 7) : near_tile_edge(random, 64);
    const Index n = random.chance(0.3) ? random.between(1, 7) : near_tile_edge(random, 64);
    const Index longest = std::min<Index>(100'000, 30'000'000 / (n * std::max(m, n)));
    checker.check_repeatable(varied_case(random, {m, n, random.between(longest / 4, longest)}));
  }
}

TEST_P(Product, TallAndWide) {
  Random random = test_random();
  Checker checker(device());
  for (int i = 0; i < 12; ++i) {
    Shape shape{0, near_tile_edge(random, on_gpu() ? 32 : 16), near_tile_edge(random, 64)};
    shape.m = random.between(300'000, 600'000) / shape.n / (on_gpu() ? 1 : 4);
    if (i % 3 == 0) std::swap(shape.m, shape.n);
    checker.check(varied_case(random, Operation::adb, floating_types.at(i % 4), shape));
  }
}

// More tiles than a GPU has resident blocks or warps, so that each takes several.
TEST_P(Product, LargeBatches) {
  Random random = test_random();
  Checker checker(device());
  const Index shrink = on_gpu() ? 1 : 10;
  for (const DType type : floating_types) {
    checker.check(plain_case(random, Operation::adb, type, {16, 16, 16, {1201 / shrink}}));
    checker.check(varied_case(random, Operation::adb, type, {3, 2, 5, {70'001 / shrink}}));
    checker.check(varied_case(random, Operation::adb, type, {9, 7, 70, {1500 / shrink}}));
    checker.check(varied_case(random, Operation::gram, type, {5, 5, 19, {9001 / shrink}}));
    checker.check(varied_case(random, Operation::adb, type, {66, 5, 33, {450 / shrink}}));
  }
  for (const DType type : {f32, f64}) {
    checker.check(plain_case(random, Operation::adb, type, {64, 64, 64, {300 / shrink}}));
  }
}

TEST_P(Product, BroadcastBatches) {
  Random random = test_random();
  Checker checker(device());
  for (int i = 0; i < 150; ++i) {
    Shape shape{random.between(1, 34), random.between(1, 34), random.between(1, 40)};
    for (Index axes = random.between(1, 3); axes > 0; --axes) {
      shape.batch.push_back(random.between(1, 4));
    }
    checker.check(varied_case(random, shape));
  }
}

// Wide enough for SYRKX and HERKX.
TEST_P(Product, WideGram) {
  Random random = test_random();
  Checker checker(device());
  for (const DType type : floating_types) {
    for (int turn = 0; turn < 2; ++turn) {
      Case spec = plain_case(random, Operation::gram, type, {0, on_gpu() ? 1301 : 513, 9});
      spec.b.layout.column_major = spec.c.layout.column_major = turn == 1;
      spec.conjugate = type == c128 || turn == 1;
      spec.beta = turn;
      checker.check(spec);
    }
  }
}

// A part of the matrix is then one line wide, and must still be copied in aligned pieces.
TEST_P(Product, ComplexAlignedOnlyToItsParts) {
  Random random = test_random();
  Checker checker(device());
  for (const DType type : {c64, c128}) {
    for (const bool column_major : {false, true}) {
      Case spec = plain_case(random, Operation::gram, type, {0, 65, 300});
      spec.b.layout.offset = 1;
      spec.b.layout.column_major = column_major;
      checker.check(spec);
    }
  }
}

TEST_P(Product, Triangles) {
  Random random = test_random();
  Checker checker(device());
  for (const Shape& shape :
       {Shape{200, 200, 40}, Shape{290, 70, 33}, Shape{70, 290, 33}, Shape{33, 33, 3000},
        Shape{17, 20, 9, {7}}, Shape{300, 270, 20}, Shape{4, 512, 300, {40}}}) {
    for (const DType type : floating_types) {
      for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
        Case spec = varied_case(random, Operation::adb, type, shape);
        spec.triangle = triangle;
        checker.check(spec);
      }
    }
  }
}

// Large enough to be cut into smaller triangles and rectangles.
TEST_P(Product, LargeTriangles) {
  Random random = test_random();
  Checker checker(device());
  for (const DType type : floating_types) {
    const Index n = (on_gpu() ? 1100 : 520) / (type.is_complex() && on_gpu() ? 2 : 1);
    checker.check(varied_case(random, Operation::gram, type, {n, n, 21}));
    Case spec = plain_case(random, Operation::adb, type, {n + random.between(-20, 20), n, 24});
    spec.triangle = random.one_of({Triangle::lower, Triangle::upper});
    spec.beta = 1;
    checker.check(spec);
  }
}

// A method that gives up on some tiles must still apply every option, and apply it once.
TEST_P(Product, HardDataWithEveryOption) {
  Random random = test_random();
  Checker checker(device());
  for (int i = 0; i < 60; ++i) {
    Shape shape{random.between(1, 200), random.between(1, 200), random.between(1, 300)};
    if (i % 5 == 0) shape = {random.between(1, 40), random.between(1, 40), 50, {5}};
    if (i % 5 == 1) shape = {random.between(1, 40), random.between(1, 40), 4000};
    const Operation operation = random.one_of({Operation::adb, Operation::gram});
    Case spec = varied_case(random, operation, random.one_of({f32, f32, c64, f64, c128}), shape);
    spec.data = random.one_of(
        {Data::wide_triangular, Data::wide_sparse, Data::scaled_outer, Data::non_finite});
    checker.check(spec);
  }
}

// Each operand is larger than the workspace, along a different axis.
TEST_P(Product, SmallestWorkspace) {
  Random random = test_random();
  Checker checker(device());
  const Shape square = on_gpu() ? Shape{530, 540, 520} : Shape{270, 260, 520};
  for (const Shape& shape : {square, Shape{20, 24, 15'000}, Shape{20, 20, 100, {150}}}) {
    for (const DType type : floating_types) {
      Case spec =
          varied_case(random, random.one_of({Operation::adb, Operation::gram}), type, shape);
      spec.workspace_limit = std::size_t{1} << 20U;
      checker.check(spec);
    }
  }
}

TEST_P(Product, SameBitsOnRepeat) {
  Random random = test_random();
  Checker checker(device());
  for (const DType type : floating_types) {
    for (const Operation operation : {Operation::adb, Operation::gram}) {
      checker.check_repeatable(plain_case(random, operation, type, {140, 130, 300}));
      checker.check_repeatable(plain_case(random, operation, type, {12, 16, 20'000}));
    }
  }
}

TEST_P(Product, TwoThreadsWithTwoContexts) {
  const auto work = [on = device()](Random random) {
    Checker checker(on);
    for (int i = 0; i < 20; ++i) {
      const Index k = i % 2 == 0 ? 90 : 1500;
      checker.check(varied_case(random, {random.between(1, 70), random.between(1, 70), k}));
    }
  };
  Random random = test_random();
  const std::jthread other(work, Random(random.bits()));
  work(random);
}

}  // namespace
}  // namespace diatile::test
