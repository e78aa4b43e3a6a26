// Reading and saving weights.
#include "diatile/antenna/layout.hpp"
#include "programs/files.hpp"

namespace diatile::test {
namespace {

class WeightsFiles : public InScratchFolder {
 protected:
  std::vector<Value> weights_in(std::string_view content, Index count = 2) {
    put("w", content);
    const antenna::WeightsFile file = antenna::read_weights("w", count);
    warnings.clear();
    for (const std::string& line : file.warnings) warnings += line + "\n";
    return file.weights;
  }
};

TEST_F(WeightsFiles, HeadersSayWhatTheColumnsAre) {
  for (const std::string& content : std::vector<std::string>{
           "1\n-0.1j\n", "1+0j, -0.1i\n", "A 1\nB -0.1j\n", "im,re\n0,1\n-0.1,0\n",
           "# Real Imag\n1 0\n0 -0.1\n", "w_re;w_im\n1;0\n0;-0,1\n", "amp,phase\n1,0\n0.1,-90\n",
           "Magnitude,Phase (deg)\n1,360\n0.1,270\n", "Gain [dB],phase_deg\n0,0\n-20,-90\n",
           "amplitude_db,phase_rad\n0,0\n-20,-1.5707963267948966\n",
           "id,x,y,z,weight\nA,0,0,0,1\nB,1,0,0,(0-0.1j)\n",
           "n,x,phase,weight\n1,5,0,1\n2,6,90,-0.1\n",
           npy("<c16", "2,", bytes_of<Value>({1, {0, -0.1}}))}) {
    const std::vector<Value> weights = weights_in(content);
    ASSERT_EQ(weights.size(), 2);
    EXPECT_LT(std::abs(weights[0] - 1.0) + std::abs(weights[1] - Value(0, -0.1)), 1e-15) << content;
    EXPECT_EQ(warnings, "") << content;
  }
  EXPECT_EQ(weights_in("phase\n180\n90\n"), (std::vector<Value>{-1, {0, 1}}));
  EXPECT_EQ(weights_in("dB\n0\n20\n"), (std::vector<Value>{1, 10}));
}

TEST_F(WeightsFiles, AGridIsFlattenedRowByRow) {
  const std::vector<Value> expected{1, 2, 3, 4, 5, 6};
  EXPECT_EQ(weights_in(npy("<f4", "2, 3", bytes_of<float>({1, 4, 2, 5, 3, 6}), true), 6), expected);
  EXPECT_EQ(weights_in(npy("<i4", "3, 2", bytes_of<int>({1, 2, 3, 4, 5, 6})), 6), expected);
  EXPECT_EQ(weights_in("1 2 3\n4 5 6\n", 6), expected);
}

TEST_F(WeightsFiles, DoubtsAreWarnings) {
  EXPECT_EQ(weights_in("1 0\n0.5 90\n"), (std::vector<Value>{1, {0, 0.5}}));
  EXPECT_TRUE(contains(warnings, "read as amplitude and phase in degrees"));
  EXPECT_TRUE(contains(warnings, "re,im"));
  for (const Refusal& table :
       std::vector<Refusal>{{"amp,phase\n1,0\n1,3.14\n", "phase_rad"},
                            {"gain\n0\n-3\n", "not read as dB"},
                            {"amp,shift\n1,0\n1,90\n", R"(column 2 ("shift") is ignored)"},
                            {"Element weights\n1 0\n1 90\n", "if this line is a title"},
                            {"power\n1\n2\n", "is read as the weights"}}) {
    weights_in(table.content);
    EXPECT_TRUE(contains(warnings, table.message));
  }
}

TEST_F(WeightsFiles, WhatCouldBeMisreadIsRefused) {
  for (const Refusal& table : std::vector<Refusal>{
           {"1\n2\n3\n", "w: it holds 3 weights, but the layout has 4 elements"},
           {"re,im\n1,0\n", "it holds 1 weight, but"},
           {"1 0\n1 90\n", "it holds 2×2 numbers"},
           {"1\nnan\n1\n1\n", "w:2: column 1 holds \"nan\", but must be finite"},
           {"1 .5\n2 .7\n3 .7\n4 .5\n", "counts the rows"},
           {"1 2 3\n1 2 3\n1 2 3\n1 2 3\n", "not clear which columns"},
           {"x,y\n1,2\n", "not clear which columns"},
           {"re,phase\n1,2\n", "not clear which columns"},
           {"amp_h,amp_v\n1,2\n", "not clear which columns"},
           {"attenuation_db\n3\n", "not clear which columns"},
           {"amp,phase\n1j,0\n1,0\n1,0\n1,0\n", "must be real"},
           {"amplitude_db\n0\n0\n9999\n0\n", "w:4:"},
           {npy("<f4", "4,", bytes_of<float>({1, 1, std::nanf(""), 1})), "entry 3"},
           {npy("<f4", "1, 2, 2", bytes_of<float>({1, 1, 1, 1})), "one axis"}}) {
    EXPECT_TRUE(contains(refusal_of([&] { weights_in(table.content, 4); }), table.message));
  }
}

TEST_F(WeightsFiles, SavedWeightsAreReadBackExactly) {
  for (const antenna::Layout& layout :
       {antenna::line_layout(1, 1), antenna::line_layout(2, 0.1),
        antenna::spiral_layout(7, 1.0 / 3), antenna::cylinder_layout(3, 2, 1, 0.7)}) {
    const Index count = std::ssize(layout.positions);
    std::vector<Value> weights(count);
    for (Index m = 0; m < count; ++m) weights[m] = std::polar(std::pow(3.0, -99.0 * m), 1.0 + m);
    if (count > 2) weights[2] = 0;
    for (const std::string name : {"w.npy", "w.mtx", "w.csv", "w.tsv", "w.txt"}) {
      antenna::save_weights(name, layout, weights);
      const antenna::WeightsFile file = antenna::read_weights(name, count);
      EXPECT_EQ(file.weights, weights) << name;
      EXPECT_EQ(file.warnings.size(), 0) << name;
      if (name == "w.npy" || name == "w.mtx") continue;
      const antenna::Layout again = antenna::read_layout(name);
      EXPECT_EQ(again.positions, layout.positions) << name;
      EXPECT_EQ(again.orientations, layout.orientations) << name;
      EXPECT_EQ(again.warnings.size(), 0) << name;
    }
    EXPECT_EQ(load("w.npy").shape(), Extents{count});
  }
}

TEST_F(WeightsFiles, TextNumbersThePhasesOfAShifter) {
  const std::vector<Value> weights{2, {0, -0.5}, {-1, -0.0}};
  const antenna::Layout layout = antenna::line_layout(3, 0.5);
  antenna::save_weights("w.csv", layout, weights, 2);
  EXPECT_EQ(content_of("w.csv"),
            "x,y,z,re,im,amplitude,phase_deg,state\n-0.5,0,0,2,0,2,0,0\n0,0,0,0,-0.5,0.5,270,3\n"
            "0.5,0,0,-1,-0,1,180,2\n");
  antenna::save_weights("w.txt", layout, weights, 2);
  for (const char* name : {"w.csv", "w.txt"}) {
    EXPECT_EQ(antenna::read_weights(name, 3).weights, weights);
    EXPECT_EQ(antenna::read_weights(name, 3).warnings.size(), 0);
    EXPECT_EQ(antenna::read_layout(name).positions, layout.positions);
  }
}

TEST_F(WeightsFiles, WhatCannotBeSavedLeavesTheOldFile) {
  put("w.csv", "old");
  const auto refusal = [](const char* name, const std::vector<Value>& weights, int bits = 0) {
    return refusal_of(
        [&] { antenna::save_weights(name, antenna::line_layout(2, 1), weights, bits); });
  };
  EXPECT_TRUE(contains(refusal("w.csv", {1}), "has 2 elements, and there is 1 weight"));
  EXPECT_TRUE(contains(refusal("w.csv", {1, std::nan("")}), "weights must be finite"));
  EXPECT_TRUE(contains(refusal("w.csv", {1, {0, 1}}, 1), "90°, which 1 phase bit cannot give"));
  EXPECT_TRUE(contains(refusal("w.csv", {1, 1}, 33), "the phase bits are 33"));
  EXPECT_TRUE(contains(refusal("w.xlsx", {1, 1}), "the extension picks the format"));
  EXPECT_EQ(listing(), "w.csv");
  EXPECT_EQ(content_of("w.csv"), "old");
}

}  // namespace
}  // namespace diatile::test
