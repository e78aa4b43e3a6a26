#include <gmock/gmock.h>

#include <numbers>

#include "harness/devices.hpp"
#include "oracle.hpp"
#include "programs/files.hpp"

namespace diatile::test {
namespace {

using namespace antenna;
using oracle::decibels;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

constexpr double one_degree = std::numbers::pi / 180;

DIATILE_ON_EACH_DEVICE(AntennaFigures);

Figures figures_on(Device device, const Layout& layout, AntennaOptions options,
                   const FigureOptions& limits = {}) {
  Context context(device);
  if (!options.frequency_hz) options.wavelength = 1;
  return figures(context, Antenna(layout, options), limits);
}

double or_nan(const std::optional<double>& figure) { return figure.value_or(std::nan("")); }
Lobe sidelobe_of(const Figures& found) { return found.sidelobe.value_or(Lobe{{}, std::nan("")}); }

TEST_P(AntennaFigures, OfLines) {
  struct Case {
    int count;
    double theta;
    const char* taper;
    double sidelobe, beamwidth, directivity;
  };
  for (const Case& line :
       {Case{100, 0, "", -13.2585, 1.01522, 100}, Case{100, 60, "", -13.2585, 2.03147, 100},
        Case{16, 0, "chebyshev:30", -30, 7.97997, 13.786015},
        Case{64, 0, "taylor:35:5", -35.21, 2.12637, 51.710771}}) {
    const Figures found = figures_on(device(), line_layout(line.count, 0.5),
                                     {.steer = Angles{line.theta, 0}, .taper = line.taper});
    EXPECT_NEAR(sidelobe_of(found).level_db, line.sidelobe, 1e-4);
    EXPECT_NEAR(or_nan(found.beamwidth_deg[0]), line.beamwidth, 1e-5);
    EXPECT_FALSE(found.beamwidth_deg[1]);
    EXPECT_NEAR(or_nan(found.directivity_dbi), decibels(line.directivity), 1e-6);
    EXPECT_EQ(found.peak, (Angles{line.theta, 0}));
    EXPECT_TRUE(found.search.is_along_axis && found.grating_lobes.empty());
  }
}

TEST_P(AntennaFigures, OfLinesInAnyDirection) {
  for (const Vector3& way : {Vector3{0, 1, 0}, Vector3{0, 0, 1}, Vector3{0.6, 0.8, 0}}) {
    Layout layout = line_layout(100, 0.5);
    for (Vector3& r : layout.positions) r = {r[0] * way[0] + 7, r[0] * way[1], r[0] * way[2] - 3};
    const Figures found = figures_on(device(), layout, {});
    const int plane = way[1] > way[0] ? 1 : 0;
    EXPECT_NEAR(sidelobe_of(found).level_db, -13.2585, 1e-4);
    EXPECT_NEAR(or_nan(found.beamwidth_deg[plane]), 1.01522, 1e-5);
    EXPECT_FALSE(found.beamwidth_deg[1 - plane]);
    EXPECT_NEAR(found.peak.theta_deg, 90 * way[2], 1e-5);
  }
}

TEST_P(AntennaFigures, OfGridsRingsAndACube) {
  const Layout grid = grid_layout(16, 16, 0.5, 0.5);
  EXPECT_NEAR(or_nan(figures_on(device(), grid, {}).directivity_dbi), decibels(387.827762), 1e-6);
  EXPECT_NEAR(or_nan(figures_on(device(), grid, {.steer = Angles{60, 0}}).directivity_dbi),
              decibels(192.216844), 1e-6);
  EXPECT_NEAR(or_nan(figures_on(device(), grid, {.element = Element::cosine(1)}).directivity_dbi),
              decibels(821.439582), 1e-6);

  Layout cube;
  for (int n = 0; n < 64; ++n)
    cube.positions.push_back({0.5 * (n & 3), 0.5 * (n >> 2 & 3), 0.5 * (n >> 4)});
  EXPECT_NEAR(or_nan(figures_on(device(), cube, {.steer = Angles{30, 45}}).directivity_dbi),
              decibels(38.311940), 1e-6);

  const Figures rings = figures_on(device(), rings_layout(9, 0.5), {});
  EXPECT_NEAR(sidelobe_of(rings).level_db, -17.4025, 1e-4);
  EXPECT_NEAR(or_nan(rings.beamwidth_deg[0]), 6.2131, 1e-4);
  EXPECT_NEAR(or_nan(rings.directivity_dbi), 26.3471, 1e-4);
}

TEST_P(AntennaFigures, OfAMillionElementsAreHuge) {
  const Layout grid = grid_layout(1000, 1000, 0.5, 0.5);
  const FigureOptions limits{.search_radius_deg = on_gpu() ? 180 : 2, .max_seconds = 1e3};
  const Figures plain = figures_on(device(), grid, {}, limits);
  EXPECT_NEAR(or_nan(plain.directivity_dbi), 61.95820, 1e-5);
  EXPECT_NEAR(sidelobe_of(plain).level_db, -13.2614, 1e-4);
  const Figures cosine = figures_on(device(), grid, {.element = Element::cosine(0.5)}, limits);
  EXPECT_NEAR(or_nan(cosine.directivity_dbi), 64.97150, 1e-5);
}

TEST_P(AntennaFigures, PutTheXzPlaneFirstAndThenTheScanPlane) {
  const Layout grid = grid_layout(100, 16, 0.5, 0.5);
  const Figures broadside = figures_on(device(), grid, {.steer = Angles{0, 70}});
  EXPECT_NEAR(or_nan(broadside.beamwidth_deg[0]), 1.01522, 1e-5);
  EXPECT_NEAR(or_nan(broadside.beamwidth_deg[1]), 6.3587, 1e-4);
  EXPECT_EQ(broadside.peak, (Angles{0, 0}));
  const Figures steered =
      figures_on(device(), grid_layout(16, 100, 0.5, 0.5), {.steer = Angles{60, 90}});
  EXPECT_NEAR(or_nan(steered.beamwidth_deg[0]), 2.03147, 1e-5);
}

TEST_P(AntennaFigures, EndABeamwidthInADipThatBarelyPassesHalfPower) {
  // The field is 1 + a·cos(2π·d·u), whose dips reach 1 − a.
  for (const double depth : {0.99999, 0.999, 0.99}) {
    const double half = std::sqrt(0.5);
    const double a = (1 - depth * half) / (1 + depth * half);
    for (const double d : {0.9, 1.7, 2.3, 6.1}) {
      const Figures found = figures_on(device(), line_layout(3, d), {.weights = {a / 2, 1, a / 2}});
      const double u = std::acos(((1 + a) * half - 1) / a) / (2 * std::numbers::pi * d);
      EXPECT_NEAR(or_nan(found.beamwidth_deg[0]), 2 * std::asin(u) / one_degree, 1e-3)
          << depth << " " << d;
    }
  }
}

TEST_P(AntennaFigures, MatchADenseScanOfIrregularArrays) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    const Vector3 sides{3, seed % 4 == 1 ? 0.7 : 3, seed % 3 * 0.8};
    const std::vector<Vector3> positions = oracle::scattered(14, sides, seed);
    const double q = seed % 2;
    const double most_theta = seed % 4 == 2 ? 70 : 90;
    const oracle::Weights weights = oracle::steering(positions, 5.0 * seed, 359.9 + 100 * seed);
    const std::vector<oracle::Top> tops = oracle::tops(
        [&](double theta, double phi) {
          const Vector3 s = oracle::toward(theta, phi);
          return std::norm(oracle::array_factor(positions, weights, s)) * std::pow(s[2], 2 * q);
        },
        most_theta, 1.5);
    const Figures found =
        figures_on(device(), {positions},
                   {.weights = weights, .element = q == 0 ? Element() : Element::cosine(q)},
                   {.search_theta_deg = most_theta});
    EXPECT_NEAR(found.peak_db, decibels(tops[0].power), 1e-7);
    EXPECT_NEAR(found.peak.theta_deg, std::fabs(tops[0].theta_deg), 1e-3);
    EXPECT_NEAR(sidelobe_of(found).level_db, decibels(tops[1].power / tops[0].power), 3e-4);
    EXPECT_NEAR(sidelobe_of(found).at.theta_deg, std::fabs(tops[1].theta_deg), 0.05);
  }
}

