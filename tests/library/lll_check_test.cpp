// check_lll, against exact minors.
#include <gmock/gmock.h>

#include "harness/devices.hpp"
#include "harness/reductions.hpp"

namespace diatile::test {
namespace {

DIATILE_ON_EACH_DEVICE(CheckLll);

LllVerdict verdict_for(Context& context, const Exact& input, const LllOptions& options = {}) {
  return expect_verdicts(context, lattice_array(context, {input}), options).at(0);
}

TEST_P(CheckLll, NamesTheFirstRowThatBreaksACondition) {
  using Fault = LllVerdict::Fault;
  using testing::_;
  using testing::FieldsAre;
  const auto near = [](double value) { return testing::DoubleNear(value, 1e-9); };
  Context context(device());
  EXPECT_THAT(verdict_for(context, {{0, 0, 0}, {4, 0, 0}, {0, 4, 0}, {-3, 0, 9}}),
              FieldsAre(Fault::size, 3, 1, near(0.75)));
  EXPECT_THAT(verdict_for(context, {{4, 0, 0}, {1, 2, 0}, {9, 9, 1}}),
              FieldsAre(Fault::lovasz, 1, 0, near(0.3125)));
  EXPECT_THAT(verdict_for(context, {{1, 0}, {0, 0}}), FieldsAre(Fault::dependent, 1, _, _));
  EXPECT_THAT(verdict_for(context, {{0, 0}, {1, 0}, {0, 1}, {1, 1}}),
              FieldsAre(Fault::dependent, 3, _, _));
  const Exact sloping{{100, 0, 0}, {0, 90, 0}, {0, 0, 80}};
  EXPECT_TRUE(verdict_for(context, sloping, {.delta = 0.75}).is_reduced());
  EXPECT_THAT(verdict_for(context, sloping, {.delta = 0.75, .depth = 2}),
              FieldsAre(Fault::lovasz, 2, 0, near(0.64)));
  for (const Exact& empty : {Exact(0, 0), Exact(2, 0), Exact(3, 2)}) {
    EXPECT_TRUE(verdict_for(context, empty).is_reduced());
  }
}

// As doubles, 0.51 is above its decimal and 0.99 is below.
TEST_P(CheckLll, DecidesTiesExactly) {
  Context context(device());
  for (const Index bits : {0, 20, 40, 54, 200, 3000}) {
    SCOPED_TRACE(testing::Message() << bits << " bits");
    const Rational s = power_of_two(bits) + 2;
    for (const int past : {-1, 0, 1}) {
      const auto expect_tie = [&](const Exact& input, const LllOptions& options) {
        EXPECT_EQ(verdict_for(context, input, options).is_reduced(), past <= 0) << past;
      };
      expect_tie({{2 * s, 0}, {s + past, 5 * s}}, {.eta = 0.5});
      expect_tie({{100 * s, 0}, {-51 * s - past, 100 * s}}, {});
      expect_tie({{1000 * s, 0}, {501 * s + past, 1000 * s}}, {.eta = 0.501});
      expect_tie({{100 * s, 0}, {0, 99 * s - past}}, {.is_gram = true});
      expect_tie({{5 * s, 0}, {0, 4 * s - past}}, {.delta = 0.64});
      expect_tie({{3 * s, 4 * s}, {4 * s, -3 * s + past}}, {.delta = 1});
      expect_tie({{10 * s, 0, 0}, {0, 9 * s, 0}, {0, 0, 8 * s - past}},
                 {.delta = 0.64, .depth = 2});
    }
  }
}

TEST_P(CheckLll, AgreesWithTheOracleOnBatches) {
  Context context(device());
  support::Random random(1);
  std::vector<Exact> batch;
  std::generate_n(std::back_inserter(batch), 200, [&] {
    return Exact(4, 4, [&](Index i, Index j) {
      return random.between(-1, 1) * (i == j ? random.between(2, 4) : random.between(0, 1));
    });
  });
  const Array placed = lattice_array(context, batch);
  const std::vector verdicts = expect_verdicts(context, placed, {.delta = 0.5, .eta = 0.5});
  for (const auto fault : {LllVerdict::Fault::none, LllVerdict::Fault::dependent,
                           LllVerdict::Fault::size, LllVerdict::Fault::lovasz}) {
    EXPECT_THAT(verdicts, testing::Contains(testing::Field(&LllVerdict::fault, fault)));
  }
  expect_verdicts(context, copy_to(context, placed, Device::cpu()), {.delta = 0.75, .depth = 3});
  for (Exact& member : batch) member = gram_of(member);
  expect_verdicts(context, lattice_array(context, batch), {.is_gram = true});
}

TEST_P(CheckLll, FindsOneFlawInAReducedBasis) {
  Context context(device());
  support::Random random(2);
  for (const Exact& basis : {q_ary_basis(random, 30, 25), q_ary_basis(random, 70, 12),
                             knapsack_basis(random, 10, 3000)}) {
    const Exact reduced =
        matrices_of(context, lll(context, lattice_array(context, {basis})).basis)[0];
    const Index last = reduced.rows - 1;
    std::vector batch(4, reduced);
    for (Index j = 0; j < reduced.columns; ++j) {
      batch[1](last, j) += 2 * reduced(0, j);
      batch[2](last, j) = reduced(1, j) - reduced(last - 1, j);
      batch[3](last / 2, j) *= 1000;
    }
    const std::vector verdicts = expect_verdicts(context, lattice_array(context, batch));
    EXPECT_EQ(std::ranges::count_if(verdicts, &LllVerdict::is_reduced), 1);
  }
}

}  // namespace
}  // namespace diatile::test
