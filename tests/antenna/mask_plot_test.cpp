// The picture of a synthesis, read back from its tick labels.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <limits>
#include <numbers>

#include "diatile/antenna.hpp"
#include "diatile/error.hpp"
#include "oracle.hpp"
#include "picture.hpp"
#include "programs/files.hpp"

namespace diatile::test {
namespace {

using namespace diatile::antenna;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr const char* pattern_colour = "#0f5ab4";
constexpr const char* upper_colour = "#dc6400";
constexpr const char* lower_colour = "#008755";
constexpr double endless = std::numeric_limits<double>::infinity();

// Equal amplitudes, whose beam is at this level.
Synthesis by_hand(const Layout& layout, const Angles& steer, const Mask& mask, double beam = 1) {
  oracle::Weights weights = oracle::steering(layout.positions, steer.theta_deg, steer.phi_deg);
  for (auto& weight : weights) weight *= beam / static_cast<double>(weights.size());
  return {Antenna(layout, {.wavelength = 1, .weights = weights}), steer, mask};
}

double true_level(const Synthesis& synthesis, const Vector3& direction) {
  const auto weights = synthesis.antenna.weights();
  return oracle::decibels(std::norm(oracle::array_factor(
      synthesis.antenna.layout().positions, {weights.begin(), weights.end()}, direction)));
}

auto has_point_near(double x, double y, double within) {
  return testing::Contains(testing::Truly([=](const Spot& spot) {
    return std::abs(spot.x - x) < within && std::abs(spot.y - y) < 0.05;
  }));
}

class MaskPlot : public InScratchFolder {
 protected:
  Drawing drawn(const Synthesis& synthesis) {
    save_plot(context, "mask.svg", synthesis, {.samples = 64});
    return Drawing(content_of("mask.svg"));
  }

