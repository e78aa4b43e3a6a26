// ldl and LdlFactor. What a status means for the caller is for the package to say.
#include "diatile/ldl.hpp"

#include <fmt/format.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/string.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "diatile/copy.hpp"
#include "diatile/mp/float.hpp"
#include "fail.hpp"
#include "gil.hpp"
#include "io/elements.hpp"
#include "latest_stream.hpp"
#include "module.hpp"
#include "ops/ldl/conveniences.hpp"
#include "packed.hpp"

namespace diatile::python {
namespace {

// The package calls it under a lock.
struct HeldFactor {
  std::unique_ptr<LdlFactor> factor;
  LdlOptions options;
  DType type = f64;
  Extents shape;
  Device device = Device::cpu();
  int threads = 0;
  nb::object like;  // One element, in k's library and on its device.
  nb::list lent;    // The factor's memory, if it is from that library's pool.
  std::optional<Stream> lent_on;
  LatestStream latest;

  [[nodiscard]] Settings settings() const { return {DeviceChoice{device}, threads}; }
};

constexpr const char* factor_capsule = "diatile.LdlFactor";

HeldFactor& factor_in(const nb::capsule& capsule) {
  return *static_cast<HeldFactor*>(capsule.data(factor_capsule));
}

void destroy_factor(void* pointer) noexcept {
  const std::unique_ptr<HeldFactor> held(static_cast<HeldFactor*>(pointer));
  // A pool lends memory again without regard to streams other than the one it was lent on.
  if (held->lent_on && held->latest.stream && held->latest.stream != held->lent_on) {
    const nb::error_scope earlier_error;
    nb::steal(enter_python(
        [&] { return PyObject_CallMethod(held->latest.owner.ptr(), "synchronize", nullptr); }));
    PyErr_Clear();
  }
  const WithoutGil unlocked;  // Freeing GPU memory waits for the work that may be using it.
  held->factor.reset();
}

// The layout of SUMMARY in the package.
struct PackedSummary {
  Index status, row, column;
  Inertia inertia;
  std::complex<double> sign;
  double log_abs_det, growth;
};

// The summaries, and from k, if it is at hand, the first entry at fault and its mirror image.
struct Verdicts {
  std::vector<PackedSummary> summaries;
  std::optional<std::complex<double>> entry, mirror;

  Verdicts(Context& context, const HeldFactor& held, const std::optional<ConstView>& k) {
    for (const LdlSummary& own : held.factor->summaries(context)) {
      const Extents index =
          detail::ldl::blamed_entry(held.shape, std::ssize(summaries), own, held.options.triangle);
      const bool blames = own.row >= 0;
      summaries.push_back({static_cast<Index>(own.status), blames ? index[index.size() - 2] : -1,
                           blames ? index[index.size() - 1] : -1,
                           own.inertia.value_or(Inertia{-1, -1, -1}), own.sign, own.log_abs_det,
                           own.growth});
      // As doubles, two entries of an mp type that differ could look alike.
      if (!k || entry || own.status < LdlStatus::unsymmetric || held.type.is_mp()) continue;
      entry = detail::ldl::fetch_entry(context, *k, index);
      mirror = detail::ldl::fetch_entry(context, k->transposed(), index);
    }
  }

