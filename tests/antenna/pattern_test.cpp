#include <gmock/gmock.h>

#include <numbers>

#include "harness/devices.hpp"
#include "oracle.hpp"
#include "programs/files.hpp"

namespace diatile::test {
namespace {

using namespace antenna;
using oracle::Complex;
using testing::Contains;
using testing::HasSubstr;

DIATILE_ON_EACH_DEVICE(AntennaPattern);

// A short dipole along x, moved off the origin so that its phase varies too.
ElementSample offset_dipole(double theta, double phi) {
  const Complex wave = oracle::array_factor({{0.1, 0.2, 0.15}}, {1}, oracle::toward(theta, phi));
  return {{theta, phi},
          wave * oracle::toward(theta + 90, phi)[0],
          wave * oracle::toward(90, phi + 90)[0]};
}

ElementTable table_over(const std::vector<double>& thetas, const std::vector<double>& phis) {
  ElementTable table;
  for (const double theta : thetas) {
    for (const double phi : phis) table.samples.push_back(offset_dipole(theta, phi));
  }
  return table;
}

Element whole_sphere() {
  return Element::tabulated({table_over(evenly_spaced(0, 180, 37), evenly_spaced(0, 360, 73))},
                            "t");
}

const Sampling awkward_angles{Coordinates::theta_phi,
                              {0, 0.3, 33.3, -71.7, 90, 128.4, 179.6, 180},
                              {0, 1.7, 101.1, 180, 358.9, -44}};

TEST_P(AntennaPattern, IsTheSumWithAPlusSign) {
  Context context(device());
  for (const double height : {0.0, 2.0}) {
    std::vector<Vector3> positions = oracle::scattered(50, {9, 5, height}, 7);
    for (Vector3& r : positions) r = {r[0] + 100, r[1] - 3, r[2] + 0.3};
    const oracle::Weights weights = oracle::steering(positions, 20, 130);
    const Antenna array({positions}, {.wavelength = 1, .steer = Angles{20, 130}});
    const auto error = [&](Complex value, const Vector3& s) {
      return std::abs(value - oracle::array_factor(positions, weights, s));
    };

    const Pattern map = pattern(context, array, uv_grid(9));
    for (int n = 0; n < 81; ++n) {
      const double u = map.sampling.first[n / 9];
      const double v = map.sampling.second[n % 9];
      if (u * u + v * v > 1) {
        EXPECT_TRUE(std::isnan(map.field[n].real()));
      } else {
        EXPECT_LT(error(map.field[n], {u, v, std::sqrt(1 - u * u - v * v)}), 5e-8);
      }
    }
    const Pattern sphere = pattern(context, array, awkward_angles);
    for (int n = 0; n < 48; ++n) {
      EXPECT_LT(error(sphere.field[n],
                      oracle::toward(awkward_angles.first[n / 6], awkward_angles.second[n % 6])),
                5e-8);
    }
    const Pattern list =
        pattern(context, array, {Coordinates::azimuth_elevation, {130, 5}, {70, -8}, true});
    EXPECT_LT(std::abs(list.field[0] - 50.0), 5e-8);
    EXPECT_LT(error(list.field[1], oracle::toward(98, 5)), 5e-8);
    EXPECT_TRUE(list.cross.empty());
  }
}

TEST_P(AntennaPattern, InterpolatesATableAcrossPolesAndSeams) {
  Context context(device());
  const Element polar_cuts = Element::tabulated(
      {table_over(evenly_spaced(-180, 180, 73), evenly_spaced(-90, 85, 36))}, "t");
  for (const Element& element : {whole_sphere(), polar_cuts}) {
    EXPECT_TRUE(element.warnings().empty());
    const Antenna one(line_layout(1, 1), {.wavelength = 1, .element = element});
    const Pattern found = pattern(context, one, awkward_angles, {.co_polar_deg = 30});
    for (int n = 0; n < 48; ++n) {
      const ElementSample exact =
          offset_dipole(awkward_angles.first[n / 6], awkward_angles.second[n % 6]);
      const Vector3 turn = oracle::toward(90, exact.at.phi_deg - 30);
      EXPECT_LT(std::abs(found.field[n] - (exact.e_theta * turn[0] - exact.e_phi * turn[1])), 5e-5)
          << n;
      EXPECT_LT(std::abs(found.cross[n] - (exact.e_theta * turn[1] + exact.e_phi * turn[0])), 5e-5)
          << n;
    }
    EXPECT_NEAR(figures(context, one).directivity_dbi.value_or(0), oracle::decibels(1.5), 2e-4);
  }
}

// Short dipoles along unit vectors, each moved as offset_dipole is.
TEST_P(AntennaPattern, TurnsEachElementsField) {
  Context context(device());
  for (const int sharing : {1, 20}) {
    Layout layout{oracle::scattered(60, {3, 3, 3}, 8)};
    const std::vector<Vector3> angles = oracle::scattered(60, {360, 360, 0}, 9);
    std::vector<Vector3> moved = layout.positions;
    for (int m = 0; m < 60; ++m) {
      const auto [theta, phi, unused] = angles[m / sharing];
      const Orientation& own = layout.orientations.emplace_back(oracle::toward(theta, phi),
                                                                oracle::toward(theta + 90, phi));
      for (int k = 0; k < 3; ++k) {
        moved[m][k] +=
            0.1 * own.x_axis[k] + 0.2 * oracle::toward(90, phi + 90)[k] + 0.15 * own.normal[k];
      }
    }
    const Pattern found =
        pattern(context, Antenna(layout, {.wavelength = 1, .element = whole_sphere()}),
                {Coordinates::theta_phi, {10, 77, 140}, {0}});
    for (int n = 0; n < 3; ++n) {
      const double theta = found.sampling.first[n];
      const Vector3 down = oracle::toward(theta + 90, 0);
      oracle::Weights co;
      oracle::Weights cross;
      for (const Orientation& own : layout.orientations) {
        co.emplace_back(own.x_axis[0] * down[0] + own.x_axis[2] * down[2]);
        cross.emplace_back(own.x_axis[1]);
      }
      EXPECT_LT(
          std::abs(found.field[n] - oracle::array_factor(moved, co, oracle::toward(theta, 0))),
          5e-4);
      EXPECT_LT(
          std::abs(found.cross[n] - oracle::array_factor(moved, cross, oracle::toward(theta, 0))),
          5e-4);
    }
  }
}

TEST_P(AntennaPattern, OfATableHasTheDirectivityOfItsClosedForm) {
  Context context(device());
  for (const auto& [count, side, method] :
       {std::tuple{30, 300.0, "pair sum"}, std::tuple{400, 4.0, "quadrature"}}) {
    std::vector<Vector3> positions = oracle::scattered(count, {side, side, side / 5}, 10);
    positions[1] = {positions[0][0] + 0.3, positions[0][1] + 0.2, positions[0][2] - 0.1};
    const oracle::Weights weights = oracle::steering(positions, 25, 90);
    double power = 2.0 * count / 3;
    for (int m = 0; m < count; ++m) {
      for (int n = 0; n < m; ++n) {
        const double x = positions[m][0] - positions[n][0];
        const double r =
            std::hypot(x, positions[m][1] - positions[n][1], positions[m][2] - positions[n][2]);
        const double a = 2 * std::numbers::pi * r;
        const double kernel =
            (2 * std::sph_bessel(0, a) + (3 * x * x / (r * r) - 1) * std::sph_bessel(2, a)) / 3;
        power += 2 * (weights[m] * std::conj(weights[n])).real() * kernel;
      }
    }
    const Figures found = figures(
        context,
        Antenna({positions}, {.wavelength = 1, .steer = Angles{25, 90}, .element = whole_sphere()}),
        {.search_radius_deg = 1});
    EXPECT_NEAR(found.steered_directivity_dbi.value_or(0), oracle::decibels(count * count / power),
                3e-4);
    EXPECT_EQ(found.directivity_method, method);
  }
}

TEST_P(AntennaPattern, OfOneCutIsKnownOnlyThere) {
  Context context(device());
  const Element cut = Element::tabulated({table_over(evenly_spaced(-180, 180, 73), {90})}, "h.cut");
  Layout layout = line_layout(100, 0.5);
  for (Vector3& r : layout.positions) std::swap(r[0], r[1]);
  const Antenna array(layout, {.wavelength = 1, .element = cut});
  const Pattern found = pattern(context, array, {Coordinates::theta_phi, {-12.3, 0}, {90, 91}});
  EXPECT_FALSE(std::isnan(found.field[0].real()));
  EXPECT_TRUE(std::isnan(found.field[1].real()));
  EXPECT_NEAR(std::hypot(std::abs(found.field[3]), std::abs(found.cross[3])), 100, 1e-6);

  const Figures known = figures(context, array);
  EXPECT_NEAR(known.beamwidth_deg[1].value_or(0), 1.01522, 1e-4);
  EXPECT_NEAR(known.sidelobe.value_or(Lobe{}).level_db, -13.2585, 1e-3);
  EXPECT_FALSE(known.directivity_dbi || known.beamwidth_deg[0] || known.search.is_complete);
  EXPECT_THAT(known.notes, Contains("there is no directivity: h.cut holds only 1 cut"));
}

TEST(AntennaElement, SaysWhatIsWrongWithATable) {
  const auto refusal = [](const ElementTable& table) {
    return refusal_of([&] { Element::tabulated({table}, "t"); });
  };
  ElementTable table = table_over(evenly_spaced(0, 180, 19), evenly_spaced(0, 360, 13));
  table.samples.erase(table.samples.begin() + 30);
  EXPECT_THAT(Element::tabulated({table}, "t").warnings(), Contains(HasSubstr("lacks 1 sample")));
  table.samples.back().e_phi += 1;
  EXPECT_THAT(Element::tabulated({table}, "t").warnings(),
              Contains(HasSubstr("are one direction")));
  table.samples.push_back({{10, 30}, 5});
  EXPECT_THAT(refusal(table), HasSubstr("is given twice"));
  EXPECT_THAT(refusal({{{{10, 30}, 1}, {{20, 130}, 1}, {{70, 250}, 1}}}),
              HasSubstr("do not lie on a grid"));
  EXPECT_THAT(refusal({{{{10, 0}, 0}, {{20, 0}, 0}}}), HasSubstr("zero in every direction"));
  EXPECT_THAT(refusal_of([] { Element::named("cosine"); }), HasSubstr("nor one of isotropic"));
  EXPECT_THAT(refusal_of([] { Element::named("cos:-1"); }), HasSubstr("must be from 0"));
}

TEST(AntennaElement, TakesTheNearestFrequency) {
  ElementTable low = table_over({0, 45, 90}, {0});
  ElementTable high = low;
  low.frequency_hz = 1e9;
  high.frequency_hz = 2e9;
  for (ElementSample& sample : high.samples) sample.e_theta *= 3;
  const Element element = Element::tabulated({low, high}, "t");
  Context context;
  const Antenna one(line_layout(1, 1), {.frequency_hz = 1.8e9, .element = element});
  EXPECT_NEAR(std::abs(pattern(context, one, uv_grid(1)).field[0]), 3, 1e-8);
  EXPECT_THAT(one.remarks(), Contains(HasSubstr("that for 2000 MHz is used")));
  EXPECT_THAT(
      refusal_of([&] { Antenna(line_layout(1, 1), {.wavelength = 1, .element = element}); }),
      HasSubstr("give a frequency"));
}

TEST(AntennaWeights, AreSteeredByDefaultOnlyOnLevelGround) {
  EXPECT_NEAR(std::arg(Antenna({{{0, 0, 0.1}, {5, 0, 0}}}, {.wavelength = 1}).weights()[0]),
              -0.2 * std::numbers::pi, 1e-14);
  EXPECT_FALSE(Antenna({{{0, 0, 1}, {5, 0, 0}}}, {.wavelength = 1}).steer());
  EXPECT_FALSE(Antenna(line_layout(2, 1), {.wavelength = 1, .weights = {1, 1}}).steer());
  EXPECT_FALSE(Antenna(line_layout(2, 1), {.wavelength = 1, .steer_level_layout = false}).steer());
}

TEST(AntennaWeights, HaveTheirWholePhaseRounded) {
  const Antenna array(
      {{{0.1, 0, 0}, {0.2, 0, 0}, {0.45, 0, 0}}},
      {.wavelength = 1, .steer = Angles{90, 0}, .weights = {2, 1, {0, 1}}, .phase_bits = 2});
  EXPECT_LT(std::abs(array.weights()[0] - 2.0), 1e-15);
  EXPECT_LT(std::abs(array.weights()[1] - Complex(0, -1)), 1e-15);
  EXPECT_LT(std::abs(array.weights()[2] - Complex(0, -1)), 1e-15);
}

}  // namespace
}  // namespace diatile::test
