// A kernel's figures, against what ptxas and nvlink print when they make it.
#include <filesystem>
#include <map>
#include <regex>

#include "samples.hpp"

namespace diatile::test {
namespace {

class Figures : public WithSamples {
 protected:
  /// The part of a compiler's log that is about each kernel.
  static std::map<std::string, std::string> reports_in(const std::string& name,
                                                       const std::string& heading) {
    const std::string log = content_of(sample(name + ".log"));
    std::map<std::string, std::string> reports;
    for (std::size_t at = log.find(heading); at != std::string::npos;) {
      const std::size_t start = at + heading.size();
      at = log.find(heading, start);
      // It ends with the line that gives the registers. Called functions may follow.
      const std::size_t end = log.find('\n', log.find(" registers", start));
      reports[log.substr(start, log.find('\'', start) - start)] = log.substr(start, end - start);
    }
    return reports;
  }

  /// The number before these words, which the compilers leave out if it is 0.
  static int number_before(const std::string& words, const std::string& report) {
    std::smatch match;
    return std::regex_search(report, match, std::regex("(\\d+) " + words)) ? std::stoi(match[1])
                                                                           : 0;
  }

  static void expect_figures_of_ptxas(const std::string& file, const std::string& arch) {
    const auto reports = reports_in(file, "Compiling entry function '");
    const KernelReport report = kernels(sample(file));
    ASSERT_GE(reports.size(), 7U) << file;
    ASSERT_EQ(report.kernels.size(), reports.size()) << file;
    for (const KernelInfo& kernel : report.kernels) {
      const std::string& printed = reports.at(kernel.symbol);
      SCOPED_TRACE(testing::Message() << file << ": " << printed);
      EXPECT_EQ(kernel.arch, arch);
      EXPECT_EQ(kernel.registers, number_before("registers", printed));
      EXPECT_EQ(kernel.barriers, number_before("barriers", printed));
      EXPECT_EQ(kernel.shared_bytes, number_before("bytes smem", printed));
      EXPECT_EQ(kernel.stack_bytes, std::max(number_before("bytes stack frame", printed),
                                             number_before("bytes cumulative stack", printed)));
      // Each of the samples' spills moves one float.
      const int spilled_bytes = number_before("bytes spill stores", printed) +
                                number_before("bytes spill loads", printed);
      if (kernel.name != "recurses") {
        EXPECT_EQ(kernel.spill_instructions, spilled_bytes / 4);
      }
    }
  }
};

TEST_F(Figures, EqualThoseOfPtxasOnEveryArchitecture) {
  int files = 0;
  for (const auto& entry : std::filesystem::directory_iterator(sample(""))) {
    const std::string file = entry.path().filename();
    const std::string stem = entry.path().stem();
    if (!file.ends_with(".cubin") || file.find("-sm_") == std::string::npos) continue;
    expect_figures_of_ptxas(file, stem.substr(stem.find("sm_")));
    ++files;
  }
  EXPECT_GE(files, 18);
}

TEST_F(Figures, LeaveOutTheDriversReserveOfSharedMemory) {
  for (const char* file : {"static-sm_80.cubin", "static-sm_90.cubin", "dynamic-sm_90.cubin",
                           "dynamic-sm_120.cubin", "relocatable.o", "linked", "extensible.cubin"}) {
    EXPECT_EQ(only_kernel(sample(file), "plain").shared_bytes, 0) << file;
    EXPECT_EQ(only_kernel(sample(file), "one_kib").shared_bytes, 1024) << file;
    EXPECT_EQ(only_kernel(sample(file), "bounded").shared_bytes, 4000) << file;
  }
}

TEST_F(Figures, TwoHundredRegistersAllow256Threads) {
  const KernelInfo wide =
      only_kernel(sample("static-sm_90.cubin"), "wide", {.block = Dim3{17, 17}});
  EXPECT_EQ(wide.registers, 200);
  EXPECT_GT(wide.spill_instructions, 0);
  EXPECT_EQ(wide.max_threads, 256);
  EXPECT_EQ(wide.launch->fits, false);
  EXPECT_THAT(wide.launch->remedy, HasSubstr("__launch_bounds__(289) in place of any __maxnreg__"));
}

TEST_F(Figures, CubinsAndPtxGiveTheSameDeclarations) {
  for (const char* file : {"dynamic-sm_90.cubin", "dynamic-sm_120.cubin", "dynamic.ptx"}) {
    SCOPED_TRACE(file);
    const auto kernel = [&](const char* name) { return only_kernel(sample(file), name); };
    EXPECT_EQ(kernel("bounded").launch_bounds, 128);
    EXPECT_EQ(kernel("bounded").max_threads, 128);
    EXPECT_EQ(kernel("bounded").shared_bytes, 4000);
    EXPECT_EQ(kernel("mixed").shared_bytes, 16);
    EXPECT_EQ(kernel("plain").launch_bounds, std::nullopt);
    EXPECT_EQ(kernel("clustered").cluster, (Dim3{2}));
    EXPECT_EQ(kernel("sized").required_block, (Dim3{16, 4}));
    EXPECT_EQ(kernel("sized").cluster, (Dim3{2, 2}));
    EXPECT_THAT(kernel("any_cluster").notes, testing::Contains(HasSubstr("cluster size")));
    // Its grid counts clusters, and its block is a placeholder.
    EXPECT_EQ(only_kernel(sample(file), "sized", {.block = Dim3{}, .grid = Dim3{3}}).launch->fits,
              true);
    EXPECT_EQ(only_kernel(sample(file), "spills", {.block = Dim3{1024}}).launch->fits, true);
  }
}

TEST_F(Figures, RelocatableCodeIsNotFinal) {
  expect_figures_of_ptxas("relocatable.o", "sm_90");
  const KernelsOptions large{.block = Dim3{1024}};
  const KernelInfo before = only_kernel(sample("relocatable.o"), "calls", large);
  EXPECT_TRUE(before.relocatable);
  EXPECT_THAT(before.notes[0], HasSubstr("not final until the device link"));
  EXPECT_EQ(before.max_threads, std::nullopt);
  EXPECT_EQ(before.launch->fits, std::nullopt);
  // The link adds nothing to a kernel that calls no function.
  EXPECT_EQ(only_kernel(sample("relocatable.o"), "plain", large).launch->fits, true);

  const KernelInfo after = only_kernel(sample("linked"), "calls", large);
  EXPECT_FALSE(after.relocatable);
  EXPECT_GT(after.registers, before.registers);
  EXPECT_EQ(after.launch->fits, false);
}

TEST_F(Figures, BoundsDoNotReachFunctionsThatAreCompiledApart) {
  const auto remedy = [](const char* file, const char* name) {
    return only_kernel(sample(file), name, {.block = Dim3{1024}}).launch->remedy;
  };
  EXPECT_THAT(remedy("linked", "calls"), HasSubstr("what it calls with -maxrregcount=64"));
  EXPECT_THAT(remedy("linked", "wide"), testing::EndsWith("may make it spill"));
  EXPECT_THAT(remedy("static-sm_90.cubin", "calls"), testing::EndsWith("may make it spill"));
}

TEST_F(Figures, EqualThoseOfNvlinkAfterTheLink) {
  const auto reports = reports_in("linked", "Function properties for '");
  const KernelReport report = kernels(sample("linked"));
  ASSERT_EQ(report.kernels.size(), reports.size());
  for (const KernelInfo& kernel : report.kernels) {
    const std::string& printed = reports.at(kernel.symbol);
    EXPECT_EQ(kernel.registers, number_before("registers", printed)) << printed;
    EXPECT_EQ(kernel.stack_bytes.value_or(0), number_before("stack", printed)) << printed;
    EXPECT_EQ(kernel.stack_bytes.has_value(), kernel.name != "recurses") << printed;
  }
  EXPECT_GT(only_kernel(sample("linked"), "calls").stack_bytes, 100);
  EXPECT_THAT(only_kernel(sample("linked"), "recurses").notes, ElementsAre(HasSubstr("recursion")));
}

}  // namespace
}  // namespace diatile::test
