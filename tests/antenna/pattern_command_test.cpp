// What `diatile pattern` makes of its options, against closed forms and direct sums.
#include <fmt/core.h>

#include <cmath>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <numbers>
#include <sstream>

#include "programs/program.hpp"

namespace diatile::test {
namespace {

using nlohmann::json;

constexpr double radians_in_a_degree = std::numbers::pi / 180;

// A table's columns by name, read without the library.
using NamedColumns = std::map<std::string, std::vector<double>>;

NamedColumns named_columns(const std::string& text, char separator = ',') {
  std::vector<std::string> names;
  NamedColumns columns;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('#')) continue;
    const bool is_header = names.empty();
    std::istringstream cells(line);
    std::size_t place = 0;
    for (std::string cell; std::getline(cells, cell, separator); ++place) {
      is_header ? names.push_back(cell) : columns[names.at(place)].push_back(std::stod(cell));
    }
  }
  return columns;
}

class PatternCommand : public WithProgram {
 protected:
  PatternCommand() {
    put_grid("line.csv", 100, 1);
    put_grid("grid.csv", 16, 16);
    put("three.csv", "x,y,z\n0,0,0\n0.7,0.1,0\n0.2,-0.4,0.3\n");
  }

  static void put_grid(const std::string& name, int count_x, int count_y) {
    std::string text = "x,y\n";
    for (int i = 0; i < count_x * count_y; ++i) {
      const int row = i / count_x;
      text += fmt::format("{},{}\n", 0.5 * (i % count_x), 0.5 * row);
    }
    put(name, text);
  }

  static json report(const std::string& arguments) {
    return json::parse(printed("pattern " + arguments + " --json"));
  }

  static NamedColumns field_of_three(const std::string& options) {
    return named_columns(printed("pattern three.csv --wavelength 1 --steer none " + options));
  }

  // Row `row` must be the field of three.csv at this θ and φ.
  static void expect_field(const NamedColumns& columns, std::size_t row, double theta, double phi) {
    const double u = std::sin(theta * radians_in_a_degree) * std::cos(phi * radians_in_a_degree);
    const double v = std::sin(theta * radians_in_a_degree) * std::sin(phi * radians_in_a_degree);
    const double w = std::cos(theta * radians_in_a_degree);
    const auto wave = [](double turns) { return std::polar(1.0, 2 * std::numbers::pi * turns); };
    const Value exact = 1.0 + wave(0.7 * u + 0.1 * v) + wave(0.2 * u - 0.4 * v + 0.3 * w);
    EXPECT_LT(std::abs(Value(columns.at("re").at(row), columns.at("im").at(row)) - exact), 1e-8)
        << "row " << row;
  }

  static void expect_usage_errors(const std::string& start, const std::vector<Refusal>& refusals) {
    for (const Refusal& usage : refusals) {
      expect_failure("pattern " + start + " " + usage.content, 2, usage.message);
    }
  }
};

TEST_F(PatternCommand, ReportsTheFiguresOfALine) {
  const json line = report("line.csv --wavelength 1 --steer 60");
  EXPECT_EQ(line["command"], "pattern");
  EXPECT_EQ(line["device"], "cpu");
  EXPECT_TRUE(line["seconds"].is_number());
  EXPECT_EQ(line["elements"], 100);
  EXPECT_EQ(line["steer"], json({{"theta_deg", 60}, {"phi_deg", 0}}));
  EXPECT_NEAR(line["directivity_dbi"], 20, 1e-3);
  EXPECT_NEAR(line["peak"]["theta_deg"], 60, 1e-4);
  EXPECT_NEAR(line["sidelobe_db"], -13.2585, 1e-3);
  EXPECT_TRUE(line["sidelobe"]["theta_deg"].is_number());
  EXPECT_NEAR(line["beamwidth_deg"][0], 2.03147, 1e-4);
  EXPECT_TRUE(line["beamwidth_deg"].at(1).is_null());
  EXPECT_TRUE(line.at("frequency_hz").is_null());
  EXPECT_EQ(line["grating_lobes"], json::array());
  EXPECT_EQ(line["warnings"], json::array());
}

