#include "diatile/antenna/taper.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "programs/files.hpp"

namespace diatile::test {
namespace {

using antenna::Layout;
using antenna::taper;
using antenna::Vector3;

constexpr double two_pi = 2 * std::numbers::pi;

Layout box_of(int nx, int ny = 1, int nz = 1) {
  Layout layout;
  for (int i = 0; i < nx * ny * nz; ++i) {
    const std::array<int, 3> place{i % nx, i / nx % ny, i / nx / ny};
    layout.positions.push_back({0.5 * place[0], 0.7 * place[1], 0.4 * place[2]});
  }
  return layout;
}

Layout sunflower_of(int count, double radius) {
  Layout layout;
  for (int m = 0; m < count; ++m) {
    const double r = radius * std::sqrt((m + 0.5) / count);
    const double angle = m * std::numbers::pi * (3 - std::sqrt(5));
    layout.positions.push_back({r * std::cos(angle), r * std::sin(angle), 0});
  }
  return layout;
}

// Turned about two axes, moved far away, and rounded to three decimals.
Vector3 as_surveyed(const Vector3& p) {
  const Vector3 q{0.8 * p[0] - 0.6 * p[1], 0.6 * p[0] + 0.8 * p[1], p[2]};
  Vector3 r{q[0] + 4e6, std::cos(1) * q[1] - std::sin(1) * q[2],
            std::sin(1) * q[1] + std::cos(1) * q[2]};
  for (double& x : r) x = std::round(x * 1000) / 1000;
  return r;
}

double field_along_x(const Layout& layout, const std::vector<double>& amplitudes, double u) {
  Value sum;
  for (std::size_t i = 0; i < amplitudes.size(); ++i) {
    sum += amplitudes[i] * std::polar(1.0, two_pi * u * layout.positions[i][0]);
  }
  return std::abs(sum);
}

// The highest level past the first minimum, up to u = reach.
double sidelobe_along_x(const Layout& layout, const std::string& name, double reach) {
  const std::vector<double> amplitudes = taper(layout, name).amplitudes;
  std::vector<double> field(600);
  for (int i = 0; i < 600; ++i) field[i] = field_along_x(layout, amplitudes, reach * i / 600);
  const auto minimum = std::ranges::adjacent_find(field, std::less{});
  return 20 * std::log10(*std::max_element(minimum, field.end()) / field[0]);
}

TEST(Taper, LinesHaveSciPysWindows) {
  struct Case {
    std::string name;
    std::array<double, 3> of_7, of_8;  // The first three values, over the largest.
  };
  const std::vector<Case> cases{
      {"uniform", {1, 1, 1}, {1, 1, 1}},
      {"chebyshev:30",
       {0.26422539391, 0.56826943682, 0.87381364288},
       {0.26221649119, 0.51874705413, 0.81196006726}},
      {"taylor:30",
       {0.29009531273, 0.57821260111, 0.87800822487},
       {0.28632967498, 0.52783337518, 0.81723326049}},
      {"TAYLOR:-35dB:5",
       {0.21555097577, 0.52753116244, 0.85851816241},
       {0.20948590492, 0.47330720847, 0.78930107729}},
      {"hamming", {0.08, 0.31, 0.77}, {0.08381828504, 0.26527930992, 0.67301853169}},
      {"hann", {0, 0.25, 0.75}, {0, 0.1980622642, 0.64310413211}},
      {"blackman", {0, 0.13, 0.63}, {0, 0.09828009558, 0.49891472079}},
      {"blackman-harris", {6e-05, 0.055645, 0.520575}, {6.74635e-05, 0.0375453771, 0.37423523341}},
      {"bartlett", {0, 0.33333333333, 0.66666666667}, {0, 0.33333333333, 0.66666666667}},
      {"cosine",
       {0.22252093396, 0.62348980186, 0.9009688679},
       {0.19891236738, 0.56645449735, 0.84775906502}},
      {"kaiser:6",
       {0.0148733371, 0.25370608027, 0.7318954154},
       {0.01573184778, 0.2113136565, 0.62544358271}},
      {"tukey:0.7", {0, 0.46263495321, 0.99441541311}, {0, 0.35773620668, 0.91904405245}},
      {"tukey:0", {1, 1, 1}, {1, 1, 1}},
      {"gaussian:2.5",
       {0.04393693362, 0.24935220878, 0.70664827786},
       {0.04683031685, 0.21640313503, 0.6003730412}},
      {"binomial", {0.05, 0.3, 0.75}, {0.02857142857, 0.2, 0.6}},
  };
  for (const Case& c : cases) {
    for (const int count : {7, 8}) {
      const std::vector<double> values = taper(box_of(count), c.name).amplitudes;
      for (int i = 0; i < 3; ++i) {
        EXPECT_NEAR(values[i], (count == 7 ? c.of_7 : c.of_8)[i], 1e-10) << c.name;
        EXPECT_EQ(values[i], values[count - 1 - i]) << c.name;
      }
      EXPECT_EQ(std::ranges::max(values), 1) << c.name;
    }
  }
}

TEST(Taper, ChebyshevHoldsItsLevelOnAMillionElements) {
  constexpr int count = 1'000'000;
  const Layout line = box_of(count);
  const std::vector<double> amplitudes = taper(line, "chebyshev:40").amplitudes;
  const double peak = field_along_x(line, amplitudes, 0);
  // Sidelobe k is where β·cos(πu/2) = cos(kπ/(n − 1)).
  const long double beta = std::cosh(std::acosh(100.0L) / (count - 1));
  for (const int k : {1, 2, 1000, 400'000}) {
    const long double pi = std::numbers::pi_v<long double>;
    const auto u = static_cast<double>(2 / pi * std::acos(std::cos(k * pi / (count - 1)) / beta));
    EXPECT_NEAR(field_along_x(line, amplitudes, u) / peak, 0.01, 1e-8) << k;
  }
}

TEST(Taper, GridsAreSeparableHoweverTheyAreListed) {
  for (const auto& [nx, ny, nz] : std::vector<std::array<int, 3>>{
           {5000, 1, 1}, {1, 1, 9}, {16, 9, 1}, {2, 2, 1}, {700, 3, 1}, {5, 4, 6}}) {
    const Layout box = box_of(nx, ny, nz);
    const auto along = [](int n) { return taper(box_of(n), "chebyshev:30").amplitudes; };
    const std::array windows{along(nx), along(ny), along(nz)};
    std::vector<int> order(box.positions.size());
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), std::mt19937(nx));
    Layout layout;
    for (const int i : order) layout.positions.push_back(as_surveyed(box.positions[i]));
    const antenna::Taper result = taper(layout, "Chebyshev:-30");
    for (std::size_t at = 0; at < order.size(); ++at) {
      const int i = order[at];
      ASSERT_NEAR(result.amplitudes[at],
                  windows[0][i % nx] * windows[1][i / nx % ny] * windows[2][i / nx / ny], 1e-14)
          << result.description;
    }
  }
  EXPECT_EQ(taper(box_of(16, 9), "chebyshev:30").description,
            "Chebyshev 30 dB, separable on a grid of 16×9");
}

TEST(Taper, WhatIsNotAFullGridIsRadial) {
  Layout holed = box_of(6, 6);
  holed.positions.erase(holed.positions.begin() + 8);
  Layout doubled = box_of(6, 6);
  doubled.positions[8] = doubled.positions[9];
  Layout moved = box_of(6, 6);
  moved.positions[8][2] = 0.1;
  Layout sheared = box_of(6, 6);
  for (Vector3& p : sheared.positions) p[0] += 0.3 * p[1];
  for (const Layout& layout : {holed, doubled, moved, sheared}) {
    EXPECT_EQ(taper(layout, "hamming").description, "Hamming, radial");
  }

  const Layout plus{{{0, 0, 0}, {1, 0, 0}, {-1, 0, 0}, {0, 4, 0}, {0, -4, 0}}};
  EXPECT_EQ(taper(plus, "triangular").amplitudes, (std::vector<double>{1, 0.75, 0.75, 0.0, 0.0}));
}

TEST(Taper, AnUnevenLineHasTheWindowAtEachPosition) {
  const Layout line{{{0, 0, 0}, {0, 1, 0}, {0, 8, 0}, {0, 2, 0}, {0, 4, 0}}};
  const antenna::Taper result = taper(line, "bartlett");
  EXPECT_EQ(result.amplitudes, (std::vector<double>{0, 0.25, 0, 0.5, 1}));
  EXPECT_EQ(result.description, "Bartlett, along an uneven line");
}

TEST(Taper, AFilledDiscGetsTheLevel) {
  const Layout disc = sunflower_of(2000, 10);
  EXPECT_NEAR(sidelobe_along_x(disc, "taylor:30", 0.5), -30.4, 0.6);
  EXPECT_NEAR(sidelobe_along_x(disc, "taylor:40:7", 0.5), -40.4, 0.6);
  EXPECT_NEAR(sidelobe_along_x(disc, "chebyshev:35", 0.5), -35.4, 0.6);
  EXPECT_TRUE(contains(taper(disc, "chebyshev:35").description, "circular Taylor 35 dB"));
}

TEST(Taper, SmallAndRoundLayouts) {
  EXPECT_EQ(taper(box_of(1), "hann").amplitudes, std::vector{1.0});
  EXPECT_EQ(taper(box_of(2), "chebyshev:30").amplitudes, (std::vector{1.0, 1.0}));
  Layout ring;
  for (int i = 0; i < 12; ++i) {
    ring.positions.push_back(
        as_surveyed({std::cos(two_pi * i / 12), std::sin(two_pi * i / 12), 0}));
  }
  EXPECT_EQ(taper(ring, "hamming").amplitudes, std::vector<double>(12, 1));
  for (const Layout& layout : {ring, box_of(2), box_of(8, 2)}) {
    for (const char* name : {"hann", "blackman", "bartlett", "tukey:0.3"}) {
      EXPECT_TRUE(contains(refusal_of([&] { taper(layout, name); }), "every amplitude zero"));
    }
  }
}

TEST(Taper, BadNamesAndLayoutsAreRefused) {
  for (const Refusal& bad : std::vector<Refusal>{
           {"chebychev:30", "choose from uniform, chebyshev:DB, taylor:DB[:NBAR], hamming"},
           {"", "no taper named"},
           {"chebyshev", "as in chebyshev:30"},
           {"chebyshev:30:4", "write chebyshev:DB"},
           {"chebyshev:0", "DB must be a number from 1 to 200"},
           {"taylor:nan", "DB must be"},
           {"taylor:30:2.5", "NBAR must be a whole number"},
           {"tukey:2", "ALPHA must be a number from 0 to 1"},
           {"kaiser:", "BETA must be"},
           {"hann:3", "takes no number"}}) {
    EXPECT_TRUE(contains(refusal_of([&] { taper(box_of(8), bad.content); }), bad.message));
  }
  EXPECT_TRUE(contains(refusal_of([] { taper({}, "hann"); }), "no elements"));
  EXPECT_TRUE(contains(refusal_of([] { taper({{{0, NAN, 0}}}, "hann"); }), "not finite"));
}

}  // namespace
}  // namespace diatile::test
