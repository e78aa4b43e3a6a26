// What only the CPU's ldl can get wrong: instruction sets, the edges of its blocks, and threads.
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <vector>

#include "diatile/ldl.hpp"
#include "harness/devices.hpp"
#include "harness/instruction_sets.hpp"
#include "support/elements.hpp"
#include "support/random.hpp"

namespace diatile::test {
namespace {

struct CpuLdlCase {
  DType type;
  Index count, n, sides;
  LdlOptions options;
  int threads;
};

// Solves without refinement, which leaves a wrong entry of the factors nowhere to
// hide. Each row and column of K is scaled by up to 2^grading.
class CpuLdlTrial {
 public:
  CpuLdlTrial(support::Random& random, const CpuLdlCase& spec, int grading)
      : spec_(spec),
        grading_(grading),
        k_(spec.type, {spec.count, spec.n, spec.n}),
        b_(spec.type, {spec.count, spec.n, spec.sides}),
        scales_(spec.n) {
    const Index n = spec.n;
    const auto draw = [&] { return support::Number(random.uniform(-1, 1), random.uniform(-1, 1)); };
    for (double& scale : scales_) scale = std::ldexp(1, random.between(-grading, grading));
    for (Index row = 0; row < spec.count * n; ++row) {
      const Index i = row % n;
      for (Index j = 0; j <= i; ++j) {
        support::Number value = draw();
        if (i == j && spec.options.conjugate) value.imag(0);
        // One heavy entry in each row keeps K well conditioned, and far from the diagonal it
        // forces exchanges.
        const bool is_heavy = spec.options.pivoting == Pivoting::none ? i == j : i + j == n - 1;
        if (is_heavy) value += random.one_of({-2.0, 2.0}) * static_cast<double>(n);
        value *= scales_[i] * scales_[j];
        support::store(k_, (row - i + j) * n + i, spec.options.conjugate ? conj(value) : value);
        support::store(k_, row * n + j, value);
      }
      for (Index side = 0; side < spec.sides; ++side) {
        support::store(b_, row * spec.sides + side, draw() * scales_[i]);
      }
    }
  }

  [[nodiscard]] std::vector<support::Number> solution() const {
    Context context(Device::cpu(), {.threads = spec_.threads});
    Array x(spec_.type, b_.shape());
    ldl(context, k_, spec_.options).solve(context, b_, x, {.refinements = 0});
    return support::values_of(x);
  }

  void check() const {
    const std::vector<support::Number> k = support::values_of(k_);
    const std::vector<support::Number> b = support::values_of(b_);
    const std::vector<support::Number> x = solution();
    const Index n = spec_.n;
    // Pivots are chosen by size, so a small row takes on errors from larger ones.
    const int loss = spec_.options.pivoting == Pivoting::none ? 0 : grading_;
    const double limit =
        std::ldexp(20, loss) * static_cast<double>(n) * support::unit_roundoff(spec_.type);
    for (Index row = 0; row < spec_.count * n; ++row) {
      for (const Index side : {Index{0}, row % spec_.sides}) {
        support::Number residual = b[row * spec_.sides + side];
        for (Index j = 0; j < n; ++j) {
          residual -= k[row * n + j] * x[(row - row % n + j) * spec_.sides + side];
        }
        ASSERT_LT(std::abs(residual) / scales_[row % n], limit)
            << to_string(spec_.type) << ", n = " << n << ", row " << row << ", side " << side;
      }
    }
    EXPECT_TRUE(x == solution()) << "the bits differ from one run to the next";
  }

 private:
  CpuLdlCase spec_;
  int grading_;
  Array k_, b_;
  std::vector<double> scales_;
};

void check_cpu_ldl(support::Random& random, Index count, Index n, int threads) {
  for (const DType type : {f32, f64, c64, c128}) {
    for (const Pivoting pivoting : {Pivoting::automatic, Pivoting::none}) {
      const LdlOptions options{random.one_of({Triangle::both, Triangle::lower, Triangle::upper}),
                               random.chance(0.5), pivoting};
      const Index sides = n > 100 ? random.between(1, 3) : random.one_of({1, 2, 7, 17, 65});
      CpuLdlTrial(random, {type, count, n, sides, options, threads}, random.one_of({0, 3})).check();
    }
  }
}

TEST(CpuLdl, EveryInstructionSetIsRightAtTheEdgesOfBlocks) {
  support::Random random = test_random();
  with_each_instruction_set([&] {
    for (const Index n : {1, 2, 3, 4, 5, 8, 9, 16, 17, 31, 32, 33, 48, 49, 64, 65, 96, 97, 131}) {
      check_cpu_ldl(random, 1, n, 1);
    }
  });
}

TEST(CpuLdl, ThreadsShareAMatrixOrABatch) {
  support::Random random = test_random();
  check_cpu_ldl(random, 1, 333, 3);
  check_cpu_ldl(random, 5, 101, 3);
  check_cpu_ldl(random, 300, 6, 3);
}

}  // namespace
}  // namespace diatile::test
