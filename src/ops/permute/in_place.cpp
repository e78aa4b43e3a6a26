#include "ops/permute/in_place.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/arithmetic.hpp"
#include "core/backend.hpp"
#include "core/fail.hpp"
#include "ops/permute/segments.hpp"

namespace diatile::detail {
namespace {

using Axis = Permutation::Axis;

// Below this, a square fills too little of a tile, and two passes are quicker than one.
constexpr Index least_swapped_size = 24;

Index allowed_bytes(const Backend& backend, Index data_bytes) {
  return std::min(std::max(data_bytes / 20, 16 * mib), backend.workspace_limit());
}

// An element of another size or alignment is so many words, and each word has a matrix of its own.
int word_bytes(const InPlace& a) {
  const int word = std::gcd(a.element_bytes, 16);
  const auto alignment = static_cast<int>(std::gcd(reinterpret_cast<Index>(a.data), word));
  return word >= 8 && 2 * alignment == word ? word : alignment;
}

template <class Problem>
void run_on_device(Backend& backend, const Problem& problem) {
  if (backend.device().is_cuda()) return run_on_gpu(backend, problem);
  run_on_cpu(backend, problem);
}

// Copies from `from` to `to`, or with `backward` the other way.
void move(Backend& backend, std::byte* from, std::byte* to, int size, std::array<Axis, 3> axes,
          const Scaling& scaling, bool backward = false) {
  if (std::ranges::any_of(axes, [](const Axis& axis) { return axis.extent == 0; })) return;
  if (backward) {
    std::swap(from, to);
    for (Axis& axis : axes) std::swap(axis.from, axis.to);
  }
  run(backend, Permutation(from, to, size, axes, scaling));
}

// As many whole matrices as fit go to the workspace and back.
void through_workspace(Backend& backend, const InPlace& a, Index allowed) {
  const Index size = a.element_bytes;
  const Index bytes = a.rows * a.columns * size;
  const Index group = even_piece(a.batch, allowed / bytes, 1);
  std::byte* spare = backend.workspace(group * bytes, allowed);
  const bool square = a.rows == a.columns;
  for (Index first = 0; first < a.batch; first += group) {
    std::byte* data = a.data + first * a.batch_stride;
    const Axis members{std::min(group, a.batch - first), a.batch_stride, bytes};
    move(backend, data, spare, a.element_bytes,
         {members, {a.rows, a.row_stride, size}, {a.columns, a.column_stride, a.rows * size}},
         a.scaling);
    move(backend, data, spare, a.element_bytes,
         {members,
          {a.columns, square ? a.row_stride : a.rows * size, a.rows * size},
          {a.rows, square ? a.column_stride : size, size}},
         {}, true);
  }
}

// Two passes over one matrix. For a tall one, the first rows go to the workspace, each later slab
// is transposed into the room that this leaves, and then the segments move to their places. A wide
// matrix takes the same steps backward.
class Slabs {
 public:
  Slabs(Backend& backend, const InPlace& a, Index allowed)
      : backend_(backend),
        scaling_(a.scaling),
        size_(a.element_bytes),
        tall_(a.rows >= a.columns),
        rows_(std::max(a.rows, a.columns)),
        columns_(std::min(a.rows, a.columns)) {
    if (columns_ * size_ > backend.workspace_limit()) {
      fail<MemoryError>(
          "transpose_in_place: a {}×{} matrix needs {} bytes of workspace, but the context's "
          "workspace_limit is {}",
          a.rows, a.columns, columns_ * size_, backend.workspace_limit());
    }
    // The workspace holds a slab and the rows that are left over, which are fewer.
    const Index room = std::max<Index>(allowed / (columns_ * size_), 1);
    const Index aligned = room >= 1024 ? 32 / std::gcd(size_, 32) : 1;
    for (Index count = ceil_div(rows_, room);; ++count) {
      slab_rows_ = std::max<Index>(rows_ / count / aligned * aligned, 1);
      if (slab_rows_ + rows_ % slab_rows_ <= room) break;
    }
    slabs_ = rows_ / slab_rows_;
    odd_rows_ = rows_ % slab_rows_;
    spare_ = backend.workspace(columns_ * spare_stride(), allowed);
  }

