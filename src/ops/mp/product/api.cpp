// adb and gram of mp types. Integers become floats that are wide enough to round nothing.
#include "ops/mp/api.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "core/arithmetic.hpp"
#include "core/backend.hpp"
#include "core/fail.hpp"
#include "core/operation.hpp"
#include "ops/mp/elementwise.hpp"
#include "ops/mp/product/multiply.hpp"

namespace diatile::detail::big {
namespace {

bool equals(const Scalar& scalar, double value) {
  return scalar.exact().empty() && scalar.to_complex() == value;
}

// The operands of one batch as floats, with d and alpha taken into the left one.
class Operands {
 public:
  Operands(Context& context, const Grid& a, const Grid* d, const Grid& b, const Scalar& alpha,
           int most_limbs)
      : negates(equals(alpha, -1)) {
    const Index k = equals(alpha, 0) ? 0 : a.columns;
    const auto floats = [&](const Grid& grid) {
      const Grid terms = grid.column_range(0, k);
      return grid.type.kind == Kind::mp_real ? terms : keep(exact_floats(context, terms));
    };
    left = floats(a);
    right = a == b.transposed() ? left : floats(b.transposed());
    if (d != nullptr) left = keep(weighted(context, left, floats(*d), most_limbs));
    if (!negates && !equals(alpha, 1)) {
      left = keep(weighted(context, left, keep(exact_floats(context, alpha)), most_limbs));
    }
  }

  Grid left, right;
  bool negates;

 private:
  Grid keep(Owned owned) { return memory_.emplace_back(std::move(owned)).grid(); }

  std::vector<Owned> memory_;
};

// Every integer in a grid of floats is below 2 to this power.
Index width_of(Context& context, const Grid& floats) {
  Index top = 0;
  for (const Extremes& row : extremes_of(context, floats.distinct())) top = std::max(top, row.top);
  return top;
}

void multiply_floats(Context& context, const Grid& c, const Operands& operands, const Scalar& beta,
                     Band band) {
  const bool accumulates = !equals(beta, 0);
  if (accumulates && !equals(beta, 1)) {
    combine(context, c, c, Operator::multiply, exact_floats(context, beta), band);
  }
  multiply(context, {c, operands.left, operands.right, operands.negates, accumulates, band});
}

Owned exact_sums(Context& context, const Grid& c, const Operands& operands, const Scalar& beta,
                 Band band) {
  const auto terms = static_cast<std::uint64_t>(operands.left.columns);
  Index bits = width_of(context, operands.left) + width_of(context, operands.right) +
               static_cast<Index>(std::bit_width(terms));
  if (!equals(beta, 0)) {
    bits = std::max(bits, c.type.bits() + width_of(context, exact_floats(context, beta)));
  }
  Owned sums(context, floats_of(bits / 64 + 1), c);
  if (!equals(beta, 0)) assign(context, sums, c, band);
  multiply_floats(context, sums, operands, beta, band);
  return sums;
}

}  // namespace

void weighted_product(Context& context, std::string_view operation, const ProductViews& views,
                      const Scalar& alpha, const Scalar& beta, Part part, bool is_transposed) {
  check_can_wait(context, operation);
  if (alpha.exact().empty() && !std::isfinite(alpha.to_complex().real())) {
    fail("{}: alpha is {}, but must be finite in multiple precision", operation,
         alpha.to_complex().real());
  }
  const Operation scope(context.backend());
  context.backend().last_method = "none";
  if (views.c.size() == 0) return;
  const Band band = part == Part::full ? Band{} : lower_band;
  const bool is_symmetric = part == Part::symmetric;
  std::vector<ConstView> all{views.c, views.a, views.b};
  if (views.d) all.push_back(with_unit_axis(*views.d, true));

  // Integers are stored only when all are known to fit.
  std::vector<std::pair<Grid, Owned>> results;
  for_each_batch(all, [&](std::span<const Grid> grids, Index first) {
    const Grid& c = grids[0];
    const bool is_real = c.type.kind == Kind::mp_real;
    const Operands operands(context, grids[1], views.d ? &grids[3] : nullptr, grids[2], alpha,
                            is_real ? c.limbs() + 1 : mp::most_bits);
    if (is_real) {
      multiply_floats(context, c, operands, beta, band);
      if (is_symmetric) mirror(context, c);
      return;
    }
    results.emplace_back(c, exact_sums(context, c, operands, beta, band));
    const Owned& sums = results.back().second;
    if (std::optional<Place> place = first_misfit(context, sums, c.type, band)) {
      const Grid entry = sums.members(place->member, 1).block(place->row, 1, place->column, 1);
      if (is_transposed) std::swap(place->row, place->column);
      fail("{}: entry {} of the result has {} bits and a sign, which do not fit {}", operation,
           describe_entry(views.c.shape(), first, *place), width_of(context, entry),
           to_string(c.type));
    }
  });
  for (const auto& [c, sums] : results) {
    assign(context, c, sums, band);
    if (is_symmetric) mirror(context, c);
  }
  context.synchronize();
}

}  // namespace diatile::detail::big
