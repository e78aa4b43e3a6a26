// adb and gram.
#include <algorithm>

#include "call.hpp"
#include "diatile/adb.hpp"
#include "diatile/gram.hpp"
#include "diatile/streamed.hpp"
#include "fail.hpp"
#include "module.hpp"

namespace diatile::python {
namespace {

struct Batched {
  const Operand* operand;  // May be null.
  int core_rank;

  [[nodiscard]] int batch_rank() const {
    return operand == nullptr ? 0 : operand->shape().size() - core_rank;
  }
  // A batch axis counted from the last, which is 1.
  [[nodiscard]] Index extent(int from_end) const {
    return from_end > batch_rank() ? 1 : operand->shape()[batch_rank() - from_end];
  }
};

// As in NumPy, the batch axes of `out` take part, so the inputs may be repeated to fill it.
Extents batch_shape(std::string_view operation, std::initializer_list<Batched> arguments) {
  int rank = 0;
  for (const Batched& argument : arguments) {
    if (argument.operand != nullptr) argument.operand->require_rank(argument.core_rank);
    rank = std::max(rank, argument.batch_rank());
  }
  Extents shape;
  for (int from_end = rank; from_end > 0; --from_end) {
    const Batched* widest = arguments.begin();
    for (const Batched& argument : arguments) {
      if (widest->extent(from_end) == 1) widest = &argument;
      if (argument.extent(from_end) == 1) continue;
      if (argument.extent(from_end) == widest->extent(from_end)) continue;
      fail(operation, "the batch axes of {0} and {1} do not broadcast ({0} is {2}, {1} is {3})",
           widest->operand->name(), argument.operand->name(), to_string(widest->operand->shape()),
           to_string(argument.operand->shape()));
    }
    shape.push_back(widest->extent(from_end));
  }
  return shape;
}

Extents with_matrix(Extents batch, Index rows, Index columns) {
  batch.push_back(rows);
  batch.push_back(columns);
  return batch;
}

Index extent_from_end(const Operand& operand, int from_end) {
  return operand.shape()[operand.shape().size() - from_end];
}

// Checked before the result is made, which for a transposed operand might not fit in memory.
void require_same_terms(std::string_view operation, const Operand& first, int first_axis,
                        const Operand* second, int second_axis) {
  if (second == nullptr) return;
  const Index terms = extent_from_end(first, first_axis);
  if (extent_from_end(*second, second_axis) == terms) return;
  fail(operation, "{0} has {1} {2}, but {3} has {4} {5} ({3} is {6}, {0} is {7})", second->name(),
       extent_from_end(*second, second_axis), second_axis == 1 ? "entries" : "rows", first.name(),
       terms, first_axis == 1 ? "columns" : "rows", to_string(first.shape()),
       to_string(second->shape()));
}

// It broadcasts as k vectors of weights, but was more likely meant as diag(d) itself.
void warn_of_square_weights(std::string_view operation, const Operand* d,
                            std::initializer_list<const Operand*> matrices) {
  if (d == nullptr || d->shape().size() != 2 || d->shape()[0] != d->shape()[1] || d->shape()[0] < 2)
    return;
  for (const Operand* matrix : matrices) {
    if (matrix != nullptr && matrix->shape().size() > 2) return;
  }
  const std::string message = fmt::format(
      "{}: d is {}, so each row weights a product of its own; for a diagonal matrix give its "
      "diagonal, or for a batch add a leading axis to a matrix",
      operation, to_string(d->shape()));
  if (PyErr_WarnEx(PyExc_RuntimeWarning, message.c_str(), 2) != 0) throw nb::python_error();
}

// Real weights stay real, which halves the work.
void convert_weights(Operand* d, DType type) {
  if (d != nullptr) d->convert(is_complex(d->element()) ? type : type.real_part());
}

void accumulate_into(std::string_view operation, Operand* out, const Scalar& beta) {
  if (beta.to_complex() == 0.0 && beta.exact().empty()) return;
  if (out == nullptr) fail(operation, "beta is not 0, so out must hold the values to add to");
  out->keep_contents();
}

// Python's ints are exact, so the adapter of lists refuses them f64 if that might round.
void admit_integer_lists(std::initializer_list<const Operand*> factors, Index terms,
                         nb::handle alpha) {
  nb::list arrays;
  const Operand* listed = nullptr;
  for (const Operand* factor : factors) {
    if (factor == nullptr) continue;
    if (!is_integer(factor->element()) || factor->adapter().priority() > 1) return;
    if (factor->adapter().priority() == 0) listed = factor;
    arrays.append(factor->array());
  }
  if (listed != nullptr) listed->adapter()("admit_product", arrays, terms, alpha);
}

bool has_list(std::initializer_list<nb::handle> arguments) {
  return std::ranges::any_of(arguments, [](nb::handle argument) {
    return nb::isinstance<nb::list>(argument) || nb::isinstance<nb::tuple>(argument);
  });
}

std::optional<ConstView> weights_view(Operand* d) {
  return d == nullptr ? std::nullopt : std::optional<ConstView>(d->view());
}

nb::object run_adb(nb::handle a_array, nb::handle d_array, nb::handle b_array, nb::handle out_array,
                   nb::handle alpha, nb::handle beta, nb::handle triangle,
                   const nb::tuple& settings) {
  Call call("adb", settings);
  Operand& a = call.input("a", a_array);
  Operand* const d = d_array.is_none() ? nullptr : &call.input("d", d_array);
  Operand& b = call.input("b", b_array);
  Operand* const out = call.given("out", out_array);

  const Extents batch = batch_shape("adb", {{&a, 2}, {d, 1}, {&b, 2}, {out, 2}});
  require_same_terms("adb", a, 1, d, 1);
  require_same_terms("adb", a, 1, &b, 2);
  warn_of_square_weights("adb", d, {&a, &b, out});
  if (out == nullptr && has_list({a_array, d_array, b_array})) {
    admit_integer_lists({&a, d, &b}, extent_from_end(a, 1), alpha);
  }
  const AdbOptions options{call.read().scalar("alpha", alpha), call.read().scalar("beta", beta),
                           call.read().triangle(triangle)};
  accumulate_into("adb", out, options.beta);
  const DType type = call.promote({&a, d, &b}, {options.alpha, options.beta});
  Operand& c =
      call.output("out", out, with_matrix(batch, extent_from_end(a, 2), extent_from_end(b, 1)),
                  element_of(type), options.triangle != Triangle::both);
  a.convert(type);
  b.convert(type);
  convert_weights(d, type);
  call.run_or_stream(
      [&](Context& context) {
        adb(context, a.view(), weights_view(d), b.view(), c.view(), options);
      },
      [&](Context& context, std::size_t limit) {
        streamed::adb(context, a.view(), weights_view(d), b.view(), c.view(), options, limit);
      });
  return c.array();
}

nb::object run_gram(nb::handle x_array, nb::handle d_array, nb::handle out_array, nb::handle alpha,
                    nb::handle beta, nb::handle conjugate, const nb::tuple& settings) {
  Call call("gram", settings);
  Operand& x = call.input("x", x_array);
  Operand* const d = d_array.is_none() ? nullptr : &call.input("d", d_array);
  Operand* const out = call.given("out", out_array);

  const Extents batch = batch_shape("gram", {{&x, 2}, {d, 1}, {out, 2}});
  require_same_terms("gram", x, 2, d, 1);
  warn_of_square_weights("gram", d, {&x, out});
  if (out == nullptr && has_list({x_array, d_array})) {
    admit_integer_lists({&x, d, &x}, extent_from_end(x, 2), alpha);
  }
  GramOptions options{call.read().scalar("alpha", alpha), call.read().scalar("beta", beta),
                      call.read().flag("conjugate", conjugate)};
  accumulate_into("gram", out, options.beta);
  // A real x is its own conjugate, even once complex weights have made it complex.
  options.conjugate = options.conjugate && is_complex(x.element());
  const DType type = call.promote({&x, d}, {options.alpha, options.beta});
  const Index n = extent_from_end(x, 1);
  Operand& g = call.output("out", out, with_matrix(batch, n, n), element_of(type));
  x.convert(type);
  convert_weights(d, type);
  call.run_or_stream(
      [&](Context& context) { gram(context, x.view(), weights_view(d), g.view(), options); },
      [&](Context& context, std::size_t limit) {
        streamed::gram(context, x.view(), weights_view(d), g.view(), options, limit);
      });
  return g.array();
}

}  // namespace

void bind_products(nb::module_& module) {
  define(module, "adb", run_adb);
  define(module, "gram", run_gram);
}

}  // namespace diatile::python
