// For few terms and a large c, where storing takes the time. Four warps sum a tile, and it leaves
// through shared memory in long runs, for both triangles and however the rows of c are aligned.
#include "cuda/launch.hpp"
#include "ops/product/gpu/hopper/warp_sums.cuh"
#include "ops/product/gpu/kernels.hpp"

namespace diatile::detail::gpu {
namespace {

constexpr int warps = 4;
constexpr int few_terms = 8;

template <class Real, bool Complex>
class StagedTile {
 public:
  using Entry = std::conditional_t<Complex, Pair<Real>, Real>;
  static constexpr int side = short_sums_tile / (Complex ? 2 : 1);
  // Rows and columns have no bank conflicts, and the warps' fragments few.
  static constexpr int pitch = side + (Complex ? 5 : 9);

  __device__ StagedTile(const Product& p, const Item& item, Entry* entries)
      : p_(p),
        entries_(entries),
        c_(reinterpret_cast<Entry*>(p.c.data) + item.member * p.c.batch_stride),
        row_(Index{item.tile_row} * side),
        column_(Index{item.tile_column} * side),
        rows_(static_cast<int>(min(p.m - row_, Index{side}))),
        columns_(static_cast<int>(min(p.n - column_, Index{side}))),
        is_on_diagonal_(p.part != Part::full && row_ == column_) {}

  __device__ __forceinline__ void load() const {
    for_each_entry(p_.c.row_stride, p_.c.column_stride, [&](const Entry& old, int i, int j) {
      if (!is_on_diagonal_ || j <= i) at(i, j) = old;
    });
  }

  // Unless beta is 0, the tile holds c's entries. What lies outside c's part is never stored.
  template <int Depth>
  __device__ __forceinline__ void sum(const Item& item) const {
    const int row = warp() / 2 * (side / 2);
    const int column = warp() % 2 * (side / 2);
    if (row >= rows_ || column >= columns_ || (is_on_diagonal_ && column > row)) return;
    const auto sums = sum_in_warp<Real, Complex, short_sums_tile / 2, Depth>(
        p_, item, 1, row_ + row, column_ + column);
    auto patch = sums.entries(p_);
    Entry* const first = &at(row + sums.lane_row(), column + sums.lane_column());
    const auto place = [&](int i, int j) { return first + 8 * i * pitch + (Complex ? 4 : 8) * j; };
    patch.combine(p_, [&](int i, int j) { return pair_at(place(i, j)); });
    patch.for_each_pair([&](int i, int j) {
      set_pair(place(i, j),
               {static_cast<Real>(patch.sum[i][j][0]), static_cast<Real>(patch.sum[i][j][1])});
    });
  }

  __device__ __forceinline__ void store() const {
    const Output& c = p_.c;
    if (is_on_diagonal_) return store_diagonal();
    for_each_entry(c.row_stride, c.column_stride, [&](Entry& to, int i, int j) { to = at(i, j); });
    if (p_.part != Part::symmetric && p_.part != Part::hermitian) return;
    for_each_entry(c.column_stride, c.row_stride,
                   [&](Entry& to, int i, int j) { to = mirrored(at(i, j)); });
  }

 private:
  __device__ static int warp() { return threadIdx.x / 32; }
  __device__ Entry& at(int i, int j) const { return entries_[i * pitch + j]; }

  __device__ static Pair<Real> pair_at(const Entry* first) {
    if constexpr (Complex) {
      return *first;
    } else {
      return {first[0], first[1]};
    }
  }
  __device__ static void set_pair(Entry* first, Pair<Real> pair) {
    if constexpr (Complex) {
      *first = pair;
    } else {
      first[0] = pair.x;
      first[1] = pair.y;
    }
  }

  __device__ Entry mirrored(Entry entry) const {
    if constexpr (Complex) entry.y = p_.part == Part::hermitian ? -entry.y : entry.y;
    return entry;
  }

  __device__ __forceinline__ void store_diagonal() const {
    for_each_entry(p_.c.row_stride, p_.c.column_stride, [&](Entry& to, int i, int j) {
      Entry entry = at(max(i, j), min(i, j));
      if constexpr (Complex) entry.y = p_.part == Part::hermitian && i == j ? 0 : entry.y;
      if (j <= i || p_.part != Part::lower) to = j <= i ? entry : mirrored(entry);
    });
  }

  // Calls `body(entry, i, j)` for the tile's place in the matrix with these strides.
  template <class Body>
  __device__ __forceinline__ void for_each_entry(Index row_stride, Index column_stride,
                                                 Body body) const {
    Entry* const first = c_ + row_ * row_stride + column_ * column_stride;
    if (llabs(column_stride) <= llabs(row_stride)) {
      along_lines(first, rows_, row_stride, columns_, column_stride, body);
    } else {
      along_lines(first, columns_, column_stride, rows_, row_stride,
                  [&](Entry& entry, int j, int i) { body(entry, i, j); });
    }
  }

  // A warp starts each line at its first whole sector, and so writes only the line's ends in part.
  template <class Body>
  __device__ __forceinline__ static void along_lines(Entry* first, int lines, Index line_stride,
                                                     int length, Index stride, Body body) {
    Entry* start = first + warp() * line_stride;
#pragma unroll 4
    for (int line = warp(); line < lines; line += warps, start += warps * line_stride) {
      const unsigned skipped =
          -static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(start)) % 32 / sizeof(Entry);
#pragma unroll
      for (unsigned turn = 0; turn < side; turn += 32) {
        const int place = (threadIdx.x % 32 + turn + skipped) % side;
        if (place < length) body(start[place * stride], line, place);
      }
    }
  }

  const Product& p_;
  Entry* const entries_;
  Entry* const c_;
  const Index row_, column_;
  const int rows_, columns_;
  const bool is_on_diagonal_;
};

template <class Real, bool Complex, int Depth>
__global__ void __launch_bounds__(32 * warps, Depth == few_terms ? 4 : 3)
    short_sums(const __grid_constant__ Product p, const __grid_constant__ Schedule schedule) {
  using Tile = StagedTile<Real, Complex>;
  __shared__ typename Tile::Entry entries[Tile::side * Tile::pitch];
  const Item item = schedule.item(blockIdx.x);
  const Tile tile(p, item, entries);
  if (!equals(p.beta, 0)) {
    tile.load();
    __syncthreads();
  }
  tile.template sum<Depth>(item);
  __syncthreads();
  tile.store();
}

}  // namespace

void launch_short_sums(cuda::Gpu& gpu, const Product& product, const Schedule& schedule) {
  dispatch_parts(product.type, [&]<class Real, bool Complex>() {
    cuda::launch(gpu, {"short_sums", schedule.items, 32 * warps},
                 product.k <= few_terms ? short_sums<Real, Complex, few_terms>
                                        : short_sums<Real, Complex, warp_depth>,
                 product, schedule);
  });
}

}  // namespace diatile::detail::gpu
