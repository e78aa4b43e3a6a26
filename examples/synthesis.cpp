// Finds 4-bit phases and amplitudes that keep a spiral's sidelobes and a quiet patch under a mask.
#include <cstdio>
#include <diatile/antenna.hpp>
#include <exception>

namespace antenna = diatile::antenna;

int main() try {
  diatile::Context context(diatile::devices().usable.back().device);

  const antenna::Mask mask = antenna::parse_mask(R"({"regions": [
      {"radius": [0.3, null], "upper_db": -25},
      {"u": [-0.6, -0.4], "v": [0.2, 0.4], "upper_db": -40}]})");
  const antenna::Synthesis found =
      antenna::synthesize(context, antenna::spiral_layout(64, 2.5),
                          {.wavelength = 1, .steer = antenna::Angles{17.5, 0}, .phase_bits = 4},
                          {.mask = mask, .min_efficiency = 0.5});

  const antenna::Margin& worst = found.margins[0];
  std::printf("%.2f dB to %s, with %zu weights\n", worst.margin_db, worst.limit.c_str(),
              found.antenna.weights().size());
  return found.meets_mask() ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
