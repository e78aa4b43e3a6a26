#include "lattice/lll/verdict.hpp"

#include <algorithm>
#include <cmath>

#include "lattice/lll/exact.hpp"
#include "lattice/lll/integers.hpp"

namespace diatile::detail::lattice {
namespace {

// What f64 can carry of an orthogonalisation.
constexpr int most_useful_bits = 48;

class Reading {
 public:
  Reading(const Precise& precise, const Conditions& conditions, Index zeros)
      : precise_(precise),
        conditions_(conditions),
        zeros_(zeros),
        error_(std::exp2(1 - std::min(precise.good_bits, most_useful_bits))) {
    for (Index k = zeros; k < precise.size() && verdict.is_reduced(); ++k) read_row(k);
  }

  LllVerdict verdict;
  Index doubtful_rows = 0;  // Each condition that is too close to call lies within so many rows.

 private:
  using Fault = LllVerdict::Fault;

  void read_row(Index k) {
    if (precise_.logs[k] == -HUGE_VAL) {
      verdict = {Fault::dependent, k, k, 0};
      return;
    }
    for (Index j = zeros_; j < k; ++j) {
      const double size = std::abs(precise_.rough_mu(k, j));
      if (size > conditions_.eta + error_) {
        verdict = {Fault::size, k, j, size};
        return;
      }
      if (size > conditions_.eta - error_) doubtful_rows = k + 1;
    }
    for (Index j = std::max(zeros_, k - conditions_.depth); j < k; ++j) {
      if (projected(k, j, 1) < conditions_.delta) {
        verdict = {Fault::lovasz, k, j, projected(k, j, 0)};
        return;
      }
      if (projected(k, j, -1) < conditions_.delta) doubtful_rows = k + 1;
    }
  }

  // Row k's squared length in place j, over that of b*ⱼ, with all errors taken to one `side`.
  [[nodiscard]] double projected(Index k, Index j, double side) const {
    const std::vector<double>& logs = precise_.logs;
    double sum = 0;
    for (Index i = j; i <= k; ++i) {
      const double size = std::max(std::abs(precise_.rough_mu(k, i)) + side * error_, 0.0);
      const double slack = 4 * error_ + 0x1p-48 * (std::abs(logs[i]) + std::abs(logs[j]));
      sum += size * size * std::exp2(std::min(2 * (logs[i] - logs[j]) + side * slack, 900.0));
    }
    return sum;
  }

  const Precise& precise_;
  Conditions conditions_;
  Index zeros_;
  double error_;
};

Array leading_part(const ConstView& matrix, bool is_gram, Index rows) {
  const Index columns = is_gram ? rows : matrix.extent(1);
  Array part(matrix.dtype(), {rows, columns});
  for (Index i = 0; i < rows; ++i) {
    resize_into(matrix.selected(0, i).sliced(0, 0, columns), part.view().selected(0, i));
  }
  return part;
}

}  // namespace

Index leading_zero_rows(const ConstView& matrix) {
  const Index in_row = matrix.extent(1) * matrix.dtype().size / 8;
  if (in_row == 0) return matrix.extent(0);
  const std::span limbs(static_cast<const std::int64_t*>(matrix.data()), matrix.extent(0) * in_row);
  return (std::ranges::find_if(limbs, [](std::int64_t x) { return x != 0; }) - limbs.begin()) /
         in_row;
}

LllVerdict judge(const Job& job, const ConstView& matrix, bool is_gram, const Precise& precise) {
  const Index zeros = leading_zero_rows(matrix);
  const Reading first(precise, job.conditions, zeros);
  Index doubtful = first.doubtful_rows;
  if (doubtful == 0) return first.verdict;
  LllVerdict verdict;
  if (precise.good_bits < most_useful_bits) {
    const Precise finer(job, leading_part(matrix, is_gram, doubtful), is_gram, most_useful_bits);
    const Reading second(finer, job.conditions, zeros);
    verdict = second.verdict;
    doubtful = second.doubtful_rows;
  }
  if (doubtful > 0) {
    const LllVerdict exact = judge_exactly(job, leading_part(matrix, is_gram, doubtful), is_gram);
    if (!exact.is_reduced()) return exact;
  }
  return verdict.is_reduced() ? first.verdict : verdict;
}

LllVerdict judge(const Job& job, const ConstView& matrix, bool is_gram) {
  if (is_gram) return judge(job, matrix, true, Precise(job, matrix, true, check_accuracy));
  // A fault shows by the time that the rows outnumber the columns.
  const Index zeros = leading_zero_rows(matrix);
  const ConstView rows =
      matrix.sliced(0, zeros, std::min(matrix.extent(0), zeros + matrix.extent(1) + 1));
  if (rows.size() == 0) return {};
  LllVerdict verdict = judge(job, rows, false, Precise(job, rows, false, check_accuracy));
  if (!verdict.is_reduced()) {
    verdict.row += zeros;
    verdict.other += zeros;
  }
  return verdict;
}

}  // namespace diatile::detail::lattice
