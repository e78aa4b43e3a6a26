// Dependencies point one way: cli, python → antenna, inspect → io → ops → back ends → core → the
// public headers.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

namespace diatile::test {
namespace {

namespace fs = std::filesystem;

struct Layer {
  std::string_view folder;
  int level;  // A layer may include itself and lower levels.
  bool may_use_cuda;
};

// A file belongs to the first that fits.
constexpr std::array layers{Layer{"include/diatile/cuda/detail/misfit.hpp", 0, false},
                            Layer{"include/diatile/cuda/", 1, true},
                            Layer{"include/diatile/", 0, false},
                            Layer{"src/core/", 1, false},
                            Layer{"src/cpu/", 2, false},
                            Layer{"src/cuda/", 2, true},
                            Layer{"src/ops/", 3, true},
                            Layer{"src/io/", 4, false},
                            Layer{"src/inspect/", 5, false},
                            Layer{"src/antenna/gpu/", 5, true},
                            Layer{"src/antenna/", 5, false},
                            Layer{"src/lattice/gpu/", 5, true},
                            Layer{"src/lattice/", 5, false},
                            Layer{"cli/", 6, false},
                            Layer{"python/bindings/", 6, false}};

const Layer* layer_of(std::string_view file) {
  const auto* found = std::ranges::find_if(
      layers, [&](const Layer& layer) { return file.starts_with(layer.folder); });
  return found == layers.end() ? nullptr : found;
}

// Only the GPU's part of an application may use CUDA, but it is one layer with the rest.
std::string_view application_of(const Layer& layer) {
  return layer.folder.substr(0, layer.folder.find("gpu/"));
}

// The name in an #include line, or nothing.
std::string included_name(const std::string& line) {
  const std::size_t open = line.find_first_of("\"<");
  if (!line.starts_with("#include") || open == std::string::npos) return {};
  return line.substr(open + 1, line.find_first_of("\">", open + 1) - open - 1);
}

// The project's file of that name, relative to the root, or nothing.
std::string resolve(const fs::path& root, const fs::path& includer, const std::string& name) {
  for (const fs::path& base :
       {includer.parent_path(), root / "include", root / "src", root / "tests", root}) {
    if (fs::is_regular_file(base / name)) return fs::relative(base / name, root).generic_string();
  }
  return {};
}

bool is_cuda_header(std::string_view name) {
  return name.starts_with("cuda") || name.starts_with("cublas") || name.starts_with("cufft");
}

// An operation has a folder or a file for each back end, and those keep apart too.
bool crosses_back_ends(std::string_view file, std::string_view target) {
  const auto has = [](std::string_view path, std::string_view word) {
    return path.find(word) != std::string_view::npos;
  };
  const auto is_cpu = [&](std::string_view path) {
    return has(path, "/cpu/") || has(path, "/cpu.");
  };
  const auto is_gpu = [&](std::string_view path) {
    return has(path, "/cuda/") || has(path, "/gpu/") || has(path, "/gpu.");
  };
  return (is_cpu(file) && is_gpu(target)) || (is_gpu(file) && is_cpu(target));
}

// Gives the number of the project's files that this one includes.
int check_includes(const fs::path& root, const fs::path& path) {
  const std::string file = fs::relative(path, root).generic_string();
  const Layer* layer = layer_of(file);
  int count = 0;
  std::ifstream source(path);
  for (std::string line; std::getline(source, line);) {
    const std::string name = included_name(line);
    if (name.empty()) continue;
    if (layer == nullptr) {
      ADD_FAILURE() << file << " is in no layer";
      break;
    }
    const std::string target = resolve(root, path, name);
    if (target.empty()) {
      EXPECT_TRUE(layer->may_use_cuda || !is_cuda_header(name)) << file << " includes " << name;
      continue;
    }
    ++count;
    const Layer* used = layer_of(target);
    const bool brings_cuda = target.starts_with("include/diatile/cuda/") && used->may_use_cuda;
    EXPECT_TRUE(layer->may_use_cuda || !brings_cuda) << file << " includes " << target;
    const bool points_down = used != nullptr && (used->level < layer->level ||
                                                 application_of(*used) == application_of(*layer));
    EXPECT_TRUE(points_down && !crosses_back_ends(file, target)) << file << " includes " << target;
  }
  return count;
}

TEST(Layering, IncludesPointOneWay) {
  const fs::path root = DIATILE_SOURCE_DIR;
  std::error_code ignored;
  if (!fs::exists(root / "src/core", ignored)) GTEST_SKIP() << "the sources are not at " << root;
  int includes = 0;
  for (const char* folder : {"include", "src", "cli", "python/bindings"}) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root / folder)) {
      if (entry.is_regular_file()) includes += check_includes(root, entry.path());
    }
  }
  EXPECT_GT(includes, 0);
}

}  // namespace
}  // namespace diatile::test