  [[nodiscard]] nb::object to_python() const {
    return nb::make_tuple(as_bytes(summaries),
                          entry && mirror ? nb::make_tuple(*entry, *mirror) : nb::tuple());
  }
};

void require_real_diagonal(const Call& call, Context& context, const HeldFactor& held,
                           const ConstView& k) {
  const auto entry = detail::ldl::find_unreal_diagonal(context, k, held.options);
  if (!entry) return;
  fail(call.operation(),
       "k is not Hermitian: k[{}] is not real; conjugate=False is for a complex symmetric matrix",
       fmt::join(entry->begin(), entry->end(), ", "));
}

// Whether the call is to wait for the stream.
bool may_wait(const Call& call, bool is_asked, std::string_view remedy) {
  if (is_asked && call.is_captured()) {
    fail(call.operation(), "it would wait for the stream, which a graph cannot capture; {}",
         remedy);
  }
  return is_asked;
}

bool checks_result(const Call& call, nb::handle check) {
  return may_wait(call, call.read().flag("check", check), "pass check=False");
}

// An argument of a factor's method. A list goes with the factor's own library.
Operand& argument_of(Call& call, const HeldFactor& held, std::string_view name, nb::handle array) {
  Operand& operand = call.input(name, array);
  if (operand.adapter().priority() == 0 || operand.is_packed()) call.input("the factor", held.like);
  if (operand.device().is_cuda() && operand.device() != held.device) {
    fail(call.operation(), "{} is on {}, but the factor is on {}", name,
         to_string(operand.device()), to_string(held.device));
  }
  return operand;
}

// Narrowing an array would lose digits unseen. Lists and integers have no precision of their own.
void require_no_wider(const Operand& operand, DType type) {
  const DType own = dtype_for(operand.element()).real_part();
  if (own != f64 || type.real_part() == f64 || operand.adapter().priority() == 0) return;
  fail<TypeError>(operand.adapter().operation(),
                  "{0} is {1}, but the factor is only {2}; convert {0}, or factor a wider matrix",
                  operand.name(), describe(operand.element()), describe(element_of(type)));
}

// From the tuple (triangle, conjugate, whether to pivot, zero_tolerance).
LdlOptions read_ldl_options(const Arguments& read, const nb::tuple& values) {
  LdlOptions options{read.triangle(values[0]), read.flag("conjugate", values[1]),
                     read.flag("pivoting", values[2]) ? Pivoting::automatic : Pivoting::none};
  if (const nb::handle tolerance = values[3]; !tolerance.is_none()) {
    options.zero_tolerance = read.real("zero_tolerance", tolerance);
  }
  return options;
}

nb::tuple make_factor(nb::handle k_array, const nb::tuple& choices, nb::handle check,
                      const nb::tuple& settings) {
  Call call("ldl", settings);
  auto held = std::make_unique<HeldFactor>();
  held->options = read_ldl_options(call.read(), choices);
  held->threads = call.read().settings(settings).threads;
  Operand& k = call.input("k", k_array);
  const bool checks = checks_result(call, check);
  k.require_rank(2);
  held->shape = k.shape();
  held->type = call.promote({&k});
  const Adapter maker = k.adapter().for_argument("the factor");
  held->like = k.is_packed() ? new_packed(k.device(), held->type, {1}, true)
                             : maker("create", k.array(), nb::make_tuple(1), "float32", false)[0];
  k.convert(held->type);

  std::optional<Verdicts> verdicts;
  held->latest.follow(call);
  call.run([&](Context& context) {
    held->device = context.device();
    held->factor = std::make_unique<LdlFactor>(context, k.view(), held->options);
    if (!checks) return;
    require_real_diagonal(call, context, *held, k.view());
    verdicts.emplace(context, *held, k.view());
  });
  held->lent = call.still_borrowed();
  held->lent_on = call.stream();

  const nb::tuple facts =
      nb::make_tuple(to_tuple(held->shape), k.is_packed() ? "object" : numpy_name(k.element()),
                     to_string(held->device), detail::ldl::largest_good_error(held->type));
  return nb::make_tuple(nb::capsule(held.release(), factor_capsule, destroy_factor), facts,
                        call.is_captured(), verdicts ? verdicts->to_python() : nb::none());
}

nb::tuple refactor(const nb::capsule& capsule, nb::handle k_array, nb::handle check) {
  HeldFactor& held = factor_in(capsule);
  Call call("LdlFactor.refactor", held.settings());
  Operand& k = argument_of(call, held, "k", k_array);
  const bool checks = checks_result(call, check);
  if (is_complex(k.element()) && !held.type.is_complex()) {
    fail<TypeError>(call.operation(), "k is complex, but the factor is real; call ldl instead");
  }
  require_no_wider(k, held.type);
  k.convert(held.type);

  std::optional<Verdicts> verdicts;
  held.latest.follow(call);
  call.run([&](Context& context) {
    held.factor->refactor(context, k.view());
    if (!checks) return;
    require_real_diagonal(call, context, held, k.view());
    verdicts.emplace(context, held, k.view());
  });
  return nb::make_tuple(call.is_captured(), verdicts ? verdicts->to_python() : nb::none());
}

// Runs something that waits for the factor's results.
void consult(HeldFactor& held, const std::function<void(Context&)>& work) {
  Call call("LdlFactor", held.settings());
  call.input("the factor", held.like);
  may_wait(call, true, "read the factor's figures after the capture");
  held.latest.follow(call);
  call.run(work);
}

nb::bytes read_summaries(const nb::capsule& capsule) {
  HeldFactor& held = factor_in(capsule);
  std::vector<PackedSummary> summaries;
  consult(held, [&](Context& context) { summaries = Verdicts(context, held, {}).summaries; });
  return as_bytes(summaries);
}

nb::bytes read_conditions(const nb::capsule& capsule) {
  HeldFactor& held = factor_in(capsule);
  std::vector<double> conditions;
  consult(held, [&](Context& context) { conditions = held.factor->conditions(context); });
  return as_bytes(conditions);
}

nb::object read_part(const nb::capsule& capsule, const std::string& name) {
  HeldFactor& held = factor_in(capsule);
  Call call("LdlFactor", held.settings());
  call.input("the factor", held.like);
  const bool is_matrix = name == "L" || name == "D";
  const Extents vectors(std::span(held.shape.begin(), held.shape.end() - 1));
  const DType index_type = call.has_float64() ? dtype_of<Index> : dtype_of<std::int32_t>;
  Operand& out = call.output(name, nullptr, is_matrix ? held.shape : vectors,
                             element_of(name == "permutation" ? index_type : held.type));
  held.latest.follow(call);
  call.run([&](Context& context) {
    const LdlFactor& factor = *held.factor;
    if (name == "L") return factor.lower(context, out.view());
    if (name == "D") {
      return detail::ldl::write_block_diagonal(context, factor, held.options.conjugate, out.view());
    }
    Array other(context, name == "permutation" ? dtype_of<Index> : held.type, vectors);
    if (name == "diagonal") return factor.blocks(context, out.view(), other);
    if (name == "subdiagonal") return factor.blocks(context, other, out.view());
    factor.permutation(context, other);
    // For 32 bits, this takes the low half of each index.
    Extents strides = other.view().strides();
    for (int axis = 0; axis < strides.size(); ++axis) {
      strides[axis] *= other.dtype().size / index_type.size;
    }
    copy(context, {other.device(), other.view().data(), index_type, vectors, strides}, out.view());
  });
  return out.array();
}

bool is_finite_at(const std::byte* element, DType type) {
  if (type.is_mp()) {
    const auto* const limbs = reinterpret_cast<const mp::Limb*>(element);
    return detail::limbs::load(limbs, type.limbs()).is_finite();
  }
  const auto value = io::value_at(element, type);
  return std::isfinite(value.real()) && std::isfinite(value.imag());
}

std::optional<Extents> first_not_finite(Context& context, const ConstView& array) {
  Array host(array.dtype(), array.shape());
  copy(context, array, host);
  const auto* const bytes = static_cast<const std::byte*>(host.view().data());
  for (Index place = 0; place < array.size(); ++place) {
    if (is_finite_at(bytes + place * array.dtype().size, array.dtype())) continue;
    return detail::ldl::index_in(array.shape(), place);
  }
  return {};
}

// Gives x; the backward errors, if it waited; and an entry of b that is not finite, if one is.
nb::tuple solve_with(const nb::capsule& capsule, nb::handle b_array, nb::handle out_array,
                     nb::handle refinements, nb::handle check, nb::handle return_error) {
  HeldFactor& held = factor_in(capsule);
  Call call("LdlFactor.solve", held.settings());
  Operand& b = argument_of(call, held, "b", b_array);
  Operand* const given = call.given("out", out_array);
  const bool checks = checks_result(call, check);
  const bool measures =
      may_wait(call, call.read().flag("return_error", return_error), "leave out return_error");
  const Index steps = call.read().integer("refinements", refinements);
  if (steps < 0 || steps > 100) {
    fail(call.operation(), "refinements is {}, but must be from 0 to 100", steps);
  }
  const auto sides = detail::ldl::read_right_sides(held.shape, b.shape());
  if (!sides) {
    fail(call.operation(),
         "b has the shape {0}, but k has {1}, so b must be ({2},), a vector for each matrix, or "
         "(..., {2}, r) with batch axes that broadcast",
         nb::repr(to_tuple(b.shape())).c_str(), nb::repr(to_tuple(held.shape)).c_str(),
         held.shape[held.shape.size() - 1]);
  }
  require_no_wider(b, held.type);
  const DType complex_type = held.type.real_part() == f32 ? c64 : c128;
  const DType type = is_complex(b.element()) ? complex_type : held.type;
  if (given == nullptr && type.real_part() == f64 && !call.has_float64()) {
    fail<TypeError>(call.operation(), "the result has 64 bits, which needs jax_enable_x64");
  }
  Operand& x = call.output("out", given, sides->solution, element_of(type));
  x.may_replace(b);
  b.convert(type);

  std::vector<double> errors;
  std::optional<Extents> bad_entry;
  const bool is_overwritten = x.view().data() == b.view().data();
  held.latest.follow(call);
  call.run([&](Context& context) {
    const SolveStatus status = detail::ldl::solve_broadcast(
        context, *held.factor, b.view(), x.view(), sides->are_vectors, {static_cast<int>(steps)});
    if (checks || measures) errors = status.backward_errors(context);
    const auto is_lost = [](double error) { return !std::isfinite(error); };
    if (checks && !is_overwritten && std::ranges::any_of(errors, is_lost)) {
      bad_entry = first_not_finite(context, b.view());
    }
  });
  return nb::make_tuple(x.array(), as_bytes(errors), to_tuple(bad_entry.value_or(Extents{})));
}

}  // namespace

void bind_ldl(nb::module_& module) {
  define(module, "make_ldl", make_factor);
  define(module, "ldl_refactor", refactor);
  define(module, "ldl_summaries", read_summaries);
  define(module, "ldl_conditions", read_conditions);
  define(module, "ldl_part", read_part);
  define(module, "ldl_solve", solve_with);
}

}  // namespace diatile::python
