// Where passes run, and in what pieces.
#pragma once

#include <vector>

#include "core/backend.hpp"
#include "core/together.hpp"
#include "ops/lstsq/rows.hpp"

namespace diatile::detail::lstsq {

void run_pass_on_cpu(int threads, const Pass& pass, bool has_vectors);
void run_pass_on_gpu(Context& context, const Pass& pass);

struct Runner {
  Context& context;
  Plan plan;
  Rows& rows;
  Team* team;

  void run(const Pass& pass) const {
    if (context.device().is_cuda()) return run_pass_on_gpu(context, pass);
    run_pass_on_cpu(context.threads(), pass, plan.has_vectors);
  }

  template <class Value>
  void upload(const std::vector<Value>& values, Value* to) const {
    if (values.empty()) return;
    context.backend().transfer(values.data(), to, std::ssize(values) * Index{sizeof(Value)});
    context.synchronize();
  }

  /// Runs the pass, and fetches its totals.
  template <class Value>
  [[nodiscard]] std::vector<Value> totals(const Total<Value>& pass) const {
    std::vector<Value> host(pass.count);
    if (host.empty()) return host;
    run(pass);
    context.backend().transfer(pass.totals, host.data(), pass.count * Index{sizeof(Value)});
    context.synchronize();
    return host;
  }

  /// Merges those of all ranks.
  template <class Value>
  [[nodiscard]] std::vector<Value> merged(std::vector<Value> own) const {
    merge_values(team, std::span(own), [](Value& sum, const Value& term) { sum.merge(term); });
    return own;
  }

  /// Rank 0's. Devices round in their own ways, and all ranks must take the same steps.
  [[nodiscard]] std::vector<double> agreed(std::vector<double> own) const {
    take_from_first(team, std::span(own));
    return own;
  }
};

}  // namespace diatile::detail::lstsq