TEST_P(AntennaFigures, FindTheNarrowLobeBesideAHeavyTaper) {
  // Kaiser's window has its first sidelobe near sinh(β)/β over 0.21723, and under half as wide.
  const double expected = -20 * std::log10(std::sinh(12.0) / 12 / 0.21723);
  for (const Layout& layout : {line_layout(40000, 0.5), grid_layout(300, 300, 0.5, 0.5)}) {
    const Figures found = figures_on(device(), layout, {.taper = "kaiser:12"});
    EXPECT_NEAR(sidelobe_of(found).level_db, expected, 0.5);
  }
}

TEST_P(AntennaFigures, CountALobeThatTheHorizonCuts) {
  // The grating lobe is at u = −1.04, so its skirt is highest at the horizon.
  const Layout grid = grid_layout(16, 16, 0.5, 0.5);
  const double theta = std::asin(0.96) * 180 / std::numbers::pi;
  const Figures found = figures_on(device(), grid, {.steer = Angles{theta, 0}});
  const double phase = std::numbers::pi * 0.02;
  EXPECT_NEAR(sidelobe_of(found).level_db,
              20 * std::log10(std::sin(16 * phase) / 16 / std::sin(phase)), 1e-6);
  EXPECT_NEAR(sidelobe_of(found).at.theta_deg, 90, 1e-6);
  EXPECT_NEAR(sidelobe_of(found).at.phi_deg, 180, 1e-4);
}

