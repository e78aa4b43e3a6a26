// `diatile kernels`: its text, its JSON and its exit statuses.
#include <sys/resource.h>
#include <sys/wait.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "samples.hpp"

namespace diatile::test {
namespace {

using nlohmann::json;

class KernelsCommand : public WithProgram {
 protected:
  KernelsCommand() { put("k.ptx", ptx_with("sm_80", {"_Z4blurPf .maxntid 128", "other"})); }
};

TEST_F(KernelsCommand, AnswersWithItsExitStatus) {
  put("k.cu", "__global__ void blur(float*) {}");
  put("more.cu", "__global__ void absent() {}");
  for (const auto& [arguments, status] :
       std::map<std::string, int>{{"", 0},
                                  {"--block 11x11", 0},
                                  {"--block 12x12", 1},
                                  {"--block 12x12 --kernel other", 0},
                                  {"--block 32 --grid 1x65536", 1},
                                  {"--block 32 --shared 48K", 0},
                                  {"--block 32 --shared 49153", 1},
                                  {"--block 32 --shared '64 KiB' --opt-in", 0},
                                  {"--arch sm_120", 0},
                                  {"--arch 7.5", 1},
                                  {"--kernel absent", 1},
                                  {"--expect blur --expect other", 0},
                                  {"--expect blur --expect absent", 1},
                                  {"--expect blur --exact", 1},
                                  {"--source k.cu", 0},
                                  {"--source k.cu --source more.cu", 1}}) {
    EXPECT_EQ(shell("diatile kernels " + arguments + " k.ptx").status, status) << arguments;
    const Finished finished = shell("diatile kernels k.ptx --json " + arguments);
    EXPECT_EQ(finished.status, status) << arguments;
    const json report = json::parse(finished.out);
    EXPECT_EQ(report["ok"], status == 0) << arguments;
    EXPECT_EQ(report["reason"].is_string(), status == 1) << arguments;
  }
}

TEST_F(KernelsCommand, CountsKernelsAndRowsApart) {
  put("k.fatbin", fatbin_of({{ptx_with("sm_80", {"k"})}, {ptx_with("sm_90", {"k"})}}));
  EXPECT_THAT(shell("diatile kernels k.fatbin").out, HasSubstr("1 kernel listed, in 2 rows."));
}

TEST_F(KernelsCommand, TakesSidesAsPeopleTypeThem) {
  for (const std::string sides : {"12x12", "12X12x1", "12,12", "'12 × 12'", "'dim3(12, 12)'"}) {
    EXPECT_THAT(shell("diatile kernels k.ptx --block " + sides).out, HasSubstr(": 12×12 threads"));
  }
}

TEST_F(KernelsCommand, BadUsageEndsWithTwo) {
  for (const std::string sides :
       {"0", "12x0", "12x", "1x2x3x4", "1,024", "'12 12'", "1.5", "''", "99999999999999999999"}) {
    expect_failure("kernels k.ptx --block " + sides, 2, "such as 256 or 12x12");
  }
  expect_failure("kernels k.ptx --block 32 --shared 1e5", 2, "--shared is \"1e5\"");
  expect_failure("kernels k.ptx --grid 4", 2, "give its block too");
  expect_failure("kernels k.ptx --block 12 12", 2, "sides as in 12x12");
  expect_failure("kernels absent --arch sm_99", 2, "arch is \"sm_99\"");
  expect_failure("kernels k.ptx --exact", 2, "needs a name");
  expect_failure("kernels k.ptx --source absent.cu", 2, "absent.cu: cannot be opened");
  expect_failure("kernels /bin/sh", 2, "holds no CUDA code");
  put("cut", "\177ELF\2\1\1");
  expect_failure("kernels cut --json", 2, "cut: this file is cut short or damaged");
}

TEST_F(KernelsCommand, ThreadsAreNotTakenForABlock) {
  EXPECT_THAT(shell("diatile kernels k.ptx --threads 256").err, HasSubstr("go in --block"));
}

TEST_F(KernelsCommand, ReadsAPipe) {
  EXPECT_EQ(shell("cat k.ptx | diatile kernels -").out, printed("kernels k.ptx"));
}

class CompiledKernels : public WithSamples {};

TEST_F(CompiledKernels, AMisfitIsExplained) {
  const Finished finished =
      shell("diatile kernels " + sample("static-sm_90.cubin") + " --kernel wide --block 18x18");
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.out, testing::ContainsRegex("sm_90 +200 +0 +[0-9]+ +[0-9]+ +- +256 +NO"));
  EXPECT_THAT(finished.out, HasSubstr("at most 256 threads do.\n  Remedy: launch 16×16 threads"));
  EXPECT_EQ(finished.err, "diatile: the launch does not fit wide\n");
}

TEST_F(CompiledKernels, JsonHoldsEveryFigure) {
  const std::string command =
      "kernels " + sample("static-sm_90.cubin") + " --json --kernel bounded";
  const json report = json::parse(printed(command + " --block 8x8"));
  EXPECT_EQ(report["command"], "kernels");
  EXPECT_EQ(report["device"], "cpu");
  EXPECT_GT(report["seconds"], 0);
  json kernel = report["kernels"].at(0);
  EXPECT_GT(kernel["registers"], 0);
  kernel.erase("registers");
  EXPECT_EQ(kernel, json::parse(R"({"name": "bounded", "symbol": "bounded", "arch": "sm_90",
      "object": null, "module": 0, "relocatable": false, "shared_bytes": 4000, "stack_bytes": 0,
      "spill_instructions": 0, "barriers": 1, "launch_bounds": 128, "required_block": null,
      "cluster": null, "max_threads": 128, "notes": [], "fits": true, "exhausted": [],
      "problem": null, "remedy": null, "largest_block": null, "blocks_per_multiprocessor": 32,
      "occupancy": 1.0, "limited_by": "warps"})"));
  EXPECT_FALSE(json::parse(printed(command))["kernels"].at(0).contains("fits"));
}

TEST_F(CompiledKernels, NamesCannotActOnATerminal) {
  std::string cubin = content_of(sample("lost.cubin"));
  for (std::size_t at = 0; (at = cubin.find("sharpen")) != std::string::npos;) {
    cubin.replace(at, 7, "\x1B[2J\"\xFF\n");
  }
  put("k.cubin", cubin);
  const std::string shown = "\\x1b[2J\"\\xff\\x0a";
  EXPECT_THAT(printed("kernels k.cubin"), HasSubstr(shown + "\n"));
  EXPECT_EQ(json::parse(printed("kernels k.cubin --json --kernel 2J"))["kernels"].at(0)["name"],
            shown);
}

#ifdef DIATILE_WITH_CUDA
class LargeLibrary : public WithProgram {};

TEST_F(LargeLibrary, IsSearchedInAFractionOfItsSize) {
  namespace fs = std::filesystem;
  const std::string version = DIATILE_CUDA_VERSION;
  const std::string library =
      DIATILE_CUDA_LIBRARY_DIR "/libcublasLt.so." + version.substr(0, version.find('.'));
  if (!fs::exists(library)) GTEST_SKIP() << library << " is not there";
  const pid_t process =
      start("exec diatile kernels " + library + " --kernel splitKreduce_kernel --arch 90");
  int status = 0;
  rusage usage{};
  wait4(process, &status, 0, &usage);
  EXPECT_EQ(status, 0) << content_of(".err");
  EXPECT_LT(usage.ru_maxrss * 1024, fs::file_size(library) / 4);
}
#endif

}  // namespace
}  // namespace diatile::test
