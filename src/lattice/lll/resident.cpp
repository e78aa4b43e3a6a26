#include "lattice/lll/resident.hpp"

#include <algorithm>
#include <cmath>

#include "diatile/adb.hpp"
#include "diatile/convert.hpp"
#include "diatile/copy.hpp"
#include "diatile/gram.hpp"
#include "lattice/lll/integers.hpp"
#include "lattice/lll/passes.hpp"

namespace diatile::detail::lattice {
namespace {

// Each factor is two halves of at most this size, and so many of their products sum exactly.
constexpr double half = 0x1p20;
constexpr Index most_rows = 2048;
// With this, the corrected triangle is about as accurate as one from reflections.
constexpr double most_squared_shear = 0x1p38;

bool has_two_halves(Context& context, const ConstView& matrix) {
  return greatest(row_peaks(context, matrix)) <= half * half;
}

}  // namespace

ResidentRows::ResidentRows(Context& context, Array rows)
    : context_(&context),
      rows_(std::move(rows)),
      high_(context, f64, rows_.shape()),
      low_(context, f64, rows_.shape()),
      product_(context, f64, rows_.shape()),
      left_high_(context, f64, {rows_.shape()[0], rows_.shape()[0]}),
      left_low_(context, f64, left_high_.shape()) {}

std::optional<ResidentRows> ResidentRows::of(Context& context, const Digits& rows) {
  if (rows.rows() > most_rows || rows.longest() > 2) return std::nullopt;
  return ResidentRows(
      context, convert_to(context, copy_to(context, rows.integers(), context.device()), f64));
}

Digits ResidentRows::digits() const {
  return Digits::of_integers(copy_to(*context_, convert_to(*context_, rows_, i64), Device::cpu()));
}

// A sum that was too large to be exact would leave the product far too large as well.
bool ResidentRows::multiply(const ConstView& transform) {
  Context& context = *context_;
  const auto split = [&](const ConstView& whole, Array& high, Array& low) {
    copy(context, whole, low);
    split_integers(context, low.data<double>(), high.data<double>(), whole.size(), half);
  };
  split(transform, left_high_, left_low_);
  if (!(greatest(row_peaks(context, left_high_)) <= half)) return false;
  split(rows_, high_, low_);
  adb(context, left_high_, std::nullopt, high_, product_);
  adb(context, left_high_, std::nullopt, low_, product_, {.beta = half});
  adb(context, left_low_, std::nullopt, high_, product_, {.beta = 1});
  adb(context, left_low_, std::nullopt, low_, product_, {.beta = half});
  if (!has_two_halves(context, product_)) return false;
  std::swap(rows_, product_);
  return true;
}

// W = L⁻¹·B is far better conditioned than B, so W·Wᵀ = C·D·Cᵀ loses little. Then L·C·√D is right.
bool ResidentRows::correct(const View& lower, const ConstView& inverse, Lower& summary) {
  Context& context = *context_;
  const Index n = summary.size();
  adb(context, inverse, std::nullopt, rows_, product_);
  gram(context, product_.view().transposed(), std::nullopt, left_low_);
  if (factor_) {
    factor_->refactor(context, left_low_);
  } else {
    factor_ =
        diatile::ldl(context, left_low_, {.triangle = Triangle::lower, .pivoting = Pivoting::none});
  }
  const View spare = high_.view().selected(0, 0).sliced(0, 0, n);
  const View pivots = low_.view().selected(0, 0).sliced(0, 0, n);
  factor_->blocks(context, pivots, spare);
  std::vector<double> scales(n);
  std::vector<double> lengths(n);
  const auto on_host = [&](std::vector<double>& list) {
    return vector_view(Device::cpu(), list.data(), n);
  };
  copy(context, pivots, on_host(scales));
  copy(context, left_low_.view().diagonal(), on_host(lengths));
  // The triangle is in units of 2^shift.
  const double unit = std::exp2(static_cast<double>(summary.shifts[0]));
  for (Index i = 0; i < n; ++i) {
    if (!(lengths[i] < most_squared_shear * std::min(scales[i], unit * unit))) return false;
    scales[i] = std::sqrt(scales[i]) / unit;
  }
  factor_->lower(context, left_high_);
  adb(context, lower, std::nullopt, left_high_, left_low_);
  copy(context, on_host(scales), pivots);
  const auto columns = [&](const View& matrix) {
    return View(matrix.device(), matrix.data(), f64, {n, n, 1}, {1, matrix.stride(0), 1});
  };
  adb(context, columns(left_low_), std::nullopt,
      View(context.device(), pivots.data(), f64, {n, 1, 1}), columns(lower));
  copy(context, lower.diagonal(), on_host(lengths));
  for (Index i = 0; i < n; ++i) summary.logs[i] = std::log2(std::abs(lengths[i]) * unit);
  const double descent = descent_of(summary.logs);
  summary.doubt = descent + std::log2(static_cast<double>(n)) + 2;
  summary.descent = descent;
  summary.height = std::ranges::max(summary.logs) - std::ranges::min(summary.logs);
  return true;
}

}  // namespace diatile::detail::lattice