TEST_F(PatternCommand, SummarisesForPeople) {
  const std::string summary = printed("pattern line.csv --wavelength 1");
  for (const char* part : {"20.000 dBi", "1.0152° in the xz plane", "-13.26 dB at θ = "}) {
    EXPECT_TRUE(contains(summary, part));
  }
  EXPECT_TRUE(contains(printed("pattern grid.csv --wavelength 0.5 --steer 30,0"),
                       "Grating lobes     0.00 dB at θ = 30°, φ = 180°"));
  const std::string help = printed("pattern --help");
  EXPECT_TRUE(contains(help, "θ is from +z and φ is from +x toward +y"));
  EXPECT_TRUE(contains(help, "R = Σ c·exp(+2πi·r·s)"));
}

TEST_F(PatternCommand, ShowsNoPhiForAPeakThatIsRoundedOntoAPoleOrTheSeam) {
  const std::string start = "pattern grid.csv --wavelength 1 ";
  EXPECT_TRUE(contains(printed(start + "--steer 0.0002,70"), "Peak              θ = 0°, φ = 0°"));
  EXPECT_TRUE(
      contains(printed(start + "--steer 30,359.9999"), "Peak              θ = 30°, φ = 0°"));
  EXPECT_TRUE(contains(printed(start + "--steer 0,70"), "Steering          θ = 0°, φ = 70°"));
  const std::string table = printed(start + "--steer 0.0002,70 --steer 30,359.9999");
  EXPECT_TRUE(contains(table, " 0.000  0.000 "));
  EXPECT_TRUE(contains(table, " 30.000  0.000 "));
}

TEST_F(PatternCommand, ReadsFrequenciesWithUnits) {
  for (const std::string text :
       {"1.1GHz", "1100mhz", "'1100 MHz'", "1100 MHz", "1.1e6kHz", "11e8"}) {
    const json one = report("three.csv --freq " + text);
    EXPECT_EQ(one["frequency_hz"], 1.1e9) << text;
    EXPECT_DOUBLE_EQ(one["wavelength"], 299792458 / 1.1e9) << text;
  }
  EXPECT_EQ(report("three.csv --freq 686Hz --speed 343")["wavelength"], 0.5);
}

TEST_F(PatternCommand, PassesOnWhatShapesTheWeights) {
  const auto dbi = [](double ratio) { return 10 * std::log10(ratio); };
  put_grid("short.csv", 16, 1);
  EXPECT_NEAR(report("short.csv --wavelength 1 --taper chebyshev:30")["sidelobe_db"], -30, 1e-3);
  EXPECT_NEAR(report("grid.csv --wavelength 1 --element cos:1")["directivity_dbi"], dbi(821.439582),
              1e-3);
  const json back = report("grid.csv --wavelength 1 --steer -60,0");
  EXPECT_NEAR(back["peak"]["phi_deg"], 180, 1e-4);
  EXPECT_NEAR(back["directivity_dbi"], dbi(192.216844), 1e-3);
  EXPECT_TRUE(report("grid.csv --wavelength 1 --steer none").at("steer").is_null());
  // Phases set for one wavelength squint at another: sin θ grows with it.
  EXPECT_NEAR(report("line.csv --wavelength 1.5 --design 1 --steer 30")["peak"]["theta_deg"],
              std::asin(0.75) / radians_in_a_degree, 1e-4);

  put("pair.csv", "0,0\n0.5,0\n");
  put("w.csv", "1\n-1j\n");
  EXPECT_NEAR(report("pair.csv --wavelength 1 --weights w.csv")["peak"]["theta_deg"], 30, 1e-3);
  // A step of 56° is rounded to 90°.
  EXPECT_NEAR(report("pair.csv --wavelength 1 --steer 18 --phase-bits 2")["peak"]["theta_deg"], 30,
              1e-3);
}

