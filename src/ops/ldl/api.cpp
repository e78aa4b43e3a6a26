// ldl and its factor: checks the arguments of each call.
#include <algorithm>
#include <array>

#include "core/fail.hpp"
#include "core/layout.hpp"
#include "core/operation.hpp"
#include "diatile/copy.hpp"
#include "ops/checks.hpp"
#include "ops/ldl/factorisation.hpp"
#include "ops/ldl/numbers.hpp"
#include "ops/mp/api.hpp"

namespace diatile {
namespace {

using detail::fail;
using detail::ldl::Factorisation;

Extents without_last(const Extents& shape) {
  return std::span(shape.begin(), static_cast<std::size_t>(shape.size()) - 1);
}

void check_like(std::string_view call, const detail::Named& argument, DType type,
                const Extents& shape) {
  if (argument.view.dtype() != type) {
    fail<TypeError>("{}: {} is {}, but must be {}", call, argument.name,
                    to_string(argument.view.dtype()), to_string(type));
  }
  if (argument.view.shape() != shape) {
    fail("{}: {} is {}, but must be {}", call, argument.name, to_string(argument.view.shape()),
         to_string(shape));
  }
}

void check_output(Context& context, std::string_view call, const detail::Named& out, DType type,
                  const Extents& shape) {
  check_like(call, out, type, shape);
  detail::Checks(call, context.backend()).is_writable(out);
}

// As (…, r, n).
template <class Void>
BasicView<Void> as_vectors(const BasicView<Void>& view, bool is_one) {
  if (!is_one) return view.transposed();
  Extents shape = view.shape();
  Extents strides = view.strides();
  shape.push_back(1);
  strides.push_back(1);
  const BasicView<Void> column(view.device(), view.data(), view.dtype(), shape, strides);
  return view.is_conjugated() ? column.adjoint() : column.transposed();
}

}  // namespace

std::string_view to_string(LdlStatus status) {
  constexpr std::array names{"ok",        "unstable",    "singular",
                             "breakdown", "unsymmetric", "not_finite"};
  return names.at(static_cast<std::size_t>(status));
}

std::vector<double> SolveStatus::backward_errors(Context& context) const {
  if (errors_.device().is_cuda() && context.stream() != stream_) {
    fail(
        "backward_errors: the context is not on the stream that solved, and would not wait for it");
  }
  const Array host = copy_to(context, errors_, Device::cpu());
  std::vector<double> largest(host.shape()[0]);
  for (Index i = 0; i < host.view().size(); ++i) {
    double& own = largest[i / host.shape()[1]];
    own = detail::ldl::worse(own, host.data<double>()[i]);
  }
  return largest;
}

LdlFactor::LdlFactor(Context& context, const ConstView& k, const LdlOptions& options) {
  const detail::Checks check("ldl", context.backend());
  check.has_rank({"k", k}, 2);
  check.is_floating_or_mp({"k", k});
  check.is_on_device({"k", k});
  if (k.extent(-2) != k.extent(-1)) fail("ldl: k is {}, but must be square", to_string(k.shape()));
  if (const auto tolerance = options.zero_tolerance;
      tolerance && !(*tolerance >= 0 && *tolerance < 1)) {
    fail("ldl: the zero tolerance is {}, but must be at least 0 and below 1", *tolerance);
  }
  // A broadcast view can be larger than any memory.
  static_cast<void>(detail::dense_bytes({Kind::complex, 8 * k.dtype().size}, k.shape()));
  const auto make =
      k.dtype().is_mp() ? detail::big::make_factorisation : detail::ldl::make_factorisation;
  factorisation_ = make(context, k.dtype(), k.shape(), options);
  const detail::Operation operation(context.backend());
  factorisation_->factor(context, k);
}

LdlFactor::LdlFactor(LdlFactor&&) noexcept = default;
LdlFactor& LdlFactor::operator=(LdlFactor&&) noexcept = default;
LdlFactor::~LdlFactor() = default;

Factorisation& LdlFactor::held() const {
  if (!factorisation_)
    fail("LdlFactor: it has been moved from, or a call of refactor was abandoned");
  return *factorisation_;
}

Factorisation& LdlFactor::on(Context& context, std::string_view call) const {
  if (context.device() != device()) {
    fail("{}: the factor is on {}, but the context is on {}", call, to_string(device()),
         to_string(context.device()));
  }
  return held();
}

Device LdlFactor::device() const { return held().device; }
DType LdlFactor::dtype() const { return held().type; }
const Extents& LdlFactor::shape() const { return held().shape; }

void LdlFactor::refactor(Context& context, const ConstView& k) {
  Factorisation& factors = on(context, "refactor");
  check_like("refactor", {"k", k}, dtype(), shape());
  detail::Checks("refactor", context.backend()).is_on_device({"k", k});
  const detail::Operation operation(context.backend());
  // Half of a factorisation must never answer.
  std::unique_ptr<Factorisation> in_work = std::move(factorisation_);
  factors.factor(context, k);
  factorisation_ = std::move(in_work);
}

std::vector<LdlSummary> LdlFactor::summaries(Context& context) const {
  const detail::Operation operation(context.backend());
  return on(context, "summaries").summaries(context);
}

std::vector<double> LdlFactor::conditions(Context& context) const {
  const detail::Operation operation(context.backend());
  return on(context, "conditions").conditions(context);
}

SolveStatus LdlFactor::solve(Context& context, const ConstView& b, const View& x,
                             const SolveOptions& options) const {
  Factorisation& factors = on(context, "solve");
  Extents wanted = without_last(shape());
  const bool is_one = b.rank() == wanted.size();
  if (!is_one && b.rank() > 0) wanted.push_back(b.extent(-1));
  if (b.shape() != wanted) {
    fail("solve: b is {}, but k is {}, so b must be {}, or have one more axis for several",
         to_string(b.shape()), to_string(shape()), to_string(without_last(shape())));
  }
  check_like("solve", {"b", b}, dtype(), wanted);
  detail::Checks("solve", context.backend()).is_on_device({"b", b});
  check_output(context, "solve", {"x", x}, dtype(), wanted);
  if (options.refinements < 0 || options.refinements > 100) {
    fail("solve: refinements is {}, but must be from 0 to 100", options.refinements);
  }
  const detail::Operation operation(context.backend());
  return factors.solve(context, as_vectors(b, is_one), as_vectors(x, is_one), options.refinements);
}

void LdlFactor::lower(Context& context, const View& out) const {
  Factorisation& factors = on(context, "lower");
  check_output(context, "lower", {"out", out}, dtype(), shape());
  const detail::Operation operation(context.backend());
  factors.lower(context, out);
}

void LdlFactor::blocks(Context& context, const View& diagonal, const View& subdiagonal) const {
  Factorisation& factors = on(context, "blocks");
  check_output(context, "blocks", {"diagonal", diagonal}, dtype(), without_last(shape()));
  check_output(context, "blocks", {"subdiagonal", subdiagonal}, dtype(), without_last(shape()));
  detail::Checks("blocks", context.backend())
      .apart({"subdiagonal", subdiagonal}, {"diagonal", diagonal});
  const detail::Operation operation(context.backend());
  factors.vectors(context, &diagonal, &subdiagonal, nullptr);
}

void LdlFactor::permutation(Context& context, const View& out) const {
  Factorisation& factors = on(context, "permutation");
  check_output(context, "permutation", {"out", out}, dtype_of<Index>, without_last(shape()));
  const detail::Operation operation(context.backend());
  factors.vectors(context, nullptr, nullptr, &out);
}

}  // namespace diatile
