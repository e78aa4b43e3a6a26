// The error model of the non-uniform FFT, for the designs that small problems never choose too.
#include <numbers>

#include "harness/devices.hpp"
#include "harness/waves.hpp"
#include "ops/fourier/transform.hpp"
#include "support/elements.hpp"

namespace diatile::test {
namespace {

namespace fourier = detail::fourier;

DIATILE_ON_EACH_DEVICE(FourierDesigns);

fourier::Points points_of(std::span<const ConstView> arrays, int dims, bool is_grid, Index count) {
  fourier::Points points{{}, dims, is_grid, count};
  for (int k = 0; k < dims; ++k) {
    const ConstView axis = is_grid ? arrays[k] : arrays[0].selected(1, k);
    points.axes[k] = {axis.data(), axis.size(), axis.stride(0)};
  }
  return points;
}

// One term at a corner, seen from near the corners, meets every window at its worst.
void check_every_design(Context& context, const Scene& scene, double tolerance, bool is_back,
                        bool in_layers = false) {
  const Staged staged(context, scene);
  const ConstView positions = staged.positions();
  const auto way = is_back ? fourier::Way::to_positions : fourier::Way::to_directions;
  const fourier::Problem problem = fourier::pose(
      context,
      {"test",
       points_of({&positions, 1}, scene.dims(), false, scene.count(true)),
       points_of(staged.directions().arrays(), scene.dims(), scene.is_grid, scene.count(false)),
       c128,
       {tolerance},
       way});
  Numbers in(scene.count(!is_back));
  in[0] = {0.6, 0.8};
  // The others are large enough to be missed if one is lost.
  for (std::size_t i = 1; i < in.size() && scene.dims() == 3; i += 7)
    in[i] = std::min(tolerance, 1e-3) * 2;
  const Array input = upload(context, in, support::joined({1}, scene.shape(!is_back)));
  Array out(context, c128, support::joined({1}, scene.shape(is_back)));

  for (int wanted = 0;; ++wanted) {
    int offered = 0;
    const fourier::Fits fits = [&](Index) { return offered++ == wanted; };
    const auto method = in_layers ? offer_layers(problem, fits, fourier::offer_one_fft).method
                                  : offer_one_fft(problem, fits).method;
    if (offered <= wanted) {
      EXPECT_GT(wanted, 0);
      return;
    }
    ASSERT_TRUE(method->plan(context));
    Array memory(context, dtype_of<std::uint8_t>, {method->bytes()});
    detail::Arena arena(memory.view().data());
    method->lay_out(arena);
    method->prepare(context);
    method->run(context, way, is_back ? input.view().conjugated() : input.view(),
                is_back ? out.view().conjugated() : out.view());
    const double error = scene.error(in, download(context, out), is_back);
    EXPECT_LE(error, tolerance) << method->describe();
  }
}

TEST_P(FourierDesigns, AllKeepTheirTolerance) {
  Context context(device());
  support::Random random(1);
  Coordinates positions = scatter(random, {{0, 12}, {0, 9}}, 300);
  Coordinates sky = scatter(random, {{0, 1}, {0, 1}}, 300);
  for (Coordinates* points : {&positions, &sky}) {
    for (auto& axis : *points) {
      for (double& x : axis) x = std::copysign(axis[0] - std::pow(1 - std::abs(x / axis[0]), 3), x);
    }
  }
  const std::array scenes{Scene{positions, sky},
                          Scene{positions, lattice({{0, 1}, {0, 1}}, {64, 64}), true},
                          Scene{scatter(random, {{0, 3000}}, 300), {sky[0]}},
                          Scene{{positions[0]}, lattice({{0, 1}}, {1025}), true}};
  for (int step = 0; step <= 17; ++step) {
    const double tolerance =
        0.03 / std::pow(2.7, std::min(step, 11)) / std::pow(9, std::max(step - 11, 0));
    for (const Scene& scene : scenes)
      check_every_design(context, scene, tolerance, random.chance(0.5));
  }
}

TEST_P(FourierDesigns, OnLongLinesToo) {
  Context context(device());
  support::Random random(4);
  const std::array scenes{
      Scene{scatter(random, {{0, 25000}}, 40), scatter(random, {{0, 1}}, 400)},
      Scene{scatter(random, {{0, 9000}}, 2), lattice({{0, 1}}, {131073}), true}};
  for (const double tolerance : {1e-3, 5e-6, 1e-12}) {
    for (const Scene& scene : scenes) {
      for (const bool is_back : {false, true})
        check_every_design(context, scene, tolerance, is_back);
    }
  }
}

TEST_P(FourierDesigns, InThreeDimensionsToo) {
  Context context(device());
  support::Random random(2);
  // The grid's period is shorter than the aperture along its first axis.
  const Coordinates positions = scatter(random, {{1, 5}, {0, 2}, {-7, 1}}, 600);
  const Box sky{{0, 1}, {0.5, 0.5}, {0.25, 0.75}};
  const std::array scenes{Scene{positions, scatter(random, sky, 300)},
                          Scene{positions, lattice(sky, {9, 33, 17}), true}};
  bool is_back = false;
  for (const double tolerance : {1e-2, 1e-4, 1e-7, 1e-11}) {
    is_back = !is_back;
    for (const Scene& scene : scenes) {
      for (const bool in_layers : {false, true}) {
        check_every_design(context, scene, tolerance, is_back, in_layers);
      }
    }
  }
}

TEST_P(FourierDesigns, QuickVolume) {
  Context context(device());
  support::Random random(3);
  const Scene scene{scatter(random, Box(3, {1, 0.1}), 700), lattice(Box(3, {0, 1}), {3, 5, 2}),
                    true};
  for (const bool is_back : {false, true}) check_every_design(context, scene, 0.01, is_back);
}

// Σ taps·exp(2πi·frequency·distance) / spectrum is 1, but for the window's error.
TEST(FourierWindows, KeepTheirStatedErrors) {
  using namespace detail::fourier;
  for (int choice = 0; choice < std::ssize(oversamplings); ++choice) {
    for (const Window* window = find_window(choice, 1); window != nullptr && window->error > 1e-14;
         window = find_window(choice, 0.99 * window->error)) {
      double worst = 0;
      for (int step = 0; step <= 40; ++step) {
        const double frequency = step / (80 * window->oversampling);
        for (int place = -12; place <= 12; ++place) {
          std::complex<double> sum = 0;
          for (int cell = 0; cell < window->width; ++cell) {
            const double distance = cell - (window->width - 1 + place / 12.0) / 2;
            sum += (cell % 2 == 0 ? 1 : -1) * window->taps().at(cell, place / 12.0) *
                   std::polar(1.0, 2 * std::numbers::pi * frequency * distance);
          }
          worst = std::max(worst, std::abs(sum * window->spectrum.inverse(frequency) - 1.0));
        }
      }
      EXPECT_LE(worst, window->error) << window->width << " cells at " << window->oversampling;
    }
  }
}

}  // namespace
}  // namespace diatile::test
