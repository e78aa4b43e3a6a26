// What can be said of a matrix before it is factored, and of its factors after.
#include <numbers>

#include "ops/mp/elementwise.hpp"
#include "ops/mp/factor/factors.hpp"
#include "ops/mp/factor/logs.hpp"
#include "ops/mp/factor/scaling.hpp"
#include "ops/mp/factor/triangular.hpp"

namespace diatile::detail::big {
namespace {

Inspection inspect_sizes(const Size* k, Index n, Triangle triangle) {
  for (Index i = 0; i < n * n; ++i) {
    const bool is_read = triangle == Triangle::both ||
                         (triangle == Triangle::lower ? i / n >= i % n : i / n <= i % n);
    if (is_read && !(k[i].log < HUGE_VAL)) return {{LdlStatus::not_finite, i / n, i % n}};
  }
  Inspection inspection{{}, balancing_scales(k, n), log_of_zero, true};
  for (Index i = 0; i < n; ++i) {
    LogSum row;
    for (Index j = 0; j < n; ++j) {
      row.add(k[i * n + j].log);
      // A definite matrix has no 2×2 minor below zero.
      if (2 * k[i * n + j].log > k[i * n + i].log + k[j * n + j].log + 1e-3) {
        inspection.may_be_definite = false;
      }
    }
    inspection.norm = std::max(inspection.norm, row.log());
    if (k[i * n + i].sign != k[0].sign) inspection.may_be_definite = false;
  }
  return inspection;
}

void find_asymmetry(const Size* differences, int bits, Inspection& inspection) {
  const std::vector<double>& scales = inspection.scales;
  const Index n = std::ssize(scales);
  double worst = 10.0 - bits;
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < i; ++j) {
      const double difference = differences[i * n + j].log - scales[i] - scales[j];
      if (difference <= worst) continue;
      worst = difference;
      inspection.fault = {LdlStatus::unsymmetric, i, j};
    }
  }
}

// The sizes of one matrix's factors.
struct FactorSizes {
  const Size *lower, *diagonal, *subdiagonal;
  const Index* order;
  Index n;

  [[nodiscard]] bool starts_pair(Index j) const { return subdiagonal[j].log != log_of_zero; }

  // Of the terms of entry (i, i) of L·D·Lᵀ. A 2×2 pivot's own diagonal can be zero, so its
  // off-diagonal entry counts for both columns, in the ratio of their scales.
  [[nodiscard]] double terms(Index i, const std::vector<double>& scales) const {
    LogSum sum;
    for (Index j = 0; j <= i; ++j) {
      const double square = 2 * lower[i * n + j].log;
      sum.add(square + diagonal[j].log);
      const Index other = starts_pair(j) ? j + 1 : (j > 0 && starts_pair(j - 1) ? j - 1 : j);
      if (other == j) continue;
      sum.add(square + subdiagonal[std::min(j, other)].log + scales[order[j]] -
              scales[order[other]]);
    }
    return sum.log();
  }
};

// `noise` is how far errors of the tolerance move the square root of each pivot.
LdlSummary count_pivots(const FactorSizes& sizes, const double* noise, bool pivots) {
  LdlSummary summary;
  Inertia inertia;
  double log = 0;
  for (Index j = 0; j < sizes.n;) {
    const bool is_pair = sizes.starts_pair(j);
    const Index last = is_pair ? j + 1 : j;
    const Size pivot = is_pair ? sizes.subdiagonal[j] : sizes.diagonal[j];
    if (pivot.log <= noise[j] + noise[last]) {
      if (!pivots && last + 1 < sizes.n) return {LdlStatus::breakdown, j, j};
      if (inertia.zero == 0) summary = {LdlStatus::singular, sizes.order[j], sizes.order[j]};
      inertia.zero += last - j + 1;
    } else if (is_pair) {
      const Size a = sizes.diagonal[j];
      const Size c = sizes.diagonal[last];
      log +=
          2 * pivot.log + std::log2(1 - a.sign * c.sign * std::exp2(a.log + c.log - 2 * pivot.log));
      ++inertia.positive;
      ++inertia.negative;
    } else {
      log += pivot.log;
      ++(pivot.sign > 0 ? inertia.positive : inertia.negative);
    }
    j = last + 1;
  }
  summary.inertia = inertia;
  summary.sign = inertia.zero > 0 ? 0 : (inertia.negative % 2 == 0 ? 1 : -1);
  summary.log_abs_det = inertia.zero > 0 ? log_of_zero : log * std::numbers::ln2;
  return summary;
}

}  // namespace

