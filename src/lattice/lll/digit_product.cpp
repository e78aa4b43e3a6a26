// Every plane of one factor meets every plane of the other in an f64 product, unless both are long.
#include <algorithm>

#include "core/operation.hpp"
#include "diatile/adb.hpp"
#include "lattice/lll/digits.hpp"
#include "lattice/lll/fourier_product.hpp"
#include "lattice/lll/integers.hpp"

namespace diatile::detail::lattice {
namespace {

Digits multiply_by_residues(Context& host, const Digits& left, const Digits& right) {
  const auto as_mp = [](const Digits& factor) {
    return resized(factor.integers(), mp::integer(factor.longest() * digit_bits + 1));
  };
  Array product(mp::integer((left.longest() + right.longest() + 1) * digit_bits),
                {left.rows(), right.columns()});
  adb(host, as_mp(left), std::nullopt, as_mp(right), product);
  return Digits::of_integers(product);
}

Digits multiply_by_planes(Context& host, const Digits& left, const Digits& right) {
  const Index k = left.columns();
  const Index pitch = left.pitch();
  const Index depth = left.longest();
  const Index width = depth * pitch;
  std::vector<double> factor(k * width);
  for (Index j = 0; j < k; ++j) {
    std::copy_n(left.plane(left.start(j)), left.length(j) * pitch, &factor[j * width]);
  }
  // Planes are multiplied in chunks that stay in the cache until they have been summed.
  const Index total = right.start(right.columns());
  const Index chunk = std::min(total, std::max<Index>(Index{64} * 1024 / width, 96));
  Array partial(f64, {chunk, width});
  Digits result(left.rows());
  result.reserve(total + (depth + 1) * right.columns());
  for (Index j = 0; j < right.columns(); ++j) {
    double* const column =
        result.open_column(right.length(j) > 0 ? right.length(j) + depth + 1 : 0);
    for (Index d = 0; d < right.length(j); ++d) {
      const Index plane = right.start(j) + d;
      if (plane % chunk == 0) {
        Operation::poll();
        const Index count = std::min(chunk, total - plane);
        adb(host,
            matrix_view(Device::cpu(), right.plane(plane), count, k, Order::row_major,
                        right.pitch()),
            std::nullopt, matrix_view(Device::cpu(), factor.data(), k, width),
            partial.view().sliced(0, 0, count));
      }
      kernels().add_multiple(column + d * pitch, 1, partial.data<double>() + plane % chunk * width,
                             width);
    }
    result.close_column(0, true);
  }
  return result;
}

// It takes no notice of powers.
Digits multiply_digits(Context& host, const Digits& left, const Digits& right) {
  const Index terms = left.columns() * std::min(left.longest(), right.longest());
  const bool sums_are_exact = terms <= Index{1} << (52 - 2 * (digit_bits - 1));
  const auto by_planes =
      static_cast<double>(left.longest() * right.start(right.columns()) * (left.columns() + 24));
  const FourierPlan plan = plan_fourier_product(left, right);
  if (plan.cost < by_planes) {
    if (std::optional<Digits> product = multiply_by_fourier(host, left, right, plan))
      return std::move(*product);
  } else if (sums_are_exact) {
    return multiply_by_planes(host, left, right);
  }
  return multiply_by_residues(host, left, right);
}

}  // namespace

Digits multiply(Context& host, const Digits& left, const Digits& right) {
  // Terms are summed at one power, so the left factor's columns make up any difference.
  const std::span<const Index> inner = right.row_powers();
  Index least = INT64_MAX;
  for (Index k = 0; k < left.columns(); ++k) least = std::min(least, left.power(k) + inner[k]);
  std::vector<Index> aligned(inner.size());
  std::ranges::transform(inner, aligned.begin(), [&](Index power) { return least - power; });
  const bool is_aligned = std::ranges::equal(aligned, left.powers());
  Digits product = is_aligned
                       ? multiply_digits(host, left, right)
                       : multiply_digits(host, left.rescaled(left.row_powers(), aligned), right);
  std::vector<Index> of_rows(left.rows());
  std::ranges::transform(left.row_powers(), of_rows.begin(), [&](Index p) { return p + least; });
  product.set_powers(of_rows, right.powers());
  return is_aligned ? std::move(product) : product.compacted();
}

}  // namespace diatile::detail::lattice
