// What lstsq fits from files, and what it refuses.
#include <fmt/core.h>
#include <unistd.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>

#include "program.hpp"

namespace diatile::test {
namespace {

class LstsqProgram : public WithProgram {
 protected:
  // The best line is 0.7 + 2.2·x, with residuals 0.3, 0.1, −1.1 and 0.7.
  LstsqProgram() {
    put("x.csv", "0\n1\n2\n3\n");
    put("y.csv", "1\n3\n4\n8\n");
    put("table.csv", "site,price,area,twice\nA,1,0,0\nB,3,1,2\nC,4,2,4\nD,8,3,6\n");
  }
  static constexpr const char* line = "0.7\n2.2\n";

  static nlohmann::json report_of(const std::string& arguments) {
    return nlohmann::json::parse(printed("lstsq " + arguments + " --json"));
  }

  static void expect_same_digits(double found, double certified) {
    EXPECT_EQ(fmt::format("{:.14e}", found), fmt::format("{:.14e}", certified));
  }

  void expect_certified_values(const std::string& device) {
    const std::string folder = data_folder() + "/regression/";
    if (access(folder.c_str(), R_OK) != 0) GTEST_SKIP() << folder << " is absent; set DIATILE_DATA";
    for (const auto& [name, model] : {std::pair{"Longley.dat", " --response y --intercept"},
                                      {"Filip.dat", " --response y --degree 10"},
                                      {"Filip.dat", " --response 1 --degree 10 --intercept"}}) {
      SCOPED_TRACE(name);
      const std::string path = folder + name;
      const nlohmann::json report = report_of(fmt::format("{}{}{}", path, model, device));
      EXPECT_GE(report.at("digits"), 15);
      std::istringstream words(content_of(path));
      std::size_t found = 0;
      for (std::string word; words >> word && word != "R-Squared";) {
        double value = 0;
        if (word == fmt::format("B{}", found) && words >> value) {
          expect_same_digits(report.at("coefficients").at(found), value);
          words >> value;
          expect_same_digits(report.at("standard_errors").at(found++), value);
        } else if (found > 0 && word == "Deviation" && words >> value) {
          expect_same_digits(report.at("residual_standard_deviation"), value);
        }
        words.clear();
      }
      EXPECT_EQ(found, report.at("coefficients").size());
    }
  }
};

TEST_F(LstsqProgram, NistRegressionsEqualTheirCertifiedValues) { expect_certified_values(""); }

TEST_F(LstsqProgram, ReportsCoefficientsWithStandardErrors) {
  const Finished run = shell("diatile lstsq table.csv --response price --columns area --intercept");
  EXPECT_EQ(run.out, line);
  EXPECT_TRUE(contains(run.err, "2.2         0.42426\n"));
  EXPECT_TRUE(contains(run.err, "standard deviation 0.948683 on 2 degrees of freedom"));

  const nlohmann::json report = report_of("table.csv --response 2 --columns 3 --degree 1");
  EXPECT_EQ(report.at("terms").dump(), R"(["intercept","area"])");
  EXPECT_EQ(report.at("coefficients").dump(), "[0.7,2.2]");
  EXPECT_DOUBLE_EQ(report.at("standard_errors").at(0), std::sqrt(0.63));
  EXPECT_DOUBLE_EQ(report.at("standard_errors").at(1), std::sqrt(0.18));
  EXPECT_DOUBLE_EQ(report.at("residual_norm"), std::sqrt(1.8));
  EXPECT_EQ(report.at("rows"), 4);
  EXPECT_EQ(report.at("status"), "ok");
}

TEST_F(LstsqProgram, ReadsRowsTablesAndArrays) {
  put("rows.csv", "1,3,4,8\n");
  put("x-row.csv", "0,1,2,3\n");
  put("pandas.csv", ",x,y\n0,0,1\n1,1,3\n2,2,4\n3,3,8\n");
  put("r.txt", "\"x\" \"y\"\n\"1\" 0 1\n\"2\" 1 3\n\"3\" 2 4\n\"4\" 3 8\n");
  put("numpy.txt", "# x y\n0 1\n1 3\n2 4\n3 8\n");
  put("table.npy", npy("<i8", "4, 2", bytes_of<Index>({0, 1, 1, 3, 2, 4, 3, 8})));
  for (const std::string files :
       {"x.csv y.csv", "x.csv rows.csv", "x-row.csv rows.csv", "x-row.csv y.csv",
        "pandas.csv --response y", "r.txt --response y", "- --response y < numpy.txt",
        "table.npy --response 2"}) {
    EXPECT_EQ(printed("lstsq --intercept " + files), line) << files;
  }
  put("x.npy", npy("<f4", "4,", bytes_of<float>({0, 1, 2, 3})));
  const Array single = result_of("lstsq x.npy x.npy");
  EXPECT_EQ(single.dtype(), f32);
  EXPECT_EQ(table_of(single), Table{{1}});
}

TEST_F(LstsqProgram, TakesWeightsARidgeSeveralResponsesAndComplexNumbers) {
  put("w.csv", "2,0,0,5\n");
  EXPECT_EQ(table_of(result_of("lstsq x.csv y.csv --intercept --weights w.csv")),
            (Table{{1}, {7.0 / 3}}));
  put("weighted.csv", "w,y,x\n2,1,0\n0,3,1\n0,4,2\n5,8,3\n");
  EXPECT_EQ(table_of(result_of("lstsq weighted.csv --response y --intercept --weight-column w")),
            (Table{{1, 7.0 / 3}}));
  EXPECT_EQ(printed("lstsq x.csv y.csv --ridge 6"), "1.75\n");  // 35 / (14 + 6).
  const nlohmann::json two =
      report_of("table.csv --response price,twice --columns area --intercept");
  EXPECT_EQ(two.at("coefficients").dump(), "[[0.7,0.0],[2.2,2.0]]");
  EXPECT_EQ(two.at("residual_norm").at(1), 0);
  put("z.csv", "0\n1+2j\n2+4j\n3+6j\n");
  EXPECT_EQ(report_of("z.csv x.csv").at("coefficients").dump(), "[[0.2,-0.4]]");
}

TEST_F(LstsqProgram, TextMeansItsDecimals) {
  // The nearest f64 numbers lie on another line.
  put("near.csv", "x,y\n1000000.1,0.1\n1000000.2,0.2\n1000000.3,0.3\n");
  EXPECT_EQ(table_of(result_of("lstsq near.csv --response y --intercept")), (Table{{-1e6, 1}}));
}

TEST_F(LstsqProgram, AModelWithNoAnswerWritesNothing) {
  expect_failure("lstsq table.csv --response price --columns area,twice -o b.csv", 1,
                 "term 2 (\"twice\") is zero or a combination");
  expect_failure("lstsq x.csv y.csv --degree 4 -o b.csv", 1, "5 coefficients need as many rows");
  EXPECT_EQ(listing(), "table.csv x.csv y.csv");
  const auto report = nlohmann::json::parse(
      shell("diatile lstsq table.csv --response price --columns area,twice --json").out);
  EXPECT_EQ(report.at("status"), "rank_deficient");
  EXPECT_EQ(report.at("entry").dump(), "[1]");
}

TEST_F(LstsqProgram, BadInputIsNamed) {
  put("nan.csv", "1\n2\nnan\n4\n");
  put("minus.csv", "1\n-2\n1\n1\n");
  put("short.csv", "1\n5\n");
  for (const auto& [arguments, message] :
       {std::pair{"x.csv nan.csv", "nan.csv: Y must be finite, but row 3 of column 1 is nan"},
        {"nan.csv y.csv", "X must be finite, but row 3"},
        {"x.csv y.csv --weights minus.csv", "not negative, but row 2 of column 1 is -2"},
        {"x.csv y.csv --weights short.csv", "W (short.csv, 2×1) must have a row for each"},
        {"x.csv short.csv", "Y (short.csv, 2×1) must have a row for each of X (x.csv, 4×1)"},
        {"x.csv", "a second file Y, or --response"},
        {"x.csv y.csv --response 1", "not both"},
        {"x.csv y.csv --columns 1", "--columns needs --response"},
        {"x.csv y.csv --weight-column 1", "--weight-column needs --response"},
        {"table.csv --response 2 --weight-column 3,4", "names 2 columns, but takes one"},
        {"table.csv --response 2 --weight-column 3 --weights x.csv", "not both"},
        {"x.csv --response 1", "gives no predictors"},
        {"table.csv --response cost", "there is no column \"cost\""},
        {"table.csv --response price", "column 1 (\"site\") does not hold numbers"},
        {"table.csv --response price --columns price,area", "must leave out the response"},
        {"table.csv --response price --columns area,twice --degree 2", "needs one predictor"},
        {"x.csv y.csv --degree 1.5", "--degree is \"1.5\""},
        {"x.csv y.csv --ridge -1", "--ridge is \"-1\""}}) {
    expect_failure(std::string("lstsq ") + arguments, 2, message);
  }
}

class LstsqProgramGpu : public LstsqProgram {
 protected:
  void SetUp() override { require_gpu(); }
};

TEST_F(LstsqProgramGpu, NistRegressionsEqualTheirCertifiedValues) {
  expect_certified_values(" --device cuda");
}

TEST_F(LstsqProgramGpu, FitsAndRefuses) {
  put("w.csv", "2,2,2,2\n");
  EXPECT_EQ(printed("lstsq x.csv y.csv --intercept --weights w.csv --device cuda"), line);
  expect_failure("lstsq table.csv --response 2 --columns 3,4 --device cuda", 1, "rank deficient");
}

}  // namespace
}  // namespace diatile::test
