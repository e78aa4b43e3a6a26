// What ldl finds in files, and what it refuses.
#include <unistd.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "program.hpp"

namespace diatile::test {
namespace {

using namespace std::complex_literals;

class LdlProgram : public WithProgram {
 protected:
  LdlProgram() {
    put("k.csv", "0,1,2\n1,0,3\n2,3,0\n");  // Its trace is 0 and its determinant 12.
    put("b.csv", "8\n10\n8\n");             // K·(1, 2, 3).
    put("singular.csv", "1,2\n2,4\n");
    put("two.csv", "1\n2\n");
    // diag(1, 2), a swap, and diag(-1, -4).
    put("batch.npy",
        npy("<f8", "3, 2, 2", bytes_of<double>({1, 0, 0, 2, 0, 1, 1, 0, -1, 0, 0, -4})));
  }

  static nlohmann::json report_of(const std::string& arguments) {
    return nlohmann::json::parse(printed("ldl " + arguments + " --json"));
  }
  static std::string inertia_of(const std::string& arguments) {
    return report_of(arguments).at("inertia").dump();
  }

  static void expect_near(const Table& found, const Table& wanted) {
    ASSERT_EQ(found.size(), wanted.size());
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      ASSERT_EQ(found[i].size(), wanted[i].size());
      for (std::size_t j = 0; j < wanted[i].size(); ++j) {
        EXPECT_LT(std::abs(found[i][j] - wanted[i][j]), 1e-13) << i << ", " << j;
      }
    }
  }
  void expect_solution(const std::string& arguments, const Table& wanted) {
    expect_near(table_of(result_of("ldl " + arguments)), wanted);
  }

  void expect_factors(const std::string& name, const std::string& options, bool conjugate) {
    printed("ldl " + name + options + " --save-l l.npy --save-d d.mtx --save-permutation p.csv");
    const Table k = table_of(load(name));
    const Table l = table_of(load("l.npy"));
    const Table d = table_of(load("d.mtx"));
    const Table p = table_of(load("p.csv"));
    const std::size_t n = k.size();
    Table permuted = k;
    Table rebuilt(n, std::vector<Value>(n));
    for (std::size_t i = 0; i < n; ++i) {
      EXPECT_EQ(l[i][i], 1.0);
      for (std::size_t j = 0; j < n; ++j) {
        permuted[i][j] = k.at(std::lround(p[i][0].real())).at(std::lround(p[j][0].real()));
        for (std::size_t term = 0; term < n * n; ++term) {
          const Value right = conjugate ? std::conj(l[j][term % n]) : l[j][term % n];
          rebuilt[i][j] += l[i][term / n] * d[term / n][term % n] * right;
        }
      }
    }
    expect_near(rebuilt, permuted);
  }

  void expect_all_factors(const std::string& device) {
    put("h.csv", "0,1-2j,1j\n1+2j,0,2\n-1j,2,0.5\n");
    put("s.csv", "0,1-2j,1j\n1-2j,0,2\n1j,2,0.5j\n");
    expect_factors("k.csv", device, true);
    expect_factors("h.csv", device, true);
    expect_factors("s.csv", device + " --symmetric", false);
  }

