#include "diatile/lll.hpp"

#include <algorithm>
#include <limits>

#include "call.hpp"
#include "contexts.hpp"
#include "diatile/convert.hpp"
#include "diatile/copy.hpp"
#include "fail.hpp"
#include "gil.hpp"
#include "module.hpp"
#include "owned.hpp"
#include "packed.hpp"

namespace diatile::python {
namespace {

// These two are the package's record types too.
struct SummaryRecord {
  std::int64_t rank, is_changed, is_fast;
};

struct VerdictRecord {
  std::int64_t fault, row, other;
  double value;
};

// From the tuple (delta, eta, depth, gram).
LllOptions read_conditions(const Arguments& read, const nb::tuple& values) {
  using Limits = std::numeric_limits<int>;
  const Index depth = read.integer("depth", values[2]);
  return {.delta = read.real("delta", values[0]),
          .eta = read.real("eta", values[1]),
          .depth = static_cast<int>(std::clamp<Index>(depth, Limits::min(), Limits::max())),
          .is_gram = read.flag("gram", values[3])};
}

Operand& lattice_of(Call& call, nb::handle array) {
  Operand& basis = call.input("basis", array);
  basis.require_rank(2);
  basis.require_real();
  if (call.is_captured()) {
    fail(call.operation(), "it waits for the stream, which a graph cannot capture");
  }
  basis.make_convertible();
  basis.leave_in_place();
  return basis;
}

// A GPU's context polls for no signals, so that is done here. `callback` may be None.
std::function<void(double)> progress_for(nb::handle callback, Device device) {
  if (callback.is_none()) {
    if (!device.is_cuda()) return nullptr;
    return [](double /*part*/) { run_signal_handlers(); };
  }
  return [callback](double part) {
    const WithGil gil;
    report_progress(callback, nb::float_(part));
  };
}

// A copy in the library of `like`, and on its device.
nb::object array_like(const Operand& like, const ConstView& integers, DType type) {
  Call call("lll", Settings{});
  call.input("basis", like.array());
  Operand& out = call.output("the result", nullptr, integers.shape(), element_of(type));
  const auto deliver = integers.dtype() == type ? copy : convert;
  call.run([&](Context& context) { deliver(context, integers, out.view()); }, Memory::kept);
  return out.array();
}

// A Packed, unless the widest integers of the wanted library hold them.
nb::object hand_over(Array integers, const Call& call, bool as_numpy) {
  const Operand& basis = call.lead();
  if (integers.dtype().is_mp()) return packed_integers(std::move(integers));
  if (as_numpy) return numpy_integers(std::move(integers));
  if (basis.is_packed()) return packed_integers(std::move(integers));
  if (call.has_float64()) return array_like(basis, integers, integers.dtype());
  const nb::object packed = packed_integers(std::move(integers));
  const auto& wide = nb::cast<const Packed&>(packed);
  const bool fits = largest_integer_bits(wide) <= std::numeric_limits<std::int32_t>::digits;
  return fits ? array_like(basis, wide.array, dtype_of<std::int32_t>) : packed;
}

nb::tuple run_lll(nb::handle array, const nb::tuple& conditions, nb::handle transform,
                  nb::handle progress, bool as_numpy, const nb::tuple& settings) {
  Call call("lll", settings);
  LllOptions options = read_conditions(call.read(), conditions);
  options.transform = call.read().flag("transform", transform);
  if (!progress.is_none() && PyCallable_Check(progress.ptr()) == 0) {
    fail<TypeError>("lll", "progress must be a function or None, but is of type {}",
                    nb::inst_name(progress).c_str());
  }
  Operand& basis = lattice_of(call, array);

  std::optional<Reduction> result;
  std::vector<SummaryRecord> summaries;
  call.run(
      [&](Context& context) {
        options.progress = progress_for(progress, context.device());
        result = lll(context, basis.view(), options);
        for (const LllSummary& summary : result->summaries) {
          summaries.push_back({summary.rank, summary.is_changed, summary.is_fast});
        }
      },
      Memory::kept);
  const nb::object reduced = hand_over(std::move(result->basis), call, as_numpy);
  const nb::object unimodular =
      result->transform ? hand_over(std::move(*result->transform), call, as_numpy) : nb::none();
  return nb::make_tuple(reduced, unimodular, as_bytes(summaries));
}

// The basis's shape, and the verdicts.
nb::tuple run_check_lll(nb::handle array, const nb::tuple& conditions, const nb::tuple& settings) {
  Call call("check_lll", settings);
  LllOptions options = read_conditions(call.read(), conditions);
  Operand& basis = lattice_of(call, array);
  std::vector<VerdictRecord> verdicts;
  call.run(
      [&](Context& context) {
        options.progress = progress_for(nb::handle(Py_None), context.device());
        for (const auto& [fault, row, other, value] : check_lll(context, basis.view(), options)) {
          verdicts.push_back({static_cast<std::int64_t>(fault), row, other, value});
        }
      },
      Memory::kept);
  return nb::make_tuple(to_tuple(basis.shape()), as_bytes(verdicts));
}

}  // namespace

void bind_lll(nb::module_& module) {
  define(module, "lll", run_lll);
  define(module, "check_lll", run_check_lll);
}

}  // namespace diatile::python
