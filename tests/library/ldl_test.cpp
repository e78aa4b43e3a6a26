// The factors of hard matrices, of every size that takes its own path.
#include "core/backend.hpp"
#include "harness/case.hpp"
#include "harness/data.hpp"
#include "harness/devices.hpp"
#include "harness/errors.hpp"
#include "harness/factors.hpp"
#include "ops/ldl/gpu/plan.hpp"

namespace diatile::test {
namespace {

DIATILE_ON_EACH_DEVICE(Ldl);

constexpr std::array every_family{Family::indefinite, Family::zero_diagonal, Family::kkt,
                                  Family::graded,     Family::deficient,     Family::pairs,
                                  Family::far_pairs,  Family::ladder,        Family::definite};

std::vector<SymmetricMatrix> one_of_each(support::Random& random, Symmetry symmetry, Index n) {
  std::vector<SymmetricMatrix> matrices;
  matrices.reserve(every_family.size());
  for (const Family family : every_family) {
    matrices.push_back(make_symmetric(random, family, symmetry, n));
  }
  return matrices;
}

TEST_P(Ldl, QuickTourOfMethods) {
  Context context(device());
  support::Random random(1);
  for (const Symmetry symmetry : {Symmetry{f64}, {c128}}) {
    for (const Index n : {13, 45, 70, 530}) {
      expect_factored(context, {make_symmetric(random, Family::graded, symmetry, n)});
      expect_factored(context, {make_symmetric(random, Family::quasi_definite, symmetry, n)},
                      Pivoting::none);
    }
  }
}

// No GPU holds so many rows in registers, and each type has its own kernels.
TEST_P(Ldl, QuickPanelsOfEachType) {
  Context context(device());
  support::Random random(8);
  constexpr Index n = 67;
  for (const DType type : floating_types) {
    expect_factored(context, {make_symmetric(random, Family::quasi_definite, {type}, n)},
                    Pivoting::none);
    for (const char* method : {"panels", "spill"}) {
      context.backend().forced_method = method;
      expect_factored(context, {make_symmetric(random, Family::pairs, {type}, n)});
    }
    context.backend().forced_method.clear();
  }
}

TEST_P(Ldl, IsAsAccurateAsLapackOnEveryFamily) {
  Context context(device());
  support::Random random(2);
  for (const Symmetry symmetry : symmetries) {
    for (const Index n : {1, 2, 3, 8, 17, 32, 33, 64, 65, 127, 257}) {
      for (const SymmetricMatrix& k : one_of_each(random, symmetry, n)) {
        expect_factored(context, {k});
      }
    }
  }
}

TEST_P(Ldl, FactorsEverySizeAroundItsPanels) {
  Context context(device());
  support::Random random = test_random();
  for (Index n = 1; n <= 135; ++n) {
    expect_factored(context, {make_symmetric(random, Family::pairs, {f64}, n),
                              make_symmetric(random, Family::zero_diagonal, {f64}, n)});
    expect_factored(context, {make_symmetric(random, Family::quasi_definite, {f64}, n)},
                    Pivoting::none);
  }
}

TEST_P(Ldl, FactorsLargeMatrices) {
  Context context(device());
  support::Random random(3);
  for (const SymmetricMatrix& k : one_of_each(random, {f64}, 677)) expect_factored(context, {k});
  for (const Symmetry symmetry : symmetries) {
    expect_factored(context, {make_symmetric(random, Family::kkt, symmetry, 601)});
    expect_factored(context, {make_symmetric(random, Family::quasi_definite, symmetry, 601)},
                    Pivoting::none);
  }
  if (!on_gpu()) return;
  expect_factored(context, {make_symmetric(random, Family::indefinite, {f64}, 5301)});
  expect_factored(context, {make_symmetric(random, Family::pairs, {c128}, 1501)});
  expect_factored(context, {make_symmetric(random, Family::quasi_definite, {f64}, 2101)},
                  Pivoting::none);
}

TEST_P(Ldl, FactorsBatchesOfUnlikeMatrices) {
  Context context(device());
  support::Random random(4);
  for (const auto& [n, rounds] : {std::pair{5, 200}, {32, 30}, {61, 20}, {90, 17}, {300, 1}}) {
    for (const Symmetry symmetry : {Symmetry{f64}, {c128, n % 2 == 0}}) {
      std::vector<SymmetricMatrix> matrices;
      std::vector<SymmetricMatrix> definite;
      for (int round = 0; round < rounds; ++round) {
        std::ranges::move(one_of_each(random, symmetry, n), std::back_inserter(matrices));
        definite.push_back(make_symmetric(random, Family::quasi_definite, symmetry, n));
      }
      expect_factored(context, matrices);
      expect_factored(context, definite, Pivoting::none);
    }
  }
}

// The triangle that is not read, and every gap, hold NaN.
TEST_P(Ldl, ReadsEitherTriangleInAnyLayout) {
  Context context(device());
  support::Random random = test_random();
  for (int trial = 0; trial < 72; ++trial) {
    const Symmetry symmetry = symmetries.at(trial % 6);
    const auto triangle = random.one_of({Triangle::both, Triangle::lower, Triangle::upper});
    const auto n = random.one_of<Index>({7, 40, 67, 259});
    Placed placed(context, symmetry.type, {2, 2, n, n}, 2, random_layout(random, false),
                  nan_filler);
    SCOPED_TRACE(placed.describe());
    const std::vector<Index> places = support::offsets(placed.host(), placed.host().shape());
    std::vector<SymmetricMatrix> matrices;
    for (Index m = 0; m < 4; ++m) {
      const auto& k = matrices.emplace_back(make_symmetric(random, Family::kkt, symmetry, n));
      for (Index e = 0; e < n * n; ++e) {
        if (triangle == Triangle::lower && e % n > e / n) continue;
        if (triangle == Triangle::upper && e % n < e / n) continue;
        support::store(placed.host(), places[m * n * n + e], k.entries[e]);
      }
    }
    placed.upload();
    const LdlOptions options{.triangle = triangle, .conjugate = symmetry.conjugate};
    expect_right_factor(context, ldl(context, placed.device(), options), matrices);
    ASSERT_TRUE(same_bytes(placed.download(), placed.image()));
  }
}

TEST_P(Ldl, RefactorsToTheSameBits) {
  Context context(device());
  support::Random random(5);
  for (const Index n : {30, 60, 600}) {
    const Array k = stacked(context, {make_symmetric(random, Family::indefinite, {f64}, n)});
    const std::vector other{make_symmetric(random, Family::graded, {f64}, n)};
    LdlFactor factor(context, k);
    const std::vector<HostFactors> first = download(context, factor);
    factor.refactor(context, stacked(context, other));
    expect_right_factor(context, factor, other);
    factor.refactor(context, k);
    EXPECT_TRUE(download(context, factor) == first);
  }
}

TEST_P(Ldl, SolvesForManyRightSidesInPlace) {
  Context context(device());
  support::Random random = test_random();
  for (int trial = 0; trial < 30; ++trial) {
    const Symmetry symmetry = symmetries.at(trial % 6);
    const auto n = random.one_of<Index>({20, 128, 150, 257});
    const Index sides = std::array{3, 8, 9, 32, 70}.at(trial / 6);
    const std::vector matrices{make_symmetric(random, Family::kkt, symmetry, n),
                               make_symmetric(random, Family::far_pairs, symmetry, n)};
    Placed b(context, symmetry.type, {2, n, sides}, 2, random_layout(random, false), nan_filler);
    fill(b.host(), Data::random, random.bits());
    b.upload();
    ldl(context, stacked(context, matrices), {.conjugate = symmetry.conjugate})
        .solve(context, b.device(), b.device());
    std::vector<std::byte> image = b.download();
    const auto given = support::values_of(b.host().transposed());
    const auto found = support::values_of(b.view_of(image).transposed());
    for (Index v = 0; v < 2 * sides; ++v) {
      ASSERT_LE(solution_error(matrices[v / sides], std::span(given).subspan(v * n, n),
                               std::span(found).subspan(v * n, n)),
                8 * support::unit_roundoff(symmetry.type))
          << b.describe();
    }
  }
}

TEST_P(Ldl, TakesEmptyMatricesAndBatches) {
  Context context(device());
  const LdlFactor empty(context, Array(context, f64, {2, 0, 0}));
  ASSERT_EQ(empty.summaries(context).size(), 2U);
  EXPECT_EQ(empty.summaries(context)[1].inertia, Inertia{});
  EXPECT_EQ(empty.summaries(context)[1].sign, 1.0);
  Array x(context, f64, {2, 0});
  EXPECT_EQ(empty.solve(context, x, x).backward_errors(context), std::vector<double>(2));
  const LdlFactor none(context, Array(context, c64, {0, 100, 100}));
  EXPECT_TRUE(none.summaries(context).empty());
  EXPECT_TRUE(none.conditions(context).empty());
}

TEST_P(Ldl, RefusesMisuse) {
  Context context(device());
  const Array k = stacked(context, {real_matrix({0, 1, 1, 0})});
  Array wide(context, f64, {2, 3});
  Array single(context, f32, {1, 2});
  DIATILE_EXPECT_ERROR(ValueError, "must be square", ldl(context, wide));
  DIATILE_EXPECT_ERROR(TypeError, "i32", ldl(context, Array(context, dtype_of<int>, {2, 2})));
  DIATILE_EXPECT_ERROR(ValueError, "tolerance is -1", ldl(context, k, {.zero_tolerance = -1}));
  LdlFactor factor(context, k);
  DIATILE_EXPECT_ERROR(ValueError, "b is", factor.solve(context, wide, wide));
  DIATILE_EXPECT_ERROR(TypeError, "b is f32", factor.solve(context, single, single));
  DIATILE_EXPECT_ERROR(ValueError, "k is", factor.refactor(context, wide));
  EXPECT_EQ(factor.summaries(context)[0].inertia, (Inertia{1, 1, 0}));
}

class GpuLdl : public GpuTest {};

TEST_F(GpuLdl, FactorsTheLargestMatricesThatSharedMemoryHolds) {
  Context context(first_gpu().device);
  support::Random random(7);
  for (const Symmetry symmetry : symmetries) {
    const auto is_held = [&](Index n) {
      const LdlFactor factor(context, stacked(context, one_of_each(random, symmetry, n)));
      return context.last_method() == "shared";
    };
    // Every GPU holds the first of these, and none the second.
    Index held = 65;
    Index too_many = detail::ldl::TrianglePlan::most_rows + 1;
    ASSERT_TRUE(is_held(held));
    while (held + 1 < too_many) {
      const Index n = (held + too_many) / 2;
      (is_held(n) ? held : too_many) = n;
    }
    expect_factored(context, one_of_each(random, symmetry, held));
  }
}

TEST_F(GpuLdl, FactorsSmallMatricesByPanelsToo) {
  Context context(first_gpu().device);
  context.backend().forced_method = "panels";
  support::Random random = test_random();
  for (Index n = 65; n <= 135; ++n) {
    expect_factored(context, {make_symmetric(random, Family::pairs, {f64}, n),
                              make_symmetric(random, Family::zero_diagonal, {f64}, n)});
  }
  for (const Symmetry symmetry : symmetries) {
    expect_factored(context, one_of_each(random, symmetry, 67));
  }
}

// As on a GPU with little shared memory, or for a matrix of very many rows.
TEST_F(GpuLdl, KeepsAPanelInGlobalMemory) {
  Context context(first_gpu().device);
  context.backend().forced_method = "spill";
  support::Random random(6);
  for (const Index n : {100, 550}) expect_factored(context, one_of_each(random, {f64}, n));
  expect_factored(context, {make_symmetric(random, Family::pairs, {c64}, 700)});
}

}  // namespace
}  // namespace diatile::test
