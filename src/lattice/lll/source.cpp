#include "lattice/lll/source.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/fail.hpp"
#include "diatile/convert.hpp"
#include "diatile/copy.hpp"
#include "lattice/lll/block.hpp"
#include "lattice/lll/integers.hpp"
#include "ops/checks.hpp"
#include "ops/mp/api.hpp"
#include "ops/mp/elementwise.hpp"

namespace diatile::detail::lattice {
namespace {

// gso's limit for a row, less room for what reduction adds.
constexpr Index most_entry_bits = mp::most_bits / 16;

void check_options(std::string_view operation, const LllOptions& options) {
  if (!(options.delta > 0.25 && options.delta <= 1)) {
    fail("{}: delta is {}, but must be above 0.25 and at most 1", operation, options.delta);
  }
  if (!(options.eta >= 0.5 && options.eta * options.eta < options.delta * (1 - 0x1p-50))) {
    fail("{}: eta is {}, but must be at least 0.5 and below the root of delta, {:.6g}", operation,
         options.eta, std::sqrt(options.delta));
  }
  if (options.depth < 1 || options.depth > Block::most_rows / 2) {
    fail("{}: the depth is {}, but must be from 1 to {}", operation, options.depth,
         Block::most_rows / 2);
  }
}

// The type that holds each entry. It refuses those that are not integers or are too long.
DType type_for(std::string_view operation, Context& context, const ConstView& basis) {
  const DType given = basis.dtype();
  if (given.kind == Kind::signed_integer) return i64;
  if (given.kind == Kind::unsigned_integer) return integer_type(8 * given.size + 1);
  if (given.kind == Kind::mp_integer && given.bits() <= most_entry_bits) return given;
  Index bits = 0;
  big::for_each_batch(std::array{basis}, [&](std::span<const big::Grid> grids, Index first) {
    if (const auto place = big::first_misfit(context, grids[0], mp::integer(most_entry_bits))) {
      fail("{}: basis{} is not an integer of at most {} bits", operation,
           big::describe_entry(basis.shape(), first, *place), most_entry_bits - 1);
    }
    for (const big::Extremes& row : extremes_of(context, exact_floats(context, grids[0]))) {
      if (row.span() > 0) bits = std::max(bits, row.top);
    }
  });
  return integer_type(bits + 1);
}

}  // namespace

Array checked_source(std::string_view operation, Context& context, Context& host,
                     const ConstView& basis, const LllOptions& options) {
  check_options(operation, options);
  Context& owner = basis.device().is_cuda() ? context : host;
  const Checks check(operation, owner.backend());
  const Named named{"basis", basis};
  check.has_rank(named, 2);
  check.is_real_number(named);
  check.is_on_device(named);
  if (options.is_gram && basis.extent(-2) != basis.extent(-1)) {
    fail("{}: the Gram matrix is {}, but must be square", operation, to_string(basis.shape()));
  }
  big::check_can_wait(context, operation);
  const Extents& shape = basis.shape();
  const Extents flat{std::accumulate(shape.begin(), shape.end() - 2, Index{1}, std::multiplies()),
                     basis.extent(-2), basis.extent(-1)};
  const DType type = type_for(operation, owner, basis);
  const View packed(basis.device(), const_cast<void*>(basis.data()), basis.dtype(), shape);
  if (type == basis.dtype() && packed.strides() == basis.strides()) {
    return {View(basis.device(), packed.data(), type, flat), nullptr};
  }
  Array source(owner, type, flat);
  const View target(basis.device(), source.view().data(), type, shape);
  (type == basis.dtype() ? copy : convert)(owner, basis, target);
  return source;
}

}  // namespace diatile::detail::lattice
