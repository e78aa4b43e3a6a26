#include "antenna/files/element_formats.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <numbers>

#include "programs/files.hpp"

namespace diatile::test {
namespace {

using antenna::Angles;
using antenna::ElementSample;
using antenna::ElementTable;
using detail::antenna::ElementTables;

class ElementFormats : public InScratchFolder {
 protected:
  ElementTables parse_file(const std::string& path) {
    warnings.clear();
    return detail::antenna::parse_element_file(
        io::open_input(path), [&](const std::string& warning) { warnings += warning + "\n"; });
  }
  ElementTables parse(std::string_view content, const std::string& name = "e") {
    put(name, content);
    return parse_file(name);
  }
  void expect_refused(const std::vector<Refusal>& refusals, const std::string& name = "e") {
    for (const Refusal& bad : refusals) {
      EXPECT_TRUE(contains(refusal_of([&] { parse(bad.content, name); }), bad.message));
    }
  }

  static double power_of(const ElementSample& s) {
    return std::norm(s.e_theta) + std::norm(s.e_phi);
  }
  static ElementSample strongest(const ElementTable& table) {
    return std::ranges::max(table.samples, {}, power_of);
  }
  static testing::AssertionResult has(const ElementTable& table, const Angles& at, Value e_theta,
                                      Value e_phi = 0, double tolerance = 1e-9) {
    const auto found = std::ranges::find(table.samples, at, &ElementSample::at);
    if (found == table.samples.end()) return testing::AssertionFailure() << "no such direction";
    if (std::abs(found->e_theta - e_theta) + std::abs(found->e_phi - e_phi) <= tolerance) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "got " << found->e_theta << " and " << found->e_phi;
  }
  static std::string edited(std::string_view text, std::string_view from, std::string_view to) {
    const std::size_t at = text.find(from);
    return fmt::format("{}{}{}", text.substr(0, at), to, text.substr(at + from.size()));
  }
};

TEST_F(ElementFormats, RealFiles) {
  const std::string folder = data_folder() + "/elements/";
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << folder << " is absent";

  const ElementTable hfss = parse_file(folder + "hfss_test.ffd").at(0);
  EXPECT_EQ(hfss.samples.size(), 181);
  EXPECT_EQ(strongest(hfss).at, (Angles{176, 0}));
  EXPECT_NEAR(std::sqrt(power_of(strongest(hfss))), 6.449249, 1e-6);

  const ElementTable nec = parse_file(folder + "nec2_GP80.out").at(0);
  EXPECT_EQ(warnings, "");
  EXPECT_EQ(nec.samples.size(), 19 * 73);
  EXPECT_TRUE(nec.is_over_ground);
  EXPECT_EQ(nec.frequency_hz, 3.55e6);
  EXPECT_EQ(strongest(nec).at, (Angles{-65, 180}));
  EXPECT_NEAR(10 * std::log10(power_of(strongest(nec))), 4.76, 0.005);

  const ElementTable grasp = parse_file(folder + "grasp_hpol_horn.cut").at(0);
  EXPECT_EQ(grasp.samples.size(), 3 * 361);
  EXPECT_NEAR(10 * std::log10(power_of(strongest(grasp))), 24.9608, 1e-4);
  EXPECT_TRUE(has(grasp, {0, 90}, 0, {12.22974752, -12.79915952}));
}

TEST_F(ElementFormats, FfdHasPhiFastest) {
  const std::string ranges = "0 90 2\n-180 0 2\n";
  const std::string rows = "1 2 3 4\n5 6 7 8\n0 1 0 2\n0 3 0 4\n";
  const ElementTable single = parse(ranges + rows).at(0);
  EXPECT_FALSE(single.frequency_hz);
  EXPECT_TRUE(has(single, {0, 0}, {5, 6}, {7, 8}));
  EXPECT_TRUE(has(single, {90, -180}, {0, 1}, {0, 2}));

  const std::string two = ranges + "Frequencies 2\nFrequency 1e9\n" + rows + "Frequency 2e9\n" +
                          edited(rows, "5 6", "9 9");
  EXPECT_EQ(parse(two).at(1).frequency_hz, 2e9);
  EXPECT_TRUE(has(parse(two).at(1), {0, 0}, {9, 9}, {7, 8}));
  expect_refused({
      {ranges + "1 2 3 4\n", "e:3: the file ends after 1 of the 2×2 rows"},
      {"0 90 2e9\n0 90 2e9\n1 2 3 4\n", "e:3: the file ends after 1 of"},
      {ranges + rows + rows, "e:7: the file goes on"},
      {edited(two, "ies 2", "ies 3"), "e:13: expected \"Frequency HZ\" for block 3"},
      {edited(two, "0 3 0 4\n", ""), "e:8: the block ends after 3"},
      {edited(two, "2e9", "1e9"), "e:9: 1000000000 Hz has a block already"},
      {edited(two, "7 8", "nan 8"), "e:6: expected Re and Im of Eθ and Eφ, but \"nan\""},
      {edited(two, "7 8", "7"), "e:6: expected 4 numbers"},
      {edited(two, "90 2", "90 2.5"), "e:1: the count must be a whole number"},
      {"0 0 1\n0 0 1\n1.00E-15 1.00E-15 1.00E-15 1.00E-1", "e:3: the file seems to be cut short"},
  });
}

// A field of (1, 2i, 0) less its radial part, which is smooth through the pole.
ElementSample slanted_field(double theta_deg, double phi_deg) {
  const double theta = theta_deg * std::numbers::pi / 180;
  const double phi = phi_deg * std::numbers::pi / 180;
  return {{theta_deg, phi_deg},
          std::cos(theta) * Value(std::cos(phi), 2 * std::sin(phi)),
          Value(-std::sin(phi), 2 * std::cos(phi))};
}

TEST_F(ElementFormats, GraspComponentsBecomeSpherical) {
  // On the plane φ = 90°, that field is 1 along Ludwig's x and 2i·cos θ along his y, on both sides.
  const std::string ludwig = "Field data\n-60 60 3 90 3 1 2\n1 0 0 1\n1 0 0 2\n1 0 0 1\n";
  // RHC is (x + i·y)/√2 of those.
  const std::string circular =
      fmt::format("\n-60 60 3 90 2 1 2\n0 0 {0} 0\n-{1} 0 {2} 0\n0 0 {0} 0\n", std::sqrt(2),
                  std::sqrt(0.5), std::sqrt(4.5));
  const std::string spherical = "1\n-60 60 3 90 1 1 3\n0 1 -1 0 9 9\n0 2 -1 0 9 9\n0 1 -1 0 9 9\n";
  for (const std::string& content : {ludwig, circular, spherical}) {
    const ElementTable table = parse(content).at(0);
    for (const double theta : {-60, 0, 60}) {
      const ElementSample right = slanted_field(theta, 90);
      EXPECT_TRUE(has(table, right.at, right.e_theta, right.e_phi)) << content << theta;
    }
  }
  EXPECT_TRUE(contains(warnings, "radial"));

  const ElementTable conical = parse("cone\n0 30 2 0 3 2 2\n1 0 0 2\n1 0 0 2\n").at(0);
  EXPECT_TRUE(has(conical, {0, 30}, slanted_field(0, 30).e_theta, slanted_field(0, 30).e_phi));
}

TEST_F(ElementFormats, GraspOddities) {
  const std::string cut = "Field data\n0 270 2 0 1 1 2\n0.1E+01-0.2E+01 0.5-100 0\n3 4 5 6\n";
  const ElementTable table = parse(cut + edited(cut, "3 4", "7 7")).at(0);
  EXPECT_TRUE(contains(warnings, "e:6: the cuts start again"));
  EXPECT_EQ(table.samples.size(), 2);
  EXPECT_EQ(table.samples[0].e_phi, 0.5e-100);
  EXPECT_TRUE(has(table, {0, 0}, {1, -2}));
  EXPECT_TRUE(has(table, {270, 0}, {3, 4}, {5, 6}));
  expect_refused({
      {edited(cut, "0 1 1 2", "0 4 1 2"), "e:2: ICOMP 4 stands for the axes of the polarisation"},
      {edited(cut, "0 1 1 2", "0 1 3 2"), "e:2: ICUT must be"},
      {edited(cut, "270 2", "1 3"), "e:4: the file ends after 2 of the 3 rows that line 2"},
      {edited(cut, "270 2", "1 3") + cut, "e:5: expected row 3 of the 3"},
      {cut + "1 2 3 4\n", "e:5: expected 7 numbers"},
      {cut + "Field da", "e:5: the file ends before V_INI"},
      {edited(cut, "5 6", "5 inf"), "e:4: expected row 2"},
  });
  expect_refused({{"title\n0 1 2\n", "e.cut:2: expected 7 numbers"}}, "e.cut");
}

std::string nec_card(std::string_view numbers) {
  return fmt::format("  DATA CARD No:   3 {}\n", numbers);
}

std::string nec_solution(int megahertz, std::string_view ground = "FREE SPACE") {
  return fmt::format(
      " --------- FREQUENCY --------\n FREQUENCY : {:.4E} MHz\n\n"
      " -------- ANTENNA ENVIRONMENT --------\n {}\n\n",
      1.0 * megahertz, ground);
}

// Rows at θ = 0 and 60°, with gains of 20 dB and 0 dB.
std::string nec_pattern(int phi, std::string_view range = "") {
  return fmt::format(
      " ---------- RADIATION PATTERNS -----------\n{1}\n"
      "  THETA  PHI  MAJOR  MINOR  TOTAL  AXIAL  TILT  SENSE  MAGNITUDE  PHASE  MAGNITUDE  PHASE\n"
      " DEGREES DEGREES DB DB DB RATIO DEGREES VOLTS/M DEGREES VOLTS/M DEGREES\n"
      "   0.00{0:4}.00  20.00-999.99  20.00 0.0000  0.00 LINEAR 3.0000E-01  90.00 "
      "4.0000E-01-180.00\n"
      "  60.00{0:4}.00   0.00-999.99   0.00 0.0000  0.00        5.0000E-02   0.00 0.0000E+00   "
      "0.00\n\n",
      phi, range);
}

TEST_F(ElementFormats, NecJoinsCardsAndKeepsFrequenciesApart) {
  const std::string card = nec_card("RP 0 2 1 1000 0 0 60 0 0 0");
  const std::string range = " EXP(-JKR)/R:  1.00000E-02 AT PHASE:  90.00 DEGREES";
  const ElementTables tables =
      parse(card + nec_solution(300) + nec_pattern(0) + nec_solution(310) + nec_pattern(0) + card +
            nec_pattern(-120, range) + nec_card("EN 0 0"));
  EXPECT_EQ(warnings, "");
  ASSERT_EQ(tables.size(), 2);
  EXPECT_EQ(tables[0].frequency_hz, 300e6);
  EXPECT_FALSE(tables[0].is_over_ground);
  EXPECT_EQ(tables[0].samples.size(), 2);
  EXPECT_TRUE(has(tables[1], {0, 0}, {0, 6}, -8));
  EXPECT_TRUE(has(tables[1], {60, 0}, 1));
  EXPECT_TRUE(has(tables[1], {0, -120}, 6, {0, 8}));

  parse(nec_solution(300) + nec_pattern(0) + edited(nec_pattern(90), "60.00", "70.00"));
  EXPECT_TRUE(contains(warnings, "does not make one grid"));
  parse(nec_solution(300) + nec_pattern(0) + nec_solution(300) + nec_pattern(90));
  EXPECT_TRUE(contains(warnings, "not the run"));
}

TEST_F(ElementFormats, NecDamage) {
  const std::string whole = nec_card("RP 0 4 1 1000 0 0 60 0 0 0") +
                            nec_solution(7, "PERFECT GROUND") + nec_pattern(0) + nec_card("EN 0 0");
  const std::string trimmed = edited(whole, nec_card("EN 0 0"), "");
  EXPECT_TRUE(parse(trimmed).at(0).is_over_ground);
  EXPECT_TRUE(contains(warnings, "before its EN card"));
  EXPECT_TRUE(has(parse(edited(whole, "-999.99   0.00", "-999.99-999.99")).at(0), {60, 0}, 0));
  expect_refused({
      {edited(whole, "PERFECT GROUND", "FREE SPACE"), "e:13: the pattern ends after 2 rows"},
      {whole.substr(0, whole.find("   0.00   0.00")), "e:11: the listing ends before its EN card"},
      {nec_card("FR 0 2 0 0 7 1") + trimmed, "e:15: the listing ends before its EN card"},
      {edited(whole, "5.0000E-02", "**********"), "e:13: expected the angles"},
      {edited(whole, "5.0000E-02", "5.0000E-03"), "e:13: the total gain, 0 dB, does not go with"},
      {" - - - STRUCTURE SPECIFICATION - - -\n", "add an RP card"},
  });
}

TEST_F(ElementFormats, TablesSpellTheFieldInManyWays) {
  // Each is Eθ = 10i and Eφ = −1 at θ = 30°, φ = 90°.
  for (const char* content : {
           "theta,phi,etheta_re,etheta_im,ephi_re,ephi_im\n30,90,0,10,-1,0\n",
           "Horn, run 7\n\nPHI;THETA;Re(Eθ);Im(Eθ);Re(Eφ);Im(Eφ)\n90;30;0;10,0;-1;0\n",
           "# theta_deg phi_deg Eth Eph\n30 90 10j (-1+0j)\n",
           ",theta,phi,Eth_mag,Eth_ph,Eph_mag,Eph_ph\n0,30,90,10,90,1,180\n",
           "theta\tphi\tEt\tEt\tEp\tEp\ndeg\tdeg\tdB\tdeg\tdB\trad\n30\t90\t20\t90\t0\t3."
           "14159265359\n",
           "theta,phi,co_re,co_im,cross_re,cross_im,db\n30,90,1,0,0,10,20.04\n",
           "\"Phi [deg]\",\"Theta [deg]\",\"re(rETheta) [V]\",\"im(rETheta) [V]\",\"re(rEPhi) "
           "[mV]\","
           "\"im(rEPhi) [mV]\"\n90,30,0,10,-1000,0\n",
           "Theta [deg.]  Phi   [deg.]  Abs(Dir.)[dBi   ]  Abs(Theta)[dBi   ]  Phase(Theta)[deg.]  "
           "Abs(Phi  )[dBi   ]  Phase(Phi  )[deg.]  Ax.Ratio[dB    ]\n-----------\n"
           "  30.000  90.000  20.04  20  90  0  180  20\n",
           "Theta [deg.] Phi [deg.] Abs(Gain)[ ] Abs(Theta)[ ] Phase(Theta)[deg.] Abs(Phi )[ ] "
           "Phase(Phi )[deg.]\n30 90 101 100 90 1 180\n",
       }) {
    const ElementTable table = parse(content).at(0);
    EXPECT_TRUE(table.is_polarised);
    EXPECT_TRUE(has(table, {30, 90}, {0, 10}, -1)) << content;
    EXPECT_EQ(warnings, "") << content;
  }
}

TEST_F(ElementFormats, TablesWithoutPolarisation) {
  const ElementTable round = parse("theta gain_dBi\n0 20\n90 -inf\n").at(0);
  EXPECT_FALSE(round.is_polarised);
  EXPECT_TRUE(has(round, {0, 355}, 10));
  EXPECT_TRUE(has(round, {90, 45}, 0));

  EXPECT_TRUE(has(parse("theta\tfield\n10\t0,5\n").at(0), {10, 20}, 0.5));
  EXPECT_TRUE(has(parse("theta,\tfield\n10,\t5\n").at(0), {10, 20}, 5));
  EXPECT_TRUE(has(parse("theta,phi,field\n10,20,-3\n").at(0), {10, 20}, -3));
  EXPECT_TRUE(has(parse("theta,phi,gain,note\n10,20,9,ok\n").at(0), {10, 20}, 3));
  EXPECT_TRUE(contains(warnings, "ratio of powers"));
  EXPECT_TRUE(contains(warnings, "\"note\" is not understood"));
  EXPECT_TRUE(has(parse("theta,phi,|Etheta|,|Ephi|\n10,20,3,4\n").at(0), {10, 20}, 5));
  EXPECT_TRUE(contains(warnings, "no phases"));
  parse("theta,field\n0,1\n1.57,0\n");
  EXPECT_TRUE(contains(warnings, "read as degrees"));

  const ElementTables two = parse("Freq [GHz],theta,phi,re,im\n2,0,0,1,2\n1,0,0,3,4\n");
  EXPECT_EQ(two.at(1).frequency_hz, 2e9);
  EXPECT_TRUE(has(two.at(1), {0, 0}, {1, 2}));
}

TEST_F(ElementFormats, BadTables) {
  expect_refused({
      {"", "e: the file is empty"},
      {std::string("\1\2\3\4\5\6\7"), "binary file; give a θ-φ table"},
      {"0 0 1\n1 0 1\n2 0 1\n", "no header that names theta"},
      {"theta,phi,db\n", "e:1: no rows"},
      {"theta,phi,stuff\n0,0,1\n", "e:1: no column is named as a field"},
      {"theta,phi,etheta_re\n0,0,1\n", "has no imaginary part"},
      {"theta,phi,db,gain_db\n0,0,1,1\n", "mean the same"},
      {"theta,phi,db\n0,0,1\n5,0\n", "e:3: this row has 2 values"},
      {"theta,phi,db\n0,0,1\n5,,1\n", "e:3: column \"phi\" is empty"},
      {"theta,phi,db\n0,0,nan\n", "e:2: column \"db\" holds \"nan\", which is not finite"},
      {"theta,phi,gain\n0,0,-3\n", "e:2: column \"gain\" holds -3, which is negative"},
      {"theta,phi,db\n400,0,1\n", "e:2: column \"theta\" is out of range"},
      {"theta,azimuth,db\n5,0,1\n5,90,2\n", "e:3: line 2 has this direction too"},
      {"freq,theta,db\n1,0,0\n2,0,0\n", "add Hz, kHz, MHz or GHz"},
  });
}

}  // namespace
}  // namespace diatile::test