TEST_F(PatternCommand, PassesOnWhatLimitsTheSearch) {
  const json near = report("grid.csv --wavelength 1 --search-theta 40 --search-radius 25");
  EXPECT_EQ(near["search"]["theta_deg"], 40);
  EXPECT_EQ(near["search"]["radius_deg"], 25);
  EXPECT_NEAR(report("grid.csv --wavelength 0.5 --steer 30 --beam 29,180")["peak"]["phi_deg"], 180,
              1e-4);
}

TEST_F(PatternCommand, ChoosesRowsAndColumns) {
  put("wide.csv", "kind,a,b,c\nlow,9,0,0\nlow,9,0.5,0\nmid,9,1,0\nhigh,9,0.1,7\n");
  const json chosen =
      report("wide.csv --wavelength 1 --columns b,c --where kind=low --where kind=mid");
  EXPECT_EQ(chosen["elements"], 3);
  EXPECT_NEAR(chosen["directivity_dbi"], 10 * std::log10(3), 1e-3);
}

TEST_F(PatternCommand, AnalysesARealMicrophoneArray) {
  const std::string file = data_folder() + "/arrays/acoular_tub_vogel64.xml";
  if (!std::filesystem::exists(file)) GTEST_SKIP() << file << " is absent";
  const json array = report("'" + file + "' --freq 4kHz --speed 343");
  EXPECT_NEAR(array["directivity_dbi"], 18.3270, 1e-3);
  EXPECT_NEAR(array["sidelobe_db"], -8.85, 0.01);
  EXPECT_NEAR(array["beamwidth_deg"][0], 3.4242, 1e-3);
  EXPECT_NEAR(array["beamwidth_deg"][1], 3.5076, 1e-3);
}

TEST_F(PatternCommand, PrintsEachKindOfGrid) {
  const NamedColumns polar = field_of_three("--theta 10:50:3 --phi 20,200");
  ASSERT_EQ(polar.at("re").size(), 6);
  expect_field(polar, 3, 30, 200);
  expect_field(field_of_three("--azimuth -40 --elevation 25"), 0, 65, -40);
  expect_field(field_of_three("--uv 5"), 3 * 5 + 2, 30, 0);

  const NamedColumns cuts = field_of_three("--cut 0,45 --cut -90");
  ASSERT_EQ(cuts.at("re").size(), 1441 * 3);
  expect_field(cuts, 3 * 4 * 150 + 1, -30, 45);
  expect_field(field_of_three("--cut 90 --theta -10:10"), 80, 10, 90);

  const Finished both = shell("diatile pattern three.csv --wavelength 1 --cut 0");
  EXPECT_TRUE(contains(both.err, "Directivity"));
  EXPECT_FALSE(contains(both.out, "Directivity"));
}

TEST_F(PatternCommand, DefaultCountsFollowTheAperture) {
  EXPECT_EQ(report("grid.csv --wavelength 1 -o a.npz")["shape"], json({201, 201}));
  EXPECT_EQ(report("line.csv --wavelength 1 -o a.npz")["shape"], json({401, 401}));
  EXPECT_EQ(report("line.csv --wavelength 0.1 --cut 0 -o a.npz")["shape"], json({23041, 1}));
  const json coarse = report("line.csv --wavelength 0.01 --no-figures -o a.npz");
  EXPECT_TRUE(contains(coarse["remarks"].dump(), "further apart than its lobes"));
  EXPECT_TRUE(coarse.at("directivity_dbi").is_null());
}

TEST_F(PatternCommand, ZoomsOnTheBeam) {
  for (const std::string figures : {"", " --no-figures"}) {
    const NamedColumns map = named_columns(
        printed("pattern grid.csv --wavelength 1 --steer 30,90 --uv 3 --zoom 10" + figures));
    EXPECT_NEAR(map.at("u").front(), -0.1, 1e-6);
    EXPECT_NEAR(map.at("v").back(), 0.6, 1e-6);
    EXPECT_NEAR(map.at("re").at(4), 256, 1e-4);
  }
}

