// split-fp16 must notice every loss of range that matters, and few that do not.
#include <cmath>
#include <functional>

#include "core/backend.hpp"
#include "harness/case.hpp"
#include "harness/devices.hpp"
#include "ops/product/gpu/split_layout.hpp"
#include "support/reference.hpp"

namespace diatile::test {
namespace {

using Entry = std::function<double(Index outer, Index term)>;

struct Outcome {
  double error = 0;  // Of the worst entry, in unit roundoffs.
  bool redone = false;
};

class GpuSplit : public GpuTest {
 protected:
  void SetUp() override {
    GpuTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    if (!runs_hopper_kernels()) GTEST_SKIP() << "split-fp16 needs sm_90";
  }

  static Outcome multiply(const Entry& a_entry, const std::function<double(Index)>& weight,
                          const Entry& b_entry, Index k = 512) {
    constexpr Index size = 140;
    const auto filled = [&](Index lines, const Entry& entry) {
      Array array(f32, {lines, k});
      for (Index i = 0; i < lines * k; ++i) {
        array.data<float>()[i] = static_cast<float>(entry(i / k, i % k));
      }
      return array;
    };
    const Array a = filled(size, a_entry);
    const Array b = filled(size, b_entry);
    const Array d = filled(1, [&](Index /*outer*/, Index term) { return weight(term); });

    Context context(first_gpu().device);
    context.backend().forced_method = "split-fp16";
    const auto sent = [&](const ConstView& view) {
      return copy_to(context, view, context.device());
    };
    Array c(context, f32, {size, size});
    adb(context, sent(a), sent(d.view().selected(0, 0)), sent(b.view().transposed()), c);
    EXPECT_EQ(context.last_method(), "split-fp16");

    Outcome outcome;
    const detail::gpu::SplitBuffers buffers({}, 1, context.backend().workspace(1));
    std::uint32_t any = 0;
    copy(context, vector_view(context.device(), buffers.undone.any, 1),
         vector_view(Device::cpu(), &any, 1));
    outcome.redone = any != 0;

    const auto got = support::values_of(copy_to(context, c, Device::cpu()));
    const auto exact =
        support::reference_product(a, d.view().selected(0, 0), b.view().transposed());
    for (std::size_t i = 0; i < got.size(); ++i) {
      outcome.error = std::max(outcome.error, support::error_of(got[i], exact[i], f32));
    }
    return outcome;
  }

  double signed_value() { return random.uniform(-1, 1); }
  double near_one() { return random.uniform(1, 2); }

  support::Random random = test_random();
  const Entry ordinary = [this](Index, Index) { return signed_value(); };
  const std::function<double(Index)> ones = [](Index) { return 1; };
};

TEST_F(GpuSplit, OrdinaryDataStayOnTheFastPath) {
  for (const double decades : {0, 3, 8, 15}) {
    const auto weight = [&](Index) {
      return signed_value() * std::pow(10, decades * signed_value());
    };
    const Outcome outcome = multiply(ordinary, weight, ordinary, 2048);
    EXPECT_FALSE(outcome.redone) << "weights over ±" << decades << " decades";
    EXPECT_LE(outcome.error, 16);
  }
}

TEST_F(GpuSplit, LinesOfAnyScaleStayOnTheFastPath) {
  const Entry tiny = [&](Index i, Index) { return std::ldexp(signed_value(), -30 - i % 60); };
  const Entry vast = [&](Index i, Index) { return std::ldexp(signed_value(), 20 + i % 100); };
  const Outcome outcome = multiply(tiny, ones, vast);
  EXPECT_FALSE(outcome.redone);
  EXPECT_LE(outcome.error, 16);
}

// Each line has one large value that meets only zeros, so the answer is all in the small ones.
TEST_F(GpuSplit, SmallValuesBehindALargeOneAreKept) {
  for (const Index small_terms : {1, 500}) {
    for (int bits = 0; bits <= 44; bits += bits < 20 ? 1 : 6) {
      const auto hiding = [&](Index large_term) {
        return [&, large_term](Index, Index term) -> double {
          if (term < 2) return term == large_term ? 1 : 0;
          return term < 2 + small_terms ? std::ldexp(near_one(), -bits) : 0;
        };
      };
      const Outcome outcome = multiply(hiding(0), ones, hiding(1));
      EXPECT_LE(outcome.error, 16) << small_terms << " terms at 2^-" << bits;
      EXPECT_TRUE(outcome.redone || bits < 20) << bits;
    }
  }
}

TEST_F(GpuSplit, WeightsMayCarryWhatTheOperandsCannot) {
  // a·d alone would overflow or underflow.
  for (const int exponent : {-100, 100}) {
    const Entry a = [&](Index, Index) { return std::ldexp(signed_value(), exponent * 7 / 10); };
    const Entry b = [&](Index, Index) { return std::ldexp(signed_value(), -exponent); };
    const auto weight = [&](Index) { return std::ldexp(near_one(), exponent); };
    EXPECT_LE(multiply(a, weight, b).error, 16) << exponent;
  }
}

// The worst case of docs/accuracy.md: each of a step's 63 small products is cut off against its one
// large product, by just under half a unit roundoff.
TEST_F(GpuSplit, TruncationWithinAStepIsBounded) {
  const auto line = [](double small) {
    return [small](Index, Index term) { return term == 0 ? 1 : term < 64 ? small : 0; };
  };
  const double error = multiply(line(0x1p-12), ones, line(0x1p-11 * (1 - 0x1p-11))).error;
  RecordProperty("error", std::to_string(error));
  EXPECT_LE(error, 40);
}

TEST_F(GpuSplit, OneSignDoesNotAddUpTruncations) {
  const Entry positive = [&](Index, Index) { return near_one(); };
  for (const Index k : {16, 64, 128, 512, 2048}) {
    EXPECT_LE(multiply(positive, ones, positive, k).error, 16) << k;
  }
}

}  // namespace
}  // namespace diatile::test
