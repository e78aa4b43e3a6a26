#include "files.hpp"
#include "io/matrix_file.hpp"

namespace diatile::test {
namespace {

using namespace std::complex_literals;
using MatrixMarket = InScratchFolder;

std::string mtx(const std::string& rest) { return "%%MatrixMarket matrix " + rest; }

TEST_F(MatrixMarket, ReadsEveryKindOfHeader) {
  const Table general{{1, 3, 5}, {2, 4, 6}};
  const Table symmetric{{1, 2}, {2, 3}};
  const Table skew{{0, -1, -2}, {1, 0, -3}, {2, 3, 0}};
  std::vector<std::pair<std::string, Table>> cases{
      {"array complex general\n1 2\n1 2\n3 -4\n", {{1.0 + 2i, 3.0 - 4i}}},
      {"array complex symmetric\n2 2\n1 1\n2 3\n4 0\n", {{1.0 + 1i, 2.0 + 3i}, {2.0 + 3i, 4}}},
      {"array complex hermitian\n2 2\n1 0\n2 3\n4 0\n", {{1, 2.0 - 3i}, {2.0 + 3i, 4}}},
      {"array complex skew-symmetric\n2 2\n2 3\n", {{0, -2.0 - 3i}, {2.0 + 3i, 0}}},
      {"coordinate complex general\n1 2 1\n1 2 3 -4\n", {{0, 3.0 - 4i}}},
      {"coordinate complex symmetric\n2 2 1\n2 1 2 3\n", {{0, 2.0 + 3i}, {2.0 + 3i, 0}}},
      {"coordinate complex hermitian\n2 2 1\n2 1 2 3\n", {{0, 2.0 - 3i}, {2.0 + 3i, 0}}},
      {"coordinate complex hermitian\n2 2 1\n1 2 2 3\n", {{0, 2.0 + 3i}, {2.0 - 3i, 0}}},
      {"coordinate complex skew-symmetric\n2 2 1\n2 1 2 3\n", {{0, -2.0 - 3i}, {2.0 + 3i, 0}}},
      {"coordinate pattern general\n2 2 1\n1 2\n", {{0, 1}, {0, 0}}},
      {"coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n", {{1, 1}, {1, 0}}},
      {"coordinate pattern hermitian\n2 2 1\n2 1\n", {{0, 1}, {1, 0}}},
      {"coordinate pattern skew-symmetric\n2 2 1\n2 1\n", {{0, -1}, {1, 0}}},
      {"coordinate real general\n1 2 0\n", {{0, 0}}},
      {"array real skew-symmetric\n1 1\n", {{0}}},
      {"array real general\n0 3\n", {}},
  };
  for (const std::string field : {"real", "integer"}) {
    const std::string array = "array " + field;
    const std::string coordinate = "coordinate " + field;
    cases.insert(cases.end(),
                 {{array + " general\n2 3\n1\n2\n3\n4\n5\n6\n", general},
                  {array + " symmetric\n2 2\n1\n2\n3\n", symmetric},
                  {array + " hermitian\n2 2\n1\n2\n3\n", symmetric},
                  {array + " skew-symmetric\n3 3\n1\n2\n3\n", skew},
                  {coordinate + " general\n2 3 2\n2 3 6\n1 2 -3\n", {{0, -3, 0}, {0, 0, 6}}},
                  {coordinate + " symmetric\n2 2 3\n2 2 3\n1 1 1\n2 1 2\n", symmetric},
                  {coordinate + " hermitian\n2 2 3\n2 2 3\n1 1 1\n1 2 2\n", symmetric},
                  {coordinate + " skew-symmetric\n3 3 3\n2 1 1\n3 1 2\n3 2 3\n", skew}});
  }
  for (const auto& [text, expected] : cases) {
    EXPECT_EQ(read("t.mtx", mtx(text)), expected) << text;
    EXPECT_EQ(warnings, "") << text;
  }
}

TEST_F(MatrixMarket, ToleratesHowProgramsSpellIt) {
  EXPECT_EQ(read("no-extension",
                 "\xEF\xBB\xBF\r\n%%matrixmarket MATRIX Coordinate Double General\r\n% note\r\n\r\n"
                 "  1\t\t2  2\r\n% more\r\n1 1 1D-1\r\n\r\n\t1.0e+00 2 +2"),
            (Table{{0.1, 2}}));
}

TEST_F(MatrixMarket, KeepsIntegersExact) {
  put("t", mtx("array integer general\n1 1\n9007199254740993\n"));
  EXPECT_EQ(load("t").data<std::int64_t>()[0], 9007199254740993);
  put("t", mtx("array unsigned-integer general\n1 1\n18446744073709551615\n"));
  EXPECT_EQ(load("t").data<std::uint64_t>()[0], UINT64_MAX);
  expect_refusals(
      "t", {{mtx("array unsigned-integer general\n1 1\n-1\n"), "is not an unsigned 64-bit"},
            {mtx("array unsigned-integer skew-symmetric\n2 2\n1\n"), "cannot be skew-symmetric"},
            {mtx("coordinate unsigned-integer general\n1 1 2\n1 1 18446744073709551615\n1 1 1\n"),
             "t:4: the sum of repeated entries does not fit"}});
}

TEST_F(MatrixMarket, AddsUpRepeatedEntriesAndSaysSo) {
  EXPECT_EQ(read("t", mtx("coordinate real symmetric\n2 2 3\n2 1 1\n1 1 5\n2 1 2\n")),
            (Table{{5, 3}, {3, 0}}));
  EXPECT_TRUE(contains(warnings, "t:5: row 2, column 1 is listed again"));
}

TEST_F(MatrixMarket, WarnsOfAHermitianDiagonalThatIsNotReal) {
  EXPECT_EQ(read("t", mtx("array complex hermitian\n1 1\n1 2\n")), (Table{{1.0 + 2i}}));
  EXPECT_TRUE(contains(warnings, "t:3: the header says hermitian"));
}

TEST_F(MatrixMarket, NamesTheLineAndCauseOfAFault) {
  const std::string real = mtx("coordinate real general\n");
  const std::string integer = mtx("coordinate integer skew-symmetric\n");
  expect_refusals(
      "t.mtx",
      {{"2 2 1\n1 1 5\n", "t.mtx:1: a Matrix Market file starts with"},
       {mtx("coordinate real\n"), "t.mtx:1: four words"},
       {mtx("coordinate real triangular\n"), "\"triangular\" where general or symmetric"},
       {"%%MatrixMarket vector array real general\n", "\"vector\" where matrix belongs"},
       {mtx("array pattern general\n1 1\n"), "needs the coordinate format"},
       {real, "ends before the line that gives the size"},
       {real + "2 2\n", "t.mtx:2: expected the counts of rows, columns and entries"},
       {real + "2 -2 0\n", "t.mtx:2: expected the counts"},
       {real + "2 2 2\n1 1 5\n", "t.mtx:2: the header promises 2 entries"},
       {real + "2 2 2\n1 1 5\n\n\n", "promises 2 entries, but the file ends after 1"},
       {real + "2 2 1\n1 1 5\n2 2 6\n", "t.mtx:4: the header promises 1 entry, but there are more"},
       {real + "2 2 1\n0 1 5\n", "t.mtx:3: the row is \"0\", but must be from 1 to 2"},
       {real + "2 2 1\n1 3 5\n", "t.mtx:3: the column is \"3\""},
       {real + "2 2 1\n1.5 1 5\n", "the row is \"1.5\""},
       {real + "2 2 1\n1 1\n", "t.mtx:3: by the header, each entry is a line of 3 numbers"},
       {real + "2 2 1\n1 1 5 6\n", "each entry is a line of 3 numbers"},
       {real + "2 2 1\n1 1 five\n", "t.mtx:3: the entry holds \"five\""},
       {real + "2 2 1\n1 1 1,5\n", "with a decimal point"},
       {mtx("array real general\n3000000000 3000000000\n1\n"), "promises 9000000000000000000"},
       {mtx("array real symmetric\n2 3\n"), "must be square"},
       {mtx("coordinate real symmetric\n2 2 2\n2 1 5\n1 2 5\n"),
        "t.mtx:4: row 1, column 2 and its"},
       {integer + "2 2 1\n1 1 5\n", "t.mtx:3: the diagonal of a skew-symmetric matrix"},
       {integer + "2 2 1\n2 1 1.5\n", "\"1.5\" is not a signed 64-bit integer"},
       {integer + "2 2 1\n2 1 -9223372036854775808\n", "the negative of"},
       {integer + "2 2 2\n2 1 9223372036854775807\n2 1 1\n", "t.mtx:4: the sum of repeated"}});
}

TEST_F(MatrixMarket, ReadsAHugeDiagonalWithoutFillingIn) {
  const std::string start = mtx("coordinate real general\n2000000 2000000 3\n1 1 5\n7 8 0\n");
  put("t", start + "2000000 2000000 6\n");
  const Array diagonal = io::open_matrix("t", {})->load_diagonal();
  ASSERT_EQ(diagonal.shape(), (Extents{2'000'000}));
  EXPECT_EQ(diagonal.data<double>()[0], 5);
  EXPECT_EQ(diagonal.data<double>()[6], 0);
  EXPECT_EQ(diagonal.data<double>()[1'999'999], 6);

  put("t", start + "9 4 1e-300\n");
  EXPECT_EQ(refusal_of([] { return io::open_matrix("t", {})->load_diagonal(); }),
            "t:5: the matrix must be diagonal, but row 9, column 4 is not zero");
}

}  // namespace
}  // namespace diatile::test
