// Runs a pass of core/passes.hpp on the host.
#pragma once

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/passes.hpp"
#include "cpu/threads.hpp"

namespace diatile::detail::cpu {

template <class Pass>
void run_pass(int threads, const Pass& pass) {
  const Index items = pass.items();
  if (items == 0) return;
  // A task is long enough to be worth a thread's waking.
  Index length = 16384;
  if constexpr (Reduces<Pass>) length = ceil_div(length, std::max<Index>(pass.terms(items - 1), 1));
  parallel_for(threads, ceil_div(items, length), [&](Index task, int /*worker*/) {
    for (Index item = task * length; item < std::min(items, (task + 1) * length); ++item) {
      if constexpr (Reduces<Pass>) {
        typename Pass::Sum sum{};
        for (Index j = 0, terms = pass.terms(item); j < terms; ++j) sum.merge(pass.term(item, j));
        pass.finish(item, sum);
      } else {
        pass(item);
      }
    }
  });
}

}  // namespace diatile::detail::cpu
