// The figures of real layouts and element patterns.
#include <gmock/gmock.h>

#include <filesystem>

#include "oracle.hpp"
#include "programs/files.hpp"

namespace diatile::test {
namespace {

using namespace antenna;
using testing::Contains;
using testing::HasSubstr;

class RealAntennas : public InScratchFolder {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(data_folder() + "/arrays"))
      GTEST_SKIP() << data_folder() << " is absent";
  }
  Layout layout(const std::string& name) { return read_layout(data_folder() + "/arrays/" + name); }
  Figures of_element(const std::string& name) {
    return figures(context, {line_layout(1, 1),
                             {.wavelength = 1,
                              .element = Element::named(data_folder() + "/elements/" + name)}});
  }
  void expect_figures(const Antenna& array, double directivity, double sidelobe, double xz,
                      double yz) {
    const Figures found = figures(context, array);
    EXPECT_NEAR(found.directivity_dbi.value_or(0), directivity, 1e-4);
    EXPECT_NEAR(found.sidelobe.value_or(Lobe{}).level_db, sidelobe, 5e-3);
    EXPECT_NEAR(found.beamwidth_deg[0].value_or(0), xz, 1e-4);
    EXPECT_NEAR(found.beamwidth_deg[1].value_or(0), yz, 1e-4);
  }

  Context context;
};

TEST_F(RealAntennas, HaveTheirKnownFigures) {
  expect_figures({layout("oskar_example_station_layout.txt"), {.frequency_hz = 100e6}}, 35.4303,
                 -17.48, 2.2064, 2.2064);
  expect_figures({layout("acoular_tub_vogel64.xml"), {.frequency_hz = 4e3, .speed = 343}}, 18.3270,
                 -8.85, 3.4242, 3.5076);
}

TEST_F(RealAntennas, HaveTheDirectivityOfThePairSum) {
  for (const char* name :
       {"mwa_128T_layout.csv", "lofar_superterp_etrs.csv", "ska_low_aa4_stations.txt"}) {
    const Layout stations = layout(name);
    const Figures found =
        figures(context, {stations, {.wavelength = 1}}, {.search_radius_deg = 0.1});
    const double power =
        oracle::isotropic_power(stations.positions, oracle::steering(stations.positions, 0, 0));
    EXPECT_NEAR(found.directivity_dbi.value_or(0),
                oracle::decibels(std::pow(found.elements, 2) / power), 1e-5)
        << name;
    EXPECT_EQ(found.peak, Angles{});
  }
}

TEST_F(RealAntennas, HaveTheirElementsPeaks) {
  const Figures hfss = of_element("hfss_test.ffd");
  EXPECT_NEAR(hfss.peak_db, 20 * std::log10(6.449249), 1e-3);
  EXPECT_NEAR(hfss.peak.theta_deg, 176, 1);
  EXPECT_THAT(hfss.notes, Contains(HasSubstr("holds only 1 cut")));

  const Figures nec = of_element("nec2_GP80.out");
  EXPECT_NEAR(nec.peak_db, 4.76, 0.05);
  EXPECT_NEAR(nec.peak.theta_deg, 65, 2.5);
  EXPECT_GT(nec.directivity_dbi.value_or(0), nec.peak_db);

  const Figures horn = of_element("grasp_hpol_horn.cut");
  EXPECT_NEAR(horn.peak_db, 24.9608, 1e-4);
  EXPECT_NEAR(horn.peak.theta_deg, 0, 0.02);
  EXPECT_FALSE(horn.directivity_dbi);
  EXPECT_THAT(horn.notes, Contains(HasSubstr("covers only 25% of the sphere")));
}

}  // namespace
}  // namespace diatile::test
