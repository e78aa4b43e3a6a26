// lll on one basis, against exact minors.
#include <gmock/gmock.h>

#include <future>
#include <thread>

#include "core/backend.hpp"
#include "harness/case.hpp"
#include "harness/devices.hpp"
#include "harness/errors.hpp"
#include "harness/minors.hpp"
#include "harness/reductions.hpp"

namespace diatile::test {
namespace {

// The shapes that have broken other reducers.
std::vector<Exact> awkward_bases() {
  support::Random random(1);
  const Rational huge = power_of_two(3000);
  const Rational edge = power_of_two(63);
  Exact weighted = random_basis(random, 6, 6, 10);
  for (Index i = 0; i < 6; ++i) weighted(i, 2) *= power_of_two(1000);
  const Exact triangular(9, 9, [&](Index i, Index j) {
    return j > i ? Rational(0) : (j == i ? power_of_two(90 - 10 * i) : random_integer(random, 80));
  });
  const Exact q_ary = q_ary_basis(random, 14, 30);
  return {{{6, 0}, {10, 0}, {15, 0}, {1, 7}},
          {{1, 2, 3}, {2, 4, 6}, {7, 0, 1}},
          {{3, 1}, {0, 0}, {3, 1}, {0, 0}, {-3, -1}},
          {{5}},
          {{-5}},
          {{0}},
          {{12}, {-18}, {27}},
          {{3, -4, 5, 0}},
          Exact(0, 0),
          Exact(0, 3),
          Exact(3, 0),
          Exact(3, 2),
          {{2, 0}, {1, 5}},
          {{2, 0}, {3, 5}},
          {{2 * huge, 0}, {huge + 1, 5 * huge}},
          {{edge - 1, 1}, {edge - 2, 1}},
          {{-edge, 0}, {0, -edge}},
          {{-edge, edge - 1}, {-edge, -edge}, {edge - 1, 3}},
          {{edge, 1}, {edge + 1, -edge - 1}},
          {{1, 0}, {huge, 1}},
          {{huge, 0, 0}, {0, 1, 0}, {0, huge, huge * huge}},
          {{huge + 1}, {huge - 1}},
          weighted,
          triangular,
          with_rows_shuffled(random, triangular),
          q_ary,
          with_rows_reversed(q_ary),
          random_basis(random, 2, 2, 10'000),
          random_basis(random, 2, 5, 1100),
          random_basis(random, 11, 3, 40),
          dependent_basis(random, 8, 7, 4, 300)};
}

// Enough to take each path at all.
std::vector<Exact> modest_bases() {
  support::Random random(2);
  return {q_ary_basis(random, 24, 20), knapsack_basis(random, 12, 400),
          dependent_basis(random, 14, 12, 9, 70)};
}

void expect_reduces_each(Context& context, const std::vector<Exact>& bases,
                         const LllOptions& options) {
  for (std::size_t i = 0; i < bases.size(); ++i) {
    SCOPED_TRACE(testing::Message() << "basis " << i << (options.is_gram ? ", as Gram" : ""));
    expect_reduces(context, options.is_gram ? gram_of(bases[i]) : bases[i], options);
  }
}

TEST(LllOracle, KnowsBasesThatWereWorkedByHand) {
  using Fault = LllVerdict::Fault;
  using testing::ElementsAre;
  using testing::FieldsAre;
  const auto faults = [](const Exact& basis) { return Minors(gram_of(basis), {}).faults(); };
  EXPECT_THAT(faults({{0, 0}, {100, 0}, {51, 100}}), ElementsAre());
  EXPECT_THAT(faults({{4, 0}, {-3, 9}}), ElementsAre(FieldsAre(Fault::size, 1, 0, 0.75)));
  EXPECT_THAT(faults({{4, 0}, {1, 2}}), ElementsAre(FieldsAre(Fault::lovasz, 1, 0, 0.3125)));
  EXPECT_THAT(faults({{1, 0}, {0, 0}}), testing::Contains(FieldsAre(Fault::dependent, 1, 0, 0)));
  EXPECT_EQ(absolute_determinant({{0, 2, 1}, {3, 1, 4}, {1, 5, 9}}).get_si(), 32);
  EXPECT_EQ(absolute_determinant({{1, 2}, {2, 4}}).get_si(), 0);
  const Exact basis{{0, 0, 0}, {2, 1, 0}, {1, 3, 0}};
  const Minors minors(gram_of(basis), {});
  EXPECT_EQ(minors.squared_volume().get_si(), 25);
  EXPECT_TRUE(minors.generates(basis, {{3, 4, 0}, {0, -5, 0}}));
  EXPECT_FALSE(minors.generates(basis, {{1, 1, 0}}));
  EXPECT_FALSE(minors.generates(basis, {{3, 4, 1}}));
}

DIATILE_ON_EACH_DEVICE(Lll);

TEST_P(Lll, ReducesAwkwardBasesAndTheirGramMatrices) {
  Context context(device());
  expect_reduces_each(context, awkward_bases(), {});
  expect_reduces_each(context, awkward_bases(), {.is_gram = true});
}

TEST_P(Lll, ReducesByEachForcedMethod) {
  Context context(device());
  for (const char* method : {"lll-exact", "lll-flow", "lll-precise"}) {
    SCOPED_TRACE(method);
    context.backend().forced_method = method;
    expect_reduces_each(context, awkward_bases(), {});
    expect_reduces_each(context, modest_bases(), {.eta = 0.5, .depth = 3});
    expect_reduces_each(context, modest_bases(), {.is_gram = true});
  }
}

TEST_P(Lll, MeetsAnyDeltaEtaAndDepth) {
  Context context(device());
  std::vector bases = modest_bases();
  support::Random random(3);
  // Entries this short are full of ties.
  for (int i = 0; i < 6; ++i) bases.push_back(random_basis(random, 7, 6 + i % 3, 1 + i / 3));
  bases.push_back({{2 * power_of_two(200), 0}, {power_of_two(200) + 1, power_of_two(202)}});
  bases.push_back({{power_of_two(200) + 1, 0}, {0, power_of_two(200)}});
  for (const LllOptions& options : std::vector<LllOptions>{{.eta = 0.501},
                                                           {.eta = 0.5},
                                                           {.delta = 1},
                                                           {.delta = 1, .eta = 0.5},
                                                           {.delta = 0.26, .eta = 0.5},
                                                           {.delta = 0.75, .eta = 0.86},
                                                           {.depth = 2},
                                                           {.depth = 64},
                                                           {.delta = 1, .eta = 0.5, .depth = 4},
                                                           {.depth = 5, .is_gram = true}}) {
    SCOPED_TRACE(testing::Message() << "delta " << options.delta << ", eta " << options.eta
                                    << ", depth " << options.depth);
    expect_reduces_each(context, bases, options);
  }
}

TEST_P(Lll, ReducesEntriesOfEveryLength) {
  Context context(device());
  support::Random random(4);
  for (const Index bits : {24, 31, 32, 48, 50, 52, 53, 54, 62, 63, 64, 65, 128, 520, 1030, 2100}) {
    SCOPED_TRACE(testing::Message() << bits << " bits");
    expect_reduces_each(context,
                        {random_basis(random, 6, 6, bits), knapsack_basis(random, 9, bits),
                         q_ary_basis(random, 10, bits), random_basis(random, 6, 4, bits)},
                        {});
  }
  expect_reduces(context, knapsack_basis(random, 40, 1500));
  expect_reduces(context, gram_of(knapsack_basis(random, 16, 2000)), {.is_gram = true});
}

// Rows and columns of unlike lengths, and rows that are nearly or wholly dependent.
Exact varied_basis(support::Random& random, Index rows) {
  const Index columns = random.chance(0.6) ? rows : random.between(1, rows + 5);
  const Index bits = random.one_of<Index>({1, 4, 20, 45, 60, 130});
  Exact basis = random.chance(0.3) ? q_ary_basis(random, rows, bits + 1)
                                   : random_basis(random, rows, columns, bits);
  for (Index change = random.between(0, 4); change > 0; --change) {
    const Rational scale = random_integer(random, random.one_of<Index>({1, 12, 50, 200, 1100}));
    const Index to = random.between(0, rows - 1);
    const Index from = random.between(0, rows - 1);
    if (random.chance(0.3)) {
      for (Index i = 0; i < rows; ++i) basis(i, to % basis.columns) *= scale;
    } else {
      const int kept = random.one_of({0, 1, 1});
      for (Index j = 0; j < basis.columns; ++j) {
        basis(to, j) = kept * basis(to, j) + scale * basis(from, j);
      }
    }
  }
  return random.chance(0.5) ? with_rows_shuffled(random, basis) : basis;
}

TEST_P(Lll, ReducesRandomCases) {
  Context context(device());
  support::Random random = test_random();
  for (int i = 0; i < 150 && !HasFailure(); ++i) {
    const Exact basis = varied_basis(random, random.between(1, i % 10 == 0 ? 36 : 12));
    const LllOptions options{.delta = random.one_of({0.5, 0.99, 0.99, 1.0}),
                             .eta = random.one_of({0.5, 0.501, 0.51, 0.7}),
                             .depth = random.one_of({1, 1, 3}),
                             .is_gram = random.chance(0.25)};
    SCOPED_TRACE(testing::Message() << "case " << i);
    const Exact input = options.is_gram ? gram_of(basis) : basis;
    expect_verdicts(context, lattice_array(context, {input}), options);
    expect_reduces(context, input, options);
  }
}

TEST_P(Lll, FindsAPlantedShortVector) {
  Context context(device());
  support::Random random(5);
  Exact basis = knapsack_basis(random, 30, 400);
  basis(29, 0) = basis(3, 0) - 2 * basis(17, 0);
  const Exact reduced = expect_reduces(context, basis);
  for (Index j = 0; j < 31; ++j) {
    EXPECT_EQ(std::abs(reduced(0, j).get_d()), j == 18 ? 2 : (j == 4 || j == 30 ? 1 : 0))
        << "column " << j;
  }
}

TEST_P(Lll, ReducesInBlocksPast64Rows) {
  Context context(device());
  context.backend().forced_method = "lll-device";
  support::Random random(6);
  expect_reduces_each(context,
                      {q_ary_basis(random, 65, 30), with_rows_reversed(q_ary_basis(random, 97, 16)),
                       knapsack_basis(random, 70, 300), dependent_basis(random, 72, 70, 66, 4),
                       random_basis(random, 80, 9, 12)},
                      {});
  expect_reduces(context, q_ary_basis(random, 66, 12), {.eta = 0.5, .depth = 4});
  expect_reduces(context, gram_of(q_ary_basis(random, 68, 14)), {.is_gram = true});
  for (const char* method : {"lll-flow", "lll-precise"}) {
    SCOPED_TRACE(method);
    context.backend().forced_method = method;
    expect_reduces(context, q_ary_basis(random, 67, 14), {.eta = 0.501});
  }
}

TEST_P(Lll, ReducesABasisOfManyBlocks) {
  Context context(device());
  support::Random random(7);
  // From 256 rows, a GPU is used without being forced.
  expect_reduces(context, q_ary_basis(random, on_gpu() ? 260 : 194, 7));
}

TEST_P(Lll, DoesNotLoseShortRowsThatComeLast) {
  Context context(device());
  support::Random random(12);
  // LLL alone finds nothing as short as these q-vectors.
  const Exact reduced = expect_reduces(context, q_ary_basis(random, 130, 5));
  EXPECT_LE(gram_of(reduced)(0, 0).get_d(), 31 * 31);
}

TEST_P(Lll, ShortensAFewLongRowsBesideShortOnes) {
  Context context(device());
  support::Random random(13);
  for (const Exact& lattice : {q_ary_basis(random, 12, 20), dependent_basis(random, 12, 12, 7, 9),
                               random_basis(random, 9, 12, 70), Exact(9, 12)}) {
    for (const Index targets : {1, 4}) {
      for (const Index weight_bits : {0, 1500}) {
        const Exact embedding(lattice.rows + targets, 12 + targets, [&](Index i, Index j) {
          if (i < lattice.rows) return j < 12 ? lattice(i, j) : Rational(0);
          if (j < 12) return random_integer(random, 1500);
          return i - lattice.rows == j - 12 ? power_of_two(weight_bits) : Rational(0);
        });
        const Exact reduced = expect_reduces(context, embedding);
        EXPECT_TRUE(is_equal(expect_reduces(context, reduced), reduced));
        expect_reduces(context, with_rows_shuffled(random, embedding));
      }
    }
  }
}

TEST_P(Lll, ReducesManyRowsWithACliffInTheirProfile) {
  Context context(device());
  support::Random random(14);
  expect_reduces(context, with_rows_reversed(q_ary_basis(random, 130, 56)));
}

TEST_P(Lll, QuickInBlocks) {
  Context context(device());
  context.backend().forced_method = "lll-device";
  support::Random random(8);
  expect_reduces(context, q_ary_basis(random, 66, 5));
}

TEST_P(Lll, LeavesAReducedBasisAsItIs) {
  Context context(device());
  support::Random random(9);
  const auto expect_unchanged = [&](const Exact& basis, LllOptions options) {
    SCOPED_TRACE(testing::Message() << basis.rows << " rows, entry (1, 0) " << basis(1, 0).get_d());
    options.transform = true;
    const Reduction again = lll(context, lattice_array(context, {basis}), options);
    const Exact identity(basis.rows, basis.rows, [](Index i, Index j) { return i == j ? 1 : 0; });
    EXPECT_TRUE(is_equal(matrices_of(context, again.basis)[0], basis));
    EXPECT_TRUE(is_equal(matrices_of(context, again.transform.value())[0], identity));
    EXPECT_FALSE(again.summaries.at(0).is_changed);
  };
  std::vector bases = modest_bases();
  bases.push_back(q_ary_basis(random, 70, 12));
  bases.push_back(random_basis(random, 4, 4, 1500));
  for (const Exact& basis : bases) {
    const Exact reduced =
        matrices_of(context, lll(context, lattice_array(context, {basis})).basis)[0];
    expect_unchanged(reduced, {});
    expect_unchanged(reduced, {.delta = 0.75, .eta = 0.6});
    expect_unchanged(gram_of(reduced), {.is_gram = true});
  }
  // Each meets a condition narrowly, or with equality.
  expect_unchanged({{1000, 0}, {509, 1000}}, {});
  expect_unchanged({{10000, 0}, {0, 9951}}, {});
  expect_unchanged({{100, 0}, {69, 100}}, {.eta = 0.7});
  expect_unchanged({{2, 0}, {1, 5}}, {.eta = 0.5});
  expect_unchanged({{100, 0}, {-51, 100}}, {});
  expect_unchanged({{100, 0}, {0, 99}}, {.is_gram = true});
  expect_unchanged({{0, 3}, {3, 0}}, {.delta = 1});
}

TEST_P(Lll, TakesEveryTypeThatHoldsIntegers) {
  Context context(device());
  const Exact basis{{127, 3, 90}, {126, 5, 88}, {1, 101, 7}};
  const Exact wanted = expect_reduces(context, basis);
  const auto expect_same = [&](DType type) {
    const Array typed = convert_to(context, integer_array(context, basis), type);
    EXPECT_TRUE(is_equal(expect_reduces(context, typed).bases.at(0), wanted)) << to_string(type);
  };
  for (const int size : {1, 2, 4, 8}) {
    expect_same({Kind::signed_integer, size});
    expect_same({Kind::unsigned_integer, size});
  }
  for (const DType type : {f32, f64, mp::integer(128), mp::integer(4096), mp::real(192)}) {
    expect_same(type);
  }
  const Rational top = power_of_two(64) - 1;
  for (const auto& [extreme, type] :
       std::vector<std::pair<Exact, DType>>{{{{top, 1}, {top - 5, top}}, dtype_of<std::uint64_t>},
                                            {{{-128, 127}, {-128, -128}}, dtype_of<std::int8_t>},
                                            {{{0x1p127, 1}, {0x3p100, 7}}, f32},
                                            {{{0x1p1023, 3}, {-0x5p1000, 0x1p60}}, f64},
                                            {{{power_of_two(5000), 1}, {3, 0}}, mp::real(128)}}) {
    SCOPED_TRACE(to_string(type));
    const Reduction got = lll(context, convert_to(context, integer_array(context, extreme), type));
    EXPECT_TRUE(is_equal(matrices_of(context, got.basis)[0], expect_reduces(context, extreme)));
  }
}

TEST_P(Lll, ReturnsTheNarrowestType) {
  Context context(device());
  const auto type_for = [&](const Rational& entry) {
    return to_string(
        lll(context, array_of(context, Exact{{entry}}, mp::integer(512))).basis.dtype());
  };
  EXPECT_EQ(type_for(power_of_two(63) - 1), "i64");
  EXPECT_EQ(type_for(-power_of_two(63)), "i64");
  EXPECT_EQ(type_for(power_of_two(63)), "Int<128>");
  EXPECT_EQ(type_for(-power_of_two(127)), "Int<128>");
  EXPECT_EQ(type_for(power_of_two(127)), "Int<192>");
  const Reduction got =
      lll(context, integer_array(context, {{1, 0}, {power_of_two(200), 1}}), {.transform = true});
  EXPECT_EQ(to_string(got.basis.dtype()), "i64");
  EXPECT_EQ(to_string(got.transform.value().dtype()), "Int<256>");
}

TEST_P(Lll, TakesAnyStrides) {
  Context context(device());
  support::Random random(10);
  for (const Index bits : {20, 200}) {
    const Array whole = lattice_array(context, {random_basis(random, 12, 14, bits)});
    const ConstView view = whole;
    const auto* last = static_cast<const std::byte*>(view.data()) + 167 * Index{view.dtype().size};
    expect_reduces(context, view.transposed());
    expect_reduces(context, view.sliced(0, 1, 12, 2).sliced(1, 2, 14, 3));
    expect_reduces(context, ConstView(device(), last, view.dtype(), {5, 6}, {-14, -2}));
    expect_reduces(context, ConstView(device(), view.data(), view.dtype(), {3, 4}, {0, 1}));
  }
}

TEST_P(Lll, RefusesBadOptionsAndInputs) {
  Context context(device());
  const auto expect_refused = [&](const ConstView& basis, const LllOptions& options,
                                  const char* words) {
    DIATILE_EXPECT_ERROR(ValueError, words, lll(context, basis, options));
    DIATILE_EXPECT_ERROR(ValueError, words, check_lll(context, basis, options));
  };
  const Array good = lattice_array(context, {{{2, 1}, {1, 2}}});
  const double nan = std::numeric_limits<double>::quiet_NaN();
  for (const double delta : {0.25, 1.0000001, -1.0, nan}) {
    expect_refused(good, {.delta = delta}, "delta");
  }
  for (const double eta : {0.4999, 0.995, nan}) expect_refused(good, {.eta = eta}, "eta is");
  expect_refused(good, {.delta = 0.5625, .eta = 0.75}, "eta is");
  for (const int depth : {0, -1}) expect_refused(good, {.depth = depth}, "depth");
  expect_refused(good.view().selected(0, 0), {}, "basis");

  for (const char* entry : {"2.5", "nan", "-inf"}) {
    const Array wide = parsed(context, {"1", entry, "0", "1"}, mp::real(128), {2, 2});
    expect_refused(wide, {}, "[0, 1]");
    expect_refused(convert_to(context, wide, f64), {}, "[0, 1]");
  }
  for (const DType type : {c128, f16, dtype_of<bool>}) {
    DIATILE_EXPECT_ERROR(TypeError, to_string(type), lll(context, Array(context, type, {2, 2})));
  }

  const LllOptions gram{.is_gram = true};
  const Rational large = power_of_two(500);
  expect_refused(lattice_array(context, {Exact{{2, 1}}}), gram, "square");
  expect_refused(lattice_array(context, {{{2, 1}, {0, 2}}}), gram, "differ");
  for (const Exact& g :
       {Exact{{-1}}, Exact{{0, 1}, {1, 0}}, Exact{{1, 2}, {2, 1}},
        Exact{{1, large}, {large, large * large - 1}}, Exact{{3, 1, 0}, {1, 3, 4}, {0, 4, 5}}}) {
    DIATILE_EXPECT_ERROR(ValueError, "semidefinite",
                         lll(context, lattice_array(context, {g}), gram));
  }
  expect_reduces(context, good);
}

// One for each way in which long work is done.
std::vector<Array> long_jobs(Context& context) {
  support::Random random(11);
  std::vector<Array> jobs;
  jobs.push_back(lattice_array(context, {q_ary_basis(random, 80, 20)}));
  jobs.push_back(lattice_array(context, {knapsack_basis(random, 20, 2000)}));
  std::vector<Exact> batch;
  std::generate_n(std::back_inserter(batch), 100, [&] { return q_ary_basis(random, 12, 20); });
  jobs.push_back(lattice_array(context, batch));
  return jobs;
}

testing::AssertionResult is_same_reduction(Context& context, const Reduction& a,
                                           const Reduction& b) {
  const std::vector first = matrices_of(context, a.basis);
  const std::vector second = matrices_of(context, b.basis);
  return std::ranges::equal(first, second, {}, &Exact::entries, &Exact::entries)
             ? testing::AssertionSuccess()
             : testing::AssertionFailure() << to_string(a.basis.shape()) << " differs";
}

TEST_P(Lll, ReportsProgressOnTheCallersThreadAndCanBeAbandoned) {
  struct Abandoned {};
  Context context(device(), {.threads = 3});
  const std::thread::id caller = std::this_thread::get_id();
  for (const Array& job : long_jobs(context)) {
    SCOPED_TRACE(to_string(job.shape()));
    std::vector<double> parts;
    const Reduction watched = lll(context, job, {.progress = [&](double part) {
                                    EXPECT_EQ(std::this_thread::get_id(), caller);
                                    parts.push_back(part);
                                  }});
    ASSERT_FALSE(parts.empty());
    EXPECT_TRUE(std::ranges::is_sorted(parts));
    EXPECT_THAT(parts, testing::Each(testing::AllOf(testing::Ge(0), testing::Le(1))));
    EXPECT_THROW(lll(context, job, {.progress = [](double) { throw Abandoned(); }}), Abandoned);
    EXPECT_TRUE(is_same_reduction(context, lll(context, job), watched));
  }
}

TEST_P(Lll, GivesTheSameBitsWhileManyThreadsReduce) {
  const auto fresh = [] {
    Context context(device(), {.threads = 2});
    context.backend().forced_method = "lll-device";
    return context;
  };
  Context context = fresh();
  const std::vector<Array> jobs = long_jobs(context);
  context.synchronize();
  std::vector<std::future<Reduction>> results;
  results.reserve(3 * jobs.size());
  for (std::size_t i = 0; i < 3 * jobs.size(); ++i) {
    results.push_back(std::async(std::launch::async, [&, i] {
      Context own = fresh();
      return lll(own, jobs[i % jobs.size()]);
    }));
  }
  std::vector<Reduction> alone;
  for (const Array& job : jobs) {
    expect_reduces(context, job);
    alone.push_back(lll(context, job));
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    EXPECT_TRUE(is_same_reduction(context, results[i].get(), alone[i % jobs.size()]));
  }
}

}  // namespace
}  // namespace diatile::test
