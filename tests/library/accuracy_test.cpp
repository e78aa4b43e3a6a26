// The promise: the worst entry's error, relative to |a|·|d|·|b| there, is within the larger of 16
// unit roundoffs and twice that of scaling and then the vendor's GEMM.
#include "harness/checker.hpp"
#include "harness/devices.hpp"

namespace diatile::test {
namespace {

DIATILE_ON_EACH_DEVICE(Accuracy);

void check_promise(Device device, Data data) {
  support::Random random = test_random();
  Checker checker(device);
  const auto check = [&](Operation operation, DType type, const Shape& shape) {
    Case spec = plain_case(random, operation, type, shape);
    spec.data = data;
    spec.a.layout.column_major = random.chance(0.3);
    // BLAS takes a Hermitian product only with x and g in one order.
    spec.b.layout.column_major = spec.c.layout.column_major = random.chance(0.3);
    if (type.is_complex() && !spec.is_gram() && random.chance(0.5)) spec.weights = Weights::complex;
    checker.check_accuracy(spec);
  };
  for (const DType type : floating_types) {
    // The reference takes most of the time, and machines without a GPU tend to be small.
    const Index shrink = (device.is_cuda() ? 1 : 4) * (type.is_complex() ? 2 : 1);
    for (const Index k : {64, 256, 1024, 5000}) {
      check(Operation::adb, type, {300 / shrink, 260 / shrink, k});
    }
    check(Operation::gram, type, {0, 260 / shrink, 300});
    check(Operation::gram, type, {0, 12, 100'000 / shrink});
    check(Operation::gram, type, {0, 50, 10'000 / shrink});
    check(Operation::gram, type, {0, 120 / shrink, 40});
  }
  checker.expect_every_method_ran();
}

TEST_P(Accuracy, Random) { check_promise(device(), Data::random); }
TEST_P(Accuracy, AllPositive) { check_promise(device(), Data::positive); }
TEST_P(Accuracy, WideWeightsDense) { check_promise(device(), Data::wide_dense); }
TEST_P(Accuracy, WideWeightsTriangular) { check_promise(device(), Data::wide_triangular); }
TEST_P(Accuracy, WideWeightsMostlyZero) { check_promise(device(), Data::wide_sparse); }
TEST_P(Accuracy, ScaledRowsAndColumns) { check_promise(device(), Data::scaled_outer); }
TEST_P(Accuracy, ScaledTerms) { check_promise(device(), Data::scaled_inner); }

// Whether cuBLAS cuts a long sum depends on the order and the alignment of its operands.
TEST_P(Accuracy, LongPositiveSumsWithAnOddSideInEveryOrder) {
  support::Random random = test_random();
  Checker checker(device());
  const Index k = on_gpu() ? 12'000 : 500;
  for (unsigned orders = 0; orders < 8; ++orders) {
    const bool c_by_columns = (orders & 4U) != 0;
    Case spec = plain_case(random, Operation::adb, f64,
                           c_by_columns ? Shape{448, 57, k} : Shape{57, 448, k});
    spec.data = Data::positive;
    spec.a.layout.column_major = (orders & 1U) != 0;
    spec.b.layout.column_major = (orders & 2U) != 0;
    spec.c.layout.column_major = c_by_columns;
    checker.check_accuracy(spec);
  }
}

// NaN and infinity reach exactly the entries that the arithmetic says, and the rest stay accurate.
TEST_P(Accuracy, NanAndInfinity) {
  support::Random random = test_random();
  Checker checker(device());
  for (const Shape& shape : {Shape{150, 130, 67}, Shape{33, 47, 256}, Shape{19, 13, 2001}}) {
    for (const DType type : floating_types) {
      for (const Operation operation : {Operation::adb, Operation::gram}) {
        Case spec = plain_case(random, operation, type, shape);
        spec.data = Data::non_finite;
        checker.check_accuracy(spec);
      }
    }
  }
  checker.expect_every_method_ran();
}

// Data that make a method fall back take other code, which compute-sanitizer should see too.
TEST_P(Accuracy, QuickTourOfHardData) {
  support::Random random = test_random();
  Checker checker(device());
  for (const Data data : {Data::wide_triangular, Data::non_finite}) {
    for (const DType type : {f32, c64}) {
      Case spec = plain_case(random, Operation::adb, type, {33, 20, 40});
      spec.data = data;
      checker.check(spec);
    }
  }
}

}  // namespace
}  // namespace diatile::test
