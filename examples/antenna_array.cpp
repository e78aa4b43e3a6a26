// Analyses a steered, tapered array on the best device. Given a folder, it saves a picture and the
// pattern there.
#include <cstdio>
#include <diatile/antenna.hpp>
#include <exception>
#include <filesystem>

namespace antenna = diatile::antenna;

int main(int argc, char** argv) try {
  diatile::Context context(diatile::devices().usable.back().device);

  const antenna::Layout layout = antenna::spiral_layout(1000, 12.0);  // or read_layout(path)
  const antenna::Antenna array(layout, {.frequency_hz = 160e6,
                                        .steer = antenna::Angles{30, 45},
                                        .taper = "taylor:30:4",
                                        .element = antenna::Element::cosine(1)});

  const antenna::Figures figures = antenna::figures(context, array);
  if (argc > 1) {
    std::filesystem::current_path(argv[1]);
    antenna::save_plot(context, "spiral.png", array, figures);
    antenna::save_pattern("spiral.npz", antenna::pattern(context, array, antenna::uv_grid(512)));
  }
  if (!figures.directivity_dbi || !figures.sidelobe) return 1;
  std::printf("%.3f dBi at θ = %.3f°, with sidelobes at %.2f dB\n", *figures.directivity_dbi,
              figures.peak.theta_deg, figures.sidelobe->level_db);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