TEST_F(PatternCommand, ReadsAListOfDirectionsByItsHeader) {
  for (const std::string text :
       {"30,90\n", "phi,theta\n90,30\n", "# u v\n0 0.5\n", "name;El (deg);Az (deg)\nsun;60;90\n",
        "Theta [deg]  Phi [deg]\n30 90\n", "# theta and phi\n30 90\n",
        "theta_rad,phi_rad\n0.5235987755982988,1.5707963267948966\n"}) {
    SCOPED_TRACE(text);
    put("list.csv", text);
    expect_field(field_of_three("--directions list.csv"), 0, 30, 90);
  }
  put("list.npy", npy("<f4", "2, 2", bytes_of<float>({10, 30, 20, 90}), true));
  expect_field(field_of_three("--directions list.npy"), 1, 30, 90);

  const std::string start = "pattern three.csv --wavelength 1 --directions list.csv";
  put("list.csv", "0.1,0.2\n");
  EXPECT_TRUE(contains(shell("diatile " + start).err, "though all are small"));
  for (const Refusal& list : std::vector<Refusal>{{"x,y\n1,2\n", "its columns are named x,y"},
                                                  {"1,2,3\n", "it is 1×3"},
                                                  {"30,nan\n", "must be finite"},
                                                  {"u,v\n0,0\n0,oops\n", "list.csv:3"}}) {
    put("list.csv", list.content);
    expect_failure(start, 2, list.message);
  }
}

TEST_F(PatternCommand, WritesBothFilesOrNeither) {
  const std::string start = "pattern grid.csv --wavelength 1 --uv 64 ";
  const std::string before = listing();
  EXPECT_EQ(shell("diatile " + start + "--plot a.png -o /dev/full").status, 3);
  EXPECT_EQ(listing(), before);
  EXPECT_TRUE(contains(printed(start + "-o a.npz --plot a.png"), "written to a.npz and a.png"));
  EXPECT_TRUE(content_of("a.npz").starts_with("PK"));
  EXPECT_TRUE(content_of("a.png").starts_with("\x89PNG"));
  // --uv is the plot's, so no pattern is printed.
  EXPECT_TRUE(contains(printed(start + "--plot a.svg --title Tile --range-db 50"), "Directivity"));
  EXPECT_TRUE(contains(content_of("a.svg"), "<svg"));
}

TEST_F(PatternCommand, SweepsByPhaseAndByDelay) {
  const std::string start = "line.csv --speed 100 --freq 80:120:3 --steer 30 ";
  const json phase = report(start + "--steer 0:10:2,180")["sweep"];
  ASSERT_EQ(phase.size(), 9);
  EXPECT_EQ(phase[5]["frequency_hz"], 100);
  EXPECT_EQ(phase[5]["steer"], json({{"theta_deg", 10}, {"phi_deg", 180}}));
  const auto squinted = [](double ratio) { return std::asin(0.5 * ratio) / radians_in_a_degree; };
  EXPECT_NEAR(phase[0]["peak"]["theta_deg"], squinted(100.0 / 80), 1e-4);
  EXPECT_NEAR(report(start + "--design 120")["sweep"][0]["peak"]["theta_deg"], squinted(1.5), 1e-4);
  EXPECT_NEAR(report(start + "--steering delay")["sweep"][0]["peak"]["theta_deg"], 30, 1e-4);

  printed("pattern " + start + "-o table.tsv");
  const NamedColumns table = named_columns(content_of("table.tsv"), '\t');
  EXPECT_EQ(table.at("wavelength"), (std::vector<double>{1.25, 1, 100.0 / 120}));
  EXPECT_NEAR(table.at("directivity_dbi")[1], 20, 1e-3);
  EXPECT_TRUE(std::isnan(table.at("beamwidth_2_deg")[1]));
  const std::string shown = printed("pattern line.csv --wavelength 1,2");
  EXPECT_EQ(std::ranges::count(shown, '\n'), 3);
  EXPECT_TRUE(contains(shown, "  20.000  "));
}

