#include "rig.hpp"

#include <algorithm>

namespace diatile::bench {

double Rig::best_time(const Work& work) { return std::ranges::min(time(std::vector(6, work))); }

std::unique_ptr<Rig> make_rig(Context& context) {
#ifdef DIATILE_WITH_CUDA
  if (context.device().is_cuda()) return make_gpu_rig(context);
#endif
  return make_cpu_rig(context);
}

}  // namespace diatile::bench
