// Shares the matrices and vectors of a solve's leaf among threads.
#include <algorithm>

#include "ops/ldl/cpu/bands.hpp"
#include "ops/ldl/cpu/kernels.hpp"

namespace diatile::detail::ldl {

template <class T>
void solve_leaf_on_cpu(Context& context, const Leaf<T>& leaf) {
  constexpr Index group = Columns<T>::block_rows;
  const Index rows = leaf.end - leaf.first;
  const Index groups = ceil_div(leaf.vectors, group);
  const Index work = leaf.factors.count * (leaf.vectors + 8) * rows * rows / 8;
  cpu::parallel_ranges(threads_for(work, context.threads()), leaf.factors.count * groups,
                       [&, solve = cpu_kernels<T>().solve](Index begin, Index end, int /*worker*/) {
                         for (Index task = begin; task < end; ++task) {
                           if (task % 64 == 63) cpu::checkpoint();
                           const Index first = task % groups * group;
                           solve(leaf, task / groups, first, std::min(leaf.vectors, first + group));
                         }
                       });
}

#define DIATILE_INSTANTIATE(T) template void solve_leaf_on_cpu(Context&, const Leaf<T>&);
DIATILE_FOR_EACH_NUMBER(DIATILE_INSTANTIATE)
#undef DIATILE_INSTANTIATE

}  // namespace diatile::detail::ldl
