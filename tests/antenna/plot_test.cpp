#include "diatile/antenna/plot.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <limits>
#include <numbers>

#include "picture.hpp"
#include "programs/program.hpp"

namespace diatile::test {
namespace {

using namespace diatile::antenna;
using testing::HasSubstr;
using testing::Not;

constexpr double plot_degree = std::numbers::pi / 180;
constexpr const char* co_colour = "#0f5ab4";
constexpr const char* cross_colour = "#dc6400";
constexpr const char* sidelobe_colour = "#008755";

// Of a line of `count` elements, half a wavelength apart, at `offset` in its direction cosine.
double line_db(int count, double offset) {
  const double phase = std::numbers::pi * offset / 2;
  return 20 * std::log10(std::abs(std::sin(count * phase) / (count * std::sin(phase))));
}

Spot top_of(const std::vector<Spot>& curve) {
  if (curve.empty()) throw std::runtime_error("there is no such curve");
  return std::ranges::max(curve, {}, &Spot::y);
}

class Plot : public WithProgram {
 protected:
  std::string saved(const std::string& name, const Antenna& antenna,
                    const PlotOptions& options = {}) {
    save_plot(context, name, antenna, figures(context, antenna), options);
    return content_of(name);
  }

  Drawing drawn(const Layout& layout, const AntennaOptions& antenna,
                const PlotOptions& options = {.samples = 64}) {
    return Drawing(saved("plot.svg", {layout, antenna}, options));
  }

  // Every level of the PNG's map, read from the colour bar, is that of the closed form.
  void expect_true_map() {
    const Antenna antenna(grid_layout(16, 8, 0.5, 0.5), {.wavelength = 1, .steer = Angles{30, 60}});
    const Drawing drawing(saved("plot.svg", antenna, {.range_db = 50}));
    const Pixels page(saved("plot.png", antenna, {.range_db = 50}));
    const Chart map = drawing.chart("Pattern above");
    EXPECT_EQ(map.width, 1024);
    const Pixels bar = drawing.images().at(1);
    const auto level_at = [&](Spot place) {
      const auto is_same = [&](std::uint32_t pixel) { return pixel == page.at(place.x, place.y); };
      const auto row = std::ranges::find_if(bar.argb, is_same) - bar.argb.begin();
      return row == bar.height ? 99 : -50.0 * static_cast<double>(row) / bar.height;
    };
    const Spot beam{0.5 * std::cos(60 * plot_degree), 0.5 * std::sin(60 * plot_degree)};
    EXPECT_EQ(level_at(map.place_of(beam)), 0);
    for (int i = 0; i < 40 * 40; ++i) {
      const int row = i / 40;
      const Spot place{map.left + 12.5 + 25 * (i % 40), map.top + 12.5 + 25 * row};
      const auto [u, v] = map.value_at(place);
      if (std::hypot(u, v) > 1.01) {
        ASSERT_EQ(page.at(place.x, place.y), 0xFFFFFFFF);
      }
      const double exact = line_db(16, u - beam.x) + line_db(8, v - beam.y);
      const bool is_near_marks = exact > -14;
      if (std::hypot(u, v) > 0.99 || is_near_marks || exact < -45) continue;
      ASSERT_NEAR(level_at(place), exact, 0.5) << u << " " << v;
    }
    EXPECT_NEAR(drawing.shapes(map).at(0).x, beam.x, 1e-3);
    EXPECT_NEAR(drawing.shapes(map).at(0).y, beam.y, 1e-3);
  }

