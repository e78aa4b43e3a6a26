#include <cstring>
#include <map>
#include <nlohmann/json.hpp>

#include "antenna/files/npz.hpp"
#include "diatile/antenna/pattern.hpp"
#include "programs/files.hpp"

namespace diatile::test {
namespace {

using antenna::Coordinates;
using antenna::Pattern;
using PatternFiles = InScratchFolder;

std::uint32_t bitwise_crc(std::string_view bytes) {
  std::uint32_t crc = ~0U;
  for (const unsigned char byte : bytes) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ ((crc & 1U) * 0xEDB88320U);
  }
  return ~crc;
}

// Goes by the central directory, as unzip does, and checks each member's checksum.
std::map<std::string, std::string> unzipped(const std::string& zip) {
  const auto field = [&](std::uint64_t at, std::size_t bytes) {
    std::uint64_t value = 0;
    std::memcpy(&value, &zip.at(at), bytes);
    return value;
  };
  const std::size_t end = zip.size() - 22;
  EXPECT_EQ(field(end, 4), 0x06054b50);
  std::uint64_t at = field(end + 16, 4);
  if (at == 0xFFFFFFFF) at = field(field(end - 12, 8) + 48, 8);
  std::map<std::string, std::string> members;
  for (std::uint64_t left = field(end + 10, 2); left > 0; --left) {
    EXPECT_EQ(field(at, 4), 0x02014b50);
    const std::uint64_t extra = at + 46 + field(at + 28, 2);
    const bool is_64 = field(at + 24, 4) == 0xFFFFFFFF;
    const std::uint64_t size = is_64 ? field(extra + 4, 8) : field(at + 24, 4);
    const std::uint64_t local = is_64 ? field(extra + 20, 8) : field(at + 42, 4);
    EXPECT_EQ(field(local, 4), 0x04034b50);
    const std::string data =
        zip.substr(local + 30 + field(local + 26, 2) + field(local + 28, 2), size);
    EXPECT_EQ(field(at + 16, 4), bitwise_crc(data));
    members[zip.substr(at + 46, field(at + 28, 2))] = data;
    at = extra + field(at + 30, 2);
  }
  return members;
}

Pattern small_pattern() {
  const antenna::Layout layout{.positions = {{0, 0, 0}, {0.5, 0, 0}}, .source = "tw\xF6\n.csv"};
  return {antenna::Antenna(layout, {.frequency_hz = 343, .speed = 343, .weights = {1, {0, 2}}}),
          {Coordinates::uv, {0, 0.1}, {-1, 0, 1}},
          {},
          {{6, 8}, 0, {0.1, 1e-300}, {-NAN, NAN}, 1, -1},
          {}};
}

TEST_F(PatternFiles, NpzHoldsArraysAndSettings) {
  Pattern pattern = small_pattern();
  antenna::save_pattern("p.npz", pattern);
  auto members = unzipped(content_of("p.npz"));
  EXPECT_EQ(members.size(), 6);
  EXPECT_EQ(members["v.npy"], npy("<f8", "3,", bytes_of<double>({-1, 0, 1})));
  EXPECT_EQ(members["pattern.npy"], npy("<c16", "2, 3", bytes_of(pattern.field)));
  EXPECT_EQ(members["positions.npy"], npy("<f8", "2, 3", bytes_of<double>({0, 0, 0, 0.5, 0, 0})));
  EXPECT_EQ(members["weights.npy"], npy("<c16", "2,", bytes_of<Value>({1, {0, 2}})));

  std::string text = members["settings.npy"].substr(128);
  std::erase(text, '\0');
  EXPECT_TRUE(contains(members["settings.npy"], "'<U" + std::to_string(text.size()) + "'"));
  const auto settings = nlohmann::json::parse(text);
  EXPECT_EQ(settings["format_version"], 1);
  EXPECT_EQ(settings["wavelength"], 1);
  EXPECT_EQ(settings["element"], "isotropic");
  EXPECT_TRUE(settings["steer"].is_null());

  pattern = {antenna::Antenna(antenna::cylinder_layout(4, 1, 1, 1), {.wavelength = 1}),
             {Coordinates::azimuth_elevation, {5}, {6}, true},
             {},
             {1},
             {2}};
  antenna::save_pattern("p.NPZ", pattern);
  members = unzipped(content_of("p.NPZ"));
  EXPECT_EQ(members["cross.npy"], npy("<c16", "1,", bytes_of<Value>({2})));
  for (const std::string name : {"co", "azimuth_deg", "elevation_deg", "normals", "x_axes"}) {
    EXPECT_TRUE(members.contains(name + ".npy")) << name;
  }
}

TEST_F(PatternFiles, LargeArchivesTakeTheLongForm) {
  const std::vector<double> values{1, 2, 3};
  io::OutputFile file{io::OutputPath("a.npz")};
  detail::antenna::NpzWriter npz(file, 160);
  for (const char* name : {"near", "far"})
    npz.add(name, vector_view(Device::cpu(), values.data(), 3));
  npz.finish();
  file.close();
  io::OutputFile::commit(std::array{&file});
  EXPECT_TRUE(contains(content_of("a.npz"), "PK\6\6"));
  auto members = unzipped(content_of("a.npz"));
  EXPECT_EQ(members["near.npy"], npy("<f8", "3,", bytes_of(values)));
  EXPECT_EQ(members["far.npy"], members["near.npy"]);
}

TEST_F(PatternFiles, TextHasSettingsThenRows) {
  Pattern pattern = small_pattern();
  antenna::save_pattern("p.csv", pattern);
  const std::string text = content_of("p.csv");
  EXPECT_TRUE(text.starts_with("# format_version: 1\n"));
  EXPECT_TRUE(contains(text, "\n# layout: \"tw\\ufffd\\n.csv\"\n"));
  EXPECT_EQ(text.substr(text.find("\nu,")),
            "\nu,v,re,im,db\n0,-1,6,8,20\n0,0,0,0,-inf\n0,1,0.1,1e-300,-20\n0.1,-1,nan,nan,nan\n"
            "0.1,0,1,0,0\n0.1,1,-1,0,0\n");

  pattern.sampling = {Coordinates::theta_phi, {5, 7}, {6, 8}, true};
  pattern.field = {6, 1};
  pattern.cross = {{0, 8}, 0};
  antenna::save_pattern("p.tsv", pattern);
  EXPECT_TRUE(contains(content_of("p.tsv"),
                       "\ntheta_deg\tphi_deg\tco_re\tco_im\tcross_re\tcross_im\tdb\n"
                       "5\t6\t6\t0\t0\t8\t20\n7\t8\t1\t0\t0\t0\t0\n"));
}

TEST_F(PatternFiles, ASavedPatternReadsBackAsAnElement) {
  const antenna::Layout one{{{0, 0, 0}}};
  const antenna::Sampling sphere{Coordinates::theta_phi, antenna::evenly_spaced(0, 180, 19),
                                 antenna::evenly_spaced(0, 360, 25)};
  Context host;
  const auto pattern_with = [&](const antenna::Element& element) {
    return antenna::pattern(host, antenna::Antenna(one, {.wavelength = 1, .element = element}),
                            sphere);
  };
  const Pattern first = pattern_with(antenna::Element::dipole({1, 2, 3}));
  antenna::save_pattern("p.txt", first);
  const antenna::Element element = antenna::Element::named("p.txt");
  EXPECT_TRUE(element.warnings().empty());
  const Pattern second = pattern_with(element);
  for (std::size_t i = 0; i < first.field.size(); ++i) {
    ASSERT_LT(
        std::abs(second.field[i] - first.field[i]) + std::abs(second.cross[i] - first.cross[i]),
        1e-9)
        << i;
  }
}

TEST_F(PatternFiles, ARefusalLeavesNoFile) {
  Pattern pattern = small_pattern();
  EXPECT_TRUE(contains(refusal_of([&] { antenna::save_pattern("p.npy", pattern); }), "use .npz"));
  pattern.field.pop_back();
  EXPECT_TRUE(contains(refusal_of([&] { antenna::save_pattern("p.csv", pattern); }), "5 values"));
  EXPECT_EQ(listing(), "");
}

}  // namespace
}  // namespace diatile::test
