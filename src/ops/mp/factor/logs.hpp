// Sizes as base-2 logarithms, since those of long numbers need not fit f64.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

namespace diatile::detail::big {

inline constexpr double log_of_zero = -HUGE_VAL;

/// The logarithm of a sum, from those of its terms.
class LogSum {
 public:
  void add(double log) {
    if (log == log_of_zero) return;
    if (log > top_) {
      sum_ = sum_ * std::exp2(top_ - log) + 1;
      top_ = log;
    } else {
      sum_ += std::exp2(log - top_);
    }
  }
  [[nodiscard]] double log() const { return top_ + std::log2(sum_); }

 private:
  double top_ = log_of_zero, sum_ = 0;
};

inline double log_of_sum(double first, double second) {
  LogSum sum;
  sum.add(first);
  sum.add(second);
  return sum.log();
}

/// 2^log, which is zero or infinite only if that is exact.
inline double within_f64(double log) {
  using Limits = std::numeric_limits<double>;
  const double value = std::exp2(log);
  return std::isfinite(log) ? std::clamp(value, Limits::denorm_min(), Limits::max()) : value;
}

}  // namespace diatile::detail::big
