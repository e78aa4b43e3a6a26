#include <cmath>

#include "files.hpp"

namespace diatile::test {
namespace {

using namespace std::string_literals;
using namespace std::complex_literals;
using Delimited = InScratchFolder;

const Table sample{{1.5, -2}, {0.25, 4000}};

TEST_F(Delimited, IntegersThatF64WouldRoundAreKeptOrWarnedOf) {
  put("t", "id,n\n+9007199254740993,−2\n\n-9223372036854775808,\"007\"\n");
  const Array whole = load("t");
  ASSERT_EQ(whole.shape(), (Extents{2, 2}));
  EXPECT_EQ(std::vector(whole.data<Index>(), whole.data<Index>() + 4),
            (std::vector<Index>{9007199254740993, -2, INT64_MIN, 7}));
  put("t", "0. 18446744073709551615.00");
  EXPECT_EQ(load("t").data<std::uint64_t>()[1], UINT64_MAX);
  put("t", "9007199254740992 -09007199254740994 9.007199254740993e15 inf");
  EXPECT_EQ(load("t").dtype(), f64);
  EXPECT_EQ(warnings, "");
  for (const char* text : {"0.5\n9007199254740993", "-1\n18446744073709551615",
                           "1\n18446744073709551617", "1\n-9223372036854775809"}) {
    put("t", text);
    EXPECT_EQ(load("t").dtype(), f64) << text;
    EXPECT_TRUE(contains(warnings, "t:2: the integer")) << text;
  }
}

TEST_F(Delimited, ReadsOneTableHoweverItWasSaved) {
  for (const char* text : {
           "1.5,-2\n0.25,4000\n",
           "1.5,-2\n0.25,4000",
           "1.5,-2\r\n0.25,4000\r\n",
           "1.5,-2\r0.25,4000\r",
           "1.5,-2\r\n0.25,4000\r\n\x1A",
           "\uFEFF1.5,-2\n0.25,4000\n",
           " 1.5 , -2\n.25,\t+4000.\n",
           "1.5;-2\n0.25;4000\n",
           "1,5;-2\n0,25;4000\n",
           "1,5\t-2\n0,25\t4000\n",
           "1,5 -2\n0,25 4000\n",
           "\"1,5\",\"-2\"\n\"0,25\",4000\n",
           "\"1.5\" \"-2\"\n\"0.25\" \"4000\"\n",
           "   1.5    -2  \n  0.25 \t 4000\n",
           "\t1.5\t-2\t\n\t0.25\t4000\t\n",
           "1.5,-2,\n0.25,4000,\n,,\n,,\n",
           "15D-1 -2d0\n2.5E-1 0.4D+04\n",
           "1.5,−2\n25e−2,4000\n",
           "# one\n% two\n! three\n// four\n1.5 -2 # five\n\n  \n#6 7\n0.25 4000\n\n",
           "```\n1.5,-2\n0.25,4000\n```\n",
           "sep=;\n1,5;-2\n0,25;4000\n",
           "x,y\n1.5,-2\n0.25,4000\n",
           "i,j\n1.5,-2\n0.25,4000\n",
           "列1,列2\n1.5,-2\n0.25,4000\n",
           "Gr\xF6sse;Preis\n1,5;-2\n0,25;4000\n",
           "\"a, b\",\"c \"\"d\"\"\"\n1.5,-2\n0.25,4000\n",
           "\"two\nlines\",y\n1.5,-2\n0.25,4000\n",
           "first name\tsecond name\n1.5\t-2\n0.25\t4000\n",
           "Results of run 7\n\n1.5 -2\n0.25 4000\n",
           "Survey,\nRows,2\n,\nx,y\n(m),(s)\n1.5,-2\n0.25,4000\n",
       }) {
    SCOPED_TRACE(testing::PrintToString(text));
    EXPECT_EQ(read("t.csv", text), sample);
    EXPECT_EQ(warnings, "");
  }
}

TEST_F(Delimited, ReadsUtf16AndUtf32InEitherByteOrder) {
  const auto encode = [](const auto& text, bool big_endian) {
    std::string bytes;
    for (const auto unit : text) {
      for (std::size_t i = 0; i < sizeof(unit); ++i) {
        bytes += static_cast<char>(unit >> (8 * (big_endian ? sizeof(unit) - 1 - i : i)));
      }
    }
    return bytes;
  };
  for (const bool big_endian : {false, true}) {
    EXPECT_EQ(read("t", encode(u"\uFEFFé\t😀\r\n1,5\t−2\r\n0,25\t4000\r\n"s, big_endian)), sample);
    EXPECT_EQ(read("t", encode(u"1.5,-2\n0.25,4000\n"s, big_endian)), sample);
    EXPECT_EQ(read("t", encode(U"\uFEFF1.5,-2\n0.25,4000\n"s, big_endian)), sample);
    expect_refusals("t", {{encode(u"\uFEFF1\né😀"s, big_endian), "t:2: column 1 holds \"é😀\""},
                          {encode(u"\uFEFF1"s, big_endian) + "2", "middle of a character"}});
  }
}

TEST_F(Delimited, ReadsComplexNumbersAsNumPyAndMatlabWriteThem) {
  const Table expected{{1, 2.0i}, {1.5 - 0.002i, -3.0 + 4.0i}};
  for (const char* text : {
           "1,2j\n1.5-2e-3j,-3+4j\n",
           " (1.0e+00+0.0e+00j)  (0.0e+00+2.0e+00j)\n (1.5e+00-2.0e-03j)  (-3.0e+00+4.0e+00j)\n",
           "(1+0j) (0+2j)\n(1.5+-0.002j) (-3+4j)\n",
           "1+0i,0+2i\n1.5-0.002i,-3+4i\n",
           "   1.0000 + 0.0000i   0.0000 + 2.0000i\n   1.5000 - 0.0020i  -3.0000 + 4.0000i\n",
           "1;2i\n1,5-0,002i;-3+4i\n",
           "1 + 0im\t0 + 2im\n1.5 - 2D-3im\t-3 + 4im\n",
       }) {
    EXPECT_EQ(read("t", text), expected) << text;
  }
  put("t", "1+0j");
  EXPECT_EQ(load("t").dtype(), c128);
}

TEST_F(Delimited, RoundsCorrectlyAndKeepsSpecialValues) {
  EXPECT_EQ(read("t", "9007199254740993.0000001 5e-324 1.7976931348623157e308"),
            (Table{{0x1p53 + 2, 0x1p-1074, 0x1.fffffffffffffp1023}}));
  const auto row = read("t", "NaN,-Inf,infinity,-0")[0];
  EXPECT_TRUE(std::isnan(row[0].real()));
  EXPECT_EQ(row[1].real(), -HUGE_VAL);
  EXPECT_EQ(row[2].real(), HUGE_VAL);
  EXPECT_TRUE(std::signbit(row[3].real()));
}

TEST_F(Delimited, SettlesDecimalMarksFromTheWholeFile) {
  EXPECT_EQ(read("t", "1,234;5\n"), (Table{{1.234, 5}}));
  EXPECT_EQ(read("t", "1,234\t5\n0,125\t6\n"), (Table{{1.234, 5}, {0.125, 6}}));
  EXPECT_EQ(read("t", "1,5\n2,25\n"), (Table{{1, 5}, {2, 25}}));
  EXPECT_EQ(read("t", "sep=;\n1,5\n2,25\n"), (Table{{1.5}, {2.25}}));
}

TEST_F(Delimited, NamesTheLineAndCauseOfWhatIsAmbiguous) {
  expect_refusals(
      "t.csv",
      {
          {"", "t.csv: the file is empty"},
          {"x,y\n# none\n", "t.csv: the file holds no numbers"},
          {"x,y,z\n1,2,3\n4,,6\n", "t.csv:3: column 2 (\"y\") is empty"},
          {"1,,3\n4,5,6\n", "t.csv:1: column 2 is empty"},
          {",2,3\n4,5,6\n", "t.csv:1: column 1 is empty"},
          {"1,2,\n4,5,6\n", "t.csv:1: column 3 is empty"},
          {"1,2,3\r\n4,5,\r\n", "t.csv:2: column 3 is empty"},
          {"x,y\n1,\n2,\n", "t.csv:2: column 2 (\"y\") is empty"},
          {"1\t\t3\n4\t5\t\n", "t.csv:1: column 2 is empty"},
          {"\t2\n3\t4\n", "t.csv:1: column 1 is empty"},
          {"1\t2\n\t4\n", "t.csv:2: column 1 is empty"},
          {"x\ty\n\t2\n\t4\n", "t.csv:2: column 1 (\"x\") is empty"},
          {"1\n\"\"\n3\n", "t.csv:2: column 1 is empty"},
          {"1 2\n\n3 4 5\n", "t.csv:3: this row has 3 numbers, but the first, on line 1, has 2"},
          {"1,2\n3\n", "t.csv:2: this row has 1 number,"},
          {"1\n2,3\n", "t.csv:2: \"2,3\" may be two numbers"},
          {"1,2\nTotal,2\n", "t.csv:2: column 1 holds \"Total\", which is not a number"},
          {"1,2\n3,4x\n", "holds \"4x\""},
          {"1,2\n3,--4\n", "holds \"--4\""},
          {"1,2\n3,+-4\n", "holds \"+-4\""},
          {"1,2\n3,4+5\n", "holds \"4+5\""},
          {"1,2\n3,0x10\n", "holds \"0x10\""},
          {"1,2\n3,5 %\n", "holds \"5 %\""},
          {"1 2\n3 1.#INF\n", "holds \"1.#INF\""},
          {"1,2\n3,\x1B[0m\n", "holds \"\\x1b[0m\""},
          {"1,2\n3,(4)\n", "write a negative number as -3"},
          {"sep=|\n1|2\n3|4\n", "t.csv:2: column 1 holds \"1|2\"; separate the columns with"},
          {"[[1 2]\n [3 4]]\n", "leave out the brackets"},
          {"1,2\n3,1e999\n", "t.csv:2: column 2 holds \"1e999\", which is outside the range"},
          {"1,2\n#N/A,4\n", "t.csv:2: column 1 holds \"#N/A\", a missing value"},
          {"1 2\n3 #DIV/0!\n", "t.csv:2: column 2 holds \"#DIV/0!\", a missing value"},
          {"1;2\n1.234,5;4\n", "without thousands separators"},
          {"1,5;2\n1.234;4\n", "t.csv:2: \"1.234\" on line 2 has a point, but \"1,5\" on line 1"},
          {"7,\"1,234\"\n", "t.csv:1: the comma in \"1,234\" may be a decimal mark"},
          {"7\t8\n9\t1,234\n", "t.csv:2: the comma in \"1,234\" may be a decimal mark"},
      });
}

TEST_F(Delimited, NeverTakesADamagedRowForATitle) {
  expect_refusals("t", {
                           {"1,O\n3,4\n", "t:1: column 2 holds \"O\""},
                           {"x,y\nabout 1,2\n3,4\n", "t:2: column 1 holds \"about 1\""},
                           {"NA,NA\n3,4\n", "t:1: column 1 holds \"NA\", a missing value"},
                           {"w\n\"\"\n6\n", "t:2: column 1 is empty"},
                           {"5%\n6\n", "t:1: column 1 holds \"5%\""},
                           {"$5\n6\n", "t:1: column 1 holds \"$5\""},
                           {"1e999\n6\n", "outside the range"},
                           {"1.0e+03 *\n1 2 3\n", "t:1: column 2 holds \"*\""},
                           {"Run 7\nname,1,2\nother,3,4\n", "t:2: column 1 holds \"name\""},
                           {"name,1,2\nother,3,4\n5\n", "t:1: column 1 holds \"name\""},
                           {",0,1\n0,1.5,2\n1,3,4\n", "row labels"},
                           {"name,q1,q2\nbob,1,2\nal,3,4\n", "save the table without labels"},
                           {",a,b\n0,1.5,2\n1,3,4\n", "row labels"},
                           {"\ta\tb\n0\t1.5\t2\n", "row labels"},
                           {"\"\",\"V1\"\n\"1\",1.5\n", "row labels"},
                           {"\"V1\" \"V2\"\n\"1\" 1.5 2\n", "row labels"},
                       });
}

TEST_F(Delimited, WarnsWhereItTakesTheUsualMeaning) {
  EXPECT_EQ(read("t", "0,1\n1.5,2\n"), (Table{{0, 1}, {1.5, 2}}));
  EXPECT_TRUE(contains(warnings, "t:1: \"0,1\" is read as a row"));
  EXPECT_EQ(read("t", "weight\n1,5\n"), (Table{{1, 5}}));
  EXPECT_TRUE(contains(warnings, "t:2: 2 numbers stand under 1 name"));
  EXPECT_EQ(read("t", "1.234;5\n"), (Table{{1.234, 5}}));
  EXPECT_TRUE(contains(warnings, "t:1: the point in \"1.234\" is read as a decimal mark"));
  EXPECT_EQ(read("t", "1,2\n,\n3,4\n"), (Table{{1, 2}, {3, 4}}));
  EXPECT_TRUE(contains(warnings, "t:2: a row of empty cells is skipped"));
  EXPECT_EQ(read("t", "1 234\t5\n"), (Table{{1, 234, 5}}));
  EXPECT_TRUE(contains(warnings, "t:1: the space in \"1 234\" is read as separating columns"));
  EXPECT_EQ(read("t", "w\nabout 1.5\n2\n"), (Table{{2}}));
  EXPECT_TRUE(contains(warnings, "t:2: \"about 1.5\" is skipped as a header"));
}

TEST_F(Delimited, ASpreadsheetsHashesAreNoSilentComment) {
  expect_refusals("t", {{"1;2\n#####;3\n4;5\n", "t:2: column 1 holds \"#####\"; widen"},
                        {"##,3\n4,5\n", "t:1: column 1 holds \"##\"; widen"},
                        {"x,y\n###,###\n4,5\n", "t:2: column 1 holds \"###\"; widen"},
                        {"1\t2\n#####\t3\n", "t:2: column 1 holds \"#####\"; widen"},
                        {"1\t#####\n2\t#####\n", "t:1: column 2 holds \"#####\"; widen"}});
  for (const char* text :
       {"1\n#####\n4\n", "1 2\n##### 3\n", "1;2\n#####;\n", "x y\n1 ####\n2 ####\n"}) {
    read("t", text);
    EXPECT_TRUE(contains(warnings, "too wide for its column")) << text;
    EXPECT_TRUE(contains(warnings, "t:2: ")) << text;
  }
  EXPECT_EQ(read("t", "#####\n### Title\n#####\n1 ## one\n2\t### two\n"), (Table{{1}, {2}}));
  EXPECT_EQ(warnings, "");
}

TEST_F(Delimited, LabelsThatAreNumbersAreNoSilentData) {
  expect_refusals("t", {{"V1 V2\n1 1.5 2\n2 3 4\n", "t:2: 3 numbers stand under 2 names and"},
                        {"     a  b\n0  1.5  2\n1  3.0  4\n", "row labels"},
                        {"a\tb\n1\t5\t2\n2\t3\t4\n", "row labels"},
                        {"x\n1,0.5\n2,7\n", "row labels"},
                        {"\"1\" 1.5 2\n", "t:1: only column 1 is quoted"},
                        {"\"2020\",\"2021\"\n1.5,2\n3,4\n", "t:1: only this row is quoted"},
                        {"\"2020\" \"2021\"\n1.5 2\n", "t:1: only this row is quoted"},
                        {"Sales\n\"2020\"\n1.5\n", "t:2: only this row is quoted"}});
  EXPECT_EQ(read("t", "a b\n7 1.5 2\n3 3 4\n"), (Table{{7, 1.5, 2}, {3, 3, 4}}));
  EXPECT_TRUE(contains(warnings, "t:2: 3 numbers stand under 2 names; column 1 is read as data"));
  EXPECT_EQ(read("t", "0\n0.5\n1.0\n"), (Table{{0}, {0.5}, {1}}));
  EXPECT_TRUE(contains(warnings, "t:1: \"0\" is read as a row"));
  for (const char* text : {"0\n0.5\n1\n", "n a b\n1 1.5 2\n2 3 4\n", "Results\n1.5 2\n3 4\n",
                           "\"1,5\",\"2,5\"\n3,4\n"}) {
    read("t", text);
    EXPECT_EQ(warnings, "") << text;
  }
}

TEST_F(Delimited, OneColumnOfDecimalCommasIsNeverSilentlyTwo) {
  expect_refusals("t", {{"0,5\r\n0,25\r\n0,05\r\n", "t:3: \"0,05\" seems to be one number"},
                        {"w\n1,5\n-0,5\n", "t:3: \"-0,5\" seems to be one number"},
                        {"1,5\n2\n", "has 2; for decimal commas in a single column, make the"}});
  EXPECT_EQ(read("t", "-1,5\n2,5E-03\n"), (Table{{-1, 5}, {2, 0.005}}));
  EXPECT_TRUE(contains(warnings, "t:1: \"-1,5\" is read as two numbers; for decimal commas"));
  EXPECT_EQ(read("t", "sep=;\n0,5\n0,05\n"), (Table{{0.5}, {0.05}}));
  for (const char* text : {"sep=,\n1,5\n2,05\n", "x,y\n1,5\n2,05\n", "1,5\n2.0,05\n"}) {
    EXPECT_EQ(read("t", text), (Table{{1, 5}, {2, 5}})) << text;
    EXPECT_EQ(warnings, "") << text;
  }
}

TEST_F(Delimited, WarnsOfAnEmptyFirstRowAndOfPointsBetweenTabs) {
  for (const char* text : {"a,b\n,\n1,2\n", "a;b\n;\n1;2\n", "a\tb\n\t\n1\t2\n"}) {
    EXPECT_EQ(read("t", text), (Table{{1, 2}})) << text;
    EXPECT_TRUE(contains(warnings, "t:2: a row of empty cells is skipped")) << text;
  }
  EXPECT_EQ(read("t", "1.234\t2.500\n"), (Table{{1.234, 2.5}}));
  EXPECT_TRUE(contains(warnings, "t:1: the point in \"1.234\" is read as a decimal mark"));
  EXPECT_EQ(read("t", "1.234\t0.500\n"), (Table{{1.234, 0.5}}));
  EXPECT_EQ(warnings, "");
}

TEST_F(Delimited, ReadsOctavesTextOnlyIfItIsOneTable) {
  const std::string start = "# name: x\n# type: ";
  const std::string matrix = start + "matrix\n# rows: 2\n# columns: 2\n 1.5 -2\n 0.25 4000\n";
  EXPECT_EQ(read("t", matrix), sample);
  expect_refusals("t", {{start + "sparse matrix\n1 1 5\n", "t:2: Octave's \"sparse matrix\""},
                        {start + "diagonal matrix\n1\n2\n", "t:2: Octave's \"diagonal matrix\""},
                        {start + "permutation matrix\n2\n1\n", "not stored row by row"},
                        {start + "double_range\n1 5 1\n", "not stored row by row"},
                        {start + "matrix\n# ndims: 3\n 1 1 2\n 5\n 6\n", "t:3: Octave has listed"},
                        {matrix + matrix, "t:8: a second Octave variable"}});
}

TEST_F(Delimited, AWideRowAboveManyBlankLinesAllocatesLittle) {
  std::string text;
  for (int column = 0; column < 200'000; ++column) text += "1,";
  put("t", text + std::string(200'000, '\n'));
  EXPECT_EQ(load("t").shape(), (Extents{1, 200'000}));
}

TEST_F(Delimited, SaysWhatABinaryFileIs) {
  expect_refusals("t", {{"\x1F\x8B\x08", "t: this is compressed with gzip"},
                        {"\xFD\x37zXZ", "compressed with xz"},
                        {"PK\x03\x04....arr_0.npy", "a NumPy .npz archive"},
                        {"PK\x03\x04....[Content_Types].xml", "a spreadsheet"},
                        {"PK\x03\x04....a.csv", "a zip archive"},
                        {"\x89HDF\r\n", "HDF5"},
                        {"MATLAB 5.0 MAT-file", "a MATLAB .mat file"},
                        {bytes_of<double>({1, 2}), "a binary file"}});
  EXPECT_TRUE(contains(refusal_of([&] { load("."); }), "a directory"));
  EXPECT_TRUE(contains(refusal_of([&] { load("absent"); }), "absent: cannot be opened: No such"));
}

}  // namespace
}  // namespace diatile::test