TEST_P(AntennaFigures, CountALobeWhereTwoRimsMeet) {
  // Between the first null in v and the first sidelobe, the level grows with v.
  const Layout grid = grid_layout(4, 16, 0.5, 0.5);
  const oracle::Weights weights = oracle::steering(grid.positions, 30, 0);
  for (const double radius : {7.5, 8.0, 8.7, 9.3}) {
    SCOPED_TRACE(radius);
    const Figures found = figures_on(device(), grid, {.steer = Angles{30, 0}},
                                     {.search_theta_deg = 30, .search_radius_deg = radius});
    const double phi = std::acos(4 * std::cos(radius * one_degree) - 3) / one_degree;
    const oracle::Complex corner =
        oracle::array_factor(grid.positions, weights, oracle::toward(30, phi));
    EXPECT_NEAR(sidelobe_of(found).level_db, decibels(std::norm(corner / 64.0)), 1e-3);
    EXPECT_NEAR(sidelobe_of(found).at.theta_deg, 30, 1e-3);
    EXPECT_NEAR(std::fabs(std::remainder(sidelobe_of(found).at.phi_deg, 360)), phi, 1e-3);
  }
}

TEST_P(AntennaFigures, CountALobeAtTheEndOfALinesSearch) {
  for (const double edge : {7.3, 8.0, 8.7, 9.3}) {
    const double phase = std::numbers::pi / 2 * std::sin(edge * one_degree);
    const double expected = decibels(std::pow(std::sin(16 * phase) / 16 / std::sin(phase), 2));
    for (const FigureOptions& limits :
         {FigureOptions{.search_theta_deg = edge}, FigureOptions{.search_radius_deg = edge}}) {
      const Lobe lobe = sidelobe_of(figures_on(device(), line_layout(16, 0.5), {}, limits));
      EXPECT_NEAR(lobe.level_db, expected, 1e-3) << edge;
      EXPECT_NEAR(lobe.at.theta_deg, edge, 1e-4);
    }
  }
}

