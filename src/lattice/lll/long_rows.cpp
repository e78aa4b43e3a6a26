#include "lattice/lll/long_rows.hpp"

#include <algorithm>
#include <cmath>

#include "diatile/adb.hpp"
#include "diatile/convert.hpp"
#include "diatile/copy.hpp"
#include "diatile/ldl.hpp"
#include "lattice/lll/integers.hpp"

namespace diatile::detail::lattice {
namespace {

Index bits_of_row(const IntegerMatrix& matrix, Index row) {
  Index bits = 0;
  for (Index j = 0; j < matrix.columns; ++j) {
    bits = std::max(bits, signed_bits(matrix.at(row, j), matrix.limbs));
  }
  return bits;
}

Array nearest_integers(const Array& reals) {
  const big::FullRange range;
  IntegerRows rows(reals.shape()[0], std::vector<big::Integer>(reals.shape()[1]));
  for (Index i = 0; i < reals.shape()[0]; ++i) {
    for (Index j = 0; j < reals.shape()[1]; ++j) {
      big::Real entry(reals.dtype(), reals.view().selected(0, i).selected(0, j).data());
      mpfr_get_z(rows[i][j], entry.get(), MPFR_RNDN);
    }
  }
  return from_gmp(rows);
}

// Babai's rounding, by the first `columns` alone. Each step removes about `precision` bits.
void subtract_nearest(Context& host, const ConstView& shorts, const View& longs, Index columns,
                      Index precision) {
  const Index count = shorts.extent(0);
  const ConstView basis = shorts.sliced(1, 0, columns);
  const auto products_with = [&](const ConstView& rows) {
    const DType type = mp::integer(Index{8} * (basis.dtype().size + rows.dtype().size) + 64);
    Array exact(type, {count, rows.extent(0)});
    adb(host, basis, std::nullopt, rows.transposed(), exact);
    return convert_to(host, exact, mp::real(precision));
  };
  const LdlFactor factor = diatile::ldl(host, products_with(basis), {.pivoting = Pivoting::none});
  if (factor.summaries(host)[0].status != LdlStatus::ok) return;
  // Rows that are size-reduced already have coefficients below this, and stay as they are.
  const Index small_bits = 64 + count;
  for (Index last_bits = INT64_MAX;;) {
    Array solution = products_with(longs.sliced(1, 0, columns));
    factor.solve(host, solution, solution, {.refinements = 0});
    const Array multiples = nearest_integers(solution);
    const Index bits = Index{8} * multiples.dtype().size;
    if (bits >= last_bits || (last_bits == INT64_MAX && bits <= small_bits + 64)) return;
    adb(host, resized(multiples, mp::integer(bits)).view().transposed(), std::nullopt, shorts,
        longs, {.alpha = -1, .beta = 1});
    last_bits = bits;
  }
}

}  // namespace

std::optional<RowsByLength> split_by_length(const ConstView& basis, const Conditions& conditions) {
  constexpr Index least_rows = 8;
  const IntegerMatrix matrix(basis);
  const Index n = matrix.rows;
  if (n < least_rows || matrix.limbs == 1) {
    return std::nullopt;
  }
  std::vector<Index> bits(n);
  for (Index i = 0; i < n; ++i) bits[i] = bits_of_row(matrix, i);
  std::vector<Index> sorted = bits;
  std::ranges::sort(sorted);
  // In a reduced basis, no row is longer by this much than a later one.
  const double fall = -std::log2(conditions.delta - conditions.eta * conditions.eta) / 2;
  const Index gap = 64 + std::lround(fall * static_cast<double>(n));
  for (Index count = n - n / 2; count < n; ++count) {
    if (sorted[count] < 2 * sorted[count - 1] + gap) continue;
    RowsByLength split{{}, {}, sorted[count - 1], sorted.back()};
    for (Index i = 0; i < n; ++i) {
      (bits[i] <= split.short_bits ? split.short_rows : split.long_rows).push_back(i);
    }
    return split;
  }
  return std::nullopt;
}

Array picked_rows(const ConstView& matrix, std::span<const Index> rows) {
  Array result(matrix.dtype(), {std::ssize(rows), matrix.extent(1)});
  for (Index i = 0; i < std::ssize(rows); ++i) {
    resize_into(matrix.selected(0, rows[i]), result.view().selected(0, i));
  }
  return narrowed(std::move(result));
}

Reduced shorten_long_rows(Context& host, const ConstView& basis, const RowsByLength& split,
                          const Reduced& shorts) {
  const Index n = basis.extent(0);
  const Index m = basis.extent(1);
  const Index count = std::ssize(split.short_rows);
  IntegerRows upper = to_gmp(shorts.basis);
  IntegerRows lower = to_gmp(picked_rows(basis, split.long_rows));
  // The transform rides along in further columns.
  if (shorts.transform) {
    const IntegerRows transform = to_gmp(*shorts.transform);
    for (Index i = 0; i < count; ++i) {
      upper[i].resize(m + n);
      for (Index j = 0; j < count; ++j) upper[i][m + split.short_rows[j]] = transform[i][j];
    }
    for (Index i = 0; i < n - count; ++i) {
      lower[i].resize(m + n);
      mpz_set_ui(lower[i][m + split.long_rows[i]], 1);
    }
  }
  std::vector<Array> parts;
  const Array narrow = from_gmp(upper);
  const Index upper_bits = Index{8} * narrow.dtype().size;
  parts.push_back(resized(narrow, mp::integer(upper_bits)));
  parts.push_back(resized(from_gmp(lower), mp::integer(split.long_bits + upper_bits + 4 * n + 64)));
  if (shorts.rank > 0) {
    subtract_nearest(host, parts[0].view().sliced(0, count - shorts.rank, count), parts[1], m,
                     192 + n + 2 * split.short_bits + split.long_bits / 8);
  }
  const Array all = stacked(parts);
  const auto columns = [&](Index first, Index end) {
    return narrowed(copy_to(host, all.view().sliced(1, first, end), Device::cpu()));
  };
  return {columns(0, m), shorts.transform ? std::optional(columns(m, m + n)) : std::nullopt,
          shorts.rank};
}

}  // namespace diatile::detail::lattice
