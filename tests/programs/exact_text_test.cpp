// Text that is read at full precision: tables, Matrix Market and fplll's brackets.
#include <array>
#include <limits>

#include "diatile/mp/text.hpp"
#include "files.hpp"
#include "io/basis.hpp"
#include "io/elements.hpp"
#include "io/fplll.hpp"

namespace diatile::test {
namespace {

class ExactText : public InScratchFolder {
 protected:
  // "1 2; 3 4".
  static std::string spelled(const ConstView& matrix) {
    std::string text;
    for (Index i = 0; i < matrix.extent(0); ++i) {
      for (Index j = 0; j < matrix.extent(1); ++j) {
        if (!text.empty()) text += j == 0 ? "; " : " ";
        const void* const entry = io::element_of(matrix, i, j);
        text += matrix.dtype() == io::i64 ? std::to_string(*static_cast<const Index*>(entry))
                                          : mp::to_string(matrix.dtype(), entry);
      }
    }
    return text;
  }

  io::Warn warner() {
    return [this](const std::string& text) { warnings += text + "\n"; };
  }

  std::unique_ptr<io::MatrixFile> open_exactly(std::string_view content) {
    put("x", content);
    io::InputFile input = io::open_input("x");
    input.reading = {256, true};
    return io::open_matrix(input, warner());
  }
  std::string matrix_in(std::string_view content) { return spelled(open_exactly(content)->load()); }

  io::Bases bases_in(std::string_view content, const io::BasisOptions& options = {}) {
    put("x", content);
    return io::read_bases("x", warner(), options);
  }

  // "1 2; 3 4 | 5", for two matrices.
  static std::string spelled(const io::Bases& bases) {
    std::string text;
    for (Index basis = 0; basis < bases.count(); ++basis) {
      const auto [group, member] = bases.places[basis];
      text += (basis == 0 ? "" : " | ") + spelled(io::matrix_at(bases.groups[group], member));
    }
    return text;
  }

  static std::string as_fplll(const ConstView& matrix, io::Commas commas = io::Commas::without) {
    std::string text;
    io::append_fplll(text, matrix, commas);
    return text;
  }

