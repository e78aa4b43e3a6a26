// Runs a pass on numbers of any width, on either back end.
//
// Such a pass has `items()`, `scratch()` limbs for each, a rough `cost()` of one in limb products,
// and `apply<S>(item, scratch)` for a style S. If it has `shared_limbs()`, the length of its
// numbers, a GPU may give each item a warp. One that reduces is as in core/passes.hpp.
#pragma once

#include <gmp.h>

#include <algorithm>
#include <vector>

#include "core/backend.hpp"
#include "cpu/passes.hpp"
#include "ops/mp/gpu/run.hpp"
#include "ops/mp/grid.hpp"

namespace diatile::detail::big {

/// The style of the host: GMP's assembly, and its faster methods for long numbers.
struct Gmp : limbs::Loops<false> {
  static Limb add(Limb* r, const Limb* a, const Limb* b, int n) { return mpn_add_n(r, a, b, n); }
  static Limb subtract(Limb* r, const Limb* a, const Limb* b, int n) {
    return mpn_sub_n(r, a, b, n);
  }
  /// Only whole products.
  static void multiply(Limb* r, int /*n*/, const Limb* a, int a_size, const Limb* b, int b_size) {
    if (a_size >= b_size) {
      mpn_mul(r, a, a_size, b, b_size);
    } else {
      mpn_mul(r, b, b_size, a, a_size);
    }
  }
  /// Unlike mpn_tdiv_qr, it writes no limb above the quotient.
  static void divide(Limb* q, int q_size, Limb* u, const Limb* v, int n) {
    mpn_divrem(q, 0, u, q_size + n, v, n);
  }
};

template <class Pass>
void run_on_cpu(int threads, const Pass& pass) {
  constexpr Index work_of_a_task = 32768;
  const Index items = pass.items();
  const Index length = ceil_div(work_of_a_task, pass.cost() + 16);
  cpu::parallel_for(threads, ceil_div(items, length), [&](Index task, int /*worker*/) {
    std::vector<Limb> scratch(pass.scratch());
    for (Index item = task * length; item < std::min(items, (task + 1) * length); ++item) {
      pass.template apply<Gmp>(item, scratch.data());
    }
  });
}

template <class Pass>
void run(Context& context, const Pass& pass) {
  if (pass.items() == 0) return;
  if (context.device().is_cuda()) return run_on_gpu(context, pass);
  if constexpr (Reduces<Pass>) {
    cpu::run_pass(context.threads(), pass);
  } else {
    run_on_cpu(context.threads(), pass);
  }
}

}  // namespace diatile::detail::big
