// Which code a GPU runs. The rules are those of the CUDA programming guide.
#include "inspect/arch.hpp"
#include "samples.hpp"

namespace diatile::test {
namespace {

std::vector<int> gpus_that_run(const char* code) {
  std::vector<int> gpus{70, 75, 80, 86, 87, 89, 90, 100, 103, 110, 120, 121};
  std::erase_if(gpus, [&](int gpu) { return !inspect::runs_on(*inspect::parse_arch(code), gpu); });
  return gpus;
}

TEST(Architectures, MachineCodeRunsOnLaterMinorVersions) {
  EXPECT_THAT(gpus_that_run("sm_70"), ElementsAre(70, 75));
  EXPECT_THAT(gpus_that_run("sm_80"), ElementsAre(80, 86, 89));
  EXPECT_THAT(gpus_that_run("sm_86"), ElementsAre(86, 89));
  EXPECT_THAT(gpus_that_run("sm_87"), ElementsAre(87));
  EXPECT_THAT(gpus_that_run("sm_100"), ElementsAre(100, 103));
}

TEST(Architectures, PtxRunsOnEveryLaterOne) {
  EXPECT_THAT(gpus_that_run("compute_86"), ElementsAre(86, 87, 89, 90, 100, 103, 110, 120, 121));
}

TEST(Architectures, SuffixesNarrowThat) {
  EXPECT_THAT(gpus_that_run("sm_90a"), ElementsAre(90));
  EXPECT_THAT(gpus_that_run("compute_90a"), ElementsAre(90));
  EXPECT_THAT(gpus_that_run("sm_100a"), ElementsAre(100));
  EXPECT_THAT(gpus_that_run("compute_100f"), ElementsAre(100, 103));
  EXPECT_THAT(gpus_that_run("sm_103f"), ElementsAre(103));
  EXPECT_THAT(gpus_that_run("sm_120f"), ElementsAre(120, 121));
}

TEST(Architectures, AreReadAsPeopleTypeThem) {
  for (const char* text : {"sm_90", "sm_90a", "sm90", "SM_90", "90", "9.0", "compute_90"}) {
    EXPECT_EQ(inspect::parse_gpu(text), 90) << text;
  }
  EXPECT_EQ(inspect::parse_gpu("12.1"), 121);
  for (const char* text : {"sm_99", "9", "H100", "sm_", "90x", "-90", "99999999999"}) {
    EXPECT_THAT(refusal_of([&] { inspect::parse_gpu(text); }), HasSubstr("one of sm_75, sm_80"));
  }
}

class ChosenCode : public InScratchFolder {};

TEST_F(ChosenCode, IsOneImageOfEachModule) {
  put("k.fatbin",
      fatbin_of({{ptx_with("sm_75", {"both", "early"})}, {ptx_with("sm_90", {"both", "late"})}}));
  const KernelReport ampere = kernels("k.fatbin", {.arch = "sm_80"});
  EXPECT_THAT(rows_of(ampere), ElementsAre("both compute_75", "early compute_75"));
  EXPECT_THAT(ampere.gpu->without_code, ElementsAre("late"));
  EXPECT_EQ(ampere.gpu->by_ptx, 2);
  EXPECT_TRUE(ampere.ok);
  EXPECT_THAT(ampere.warnings, ElementsAre("there is no code that sm_80 can run for 1 kernel"));
  EXPECT_THAT(kernels("k.fatbin", {.arch = "sm_120"}).gpu->without_code, ElementsAre("early"));

  EXPECT_FALSE(kernels("k.fatbin", {.block = Dim3{32}, .arch = "sm_80"}).ok);
  EXPECT_FALSE(kernels("k.fatbin", {.kernel = "late", .arch = "sm_80"}).ok);
  const KernelReport late = kernels("k.fatbin", {.arch = "sm_80", .expect = {"late"}});
  EXPECT_FALSE(late.expected[0].found);
  EXPECT_THAT(late.expected[0].advice, HasSubstr("only for other GPUs"));
  EXPECT_THAT(kernels("k.fatbin", {.arch = "sm_70"}).gpu->remedy, HasSubstr("older than CUDA 13"));
}

TEST_F(ChosenCode, MayBeInAnotherModule) {
  put("k.fatbin",
      fatbin_of({{ptx_with("sm_90a", {"k"})}}) + fatbin_of({{ptx_with("sm_80", {"k"})}}));
  const KernelReport report = kernels("k.fatbin", {.arch = "sm_86"});
  EXPECT_THAT(report.gpu->without_code, IsEmpty());
  EXPECT_EQ(report.kernels.at(0).module, 1);
}

class CompiledCode : public WithSamples {};

TEST_F(CompiledCode, HasTheSuffixesThatNvccWasGiven) {
  const std::string file = sample("suffixes.fatbin");
  EXPECT_THAT(kernels(file).architectures,
              ElementsAre("sm_90a", "sm_100f", "compute_90a", "compute_120f"));
  EXPECT_THAT(rows_of(kernels(file)), ElementsAre("twin(float*) sm_90a", "twin(float*) sm_100f",
                                                  "twin(float*) compute_120f"));
  EXPECT_EQ(only_kernel(file, "twin", {.arch = "sm_90"}).arch, "sm_90a");
  EXPECT_EQ(only_kernel(file, "twin", {.arch = "sm_103"}).arch, "sm_100f");
  EXPECT_EQ(only_kernel(file, "twin", {.arch = "sm_121"}).arch, "compute_120f");
  const KernelReport thor = kernels(file, {.arch = "sm_110"});
  EXPECT_EQ(thor.reason, "there is no code that sm_110 can run");
  EXPECT_THAT(thor.gpu->remedy, HasSubstr("-gencode arch=compute_110,code=sm_110"));
}

TEST_F(CompiledCode, IsJudgedByTheLimitsOfTheOneThatRunsIt) {
  KernelsOptions options{.block = Dim3{32}, .shared = 120'000, .opt_in = true, .arch = "sm_80"};
  EXPECT_EQ(only_kernel(sample("static-sm_80.cubin"), "plain", options).launch->fits, true);
  options.arch = "sm_86";
  EXPECT_EQ(only_kernel(sample("static-sm_80.cubin"), "plain", options).launch->fits, false);
}

TEST_F(CompiledCode, OfOneObjectDoesNotStandInForItsNamesake) {
  const KernelReport report = kernels(sample("libtwins.so"), {.arch = "sm_90"});
  EXPECT_THAT(rows_of(report), ElementsAre("twin(float*) compute_80"));
  EXPECT_THAT(report.gpu->without_code, ElementsAre("twin(float*)"));
}

TEST_F(CompiledCode, ThatWasLinkedFallsBackOnItsObjectsPtx) {
  EXPECT_EQ(only_kernel(sample("linked"), "calls", {.arch = "sm_90"}).arch, "sm_90");
  EXPECT_EQ(only_kernel(sample("linked"), "calls", {.arch = "sm_120"}).arch, "compute_90");
}

TEST_F(CompiledCode, ThatTheLinkDroppedIsAbsentThoughItsPtxRemains) {
  const std::string file = sample("unlaunched");
  const std::string source = DIATILE_SOURCE_DIR "/tests/inspect/samples/unlaunched.cu";
  for (const char* arch : {"", "sm_90"}) {
    const KernelReport report = kernels(file, {.arch = arch, .source = {source}});
    EXPECT_THAT(rows_of(report), ElementsAre("launched(float*) sm_90"));
    EXPECT_THAT(report.warnings, testing::Contains(HasSubstr("link dropped idle(float*)")));
    ASSERT_EQ(report.missing.size(), 1U);
    EXPECT_EQ(report.missing[0].name + " " + report.missing[0].cause, "idle link");
    const ExpectedKernel idle = kernels(file, {.arch = arch, .expect = {"idle"}}).expected[0];
    EXPECT_FALSE(idle.found);
    EXPECT_THAT(idle.advice, HasSubstr("-Xnvlink --ignore-host-info"));
  }
  EXPECT_EQ(only_kernel(file, "idle", {.arch = "sm_120"}).arch, "compute_90");
}

}  // namespace
}  // namespace diatile::test
