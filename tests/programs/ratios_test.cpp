// What ratios computes from files. Most divisors are powers of two, so results are exact.
#include <nlohmann/json.hpp>

#include "program.hpp"

namespace diatile::test {
namespace {

using namespace std::complex_literals;

class RatiosProgram : public WithProgram {
 protected:
  RatiosProgram() { put("a.csv", "2,6,1\n3,4,2\n-5,1,-8\n"); }

  static constexpr const char* lower = "1 6 1\n1.5 1 2\n-2.5 0.25 1\n";
  static constexpr const char* lower_transposed = "1 1.5 -2.5\n6 1 0.25\n1 2 1\n";
};

TEST_F(RatiosProgram, DividesTheChosenTriangleAndCopiesTheRest) {
  EXPECT_EQ(printed("ratios a.csv"), lower);
  EXPECT_EQ(printed("ratios a.csv --triangle lower"), lower);
  EXPECT_EQ(printed("ratios a.csv --triangle upper"), "1 1.5 -0.125\n3 1 -0.25\n-5 1 1\n");
  EXPECT_EQ(printed("ratios a.csv --triangle both"), "1 1.5 -0.125\n1.5 1 -0.25\n-2.5 0.25 1\n");
  expect_failure("ratios a.csv --triangle full", 2, "must be lower, upper or both");
}

TEST_F(RatiosProgram, TakesAnyShape) {
  put("wide", "2 6 1\n3 4 2");
  EXPECT_EQ(printed("ratios wide"), "1 6 1\n1.5 1 2\n");
  expect_failure("ratios wide --triangle both", 2, "(wide, 2×3) has no diagonal entry in column 3");
  put("v.npy", npy("<f4", "3,", bytes_of<float>({4, 2, 1})));
  EXPECT_EQ(printed("ratios v.npy"), "1\n0.5\n0.25\n");
  put("empty.npy", npy("<f4", "2, 3, 0", ""));
  EXPECT_EQ(result_of("ratios empty.npy").shape(), (Extents{2, 3, 0}));
  put("scalar.npy", npy("<f4", "", bytes_of<float>({1})));
  expect_failure("ratios scalar.npy", 2, "scalar.npy: A must be a matrix");

  put("b.npy", npy("<f4", "2, 2, 1", bytes_of<float>({2, -4, 3, 1}), true));
  printed("ratios b.npy -o l.npy --transposed lt.npy");
  const std::string values = bytes_of<float>({1, 1.5, 1, -0.25});
  EXPECT_EQ(content_of("l.npy"), npy("<f4", "2, 2, 1", values));
  EXPECT_EQ(content_of("lt.npy"), npy("<f4", "2, 1, 2", values));
  expect_failure("ratios b.npy --transposed lt.csv", 2, "lt.csv: this format holds one matrix");
}

TEST_F(RatiosProgram, TypesArePromotedAsInGram) {
  put("i.npy", npy("<i2", "2, 1", bytes_of<std::int16_t>({3, 1})));
  EXPECT_EQ(printed("ratios i.npy"), "1\n0.3333333333333333\n");
  EXPECT_EQ(printed("ratios i.npy --dtype f32"), "1\n0.33333334\n");
  put("h.npy", npy("<f2", "1, 1", bytes_of<std::uint16_t>({0x4000})));
  EXPECT_EQ(result_of("ratios h.npy").dtype(), f32);
  put("z", "2j\n4+2j");
  EXPECT_EQ(table_of(result_of("ratios z --transposed zt.npy")), (Table{{1}, {1.0 - 2i}}));
  EXPECT_EQ(table_of(load("zt.npy")), (Table{{1, 1.0 - 2i}}));
  put("steep", "1e-300\n1e300");
  EXPECT_TRUE(contains(shell("diatile ratios steep").err, "(row 2, column 1 is inf)"));
}

TEST_F(RatiosProgram, WritesTheTransposeBesideTheResult) {
  put("l.txt", "old");
  EXPECT_TRUE(contains(printed("ratios a.csv -o l.txt --transposed lt.txt"),
                       "written to l.txt and lt.txt"));
  EXPECT_EQ(content_of("l.txt"), lower);
  EXPECT_EQ(content_of("lt.txt"), lower_transposed);
  EXPECT_EQ(listing(), "a.csv l.txt lt.txt");
  EXPECT_EQ(printed("ratios a.csv --transposed lt.txt"), lower);
  EXPECT_EQ(printed("ratios a.csv -o /dev/null --transposed -"), lower_transposed);

  const auto report = nlohmann::json::parse(printed("ratios a.csv --transposed a.csv --json"));
  EXPECT_EQ(content_of("a.csv"), "1,1.5,-2.5\n6,1,0.25\n1,2,1\n");
  EXPECT_EQ(report.at("output").dump(), "null");
  EXPECT_EQ(report.at("transposed").dump(), "\"a.csv\"");
}

TEST_F(RatiosProgram, OneFileForBothIsRefusedHoweverItIsSpelled) {
  ASSERT_EQ(shell("ln -s l.txt link.txt; ln -s . here").status, 0);
  for (const std::string outputs :
       {"-o l.txt --transposed l.txt", "-o l.txt --transposed here/l.txt",
        "-o link.txt --transposed ./l.txt", "--transposed /dev/stdout",
        "-o a.csv --transposed /dev/fd/3 3>>a.csv"}) {
    expect_failure("ratios absent " + outputs, 2, "give -o and --transposed different files");
  }
  expect_failure("ratios a.csv --json --transposed -", 2, "give --transposed a file");
  EXPECT_EQ(listing(), "a.csv here link.txt");
}

TEST_F(RatiosProgram, IfOneOutputFailsNeitherIsWritten) {
  put("l.txt", "old");
  expect_failure("ratios a.csv -o l.txt --transposed /dev/full", 3, "No space");
  expect_failure("ratios a.csv -o /dev/full --transposed l.txt", 3, "No space");
  // As text the ones take 6 kB, which the limit allows, and as .npy 24 kB.
  const std::string limited = "ulimit -f 16; diatile ratios ones.npy --transposed lt.npy";
  put("ones.npy", npy("|u1", "3000, 1", std::string(3000, 1)));
  EXPECT_TRUE(contains(shell(limited + " -o l.txt").err, "lt.npy: cannot be written"));
  EXPECT_EQ(shell(limited).out, "");
  EXPECT_EQ(content_of("l.txt"), "old");
  EXPECT_EQ(listing(), "a.csv l.txt ones.npy");
}

TEST_F(RatiosProgram, AZeroOnTheDiagonalIsNamedAndNothingIsWritten) {
  put("a.csv", "1,0,0\n0,-0.0,0\n0,0,0\n");
  put("l.txt", "old");
  expect_failure("ratios a.csv -o l.txt --transposed lt.txt", 1,
                 "A (a.csv, 3×3) has a zero on its diagonal, at row 2, column 2; nothing was");
  expect_failure("ratios a.csv", 1, "at row 2, column 2");

  std::string ones(2UL * 3 * 2 * 2, 1);
  ones[3 * 4 + 3] = ones[5UL * 4] = 0;
  put("b.npy", npy("|u1", "2, 3, 2, 2", ones));
  const Finished finished = shell("diatile ratios b.npy -o l.npy --json");
  EXPECT_EQ(finished.status, 1);
  EXPECT_TRUE(contains(finished.err, "at matrix 2, 1, row 2, column 2"));
  const auto report = nlohmann::json::parse(finished.out);
  EXPECT_EQ(report.at("entry").dump(), "[1,0,1,1]");
  EXPECT_EQ(report.at("output").dump(), "null");
  EXPECT_EQ(content_of("l.txt"), "old");
  EXPECT_EQ(listing(), "a.csv b.npy l.txt");
}

}  // namespace
}  // namespace diatile::test
