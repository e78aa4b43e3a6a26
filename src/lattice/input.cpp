#include "lattice/input.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "core/fail.hpp"
#include "ops/checks.hpp"
#include "ops/mp/api.hpp"
#include "ops/mp/elementwise.hpp"
#include "ops/mp/product/multiply.hpp"

namespace diatile::detail::lattice {
namespace {

using big::Extremes;
using big::Grid;
using big::Owned;
using big::Size;

// A difference of two floats is zero only if they are equal.
std::vector<Extremes> differences_by_row(Context& context, const Grid& one, const Grid& other,
                                         big::Band band) {
  const Owned differences(context, big::floats_of(1), one);
  big::fill(context, differences, 0);
  big::combine(context, differences, one, big::Operator::subtract, other, band);
  return big::extremes_of(context, differences);
}

}  // namespace

Input::Input(Context& context, const ConstView& given, bool is_gram)
    : shape_(given.shape()), is_gram_(is_gram) {
  const Checks check("gso", context.backend());
  const Named named{"basis", given};
  check.has_rank(named, 2);
  check.is_real_number(named);
  check.is_on_device(named);
  if (is_gram && given.extent(-2) != given.extent(-1)) {
    fail("gso: the Gram matrix is {}, but must be square", to_string(shape_));
  }
  big::check_can_wait(context, "gso");
  const DType type = given.dtype();
  rows_ = Owned(context, big::floats_of(type.is_mp() ? type.limbs() : 1),
                std::accumulate(shape_.begin(), shape_.end() - 2, Index{1}, std::multiplies()),
                given.extent(-2), given.extent(-1));
  big::for_each_batch(std::array{given}, [&](std::span<const Grid> grids, Index first) {
    big::assign(context, rows_.members(first, grids[0].count), grids[0]);
  });
  check_entries(context);
  if (is_gram) check_symmetry(context);
}

void Input::check_entries(Context& context) {
  // Products of a few such numbers stay within the range, and their precision within the limit.
  constexpr Index most_exponent = Index{1} << 26U;
  constexpr Index most_span = mp::most_bits / 8;
  const std::vector<Extremes> extremes = big::extremes_of(context, rows_);
  for (Index i = 0; i < std::ssize(extremes); ++i) {
    const Extremes& row = extremes[i];
    widest_row_ = std::max(widest_row_, row.span());
    const bool is_in_range = row.span() == 0 || std::abs(row.top) <= most_exponent;
    if (row.not_finite == 0 && is_in_range && row.span() <= most_span) continue;
    const big::Place start{i / rows_.rows, i % rows_.rows, 0};
    const std::vector<Size> sizes =
        big::sizes_of(context, rows_.members(start.member, 1).row_range(start.row, 1));
    const auto worst = std::ranges::max_element(
        sizes, {}, [](Size size) { return std::isnan(size.log) ? HUGE_VAL : size.log; });
    const std::string entry =
        big::describe_entry(shape_, 0, {start.member, start.row, worst - sizes.begin()});
    if (row.not_finite > 0) fail("gso: entry {} is not finite", entry);
    if (!is_in_range)
      fail("gso: entry {} is about 2^{}, which is past 2^±{}", entry, row.top, most_exponent);
    fail("gso: entry {} is {} bits above the lowest bit of its row, and the most is {}", entry,
         row.span(), most_span);
  }
}

void Input::check_symmetry(Context& context) const {
  const Owned differences(context, big::floats_of(1), rows_);
  big::combine(context, differences, rows_, big::Operator::subtract, rows_.transposed());
  const std::vector<Size> sizes = big::sizes_of(context, differences);
  const auto unequal = std::ranges::find_if(sizes, [](Size size) { return size.log > -HUGE_VAL; });
  if (unequal == sizes.end()) return;
  const big::Place place = differences.place_of(unequal - sizes.begin());
  fail("gso: the Gram matrix is not symmetric: entries {} and {} differ",
       big::describe_entry(shape_, 0, place),
       big::describe_entry(shape_, 0, {place.member, place.column, place.row}));
}

Index Input::first_change(Context& context, const Input& other) const {
  const Index shared = std::min(rows_.rows, other.rows_.rows);
  if (!is_gram_ && rows_.columns != other.rows_.columns) return 0;
  const Index columns = is_gram_ ? shared : rows_.columns;
  const std::vector<Extremes> differences = differences_by_row(
      context, rows_.block(0, shared, 0, columns), other.rows_.block(0, shared, 0, columns),
      is_gram_ ? big::lower_band : big::Band{});
  Index first = shared;
  for (Index i = 0; i < std::ssize(differences); ++i) {
    if (differences[i].span() > 0) first = std::min(first, i % shared);
  }
  return first;
}

void Input::form_gram(Context& context, const Input* other, Index first) {
  if (is_gram_) {
    gram_ = rows_;
    return;
  }
  const Index n = rows_.rows;
  const auto carries =
      static_cast<Index>(std::bit_width(static_cast<std::uint64_t>(rows_.columns)));
  gram_ = Owned(context, big::floats_of((2 * widest_row_ + carries) / 64 + 1), rows_.count, n, n);
  if (first > 0) {
    big::assign(context, gram_.block(0, first, 0, first), other->gram_, big::lower_band);
  }
  big::multiply(context, {.c = gram_.row_range(first, n - first),
                          .left = rows_.row_range(first, n - first),
                          .right = rows_.grid(),
                          .band = {-first}});
}

IntegerRows Input::integer_rows(Context& context, Index member) const {
  const Grid on_device = rows_.members(member, 1);
  const std::vector<Extremes> extremes = big::extremes_of(context, on_device);
  const std::vector words = big::downloaded<big::Limb>(context, on_device);
  const Grid floats = big::dense_grid(words.data(), rows_.type, 1, rows_.rows, rows_.columns);
  IntegerRows integers(floats.rows, std::vector<big::Integer>(floats.columns));
  for (Index item = 0; item < floats.size(); ++item) {
    const big::Place place = floats.place_of(item);
    const big::Number x = floats[place];
    if (x.is_zero()) continue;
    mpz_t fraction;
    mpz_roinit_n(fraction, x.limbs, x.is_negative ? -x.size : x.size);
    const Index shift = x.exponent - floats.type.bits() - extremes[place.row].bottom;
    (shift < 0 ? mpz_tdiv_q_2exp : mpz_mul_2exp)(integers[place.row][place.column], fraction,
                                                 std::abs(shift));
  }
  return integers;
}

}  // namespace diatile::detail::lattice
