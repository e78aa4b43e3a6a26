// Reading layouts.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <numbers>

#include "diatile/antenna/layout.hpp"
#include "diatile/error.hpp"
#include "programs/files.hpp"

namespace diatile::test {
namespace {

using antenna::Frame;
using antenna::Layout;
using antenna::ReadLayoutOptions;
using antenna::Vector3;
using ReadPoints = std::vector<Vector3>;

class LayoutFiles : public InScratchFolder {
 protected:
  Layout layout_in(std::string_view content, const ReadLayoutOptions& options = {}) {
    put("l", content);
    Layout layout = antenna::read_layout("l", options);
    warnings.clear();
    remarks.clear();
    for (const std::string& line : layout.warnings) warnings += line + "\n";
    for (const std::string& line : layout.remarks) remarks += line + "\n";
    return layout;
  }

  std::string refusal(std::string_view content, const ReadLayoutOptions& options = {}) {
    return refusal_of([&] { layout_in(content, options); });
  }

  static void expect_near(const Vector3& found, const Vector3& expected, double tolerance) {
    EXPECT_THAT(found, testing::Pointwise(testing::DoubleNear(tolerance), expected));
  }

  std::string remarks;
  const ReadPoints points{{0, 4, 0}, {2.5, -3, 0}};
};

TEST_F(LayoutFiles, AreReadAsPeopleSaveThem) {
  for (const char* content : {"0,4\n2.5,-3\n",
                              "0 4 0\r\n2.5 -3 0",
                              "0;4\n2,5;-3\n",
                              "0,0 4,0\n2,5 -3,0\n",
                              "A,0,4\nB,2.5,-3\n",
                              "Tile 1\t0\t4\nTile 2\t2.5\t-3\n",
                              "0 4 0 A\n2.5 -3 0 B\n",
                              "Y,X\n4,0\n-3,2.5\n",
                              "id,x,y\n1,0,4\n2,2.5,-3\n",
                              "n,x,y\n1,0,4\n2,2.5,-3\n",
                              ",y,x\n0,4,0\n1,-3,2.5\n",
                              "\"y\" \"x\"\n\"1\" 4 0\n\"2\" -3 2.5\n",
                              "\xEF\xBB\xBFNorth (m);East (m);Height (m)\n4;0;0\n-3;2,5;0\n",
                              "Site 7\n\nname,pos_y,pos_x,note\nA,4,0,\n\"B, 2\",-3,2.5,broken\n",
                              "yPos,xPos,x_err,y_err,z\n4,0,9,9,0\n-3,2.5,9,9,0\n",
                              "Element #,y_m,x_m\n1,4,0\n2,-3,2.5\n",
                              "# made by hand\n# y [m] x [m]\n4 0\n# spare\n-3 2.5 # new\n",
                              "% columns: y x\n4,0\n-3,2.5\n",
                              "y,x\n# x y\n4,0\n-3,2.5\n",
                              "y,x\nm,m\n4,0\n-3,2.5\n",
                              "y x\n--- ---\n4 0\n-3 2.5\n",
                              "sep=;\nx;y\n0;4\n2,5;-3\n",
                              "x,y,amplitude,phase\n0,4,1,0\n2.5,-3,1,90\n"}) {
    EXPECT_EQ(layout_in(content).positions, points) << content;
    EXPECT_EQ(warnings, "") << content;
  }
  EXPECT_EQ(layout_in("0.5\n2\n").positions, (ReadPoints{{0.5, 0, 0}, {2, 0, 0}}));
  EXPECT_EQ(layout_in("id,z\n1,0.5\n").positions, (ReadPoints{{0, 0, 0.5}}));
  EXPECT_EQ(layout_in("z,x\n1,2\n").positions, (ReadPoints{{2, 0, 1}}));
}

TEST_F(LayoutFiles, SerialNumbersAreNotTakenForX) {
  const std::string table = "1,0.5,7\n2,0.5,8\n3,1.5,7\n";
  EXPECT_TRUE(contains(refusal(table), "column 1 counts the rows"));
  EXPECT_TRUE(contains(refusal(table), R"(1: "1", 2: "0.5", 3: "7". Choose)"));
  EXPECT_EQ(layout_in(table, {.columns = "2,3"}).positions[2], (Vector3{1.5, 7, 0}));
  EXPECT_EQ(layout_in(table, {.columns = "1,2,3"}).positions[2], (Vector3{3, 1.5, 7}));
  EXPECT_EQ(layout_in("1 0 4 0\n2 2.5 -3 0\n").positions, points);
  EXPECT_EQ(layout_in("id,a,b\n1,0,4\n2,2.5,-3\n").positions, points);
  // Without its first column, this line of elements would be one point.
  EXPECT_EQ(layout_in("0 7\n1 7\n2 7\n").positions[2], (Vector3{2, 7, 0}));
  layout_in("1 .5\n2 .7\n4 .1\n5 .3\n");
  EXPECT_TRUE(contains(warnings, "rising whole numbers, and is read as x"));
}

TEST_F(LayoutFiles, DoubtsAreWarnings) {
  for (const Refusal& table : std::vector<Refusal>{
           {"x (mm),y (mm)\n1,2\n", "lengths are in mm"},
           {"x y\n[ft] [ft]\n1 2\n", "lengths are in feet"},
           {"x/λ,y/λ\n1,2\n", "--wavelength 1"},
           {"x,y,depth\n1,2,3\n", R"(column 3 ("depth") is ignored)"},
           {"Microphone array\n0.5 1\n1.5 2\n", "read in order"},
           {"x,y,nx,ny\n1,2,0,1\n", "nx, ny and nz"},
           {"52.1 6.8\n52.102 6.801\n", "look like degrees"},
           {"ITRF-X,ITRF-Y,ITRF-Z\n1,2,3\n", "z may not be up"},
           {"x;y\n1.234;2\n", "read as a decimal mark"},
           {"x,y\n1,2\n,\n3,4\n", "l:3: a row of empty cells"},
           {"x,y\n0,1\n\n2,1\n-0,1\n", "an earlier one, as line 5 is with line 2"}}) {
    layout_in(table.content);
    EXPECT_TRUE(contains(warnings, table.message));
  }
}

TEST_F(LayoutFiles, WhatCouldBeMisreadIsRefused) {
  for (const Refusal& table : std::vector<Refusal>{
           {"", "l: the file is empty"},
           {"x,y\n", "holds no numbers"},
           {"x,y\n1,2\n3,nan\n", R"(l:3: column 2 ("y") holds "nan", but must be finite)"},
           {"1 2\n\ninf 3\n", "l:3: column 1 holds \"inf\""},
           {"id,x,y\nA,,2\nB,1,2\n", R"(l:2: column 2 ("x") is empty)"},
           {"A 1 O\nB 1 2\nC 2 2\n", R"(l:1: column 3 holds "O")"},
           {"A 1\nB 1 2\nC 2 2\nD 3 2\n", "l:1: this row has 2 cells"},
           {"x,y\n1,2\nx,y\n3,4\n", "l:3: column 1"},
           {"x,y,z\n1,2,3\n4,5\n", "l:3: this row has 2 cells, but line 1 has 3"},
           {"name x y\nA 1 2 3\nB 4 5 6\n", "name each column"},
           {"x,y\n1,5,2,5\n", "this row has 4 cells"},
           {"x\n0,5\n1,5\n", "sep=;"},
           {"x\n0\n0,5\n1\n2\n", "sep=;"},
           {"-0,5;1,25\n1.234,5;2,75\n0,75;-3,5\n", "l:2: column 1"},
           {"id,x,y\nA,1,2\nTotal,1,2\n", "add up the others"},
           {"x,y\n1+2j,3\n", "complex"},
           {"x_mm,y_cm\n1,2\n", "use one unit"},
           {"1.5m,2,3\n2.5m,4,5\n", "--columns"},
           {"0.5 2 3 4\n1.5 2 3 5\n", "--columns"},
           {"r,phi\n1,0\n1,90\n", R"(the columns are 1: "r", 2: "phi")"},
           {"x,y,E,N\n1,2,3,4\n", "several sets of columns"},
           {"x,y,x\n1,2,3\n", "several sets of columns"},
           {"lat,lon\n120,5\n", "line 2 has latitude 120"},
           {"x,y,nx,ny,nz\n1,2,0,0,0\n", "l:2: the normal is zero"},
           {"x,y,nx,ny,nz,px,py,pz\n1,2,0,0,1,0,0,2\n", "l:2: the element's x axis"}}) {
    EXPECT_TRUE(contains(refusal(table.content), table.message)) << table.content;
  }
}

TEST_F(LayoutFiles, RowsAndColumnsCanBeChosen) {
  const std::string table = "site,on,a,b\nP,1,4,0\nP,0,broken,9\nQ,1.0,-3,2.5\nR,1,9,9\n";
  EXPECT_EQ(layout_in(table, {"b,a", {"SITE=p", "on=1", "1=Q"}}).positions, points);
  EXPECT_TRUE(contains(refusal(table, {"b,a", {"site=P", "site=S"}}),
                       R"(no row has "S" in column 1 ("site"), which holds "P", "Q", "R")"));
  EXPECT_TRUE(contains(refusal(table, {"b,a", {"site=R", "on=0"}}), "all of the conditions"));
  EXPECT_TRUE(contains(refusal(table, {"b,a", {"site"}}), "COLUMN=VALUE"));
  EXPECT_TRUE(contains(refusal(table, {"b,c"}), R"(no column "c"; the columns are 1: "site")"));
  EXPECT_TRUE(contains(refusal(table, {"1,2,3,4"}), "at most three"));
  EXPECT_TRUE(contains(refusal("lat,x\n1,2\n", {"lat,x"}), "angles, not lengths"));
  EXPECT_EQ(layout_in("# a b\n4 0\n-3 2.5\n", {"b,a"}).positions, points);
}

TEST_F(LayoutFiles, MatricesHaveARowOrAColumnForEachElement) {
  EXPECT_EQ(layout_in(npy("<f4", "2, 2", bytes_of<float>({0, 2.5, 4, -3}), true)).positions,
            points);
  EXPECT_EQ(layout_in("%%MatrixMarket matrix array real general\n2 2\n0\n2.5\n4\n-3\n").positions,
            points);
  const std::string eight = bytes_of<int>({1, 2, 3, 4, 5, 6, 7, 8});
  EXPECT_EQ(layout_in(npy("<i4", "8,", eight)).positions[7], (Vector3{8, 0, 0}));
  EXPECT_EQ(layout_in(npy("<i4", "2, 4", eight)).positions[3], (Vector3{4, 8, 0}));
  EXPECT_TRUE(contains(remarks, "each column is an element"));
  EXPECT_EQ(layout_in(npy("<i4", "2, 4", eight), {"4,2"}).positions[1], (Vector3{8, 6, 0}));
  EXPECT_TRUE(contains(refusal(npy("<i4", "4, 4", eight + eight)), "--columns"));
  EXPECT_TRUE(contains(refusal(npy("<i4", "2, 2, 2", eight)), "it is 2×2×2"));
  EXPECT_TRUE(contains(refusal(npy("<i4", "0, 3", "")), "no elements"));
  EXPECT_TRUE(contains(refusal(npy("<f8", "1,", bytes_of<double>({std::nan("")}))), "finite"));
  EXPECT_TRUE(contains(refusal(npy("<i4", "8,", eight), {"", {"a=1"}}), "--where"));
  EXPECT_THROW(layout_in("%%MatrixMarket matrix coordinate real general\n99999999999999 3 0\n"),
               MemoryError);
}

TEST_F(LayoutFiles, AcoularXml) {
  EXPECT_EQ(layout_in("<MicArray>\n<!-- <pos x='9' y='9' z='9'/> -->\n<pos y='\t4' x='0' z='0'/>"
                      "<ring><pos x='2.5' y='-3' z='0'/></ring></MicArray>")
                .positions,
            points);
  EXPECT_TRUE(contains(refusal("<a>\n<pos x='1' z='0'/></a>"), "l:2: this <pos> has no y"));
  EXPECT_TRUE(contains(refusal("<a>\n<pos x='1,5' y='0' z='0'/></a>"), "l:2: x is \"1,5\""));
  EXPECT_TRUE(contains(refusal("<a>\n<pos x='1' y='0' z='0'/>\n<pos x="), "l:3: the XML is"));
  EXPECT_TRUE(contains(refusal("<html></html>"), "no elements"));
}

// At 45° N, 90° E on WGS84, east is −x, and up is halfway between y and z.
TEST_F(LayoutFiles, EarthCentredAxesBecomeEastNorthAndUp) {
  const double y = 4517590.878849;
  const double z = 4487348.408866;
  const std::string table =
      fmt::format("x,y,z,nx,ny,nz\n-10,{},{},0,1,1\n10,{},{},0,-1,1\n", y - 3, z + 3, y + 3, z - 3);
  const Layout layout = layout_in(table);
  EXPECT_TRUE(contains(remarks, "latitude 45.000000°, longitude 90.000000°"));
  expect_near(layout.positions[0], {10, 3 * std::numbers::sqrt2, 0}, 1e-8);
  expect_near(layout.orientations[0].normal, {0, 0, std::numbers::sqrt2}, 1e-9);
  expect_near(layout.orientations[1].normal, {0, std::numbers::sqrt2, 0}, 1e-9);
  EXPECT_EQ(layout_in(table, {.frame = Frame::local}).positions[0][1], y - 3);
  EXPECT_TRUE(contains(refusal(table + "0,0,0,0,0,1\n"), "line 4 is not near"));
  EXPECT_TRUE(contains(refusal("1 2 3\n", {.frame = Frame::earth}), "not Earth-centred"));
}

TEST_F(LayoutFiles, MapCoordinatesAreNotTakenForEarthCentred) {
  const std::string rows = "334000.5 6370000 20\n334010 6370000 20\n";
  EXPECT_TRUE(contains(refusal(rows), "map coordinates"));
  EXPECT_EQ(layout_in("Easting Northing Elevation\n" + rows).positions[1],
            (Vector3{334010, 6370000, 20}));
}

// At 45°, a degree of latitude is 111,131.78 m, and one of longitude is 78,846.84 m.
TEST_F(LayoutFiles, LatitudesAndLongitudesBecomeMetres) {
  const std::string table = "name,lon,lat,alt\nA,-0.0001,44.9999,-1\nB,0.0001,45.0001,1\n";
  expect_near(layout_in(table).positions[1], {7.884684, 11.113178, 1}, 1e-4);
  expect_near(layout_in(table, {"lon,lat"}).positions[1], {7.884684, 11.113178, 0}, 1e-4);
  EXPECT_TRUE(contains(refusal(table, {.frame = Frame::local}), "not lengths"));
}

TEST_F(LayoutFiles, RealFilesNeedNoOptions) {
  const std::string folder = data_folder() + "/arrays/";
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << folder << " is absent";
  const auto first_of = [&](const char* name, std::size_t count) {
    const Layout layout = antenna::read_layout(folder + name);
    EXPECT_EQ(layout.positions.size(), count) << name;
    EXPECT_THAT(layout.warnings, testing::IsEmpty());
    return layout.positions.front();
  };
  EXPECT_EQ(first_of("acoular_tub_vogel64.xml", 64), (Vector3{0.171669218, 0.017056542, 0}));
  EXPECT_EQ(first_of("mwa_128T_layout.csv", 128), (Vector3{-79.305, 6.8975, 1.259}));
  EXPECT_EQ(first_of("oskar_example_station_layout.txt", 2587), (Vector3{-9, -38.97114, 0}));
  EXPECT_EQ(first_of("ska_low_aa4_stations.txt", 512)[2], -17.965578);
  first_of("lofar_superterp_etrs.csv", 864);

  // The station is level, which a geocentric vertical would miss by 13 cm at its edge.
  const Layout station = antenna::read_layout(folder + "lofar_superterp_etrs.csv",
                                              {.where = {"STATION=CS002", "ANTENNA-TYPE=LBA"}});
  EXPECT_EQ(station.positions.size(), 96);
  for (const Vector3& position : station.positions) EXPECT_LT(std::abs(position[2]), 0.02);
}

}  // namespace
}  // namespace diatile::test