TEST_P(AntennaFigures, NameGratingLobes) {
  const Figures plain = figures_on(device(), grid_layout(12, 12, 1.25, 1.25), {});
  ASSERT_EQ(plain.grating_lobes.size(), 4U);
  for (const Lobe& lobe : plain.grating_lobes) {
    EXPECT_NEAR(lobe.at.theta_deg, 53.130102, 1e-4);
    EXPECT_NEAR(std::remainder(lobe.at.phi_deg, 90), 0, 1e-4);
    EXPECT_NEAR(lobe.level_db, 0, 1e-7);
  }
  EXPECT_NEAR(sidelobe_of(plain).level_db, 0, 1e-7);
  EXPECT_EQ(figures_on(device(), grid_layout(8, 8, 1, 1), {}).grating_lobes.size(), 4U);

  // The element favours the lobe at u = −0.134, but the beam is still the steered one.
  const Figures steered = figures_on(device(), grid_layout(40, 8, 1, 0.5),
                                     {.steer = Angles{60, 0}, .element = Element::cosine(1)});
  EXPECT_NEAR(steered.peak.theta_deg, 60, 0.2);
  ASSERT_EQ(steered.grating_lobes.size(), 1U);
  EXPECT_NEAR(sidelobe_of(steered).level_db, 5.93, 0.02);
  EXPECT_THAT(steered.notes, Contains(HasSubstr("is higher than the beam")));
}

TEST_P(AntennaFigures, OfEndfireBeams) {
  const Figures line = figures_on(device(), line_layout(40, 0.25), {.steer = Angles{90, 0}});
  EXPECT_EQ(line.peak, (Angles{90, 0}));
  EXPECT_NEAR(or_nan(line.directivity_dbi), decibels(40), 1e-6);
  // Half power is at a phase of 1.39193 across half of the 40 elements.
  EXPECT_NEAR(or_nan(line.beamwidth_deg[0]),
              2 * std::acos(1 - 1.39193 / (10 * std::numbers::pi)) * 180 / std::numbers::pi, 1e-3);
  const Figures grid =
      figures_on(device(), grid_layout(40, 12, 0.25, 0.25), {.steer = Angles{90, 0}});
  EXPECT_EQ(grid.peak, (Angles{90, 0}));
  EXPECT_NEAR(or_nan(grid.beamwidth_deg[0]), or_nan(line.beamwidth_deg[0]), 1e-6);
  EXPECT_LT(sidelobe_of(grid).level_db, -13);
}

TEST_P(AntennaFigures, AreNullWhereTheyDoNotExist) {
  const Layout one = line_layout(1, 0.5);
  const Figures isotropic = figures_on(device(), one, {});
  EXPECT_NEAR(or_nan(isotropic.directivity_dbi), 0, 1e-9);
  EXPECT_FALSE(isotropic.sidelobe || isotropic.beamwidth_deg[0] || isotropic.beamwidth_deg[1]);

  for (const char* name : {"dipole", "dipole:z"}) {
    const Figures dipole = figures_on(device(), one, {.element = Element::named(name)});
    EXPECT_NEAR(or_nan(dipole.directivity_dbi), 2.15088, 1e-5);
    EXPECT_NEAR(or_nan(dipole.beamwidth_deg[0]), 78.0777, 1e-3);
    EXPECT_FALSE(dipole.sidelobe || dipole.beamwidth_deg[1]);
    EXPECT_THAT(dipole.notes, Contains(HasSubstr("never falls to half power")));
  }
  const Figures flat = figures_on(device(), one, {.element = Element::cosine(0)});
  EXPECT_NEAR(or_nan(flat.directivity_dbi), decibels(2), 1e-6);
  EXPECT_NEAR(or_nan(flat.beamwidth_deg[0]), 180, 1e-5);
  EXPECT_FALSE(flat.sidelobe);
  EXPECT_FALSE(figures_on(device(), line_layout(12, 0.5), {.taper = "binomial"}).sidelobe);
}

TEST_P(AntennaFigures, OfOneElementAreNotSteered) {
  const Antenna lone(line_layout(1, 0.5), {.wavelength = 1, .element = Element::named("dipole")});
  EXPECT_FALSE(lone.steer());
  Context context(device());
  EXPECT_FALSE(figures(context, lone).steered_directivity_dbi);
  EXPECT_EQ(Antenna(line_layout(2, 0.5), {.wavelength = 1}).steer(), Angles{});
}

TEST_P(AntennaFigures, GiveTheOneSideOfABeamThatIsKnown) {
  ElementTable half_cut{.samples = {}, .is_polarised = false};
  for (int theta = 0; theta <= 80; ++theta) {
    half_cut.samples.push_back({{1.0 * theta, 0}, std::cos(theta * one_degree)});
  }
  const Figures found =
      figures_on(device(), line_layout(1, 0.5), {.element = Element::tabulated({half_cut}, "cut")});
  EXPECT_FALSE(found.beamwidth_deg[0] || found.beamwidth_deg[1]);
  EXPECT_THAT(found.notes, Contains(HasSubstr("on one side, half power is 45° from")).Times(1));
}

