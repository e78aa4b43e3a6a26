// A batch of matrices of any element type, as passes see it.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "core/host_device.hpp"
#include "diatile/array.hpp"
#include "diatile/mp/detail/floats.hpp"

namespace diatile::detail::big {

using limbs::Category;
using limbs::Limb;
using limbs::Number;

constexpr DType floats_of(Index limbs) {
  return {Kind::mp_real, static_cast<std::int32_t>(8 * limbs + 8)};
}

struct Place {
  Index member, row, column;
};

/// The entries with least ≤ row − column ≤ most.
struct Band {
  static constexpr Index far = Index{1} << 62U;
  Index least = -far, most = far;

  [[nodiscard]] constexpr bool holds(const Place& at) const {
    return at.row - at.column >= least && at.row - at.column <= most;
  }
};

inline constexpr Band lower_band{0};
inline constexpr Band below_diagonal{1};

/// An axis of one entry broadcasts: any index along it reads that entry.
struct Grid {
  std::byte* data = nullptr;
  DType type = f64;
  Index count = 0, rows = 0, columns = 0;
  Index member_stride = 0, row_stride = 0, column_stride = 0;  ///< In bytes.

  [[nodiscard]] constexpr int limbs() const { return type.limbs(); }
  [[nodiscard]] constexpr Index size() const { return count * rows * columns; }
  [[nodiscard]] constexpr Place place_of(Index item) const {
    const Index line = item / columns;
    const Index member = count == 1 ? 0 : line / rows;
    return {member, line - member * rows, item - line * columns};
  }
  template <class T = Limb>
  [[nodiscard]] DIATILE_HOST_DEVICE T* at(const Place& place) const {
    return reinterpret_cast<T*>(data + place.member * member_stride + place.row * row_stride +
                                place.column * column_stride);
  }
  /// For an mp::real.
  [[nodiscard]] DIATILE_HOST_DEVICE Number operator[](const Place& place) const {
    return limbs::load(at(place), limbs());
  }

  [[nodiscard]] Grid block(Index row, Index height, Index column, Index width) const;
  [[nodiscard]] Grid row_range(Index row, Index height) const {
    return block(row, height, 0, columns);
  }
  [[nodiscard]] Grid column_range(Index column, Index width) const {
    return block(0, rows, column, width);
  }
  [[nodiscard]] Grid members(Index first, Index length) const;
  [[nodiscard]] Grid transposed() const;
  /// As one row.
  [[nodiscard]] Grid diagonal() const;
  /// Both the rows and the columns in the opposite order.
  [[nodiscard]] Grid reversed() const;
  /// The columns of a single matrix, as a batch.
  [[nodiscard]] Grid each_column() const;
  /// One member where all are the same memory.
  [[nodiscard]] Grid distinct() const { return member_stride == 0 ? members(0, 1) : *this; }
  /// A single member, repeated.
  [[nodiscard]] Grid repeated(Index times) const;
  /// (count, rows, columns).
  [[nodiscard]] View view(Device device) const;

  friend bool operator==(const Grid&, const Grid&) = default;
};

/// Row-major, without gaps.
Grid dense_grid(const void* data, DType type, Index count, Index rows, Index columns);

/// A grid with its memory, on a context's device.
class Owned : public Grid {
 public:
  Owned() = default;
  Owned(Context& context, DType type, Index count, Index rows, Index columns);
  /// In the shape of another.
  Owned(Context& context, DType type, const Grid& like)
      : Owned(context, type, like.count, like.rows, like.columns) {}

  [[nodiscard]] const Grid& grid() const { return *this; }
  [[nodiscard]] const std::shared_ptr<void>& memory() const { return memory_; }

 private:
  std::shared_ptr<void> memory_;
};

/// Between the host and a grid without gaps.
void upload(Context& context, const void* from, const Grid& to);
void download(Context& context, const Grid& from, void* to);

template <class T>
Owned uploaded(Context& context, const std::vector<T>& values, Index count, Index rows,
               Index columns) {
  Owned grid(context, dtype_of<T>, count, rows, columns);
  upload(context, values.data(), grid);
  return grid;
}

template <class T>
std::vector<T> downloaded(Context& context, const Grid& grid) {
  std::vector<T> values(grid.size() * grid.type.size / sizeof(T));
  download(context, grid, values.data());
  return values;
}

/// Cuts views into grids along their batch axes, which broadcast to those of the first. A view
/// needs two axes. `first` counts the matrices before, in row-major order.
void for_each_batch(std::span<const ConstView> views,
                    const std::function<void(std::span<const Grid> grids, Index first)>& body);

/// Of a view with two axes.
Grid only_matrix(const ConstView& matrix);

/// With one more axis of one entry, before the last if `is_row` and otherwise after it.
ConstView with_unit_axis(const ConstView& view, bool is_row);

}  // namespace diatile::detail::big
