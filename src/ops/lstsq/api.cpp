// lstsq: checks the arguments, and plans.
#include <algorithm>
#include <array>
#include <cmath>

#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "core/operation.hpp"
#include "diatile/copy.hpp"
#include "ops/checks.hpp"
#include "ops/lstsq/fit.hpp"
#include "ops/mp/api.hpp"

namespace diatile::detail::lstsq {
namespace {

template <class Void>
BasicView<Void> as_matrix(const BasicView<Void>& view) {
  if (view.rank() == 2) return view;
  const BasicView<Void> column(view.device(), view.data(), view.dtype(), {view.extent(0), 1},
                               {view.stride(0), 1});
  return view.is_conjugated() ? column.conjugated() : column;
}

void check_data(const Checks& check, const Named& data, const ConstView& x) {
  if (data.view.rank() != 1 && data.view.rank() != 2) {
    fail("lstsq: {} must be a vector or a matrix, but its shape is {}", data.name,
         to_string(data.view.shape()));
  }
  check.is_floating_or_mp(data);
  check.same_type(data, {"x", x});
  check.is_on_device(data);
  if (data.view.extent(0) != x.extent(0)) {
    fail("lstsq: {0} has {1} rows, but x has {2} (x is {3}, {0} is {4})", data.name,
         data.view.extent(0), x.extent(0), to_string(x.shape()), to_string(data.view.shape()));
  }
}

void check_weights(const Checks& check, const ConstView& weights, const ConstView& x) {
  if (weights.shape() != Extents{x.extent(0)}) {
    fail("lstsq: weights is {}, but must be a vector of {}, since x is {}",
         to_string(weights.shape()), x.extent(0), to_string(x.shape()));
  }
  if (weights.dtype() != x.dtype().real_part()) {
    fail<TypeError>("lstsq: weights is {}, but must be {}, since x is {}",
                    to_string(weights.dtype()), to_string(x.dtype().real_part()),
                    to_string(x.dtype()));
  }
  check.is_on_device({"weights", weights});
}

void check_precision(int precision, DType type) {
  if (precision < 0 || precision > mp::most_bits / 4) {
    fail("lstsq: the precision is {} bits, but must be from 0 to {}", precision, mp::most_bits / 4);
  }
  if (precision > 0 && type.is_complex()) {
    fail<TypeError>("lstsq: a precision needs real data, but x is {}", to_string(type));
  }
}

// In multiple precision, for rows that were streamed, unless that would pass their limit.
std::optional<LstsqSummary> fit_on_host(Context& context, const Problem& problem,
                                        const View& beta) {
  if (problem.team != nullptr) return {};
  Context host(Device::cpu(), {.threads = context.threads()});
  const double needed =
      big::least_squares_bytes(problem.x.extent(0), beta.extent(0) + beta.extent(1));
  if (needed > static_cast<double>(problem.slabs->bytes_on(host))) return {};
  LstsqSummary summary = big::least_squares(host, problem.x, problem.y, problem.weights, beta,
                                            problem.options, std::nullopt);
  context.backend().last_method = host.last_method();
  return summary;
}

LstsqSummary fit_in_enough_bits(Context& context, const Problem& problem, const View& beta,
                                const Plan& plan) {
  const ConstView &x = problem.x, &y = problem.y;
  const std::optional<ConstView>& weights = problem.weights;
  const LstsqOptions& options = problem.options;
  const DType type = problem.dtype();
  const bool is_split = problem.slabs != nullptr || problem.team != nullptr;
  if (is_split && (type.is_mp() || options.precision > 0)) {
    fail("lstsq: multiple precision cannot be split into slabs or among ranks");
  }
  if (type.is_mp() || options.precision > 0) {
    return big::least_squares(context, x, y, weights, beta, options,
                              std::max(big::precision_of(type), options.precision));
  }
  // beta may overlap data that a second fit reads, or be on the host.
  const bool is_apart = problem.slabs != nullptr || overlap(beta, x) || overlap(beta, y) ||
                        (weights && overlap(beta, *weights));
  Array apart(context, type, is_apart ? beta.shape() : Extents{0});
  const View out = is_apart ? apart.view() : beta;
  LstsqSummary summary = fit(context, problem, out, plan);
  if (!problem.type && needs_more_bits(problem, summary)) {
    if (!is_split) return big::least_squares(context, x, y, weights, beta, options, std::nullopt);
    if (const auto better = fit_on_host(context, problem, beta)) return *better;
    check_told_apart(summary, problem.team != nullptr ? "cannot be split among ranks"
                                                      : "needs more memory than it may have");
  }
  if (is_apart) {
    copy(context, out, beta);
    context.synchronize();
  }
  return summary;
}

}  // namespace

// A polynomial's powers are formed here, so only rounding can make them look dependent. Other
// columns that look so may well be, and have been rounded since.
bool needs_more_bits(const Problem& problem, const LstsqSummary& summary) {
  const DType type = problem.dtype();
  if (type.is_complex() || problem.x_low || problem.y_low) return false;
  if (summary.status == LstsqStatus::rank_deficient) return problem.options.degree.has_value();
  return summary.status <= LstsqStatus::inaccurate && summary.digits < (type == f32 ? 6 : 13);
}

void check_told_apart(const LstsqSummary& summary, std::string_view why_no_more_bits) {
  if (summary.status != LstsqStatus::rank_deficient) return;
  fail<MemoryError>(
      "lstsq: double-double cannot tell x^{} from the lower powers, and multiple precision {}; "
      "centre x, or lower the degree",
      summary.column, why_no_more_bits);
}

Plan plan_for(const Context& context) {
  // The buffer is read several times, so it should stay in the last cache.
  const bool on_gpu = context.device().is_cuda();
  const Index bytes = on_gpu ? 32 * mib : 2 * mib * context.threads();
  return {std::min(bytes, context.backend().workspace_limit()), on_gpu ? 1024 : 512, !on_gpu};
}

Index count_coefficients(const Extents& x, const LstsqOptions& options) {
  const Index columns = x.size() == 2 ? x[1] : 1;
  if (!options.degree) return columns + options.intercept;
  if (*options.degree < 0 || *options.degree > highest_degree) {
    fail("lstsq: the degree is {}, but must be from 0 to {}", *options.degree, highest_degree);
  }
  if (columns != 1) fail("lstsq: a polynomial needs one column, but x is {}", to_string(x));
  return *options.degree + 1;
}

LstsqSummary solve(Context& context, const Problem& problem, const View& beta, const Plan& plan) {
  std::optional<Context> host;
  if (problem.slabs != nullptr) host.emplace(Device::cpu(), ContextOptions{.threads = 1});
  const Checks check("lstsq", (host ? *host : context).backend());
  if (!problem.type) {
    check_data(check, {"x", problem.x}, problem.x);
    check_data(check, {"y", problem.y}, problem.x);
    if (problem.weights) check_weights(check, *problem.weights, problem.x);
  }
  if (const double ridge = problem.options.ridge; !(ridge >= 0) || std::isinf(ridge)) {
    fail("lstsq: the ridge is {}, but must be finite and at least 0", ridge);
  }
  check_precision(problem.options.precision, problem.dtype());
  Extents wanted = problem.y.shape();
  wanted[0] = count_coefficients(problem.x.shape(), problem.options);
  if (beta.shape() != wanted) {
    fail("lstsq: beta is {}, but must be {}, with a row for each coefficient (x is {}, y is {})",
         to_string(beta.shape()), to_string(wanted), to_string(problem.x.shape()),
         to_string(problem.y.shape()));
  }
  if (!problem.type) check.same_type({"beta", beta}, {"x", problem.x});
  check.is_writable({"beta", beta});
  if (context.backend().is_capturing()) {
    fail("lstsq: it waits for its results, so a graph cannot capture it");
  }

  Problem matrices = problem;
  matrices.x = as_matrix(problem.x);
  matrices.y = as_matrix(problem.y);
  // A broadcast view can be larger than any memory.
  for (const ConstView& data : {problem.x, problem.y}) dense_bytes(c128, data.shape());
  const Operation operation(context.backend());
  return fit_in_enough_bits(context, matrices, as_matrix(beta), plan);
}

}  // namespace diatile::detail::lstsq

namespace diatile {

std::string_view to_string(LstsqStatus status) {
  constexpr std::array names{"ok",           "inaccurate",   "rank_deficient", "too_few_rows",
                             "out_of_range", "x_not_finite", "y_not_finite",   "bad_weight"};
  return names.at(static_cast<std::size_t>(status));
}

LstsqSummary lstsq(Context& context, const ConstView& x, const ConstView& y,
                   const std::optional<ConstView>& weights, const View& beta,
                   const LstsqOptions& options) {
  return detail::lstsq::solve(context, {x, y, weights, options}, beta,
                              detail::lstsq::plan_for(context));
}

}  // namespace diatile
