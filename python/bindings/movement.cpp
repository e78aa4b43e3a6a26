// transpose, transpose_in_place and ratios.
#include "call.hpp"
#include "diatile/copy.hpp"
#include "diatile/ratios.hpp"
#include "diatile/streamed.hpp"
#include "diatile/transpose.hpp"
#include "fail.hpp"
#include "module.hpp"

namespace diatile::python {
namespace {

Extents permuted_shape(const Extents& shape, const Extents& axes) {
  Extents permuted;
  std::array<bool, max_rank> seen{};
  for (const Index given : axes) {
    const Index axis = given < 0 ? given + shape.size() : given;
    if (axis < 0 || axis >= shape.size() || std::exchange(seen.at(axis), true)) break;
    permuted.push_back(shape[static_cast<int>(axis)]);
  }
  if (permuted.size() != shape.size() || axes.size() != shape.size()) {
    fail("transpose", "axes is {}, but must name each of the {} axes of a once (a is {})",
         nb::repr(to_tuple(axes)).c_str(), shape.size(), to_string(shape));
  }
  return permuted;
}

// Whether the library can apply the options to the elements as they are.
bool applies_directly(const TransposeOptions& options, Element element) {
  const DType type = dtype_for(element);
  if (type.is_mp()) return true;
  if (options.conjugate && is_complex(element) && !type.is_complex()) return false;
  const std::complex<double> scale = options.scale.to_complex();
  return scale == 1.0 || type.is_complex() || (type.kind == Kind::real && scale.imag() == 0);
}

TransposeOptions transpose_options(const Call& call, nb::handle scale, nb::handle conjugate) {
  return {call.read().scalar("scale", scale), call.read().flag("conjugate", conjugate)};
}

nb::object run_transpose(nb::handle a_array, nb::handle given_axes, nb::handle out_array,
                         nb::handle scale, nb::handle conjugate, const nb::tuple& settings) {
  Call call("transpose", settings);
  Operand& a = call.input("a", a_array);
  Operand* const given = call.given("out", out_array);
  const TransposeOptions options = transpose_options(call, scale, conjugate);

  Extents axes;
  if (given_axes.is_none()) {
    const int rank = a.shape().size();
    for (int axis = 0; axis < rank; ++axis) axes.push_back(axis);
    if (rank >= 2) std::swap(axes[rank - 2], axes[rank - 1]);
  } else {
    axes = call.read().integers("axes", given_axes);
  }
  const Extents shape = permuted_shape(a.shape(), axes);
  if (!applies_directly(options, a.element())) a.convert(call.promote({&a}, {options.scale}));
  Operand& out = call.output("out", given, shape, a.element());
  call.run_or_stream(
      [&](Context& context) { permute(context, a.view(), axes, out.view(), options); },
      [&](Context& context, std::size_t limit) {
        streamed::permute(context, a.view(), axes, out.view(), options, limit);
      });
  return out.array();
}

// Once the elements have moved, `layout` gets their shape and strides.
void run_transpose_in_place(nb::handle a_array, nb::handle scale, nb::handle conjugate,
                            nb::list layout, const nb::tuple& settings) {
  constexpr std::string_view operation = "transpose_in_place";
  Call call(operation, settings);
  const TransposeOptions options = transpose_options(call, scale, conjugate);
  Operand* const a = call.given("a", a_array);
  if (a == nullptr) fail<TypeError>(operation, "a is None, but must be an array");
  if (!applies_directly(options, a->element())) {
    fail<TypeError>(operation, "a is {}, which cannot be scaled or conjugated so; use transpose",
                    describe(a->element()));
  }
  // Tried first, since afterward nothing else would describe the memory.
  a->adapter()("restride", a->array(), to_tuple(a->shape()), to_tuple(a->view().strides()));
  View result = a->view();
  call.run([&](Context& context) { result = transpose_in_place(context, a->view(), options); });
  // No Python code runs before this, so Ctrl-C cannot lose it.
  layout.append(to_tuple(result.shape()));
  layout.append(to_tuple(result.strides()));
}

nb::tuple run_ratios(nb::handle a_array, nb::handle out_array, nb::handle triangle,
                     nb::handle transposed_array, nb::handle zeros_array, nb::handle check,
                     const nb::tuple& settings) {
  Call call("ratios", settings);
  RatiosOptions options{call.read().triangle(triangle)};
  const bool is_flag = nb::isinstance<nb::bool_>(transposed_array);
  const bool wants_twin = is_flag ? nb::cast<bool>(transposed_array) : !transposed_array.is_none();
  Operand& a = call.input("a", a_array);
  Operand* const given = call.given("out", out_array);
  Operand* twin = is_flag ? nullptr : call.given("transposed", transposed_array);
  Operand* const zeros = call.given("first_zeros", zeros_array);
  const bool checks = check.is_none() ? call.waits() : call.read().flag("check", check);
  options.find_zeros = checks || zeros != nullptr;

  a.require_rank(2);
  const DType type = call.promote({&a});
  Operand& out = call.output("out", given, a.shape(), element_of(type));
  out.may_replace(a);
  if (wants_twin) {
    twin = &call.output("transposed", twin, a.view().transposed().shape(), element_of(type));
  }
  if (zeros != nullptr) {
    call.output("first_zeros", zeros, Extents(std::span(a.shape().begin(), a.shape().end() - 2)),
                element_of(dtype_of<Index>));
  }
  a.convert(type);

  std::optional<DiagonalZero> zero;
  call.run([&](Context& context) {
    if (twin != nullptr) options.transposed = twin->view();
    const RatiosStatus status = ratios(context, a.view(), out.view(), options);
    if (zeros != nullptr) copy(context, status.first_zeros(), zeros->view());
    if (checks) zero = status.first_zero(context);
  });
  return nb::make_tuple(out.array(), twin != nullptr ? twin->array() : nb::none(),
                        zero ? nb::make_tuple(to_tuple(a.shape()), zero->matrix, zero->index)
                             : nb::object(nb::none()));
}

}  // namespace

void bind_movement(nb::module_& module) {
  define(module, "transpose", run_transpose);
  define(module, "transpose_in_place", run_transpose_in_place);
  define(module, "ratios", run_ratios);
}

}  // namespace diatile::python