TEST_P(AntennaFigures, TellARidgeFromASidelobe) {
  const Figures found =
      figures_on(device(), grid_layout(400, 2, 0.5, 0.1), {.steer = Angles{50, 20}});
  EXPECT_NEAR(sidelobe_of(found).level_db, -13.2613, 2e-4);
}

TEST_P(AntennaFigures, FindABeamThatOnlyTheWeightsSteer) {
  const Layout layout = jittered(grid_layout(60, 50, 0.5, 0.5), 0.1);
  const oracle::Weights weights = oracle::steering(layout.positions, 41, 0);
  const Figures found = figures_on(device(), layout, {.weights = weights});
  EXPECT_NEAR(found.peak.theta_deg, 41, 1e-5);
  EXPECT_EQ(found.peak.phi_deg, 0);
  EXPECT_FALSE(found.steered_directivity_dbi);
}

TEST_P(AntennaFigures, DirectivityOfSparseArraysIsThePairSum) {
  const std::vector<Vector3> flat = oracle::scattered(40, {900, 700, 0}, 1);
  const oracle::Weights weights = oracle::steering(flat, 35, 10);
  const FigureOptions near{.search_radius_deg = 0.5};
  for (const double q : {0.0, 0.3, 1.0, 1.5, 9.0}) {
    const Figures found = figures_on(
        device(), {flat}, {.steer = Angles{35, 10}, .element = Element::cosine(q)}, near);
    const double gain = 1600 * std::pow(oracle::toward(35, 10)[2], 2 * q);
    EXPECT_NEAR(or_nan(found.steered_directivity_dbi),
                decibels(gain / oracle::cosine_power(flat, weights, q)), 5e-4)
        << q;
    EXPECT_EQ(found.directivity_method, "pair sum");
  }
  const std::vector<Vector3> hilly = oracle::scattered(300, {3e4, 2e4, 100}, 2);
  const Figures found = figures_on(device(), {hilly}, {}, {.search_radius_deg = 0.01});
  EXPECT_NEAR(or_nan(found.directivity_dbi),
              decibels(9e4 / oracle::isotropic_power(hilly, oracle::steering(hilly, 0, 0))), 1e-6);
}

TEST_P(AntennaFigures, DirectivityOfDenseArraysIsAQuadrature) {
  const std::vector<Vector3> flat = oracle::scattered(500, {6, 4, 0}, 3);
  for (const double q : {0.0, 0.1, 0.5, 2.5}) {
    const Figures found =
        figures_on(device(), {flat}, {.steer = Angles{80, 200}, .element = Element::cosine(q)});
    const double gain = 25e4 * std::pow(oracle::toward(80, 200)[2], 2 * q);
    EXPECT_NEAR(or_nan(found.steered_directivity_dbi),
                decibels(gain / oracle::cosine_power(flat, oracle::steering(flat, 80, 200), q)),
                1e-4)
        << q;
    EXPECT_EQ(found.directivity_method, "quadrature");
  }
}

TEST_P(AntennaFigures, DirectivitySurvivesWeightsThatCancel) {
  // As the spacing falls, the field tends to u³, whose directivity is 7.
  const Figures found = figures_on(device(), line_layout(4, 2e-3), {.weights = {1, -3, 3, -1}});
  EXPECT_NEAR(or_nan(found.directivity_dbi), decibels(7), 1e-3);
}

