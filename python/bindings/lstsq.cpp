#include "diatile/lstsq.hpp"

#include <nanobind/stl/string_view.h>

#include "call.hpp"
#include "diatile/copy.hpp"
#include "diatile/streamed.hpp"
#include "fail.hpp"
#include "module.hpp"

namespace diatile::python {
namespace {

// From the tuple (intercept, degree, ridge).
LstsqOptions read_model(const Arguments& read, const nb::tuple& values) {
  LstsqOptions options{read.flag("intercept", values[0]), {}, read.real("ridge", values[2])};
  if (nb::handle(values[1]).is_none()) return options;
  const Index degree = read.integer("degree", values[1]);
  // The library checks it too, but the result is made first.
  if (degree < 0 || degree > 100) fail("lstsq", "degree is {}, but must be from 0 to 100", degree);
  options.degree = static_cast<int>(degree);
  return options;
}

void deliver_figures(Context& context, const std::vector<double>& figures, const View& out) {
  if (out.dtype() == f64)
    return copy(context, {Device::cpu(), figures.data(), f64, out.shape()}, out);
  const std::vector<float> narrow(figures.begin(), figures.end());
  copy(context, {Device::cpu(), narrow.data(), f32, out.shape()}, out);
}

nb::object run_lstsq(nb::handle x_array, nb::handle y_array, nb::handle weights_array,
                     const nb::tuple& model, const nb::tuple& settings) {
  Call call("lstsq", settings);
  const LstsqOptions options = read_model(call.read(), model);
  Operand& x = call.input("x", x_array);
  Operand& y = call.input("y", y_array);
  Operand* const weights =
      weights_array.is_none() ? nullptr : &call.input("weights", weights_array);
  for (const Operand* data : {&x, &y}) {
    if (data->shape().size() == 1 || data->shape().size() == 2) continue;
    fail("lstsq", "{} must be a vector or a matrix, but its shape is {}", data->name(),
         nb::repr(to_tuple(data->shape())).c_str());
  }
  if (weights != nullptr && is_complex(weights->element())) {
    fail<TypeError>("lstsq", "weights is {}, but must be real", describe(weights->element()));
  }

  const DType type = call.promote({&x, &y, weights});
  const Index columns = x.shape().size() == 2 ? x.shape()[1] : 1;
  Extents shape = y.shape();
  shape[0] = options.degree ? *options.degree + 1 : columns + options.intercept;
  const Element real = element_of(type.is_mp() ? f64 : type.real_part());
  Operand& beta = call.output("coefficients", nullptr, shape, element_of(type));
  Operand& errors = call.output("standard_errors", nullptr, shape, real);
  Operand& norms = call.output("residual_norm", nullptr,
                               shape.size() == 2 ? Extents{shape[1]} : Extents{}, real);
  x.convert(type);
  y.convert(type);
  if (weights != nullptr) weights->convert(type.real_part());

  LstsqSummary summary;
  const auto given = [&] {
    return weights == nullptr ? std::nullopt : std::optional<ConstView>(weights->view());
  };
  const auto deliver = [&](Context& mover) {
    deliver_figures(mover, summary.standard_errors, errors.view());
    deliver_figures(mover, summary.residual_norms, norms.view());
  };
  call.run_or_stream(
      [&](Context& context) {
        summary = lstsq(context, x.view(), y.view(), given(), beta.view(), options);
        deliver(context);
      },
      [&](Context& context, std::size_t limit) {
        summary =
            streamed::lstsq(context, x.view(), y.view(), given(), beta.view(), options, limit);
        Context host;
        deliver(host);
      });
  return nb::make_tuple(beta.array(), errors.array(), norms.array(), summary.degrees_of_freedom,
                        summary.digits, summary.precision,
                        nb::make_tuple(to_string(summary.status), summary.row, summary.column));
}

}  // namespace

void bind_lstsq(nb::module_& module) { define(module, "lstsq", run_lstsq); }

}  // namespace diatile::python