  void expect_listed_inertias(const std::string& device) {
    const std::string folder = data_folder() + "/matrices/";
    if (access(folder.c_str(), R_OK) != 0) GTEST_SKIP() << folder << " is absent; set DIATILE_DATA";
    struct Listed {
      std::string name;
      int positive, negative;
      double condition;
    };
    for (const Listed& file : {Listed{"tumorAntiAngiogenesis_2", 183, 122, 9.8e9},
                               {"mhd1280b", 1280, 0, 4.7e12},
                               {"can24_pattern_symmetric_coordinate_24", 14, 10, 78},
                               {"hilbert_real_symmetric_array_10", 10, 0, 1.6e13}}) {
      SCOPED_TRACE(file.name);
      const std::string n = std::to_string(file.positive + file.negative);
      put("ones.npy", npy("|u1", n + ",", std::string(std::stoul(n), 1)));
      const auto report =
          report_of((folder + file.name).append(".mtx --rhs ones.npy").append(device));
      EXPECT_EQ(report.at("inertia"), nlohmann::json({file.positive, file.negative, 0}));
      EXPECT_LT(report.at("backward_error"), 1e-15);
      // The listed one is in the 2-norm.
      EXPECT_NEAR(std::log10(report.at("condition").get<double>() / file.condition), 0, 1);
      EXPECT_EQ(report.at("warnings").size(), file.condition > 1e8 ? 1U : 0U);
    }
    expect_failure(
        "ldl " + folder + "can24_pattern_symmetric_coordinate_24.mtx --pivot none" + device, 1,
        "row 6, column 6 counts as zero; use --pivot auto");
  }
};

TEST_F(LdlProgram, ReportsInertiaAndDeterminant) {
  const std::string summary = printed("ldl k.csv");
  for (const char* part : {"3×3", "1 positive, 2 negative, 0 zero", "2.48490664979", "growth"}) {
    EXPECT_TRUE(contains(summary, part));
  }
  const auto report = report_of("k.csv");
  EXPECT_EQ(report.at("inertia").dump(), "[1,2,0]");
  EXPECT_EQ(report.at("status"), "ok");
  EXPECT_EQ(report.at("sign"), 1);
  EXPECT_NEAR(report.at("log_abs_det").get<double>(), std::log(12), 1e-14);
  EXPECT_FALSE(report.contains("backward_error"));
  EXPECT_EQ(report_of("k.csv --dtype f32").at("dtype"), "f32");
  put("empty.npy", npy("<f8", "0, 0", ""));
  EXPECT_EQ(inertia_of("empty.npy --save-d d.npy"), "[0,0,0]");
}

TEST_F(LdlProgram, SolvesForAColumnARowOrSeveral) {
  expect_solution("k.csv --rhs b.csv", {{1}, {2}, {3}});
  put("row.csv", "8,10,8\n");
  expect_solution("k.csv --rhs row.csv --refinements 0", {{1, 2, 3}});
  expect_solution("k.csv --rhs k.csv", {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}});
  put("z.csv", "8\n10+1j\n8+2j\n");
  expect_solution("k.csv --rhs z.csv", {{1.0 + 1i}, {2}, {3}});
  put("v.npy", npy("<i2", "3,", bytes_of<std::int16_t>({8, 10, 8})));
  EXPECT_EQ(result_of("ldl k.csv --rhs v.npy").shape(), Extents{3});
  EXPECT_LT(report_of("k.csv --rhs b.csv").at("backward_error"), 1e-15);

  const Finished finished = shell("diatile ldl k.csv --rhs b.csv");
  expect_near(read("x.txt", finished.out), {{1}, {2}, {3}});
  EXPECT_TRUE(contains(finished.err, "backward error"));
  expect_failure("ldl k.csv --rhs two.csv", 2, "B (two.csv, 2×1) does not fit K (k.csv, 3×3)");
}

TEST_F(LdlProgram, TakesABatch) {
  EXPECT_EQ(inertia_of("batch.npy"), "[[2,0,0],[1,1,0],[0,2,0]]");
  EXPECT_TRUE(contains(printed("ldl batch.npy"), "ok (3 matrices)"));
  expect_solution("batch.npy --rhs two.csv", {{1}, {1}, {2}, {1}, {-1}, {-0.5}});
  put("each.csv", "1,2\n3,4\n5,8\n");
  expect_solution("batch.npy --rhs each.csv", {{1, 1}, {4, 3}, {-5, -2}});
  put("twice.csv", "2,0\n0,2\n");
  expect_solution("twice.csv --rhs batch.npy",
                  {{0.5, 0}, {0, 1}, {0, 0.5}, {0.5, 0}, {-0.5, 0}, {0, -2}});
  expect_failure("ldl batch.npy --pivot none", 1, "matrix 2 of K (batch.npy, 3×2×2) breaks down");
  expect_failure("ldl batch.npy --save-l l.csv", 2, "this format holds one matrix");
}

TEST_F(LdlProgram, SavedFactorsMultiplyBack) { expect_all_factors(""); }

TEST_F(LdlProgram, RealMatricesHaveTheirListedInertias) { expect_listed_inertias(""); }

TEST_F(LdlProgram, OutputsAreWrittenTogether) {
  put("x.txt", "old");
  expect_failure("ldl k.csv --rhs b.csv -o x.txt --save-d /dev/full", 3, "No space");
  expect_failure("ldl singular.csv --rhs two.csv -o x.txt --save-l l.txt", 1, "is singular");
  EXPECT_EQ(content_of("x.txt"), "old");
  EXPECT_EQ(listing(), "b.csv batch.npy k.csv singular.csv two.csv x.txt");
}

TEST_F(LdlProgram, ASingularMatrixHasAnInertiaButNoSolution) {
  EXPECT_EQ(inertia_of("singular.csv"), "[1,0,1]");
  const Finished finished = shell("diatile ldl singular.csv --rhs two.csv --json");
  EXPECT_EQ(finished.status, 1);
  EXPECT_EQ(nlohmann::json::parse(finished.out).at("status"), "singular");
  put("near.csv", "1,1\n1,1.0000000001\n");
  EXPECT_EQ(inertia_of("near.csv"), "[2,0,0]");
  EXPECT_EQ(inertia_of("near.csv --zero-tolerance 1e-8"), "[1,0,1]");
  EXPECT_TRUE(contains(shell("diatile ldl near.csv --rhs two.csv").err, "5 correct digits"));
}