  Context context;
};

TEST_F(MaskPlot, OfALineHasAbsoluteLevelsAndItsLimitsAlongU) {
  const Mask mask{{{.ranges = {{MaskAxis::radius, 0, 0.02}}, .lower_db = 3, .upper_db = 7},
                   {.ranges = {{MaskAxis::u, -0.8, -0.6}}, .relative_db = -10},
                   {.ranges = {{MaskAxis::u, 0.1, 0.1}}, .upper_db = -33},
                   {.ranges = {{MaskAxis::u, 0.7, 0.9}}, .upper_db = -5, .shape = MaskShape{}}},
                  {Cosines{-0.25, 0}}};
  Synthesis synthesis = by_hand(line_layout(16, 0.5), {30, 0}, mask, 2);
  synthesis.sidelobe_db = -12;
  const Drawing drawing = drawn(synthesis);
  const Chart cut = drawing.chart("Cut 1: along the line");
  const std::vector<Spot> curve = drawing.curve(cut, pattern_colour);
  EXPECT_GT(curve.size(), 2000);
  for (const auto [u, level] : curve) {
    const double exact = true_level(synthesis, {u, 0, 0});
    if (exact < -25) continue;
    ASSERT_NEAR(level, exact, 0.2) << u;
  }
  EXPECT_THAT(drawing.curve(cut, lower_colour),
              AllOf(has_point_near(0.48, 3, 1e-3), has_point_near(0.52, 3, 1e-3)));
  EXPECT_THAT(drawing.curve(cut, upper_colour),
              AllOf(has_point_near(0.48, 7, 1e-3), has_point_near(-0.8, -22, 1e-3),
                    has_point_near(-0.6, -22, 1e-3), has_point_near(0.1, -33, 0.01),
                    has_point_near(0.7, -5, 1e-3),
                    has_point_near(0.9, -5 + 20 * std::log10(0.7 / 0.9), 1e-3)));
  EXPECT_THAT(drawing.curve(cut, "#555555"),
              testing::Each(testing::Field(&Spot::x, testing::DoubleNear(-0.25, 1e-3))));
  EXPECT_EQ(drawing.shapes(drawing.chart("Amplitudes")).size(), 16);
  EXPECT_THAT(drawing.words(),
              AllOf(HasSubstr("Null"), Not(HasSubstr("Pattern above")), Not(HasSubstr("Phases"))));
}

TEST_F(MaskPlot, OfAPlaneHasOutlinesAndCutsThroughThinRegionsAndTheWorstMargin) {
  const Mask mask{
      {{.ranges = {{MaskAxis::radius, 0.3, endless}}, .upper_db = -15},
       {.ranges = {{MaskAxis::v, -0.5, -0.5}, {MaskAxis::u, -0.2, 0.6}}, .lower_db = -40}}};
  Synthesis synthesis = by_hand(grid_layout(8, 8, 0.5, 0.5), {30, 0}, mask);
  const Angles worst{40, 35};
  const double level = true_level(synthesis, oracle::toward(40, 35));
  synthesis.margins = {{"the upper limit of region 1", {worst, level}, -15 - level}};
  const Drawing drawing = drawn(synthesis);

  const Chart map = drawing.chart("Pattern above");
  const std::vector<Spot> circle = drawing.curve(map, pattern_colour);
  EXPECT_GT(circle.size(), 100);
  for (const auto [u, v] : circle) ASSERT_NEAR(std::hypot(u - 0.5, v), 0.3, 1e-3);
  EXPECT_THAT(drawing.curve(map, lower_colour),
              AllOf(has_point_near(-0.2, -0.5, 3e-3), has_point_near(0.6, -0.5, 3e-3)));

  const double edge = std::asin(0.8) * 180 / std::numbers::pi;
  EXPECT_THAT(drawing.curve(drawing.chart("Cut 1: φ = 0°"), upper_colour),
              has_point_near(edge, -15, 0.2));
  const Chart own = drawing.chart("Cut 2: v = −0.5");
  EXPECT_THAT(drawing.curve(own, lower_colour), has_point_near(0.6, -40, 3e-3));
  EXPECT_THAT(drawing.curve(own, pattern_colour), Not(testing::IsEmpty()));
  const Chart through = drawing.chart("Cut 3: from the beam");
  const Spot mark = drawing.shapes(through, 4).at(0);
  EXPECT_NEAR(mark.y, level, 0.05);
  EXPECT_THAT(drawing.curve(through, pattern_colour), has_point_near(mark.x, level, 0.1));
}

TEST_F(MaskPlot, SaysWhatWasReached) {
  Synthesis synthesis = by_hand(line_layout(400, 0.5), {10, 0}, {});
  synthesis.steer.theta_deg = 10.01;
  synthesis.sidelobe_db = -31.234;
  synthesis.bound_db = -31.25;
  synthesis.efficiency = 0.875;
  synthesis.notes = {"the search ended early"};
  synthesis.margins = {{"null 1", {{50, 0}, -endless}, 0.5}};
  EXPECT_THAT(
      drawn(synthesis).words(),
      AllOf(HasSubstr("−31.23 dB"), HasSubstr("−31.25 dB"), HasSubstr("87.5%"),
            HasSubstr("Mask\nmet\nWorst margin\n0.50 dB"), HasSubstr("The search ended early."),
            HasSubstr("Close-up of cut 1"), HasSubstr("Phases")));
  synthesis.margins[0].margin_db = -2;
  EXPECT_THAT(drawn(synthesis).words(), HasSubstr("not met\nWorst margin\n−2.00 dB"));
  save_plot(context, "mask.png", synthesis);
  EXPECT_EQ(Pixels(content_of("mask.png")).width, 2170);
}

TEST_F(MaskPlot, RefusesABadNameOrMaskAndLeavesNoFile) {
  Synthesis synthesis = by_hand(line_layout(4, 0.5), {}, {});
  EXPECT_THROW(save_plot(context, "mask.pdf", synthesis), ValueError);
  synthesis.mask.regions = {{.ranges = {{MaskAxis::v, 0, 1}}, .upper_db = 0}};
  EXPECT_THAT([&] { save_plot(context, "mask.svg", synthesis); },
              testing::ThrowsMessage<ValueError>(HasSubstr("a line array has only u")));
  EXPECT_TRUE(std::filesystem::is_empty("."));
}

}  // namespace
}  // namespace diatile::test
