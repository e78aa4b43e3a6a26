// Runs lstsq's passes on packs as wide as the processor's vectors.
#include "cpu/simd.hpp"
#include "cpu/threads.hpp"
#include "ops/lstsq/runner.hpp"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/lstsq/cpu/run.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/lstsq/cpu/items.hpp"

HWY_BEFORE_NAMESPACE();
namespace diatile::detail::lstsq::HWY_NAMESPACE {

// For scalable vectors HWY_MAX_BYTES is only a bound, and too wide for row_step.
constexpr int vector_bytes = std::clamp<int>(HWY_MAX_BYTES, 16, 64);
using Vector [[gnu::vector_size(vector_bytes)]] = double;
static_assert(row_step % (Index{32} * lanes<Vector>) == 0);

// Inlining all of a pass is what compiles it for this instruction set.
[[gnu::flatten]] Index run_vector_task(const Pass& pass, Index task) {
  return run_task<Vector>(pass, task);
}

}  // namespace diatile::detail::lstsq::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace diatile::detail::lstsq {

HWY_EXPORT(run_vector_task);

void run_pass_on_cpu(int threads, const Pass& pass, bool has_vectors) {
  const auto run = [&](Index task) {
    return has_vectors ? HWY_DYNAMIC_DISPATCH(run_vector_task)(pass, task)
                       : run_task<double>(pass, task);
  };
  cpu::parallel_for(threads, run(no_task), [&](Index task, int /*worker*/) { run(task); });
}

}  // namespace diatile::detail::lstsq
#endif
