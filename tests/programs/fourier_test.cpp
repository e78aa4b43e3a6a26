// What fourier-sum computes from files, against closed forms and sums in long double.
#include <cmath>
#include <nlohmann/json.hpp>
#include <numbers>

#include "cli/fourier_work.hpp"
#include "cli/placement.hpp"
#include "program.hpp"

namespace diatile::test {
namespace {

using namespace std::complex_literals;

using Coordinates = std::vector<std::vector<double>>;

// One row, of the sum at each of `to`. The adjoint exchanges the points and has the sign -1.
Table exact_sums(const Coordinates& from, const std::vector<Value>& weights, const Coordinates& to,
                 int sign = 1) {
  Table sums(1);
  for (const auto& s : to) {
    std::complex<long double> sum;
    for (std::size_t m = 0; m < from.size(); ++m) {
      long double turns = 0;
      for (std::size_t k = 0; k < s.size(); ++k)
        turns += from[m][k] * static_cast<long double>(s[k]);
      sum += std::complex<long double>(weights[m]) *
             std::polar(1.0L, sign * 2 * std::numbers::pi_v<long double> * turns);
    }
    sums[0].emplace_back(sum);
  }
  return sums;
}

Coordinates scattered(int count, int dimensions, double radius) {
  Coordinates points(count);
  for (int i = 0; i < count * dimensions; ++i) {
    points[i / dimensions].push_back(radius * std::sin(i * i + radius));
  }
  return points;
}

class FourierProgram : public WithProgram {
 protected:
  FourierProgram() {
    put("r.csv", "x,y\n0,0\n0.25,0\n0,0.5\n");
    put("c.csv", "1\n2\n4j\n");
    put("s.csv", "u,v\n0,0\n1,0\n2,1\n");
  }

  static void put_points(const std::string& name, const Coordinates& points) {
    std::string text;
    for (const auto& point : points) {
      for (const double coordinate : point) text += fmt::format("{} ", coordinate);
      text += '\n';
    }
    put(name, text);
  }

  void expect_sums(const std::string& arguments, const Table& expected, double bound = 1e-5) {
    const Table found = table_of(result_of("fourier-sum " + arguments));
    ASSERT_EQ(found.size(), expected.size()) << arguments;
    for (std::size_t i = 0; i < found.size(); ++i) {
      ASSERT_EQ(found[i].size(), expected[i].size()) << arguments;
      for (std::size_t j = 0; j < found[i].size(); ++j) {
        ASSERT_LE(std::abs(found[i][j] - expected[i][j]), bound) << arguments;
      }
    }
  }

  static std::string reported(const std::string& arguments, const char* key) {
    return nlohmann::json::parse(printed("fourier-sum --json " + arguments)).at(key);
  }

  void check_every_method(const std::string& device) {
    const Coordinates r = scattered(101, 2, 6);
    const Coordinates s = scattered(101, 2, 1);
    std::vector<Value> c(r.size());
    for (std::size_t m = 0; m < c.size(); ++m) c[m] = std::polar(1.0, static_cast<double>(m));
    put_points("r", r);
    put_points("s", s);
    put("c.npy", npy("<c16", "101,", bytes_of(c)));
    put("v", "-0.5\n0.125\n1\n");
    Table on_grid;
    for (const double u : {-1.0, -0.5, 0.0, 0.5, 1.0}) {
      on_grid.push_back(exact_sums(r, c, {{u, -0.5}, {u, 0.125}, {u, 1}})[0]);
    }

    for (const std::string method : {"direct", "separable", "nufft"}) {
      const std::string options = fmt::format(" --method {} --device {}", method, device);
      const std::string grid = "r c.npy --grid -1:1:5 --grid v" + options;
      EXPECT_EQ(reported(grid, "method"), method);
      expect_sums(grid + " --tolerance 1e-12", on_grid, 101e-12);
      expect_sums(grid + " --tolerance 1e-4 --dtype c64", on_grid, 101e-4);
      if (method == "separable") continue;
      expect_sums("r c.npy s" + options, exact_sums(r, c, s), 101e-6);
      expect_sums("r c.npy s --adjoint" + options, exact_sums(s, c, r, -1), 101e-6);
    }
  }

