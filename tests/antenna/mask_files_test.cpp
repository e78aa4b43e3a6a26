// Reading masks.
#include <limits>

#include "diatile/antenna/mask.hpp"
#include "programs/files.hpp"

namespace diatile::test {
namespace {

using antenna::MaskAxis;

class MaskFiles : public InScratchFolder {
 protected:
  static antenna::Mask mask_in(std::string_view content) {
    put("m.json", content);
    return antenna::read_mask("m.json");
  }

  static antenna::MaskRegion region_with(const std::string& keys) {
    return mask_in(R"({"regions": [{)" + keys + "}]}").regions.at(0);
  }

  static void expect_range(const antenna::MaskRange& range, MaskAxis axis, double low,
                           double high) {
    EXPECT_EQ(std::tuple(range.axis, range.low, range.high), std::tuple(axis, low, high));
  }
};

TEST_F(MaskFiles, EveryKeyOfARegionIsRead) {
  const antenna::MaskRegion beam = region_with(
      R"("name": "top", "u": [-0.3, 0.25], "v": 0, "lower_db": -0.5, "upper_db": 1,
         "shape": {"along": "elevation", "at": [0, 10], "level_db": [0, -6]})");
  EXPECT_EQ(beam.name, "top");
  ASSERT_EQ(beam.ranges.size(), 2);
  expect_range(beam.ranges[0], MaskAxis::u, -0.3, 0.25);
  expect_range(beam.ranges[1], MaskAxis::v, 0, 0);
  EXPECT_EQ(beam.lower_db, -0.5);
  EXPECT_EQ(beam.upper_db, 1);
  EXPECT_FALSE(beam.relative_db || beam.centre);
  EXPECT_EQ(beam.shape.value().along, MaskAxis::elevation);
  EXPECT_EQ(beam.shape.value().at, (std::vector<double>{0, 10}));
  EXPECT_EQ(beam.shape.value().level_db, (std::vector<double>{0, -6}));

  const antenna::MaskRegion ring =
      region_with(R"("radius": [0.1, null], "centre": {"u": 0.2, "v": -0.1}, "relative_db": -20)");
  expect_range(ring.ranges.at(0), MaskAxis::radius, 0.1, std::numeric_limits<double>::infinity());
  EXPECT_EQ(std::get<antenna::Cosines>(ring.centre.value()).v, -0.1);
  EXPECT_EQ(ring.relative_db, -20);

  for (const auto& [key, axis] :
       std::vector<std::pair<std::string, MaskAxis>>{{"theta", MaskAxis::theta},
                                                     {"phi", MaskAxis::phi},
                                                     {"azimuth", MaskAxis::phi},
                                                     {"elevation", MaskAxis::elevation},
                                                     {"angle", MaskAxis::angle}}) {
    expect_range(region_with('"' + key + R"(": [5, 20], "upper_db": 0)").ranges.at(0), axis, 5, 20);
  }
}

TEST_F(MaskFiles, NullsAreInAnyCoordinates) {
  const antenna::Mask mask = antenna::parse_mask(
      R"({"version": 1, "nulls": [{"theta": 30, "phi": 45}, {"azimuth": 10, "elevation": 20},
                                  {"theta": -15}, {"u": 0.5}]})");
  ASSERT_EQ(mask.nulls.size(), 4);
  EXPECT_EQ(std::get<antenna::Angles>(mask.nulls[0]), (antenna::Angles{30, 45}));
  EXPECT_EQ(std::get<antenna::Angles>(mask.nulls[1]), (antenna::Angles{70, 10}));
  EXPECT_EQ(std::get<antenna::Angles>(mask.nulls[2]), (antenna::Angles{-15, 0}));
  const auto [u, v] = std::get<antenna::Cosines>(mask.nulls[3]);
  EXPECT_EQ(std::pair(u, v), std::pair(0.5, 0.0));
  EXPECT_EQ(mask.source, "the mask");
  EXPECT_EQ(mask_in(R"({"nulls": {"u": 0.5}})").nulls.size(), 1);
}

TEST_F(MaskFiles, ACosecantFindsItsAxis) {
  for (const auto& [keys, axis] : std::vector<std::pair<std::string, MaskAxis>>{
           {R"("u": [0.1, 0.7], "shape": "cosecant")", MaskAxis::u},
           {R"("u": [-0.1, 0.1], "v": [-0.7, -0.1], "shape": "cosecant")", MaskAxis::v},
           {R"("elevation": [5, 40], "phi": [10, 20], "shape": "cosecant")", MaskAxis::elevation},
           {R"("u": [0.1, 0.7], "v": [0.1, 0.2], "shape": {"along": "v", "cosecant": true})",
            MaskAxis::v}}) {
    const antenna::MaskShape shape = region_with(keys + R"(, "lower_db": -1)").shape.value();
    EXPECT_EQ(shape.along, axis) << keys;
    EXPECT_TRUE(shape.at.empty());
  }
}

TEST_F(MaskFiles, TextIsReadAsPeopleSaveIt) {
  const std::string plain = R"({"regions": [{"name": "a #1 // \"/*", "upper_db": -30}]})";
  std::string wide = "\xFF\xFE";
  for (const char c : plain + "\r\n") wide += {c, '\0'};
  for (const std::string& content :
       {plain, wide, "\xEF\xBB\xBF" + plain, "# \"a\r% b\r// c\r" + plain + " # d\r",
        "/* a\n # b */" + plain + "/* c */ // d", "```json\n" + plain + "\n```\n"}) {
    const antenna::MaskRegion region = mask_in(content).regions.at(0);
    EXPECT_EQ(region.name, "a #1 // \"/*") << content;
    EXPECT_EQ(region.upper_db, -30) << content;
  }
}

TEST_F(MaskFiles, AFaultOfTheFileIsNamed) {
  for (const Refusal& file : std::vector<Refusal>{
           {"# nothing\n", "m.json: it is empty"},
           {"{}", "m.json: it has no regions and no nulls"},
           {"[1]", "m.json is [1], but must be an object"},
           {"# a\r\n{\"nulls\": [\r\n{\"u\": 1},\r\n]}", "m.json:4: this is not JSON"},
           {R"({"nulls": [{"u": 1},]})", "remove the comma"},
           {"{'nulls': []}", "use double quotes"},
           {R"({"nulls": [{"u": −1}]})", "plain quotes and minus signs"},
           {R"({"regions": [{"u": [0, Infinity]}]})", "Infinity\": invalid literal; numbers must"},
           {R"({"nulls": [{"u": 1e999}]})", "number overflow"},
           {"{\"nulls\": [\n\n", "m.json:1: this is not JSON"},
           {R"({"nulls": {"u": 1}} {})", "expected end of input"},
           {"{\n/* a\n}", "m.json:2: this comment has no */"},
           {std::string(100'000, '['), "nested too deeply"},
           {"{\"nulls\": [{\"u\": 1},\n{\"u\": 1, \"u\": 0}]}", "m.json:2: \"u\" is given twice"},
           {npy("<f4", "1,", bytes_of<float>({1})), "this is a .npy file, not JSON"},
           {R"({"version": 2, "beams": []})", "version is 2, but must be 1"},
           {R"({"region": []})", "there is no key \"region\"; did you mean regions?"},
           {R"({"regions": 3})", "regions is 3, but must be a list"},
           {R"({"regions": [{"upper_db": 0}, 3]})", "region 2 is 3, but must be an object"},
           {R"({"nulls": [[30, 45]]})", "null 1 is [30,45], but must be an object"},
           {R"({"nulls": [{"theta": 1, "u": 0}]})", "must be theta and phi, or u and v"},
           {R"({"nulls": [{"phi": 1}]})", "must be theta and phi, or u and v"},
           {R"({"nulls": [{"elevation": 91}]})", "an elevation within ±90°"}}) {
    EXPECT_TRUE(contains(refusal_of([&] { mask_in(file.content); }), file.message));
  }
}

TEST_F(MaskFiles, AFaultOfARegionIsNamed) {
  for (const Refusal& region : std::vector<Refusal>{
           {R"("uper_db": 0)",
            R"(m.json: region 1: there is no key "uper_db"; did you mean upper)"},
           {R"("name": "top", "center": 0)", R"("top": there is no key "center"; did you mean)"},
           {R"("level": 0)", "the keys are name, u, v,"},
           {R"("name": 5)", "name is 5, but must be text"},
           {R"("name": "a\nb")", "must be one line of text"},
           {R"("upper_db": "-30")", "must be a number, without quotes"},
           {R"("upper_db": null)", "upper_db is null, but must be a number"},
           {R"("u": [0, 1, 2])", "u is [0,1,2], but must be one number or [low, high]"},
           {R"("u": [null, 1])", "where high may be null"},
           {R"("phi": 0, "azimuth": 0)", "both phi and azimuth"},
           {R"("centre": {"thetta": 0})", R"(centre: there is no key "thetta")"},
           {R"("shape": "flat")", R"(shape is "flat", but must be "cosecant", )"},
           {R"("shape": {"along": "u", "cosecant": false})", "but must be \"cosecant\""},
           {R"("shape": {"along": "u", "at": [], "level_db": []})", "at is [], but must be a list"},
           {R"("shape": {"along": "x", "cosecant": true})", "along is \"x\", but must be u, v,"},
           {R"("u": [0.1, 1], "v": [0.1, 1], "shape": "cosecant")", "its axis is not evident"},
           {R"("u": [0, 1])", "m.json: region 1 has no level"},
           {R"("u": [1, 0], "upper_db": 0)", "u runs from 1 to 0, but must rise"},
           {R"("u": [0, 1], "lower_db": 0, "shape": "cosecant")", "does not reach 0"},
           {R"("lower_db": 0, "upper_db": -1)", "must be below upper_db"}}) {
    EXPECT_TRUE(contains(refusal_of([&] { region_with(region.content); }), region.message));
  }
}

}  // namespace
}  // namespace diatile::test
