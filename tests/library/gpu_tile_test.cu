// The copies of tile.cuh, held against plain loops on the host.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "cuda/check.hpp"
#include "diatile/cuda/launch.cuh"
#include "diatile/cuda/tile.cuh"
#include "harness/devices.hpp"

namespace diatile::test {
namespace {

using detail::cuda::check;
using Bytes = std::vector<unsigned char>;

class GpuTiles : public GpuTest {};

// A vector's copy on the GPU.
template <class T>
class Uploaded {
 public:
  explicit Uploaded(const std::vector<T>& values) : size_(values.size()) {
    T* memory = nullptr;
    check(cudaMalloc(&memory, size_ * sizeof(T)), "allocating");
    memory_.reset(memory);
    assign(values);
  }
  T* data() const { return memory_.get(); }
  void assign(const std::vector<T>& values) {
    check(cudaMemcpy(data(), values.data(), size_ * sizeof(T), cudaMemcpyDefault), "uploading");
  }
  std::vector<T> download() const {
    std::vector<T> values(size_);
    check(cudaMemcpy(values.data(), data(), size_ * sizeof(T), cudaMemcpyDefault), "downloading");
    return values;
  }

 private:
  std::size_t size_;
  std::unique_ptr<T, cudaError_t (*)(void*)> memory_{nullptr, cudaFree};
};

// An odd size, and constructors of its own, as __half2 has.
struct Colour {
  __device__ Colour() : red(0), green(0), blue(0) {}
  __device__ Colour(const Colour& other) : red(other.red), green(other.green), blue(other.blue) {}
  Colour& operator=(const Colour&) = default;
  unsigned char red, green, blue;
};

struct Invert {
  template <class T>
  __device__ T operator()(T value) const {
    auto* bytes = reinterpret_cast<unsigned char*>(&value);
    for (std::size_t i = 0; i < sizeof(T); ++i) bytes[i] = ~bytes[i];
    return value;
  }
};

__device__ int thread_in_block() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

enum class Copy { plain, transposed, segment };

// A matrix within a buffer, in elements.
struct Layout {
  Index start;
  Index rows;
  Index columns;
  Index row_stride;
  Index column_stride;
};

struct Origin {
  Index row;
  Index column;
};

// Each block takes one origin. It loads from `in`, writes what it loaded to its part of `seen`, and
// stores the inverse in its part of `out`.
struct Job {
  Layout layout;
  const Origin* origins;
  Index buffer_size;
  const void* in;
  void* seen;
  void* out;
};

template <class T, int Rows, int Columns, Copy How, int Threads>
__global__ void __launch_bounds__(1024) copy_through_shared(Job job) {
  const auto [start, rows, columns, row_stride, column_stride] = job.layout;
  const auto [row, column] = job.origins[blockIdx.x];
  const GlobalMatrix<const T> in{static_cast<const T*>(job.in) + start, rows, columns, row_stride,
                                 column_stride};
  const GlobalMatrix<T> out{static_cast<T*>(job.out) + blockIdx.x * job.buffer_size + start, rows,
                            columns, row_stride, column_stride};
  const T fill = Invert{}(T{});
  const auto show = [&](auto cell) {
    __syncthreads();
    T* seen = static_cast<T*>(job.seen) + blockIdx.x * Rows * Columns;
    if (thread_in_block() != 0) return;
#pragma unroll 1
    for (int i = 0; i < Rows * Columns; ++i) seen[i] = cell(i);
  };

  if constexpr (How == Copy::segment) {
    __shared__ T segment[Columns];
    load_segment<Threads>(segment, in.data, in.columns, column, fill);
    show([&](int i) { return segment[i]; });
    store_segment<Threads>(segment, out.data, out.columns, column, Invert{});
  } else {
    __shared__ Tile<T, Rows, Columns> tile;
    if constexpr (How == Copy::plain) load_tile<Threads>(tile, in, row, column, fill);
    if constexpr (How != Copy::plain) load_tile_transposed<Threads>(tile, in, row, column, fill);
    show([&](int i) { return tile(i / Columns, i % Columns); });
    if constexpr (How == Copy::plain) store_tile<Threads>(tile, out, row, column, Invert{});
    if constexpr (How != Copy::plain)
      store_tile_transposed<Threads>(tile, out, row, column, Invert{});
  }
}

// One instance of the kernel, with its types erased.
struct Variant {
  Index element_size;
  Index height;  // Of the part of the matrix that is copied.
  Index width;
  Copy how;
  int fixed_threads;
  void (*queue)(const LaunchOptions&, const Job&);
};

template <class T, int Rows, int Columns, Copy How, int Threads = 0>
constexpr Variant variant{sizeof(T),
                          How == Copy::transposed ? Columns : Rows,
                          How == Copy::transposed ? Rows : Columns,
                          How,
                          Threads,
                          [](const LaunchOptions& options, const Job& job) {
                            launch<copy_through_shared<T, Rows, Columns, How, Threads>>(options,
                                                                                        job);
                          }};

const std::vector<Variant> variants{variant<std::uint8_t, 32, 64, Copy::plain>,
                                    variant<std::uint16_t, 33, 7, Copy::transposed>,
                                    variant<uint4, 9, 40, Copy::plain>,
                                    variant<std::uint8_t, 2, 3, Copy::plain, 1>,
                                    variant<Colour, 5, 9, Copy::transposed, 21>,
                                    variant<std::uint64_t, 12, 20, Copy::plain, 144>,
                                    variant<std::uint16_t, 2, 300, Copy::plain, 144>,
                                    variant<std::uint32_t, 32, 32, Copy::transposed, 256>,
                                    variant<uint4, 32, 32, Copy::transposed, 1024>,
                                    variant<std::uint8_t, 1, 1500, Copy::segment>,
                                    variant<std::uint64_t, 1, 50, Copy::segment, 21>,
                                    variant<std::uint32_t, 1, 1024, Copy::segment, 256>};

constexpr Index guard = 16;  // Elements before and after a matrix.

std::vector<Layout> layouts_for(const Variant& variant) {
  const Index columns = variant.width + 3;
  if (variant.how == Copy::segment) {
    return {{guard, 1, columns, 0, 1}, {guard + 1, 1, 2, 0, 1}, {guard, 1, 0, 0, 1}};
  }
  const Index rows = variant.height + 5;
  return {{guard + 1, rows, columns, columns + 1, 1},
          {guard, rows, columns, 1, rows + 2},
          {guard + rows * columns, rows, columns, -columns, -1},
          {guard, rows, columns / 2, columns, 2},
          {guard, 2, 1, 1, 1},
          {guard, 0, 0, 0, 1}};
}

// Inside, touching the far corner, just over each edge, over two at once, and far outside.
std::vector<Origin> origins_for(const Variant& variant) {
  constexpr Index far = Index{1} << 32;
  const Index last = variant.width + 2;
  if (variant.how == Copy::segment) {
    return {{0, 0}, {0, 3}, {0, 4}, {0, -1}, {0, last}, {0, far}, {0, -far}};
  }
  return {{0, 0},  {5, 3},   {6, 3},   {5, 4},    {-1, 0},
          {0, -1}, {-1, -2}, {far, 0}, {0, -far}, {variant.height + 4, last}};
}

constexpr unsigned char untouched = 0xA5;

struct Outcome {
  Bytes seen;
  Bytes out;
};

Outcome expected_outcome(const Variant& variant, const Layout& layout,
                         const std::vector<Origin>& origins, const Bytes& in) {
  const Index size = variant.element_size;
  const Index area = variant.height * variant.width;
  Outcome outcome{Bytes(origins.size() * area * size, 0xFF),
                  Bytes(origins.size() * in.size(), untouched)};
  for (std::size_t block = 0; block < origins.size(); ++block) {
    for (Index i = 0; i < area; ++i) {
      const bool is_transposed = variant.how == Copy::transposed;
      const Index row =
          origins[block].row + (is_transposed ? i % variant.height : i / variant.width);
      const Index column =
          origins[block].column + (is_transposed ? i / variant.height : i % variant.width);
      if (row < 0 || row >= layout.rows || column < 0 || column >= layout.columns) continue;
      const Index at = layout.start + row * layout.row_stride + column * layout.column_stride;
      for (Index byte = 0; byte < size; ++byte) {
        outcome.seen[(block * area + i) * size + byte] = in[at * size + byte];
        outcome.out[block * in.size() + at * size + byte] = ~in[at * size + byte];
      }
    }
  }
  return outcome;
}

// Gives the number of launches that it checked.
int check_copies(const Variant& variant, const std::vector<dim3>& blocks) {
  const Index buffer_size = (variant.height + 7) * (variant.width + 4) + 2 * guard;
  Bytes in(buffer_size * variant.element_size);
  std::uint32_t state = 1;
  for (unsigned char& byte : in) byte = (state = state * 1664525 + 1013904223) >> 24;
  const std::vector<Origin> origins = origins_for(variant);
  const Outcome blank{
      Bytes(origins.size() * variant.height * variant.width * variant.element_size, untouched),
      Bytes(origins.size() * in.size(), untouched)};
  const Uploaded<Origin> gpu_origins(origins);
  const Uploaded<unsigned char> gpu_in(in);
  Uploaded<unsigned char> seen(blank.seen);
  Uploaded<unsigned char> out(blank.out);

  int launches = 0;
  for (const Layout& layout : layouts_for(variant)) {
    const Outcome expected = expected_outcome(variant, layout, origins, in);
    for (const dim3 block : blocks) {
      const int threads = block.x * block.y * block.z;
      if (variant.fixed_threads != 0 && variant.fixed_threads != threads) continue;
      SCOPED_TRACE(testing::Message()
                   << "variant " << &variant - variants.data() << ", " << threads << " threads, "
                   << layout.rows << "×" << layout.columns << " with strides " << layout.row_stride
                   << " and " << layout.column_stride);
      seen.assign(blank.seen);
      out.assign(blank.out);
      variant.queue(
          {.grid = origins.size(), .block = block},
          {layout, gpu_origins.data(), buffer_size, gpu_in.data(), seen.data(), out.data()});
      EXPECT_TRUE(seen.download() == expected.seen) << "the load is wrong";
      EXPECT_TRUE(out.download() == expected.out) << "the store is wrong";
      ++launches;
    }
  }
  return launches;
}

TEST_F(GpuTiles, AnyBlockCopiesAnyPartOfAnyLayout) {
  for (const Variant& variant : variants) {
    EXPECT_GT(check_copies(variant, {1, {7, 3}, {3, 3, 7}, {12, 12}, {32, 8}, 1024}), 0);
  }
}

class QuickGpuTiles : public GpuTest {};

TEST_F(QuickGpuTiles, EveryVariant) {
  for (const Variant& variant : variants) {
    const unsigned threads = variant.fixed_threads != 0 ? variant.fixed_threads : 70;
    EXPECT_GT(check_copies(variant, {threads}), 0);
  }
}

constexpr int bank_rows = 32;
constexpr int bank_columns = 64;
constexpr int most_steps = 128;

// A transform is handed the tile's own element, and so sees where in shared memory each step reads.
template <class T>
__global__ void trace_store(GlobalMatrix<T> out, int* offsets) {
  __shared__ Tile<T, bank_rows, bank_columns> tile;
  int* next = offsets + thread_in_block() * most_steps;
  store_tile(tile, out, 0, 0, [&](const T& element) {
    *next++ = reinterpret_cast<const char*>(&element) - reinterpret_cast<const char*>(&tile);
    return T{};
  });
}

// The most words of one bank that are wanted at once. Shared memory serves 128 bytes at a time: a
// warp of narrow elements, half a warp of 8 bytes, or a quarter of 16.
int worst_conflict(const std::vector<int>& offsets, int element_size) {
  const int lanes = std::min(32, 128 / element_size);
  const int threads = offsets.size() / most_steps;
  std::size_t worst = 0;
  for (int step = 0; step < most_steps; ++step) {
    for (int first = 0; first < threads; first += lanes) {
      std::map<int, std::set<int>> words_of_bank;
      for (int thread = first; thread < std::min(first + lanes, threads); ++thread) {
        const int offset = offsets[thread * most_steps + step];
        for (int byte = offset; offset >= 0 && byte < offset + element_size; byte += 4) {
          words_of_bank[byte / 4 % 32].insert(byte / 4);
        }
      }
      for (const auto& [bank, words] : words_of_bank) worst = std::max(worst, words.size());
    }
  }
  return worst;
}

template <class T>
void expect_no_bank_conflicts() {
  const Uploaded<T> out(std::vector<T>(bank_rows * bank_columns));
  const GlobalMatrix<T> by_rows{out.data(), bank_rows, bank_columns};
  const GlobalMatrix<T> by_columns{out.data(), bank_rows, bank_columns, 1, bank_rows};
  for (const dim3 block : {dim3(7, 3), dim3(12, 12), dim3(32, 8)}) {
    for (const GlobalMatrix<T>& matrix : {by_rows, by_columns}) {
      const Uploaded<int> trace(std::vector<int>(block.x * block.y * most_steps, -1));
      launch<trace_store<T>>({.block = block}, matrix, trace.data());
      const std::vector<int> offsets = trace.download();
      EXPECT_EQ(std::ranges::count_if(offsets, [](int offset) { return offset >= 0; }),
                bank_rows * bank_columns);
      EXPECT_EQ(worst_conflict(offsets, sizeof(T)), 1)
          << sizeof(T) << " bytes, " << block.x << "×" << block.y << " threads, row stride "
          << matrix.row_stride;
    }
  }
}

TEST_F(GpuTiles, NoWarpMeetsABankTwice) {
  expect_no_bank_conflicts<std::uint8_t>();
  expect_no_bank_conflicts<std::uint16_t>();
  expect_no_bank_conflicts<std::uint32_t>();
  expect_no_bank_conflicts<std::uint64_t>();
  expect_no_bank_conflicts<uint4>();
}

}  // namespace
}  // namespace diatile::test
