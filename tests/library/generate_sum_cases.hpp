// The tests of generate_sum and generate. nvcc compiles them for both back ends, and a build
// without it for the CPU.
#pragma once

#include <cmath>

#include "diatile/cuda/generate_sum.cuh"
#include "harness/devices.hpp"
#include "harness/errors.hpp"
#include "harness/waves.hpp"

namespace diatile::test::generated {

struct Source {
  float x, y, z;
};

// A term of this size lets only a few into shared memory at once.
struct Bulky {
  std::array<double, 400> parts;
};

struct Bump {
  DIATILE_HOST_DEVICE float operator()(Source at, Source w) const {
    return 1 / (1 + (at.x - w.x) * (at.x - w.x) + at.y * w.y * at.y * w.y + w.z * w.z);
  }
};

struct Spiral {
  double rate;
  DIATILE_HOST_DEVICE Complex<double> operator()(double u, int v, double w) const {
    return {cos(rate * u * w + v), sin(rate * u * w + v)};
  }
};

struct Pick {
  DIATILE_HOST_DEVICE double operator()(int at, const Bulky& w) const { return w.parts[at]; }
};

/// A vector's copy on the context's device, as a range.
template <class T>
class Mirror {
 public:
  Mirror(Context& context, std::vector<T> values)
      : context_(context),
        host_(std::move(values)),
        array_(copy_to(context, bytes(), context.device())) {}

  [[nodiscard]] T* begin() { return static_cast<T*>(array_.view().data()); }
  [[nodiscard]] std::span<T> span() { return {begin(), host_.size()}; }
  const T& operator[](Index i) const { return host_[i]; }
  const std::vector<T>& fetch() {
    copy(context_, array_, bytes());
    return host_;
  }

 private:
  View bytes() {
    return vector_view(Device::cpu(), reinterpret_cast<std::uint8_t*>(host_.data()),
                       static_cast<Index>(host_.size() * sizeof(T)));
  }

  Context& context_;
  std::vector<T> host_;
  Array array_;
};

template <class Make>
auto mirror(Context& context, Index count, Make make) {
  std::vector<decltype(make(0))> values;
  for (Index i = 0; i < count; ++i) values.push_back(make(static_cast<int>(i)));
  return Mirror(context, std::move(values));
}

inline void check_bumps(Device device, std::initializer_list<std::pair<Index, Index>> sizes) {
  Context context(device);
  support::Random random(1);
  const auto number = [&](int) { return static_cast<float>(random.uniform(0, 1)); };
  const auto source = [&](int) { return Source{number(0), number(0), number(0)}; };
  for (const auto& [count, terms] : sizes) {
    auto points = mirror(context, count, source);
    auto w = mirror(context, terms, source);
    auto c = mirror(context, terms, number);
    auto out = mirror(context, count + 1, [](int) { return -7.0F; });
    generate_sum(context, Bump{}, points.span(), w.span(), c.span(), out.span().first(count));
    EXPECT_EQ(out.fetch().back(), -7);
    for (Index n = count - 1; n >= 0; n -= 1 + count * terms / 500000) {
      double sum = 0;
      for (Index m = 0; m < terms; ++m) sum += double{c[m]} * Bump{}(points[n], w[m]);
      ASSERT_NEAR(out[n], sum, 1e-6 * sum)
          << n << " of " << count << ", with " << terms << " terms";
    }
  }
}

DIATILE_ON_EACH_DEVICE(GenerateSum);

TEST_P(GenerateSum, QuickTourOfSizes) {
  check_bumps(device(), {{0, 5}, {5, 0}, {1, 1}, {3, 3000}, {130, 129}, {513, 300}});
}

TEST_P(GenerateSum, FewOutputsOrFewTerms) {
  check_bumps(device(), {{1, 1000003}, {17, 70001}, {600, 9000}, {300007, 3}, {1000003, 1}});
}

TEST_P(GenerateSum, ComplexValuesOnAGridAreTheSumOfWhatGenerateGives) {
  Context context(device());
  auto u = mirror(context, 13, [](int i) { return 0.1 * i; });
  auto v = mirror(context, 7, [](int j) { return j - 3; });
  auto w = mirror(context, 301, [](int m) { return std::sqrt(m); });
  auto c = mirror(context, 301, [](int m) { return std::complex<float>(m % 5, 2 - m % 3); });
  Mirror sums(context, Numbers(13 * 7));
  Mirror values(context, Numbers(13 * 7 * 301));
  generate_sum(context, Spiral{2.5}, u.span(), v.span(), w.span(), c.span(), sums.span());
  generate(context, Spiral{2.5}, u.span(), v.span(), w.span(), values.span());
  sums.fetch();
  values.fetch();
  for (int n = 0; n < 13 * 7; ++n) {
    std::complex<double> sum = 0;
    for (int m = 0; m < 301; ++m) {
      const auto value = std::polar(1.0, 2.5 * u[n / 7] * w[m] + v[n % 7]);
      ASSERT_LT(std::abs(values[n * 301 + m] - value), 1e-13);
      sum += std::complex<double>(c[m]) * value;
    }
    ASSERT_LT(std::abs(sums[n] - sum), 1e-11);
  }
}

// A running sum of these is 1% wrong.
TEST_P(GenerateSum, AMillionEqualTermsInF32) {
  Context context(device());
  Mirror points(context, std::vector<Source>(2));
  Mirror w(context, std::vector<Source>(1000000));
  Mirror c(context, std::vector<float>(1000000, 0.1F));
  Mirror out(context, std::vector<float>(2));
  generate_sum(context, Bump{}, points.span(), w.span(), c.span(), out.span());
  EXPECT_NEAR(out.fetch()[1], 1e5, 1e5 * 4e-6);
}

TEST_P(GenerateSum, BulkyTermsAndInfiniteSums) {
  Context context(device());
  auto points = mirror(context, 400, [](int n) { return n; });
  auto w = mirror(context, 50, [](int m) {
    Bulky term{};
    for (int k = 0; k < 400; ++k) term.parts[k] = k == 9 && m == 20 ? HUGE_VAL : k * m;
    return term;
  });
  Mirror c(context, std::vector<double>(50, 2));
  Mirror out(context, std::vector<double>(400));
  generate_sum(context, Pick{}, points.span(), w.span(), c.span(), out.span());
  out.fetch();
  for (int n = 0; n < 400; ++n) ASSERT_EQ(out[n], n == 9 ? HUGE_VAL : n * 49 * 50);
}

TEST_P(GenerateSum, BadArgumentsAreNamed) {
  Context context(device());
  Mirror points(context, std::vector<Source>(3));
  Mirror numbers(context, std::vector<float>(9));
  const auto run = [&](std::span<float> c, std::span<float> out) {
    generate_sum(context, Bump{}, points.span(), points.span(), c, out);
  };
  const std::span all = numbers.span();
  DIATILE_EXPECT_ERROR(ValueError, "c has 2 entries, but w has 3", run(all.first(2), all.last(3)));
  DIATILE_EXPECT_ERROR(ValueError, "out has 4 entries, but needs 3",
                       run(all.first(3), all.last(4)));
  DIATILE_EXPECT_ERROR(ValueError, "out overlaps c", run(all.first(3), all.subspan(2, 3)));
  std::vector<float> on_host(3);
  if (on_gpu()) {
    DIATILE_EXPECT_ERROR(ValueError, "copy it to the GPU", run(on_host, all.last(3)));
  }
}

}  // namespace diatile::test::generated
