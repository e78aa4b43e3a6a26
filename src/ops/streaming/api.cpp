// The public calls in slabs, and those of a team.
#include "core/fail.hpp"
#include "core/together.hpp"
#include "diatile/copy.hpp"
#include "diatile/streamed.hpp"
#include "ops/lstsq/problem.hpp"
#include "ops/permute/arguments.hpp"
#include "ops/product/arguments.hpp"
#include "ops/streaming/operations.hpp"

namespace diatile {
namespace {

namespace slab = detail::streaming;

// A context to check host arguments against.
Context host_for(std::string_view operation,
                 std::initializer_list<std::optional<ConstView>> views) {
  for (const std::optional<ConstView>& view : views) {
    if (view && view->device().is_cuda()) {
      detail::fail("streamed::{}: every array must be on the host, but one is on {}", operation,
                   to_string(view->device()));
    }
    if (view && view->dtype().is_mp()) {
      detail::fail<TypeError>("{}: {} cannot be split into slabs or among ranks", operation,
                              to_string(view->dtype()));
    }
  }
  return Context(Device::cpu(), {.threads = 1});
}

slab::Slabs in_memory(std::size_t memory_limit) {
  static slab::Access plain;
  return {plain, static_cast<Index>(std::min<std::size_t>(memory_limit, INT64_MAX))};
}

bool is_zero(const Scalar& scalar) { return scalar.to_complex() == 0.0; }

}  // namespace

void streamed::adb(Context& context, const ConstView& a, const std::optional<ConstView>& d,
                   const ConstView& b, const View& c, const AdbOptions& options,
                   std::size_t memory_limit) {
  detail::check_adb(host_for("adb", {a, d, b, c}).backend(), a, d, b, c, options);
  std::optional<ConstView> initial;
  if (!is_zero(options.beta) || options.triangle != Triangle::both) initial = c;
  slab::multiply(context, {slab::Product::Kind::general, a, d, b, initial, c, options},
                 in_memory(memory_limit));
}

void streamed::gram(Context& context, const ConstView& x, const std::optional<ConstView>& d,
                    const View& g, const GramOptions& options, std::size_t memory_limit) {
  detail::check_gram(host_for("gram", {x, d, g}).backend(), x, d, g, options);
  std::optional<ConstView> initial;
  if (!is_zero(options.beta)) initial = g;
  slab::multiply(context, slab::Product::gram(x, d, initial, g, options), in_memory(memory_limit));
}

void streamed::transpose(Context& context, const ConstView& a, const View& out,
                         const TransposeOptions& options, std::size_t memory_limit) {
  if (a.rank() < 2) {
    detail::fail("transpose: a must be a matrix, but its shape is {}", to_string(a.shape()));
  }
  Extents axes;
  for (int axis = 0; axis < a.rank(); ++axis) axes.push_back(axis);
  std::swap(axes[a.rank() - 2], axes[a.rank() - 1]);
  streamed::permute(context, a, axes, out, options, memory_limit);
}

void streamed::permute(Context& context, const ConstView& a, const Extents& axes, const View& out,
                       const TransposeOptions& options, std::size_t memory_limit) {
  detail::check_permute(host_for("permute", {a, out}).backend(), a, axes, out, options);
  slab::move(context, detail::permuted(a, axes), out, options, in_memory(memory_limit));
}

LstsqSummary streamed::lstsq(Context& context, const ConstView& x, const ConstView& y,
                             const std::optional<ConstView>& weights, const View& beta,
                             const LstsqOptions& options, std::size_t memory_limit) {
  host_for("lstsq", {x, y, weights, beta});
  const slab::Slabs slabs = in_memory(memory_limit);
  return solve(context, {.x = x, .y = y, .weights = weights, .options = options, .slabs = &slabs},
               beta, detail::lstsq::plan_for(context));
}

void gram(Context& context, Team& team, const ConstView& x, const std::optional<ConstView>& d,
          const View& g, const GramOptions& options) {
  detail::together(&team, [&] {
    if (g.dtype().is_mp()) {
      detail::fail<TypeError>("gram: {} cannot be split among ranks", to_string(g.dtype()));
    }
    const GramOptions own{options.alpha, team.rank() == 0 ? options.beta : Scalar(0),
                          options.conjugate};
    if (x.device() == context.device()) {
      gram(context, x, d, g, own);
    } else {
      streamed::gram(context, x, d, g, own);
    }
    Context host(Device::cpu(), {.threads = context.threads()});
    Context& mover = g.device().is_cuda() ? context : host;
    Array sum(g.dtype(), g.shape());
    copy(mover, g, sum);
    slab::add_over(team, sum);
    copy(mover, sum, g);
  });
}

LstsqSummary lstsq(Context& context, Team& team, const ConstView& x, const ConstView& y,
                   const std::optional<ConstView>& weights, const View& beta,
                   const LstsqOptions& options) {
  const slab::Slabs slabs = in_memory(0);
  LstsqSummary summary;
  detail::together(&team, [&] {
    detail::lstsq::Problem problem{
        .x = x, .y = y, .weights = weights, .options = options, .team = &team};
    if (x.device() != context.device()) problem.slabs = &slabs;
    summary = solve(context, problem, beta, detail::lstsq::plan_for(context));
  });
  return summary;
}

}  // namespace diatile