std::vector<Inspection> inspect(Context& context, const Grid& k, Triangle triangle) {
  const Index n = k.rows;
  if (triangle != Triangle::both) mirror(context, triangle == Triangle::lower ? k : k.transposed());
  std::vector<Size> sizes = sizes_of(context, k);
  std::vector<Inspection> inspections(k.count);
  for (Index member = 0; member < k.count; ++member) {
    inspections[member] = inspect_sizes(sizes.data() + member * n * n, n, triangle);
  }
  if (triangle != Triangle::both) return inspections;

  const Owned differences(context, floats_of(1), k);
  combine(context, differences, k, Operator::subtract, k.transposed());
  sizes = sizes_of(context, differences);
  for (Index member = 0; member < k.count; ++member) {
    find_asymmetry(sizes.data() + member * n * n, k.type.bits(), inspections[member]);
  }
  mirror(context, k);
  return inspections;
}

std::vector<LdlSummary> judge(Context& context, const Factors& factors,
                              std::span<const Inspection> inspections, const LdlOptions& options) {
  constexpr Index probe_rows = 8;
  const Index count = factors.lower.count;
  const Index n = factors.lower.rows;
  const int bits = factors.lower.type.bits();
  const std::vector<Size> lower = sizes_of(context, factors.lower);
  const std::vector<Size> diagonal = sizes_of(context, factors.diagonal);
  const std::vector<Size> subdiagonal = sizes_of(context, factors.subdiagonal);
  const auto sizes_at = [&](Index member) {
    return FactorSizes{lower.data() + member * n * n, diagonal.data() + member * n,
                       subdiagonal.data() + member * n, factors.order.data() + member * n, n};
  };

  std::vector<double> roots(count * n, log_of_zero);
  std::vector<double> growths(count);
  for (Index member = 0; member < count; ++member) {
    const Inspection& inspection = inspections[member];
    for (Index i = 0; i < n && inspection.fault.status == LdlStatus::ok; ++i) {
      const double terms = sizes_at(member).terms(i, inspection.scales);
      const double growth = terms - 2 * inspection.scales[factors.order[member * n + i]];
      roots[member * n + i] = terms / 2;
      growths[member] = std::isnan(growth) ? HUGE_VAL : std::max(growths[member], growth);
    }
  }
  const Owned probes(context, factors.lower.type, count, probe_rows, n);
  write_probes(context, probes, roots);
  substitute(context, factors.lower, probes);
  std::vector<double> noise = column_logs(context, probes);
  const double tolerance = options.zero_tolerance ? std::log2(*options.zero_tolerance) : 5.0 - bits;
  for (Index i = 0; i < count * n; ++i) noise[i] = std::max(noise[i], roots[i]) + tolerance / 2;

  const bool pivots = options.pivoting != Pivoting::none;
  std::vector<LdlSummary> summaries(count);
  for (Index member = 0; member < count; ++member) {
    LdlSummary& summary = summaries[member] = inspections[member].fault;
    if (summary.status == LdlStatus::ok) {
      summary = growths[member] == HUGE_VAL
                    ? LdlSummary{LdlStatus::breakdown}
                    : count_pivots(sizes_at(member), noise.data() + member * n, pivots);
    }
    summary.growth = within_f64(growths[member]);
    if (summary.status == LdlStatus::ok && !pivots && 2 * growths[member] > bits) {
      summary.status = LdlStatus::unstable;
    }
    if (summary.status > LdlStatus::singular) summary.sign = summary.log_abs_det = NAN;
  }
  return summaries;
}

}  // namespace diatile::detail::big
