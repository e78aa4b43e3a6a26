// What adb and gram compute from files. Small integers keep every result exact.
#include <unistd.h>

#include "program.hpp"

namespace diatile::test {
namespace {

using namespace std::complex_literals;

class Products : public WithProgram {
 protected:
  Products() { put_small_operands(); }
};

TEST_F(Products, AdbTakesEveryFormat) {
  EXPECT_EQ(printed("adb a.csv d.csv b.csv"), product);
  put("a.npy", npy("<i2", "2, 3", bytes_of<std::int16_t>({1, 4, 2, 5, 3, 6}), true));
  put("b.mtx", "%%MatrixMarket matrix array integer general\n3 2\n1\n1\n0\n2\n1\n1\n");
  EXPECT_EQ(printed("adb a.npy d.csv b.mtx"), product);
}

TEST_F(Products, WeightsAreARowAColumnADiagonalOrNone) {
  const std::string three = bytes_of<double>({1, -2, 0.5});
  for (const std::string& content : std::vector<std::string>{
           "1 -2 0.5", "1 0 0\n0 -2 0\n0 0 0.5", npy("<f8", "3,", three), npy("<f8", "3, 1", three),
           npy("<f8", "1, 3", three),
           "%%MatrixMarket matrix coordinate real symmetric\n3 3 3\n1 1 1\n3 3 .5\n2 2 -2\n",
           "%%MatrixMarket matrix coordinate real general\n3 1 3\n1 1 1\n3 1 .5\n2 1 -2\n"}) {
    put("w", content);
    EXPECT_EQ(printed("adb a.csv w b.csv"), product) << content;
  }
  EXPECT_EQ(printed("adb a.csv b.csv"), "3 7\n9 19\n");
  EXPECT_EQ(printed("adb a.csv none b.csv"), "3 7\n9 19\n");
  put("one", "3");
  EXPECT_EQ(printed("adb one one one"), "27\n");
}

TEST_F(Products, AMismatchNamesBothFiles) {
  put("short.txt", "1 2");
  put("full.txt", "1 0 0\n0 2 7\n0 0 3");
  put("scalar.npy", npy("<f8", "", bytes_of<double>({1})));
  expect_failure("adb a.csv short.txt b.csv", 2,
                 "D (short.txt, 1×2) has 2 entries, but A (a.csv, 2×3) has 3 columns");
  expect_failure("adb a.csv d.csv b.csv --transpose-b", 2,
                 "B (b.csv transposed, 2×3) has 2 rows, but A (a.csv, 2×3) has 3 columns");
  expect_failure("adb a.csv full.txt b.csv", 2,
                 "full.txt: the matrix must be diagonal, but row 2, column 3 is 7");
  expect_failure("adb a.csv a.csv b.csv", 2, "must be a row, a column or a diagonal matrix");
  expect_failure("gram a.csv --weights full.txt", 2,
                 "has 3 entries on its diagonal, but X (a.csv, 2×3) has 2 rows");
  expect_failure("gram a.csv --initial b.csv", 2, "the product is 3×3, so it cannot be added to");
  expect_failure("gram scalar.npy", 2, "scalar.npy: X must be a matrix");
  expect_failure("gram a.csv --weights scalar.npy", 2, "scalar.npy: D must be a vector");
}

TEST_F(Products, AVectorIsARowOnTheLeftAndAColumnElsewhere) {
  put("v.npy", npy("<f8", "3,", bytes_of<double>({1, 2, 3})));
  EXPECT_EQ(printed("adb v.npy v.npy v.npy"), "36\n");
  EXPECT_EQ(printed("adb a.csv v.npy"), "14\n32\n");
  EXPECT_EQ(printed("gram v.npy"), "14\n");
  EXPECT_EQ(printed("gram v.npy --transpose-x"), "1 2 3\n2 4 6\n3 6 9\n");
}

TEST_F(Products, AlphaBetaAndTriangles) {
  put("c.txt", "10 20\n30 40");
  const std::string adb = "adb a.csv d.csv b.csv ";
  EXPECT_EQ(printed(adb + "--alpha -2"), "6 1\n12 -2\n");
  EXPECT_EQ(printed(adb + "--initial c.txt"), "7 19.5\n24 41\n");
  EXPECT_EQ(printed(adb + "--initial c.txt --beta -.5 --alpha 2"), "-11 -11\n-27 -18\n");
  EXPECT_EQ(printed(adb + "--triangle lower"), "-3 0\n-6 1\n");
  EXPECT_EQ(printed(adb + "--triangle upper --initial c.txt --beta 0"), "-3 -0.5\n30 1\n");
  EXPECT_EQ(table_of(result_of(adb + "--alpha 2j")), (Table{{-6i, -1i}, {-12i, 2i}}));
  EXPECT_EQ(printed("gram b.csv --weights d.csv --alpha 2 --initial c.txt"), "8 30\n30 45\n");
}

TEST_F(Products, OperandsMayBeTransposedOrConjugated) {
  put("z", "1+1j 2\n0 1j");
  put("w", "1j 1");
  put("eye", "1 0\n0 1");
  for (const std::string side : {"a", "b"}) {
    const std::string adb = side == "a" ? "adb z eye " : "adb eye z ";
    const auto with = [&](const char* flag) {
      return table_of(result_of((adb + flag).append(side)));
    };
    EXPECT_EQ(with("--transpose-"), (Table{{1.0 + 1i, 0}, {2, 1i}}));
    EXPECT_EQ(with("--conjugate-"), (Table{{1.0 - 1i, 2}, {0, -1i}}));
    EXPECT_EQ(with("--adjoint-"), (Table{{1.0 - 1i, 0}, {2, -1i}}));
  }
  EXPECT_EQ(table_of(result_of("adb eye w eye --conjugate-d")), (Table{{-1i, 0}, {0, 1}}));
  EXPECT_EQ(table_of(result_of("gram z --adjoint-x")), (Table{{6, -2i}, {2i, 1}}));
  expect_failure("adb z z --adjoint-a --transpose-a", 2, "give it alone");
}

TEST_F(Products, GramIsHermitianUnlessUnconjugated) {
  put("z", "1+1j 2\n0 1j");
  put("real", "2+0j -1+0j");
  put("complex", "2 1j");
  EXPECT_EQ(table_of(result_of("gram z --weights real")), (Table{{4, 4.0 - 4i}, {4.0 + 4i, 7}}));
  EXPECT_EQ(table_of(result_of("gram z --weights complex --symmetric")),
            (Table{{4i, 4.0 + 4i}, {4.0 + 4i, 8.0 - 1i}}));
  expect_failure("gram z --weights complex", 2, "complex: row 1, column 2 is 0+1j, but");
  expect_failure("gram z --alpha 1j", 2,
                 "--alpha must be real, since Xᴴ·diag(d)·X is Hermitian; use --symmetric");
  expect_failure("gram z --initial z --beta 1j", 2, "--beta must be real");
}

TEST_F(Products, BatchesBroadcast) {
  put("x.npy", npy("<f8", "3, 2, 1", bytes_of<double>({1, 2, 3, 4, 5, 6})));
  const std::string weights = bytes_of<double>({1, 0, 0, 1, 1, -1});
  EXPECT_EQ(printed("gram x.npy"), "# matrix 1\n5\n# matrix 2\n25\n# matrix 3\n61\n");
  for (const char* shape : {"3, 2", "3, 1, 2", "3, 2, 1"}) {
    put("w.npy", npy("<f8", shape, weights));
    EXPECT_EQ(table_of(result_of("gram x.npy --weights w.npy")), (Table{{1}, {16}, {-11}}))
        << shape;
  }
  put("diagonal", "2 0\n0 1");
  put("start", "100");
  EXPECT_EQ(table_of(result_of("gram x.npy --weights diagonal --initial start")),
            (Table{{106}, {134}, {186}}));
  put("x", "1\n2");
  EXPECT_EQ(table_of(result_of("gram x --weights w.npy")), (Table{{1}, {4}, {-3}}));

  put("y.npy", npy("<f8", "2, 1, 1, 2", bytes_of<double>({1, 0, 1, 1})));
  const Array outer = result_of("adb y.npy x.npy");
  EXPECT_EQ(outer.shape(), (Extents{2, 3, 1, 1}));
  EXPECT_EQ(table_of(outer), (Table{{1}, {3}, {5}, {3}, {7}, {11}}));

  put("y.npy", npy("<f8", "2, 1, 2", bytes_of<double>({1, 0, 1, 1})));
  expect_failure("adb y.npy x.npy", 2, "batch axes of B (x.npy, 3×2×1) do not match those of A");
  expect_failure("gram x.npy -o g.csv", 2, "g.csv: this format holds one matrix");
}

TEST_F(Products, SquareWeightsForAsManyProductsAreNeverGuessedAt) {
  put("x.npy", npy("<f8", "2, 2, 1", bytes_of<double>({1, 2, 3, 4})));
  put("w.npy", npy("<f8", "2, 2", bytes_of<double>({1, 1, 0, 2})));
  EXPECT_EQ(table_of(result_of("gram x.npy --weights w.npy")), (Table{{5}, {32}}));
  put("w.npy", npy("<f8", "2, 2", bytes_of<double>({1, 0, 0, 2})));
  expect_failure("gram x.npy --weights w.npy", 2, "may be a diagonal matrix, or a vector for each");
}

TEST_F(Products, WeightsThatFitTwoBatchAxesAreRefusedWithShapesThatWork) {
  const auto put_weights = [](const char* shape, const std::vector<double>& values) {
    put("w.npy", npy("<f8", shape, bytes_of(values)));
  };
  const std::string gram = "gram x.npy --weights w.npy";
  const std::vector<double> rows{1, 2, 10, 20};
  const Table along_first{{3}, {3}, {30}, {30}};
  const Table along_last{{3}, {30}, {3}, {30}};
  put("x.npy", npy("<f8", "2, 2, 2, 1", bytes_of(std::vector<double>(8, 1))));
  put_weights("2, 1, 2", rows);
  expect_failure(gram, 2, "in two ways; save it with shape 2×1×1×2 or 1×2×1×2");
  put_weights("2, 1, 1, 2", rows);
  EXPECT_EQ(table_of(result_of(gram)), along_first);
  for (const char* shape : {"1, 2, 1, 2", "2, 2, 1"}) {
    put_weights(shape, rows);
    EXPECT_EQ(table_of(result_of(gram)), along_last) << shape;
  }
  put_weights("2, 2", {1, 0, 0, 2});
  expect_failure(gram, 2, "the diagonal with shape 2, or the vectors with shape 1×2×1×2");
  put_weights("1, 1, 2", {1, 2});
  EXPECT_EQ(table_of(result_of(gram)), (Table{{3}, {3}, {3}, {3}}));

  // Only one reading fits each of these.
  put("x.npy", npy("<f8", "3, 2, 2, 1", bytes_of(std::vector<double>(12, 1))));
  put_weights("2, 1, 2", rows);
  EXPECT_EQ(table_of(result_of(gram)), (Table{{3}, {30}, {3}, {30}, {3}, {30}}));
  put_weights("3, 1, 2", {1, 0, 2, 0, 3, 0});
  EXPECT_EQ(table_of(result_of(gram)), (Table{{1}, {1}, {2}, {2}, {3}, {3}}));
}

TEST_F(Products, RefusedWeightsMayHaveDecimalCommas) {
  put("two", "0,5\n0,25\n");
  put("three", "0,5\n0,25\n1,5\n");
  for (const char* arguments :
       {"gram a.csv --weights two", "gram a.csv --weights three", "adb a.csv three b.csv"}) {
    const Finished finished = shell(std::string("diatile ") + arguments);
    EXPECT_EQ(finished.status, 2);
    EXPECT_TRUE(finished.err.ends_with("in a single column, make the first line sep=;\n"))
        << finished.err;
  }
}

TEST_F(Products, EmptyOperandsGiveZerosOrNothing) {
  put("x.npy", npy("<f4", "0, 2", ""));
  put("w.npy", npy("<f4", "0,", ""));
  EXPECT_EQ(printed("gram x.npy --weights w.npy"), "0 0\n0 0\n");
  EXPECT_EQ(result_of("adb x.npy a.csv").shape(), (Extents{0, 3}));
}

TEST_F(Products, TypesArePromotedAsInNumPy) {
  for (const std::string code : {"b1", "i2", "i4", "f2", "f4", "f8", "c8", "c16"}) {
    put(code,
        npy(std::string("<").append(code), "1, 1", std::string(std::stoi(code.substr(1)), 0)));
  }
  put("text", "1");
  for (const auto& [arguments, type] :
       std::vector<std::pair<std::string, DType>>{{"f4 f4 f4", f32},
                                                  {"f2 f2", f32},
                                                  {"f4 b1 i2", f32},
                                                  {"f4 i4", f64},
                                                  {"i2 b1", f64},
                                                  {"f4 text f4", f64},
                                                  {"c8 f4 f4", c64},
                                                  {"f4 c8 f4", c64},
                                                  {"c8 f8", c128},
                                                  {"f4 f4 --initial c16", c128},
                                                  {"f4 f4 --alpha 0.1", f32},
                                                  {"c16 text --dtype f32", f32},
                                                  {"i4 f8 i4 --dtype c64", c64}}) {
    EXPECT_EQ(to_string(result_of("adb " + arguments).dtype()), to_string(type)) << arguments;
  }
  put("z", "1 2j");
  put("big", "1e39");
  expect_failure("gram z --dtype f64", 2, "z: row 1, column 2 is 0+2j, which f64 cannot hold");
  expect_failure("gram big --dtype f32", 2, "big: row 1, column 1 is 1e+39, which f32 cannot hold");
}

TEST_F(Products, ALargeSparseDiagonalIsNotFilledIn) {
  const std::string banner = "%%MatrixMarket matrix coordinate real general\n";
  put("x.mtx", banner + "3000000 1 2\n1 1 2\n3000000 1 3\n");
  put("d.mtx", banner + "3000000 3000000 2\n1 1 10\n3000000 3000000 100\n");
  EXPECT_EQ(printed("gram x.mtx --weights d.mtx"), "940\n");
}

// SciPy's mmread and NumPy gave the trace of G = XᴴX, and Σ i·Gᵢⱼ·(j mod 7) with i, j from 1.
TEST_F(Products, RealMatricesAgreeWithSciPy) {
  const std::string folder = data_folder() + "/matrices";
  if (access(folder.c_str(), R_OK) != 0) GTEST_SKIP() << folder << " is absent; set DIATILE_DATA";
  ASSERT_EQ(symlink(folder.c_str(), "matrices"), 0);
  struct Known {
    std::string name;
    Index n;
    double trace;
    Value weighted_sum;
  };
  for (const Known& known : std::vector<Known>{
           {"can24_pattern_symmetric_coordinate_24", 24, 160, 40696},
           {"hilbert_real_symmetric_array_10", 10, 3.18810710572247, 219.31643545409995},
           {"mhd1280b", 1280, 12146.371447254469, {1889463.4270227244, -0.0013166619776451925}},
           {"tumorAntiAngiogenesis_2", 305, 267608050725.29065, 1171204878323.03}}) {
    SCOPED_TRACE(known.name);
    const Array g = result_of("gram --dtype c128 matrices/" + known.name + ".mtx");
    ASSERT_EQ(g.shape(), (Extents{known.n, known.n}));
    const Value* entry = g.data<Value>();
    double trace = 0;
    Value sum;
    for (Index i = 1; i <= known.n; ++i) {
      for (Index j = 1; j <= known.n; ++j, ++entry) {
        if (i == j) trace += entry->real();
        sum += static_cast<double>(i * (j % 7)) * *entry;
      }
    }
    EXPECT_NEAR(trace, known.trace, 1e-13 * known.trace);
    EXPECT_LE(std::abs(sum - known.weighted_sum), 1e-12 * std::abs(known.weighted_sum));
  }
}

}  // namespace
}  // namespace diatile::test
