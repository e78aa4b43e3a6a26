// The library's half of generate_sum.cuh: checks, threads, and how a sum is shared out.
#pragma once

#include <cstddef>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string_view>

#include "diatile/context.hpp"
#include "diatile/host_device.hpp"
#include "diatile/view.hpp"

namespace diatile::detail {
class Operation;
}

namespace diatile::detail::summation {

/// This many terms are added in their own precision before they join a Total.
inline constexpr int run_length = 128;

/// A sum whose error does not grow with the number of terms.
struct Total {
  double sum = 0;
  double lost = 0;

  DIATILE_HOST_DEVICE void add(double term) {
    const double next = sum + term;
    const double taken = next - sum;
    lost += (sum - (next - taken)) + (term - taken);
    sum = next;
  }
  /// An infinite sum makes `lost` NaN.
  [[nodiscard]] DIATILE_HOST_DEVICE double value() const { return lost == lost ? sum + lost : sum; }
};

/// Each of `points` outputs is `sums` real numbers, each a sum of `terms` terms.
struct Sizes {
  Index points = 0;
  Index terms = 0;
  int sums = 1;
};

inline constexpr int block_threads = 128;

/// A block takes a tile of points and a slab of terms. Where there are too few points for its
/// threads, slices of threads take turns at the terms.
struct Split {
  Sizes sizes;
  Index tiles = 0;
  int slabs = 1;
  Index slab_terms = 0;
  int slices = 1;
  double* partial = nullptr;  ///< [slab][sum][point] in the workspace, if there are several slabs.
};

Split split_for_gpu(Context& context, const Sizes& sizes, int points_per_thread);

inline constexpr int cpu_block_points = 256;
inline constexpr int cpu_block_terms = 16 * run_length;

struct Range {
  Index first = 0;
  int count = 0;
};

/// `add(points, terms, sums)` adds to sums[sum · cpu_block_points + point − points.first], which
/// start at zero. `store(points, sums)` gets the totals in that layout.
void sum_on_cpu(Context& context, const Sizes& sizes,
                const std::function<void(Range, Range, double*)>& add,
                const std::function<void(Range, const double*)>& store);

inline constexpr int range_length = 2048;

/// Calls `body` for short ranges that cover `count` items, on the context's threads.
void for_ranges(Context& context, Index count, const std::function<void(Range)>& body);

struct Argument {
  std::string_view name;
  const void* data;
  std::size_t count;
  std::size_t element_bytes;
};

/// Checks where the arrays are, and lasts as long as the operation.
class Call {
 public:
  /// `out` must have as many elements as the product of the counts of the first `out_axes` inputs.
  Call(Context& context, std::string_view operation, std::initializer_list<Argument> inputs,
       const Argument& out, int out_axes);
  ~Call();

 private:
  std::unique_ptr<Operation> operation_;
};

/// Throws ValueError unless there is a weight for each term.
void check_weights(std::size_t weights, std::size_t terms);
[[noreturn]] void fail_without_nvcc(std::string_view operation);

}  // namespace diatile::detail::summation