  void turn(std::byte* data) const {
    const Segments segments{data + odd_rows_ * size_,
                            spare_ + odd_rows_ * size_,
                            slabs_,
                            columns_,
                            slab_rows_ * size_,
                            rows_ * size_,
                            spare_stride(),
                            tall_};
    if (tall_) {
      move_first_rows(data);
      for (Index slab = 1; slab < slabs_; ++slab) move_slab(data, segments, slab);
      run_on_device(backend_, segments);
      move_odd_rows(data);
    } else {
      move_odd_rows(data);
      run_on_device(backend_, segments);
      for (Index slab = slabs_ - 1; slab > 0; --slab) move_slab(data, segments, slab);
      move_first_rows(data);
    }
  }

 private:
  [[nodiscard]] Index spare_stride() const { return (odd_rows_ + slab_rows_) * size_; }

  void move_first_rows(std::byte* data) const {
    move(backend_, data, spare_, size_,
         {Axis{odd_rows_ + slab_rows_, columns_ * size_, size_},
          {columns_, size_, spare_stride()},
          {1, 0, 0}},
         scaling_, !tall_);
  }

  // They start each row of the result.
  void move_odd_rows(std::byte* data) const {
    move(backend_, spare_, data, size_,
         {Axis{odd_rows_, size_, size_}, {columns_, spare_stride(), rows_ * size_}, {1, 0, 0}}, {},
         !tall_);
  }

  // A slab's places are evenly spaced only within a row of the result: so first the rest of a row,
  // then whole rows, then the start of one.
  void move_slab(std::byte* data, const Segments& segments, Index slab) const {
    std::byte* rows = data + (odd_rows_ + slab * slab_rows_) * columns_ * size_;
    const Index in_row = odd_rows_ == 0 ? columns_ : slabs_;
    for (Index column = 0; column < columns_;) {
      const Index place = slab * columns_ + column;
      const Index left = columns_ - column;
      const Index width = std::min(left, in_row - (place - columns_) % in_row);
      const Index count = width == in_row ? left / width : 1;
      move(backend_, rows + column * size_, segments.address(place), size_,
           {Axis{slab_rows_, columns_ * size_, size_},
            {width, size_, segments.bytes},
            {count, width * size_, segments.row_bytes}},
           scaling_, !tall_);
      column += width * count;
    }
  }

  Backend& backend_;
  Scaling scaling_;
  int size_;
  bool tall_;
  Index rows_, columns_;  // Of the tall one of the matrix and its transpose.
  Index slabs_ = 0, slab_rows_ = 0, odd_rows_ = 0;
  std::byte* spare_ = nullptr;
};

}  // namespace

void turn_in_place(Backend& backend, const InPlace& a) {
  if (std::min(a.rows, a.columns) == 1 && a.scaling.is_identity()) return;
  const Index size = a.element_bytes;
  const Index bytes = a.rows * a.columns * size;
  const Index allowed = allowed_bytes(backend, a.batch * bytes);

  if (a.rows == a.columns && (a.rows >= least_swapped_size || bytes > allowed)) {
    const int word = word_bytes(a);
    for (Index offset = 0; offset < size; offset += word) {
      run_on_device(backend, Squares{a.data + offset, word, a.scaling, a.rows, a.row_stride,
                                     a.column_stride, a.batch, a.batch_stride});
    }
    backend.last_method = "swap";
  } else if (a.rows != a.columns && (bytes > allowed || backend.forced_method == "slabs")) {
    // A matrix that fits gets slabs all the same, so that tests reach them with small ones.
    const Slabs slabs(backend, a, bytes > allowed ? allowed : bytes / 5);
    for (Index member = 0; member < a.batch; ++member) slabs.turn(a.data + member * a.batch_stride);
    backend.last_method = "slabs";
  } else {
    through_workspace(backend, a, allowed);
    backend.last_method = "workspace";
  }
}

}  // namespace diatile::detail
