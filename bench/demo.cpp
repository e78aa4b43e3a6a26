// diatile-demo: the main job on the best device, beside the unfused way, and an antenna array.
// Usage: diatile-demo [PICTURE]
#include <fmt/core.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <exception>
#include <optional>
#include <string>

#include "diatile/antenna/plot.hpp"
#include "diatile/diatile.hpp"
#include "measure.hpp"

namespace diatile::bench {
namespace {

struct Job {
  const char* on_gpu;
  const char* on_cpu;
};

constexpr std::array jobs{
    Job{"gram:f64:4000000x50", "gram:f64:1000000x32"},
    Job{"adb:f64:64x64x2000000", "adb:f64:64x64x100000"},
    Job{"adb:f32:16x16x16:batch=100000", "adb:f32:16x16x16:batch=10000"},
    Job{"adb:f32:4096x4096x4096", "adb:f32:1024x1024x1024"},
};

std::string describe(const Case& spec) {
  const std::string type = to_string(spec.type);
  if (spec.is_gram) return fmt::format("Xᵀ·diag(d)·X in {}, X {}×{}", type, spec.k, spec.n);
  return fmt::format("A·diag(d)·B in {}, A {}×{}, B {}×{}{}", type, spec.m, spec.k, spec.k, spec.n,
                     spec.batch > 1 ? fmt::format(", a batch of {}", spec.batch) : "");
}

bool show(Rig& rig, const Case& spec) {
  const Result result = measure(rig, spec, {"auto"}, 5).at(0);
  const auto line = [&](const char* name, const Measurement& measurement) {
    return fmt::format("  {:<22}{:9.3f} ms   error {:.1e}", name, measurement.seconds * 1e3,
                       measurement.error * support::unit_roundoff(spec.type));
  };
  const bool on_gpu = rig.context().device().is_cuda();
  fmt::print("\n{}\n{}\n{}   {:.2f}× as fast{}\n", describe(spec),
             line(on_gpu ? "scale, then cuBLAS" : "scale, then OpenBLAS", result.peer),
             line("diatile", result.ours), result.ratio(), result.is_right() ? "" : ", but WRONG");
  std::fflush(stdout);
  return result.is_right();
}

std::string shown(const std::optional<double>& figure, const char* unit) {
  return figure ? fmt::format("{:.3f}{}", *figure, unit) : "none";
}

void show_antenna(Context& context, const std::string& picture) {
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  const antenna::Antenna array(antenna::spiral_layout(10'000, 0.9),
                               {.frequency_hz = 10e9,
                                .steer = antenna::Angles{30, 45},
                                .taper = "taylor:30:4",
                                .element = antenna::Element::cosine(1)});
  const antenna::Figures figures = antenna::figures(context, array);
  antenna::save_plot(context, picture, array, figures,
                     {.range_db = 70, .title = "A sunflower of 10,000 elements"});
  const std::chrono::duration<double> taken = Clock::now() - start;

  fmt::print("\nAn antenna of {} elements at 10 GHz, tapered and steered\n", figures.elements);
  const auto line = [](const char* name, const std::string& value) {
    fmt::print("  {:<22}{}\n", name, value);
  };
  line("directivity", shown(figures.directivity_dbi, " dBi"));
  line("peak",
       fmt::format("θ = {:.3f}°, φ = {:.3f}°", figures.peak.theta_deg, figures.peak.phi_deg));
  line("beamwidths",
       shown(figures.beamwidth_deg[0], "°") + " and " + shown(figures.beamwidth_deg[1], "°"));
  if (figures.sidelobe) line("highest sidelobe", shown(figures.sidelobe->level_db, " dB"));
  line("picture", picture);
  line("all of that took", fmt::format("{:.2f} s", taken.count()));
  fmt::print(
      "For your own array, try: diatile pattern LAYOUT.csv --freq 10GHz --plot pattern.png\n");
}

bool run(const std::string& picture) {
  const DeviceList list = devices();
  const bool on_gpu = list.usable.size() > 1;
  const DeviceInfo& device = list.usable[on_gpu ? 1 : 0];
  Context context(device.device);
  fmt::print("diatile {} on {} ({})\n", version(), device.name,
             on_gpu ? device.architecture : fmt::format("{} threads", context.threads()));
  if (!on_gpu) fmt::print("No GPU is usable: {}\n", list.gpu_problem);

  const auto rig = make_rig(context);
  bool all_right = true;
  for (const Job& job : jobs) {
    all_right = show(*rig, parse_case(on_gpu ? job.on_gpu : job.on_cpu)) && all_right;
  }
  fmt::print(
      "\nAn error is that of the worst sampled entry, relative to |A|·|d|·|B| there.\n"
      "For your own matrices, try: diatile adb A.npy D.npy B.npy -o C.npy\n");
  std::fflush(stdout);
  show_antenna(context, picture);
  return all_right;
}

}  // namespace
}  // namespace diatile::bench

int main(int count, char** arguments) {
  try {
    return diatile::bench::run(count > 1 ? arguments[1] : "pattern.png") ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "diatile-demo: %s\n", error.what());
    return 3;
  }
}
