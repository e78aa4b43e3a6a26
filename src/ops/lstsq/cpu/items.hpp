// One task of a pass. Unlike cpu::run_pass, it can be inlined into code for an instruction set.
#pragma once

#include "ops/lstsq/passes.hpp"

namespace diatile::detail::lstsq {

inline constexpr Index no_task = -1;

template <class Each>
Index run_items(const Each pass, Index task) {
  // A task is long enough to be worth a thread's waking.
  const Index length = ceil_div(32768, std::max<Index>(pass.work(), 1));
  const Index end = task == no_task ? 0 : std::min(pass.items(), (task + 1) * length);
  for (Index item = std::max<Index>(task, 0) * length; item < end; ++item) {
    if constexpr (Reduces<Each>) {
      typename Each::Sum sum{};
      for (Index j = 0, terms = pass.terms(item); j < terms; ++j) sum.merge(pass.term(item, j));
      pass.finish(item, sum);
    } else {
      pass(item);
    }
  }
  return ceil_div(pass.items(), length);
}

/// Returns how many tasks the pass has.
template <class Pack, std::size_t kind = 0>
Index run_task(const Pass& pass, Index task) {
  // std::visit may call through a table, which stops inlining.
  if constexpr (kind + 1 < std::variant_size_v<Pass>) {
    if (pass.index() != kind) return run_task<Pack, kind + 1>(pass, task);
  }
  return run_items(Over<std::variant_alternative_t<kind, Pass>, Pack>{std::get<kind>(pass)}, task);
}

}  // namespace diatile::detail::lstsq