  const Table field{{3.0 + 4i, 1.0 + 6i, -1.0 - 4i}};
};

TEST_F(FourierProgram, SumsAtEachDirection) {
  expect_sums("r.csv c.csv s.csv", field);
  expect_sums("r.csv none s.csv", {{3, 2.0 + 1i, -1}});
  expect_sums("r.csv c.csv s.csv --adjoint", {{3.0 + 4i, 1.0 - 6i, 3.0 - 4i}});
  const Finished shown = shell("diatile fourier-sum r.csv c.csv s.csv");
  EXPECT_EQ(read("shown", shown.out).size(), 3U);
  EXPECT_TRUE(contains(shown.err, "fourier-sum: 3 c128 in "));
  EXPECT_TRUE(contains(shown.err, "direct)"));
}

TEST_F(FourierProgram, EveryMethodKeepsTheTolerance) { check_every_method("cpu"); }

TEST_F(FourierProgram, GridsHaveOneToThreeAxes) {
  put("x", "0 0.25");
  expect_sums("x none --grid 2:0:3", {{0, 1.0 + 1i, 2}});
  expect_sums("r.csv c.csv --grid 0:1:2 --grid=-1:0:2",
              {{3.0 - 4i, 3.0 + 4i}, {1.0 - 2i, 1.0 + 6i}});
  put("values", "1 0\n0 2\n");
  expect_sums("r.csv values --grid 0:1:2 --grid -1:0:2 --adjoint", {{3, 1.0 - 2i, 1}});
  put("point", "0.25 0 0.5");
  expect_sums("point none --grid 0:1:2 --grid 7:7:1 --grid 0:1:2", {{1, -1}, {1i, -1i}});
}

TEST_F(FourierProgram, WeightsAreARowAColumnOrSeveralRows) {
  put("row", "1 2 4j");
  expect_sums("r.csv row s.csv", field);
  put("rows", "1 2 4j\n0 1 0\n");
  expect_sums("r.csv rows s.csv", {field[0], {1, 1i, -1}});
  const std::string batch = "fourier-sum r.csv rows --grid 0:1:4 --grid 0:1:5";
  EXPECT_EQ(result_of(batch).shape(), (Extents{2, 4, 5}));
  expect_failure(batch + " -o out.csv", 2, "out.csv: this format holds one matrix");
  put("parts", "1 0\n2 0\n0 4\n");
  expect_failure("fourier-sum r.csv parts s.csv", 2, "write a complex number in one cell");
}

TEST_F(FourierProgram, TheTypeFollowsTheFilesAndTheTolerance) {
  put("r.npy", npy("<f4", "3, 2", bytes_of<float>({0, 0.25, 0, 0, 0, 0.5}), true));
  put("s.npy", npy("|i1", "3, 2", bytes_of<std::int8_t>({0, 0, 1, 0, 2, 1})));
  expect_sums("r.npy c.csv s.npy", field);
  EXPECT_EQ(reported("r.npy none s.npy", "dtype"), "c64");
  EXPECT_EQ(reported("r.npy c.csv s.npy", "dtype"), "c128");
  EXPECT_EQ(reported("r.npy none s.npy --tolerance 1e-9", "dtype"), "c128");
  put("far", "100000000.25");
  expect_sums("far none --grid 1:1:1 --dtype c64", {{1i}});
}

TEST_F(FourierProgram, EmptyListsGiveZerosOrNothing) {
  put("empty.npy", npy("<f8", "0, 2", ""));
  expect_sums("empty.npy none s.csv", {{0, 0, 0}}, 0);
  EXPECT_EQ(result_of("fourier-sum r.csv c.csv empty.npy").shape(), Extents{0});
}

TEST_F(FourierProgram, ColumnsPicksTheCoordinatesFromAWiderTable) {
  put("wide.csv", "name,Y,id,X\nA,0,7,0\nB,0,8,0.25\nC,0.5,9,0\n");
  expect_sums("wide.csv c.csv s.csv --columns x,y", field);
  expect_sums("wide.csv c.csv s.csv --columns 4,2", field);
  expect_failure("fourier-sum wide.csv c.csv s.csv", 2, "choose the coordinates with --columns");
  expect_failure("fourier-sum wide.csv c.csv s.csv --columns 0,1", 2, "numbers from 1");
}

TEST_F(FourierProgram, ColumnsOutOfOrderGetAWarning) {
  put("yx.csv", "y,x\n0,0\n0,0.25\n0.5,0\n");
  const std::string line = "diatile fourier-sum yx.csv c.csv s.csv";
  EXPECT_TRUE(
      contains(shell(line).err, "warning: yx.csv: the columns are named y,x, and are read"));
  EXPECT_FALSE(contains(shell(line + " --columns x,y").err, "warning"));
}

TEST_F(FourierProgram, BadInputIsNamed) {
  put("nan", "0 0\n1 nan\n2 2\n");
  put("complex", "0 0\n1j 0\n2 2\n");
  put("wide", "1 2 3 4\n5 6 7 8\n");
  for (const Refusal& usage : std::vector<Refusal>{
           {"r.csv c.csv", "directions are needed"},
           {"r.csv c.csv --grid 0:1:2 0:1:2", "put --grid before each axis"},
           {"r.csv c.csv --grid 0:1:2", "is 2-D, but --grid is given 1 time"},
           {"r.csv c.csv --grid -1:0.1:1 --grid 0:1:2", "START:STOP:COUNT"},
           {"r.csv c.csv --grid s.csv --grid 0:1:2", "(s.csv, 3×2) must be one row or one column"},
           {"r.csv c.csv c.csv", "is 2-D, but DIRECTIONS (c.csv, 3×1) is 1-D"},
           {"r.csv wide s.csv", "an entry for each of the 3 positions"},
           {"wide none s.csv", "use diatile transpose"},
           {"nan c.csv s.csv", "nan: row 2, column 2 is nan, but coordinates must be finite"},
           {"r.csv c.csv complex", "coordinates must be real"},
           {"r.csv c.csv s.csv --method fft", "--method is \"fft\""},
           {"r.csv c.csv s.csv --method separable", "it needs a grid"},
           {"r.csv c.csv s.csv --tolerance 1e-14", "must be at least 1e-13 and below 1"},
           {"r.csv c.csv s.csv --tolerance nan", "--tolerance is \"nan\""},
           {"r.csv c.csv s.csv --tolerance 1e-9 --dtype c64", "give --dtype c128"},
           {"r.csv c.csv s.csv --dtype f64", "must be c64 or c128"},
           {"r.csv c.csv s.csv --memory lots", "--memory is \"lots\""}}) {
    expect_failure("fourier-sum " + usage.content, 2, usage.message);
  }
}

TEST_F(FourierProgram, WhatDoesNotFitMemoryEndsWithThree) {
  expect_failure("fourier-sum r.csv none --grid 0:1:100000000 --grid 0:1:100000000", 3,
                 "the result (100000000×100000000 c128) takes");
  expect_failure("fourier-sum r.csv none s.csv --method nufft --memory 1K", 3,
                 "the nufft method needs");
}

class GpuFourierProgram : public FourierProgram {
 protected:
  void SetUp() override { require_gpu(); }
};

TEST_F(GpuFourierProgram, EveryMethodKeepsTheTolerance) {
  check_every_method("cuda");
  EXPECT_EQ(reported("r.csv c.csv s.csv --device cuda", "device"), "cuda:0");
  EXPECT_EQ(reported("r.csv c.csv s.csv", "device"), "cpu");
}

TEST(AutoDevice, TakesAGpuForAFourierSumOnlyIfNoMethodIsQuick) {
  const auto gains = [](double cycles, FourierMethod method) {
    const cli::FourierSize size{1e6, 1e6, 1, false, {cycles, cycles}};
    return cli::could_gain_from_gpu({c128, cli::fourier_flops(size, {.method = method}), 1e8}, 16);
  };
  EXPECT_FALSE(gains(100, FourierMethod::automatic));
  EXPECT_TRUE(gains(100, FourierMethod::direct));
  EXPECT_TRUE(gains(1e5, FourierMethod::automatic));
}

}  // namespace
}  // namespace diatile::test
