// The choice of a device, and the way there and back.
#include <cstdlib>

#include "cli/executor.hpp"
#include "diatile/adb.hpp"
#include "program.hpp"

namespace diatile::test {
namespace {

using cli::Work;

Work square_product(DType type, double n) { return {type, 2 * n * n * n, 3 * n * n * type.size}; }

DeviceInfo gpu(int index, const char* architecture, std::int64_t gibibytes) {
  return {Device::cuda(index), "GPU", architecture, 100, gibibytes << 30U};
}

TEST(AutoDevice, StartsCudaOnlyWhereItCouldPay) {
  EXPECT_FALSE(cli::could_gain_from_gpu(square_product(f64, 1000), 1));
  EXPECT_TRUE(cli::could_gain_from_gpu(square_product(f64, 16384), 16));
  // The Gram matrix of 10⁹×8 takes seconds, but longer still to send.
  EXPECT_FALSE(cli::could_gain_from_gpu({f64, 64e9, 64e9}, 1));
}

TEST(AutoDevice, TakesTheFirstGpuThatFitsAndIsFaster) {
  const DeviceInfo cpu{Device::cpu(), "CPU", "AVX2", 32, std::int64_t{1} << 40U};
  const auto placed = [](DType type, const std::vector<DeviceInfo>& usable) {
    const cli::Placement placement = cli::place(square_product(type, 32768), 32, usable);
    return to_string(placement.device) + " " + placement.warning;
  };
  EXPECT_EQ(placed(f64, {cpu}), "cpu ");
  EXPECT_EQ(placed(f64, {cpu, gpu(0, "sm_90", 16), gpu(1, "sm_90", 80)}), "cuda:1 ");
  EXPECT_EQ(placed(f64, {cpu, gpu(0, "sm_90", 16)}),
            "cpu the job needs 25.0 GiB, but cuda:0 has 16.0 GiB; using the CPU");
  EXPECT_EQ(placed(f64, {cpu, gpu(0, "sm_86", 48)}), "cpu ");
  EXPECT_EQ(placed(f32, {cpu, gpu(0, "sm_86", 48)}), "cuda:0 ");
}

TEST(StagedTask, ComputesOnCopiesAndAddsToTheOutputOnce) {
  std::vector<double> x{1, 2, 3, 4};
  std::vector<double> c{10, 20, 30, 40};
  const ConstView input = matrix_view(Device::cpu(), x.data(), 2, 2);
  const auto compute = [&](Context& context, std::span<const ConstView> inputs, const View& out) {
    EXPECT_NE(inputs[0].data(), input.data());
    EXPECT_EQ(inputs[0].data(), inputs[1].data());
    adb(context, inputs[0], std::nullopt, inputs[1], out, {.beta = 1});
  };
  const cli::Task task{
      {}, {input, input}, matrix_view(Device::cpu(), c.data(), 2, 2), true, compute};
  Context context;
  cli::StagedTask staged(context, task);
  staged.compute();
  EXPECT_EQ(c, (std::vector<double>{10, 20, 30, 40}));
  staged.fetch_output();
  EXPECT_EQ(c, (std::vector<double>{17, 30, 45, 62}));
}

class GpuProgram : public WithProgram {
 protected:
  void SetUp() override {
    const std::string listed = printed("devices");
    if (listed.find("\ncuda:0") != std::string::npos) return;
    const char* const required = std::getenv("DIATILE_REQUIRE_GPU");
    if (required != nullptr && std::string_view(required) == "1") FAIL() << listed;
    GTEST_SKIP() << listed;
  }

  // Small integers, so that every device must give the same values.
  static void put_integers(const std::string& name, const char* descr, const char* shape,
                           std::size_t floats, bool fortran_order = false) {
    std::vector<float> values(floats);
    for (std::size_t i = 0; i < floats; ++i) values[i] = static_cast<float>(i * i % 1009 % 7) - 3;
    put(name, npy(descr, shape, bytes_of(values), fortran_order));
  }
};

TEST_F(GpuProgram, AdbGivesTheKnownProduct) {
  put_small_operands();
  EXPECT_EQ(printed("adb a.csv d.csv b.csv --device cuda"), product);
  EXPECT_TRUE(contains(shell("DIATILE_DEVICE=cuda:0 diatile adb a.csv b.csv --json").out,
                       "\"device\":\"cuda:0\""));
  EXPECT_TRUE(contains(printed("adb a.csv b.csv --json"), "\"device\":\"cpu\""));
}

TEST_F(GpuProgram, AgreesWithTheCpuUnderEveryOption) {
  put_integers("x", "<f4", "1001, 37", 1001UL * 37);
  put_integers("z", "<c8", "3, 1001, 37", 2UL * 3 * 1001 * 37, true);
  put_integers("w", "<f4", "1001, 1", 1001);
  put_integers("v", "<c8", "3, 1001", 2UL * 3 * 1001);
  put_integers("c", "<f4", "37, 37", 37UL * 37);
  put_integers("empty", "<f4", "0, 5", 0);
  for (const std::string arguments :
       {"gram x --weights w", "gram x --dtype f64 --initial c --beta -2", "gram z --weights w",
        "gram z --weights v --unconjugated", "gram empty",
        "adb z v x --adjoint-a --conjugate-d --alpha 2j --initial c",
        "adb x w x --transpose-a --triangle upper --dtype c128"}) {
    const Table on_cpu = table_of(result_of(arguments + " --device cpu"));
    EXPECT_TRUE(table_of(result_of(arguments + " --device cuda")) == on_cpu) << arguments;
  }
}

}  // namespace
}  // namespace diatile::test
