#include "rig.hpp"

#include <algorithm>

#include "core/fail.hpp"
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

DeviceInfo find_device(const std::string& name) {
  const bool is_numbered = name.starts_with("cuda:") && name.size() > 5 &&
                           name.find_first_not_of("0123456789", 5) == std::string::npos;
  if (name != "auto" && name != "cpu" && name != "cuda" && !is_numbered) {
    detail::fail("--device is \"{}\", but must be auto, cpu or cuda[:N]", name);
  }
  const DeviceList list = devices();
  if (name == "auto") return list.usable[list.usable.size() > 1 ? 1 : 0];
  for (const DeviceInfo& info : list.usable) {
    if (to_string(info.device) == name || (name == "cuda" && info.device.is_cuda())) return info;
  }
  detail::fail<DeviceError>("{} cannot be used: {}", name,
                            list.gpu_problem.empty() ? "there is no such GPU" : list.gpu_problem);
}

std::unique_ptr<Rig> make_rig(Context& context) {
#ifdef DIATILE_WITH_CUDA
  if (context.device().is_cuda()) return make_gpu_rig(context);
#endif
  return make_cpu_rig(context);
}

}  // namespace diatile::bench
