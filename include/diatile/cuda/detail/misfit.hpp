// Says which limit a launch exceeds. It is plain C++, so that it can be tested without a GPU.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

namespace diatile::detail::launches {

using Sides = std::array<std::int64_t, 3>;

// These are the same on every GPU from sm_75 on.
inline constexpr Sides largest_grid{2'147'483'647, 65'535, 65'535};
inline constexpr Sides largest_block{1024, 1024, 64};
inline constexpr int most_threads = 1024;

struct Shape {
  Sides grid;
  Sides block;
  std::size_t shared_bytes;  ///< Dynamic.
};

/// What CUDA reports of a kernel on one GPU.
struct Resources {
  int registers;  ///< Of each thread.
  int max_threads;
  std::size_t static_shared_bytes;
  int registers_per_block;
  std::size_t shared_per_block;  ///< Bytes, after opting in.
};

/// The first side that is not from `least` to its limit, or 3.
inline std::size_t first_bad_side(const Sides& sides, std::int64_t least, const Sides& limits) {
  std::size_t axis = 0;
  while (axis < 3 && sides[axis] >= least && sides[axis] <= limits[axis]) ++axis;
  return axis;
}

inline bool has_legal_sides(const Shape& shape) {
  return first_bad_side(shape.grid, 0, largest_grid) == 3 &&
         first_bad_side(shape.block, 1, largest_block) == 3;
}

// A warp takes registers 256 at a time, all from one of a multiprocessor's four quarters.
inline int threads_that_registers_allow(const Resources& kernel) {
  const int per_warp = (std::max(kernel.registers, 1) * 32 + 255) / 256 * 256;
  return kernel.registers_per_block / 4 / per_warp * 4 * 32;
}

inline std::string describe_sides(const Sides& sides) {
  std::string words = std::to_string(sides[0]);
  if (sides[1] != 1 || sides[2] != 1) words += "×" + std::to_string(sides[1]);
  if (sides[2] != 1) words += "×" + std::to_string(sides[2]);
  return words;
}

inline std::string explain_side(const char* whole, const char* parts, const Sides& sides,
                                std::int64_t least, const Sides& limits) {
  const std::size_t axis = first_bad_side(sides, least, limits);
  if (axis == 3) return {};
  const std::string count = std::to_string(sides[axis]) + " " + parts + " along " + "xyz"[axis];
  if (sides[axis] < least) return std::string("a ") + whole + " cannot have " + count;
  return count + " do not fit one " + whole + "; at most " + std::to_string(limits[axis]) + " do";
}

inline std::string explain_threads(const Sides& block, const Resources& kernel) {
  // In floating point, since the product can overflow.
  double threads = 1;
  for (const std::int64_t side : block) threads *= static_cast<double>(std::max(side, {}));
  if (threads <= kernel.max_threads) return {};

  std::string words = describe_sides(block);
  if (kernel.max_threads >= most_threads) {
    words += " threads do not fit one block";
  } else if (kernel.max_threads < threads_that_registers_allow(kernel)) {
    words += " threads do not fit the kernel's __launch_bounds__";
  } else {
    words += " threads × " + std::to_string(kernel.registers) +
             " registers do not fit one multiprocessor";
  }
  return words + "; at most " + std::to_string(kernel.max_threads) + " threads do";
}

inline std::string explain_shared(std::size_t dynamic, const Resources& kernel) {
  const std::size_t room = kernel.shared_per_block - kernel.static_shared_bytes;
  if (dynamic <= room) return {};
  std::string words = std::to_string(dynamic) + " bytes of shared memory do not fit one block";
  if (kernel.static_shared_bytes != 0) {
    words += " beside the " + std::to_string(kernel.static_shared_bytes) + " that it declares";
  }
  return words + "; at most " + std::to_string(room) + " do";
}

/// Every limit that the launch exceeds, or nothing. `kernel` is null if CUDA could not report it.
inline std::string explain_misfit(const Shape& shape, const Resources* kernel) {
  std::string block = kernel != nullptr ? explain_threads(shape.block, *kernel) : "";
  if (block.empty()) block = explain_side("block", "threads", shape.block, 1, largest_block);
  std::string words;
  for (const std::string& reason :
       {explain_side("grid", "blocks", shape.grid, 0, largest_grid), block,
        kernel != nullptr ? explain_shared(shape.shared_bytes, *kernel) : ""}) {
    if (!reason.empty()) words += (words.empty() ? "" : ". Also, ") + reason;
  }
  return words;
}

}  // namespace diatile::detail::launches