  static constexpr io::BasisOptions for_lll{io::Numbers::whole, true};
  const std::string huge = "1" + std::string(900, '7');
  const std::string banner = "%%MatrixMarket matrix ";
};

TEST_F(ExactText, KeepsTheConventionsOfTables) {
  using namespace std::string_view_literals;
  EXPECT_EQ(
      matrix_in("Title\r\na;b\r\n0,10000000000000000000001;\"−1/4\"\r\n+1D-999;0,5 # end\r\n"),
      "0.10000000000000000000001 -0.25; 1e-999 0.5");
  EXPECT_EQ(matrix_in("\xFF\xFE"
                      "1\0/\0"
                      "8\0"sv),
            "0.125");
  EXPECT_EQ(matrix_in("-0 NaN -Infinity 0/3"), "-0 nan -inf 0");
  // Neither first row is a title.
  EXPECT_EQ(matrix_in("1/2,1/4\n3,4\n"), "0.5 0.25; 3 4");
  EXPECT_EQ(matrix_in(huge + "\n-2.0e1\n6/3\n"), huge + "; -20; 2");
  EXPECT_EQ(warnings, "");
}

TEST_F(ExactText, NamesWhatIsWrongWithATable) {
  for (const auto& [content, message] : std::vector<Refusal>{
           {"a,b\n1/3,2\n3,\n", "x:3: column 2 (\"b\") is empty"},
           {"1 2\n1/3 1/0\n", "x:2: column 2 holds \"1/0\", which is not a number"},
           {"1 2\n03/2024 1\n", "x:2: column 1 holds \"03/2024\", which is not a number"},
           {"1 2\n1/3 1 1\n", "x:2: this row has 3 numbers"},
           {"1/3 O\n1 2\n", "x:1: column 2 holds \"O\""},
           {"1.5;2\n2,5;1\n", "use one decimal mark"},
           {"1\n1e99999999999\n", "x:2: \"1e99999999999\" is outside the range of Float<256>"}}) {
    EXPECT_TRUE(contains(refusal_of([&] { matrix_in(content); }), message));
  }
}

TEST_F(ExactText, ReadsEveryRealMatrixMarketHeader) {
  EXPECT_EQ(matrix_in(banner + "array real general\n2 2\n0.1\n1/4\n1e999\n4\n"),
            "0.1 1e+999; 0.25 4");
  EXPECT_EQ(matrix_in(banner + "array integer skew-symmetric\n2 2\n" + huge),
            "0 -" + huge + "; " + huge + " 0");
  EXPECT_EQ(matrix_in(banner + "coordinate pattern symmetric\n2 2 1\n1 2\n"), "0 1; 1 0");
  EXPECT_EQ(matrix_in(banner + "coordinate real hermitian\n2 2 3\n2 1 1/3\n2 1 1/6\n2 1 -0.4\n"),
            "0 0.1; 0.1 0");
  EXPECT_TRUE(contains(warnings, "x:4: row 2, column 1 is listed again"));
  const auto wide = open_exactly(banner + "coordinate real general\n900000 900000 1\n2 2 0.1\n");
  const Array diagonal = wide->load_diagonal();
  EXPECT_EQ(mp::to_string(diagonal.data<mp::Float<256>>()[1]), "0.1");

  for (const auto& [content, message] : std::vector<Refusal>{
           {"array complex general\n1 1\n1 0\n", "x: the header says complex"},
           {"array integer general\n1 1\n1.00000000000000000001\n", "x:3: the header says integer"},
           {"array unsigned-integer general\n1 1\n-1\n", "is not an unsigned integer"},
           {"array real general\n1 1\n1,5\n", "x:3: expected a real number with a decimal point"},
           {"coordinate real skew-symmetric\n1 1 1\n1 1 1e-999\n", "x:3: the diagonal"},
           {"coordinate real symmetric\n2 2 2\n1 2 1\n2 1 1\n", "x:4: row 2, column 1 and its"}}) {
    EXPECT_TRUE(contains(refusal_of([&] { matrix_in(banner + content); }), message));
  }
}

TEST_F(ExactText, ReadsBracketsAsProgramsPrintThem) {
  for (const std::string_view content :
       {"[[1 -2 ]\n[10 4 ]\n]\n", "[[1 -2][010 +4]]",
        "# seed 1\r\n[\r\n [1\t-2]\r\n [10\r\n4]\r\n]", "[[1, -2], [10, 4]]",
        "[\n  [1, -2,],\n\n  [10, 4],\n]", R"([["1", "-2"], ["10", "4"]])", "[(1, -2), (10, 4)]",
        "(1, -2)\n(10, 4)\n", "[[ 1. -2.]\n [10.  4.]]", "[[1e0 −2] [20/2 4.00]]",
        "array([[ 1, -2],\n       [10,  4]], dtype=object)", "Matrix([[1, -2], [10, 4]])",
        "[ 1 -2]\n[10  4]\n", "[ 1 -2]\r\r\n[10  4]\r\r\n", "[ 1|-2]\n[--+--]\n[10| 4]\n",
        "[ 1 -2]\n# a note\n[10  4]\n", "The basis:\n[[1 -2][10 4]]",
        "[Results]\nx,y\n1,-2\n10,4\n"}) {
    const io::Bases bases = bases_in(content, for_lll);
    EXPECT_EQ(spelled(bases), "1 -2; 10 4") << content;
    EXPECT_EQ(bases.shape, (Extents{2, 2})) << content;
    EXPECT_EQ(bases.groups[0].dtype(), io::i64) << content;
  }
  EXPECT_EQ(warnings, "");
  EXPECT_EQ(bases_in("Title\n\n[1 2]").remark, "skipped 1 line of text above line 3");
  EXPECT_EQ(bases_in("[]").shape, (Extents{0, 0}));
  EXPECT_EQ(bases_in("[[][]]").shape, (Extents{2, 0}));
  const io::Bases scaled = bases_in("[[0.1 -1/4 3]]");
  EXPECT_EQ(spelled(scaled), "2 -5 60");
  EXPECT_EQ(mpz_get_si(scaled.denominator), 20);
}

TEST_F(ExactText, BasesAreI64JustWhereTheyFit) {
  for (const auto& [entry, type] : std::vector<std::pair<std::string, DType>>{
           {"999999999999999999", io::i64},
           {"9223372036854775807", io::i64},
           {"-9223372036854775808", io::i64},
           {"9223372036854775808", mp::integer(128)},
           {"-9223372036854775809", mp::integer(128)},
           {"170141183460469231731687303715884105727", mp::integer(128)},
           {"170141183460469231731687303715884105728", mp::integer(192)}}) {
    for (const std::string& content : {"[[7 " + entry + "]]", "7," + entry}) {
      const io::Bases bases = bases_in(content, for_lll);
      EXPECT_EQ(bases.groups[0].dtype(), type) << content;
      EXPECT_EQ(spelled(bases), "7 " + entry);
    }
  }
  const std::string cancelling =
      "coordinate integer general\n1 2 2\n1 1 " + huge + "\n1 1 -" + huge;
  EXPECT_EQ(spelled(bases_in(banner + cancelling, for_lll)), "0 0");
}

TEST_F(ExactText, ReadsSeveralMatricesAsABatch) {
  for (const std::string_view content :
       {"[[1 2][3 4]][[5 6][7 8]]", "[[1,2],[3,4]]\n[[5,6],[7,8]]\n",
        "[[[1, 2], [3, 4]], [[5, 6], [7, 8]]]", "[[[1 2]\n  [3 4]]\n\n [[5 6]\n  [7 8]]]",
        "[1 2]\n[3 4]\n\n[5 6]\n[7 8]\n\n"}) {
    const io::Bases bases = bases_in(content);
    EXPECT_EQ(spelled(bases), "1 2; 3 4 | 5 6; 7 8") << content;
    EXPECT_EQ(bases.shape, (Extents{2, 2, 2})) << content;
  }
  EXPECT_EQ(warnings, "");
  EXPECT_EQ(bases_in("[[[1 2]]]").shape, (Extents{1, 1, 2}));

  const std::string mixed = "[[1 2]] [[3][4]] [] [[5 " + huge + "]] [[6 7]]";
  const io::Bases by_width = bases_in(mixed, for_lll);
  EXPECT_EQ(spelled(by_width), "1 2 | 3; 4 |  | 5 " + huge + " | 6 7");
  EXPECT_FALSE(by_width.shape.has_value());
  EXPECT_EQ(by_width.groups.size(), 4U);
  EXPECT_EQ(by_width.groups[0].shape(), (Extents{2, 1, 2}));
  EXPECT_EQ(by_width.groups[0].dtype(), io::i64);
  EXPECT_EQ(spelled(bases_in(mixed)), spelled(by_width));
  EXPECT_EQ(bases_in(mixed).groups.size(), 3U);
}

TEST_F(ExactText, WarnsOfBasesThatMayBeMisread) {
  for (const auto& [content, message] : std::vector<Refusal>{
           {"[1 2]\n[3 4]\n\n[5 6]\n", "x:4: this row starts another matrix"},
           {"1 2\n3 4\n\n5 6\n7 8\n", "x:4: a table is one matrix"},
           {"[[1 1.23457e+18]]", "x:1: row 1, column 2 holds \"1.23457e+18\", which may have lost"},
           {"1,2\n1.23457E+18,1\n", "x:2: row 2, column 1 holds \"1.23457e+18\", which may"}}) {
    warnings.clear();
    bases_in(content, for_lll);
    EXPECT_TRUE(contains(warnings, message));
  }
  warnings.clear();
  EXPECT_EQ(spelled(bases_in("[[1.e+03 1.250000e+02 1e2]]", for_lll)), "1000 125 100");
  EXPECT_EQ(warnings, "");
}

TEST_F(ExactText, NamesWhatIsWrongWithBrackets) {
  for (const auto& [content, message] : std::vector<Refusal>{
           {"[[1 2]\n[3 4]\n", "x:2: expected the [ of a row, or the last ], but the file ends"},
           {"[[1 2]\n[3 4", "x:2: expected an entry of row 2, or its ], but the file ends"},
           {"[[1 2\n[3 4]]", "x:2: expected an entry of row 1, or its ], but found \"[\""},
           {"[(1, 2], (3, 4)]", "or its ), but found \"]\""},
           {"[[1,,2]]", "but found \",\""},
           {"[[1 2]\n[3 4 5]]", "x:2: row 2 has 3 entries, but the first has 2"},
           {"[[1]]\n[[1 2]\n[3]]", "x:3: matrix 2, row 2 has 1 entry"},
           {"[[1 2]\n[3 0x4]]", "x:2: row 2, column 2 holds \"0x4\", which is not a number"},
           {"[[1 - 2]]", "row 1, column 2 holds \"-\""},
           {"[[1 2j]]", "row 1, column 2 holds \"2j\", but multiple precision is for real"},
           {"[[1 inf]]", "row 1, column 2 holds \"inf\", but must be finite"},
           {"[[1 2]\n[1/2 4]]", "x:2: row 2, column 1 holds \"1/2\", but the entries must be int"},
           {"1 2\n3 0.5\n", "x:2: row 2, column 2 holds \"0.5\", but the entries must be integers"},
           {"[[1 ... 2]]", "x:1: row 1, column 2 holds \"...\", where NumPy has left out entries"},
           {"[[1 2]\n ...\n [3 4]]",
            "x:2: expected the [ of a row, or the last ], but found \"...\", w"},
           {"30 x 30 dense matrix over Integer Ring", "x:1: this is Sage's summary"},
           {"[\n[1 0]  [2 0]\n[0 1], [0 2]\n]", "x:1: commas stand between only some rows"},
           {"[[1,000 2]]", "x:1: row 1 has commas between only some"},
           {"[[1 2][3 4]]\n[5 6]", "x:2: this row stands outside the brackets"},
           {"[[[[1]]]]", "more than three deep"},
           {"[1 2]\n3 4]", "x:2: expected the [ of a row, or the end of the file"},
           {"1 2]\n[3 4]", "x:1:"},
           {"(l, 2)\n(3, 4)", "x:2: column 1 holds \"(3\""},
           {"B = [[1]]", "x:1: expected the [ of a matrix, but found \"B\""},
           {"[[1]]]", "expected the end of the file"}}) {
    EXPECT_TRUE(contains(refusal_of([&] { bases_in(content, for_lll); }), message));
  }
}

TEST_F(ExactText, WritesAsFplllDoes) {
  const std::string text = "[[0 -" + huge + " ]\n[1 0 ]\n]\n";
  EXPECT_EQ(as_fplll(bases_in(text).groups[0]), text);
  EXPECT_EQ(as_fplll(bases_in(text).groups[0], io::Commas::with),
            "[[0, -" + huge + "],\n[1, 0]]\n");
  EXPECT_EQ(as_fplll(bases_in("[]").groups[0]), "[]\n");
  EXPECT_EQ(as_fplll(bases_in("[[][]]").groups[0], io::Commas::with), "[[],\n[]]\n");
  const std::array<std::int64_t, 2> pair{std::numeric_limits<std::int64_t>::min(), 2};
  EXPECT_EQ(as_fplll(matrix_view(Device::cpu(), pair.data(), 1, 2).transposed()),
            "[[-9223372036854775808 ]\n[2 ]\n]\n");
  EXPECT_THROW(as_fplll(io::zeros(f64, {1, 1})), TypeError);
}

}  // namespace
}  // namespace diatile::test
