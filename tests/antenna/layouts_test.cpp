// Generated layouts, saving them, and `diatile layout`.
#include <gmock/gmock.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <numbers>

#include "diatile/antenna/layout.hpp"
#include "diatile/error.hpp"
#include "programs/program.hpp"

namespace diatile::test {
namespace {

using antenna::Layout;
using antenna::Vector3;
using LayoutPoints = std::vector<Vector3>;

double layout_distance(const Vector3& a, const Vector3& b = {}) {
  return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
}

Index elements_at_distance(const Layout& layout, const Vector3& from, double distance) {
  return std::ranges::count_if(layout.positions, [&](const Vector3& position) {
    return std::abs(layout_distance(position, from) - distance) < 1e-12;
  });
}

TEST(GeneratedLayouts, LinesAndGridsAreCentredWithXFastest) {
  EXPECT_EQ(antenna::line_layout(3, 0.5).positions,
            (LayoutPoints{{-0.5, 0, 0}, {0, 0, 0}, {0.5, 0, 0}}));
  EXPECT_EQ(antenna::grid_layout(2, 2, 1, 3).positions,
            (LayoutPoints{{-0.5, -1.5, 0}, {0.5, -1.5, 0}, {-0.5, 1.5, 0}, {0.5, 1.5, 0}}));
}

TEST(GeneratedLayouts, TrianglesAreEquilateral) {
  const Layout layout = antenna::triangular_layout(5, 5, 0.7);
  ASSERT_EQ(layout.positions.size(), 25);
  EXPECT_EQ(elements_at_distance(layout, layout.positions[12], 0.7), 6);
  EXPECT_EQ(layout.positions[0][0], -layout.positions[9][0]);
  EXPECT_EQ(antenna::triangular_layout(2, 1, 1).positions, antenna::line_layout(2, 1).positions);
}

TEST(GeneratedLayouts, RingsStartAtPhiZero) {
  const Layout layout = antenna::rings_layout(9, 0.5);
  EXPECT_EQ(layout.positions.size(), 1 + 6 + 12 + 18 + 25 + 31 + 37 + 43 + 50 + 56);
  EXPECT_EQ(elements_at_distance(layout, {}, 2), 25);
  EXPECT_EQ(elements_at_distance(layout, layout.positions[1], 0.5), 4);
  EXPECT_EQ(layout.positions[7], (Vector3{1, 0, 0}));
}

TEST(GeneratedLayouts, ASpiralTurnsByTheGoldenAngle) {
  const Layout layout = antenna::spiral_layout(64, 2.5);
  for (int m = 0; m < 64; ++m) {
    const Value expected = std::polar(2.5 * std::sqrt((m + 0.5) / 64),
                                      m * 2 * std::numbers::pi / std::pow(std::numbers::phi, 2));
    EXPECT_LT(layout_distance(layout.positions[m], {expected.real(), expected.imag(), 0}), 1e-12);
  }
}

TEST(GeneratedLayouts, ACylinderLooksOutward) {
  const Layout layout = antenna::cylinder_layout(4, 2, 3, 1);
  ASSERT_EQ(layout.orientations.size(), 8);
  EXPECT_EQ(layout.positions[1], (Vector3{0, 3, -0.5}));
  EXPECT_EQ(layout.positions[6], (Vector3{-3, 0, 0.5}));
  EXPECT_EQ(layout.orientations[6].normal, (Vector3{-1, 0, 0}));
}

TEST(GeneratedLayouts, JitterFillsItsRangeAndFollowsTheSeed) {
  const Layout origins{LayoutPoints(5000)};
  const Layout moved = antenna::jittered(origins, 0.25, 5489);
  for (const int axis : {0, 1}) {
    const auto [least, most] =
        std::ranges::minmax(moved.positions, {}, [axis](const Vector3& p) { return p[axis]; });
    EXPECT_THAT(least[axis], testing::DoubleNear(-0.249, 0.001));
    EXPECT_THAT(most[axis], testing::DoubleNear(0.249, 0.001));
  }
  // The C++ standard gives the 10,000th output of mt19937_64 for this seed.
  EXPECT_NEAR(moved.positions.back()[1], 0.25 * (9981545732273789042.0 / 0x1p63 - 1), 1e-15);
  EXPECT_EQ(moved.positions.back()[2], 0);
  EXPECT_NE(antenna::jittered(origins, 0.25, 1).positions, moved.positions);
}

TEST(GeneratedLayouts, BadSizesAreRefused) {
  EXPECT_TRUE(contains(refusal_of([] { antenna::grid_layout(2, 0, 1, 1); }), "along y is 0"));
  EXPECT_TRUE(contains(refusal_of([] { antenna::line_layout(2, -1); }), "spacing is -1"));
  EXPECT_TRUE(contains(refusal_of([] { antenna::line_layout(9, 1e308); }), "overflow"));
  EXPECT_TRUE(contains(refusal_of([] { antenna::spiral_layout(2, std::nan("")); }), "radius"));
  EXPECT_TRUE(contains(refusal_of([] { antenna::jittered({}, -1); }), "jitter is -1"));
  constexpr Index most = std::numeric_limits<Index>::max();
  EXPECT_THROW(antenna::grid_layout(most, most, 1, 1), MemoryError);
  EXPECT_THROW(antenna::rings_layout(most, 1), MemoryError);
}

class SavedLayouts : public InScratchFolder {};

TEST_F(SavedLayouts, ReadBackToTheBit) {
  for (const Layout& layout :
       {antenna::spiral_layout(50, 1e-3), antenna::line_layout(1, 1), antenna::line_layout(2, 1),
        antenna::triangular_layout(3, 1, 1), Layout{{{0, 1, 2}, {1, 5, 3}, {2, 0, 1e300}}}}) {
    for (const char* name : {"l.csv", "l.tsv", "l.txt", "l.npy", "l.mtx"}) {
      antenna::save_layout(name, layout);
      const Layout back = antenna::read_layout(name);
      EXPECT_EQ(back.positions, layout.positions) << name;
      EXPECT_THAT(back.warnings, testing::IsEmpty()) << name;
      EXPECT_THAT(back.remarks, testing::IsEmpty()) << name;
    }
  }
}

TEST_F(SavedLayouts, KeepOrientationsOrAreRefused) {
  Layout layout = antenna::cylinder_layout(7, 2, 1.3, 0.5);
  for (const char* name : {"l.csv", "l.tsv", "l.txt"}) {
    antenna::save_layout(name, layout);
    EXPECT_EQ(antenna::read_layout(name).orientations, layout.orientations) << name;
    layout.orientations[3].x_axis = {0, 0, 0.1};
  }
  EXPECT_TRUE(contains(refusal_of([&] { antenna::save_layout("l.npy", layout); }), "orientations"));
  layout.orientations.pop_back();
  EXPECT_TRUE(contains(refusal_of([&] { antenna::save_layout("m.csv", layout); }), "13 orient"));
  EXPECT_TRUE(contains(refusal_of([] { antenna::save_layout("m.csv", {}); }), "no elements"));
  EXPECT_EQ(listing(), "l.csv l.tsv l.txt");
}

class LayoutCommand : public WithProgram {
 protected:
  static Layout made_by(const std::string& arguments) {
    printed("layout " + arguments + " -o l.csv");
    return antenna::read_layout("l.csv");
  }
};

TEST_F(LayoutCommand, PrintsCsvAndSummarisesElsewhere) {
  const Finished run = shell("diatile layout line 2");
  EXPECT_EQ(run.out, "x,y,z\n-0.25,0,0\n0.25,0,0\n");
  EXPECT_EQ(run.err, "layout: line of 2 elements, spanning 0.5 × 0 × 0\n");
  for (const char* size : {"2 1", "2x1", "2X1", "2×1", "2,1"}) {
    EXPECT_EQ(printed(std::string("layout grid ") + size), run.out);
  }
}

TEST_F(LayoutCommand, PassesOnItsOptions) {
  EXPECT_EQ(made_by("grid 3x2 --spacing 1,2 --jitter 0.1 --seed 7").positions,
            antenna::jittered(antenna::grid_layout(3, 2, 1, 2), 0.1, 7).positions);
  EXPECT_EQ(made_by("triangular 3 2").positions, antenna::triangular_layout(3, 2, 0.5).positions);
  EXPECT_EQ(made_by("rings 2 --spacing 3").positions, antenna::rings_layout(2, 3).positions);
  EXPECT_EQ(made_by("spiral 9 --radius 2.5").positions, antenna::spiral_layout(9, 2.5).positions);
  EXPECT_EQ(made_by("cylinder 5 2 --radius 3").positions,
            antenna::cylinder_layout(5, 2, 3, 0.5).positions);
  EXPECT_NEAR(made_by("cylinder 32x8").positions[0][0] * 2 * std::numbers::pi, 16, 1e-12);
  const double reach = layout_distance(made_by("spiral 100 --spacing 2").positions.back());
  EXPECT_NEAR(std::numbers::pi * reach * reach, 99.5 * 4, 1e-9);
}

TEST_F(LayoutCommand, ReportsAsJson) {
  const auto report = nlohmann::json::parse(printed("layout grid 3x5 --json -o l.npy"));
  EXPECT_EQ(report.at("elements").dump(), "15");
  EXPECT_EQ(report.at("extent").dump(), "[1.0,2.0,0.0]");
  EXPECT_EQ(report.at("device").dump(), "\"cpu\"");
  EXPECT_EQ(load("l.npy").shape(), (Extents{15, 3}));
  EXPECT_TRUE(nlohmann::json::parse(printed("layout line 3 --json")).at("output").is_null());
}

TEST_F(LayoutCommand, RefusesWhatDoesNotApply) {
  for (const Refusal& usage : std::vector<Refusal>{{"star 5", "must be line, grid"},
                                                   {"grid 16", "as in 16x16"},
                                                   {"line 4 4", "layout line takes"},
                                                   {"line 0", "layout line takes"},
                                                   {"line 2.5", "layout line takes"},
                                                   {"line 4 --radius 2", "--radius is for"},
                                                   {"line 4 --spacing 0,5", "takes one number"},
                                                   {"grid 4x4 --spacing 0,5", "positive"},
                                                   {"line 4 --spacing 5mm", "no unit"},
                                                   {"line 4 --seed 1", "without --jitter"},
                                                   {"spiral 4 --radius 2 --spacing 1", "one of"},
                                                   {"cylinder 4 4 -o l.npy", "orientations"},
                                                   {"line 4 --json -o -", "--json keeps"},
                                                   {"line 4 -o l.png", "extension"}}) {
    expect_failure("layout " + usage.content, 2, usage.message);
  }
  expect_failure("layout grid 10000000x10000000 -o l.csv", 3, "of memory");
}

}  // namespace
}  // namespace diatile::test
