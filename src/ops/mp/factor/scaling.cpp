#include "ops/mp/factor/scaling.hpp"

#include "ops/ldl/matching.hpp"
#include "ops/mp/factor/logs.hpp"

namespace diatile::detail::big {
namespace {

// Each round halves what is left, and exponents have 31 bits.
std::vector<double> ruiz_scales(const Size* k, Index n) {
  std::vector<double> scales(n);
  std::vector<double> steps(n);
  for (int round = 0; round < 48; ++round) {
    double longest = 0;
    for (Index i = 0; i < n; ++i) {
      double largest = log_of_zero;
      for (Index j = 0; j < n; ++j) largest = std::max(largest, k[i * n + j].log - scales[j]);
      steps[i] = largest == log_of_zero ? 0 : (largest - scales[i]) / 2;
      longest = std::max(longest, std::abs(steps[i]));
    }
    if (longest < 0.5) break;
    for (Index i = 0; i < n; ++i) scales[i] += steps[i];
  }
  return scales;
}

}  // namespace

std::vector<double> balancing_scales(const Size* k, Index n) {
  using Bits = std::int64_t;
  std::vector<double> scales = ruiz_scales(k, n);
  const auto depth = [&](int i, int j) {
    const double log = k[i * n + j].log;
    return log == log_of_zero ? ldl::bottomless<Bits>
                              : static_cast<Bits>(scales[i] + scales[j] - log);
  };
  std::vector<ldl::MatchedLine<Bits>> lines(n);
  ldl::Matching<Bits, ldl::Alone, decltype(depth)> matching({}, static_cast<int>(n), depth,
                                                            ldl::usual_slack, lines.data());
  // Even its worst case costs less than the factorisation.
  if (!matching.run(std::numeric_limits<std::int64_t>::max())) return scales;
  for (int i = 0; i < n; ++i) scales[i] -= static_cast<double>(matching.lift(i));
  return scales;
}

}  // namespace diatile::detail::big
