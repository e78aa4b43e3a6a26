#include "harness/case.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <string_view>

namespace diatile::test {
namespace {

using support::Number;
using support::Random;

// Drops some leading axes, and shrinks some others to 1.
Extents broadcast_from(Random& random, const Extents& batch) {
  if (random.chance(0.5)) return batch;
  Extents result;
  const auto dropped = static_cast<int>(random.chance(0.5) ? random.between(0, batch.size()) : 0);
  for (int axis = dropped; axis < batch.size(); ++axis) {
    result.push_back(random.chance(0.4) ? 1 : batch[axis]);
  }
  return result;
}

// The values are exact in f32.
Number random_scalar(Random& random, bool is_complex) {
  const double real = random.one_of({1.0, -1.0, 0.5, -2.75, 3.0});
  if (!is_complex || random.chance(0.4)) return real;
  return {random.chance(0.2) ? 0 : real, random.one_of({1.0, -0.25, 1.5})};
}

}  // namespace

Random test_random() {
  const char* seed = std::getenv("DIATILE_SEED");
  std::uint64_t stream = 0;
  const testing::TestInfo* test = testing::UnitTest::GetInstance()->current_test_info();
  for (const char letter : std::string_view(test->name())) stream = stream * 131 + letter;
  return Random(seed == nullptr ? 0 : std::strtoull(seed, nullptr, 10), stream);
}

Case plain_case(Random& random, Operation operation, DType type, const Shape& shape) {
  Case result;
  result.seed = random.bits();
  result.operation = operation;
  result.type = type;
  result.m = result.is_gram() ? shape.n : shape.m;
  result.n = shape.n;
  result.k = shape.k;
  result.a.batch = result.d.batch = result.b.batch = result.c.batch = shape.batch;
  return result;
}

Case varied_case(Random& random, Operation operation, DType type, const Shape& shape) {
  Case result = plain_case(random, operation, type, shape);
  const bool all_plain = random.chance(0.25);
  for (Operand* operand : {&result.a, &result.d, &result.b, &result.c}) {
    const bool is_input = operand != &result.c;
    if (all_plain) {
      operand->layout.column_major = random.chance(0.4);
    } else {
      operand->layout = random_layout(random, is_input);
      if (is_input) operand->batch = broadcast_from(random, shape.batch);
    }
  }
  result.conjugate = random.chance(0.6);
  const bool may_be_complex = type.is_complex() && !result.is_hermitian();
  if (may_be_complex && random.chance(0.5)) result.weights = Weights::complex;
  if (random.chance(0.2)) result.weights = Weights::absent;
  if (random.chance(0.5)) result.alpha = random_scalar(random, may_be_complex);
  if (random.chance(0.03)) result.alpha = 0;
  if (random.chance(0.4)) result.beta = random_scalar(random, may_be_complex);
  if (!result.is_gram() && random.chance(0.3)) {
    result.triangle = random.one_of({Triangle::lower, Triangle::upper});
  }
  if (random.chance(shape.k > 1000 ? 0.6 : 0.15)) result.data = Data::integers;
  if (random.chance(0.25)) result.workspace_limit = std::size_t{1} << 20U;
  result.threads = random.one_of({0, 0, 1, 3});
  return result;
}

Case varied_case(Random& random, const Shape& shape) {
  const Operation operation = random.chance(0.4) ? Operation::gram : Operation::adb;
  return varied_case(random, operation, floating_types.at(random.between(0, 3)), shape);
}

}  // namespace diatile::test