  Context context;
};

TEST_F(Plot, MapHasTheClosedFormCpu) { expect_true_map(); }

class PlotOnDevice : public Plot {
  void SetUp() override { require_gpu(); }
};

TEST_F(PlotOnDevice, MapHasTheClosedFormGpu) {
  context = Context(Device::cuda(0));
  expect_true_map();
}

TEST_F(Plot, ColourScaleGrowsLighter) {
  const Pixels bar = drawn(line_layout(2, 0.5), {.wavelength = 1}).images().at(1);
  const auto luminance = [&](int row) {
    const auto light = [&](unsigned shift) {
      return std::pow(bar.at(0, row) >> shift & 255U, 2.2);
    };
    return 0.2126 * light(16) + 0.7152 * light(8) + 0.0722 * light(0);
  };
  for (int row = 20; row < bar.height; ++row) ASSERT_LT(luminance(row), luminance(row - 20));
}

TEST_F(Plot, CutHasTheClosedFormAndItsLevels) {
  const Drawing drawing = drawn(line_layout(16, 0.5), {.wavelength = 1, .steer = Angles{20, 0}});
  const Chart cut = drawing.chart("Cut 1: φ = 0°");
  const std::vector<Spot> curve = drawing.curve(cut, co_colour);
  EXPECT_GT(curve.size(), 1000);
  for (const auto [theta, level] : curve) {
    const double exact = line_db(16, std::sin(theta * plot_degree) - std::sin(20 * plot_degree));
    if (exact < -25) continue;
    ASSERT_NEAR(level, exact, 0.5) << theta;
  }
  EXPECT_NEAR(top_of(drawing.curve(cut, sidelobe_colour)).y, -13.147, 0.02);
  EXPECT_NEAR(top_of(drawing.curve(cut, "#555555")).y, -3.01, 0.02);
  for (const char* words : {"Directivity\n12.041 dBi", "Elements\n16", "Beamwidth, cut 2\nnone",
                            "Highest sidelobe\n−13.15 dB", "θ (°)", "Relative power (dB)"}) {
    EXPECT_THAT(drawing.words(), HasSubstr(words));
  }
  EXPECT_THAT(drawing.words(), Not(HasSubstr("Close-up")));
  EXPECT_THAT(drawing.words(), Not(HasSubstr("undersampled")));
}

TEST_F(Plot, NamesItsSettings) {
  const std::string words = drawn(grid_layout(4, 4, 1, 1), {.frequency_hz = 160e6,
                                                            .steer = Angles{30, 45},
                                                            .taper = "chebyshev:30",
                                                            .element = Element::cosine(1)})
                                .words();
  for (const char* part : {"160 MHz", "steered to θ = 30°, φ = 45°", "taper chebyshev:30",
                           "element cos:1", "u = sin θ cos φ", "x (m)", "Horizon"}) {
    EXPECT_THAT(words, HasSubstr(part));
  }
}

TEST_F(Plot, MarksGratingLobes) {
  const Drawing drawing = drawn(grid_layout(8, 8, 1.25, 0.5), {.wavelength = 1});
  const std::vector<Spot> marks = drawing.shapes(drawing.chart("Pattern above"), 4);
  ASSERT_EQ(marks.size(), 2);
  EXPECT_NEAR(std::abs(marks[0].x), 0.8, 3e-3);
  EXPECT_NEAR(marks[0].x + marks[1].x, 0, 3e-3);
  EXPECT_NEAR(marks[0].y, 0, 3e-3);
}

TEST_F(Plot, KeepsABeamThatIsNarrowerThanAPixel) {
  constexpr int count = 20'000;
  const Drawing drawing = drawn(line_layout(count, 0.5), {.wavelength = 1, .steer = Angles{10, 0}});
  const std::vector<Spot> curve = drawing.curve(drawing.chart("Cut 1"), co_colour);
  EXPECT_NEAR(top_of(curve).x, 10, 0.3);
  EXPECT_NEAR(top_of(curve).y, 0, 0.02);
  // Aliasing would dip below the envelope of the sidelobes.
  for (const auto [theta, level] : curve) {
    const double offset = std::sin(theta * plot_degree) - std::sin(10 * plot_degree);
    const double envelope =
        -20 * std::log10(count * std::abs(std::sin(std::numbers::pi * offset / 2)));
    if (std::abs(offset) < 0.05 || envelope < -59) continue;
    ASSERT_NEAR(level, envelope, 0.8) << theta;
  }
  int within_beam = 0;
  for (const auto [theta, level] : drawing.curve(drawing.chart("Close-up of cut 1"), co_colour)) {
    if (level < -6) continue;
    ++within_beam;
    ASSERT_NEAR(level, line_db(count, std::sin(theta * plot_degree) - std::sin(10 * plot_degree)),
                0.2);
  }
  EXPECT_GT(within_beam, 100);
  EXPECT_THAT(drawing.words(), HasSubstr("The map is undersampled"));
  const std::vector<Pixels> images = drawing.images();
  EXPECT_THAT(images[0].argb, testing::Contains(images[1].argb[0])) << "the map lost the peak";
}

TEST_F(Plot, ZoomCentresTheBeam) {
  const Drawing drawing =
      drawn(grid_layout(8, 8, 0.5, 0.5), {.wavelength = 1, .steer = Angles{30, 90}},
            {.samples = 65, .zoom = 10});
  const Chart map = drawing.chart("Pattern above");
  EXPECT_NEAR(map.value_at({map.left, map.top}).x, -0.1, 1e-3);
  EXPECT_NEAR(map.value_at({map.left, map.top}).y, 0.6, 1e-3);
  const std::vector<Pixels> images = drawing.images();
  EXPECT_EQ(images[0].width, 65);
  EXPECT_EQ(images[0].at(32, 32), images[1].argb[0]);
  EXPECT_THAT(drawing.words(), HasSubstr("Highest sidelobe (out of view)"));
}

TEST_F(Plot, FollowsABeamBelowTheHorizon) {
  Layout layout = grid_layout(8, 8, 0.5, 0.5);
  layout.orientations.assign(64, {.normal = {0, 0, -1}});
  const Drawing drawing =
      drawn(layout, {.wavelength = 1, .steer = Angles{150, 90}, .element = Element::cosine(0.01)});
  const Spot place = drawing.chart("Pattern below").place_of({0.01, 0.5});
  const Chart map = drawing.chart("Pattern below");
  const std::vector<Pixels> images = drawing.images();
  EXPECT_EQ(images[0].at((place.x - map.left) / 16, (place.y - map.top) / 16), images[1].argb[0]);
}

TEST_F(Plot, FacesABeamOnTheHorizon) {
  const Drawing drawing =
      drawn(cylinder_layout(12, 4, 1, 0.5),
            {.wavelength = 1, .steer = Angles{90, 60}, .element = Element::cosine(2)});
  const Spot peak =
      drawing.shapes(drawing.chart("Pattern over the hemisphere that faces φ = 60°")).at(0);
  EXPECT_NEAR(std::hypot(peak.x, peak.y), 0, 0.01);
  EXPECT_NEAR(top_of(drawing.curve(drawing.chart("Cut 2: θ = 90°"), co_colour)).x, 60, 1);
  EXPECT_EQ(drawing.shapes(drawing.chart("Layout, from the side")).size(), 48);
}

TEST_F(Plot, LayoutIsToScale) {
  const Drawing drawing = drawn({.positions = {{0, 0, 0}, {6, 1, 0}, {2, -4, 0}}},
                                {.wavelength = 2, .weights = {0.1, 1, 0.5}});
  const Chart layout = drawing.chart("Layout, from above");
  const Spot origin = layout.place_of({0, 0});
  const Spot one = layout.place_of({1, 1});
  EXPECT_NEAR(one.x - origin.x, origin.y - one.y, 0.2);
  // The strongest is drawn last.
  const Spot last = drawing.shapes(layout).at(2);
  EXPECT_NEAR(last.x, 3, 0.01);
  EXPECT_NEAR(last.y, 0.5, 0.01);
}

TEST_F(Plot, ManyElementsKeepTheSvgSmall) {
  const Antenna antenna(grid_layout(150, 150, 0.1, 0.1), {.wavelength = 1});
  EXPECT_LT(saved("plot.svg", antenna, {.samples = 64}).size(), 200'000);
}

TEST_F(Plot, SplitsPolarisations) {
  // A dipole along x has no cross-polar field in the principal planes.
  for (const double co_polar_deg : {0, 90}) {
    const Drawing drawing =
        drawn(grid_layout(4, 4, 0.5, 0.5), {.wavelength = 1, .element = Element::dipole()},
              {.samples = 64, .co_polar_deg = co_polar_deg});
    const Chart cut = drawing.chart("Cut 1");
    EXPECT_NEAR(top_of(drawing.curve(cut, co_polar_deg == 0 ? co_colour : cross_colour)).y, 0,
                0.02);
    EXPECT_LT(top_of(drawing.curve(cut, co_polar_deg == 0 ? cross_colour : co_colour)).y, -40);
    EXPECT_THAT(drawing.words(), HasSubstr("Total power"));
  }
}

TEST_F(Plot, ShowsAnElementThatIsOneCut) {
  // Along θ at a φ that is no axis's, and round a cone.
  for (const bool is_cone : {false, true}) {
    ElementTable table{.samples = {}, .is_polarised = false};
    for (int angle = -60; angle <= 60; angle += 5) {
      const Angles at = is_cone ? Angles{50, 100.0 + angle} : Angles{1.0 * angle, 35};
      table.samples.push_back({at, std::cos(angle * plot_degree)});
    }
    const Drawing drawing =
        drawn(line_layout(1, 1), {.wavelength = 1, .element = Element::tabulated({table}, "cut")});
    const std::vector<Spot> curve =
        drawing.curve(drawing.chart(is_cone ? "Cut 1: θ = 50°" : "Cut 1: φ = 35°"), co_colour);
    ASSERT_GT(curve.size(), 100);
    for (const auto [angle, level] : curve) {
      const double offset = angle - (is_cone ? 100 : 0);
      ASSERT_LT(std::abs(offset), 60.2);
      ASSERT_NEAR(level, 20 * std::log10(std::cos(offset * plot_degree)), 0.05);
    }
    EXPECT_THAT(drawing.words(), HasSubstr("covers too little for a map"));
    EXPECT_THAT(drawing.words(), HasSubstr("Directivity\nnot available"));
  }
}

TEST_F(Plot, DrawsRealElements) {
  if (!std::filesystem::exists(data_folder())) GTEST_SKIP() << data_folder() << " is absent";
  for (const char* name : {"hfss_test.ffd", "nec2_GP80.out", "grasp_hpol_horn.cut"}) {
    const Element element = Element::named(data_folder() + "/elements/" + name);
    const Drawing drawing = drawn(line_layout(1, 1), {.wavelength = 1, .element = element});
    EXPECT_NEAR(top_of(drawing.curve(drawing.chart("Cut 1"), "#bbbbbb")).y, 0, 0.02) << name;
  }
}

TEST_F(Plot, TakesAnyBytesInItsText) {
  Layout layout = line_layout(2, 0.5);
  layout.source = "folder/a<b>&\x01\xff\xc0\xaf\xed\xa0\x80\xef\xbf\xbf\né\xe2\x82";
  const Antenna antenna(layout, {.wavelength = 1});
  EXPECT_THAT(Drawing(saved("plot.svg", antenna, {.samples = 16})).words(),
              testing::StartsWith("a<b>&����� é��\n"));
  const Pixels page(saved("plot.PNG", antenna, {.samples = 16}));
  EXPECT_GT(std::count(page.argb.begin(), page.argb.begin() + 80 * page.width, 0xFF000000), 500)
      << "the title has no ink";
}

TEST_F(Plot, WrapsNotesAndShortensTitles) {
  const Antenna antenna(line_layout(2, 0.5), {.wavelength = 1});
  Figures found = figures(context, antenna);
  found.notes = {std::string(150, 'a') + " " + std::string(400, 'b')};
  save_plot(context, "plot.svg", antenna, found, {.samples = 16, .title = std::string(999, 'T')});
  const std::string words = Drawing(content_of("plot.svg")).words();
  EXPECT_THAT(words, HasSubstr("T…T"));
  EXPECT_THAT(words, Not(HasSubstr(std::string(200, 'b'))));
  EXPECT_GE(std::ranges::count(words, 'b'), 400);
}

TEST_F(Plot, DoesNotDependOnThreads) {
  const Antenna antenna(rings_layout(3, 0.5), {.wavelength = 1});
  const std::string first = saved("plot.png", antenna, {.samples = 100});
  context = Context(Device::cpu(), {.threads = 3});
  EXPECT_TRUE(first == saved("plot.png", antenna, {.samples = 100}));
}

TEST_F(Plot, CountsFarCoordinatesFromARoundValue) {
  const Drawing drawing = drawn({.positions = {{0, 7'012'343, 0}, {1, 7'012'347, 0}}},
                                {.frequency_hz = 1e8, .weights = {0.5, 1}});
  EXPECT_THAT(drawing.words(), HasSubstr("y (m), from 7012350"));
  EXPECT_NEAR(drawing.shapes(drawing.chart("Layout")).at(1).y, -3, 0.01);
}

TEST_F(Plot, WithNoFontRefusesAPngButWritesAnSvg) {
  put("fonts.conf", "<fontconfig/>");
  put("pair.csv", "x,y\n0,0\n0.5,0\n");
  const std::string command =
      "FONTCONFIG_FILE=$PWD/fonts.conf diatile pattern pair.csv --wavelength 1 --plot ";
  const Finished refused = shell(command + "a.png");
  EXPECT_EQ(refused.status, 3);
  EXPECT_THAT(refused.err, HasSubstr("install DejaVu Sans"));
  EXPECT_EQ(shell(command + "a.svg").status, 0);
  EXPECT_EQ(listing(), "a.svg fonts.conf pair.csv");
}

TEST_F(Plot, RefusesBadRequestsAndLeavesNoFile) {
  const Antenna antenna(line_layout(4, 0.5), {.wavelength = 1});
  const auto refusal = [&](const std::string& name, const PlotOptions& options) {
    return refusal_of([&] { saved(name, antenna, options); });
  };
  const double nan = std::numeric_limits<double>::quiet_NaN();
  EXPECT_THAT(refusal("a.pdf", {}), HasSubstr("use .png or .svg"));
  EXPECT_THAT(refusal("a.png", {.samples = 0}), HasSubstr("16 to 4096 samples"));
  EXPECT_THAT(refusal("a.png", {.samples = 1'000'000}), HasSubstr("16 to 4096 samples"));
  for (const double bad : {0.0, -40.0, 1e300, nan}) {
    EXPECT_THAT(refusal("a.svg", {.zoom = bad}), HasSubstr("zoom"));
    EXPECT_THAT(refusal("a.svg", {.range_db = bad}), HasSubstr("range"));
  }
  EXPECT_THAT(refusal("a.svg", {.co_polar_deg = nan}), HasSubstr("co-polar"));
  EXPECT_THAT(refusal_of([&] { save_plot(context, "a.png", antenna, {}); }),
              HasSubstr("the figures are of 0 elements, but the antenna has 4"));
  EXPECT_EQ(listing(), "");
}

}  // namespace
}  // namespace diatile::test