TEST_F(LdlProgram, TroubleWithoutPivotingIsReported) {
  expect_failure("ldl k.csv --pivot none", 1, "row 1, column 1 counts as zero; use --pivot auto");
  put("steep.csv", "1.1e-11,0.7\n0.7,0.3\n");
  const auto report = report_of("steep.csv --pivot none --rhs two.csv");
  EXPECT_EQ(report.at("status"), "unstable");
  EXPECT_TRUE(contains(report.at("warnings").dump(), "use --pivot auto"));
  expect_failure("ldl steep.csv --pivot none --rhs two.csv --refinements 0", 1, "solved poorly");
}

TEST_F(LdlProgram, AnUnsymmetricMatrixIsNamed) {
  put("u.csv", "1,2,3\n2.001,1,4\n3,5,1\n");
  expect_failure("ldl u.csv", 2, "not symmetric: row 3, column 2 is 5, but row 2, column 3 is 4");
  put("lower.csv", "0,0,0\n1,0,0\n2,3,0\n");
  put("upper.csv", "0,1,2\n0,0,3\n0,0,0\n");
  expect_failure("ldl lower.csv", 2, "try --triangle lower");
  expect_failure("ldl upper.csv", 2, "try --triangle upper");
  EXPECT_EQ(inertia_of("lower.csv --triangle lower"), "[1,2,0]");
  EXPECT_EQ(inertia_of("upper.csv --triangle upper"), "[1,2,0]");
  EXPECT_TRUE(contains(shell("diatile ldl upper.csv --triangle lower").err, "did you mean"));
}

TEST_F(LdlProgram, ComplexSymmetricIsToldFromHermitian) {
  put("s.csv", "1j,2\n2,1\n");
  expect_failure("ldl s.csv", 2, "it is complex symmetric, so give --symmetric");
  expect_failure("ldl s.csv --triangle lower", 2, "give --symmetric");
  put("rounded.csv", "1e-17j,0\n2,1\n");
  EXPECT_EQ(inertia_of("rounded.csv --triangle lower"), "[1,1,0]");
  expect_failure("ldl rounded.csv --triangle upper", 2, "row 1, column 1 is 0+1e-17j");
  EXPECT_EQ(inertia_of("s.csv --symmetric"), "null");
  put("h.csv", "1,2j\n-2j,1\n");
  expect_failure("ldl h.csv --symmetric", 2, "it is Hermitian, so leave out --symmetric");
  put("s.mtx", "%%MatrixMarket matrix coordinate complex symmetric\n2 2 1\n2 1 0 1\n");
  expect_solution("s.mtx --rhs two.csv", {{-2i}, {-1i}});
  EXPECT_EQ(inertia_of("k.csv --symmetric --dtype c128"), "[1,2,0]");
}

TEST_F(LdlProgram, RefusesBadInput) {
  put("nan.csv", "1,nan\n2,1\n");
  expect_failure("ldl nan.csv", 2, "must be finite, but row 1, column 2 is nan");
  expect_failure("ldl nan.csv --triangle upper", 2, "row 1, column 2 is nan");
  EXPECT_EQ(inertia_of("nan.csv --triangle lower"), "[1,1,0]");
  put("inf.csv", "1\n-inf\n2\n");
  expect_failure("ldl k.csv --rhs inf.csv", 2, "must be finite, but row 2, column 1 is -inf");
  expect_failure("ldl b.csv", 2, "K (b.csv, 3×1) must be square");
  expect_failure("ldl absent -o x.npy", 2, "needs --rhs");
  expect_failure("ldl absent --pivot rook", 2, "must be auto or none");
  expect_failure("ldl absent --zero-tolerance 1", 2, "at least 0 and below 1");
  expect_failure("ldl absent --rhs b.csv --refinements 1.5", 2, "from 0 to 100");
  put("vast.mtx", "%%MatrixMarket matrix coordinate real symmetric\n9000000 9000000 1\n1 1 1\n");
  expect_failure("ldl vast.mtx", 3, "the factor, with its copy of K");
}

class LdlProgramGpu : public LdlProgram {
 protected:
  void SetUp() override { require_gpu(); }
};

TEST_F(LdlProgramGpu, FactorsSolvesAndRefuses) {
  expect_all_factors(" --device cuda");
  EXPECT_EQ(report_of("k.csv --device cuda").at("device"), "cuda:0");
  expect_solution("batch.npy --rhs two.csv --device cuda", {{1}, {1}, {2}, {1}, {-1}, {-0.5}});
  expect_failure("ldl singular.csv --rhs two.csv --device cuda", 1, "is singular");
}

TEST_F(LdlProgramGpu, RealMatricesHaveTheirListedInertias) {
  expect_listed_inertias(" --device cuda");
}

}  // namespace
}  // namespace diatile::test