// The layout is absent, so these are all found before it is read.
TEST_F(PatternCommand, RefusesBadOptionsFirst) {
  expect_usage_errors("absent.csv", {{"", "--freq is needed"},
                                     {"--freq 1GHz --wavelength 1", "give one of them"},
                                     {"--freq 160M", "--freq is \"160M\""},
                                     {"--freq -1GHz", "a positive frequency"},
                                     {"--freq 2,4GHz", "needs its own unit"},
                                     {"--freq 1GHz:2GHz:1", "START:STOP:COUNT"},
                                     {"--wavelength nan", "--wavelength is \"nan\""},
                                     {"--wavelength 1,2 --plot a.png", "--plot needs one"},
                                     {"--wavelength 1,2 --cut 0", "directions need one"},
                                     {"--wavelength 1,2 -o a.npz", "use .csv or .tsv"}});
  expect_usage_errors("absent.csv --wavelength 1",
                      {{"--speed 343", "does not go with --wavelength"},
                       {"--steer 30 45", "\"45\" is one argument too many; give one layout"},
                       {"--steer 1,2,3", "--steer is \"1,2,3\""},
                       {"--steer 200", "θ from -180 to 180"},
                       {"--steer none --steer 3", "one of several"},
                       {"--steering delay --design 1", "--design is for phase shifters"},
                       {"--phase-bits 2.5", "a whole number"},
                       {"--frame moon", "auto, local or earth"},
                       {"--co-polar z", "x, y, or φ"},
                       {"--tolerance 1", "below 1"},
                       {"--beam 0:9:2", "--beam is"},
                       {"--zoom 0.5", "at least 1"},
                       {"--uv 9 --cut 0", "--uv and --cut each choose"},
                       {"--cut 0 --phi 0", "--cut and --phi each choose"},
                       {"--theta 0 --azimuth 0", "--theta and --azimuth each choose"},
                       {"--no-figures", "nothing to compute"},
                       {"--no-figures --plot a.png", "does not go with --no-figures"},
                       {"--title A", "add --plot"},
                       {"--weights - --directions -", "only one of the files"},
                       {"-o a.mtx", ".npz"},
                       {"--plot a.jpg", ".png"},
                       {"--plot a.png --uv 9000000", "samples a side"},
                       {"--plot nowhere/a.png", "there is no folder"},
                       {"-o - --json", "--json keeps standard output"},
                       {"", "absent.csv: cannot be opened"}});
  for (const std::string size :
       {"--uv 9000000 -o a.npz", "--theta 0:1:900000000000000", "--steer 0:1:900000000000000"}) {
    expect_failure("pattern absent.csv --wavelength 1 " + size, 3, "the job needs");
  }
}

class GpuPatternCommand : public PatternCommand {
 protected:
  void SetUp() override { require_gpu(); }
};

TEST_F(GpuPatternCommand, GivesTheKnownAnswers) {
  const json grid = report("grid.csv --wavelength 1 --steer 60 --plot a.png --device cuda");
  EXPECT_EQ(grid["device"], "cuda:0");
  EXPECT_NEAR(grid["directivity_dbi"], 10 * std::log10(192.216844), 1e-3);
  EXPECT_TRUE(content_of("a.png").starts_with("\x89PNG"));
  expect_field(field_of_three("--theta 10:50:3 --phi 20,200 --device cuda"), 3, 30, 200);
  const json sweep = report("line.csv --wavelength 1,2 --device cuda");
  EXPECT_EQ(sweep["device"], "cuda:0");
  EXPECT_NEAR(sweep["sweep"][0]["sidelobe_db"], -13.2585, 1e-3);
  // A small job does not pay for starting CUDA.
  EXPECT_EQ(report("grid.csv --wavelength 1")["device"], "cpu");
}

}  // namespace
}  // namespace diatile::test