TEST_P(AntennaFigures, SayWhatTheLimitOnTimeLeftOut) {
  const Layout layout{oracle::scattered(3000, {2e4, 2e4, 0}, 4)};
  const Figures found = figures_on(device(), layout, {}, {.max_seconds = 1e-5});
  EXPECT_FALSE(found.directivity_dbi || found.search.is_complete);
  EXPECT_LT(or_nan(found.search.radius_deg), 1);
  const Lobe lobe = sidelobe_of(found);
  const oracle::Complex field =
      oracle::array_factor(layout.positions, oracle::Weights(3000, 1),
                           oracle::toward(lobe.at.theta_deg, lobe.at.phi_deg));
  EXPECT_NEAR(lobe.level_db, decibels(std::norm(field / 3000.0)), 1e-6);
  EXPECT_GT(lobe.level_db, -15);
  EXPECT_THAT(found.notes, Contains(HasSubstr("lobes were sought only within")));
  EXPECT_THAT(found.notes,
              Contains(HasSubstr("there is no directivity: to 0.001 dB it would take")));
}

TEST_P(AntennaFigures, OfConformalArraysMatchADenseScan) {
  for (const int along : {1, 12}) {
    const Layout layout = cylinder_layout(10, along, 0.8, 0.2);
    const oracle::Weights weights = oracle::steering(layout.positions, 90, 18);
    const oracle::Power power = [&](double theta, double phi) {
      const Vector3 s = oracle::toward(theta, phi);
      oracle::Weights seen = weights;
      for (std::size_t m = 0; m < seen.size(); ++m) {
        seen[m] *=
            std::max(0.0, (layout.positions[m][0] * s[0] + layout.positions[m][1] * s[1]) / 0.8);
      }
      return std::norm(oracle::array_factor(layout.positions, seen, s));
    };
    const Figures found =
        figures_on(device(), layout, {.steer = Angles{90, 18}, .element = Element::cosine(1)});
    const std::vector<oracle::Top> tops = oracle::tops(power, 90, 3);
    EXPECT_NEAR(found.peak_db, decibels(tops[0].power), 1e-7);
    EXPECT_NEAR(sidelobe_of(found).level_db, decibels(tops[1].power / tops[0].power), 3e-4);
    EXPECT_NEAR(or_nan(found.directivity_dbi),
                decibels(tops[0].power / oracle::mean_power(power, 180)), 1e-3);
  }
}

TEST_P(AntennaFigures, PhaseShiftersSquintAndDelaysDoNot) {
  Context context(device());
  SweepOptions options{.frequencies_hz = {0.9e9, 1e9, 1.1e9}, .steers = {{30, 0}, {10, 0}}};
  const Layout layout = line_layout(24, 0.14);
  const std::vector<SweepRow> by_phase = sweep(context, layout, {}, options);
  options.steering = Steering::delay;
  const std::vector<SweepRow> by_delay = sweep(context, layout, {}, options);
  ASSERT_EQ(by_phase.size(), 6U);
  for (std::size_t i = 0; i < 6; ++i) {
    const double theta = options.steers[i % 2].theta_deg;
    EXPECT_NEAR(oracle::toward(by_phase[i].figures.peak.theta_deg, 0)[0],
                oracle::toward(theta, 0)[0] * 1e9 / options.frequencies_hz[i / 2], 1e-6);
    EXPECT_EQ(by_delay[i].figures.peak.theta_deg, theta);
  }
}

TEST_P(AntennaFigures, FollowABeamThatSquintsByManyWidths) {
  // A grating lobe is as high as the beam, and may be nearer to where it was steered.
  for (const Layout& layout : {line_layout(200, 3), grid_layout(40, 30, 3, 3)}) {
    for (const double design : {0.6, 0.8, 1.5, 4.0}) {
      SCOPED_TRACE(design);
      const Figures found =
          figures_on(device(), layout, {.steer = Angles{35, 180}, .design = design});
      EXPECT_NEAR(oracle::toward(found.peak.theta_deg, found.peak.phi_deg)[0],
                  -std::sin(35 * one_degree) / design, 1e-6);
      EXPECT_LT(found.peak.theta_deg, 90);
      EXPECT_FALSE(found.grating_lobes.empty());
      EXPECT_THAT(found.notes, Not(Contains(HasSubstr("squint"))));
    }
  }
}

