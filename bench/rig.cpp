#include "rig.hpp"

#include <algorithm>

#include "diatile/array.hpp"

namespace diatile::bench {

double Rig::best_time(const Work& work) { return std::ranges::min(time(std::vector(6, work))); }

double Rig::copy_rate(Index bytes) {
  Array from(context(), f32, {bytes / f32.size});
  Array to(context(), f32, from.shape());
  fill(from, {});
  return 2.0 * static_cast<double>(bytes) /
         best_time([&] { copy_bytes(from.data<float>(), to.data<float>(), bytes); });
}

std::unique_ptr<Rig> make_rig(Context& context) {
#ifdef DIATILE_WITH_CUDA
  if (context.device().is_cuda()) return make_gpu_rig(context);
#endif
  return make_cpu_rig(context);
}

}  // namespace diatile::bench
