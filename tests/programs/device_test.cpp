// The choice of a device, and the way there and back.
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
  // Nor does a transpose of any size pay, or one division for each entry.
  EXPECT_FALSE(cli::could_gain_from_gpu({f64, 0, 1e12}, 1));
  EXPECT_FALSE(cli::could_gain_from_gpu({f32, 1e12, 8e12}, 1));
}

TEST(AutoDevice, WeighsAnEstimateInSecondsAgainstTheStart) {
  for (const int threads : {1, 64}) {
    EXPECT_FALSE(cli::could_gain_from_gpu(cli::work_lasting(0.9, threads, 0), threads));
    EXPECT_TRUE(cli::could_gain_from_gpu(cli::work_lasting(2, threads, 1e8), threads));
  }
}

TEST(AutoDevice, KeepsSmallLatticesOnTheCpu) {
  EXPECT_FALSE(cli::lll_gains_from_gpu(1, 16, 16));
  EXPECT_FALSE(cli::lll_gains_from_gpu(1000, 16, 16));
  EXPECT_FALSE(cli::lll_gains_from_gpu(1'000'000, 65, 16));
  EXPECT_FALSE(cli::lll_gains_from_gpu(0, 4096, 16));
  EXPECT_TRUE(cli::lll_gains_from_gpu(1, 4096, 16));
  EXPECT_TRUE(cli::lll_gains_from_gpu(1'000'000, 64, 16));
  EXPECT_TRUE(cli::lll_gains_from_gpu(100'000, 16, 1));
  EXPECT_FALSE(cli::lll_gains_from_gpu(100'000, 16, 16));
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

TEST(AutoDevice, GivesTheRanksOfAMachineItsGpusInTurn) {
  const DeviceInfo cpu{Device::cpu(), "CPU", "AVX2", 32, std::int64_t{1} << 40U};
  const std::vector usable{cpu, gpu(0, "sm_90", 80), gpu(2, "sm_90", 80)};
  for (int rank = 0; rank < 4; ++rank) {
    const std::vector<DeviceInfo> own = cli::devices_of_rank(usable, rank);
    ASSERT_EQ(own.size(), 2U);
    EXPECT_EQ(own[1].device, Device::cuda(rank % 2 * 2));
    EXPECT_EQ(cli::devices_of_rank({cpu}, rank).size(), 1U);
  }
}

TEST(StagedTask, ComputesOnCopiesAndAddsToTheOutputOnce) {
  std::vector<double> x{1, 2, 3, 4};
  std::vector<double> c{10, 20, 30, 40};
  const ConstView input = matrix_view(Device::cpu(), x.data(), 2, 2);
  const auto compute = [&](Context& context, std::span<const ConstView> inputs,
                           std::span<const View> outputs) {
    EXPECT_NE(inputs[0].data(), input.data());
    EXPECT_EQ(inputs[0].data(), inputs[1].data());
    adb(context, inputs[0], std::nullopt, inputs[1], outputs[0], {.beta = 1});
  };
  const cli::Task task{
      {}, {input, input}, {matrix_view(Device::cpu(), c.data(), 2, 2)}, true, compute};
  Context context;
  cli::StagedTask staged(context, task);
  staged.compute();
  EXPECT_EQ(c, (std::vector<double>{10, 20, 30, 40}));
  staged.fetch_outputs();
  EXPECT_EQ(c, (std::vector<double>{17, 30, 45, 62}));
}

class GpuProgram : public WithProgram {
 protected:
  void SetUp() override { require_gpu(); }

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
        "gram z --weights v --symmetric", "gram empty",
        "adb z v x --adjoint-a --conjugate-d --alpha 2j --initial c",
        "adb x w x --transpose-a --triangle upper --dtype c128"}) {
    const Table on_cpu = table_of(result_of(arguments + " --device cpu"));
    EXPECT_TRUE(table_of(result_of(arguments + " --device cuda")) == on_cpu) << arguments;
  }
}

TEST_F(GpuProgram, TransposeMovesTheKnownValues) {
  put("a.csv", "1,2\n3,4\n5,6\n7,8\n");
  const Finished shown = shell("diatile transpose a.csv --device cuda");
  EXPECT_EQ(shown.out, "1 3 5 7\n2 4 6 8\n");
  EXPECT_TRUE(contains(shown.err, " on cuda:0 "));

  // Two passes, and a scale that would show if the second run began with the first one's result.
  put("b.npy",
      npy("<f4", "2, 3, 2", bytes_of<float>({0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11}), true));
  EXPECT_EQ(table_of(result_of("transpose b.npy --axes 0,1,2 --scale 2 --in-place --device cuda")),
            (Table{{0, 2}, {4, 6}, {8, 10}, {12, 14}, {16, 18}, {20, 22}}));
}

TEST_F(GpuProgram, RatiosGivesBothResultsOrNamesTheZero) {
  put("a.csv", "2,9\n3,4\n-5,1\n");
  const Finished shown = shell("diatile ratios a.csv --transposed lt.txt --device cuda");
  EXPECT_EQ(shown.out, "1 9\n1.5 1\n-2.5 0.25\n");
  EXPECT_EQ(content_of("lt.txt"), "1 1.5 -2.5\n9 1 0.25\n");
  EXPECT_TRUE(contains(shown.err, " on cuda:0 "));

  put("b.npy", npy("<f4", "2, 2, 2", bytes_of<float>({1, 2, 3, 4, 5, 6, 7, 0})));
  expect_failure("ratios b.npy --device cuda", 1, "at matrix 2, row 2, column 2");
}

}  // namespace
}  // namespace diatile::test