TEST_P(AntennaFigures, FollowTheSquintOfAnUprightArray) {
  Layout wall = grid_layout(30, 30, 1.5, 1.5);
  for (Vector3& r : wall.positions) r = {0, r[0], r[1]};
  const Figures found = figures_on(device(), wall, {.steer = Angles{70, 150}, .design = 0.7});
  const Vector3 steer = oracle::toward(70, 150);
  const Vector3 peak = oracle::toward(found.peak.theta_deg, found.peak.phi_deg);
  EXPECT_LT(peak[0], 0);
  EXPECT_NEAR(peak[1], steer[1] / 0.7, 1e-6);
  EXPECT_NEAR(peak[2], steer[2] / 0.7, 1e-6);
}

TEST_P(AntennaFigures, SayWhenTheBeamSquintsPastTheHorizon) {
  for (const Layout& layout : {line_layout(16, 0.25), grid_layout(16, 16, 0.25, 0.25)}) {
    // At u = 1.05 its skirt is highest at the horizon, and at u = 1.25 its null is there.
    for (const double u : {1.05, 1.25}) {
      SCOPED_TRACE(u);
      const oracle::Weights ones(layout.positions.size(), 1);
      double highest = 0;
      for (int step = -1000; step <= 1000; ++step) {
        const Vector3 offset{step / 1000.0 - u, 0, 0};
        highest =
            std::max(highest, std::norm(oracle::array_factor(layout.positions, ones, offset)));
      }
      const Figures found =
          figures_on(device(), layout, {.steer = Angles{30, 0}, .design = 0.5 / u});
      EXPECT_NEAR(found.peak_db, decibels(highest), 1e-3);
      EXPECT_THAT(found.notes, Contains(HasSubstr("squint")).Times(1));
      EXPECT_THAT(found.notes, Contains(HasSubstr("squinted past the horizon")));
    }
  }
}

TEST_P(AntennaFigures, KeepALinesPeakInThePlaneOfItsSteering) {
  // The phases aim past the end of the line, at u = 1.229 and 1.2, so a sidelobe is the highest.
  for (const auto& [theta, design] : {std::pair{55.0, 1 / 1.5}, std::pair{90.0, 1 / 1.2}}) {
    const Figures found = figures_on(device(), line_layout(16, 1.0 / 3),
                                     {.steer = Angles{theta, 0}, .design = design});
    EXPECT_LT(found.peak.theta_deg, 85);
    EXPECT_EQ(found.peak.phi_deg, 0);
    EXPECT_TRUE(found.beamwidth_deg[0] && !found.beamwidth_deg[1]);
  }
}

TEST(AntennaOptions, BadOnesAreRefusedByName) {
  const Layout line = line_layout(3, 0.5);
  const auto refusal = [&](const Layout& layout, const AntennaOptions& options) {
    return refusal_of([&] { Antenna(layout, options); });
  };
  EXPECT_THAT(refusal(line, {}), HasSubstr("give a frequency or a wavelength"));
  EXPECT_THAT(refusal(line, {.frequency_hz = 1, .wavelength = 1}), HasSubstr("but not both"));
  EXPECT_THAT(refusal(line, {.wavelength = -1}), HasSubstr("the wavelength is -1"));
  EXPECT_THAT(refusal(line, {.wavelength = 1e-13}), HasSubstr("check the units"));
  EXPECT_THAT(refusal({}, {.wavelength = 1}), HasSubstr("no elements"));
  EXPECT_THAT(refusal(line, {.wavelength = 1, .weights = {1, 2}}),
              HasSubstr("3 elements, but 2 weights"));
  EXPECT_THAT(refusal(line, {.wavelength = 1, .weights = {0, 0, 0}}),
              HasSubstr("every weight is zero"));
  EXPECT_THAT(refusal({{{0, std::nan(""), 0}}}, {.wavelength = 1}), HasSubstr("positions[0]"));
  EXPECT_THAT(refusal({{{}}, {{{0, 0, 1}, {0, 0, 2}}}}, {.wavelength = 1}),
              HasSubstr("along its normal"));
  EXPECT_THAT(refusal_of([&] { figures_on(Device::cpu(), line, {}, {.search_theta_deg = 200}); }),
              HasSubstr("at most 180"));
  EXPECT_THAT(refusal_of([] { figures_on(Device::cpu(), {{{}, {}}}, {.weights = {1, -1}}); }),
              HasSubstr("the field is zero"));
}

}  // namespace
}  // namespace diatile::test
