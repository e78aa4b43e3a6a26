#include "diatile/convert.hpp"

#include <array>

#include "core/fail.hpp"
#include "core/operation.hpp"
#include "ops/checks.hpp"
#include "ops/mp/api.hpp"
#include "ops/mp/elementwise.hpp"

namespace diatile {

void convert(Context& context, const ConstView& from, const View& to) {
  namespace big = detail::big;
  const detail::Checks check("convert", context.backend());
  const ConstView output = to;
  check.is_real_number({"from", from});
  check.is_real_number({"to", output});
  check.is_on_device({"from", from});
  check.is_writable({"to", output});
  if (from.shape() != to.shape()) {
    detail::fail("convert: from is {}, but to is {}", to_string(from.shape()),
                 to_string(to.shape()));
  }
  check.apart({"to", output}, {"from", from});
  big::check_can_wait(context, "convert");
  const detail::Operation operation(context.backend());

  std::array views{output, from};
  for (ConstView& view : views) {
    while (view.rank() < 2) view = big::with_unit_axis(view, true);
  }
  const DType type = to.dtype();
  const bool always_fits = type.kind == Kind::mp_real &&
                           (from.dtype().kind != Kind::mp_real || from.dtype().size <= type.size);
  big::for_each_batch(views, [&](std::span<const big::Grid> grids, Index first) {
    if (always_fits) return;
    if (const auto place = big::first_misfit(context, grids[1], type)) {
      const bool is_real = type.kind == Kind::real || type.kind == Kind::mp_real;
      detail::fail("convert: from{} is {} {}", big::describe_entry(from.shape(), first, *place),
                   is_real ? "too large for" : "not an integer that fits", to_string(type));
    }
  });
  big::for_each_batch(views, [&](std::span<const big::Grid> grids, Index /*first*/) {
    big::assign(context, grids[0], grids[1]);
  });
  context.synchronize();
}

Array convert_to(Context& context, const ConstView& from, DType type) {
  Array result(context, type, from.shape());
  convert(context, from, result);
  return result;
}

}  // namespace diatile
