// fourier_sum, fourier_adjoint and FourierPlan.
#include <nanobind/stl/string.h>

#include <algorithm>
#include <memory>
#include <optional>

#include "fail.hpp"
#include "geometry.hpp"
#include "gil.hpp"
#include "latest_stream.hpp"
#include "module.hpp"

namespace diatile::python {
namespace {

struct Request {
  FourierOptions options;
  std::optional<DType> type;
};

// From the tuple (tolerance, method, dtype, memory_limit).
Request read_request(const Arguments& read, const nb::tuple& values) {
  Request request{{read.real("tolerance", values[0]), read.fourier_method(values[1])}, {}};
  if (const nb::handle type = values[2]; !type.is_none()) request.type = read.complex_type(type);
  if (const nb::handle limit = values[3]; !limit.is_none()) {
    // The library takes 0 for its default.
    request.options.memory_limit = std::max<std::size_t>(1, read.bytes("memory_limit", limit));
  }
  return request;
}

DType type_of_out(const Operand& out) {
  const DType type = dtype_for(out.element());
  if (type.is_complex()) return type;
  fail<TypeError>(out.adapter().operation(), "out is {}, but must be complex64 or complex128",
                  describe(out.element()));
}

// That of dtype or out; or else the one that the arrays promote to, widened to meet the tolerance.
DType result_type(const Call& call, const Request& request, const Operand* out, DType promoted) {
  const double tolerance = request.options.tolerance;
  if (!(tolerance >= least_fourier_tolerance_c128 && tolerance < 1)) {
    fail(call.operation(), "tolerance is {}, but must be at least {} and below 1", tolerance,
         least_fourier_tolerance_c128);
  }
  const std::optional<DType> named =
      request.type || out == nullptr ? request.type : type_of_out(*out);
  if (tolerance >= least_fourier_tolerance_c64) return named.value_or(promoted);
  if (named ? *named == c128 : call.has_float64()) return c128;
  fail(call.operation(),
       "tolerance is {}, but complex64 results reach only {}; {}, or a larger tolerance", tolerance,
       least_fourier_tolerance_c64,
       !named           ? "use jax_enable_x64"
       : out == nullptr ? R"(pass dtype="complex128")"
                        : "pass an out of complex128");
}

Operand& make_result(Call& call, Operand* given, const Extents& shape, DType type) {
  if (given == nullptr && type == c128 && !call.has_float64()) {
    fail<TypeError>(call.operation(), "the result is complex128, which needs jax_enable_x64");
  }
  return call.output("out", given, shape, element_of(type));
}

// Gives the result and the name of the method.
nb::tuple run_fourier(bool is_adjoint, nb::handle positions, nb::handle input_array,
                      nb::handle directions, bool is_grid, nb::handle out_array,
                      const nb::tuple& choices, const nb::tuple& settings) {
  const std::string_view operation = is_adjoint ? "fourier_adjoint" : "fourier_sum";
  Call call(operation, settings);
  const Request request = read_request(call.read(), choices);
  Operand& points = call.input("positions", positions);
  Operand& input = call.input(is_adjoint ? "values" : "weights", input_array);
  Geometry geometry(call, points, directions, is_grid);
  Operand* const given = call.given("out", out_array);
  if (call.is_captured()) {
    fail(operation, "it waits for the stream, which a graph cannot capture; use a FourierPlan");
  }

  const Extents shape = geometry.shapes().result_for(input, is_adjoint);
  const DType type = result_type(call, request, given, geometry.promote(call, &input));
  Operand& out = make_result(call, given, shape, type);
  geometry.widen();
  input.widen();
  std::string method;
  call.run([&](Context& context) {
    const auto run = is_adjoint ? fourier_adjoint : fourier_sum;
    run(context, geometry.positions(), input.view(), geometry.directions(), out.view(),
        request.options);
    method = context.last_method();
  });
  return nb::make_tuple(out.array(), method);
}

// The package calls it under a lock.
struct HeldPlan {
  std::unique_ptr<FourierPlan> plan;
  FourierShapes shapes;
  DType type = c128;
  Device device = Device::cpu();
  int threads = 0;
  LatestStream latest;
};

constexpr const char* capsule_name = "diatile.FourierPlan";

void destroy_plan(void* pointer) noexcept {
  const std::unique_ptr<HeldPlan> held(static_cast<HeldPlan*>(pointer));
  const WithoutGil unlocked;  // Freeing GPU memory waits for the work that may be using it.
  held->plan.reset();
}

// A capsule, since nanobind prints a warning if an instance of one of its classes outlives Python.
nb::tuple make_plan(nb::handle positions, nb::handle directions, bool is_grid,
                    const nb::tuple& choices, const nb::tuple& settings) {
  constexpr std::string_view operation = "FourierPlan";
  Call call(operation, settings);
  const Request request = read_request(call.read(), choices);
  Geometry geometry(call, call.input("positions", positions), directions, is_grid);
  if (call.is_captured()) {
    fail(operation, "making it waits for the stream, so make it before the graph is captured");
  }

  auto held = std::make_unique<HeldPlan>();
  held->shapes = geometry.shapes();
  held->type = result_type(call, request, nullptr, geometry.promote(call, nullptr));
  geometry.widen();
  held->threads = call.read().settings(settings).threads;
  call.run(
      [&](Context& context) {
        held->device = context.device();
        held->plan = std::make_unique<FourierPlan>(
            context, geometry.positions(), geometry.directions(), held->type, request.options);
      },
      Memory::kept);

  const nb::tuple facts =
      nb::make_tuple(std::string(to_string(held->plan->method())), held->plan->description(),
                     numpy_name(element_of(held->type)), to_string(held->device),
                     held->shapes.positions[0], to_tuple(held->shapes.directions));
  return nb::make_tuple(nb::capsule(held.release(), capsule_name, destroy_plan), facts);
}

nb::object run_plan(const nb::capsule& capsule, bool is_adjoint, nb::handle input_array,
                    nb::handle out_array) {
  HeldPlan& held = *static_cast<HeldPlan*>(capsule.data(capsule_name));
  const std::string_view operation = is_adjoint ? "FourierPlan.adjoint" : "FourierPlan.sum";
  Call call(operation, Settings{DeviceChoice{held.device}, held.threads});
  Operand& input = call.input(is_adjoint ? "values" : "weights", input_array);
  Operand* const given = call.given("out", out_array);
  if (const Device home = call.lead().device(); home.is_cuda() && home != held.device) {
    fail(operation, "{} is on {}, but the plan is on {}", call.lead().name(), to_string(home),
         to_string(held.device));
  }

  Operand& out = make_result(call, given, held.shapes.result_for(input, is_adjoint), held.type);
  input.widen();
  held.latest.follow(call);
  call.run([&](Context& context) {
    if (is_adjoint) {
      held.plan->adjoint(context, input.view(), out.view());
    } else {
      held.plan->sum(context, input.view(), out.view());
    }
  });
  return out.array();
}

}  // namespace

void bind_fourier(nb::module_& module) {
  define(module, "fourier", run_fourier);
  define(module, "make_fourier_plan", make_plan);
  define(module, "run_fourier_plan", run_plan);
}

}  // namespace diatile::python
