// What kernels a CUDA binary holds, and whether a launch will run. Needs no GPU and no toolkit.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace diatile {

/// The sides of a block, cluster or grid.
struct Dim3 {
  std::int64_t x = 1, y = 1, z = 1;
  friend bool operator==(Dim3, Dim3) = default;
};

struct KernelsOptions {
  /// Lists only the kernels whose name or symbol contains this. * and ? are wildcards, ^ and $ tie
  /// it to the ends, and | separates alternatives.
  std::string kernel = {};
  /// Judges a launch of each listed kernel.
  std::optional<Dim3> block = {};
  std::optional<Dim3> grid = {};
  std::int64_t shared = 0;  ///< Bytes of dynamic shared memory.
  /// The program calls cudaFuncSetAttribute for over 48 KiB of shared memory, or a large cluster.
  bool opt_in = false;
  /// A GPU, such as "sm_90". Lists only the code that it would run.
  std::string arch = {};
  /// Kernels that must be there. Without `kernel`, only these are listed.
  std::vector<std::string> expect = {};
  /// `expect` holds symbols, as cuModuleGetFunction takes them.
  bool exact = false;
  /// Source files, all of whose __global__ functions must be there.
  std::vector<std::string> source = {};
};

/// The verdict on one launch of one kernel.
struct KernelLaunch {
  std::optional<bool> fits;  ///< Empty if the file cannot tell. The kernel's notes say why.
  /// Of "threads", "registers", "launch_bounds", "required_block", "block", "grid", "cluster",
  /// "shared_memory" and "stack".
  std::vector<std::string> exhausted;
  std::string problem, remedy;
  std::optional<Dim3> largest_block;  ///< If the block is at fault, the nearest that fits.
  std::optional<int> blocks_per_multiprocessor;
  std::optional<double> occupancy;  ///< Resident warps over the most that there can be.
  /// What keeps more blocks out: "warps", "blocks", "registers", "shared_memory" or "barriers".
  std::string limited_by;
};

/// One kernel's code for one architecture. A figure that the file does not hold is empty.
struct KernelInfo {
  std::string name;    ///< Demangled. Like every string here, valid UTF-8 with no control codes.
  std::string symbol;  ///< What cuModuleGetFunction takes.
  std::string arch;    ///< "sm_90a" for machine code, or "compute_75" for PTX.
  std::string object;  ///< The member of a static library, or empty.
  int module = 0;      ///< Which of the file's fatbins holds it, from 0.
  bool relocatable = false;  ///< The device link is still to come, and can raise the figures.

  std::optional<int> registers;              ///< Of each thread.
  std::optional<std::int64_t> shared_bytes;  ///< Static, without the driver's reserve.
  std::optional<std::int64_t> stack_bytes;   ///< Of each thread, with the functions that it calls.
  std::optional<int> spill_instructions;
  std::optional<int> barriers;
  std::optional<std::int64_t> launch_bounds;  ///< Threads.
  std::optional<Dim3> required_block, cluster;
  std::optional<int> max_threads;  ///< The largest block that fits.

  std::optional<KernelLaunch> launch;  ///< With `block`.
  std::vector<std::string> notes;
};

/// What the GPU named by `arch` can run of the chosen kernels.
struct KernelSupport {
  std::string arch;
  int native = 0, by_ptx = 0;             ///< Counts of kernels.
  std::vector<std::string> without_code;  ///< Names of those that it cannot run.
  std::string remedy;
};

struct ExpectedKernel {
  std::string name;
  bool found = false;
  std::vector<std::string> near;  ///< If it is absent, the most similar kernels.
  std::string advice;
};

/// A __global__ function of a source file that the binary lacks.
struct MissingKernel {
  std::string name, source;
  std::int64_t line = 0;
  /// The likeliest of "comment", "preprocessor", "template", "declaration", "stale",
  /// "link", "architecture" and "unknown".
  std::string cause;
  std::string explanation;
};

struct KernelReport {
  std::vector<KernelInfo> kernels;         ///< By name, then module, then architecture.
  std::vector<std::string> architectures;  ///< Of all the code in the file.
  std::optional<KernelSupport> gpu;        ///< With `arch`.
  std::vector<ExpectedKernel> expected;
  std::vector<MissingKernel> missing;
  std::vector<std::string> warnings;
  bool ok = true;      ///< No question was answered with no.
  std::string reason;  ///< Why it is not ok.
};

/// Reads a cubin, fatbin, PTX file, object, static or shared library, or executable. A file that is
/// damaged or of another kind throws ValueError.
[[nodiscard]] KernelReport kernels(const std::string& path, const KernelsOptions& options = {});

}  // namespace diatile
