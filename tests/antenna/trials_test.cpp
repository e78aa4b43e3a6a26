// Trials, against the figures of each perturbed antenna, dense scans and closed forms.
#include <gmock/gmock.h>

#include <numbers>
#include <numeric>

#include "antenna/trials/errors.hpp"
#include "diatile/error.hpp"
#include "harness/devices.hpp"
#include "oracle.hpp"

namespace diatile::test {
namespace {

using namespace antenna;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;
using testing::ThrowsMessage;

constexpr double trial_degree = std::numbers::pi / 180;
constexpr double no_level = -std::numeric_limits<double>::infinity();

DIATILE_ON_EACH_DEVICE(AntennaTrials);

Antenna at_unit_wavelength(const Layout& layout, AntennaOptions options = {}) {
  options.wavelength = 1;
  return {layout, options};
}

TrialOptions usual_errors(Index count, double position = 0) {
  return {count, 7, 0.5, 5, {position, position, position}, 0.03};
}

double degrees_between(const Angles& a, const Angles& b) {
  const Vector3 p = oracle::toward(a.theta_deg, a.phi_deg);
  const Vector3 q = oracle::toward(b.theta_deg, b.phi_deg);
  return 2 * std::asin(std::hypot(p[0] - q[0], p[1] - q[1], p[2] - q[2]) / 2) / trial_degree;
}

double power_fed_to(const Antenna& antenna) {
  double sum = 0;
  for (const auto weight : antenna.weights()) sum += std::norm(weight);
  return sum;
}

template <class Value>
double mean_over(const std::vector<double>& values, const Value& value) {
  return std::transform_reduce(values.begin(), values.end(), 0.0, std::plus(), value) /
         static_cast<double>(values.size());
}

double as_power(double level_db) { return std::pow(10, level_db / 10); }

void expect_figures_of_each(Device device, const Antenna& antenna, const TrialOptions& options,
                            const char* method) {
  Context context(device);
  const Trials found = trials(context, antenna, options);
  EXPECT_EQ(found.method, method);
  for (Index k = 0; k < options.count; ++k) {
    const Antenna one = antenna_of_trial(antenna, options, k);
    const Figures exact = figures(context, one, options.figures);
    const double change = exact.peak_db - found.nominal.peak_db;
    EXPECT_NEAR(found.sidelobe_db.at(k), exact.sidelobe.value_or(Lobe{}).level_db, 1e-3) << k;
    EXPECT_NEAR(found.peak_change_db.at(k), change, 1e-6) << k;
    EXPECT_NEAR(found.gain_change_db.at(k),
                change + oracle::decibels(power_fed_to(antenna) / power_fed_to(one)), 1e-6);
    EXPECT_NEAR(found.pointing_error_deg.at(k), degrees_between(exact.peak, found.nominal.peak),
                1e-3);
    EXPECT_EQ(found.failed.at(k),
              std::ranges::count(one.weights(), 0.0) - std::ranges::count(antenna.weights(), 0.0));
  }
}

TEST_P(AntennaTrials, OfPlanesHaveTheFiguresOfEachAntenna) {
  const Antenna panel =
      at_unit_wavelength(grid_layout(12, 10, 0.5, 0.5), {.steer = Angles{30, 45},
                                                         .taper = "taylor:30:4",
                                                         .phase_bits = 6,
                                                         .element = Element::cosine(1)});
  expect_figures_of_each(device(), panel, usual_errors(6), "batch");
  expect_figures_of_each(device(), panel, usual_errors(4, 0.015), "batch");
  expect_figures_of_each(device(), panel, usual_errors(4, 0.1), "one by one");
  // Its grating lobe is higher than its beam, and its edges have no weight.
  const Antenna sparse = at_unit_wavelength(
      grid_layout(8, 8, 0.9, 0.9),
      {.steer = Angles{50, 0}, .design = 0.95, .taper = "hann", .element = Element::dipole()});
  expect_figures_of_each(device(), sparse, usual_errors(4), "batch");
}

TEST_P(AntennaTrials, OfLinesHaveTheFiguresOfEachAntenna) {
  const Layout line = line_layout(48, 0.45);
  for (const double theta : {0, 40, 90}) {
    const Antenna row =
        at_unit_wavelength(line, {.steer = Angles{theta, 0}, .taper = "chebyshev:35"});
    TrialOptions options = usual_errors(40);
    options.position_error[0] = theta == 40 ? 0.01 : 0;
    expect_figures_of_each(device(), row, options, "batch");
  }
  // Single precision would hide these sidelobes.
  expect_figures_of_each(device(), at_unit_wavelength(line, {.taper = "chebyshev:100"}),
                         {.count = 10, .phase_error_deg = 1e-3}, "one by one");
}

TEST_P(AntennaTrials, OfSolidAndConformalArraysHaveTheFiguresOfEachAntenna) {
  TrialOptions options = usual_errors(3, 0.005);
  options.figures.search_theta_deg = 180;
  const Layout cloud{oracle::scattered(40, {3, 3, 2}, 1)};
  expect_figures_of_each(device(), at_unit_wavelength(cloud, {.steer = Angles{120, 20}}), options,
                         "batch");
  for (const Element& element : {Element::cosine(1), Element::dipole({0, 1, 0})}) {
    const Antenna drum = at_unit_wavelength(cylinder_layout(8, 3, 0.7, 0.5),
                                            {.steer = Angles{80, 20}, .element = element});
    expect_figures_of_each(device(), drum, options, "batch");
  }
}

TEST_P(AntennaTrials, StayWithinAnElementsTableAndTheSearch) {
  ElementTable table{.samples = {}, .is_polarised = false};
  for (int i = 0; i < 13 * 24; ++i) {
    const int row = i / 24;
    const Angles at{5.0 * row, 15.0 * (i % 24)};
    table.samples.push_back({at, std::cos(at.theta_deg * trial_degree)});
  }
  const Antenna panel = at_unit_wavelength(grid_layout(8, 8, 0.5, 0.5),
                                           {.steer = Angles{20, 0},
                                            .taper = "chebyshev:30",
                                            .element = Element::tabulated({table}, "cap")});
  TrialOptions options = usual_errors(4);
  expect_figures_of_each(device(), panel, options, "batch");
  options.figures.search_theta_deg = 45;
  expect_figures_of_each(device(), panel, options, "batch");
}

TEST_P(AntennaTrials, FindFarLobesThatWereLeftOutAsTooLow) {
  const Antenna panel =
      at_unit_wavelength(grid_layout(32, 32, 0.5, 0.5), {.steer = Angles{40, 10}});
  expect_figures_of_each(device(), panel, usual_errors(3, 0.01), "batch");

  // Two heavy elements cancel. In the rare trial that loses one, the other shines far from the
  // beam.
  Layout line = line_layout(400, 0.5);
  line.positions.resize(402);
  oracle::Weights weights(400, 1);
  weights.insert(weights.end(), {100, -100});
  const Antenna row = at_unit_wavelength(
      line, {.steer = Angles{60, 0}, .weights = weights, .element = Element::cosine(1)});
  TrialOptions options{.count = 1, .failures = 2e-4};
  while (detail::antenna::error_of(options, 0, 401).factor != 0.0) ++options.seed;
  expect_figures_of_each(device(), row, options, "batch");
}

TEST_P(AntennaTrials, AgreeWithADenseScan) {
  const Antenna panel = at_unit_wavelength(grid_layout(5, 4, 0.5, 0.6), {.steer = Angles{15, 70}});
  const TrialOptions options = usual_errors(2, 0.02);
  Context context(device());
  const Trials found = trials(context, panel, options);
  for (const Index k : {0, 1}) {
    const Antenna one = antenna_of_trial(panel, options, k);
    const oracle::Weights weights(one.weights().begin(), one.weights().end());
    const auto power = [&](double theta, double phi) {
      return std::norm(
          oracle::array_factor(one.layout().positions, weights, oracle::toward(theta, phi)));
    };
    const std::vector<oracle::Top> tops = oracle::tops(power, 90, 1.5);
    EXPECT_NEAR(found.sidelobe_db[k], oracle::decibels(tops.at(1).power / tops[0].power), 1e-3);
    EXPECT_NEAR(found.peak_change_db[k], oracle::decibels(tops[0].power / 400), 1e-6);
    EXPECT_NEAR(found.pointing_error_deg[k],
                degrees_between({tops[0].theta_deg, tops[0].phi_deg}, {15, 70}), 1e-3);
  }
}

TEST_P(AntennaTrials, FollowTheClosedForms) {
  constexpr int count = 200;
  const Antenna row = at_unit_wavelength(line_layout(count, 0.5));
  Context context(device());
  const auto run = [&](TrialOptions options) {
    options.count = 600;
    return trials(context, row, options);
  };
  // Ruze's loss, from phases and from heights; and the scatter of a fitted slope of phase.
  const double sigma = 20 * trial_degree;
  const double slope = sigma / std::sqrt(count * (count * count - 1.0) / 12) / std::numbers::pi;
  for (const Trials& found :
       {run({.phase_error_deg = 20}), run({.position_error = {0, 0, 20.0 / 360}})}) {
    EXPECT_NEAR(mean_over(found.gain_change_db, as_power), std::exp(-sigma * sigma), 3e-3);
    const double rms =
        std::sqrt(mean_over(found.pointing_error_deg, [](double x) { return x * x; }));
    EXPECT_NEAR(rms * trial_degree / slope, 1, 0.1);
  }
  const Trials uneven = run({.amplitude_error_db = 2});
  EXPECT_NEAR(mean_over(uneven.gain_change_db, as_power),
              std::exp(-std::pow(std::numbers::ln10 / 10, 2)), 2e-3);
  EXPECT_LT(percentile(uneven.pointing_error_deg, 100), 1e-5);

  const Trials thinned = run({.failures = 0.1});
  EXPECT_NEAR(static_cast<double>(std::reduce(thinned.failed.begin(), thinned.failed.end())) / 600,
              20, 0.6);
  for (std::size_t k = 0; k < thinned.failed.size(); ++k) {
    const double left = oracle::decibels(1 - static_cast<double>(thinned.failed[k]) / count);
    ASSERT_NEAR(thinned.gain_change_db[k], left, 1e-9);
    ASSERT_NEAR(thinned.peak_change_db[k], 2 * left, 1e-9);
  }
}

TEST_P(AntennaTrials, WithNoErrorsAreTheNominalAntenna) {
  Context context(device());
  for (const int depth : {20, 40, 60, 80}) {
    const Antenna panel = at_unit_wavelength(
        grid_layout(12, 12, 0.5, 0.5),
        {.steer = Angles{10, 30}, .taper = "kaiser:" + std::to_string(depth / 8)});
    const Trials found = trials(context, panel, {.count = 1});
    EXPECT_NEAR(found.sidelobe_db[0], found.nominal.sidelobe.value_or(Lobe{}).level_db, 1e-3)
        << depth;
    EXPECT_NEAR(found.gain_change_db[0], 0, 1e-9);
    EXPECT_NEAR(found.pointing_error_deg[0], 0, 1e-3);
  }
}

TEST_P(AntennaTrials, DependOnlyOnTheSeedAndTheirNumber) {
  const Antenna panel = at_unit_wavelength(grid_layout(6, 6, 0.5, 0.5));
  Context alone(Device::cpu(), {.threads = 1});
  Context context(device(), {.threads = 3});
  TrialOptions options = usual_errors(40, 0.01);
  const Trials few = trials(alone, panel, options);
  options.count = 130;
  const Trials many = trials(context, panel, options);
  EXPECT_THAT(std::span(many.sidelobe_db).first(40), Pointwise(DoubleNear(1e-3), few.sidelobe_db));
  EXPECT_THAT(std::span(many.gain_change_db).first(40),
              Pointwise(DoubleNear(1e-9), few.gain_change_db));
  EXPECT_EQ(trials(context, panel, options).sidelobe_db, many.sidelobe_db);

  options.amplitude_error_db = 0;
  EXPECT_EQ(trials(context, panel, options).failed, many.failed);
  ++options.seed;
  EXPECT_NE(trials(context, panel, options).failed, many.failed);
}

TEST_P(AntennaTrials, MayLoseTheSidelobeOrTheBeam) {
  Context context(device());
  const Antenna three = at_unit_wavelength(line_layout(3, 0.5));
  const TrialOptions options{.count = 60, .failures = 0.5};
  const Trials found = trials(context, three, options);
  for (Index k = 0; k < options.count; ++k) {
    if (found.failed[k] == 0) {
      EXPECT_NEAR(found.sidelobe_db[k], oracle::decibels(1.0 / 9), 1e-3);
    } else if (found.failed[k] == 2) {
      EXPECT_EQ(found.sidelobe_db[k], no_level);
      EXPECT_NEAR(found.pointing_error_deg[k], 0, 1e-9);
    } else if (found.failed[k] == 3) {
      EXPECT_TRUE(std::isnan(found.sidelobe_db[k]) && std::isnan(found.pointing_error_deg[k]));
      EXPECT_EQ(found.gain_change_db[k], no_level);
      EXPECT_THAT([&] { antenna_of_trial(three, options, k); },
                  ThrowsMessage<ValueError>(HasSubstr("every element fails in trial")));
    }
  }
  const std::string dead = std::to_string(std::ranges::count(found.failed, 3));
  EXPECT_THAT(found.notes, ElementsAre(HasSubstr("no beam in " + dead + " of 60 trials"),
                                       HasSubstr("no sidelobe in")));

  const Antenna lone = at_unit_wavelength({{{0, 0, 0}}}, {.element = Element::cosine(2)});
  const Trials single =
      trials(context, lone, {.count = 3, .phase_error_deg = 9, .position_error = {0.1, 0, 0.1}});
  EXPECT_THAT(single.sidelobe_db, testing::Each(no_level));
  EXPECT_THAT(single.gain_change_db, testing::Each(DoubleNear(0, 1e-9)));
}

// The known answers that come with Random123.
TEST(TrialErrors, ComeFromPhilox) {
  using detail::antenna::philox;
  EXPECT_THAT(philox({}, 0), ElementsAre(0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8));
  EXPECT_THAT(philox({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0a4093822),
              ElementsAre(0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1));
}

TEST(TrialErrors, AreRefusedWithTheirCause) {
  Context context;
  const Antenna pair = at_unit_wavelength(line_layout(2, 0.5));
  const auto expect_refusal = [&](const TrialOptions& options, const char* message) {
    EXPECT_THAT([&] { trials(context, pair, options); },
                ThrowsMessage<ValueError>(HasSubstr(message)));
  };
  expect_refusal({.count = 0}, "the count is 0");
  expect_refusal({.amplitude_error_db = -1}, "the amplitude error is -1 dB");
  expect_refusal({.phase_error_deg = std::nan("")}, "the phase error is nan°");
  expect_refusal({.position_error = {0, 11, 0}},
                 "the position error is 11, but must be from 0 to 10");
  expect_refusal({.failures = 1}, "the chance of a failure is 1");
  expect_refusal({.figures = {.max_seconds = 0}}, "the limit on time");
  EXPECT_THAT([&] { antenna_of_trial(pair, {.count = 5}, 5); },
              ThrowsMessage<ValueError>(HasSubstr("there is no trial 5")));
}

TEST(TrialPercentiles, InterpolateAndPassOverNan) {
  const std::vector values{4.0, std::nan(""), 1.0, 2.0, 8.0, no_level};
  EXPECT_EQ(percentile(values, 100), 8);
  EXPECT_EQ(percentile(values, 87.5), 6);
  EXPECT_EQ(percentile(values, 25), 1);
  EXPECT_EQ(percentile(values, 24), no_level);
  EXPECT_TRUE(std::isnan(percentile({}, 50)));
  EXPECT_THROW(percentile(values, 101), ValueError);
}

}  // namespace
}  // namespace diatile::test
