// The field close to an array, Σ c·exp(ikr)/r, on a plane in front of it. One functor serves the
// GPU, if there is one, and the CPU.
#include <cmath>
#include <complex>
#include <cstdio>
#include <diatile/cuda/generate_sum.cuh>
#include <diatile/diatile.hpp>
#include <numbers>
#include <vector>

namespace {

constexpr double wavenumber = 2 * std::numbers::pi;  // Lengths are in wavelengths.

struct Element {
  double x, y;
};

struct SphericalWave {
  double height;

  DIATILE_HOST_DEVICE diatile::Complex<double> operator()(double x, double y, Element at) const {
    const double r = sqrt((x - at.x) * (x - at.x) + (y - at.y) * (y - at.y) + height * height);
    return {cos(wavenumber * r) / r, sin(wavenumber * r) / r};
  }
};

// Any memory on the device would do, such as cudaMalloc's or a Thrust vector's.
template <class T>
struct OnDevice {
  OnDevice(diatile::Context& context, const std::vector<T>& values)
      : array(copy_to(context,
                      diatile::vector_view(diatile::Device::cpu(),
                                           reinterpret_cast<const std::uint8_t*>(values.data()),
                                           values.size() * sizeof(T)),
                      context.device())),
        span(static_cast<const T*>(array.view().data()), values.size()) {}

  diatile::Array array;
  std::span<const T> span;
};

}  // namespace

int main() try {
  diatile::Context context(diatile::devices().usable.back().device);
  const SphericalWave wave{10};

  // 40 × 40 elements, with weights that bring every wave to (2, −1) as 1/1600.
  std::vector<Element> elements;
  std::vector<std::complex<double>> weights;
  for (int m = 0; m < 1600; ++m) {
    elements.push_back({0.5 * (m / 40) - 9.75, 0.5 * (m % 40) - 9.75});
    const auto [re, im] = wave(2, -1, elements.back());
    weights.push_back(1.0 / (1600.0 * std::complex(re, im)));
  }
  constexpr int side = 101;
  std::vector<double> places;
  for (int i = 0; i < side; ++i) places.push_back(0.1 * i - 5);

  const OnDevice axis(context, places);
  const OnDevice w(context, elements);
  const OnDevice c(context, weights);
  diatile::Array field(context, diatile::c128, {side, side});
  diatile::generate_sum(context, wave, axis.span, axis.span, w.span, c.span,
                        std::span(field.data<std::complex<double>>(), side * side));

  const diatile::Array on_host = copy_to(context, field, diatile::Device::cpu());
  const std::complex<double> focus = on_host.data<std::complex<double>>()[70 * side + 40];
  std::printf("On %s, the field is %.12f at the focus and %.4f in a corner.\n",
              to_string(context.device()).c_str(), std::abs(focus),
              std::abs(on_host.data<std::complex<double>>()[0]));
  return std::abs(focus - 1.0) < 1e-12 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
