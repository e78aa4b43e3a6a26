#include "ops/mp/factor/scaling.hpp"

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

// Ruiz's method can leave several rows leaning on one column, with all else in them tiny, and such
// a matrix looks singular. The Hungarian method shifts the scales until each row has its own.
class Matching {
 public:
  Matching(const Size* k, const std::vector<double>& scales)
      : k_(k), n_(std::ssize(scales)), of_rows_(scales), of_columns_(scales), owners_(n_, -1) {}

  void add_row(Index start) {
    std::vector<double> distances(n_, HUGE_VAL);
    std::vector<Index> before(n_, -1);
    std::vector<bool> is_reached(n_);
    Index column = -1;
    for (Index row = start; row >= 0; row = owners_[column]) {
      const double so_far = column < 0 ? 0 : distances[column];
      Index nearest = -1;
      for (Index j = 0; j < n_; ++j) {
        if (is_reached[j]) continue;
        if (const double distance = so_far + shortfall(row, j); distance < distances[j]) {
          distances[j] = distance;
          before[j] = column;
        }
        if (nearest < 0 ||
            std::pair(distances[j], owners_[j]) < std::pair(distances[nearest], owners_[nearest])) {
          nearest = j;
        }
      }
      if (distances[nearest] == HUGE_VAL) return;
      is_reached[column = nearest] = true;
    }
    of_rows_[start] -= distances[column];
    for (Index j = 0; j < n_; ++j) {
      if (!is_reached[j] || j == column) continue;
      of_rows_[owners_[j]] -= distances[column] - distances[j];
      of_columns_[j] += distances[column] - distances[j];
    }
    for (; column >= 0; column = before[column]) {
      owners_[column] = before[column] < 0 ? start : owners_[before[column]];
    }
  }

  [[nodiscard]] double scale(Index i) const { return (of_rows_[i] + of_columns_[i]) / 2; }

 private:
  // A few bits count as nothing, so that most rows find a column at once.
  [[nodiscard]] double shortfall(Index i, Index j) const {
    return std::max(of_rows_[i] + of_columns_[j] - k_[i * n_ + j].log - 6, 0.0);
  }

  const Size* k_;
  Index n_;
  std::vector<double> of_rows_, of_columns_;
  std::vector<Index> owners_;
};

}  // namespace

std::vector<double> balancing_scales(const Size* k, Index n) {
  std::vector<double> scales = ruiz_scales(k, n);
  Matching matching(k, scales);
  for (Index row = 0; row < n; ++row) matching.add_row(row);
  for (Index i = 0; i < n; ++i) scales[i] = matching.scale(i);
  return scales;
}

}  // namespace diatile::detail::big
