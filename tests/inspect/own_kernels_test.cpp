// What can be known of diatile's own kernels without a GPU.
#ifdef DIATILE_WITH_CUDA

#include <filesystem>
#include <set>
#include <sstream>

#include "inspect/names.hpp"
#include "samples.hpp"

namespace diatile::test {
namespace {

class OwnKernels : public testing::Test {
 protected:
  static std::string program() {
    return std::filesystem::read_symlink("/proc/self/exe").parent_path() / "diatile";
  }

  /// Hopper's kernels are built for sm_90a alone.
  static std::vector<std::string> sources(bool for_hopper) {
    std::vector<std::string> paths;
    for (const auto& entry :
         std::filesystem::recursive_directory_iterator(DIATILE_SOURCE_DIR "/src")) {
      const auto& path = entry.path();
      if ((path.extension() == ".cu" || path.extension() == ".cuh") &&
          (path.parent_path().filename() == "hopper") == for_hopper) {
        paths.push_back(path);
      }
    }
    return paths;
  }

  /// From CMake's "75 80-real". Where it says "native" or "all", the program's own list must do.
  static std::set<std::string> built_architectures() {
    std::set<std::string> built;
    std::istringstream words(DIATILE_ARCHITECTURES);
    for (std::string word; words >> word;) {
      if (word[0] < '0' || word[0] > '9') {
        for (const std::string& arch : kernels(program()).architectures) built.insert(arch);
        built.erase("sm_90a");
        continue;
      }
      const std::string number = word.substr(0, word.find('-'));
      if (!word.ends_with("-virtual")) built.insert("sm_" + number);
      if (!word.ends_with("-real")) built.insert("compute_" + number);
    }
    return built;
  }

  static void expect_all_of(const std::vector<std::string>& paths, const std::string& arch) {
    ASSERT_FALSE(paths.empty());
    const KernelReport report = kernels(program(), {.arch = arch, .source = paths});
    EXPECT_THAT(report.architectures, testing::Contains(arch));
    for (const MissingKernel& kernel : report.missing) {
      ADD_FAILURE() << arch << " lacks " << kernel.name << ": " << kernel.explanation;
    }
  }
};

TEST_F(OwnKernels, AreAllThereForEveryBuiltArchitecture) {
  if (!std::filesystem::exists(DIATILE_SOURCE_DIR "/src")) GTEST_SKIP() << "no sources";
  expect_all_of(sources(true), "sm_90a");
  const std::set<std::string> built = built_architectures();
  for (const std::string& arch : built) expect_all_of(sources(false), arch);

  // And so is each instantiation.
  std::map<std::string, std::set<std::string>> architectures;
  for (const KernelInfo& kernel : kernels(program()).kernels) {
    architectures[kernel.name].insert(kernel.arch);
  }
  for (const std::string& arch : built) {
    // A listing leaves out PTX that machine code repeats.
    if (arch.starts_with("compute_")) continue;
    for (const auto& [name, has] : architectures) {
      const bool is_hoppers = has == std::set<std::string>{"sm_90a"};
      EXPECT_TRUE(is_hoppers || has.contains(arch)) << arch << " lacks " << name;
    }
  }
}

TEST_F(OwnKernels, FitTheirLaunchBounds) {
  const KernelReport report = kernels(program());
  EXPECT_GT(report.kernels.size(), 50U);
  for (const KernelInfo& kernel : report.kernels) {
    if (!kernel.registers) continue;
    EXPECT_EQ(kernel.max_threads, kernel.launch_bounds.value_or(1024))
        << kernel.name << " for " << kernel.arch;
  }
}

// The kernels are tuned on Hopper. Those listed here are known to spill, and each must leave the
// list once it no longer does.
TEST_F(OwnKernels, DoNotSpillOnHopperUnlessListed) {
  if (!std::string_view(DIATILE_CUDA_VERSION).starts_with("13.0.")) {
    GTEST_SKIP() << "spills depend on the compiler, and the list is for CUDA 13.0";
  }
  std::set<std::string> known{"block_tiles<double, false, true>",
                              "block_tiles<double, true, false>",
                              "block_tiles<double, true, true>",
                              "block_tiles<float, false, true>",
                              "block_tiles<float, true, false>",
                              "block_tiles<float, true, true>",
                              "each_item<diatile::detail::antenna::WriteSteering>",
                              "each_item<diatile::detail::ldl::Gather<float> >",
                              "find_ranges<true>",
                              "numbers_to_residues",
                              "reduce_items<diatile::detail::big::FindExtremes>",
                              "short_sums<double, true, 16>",
                              "short_sums<float, false, 8>",
                              "split_tiles<false>",
                              "warp_tiles<double, true, 16>",
                              "warp_tiles<double, true, 32>"};
  if (built_architectures().contains("sm_90"))
    known.insert({"move_segments<1>", "move_segments<2>", "move_segments<4>", "move_segments<8>",
                  "move_segments<16>"});
  std::set<std::string> spilling;
  for (const KernelInfo& kernel : kernels(program()).kernels) {
    if (!kernel.arch.starts_with("sm_90") || kernel.spill_instructions == 0) continue;
    const inspect::KernelName name(kernel.symbol);
    const std::string_view whole = name.without_parameters();
    spilling.emplace(whole.substr(whole.find(name.base())));
  }
  EXPECT_THAT(spilling, testing::ContainerEq(known));
}

}  // namespace
}  // namespace diatile::test

#endif
