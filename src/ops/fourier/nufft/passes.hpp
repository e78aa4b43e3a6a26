// How points and lattices lie on the fine grid, and the passes that put them there.
#pragma once

#include <cstdint>

#include "ops/fourier/nufft/window.hpp"
#include "ops/fourier/passes.hpp"

namespace diatile::detail::fourier {

/// Cells along one axis of the fine grid.
struct Span {
  int first = 0, count = 1;
};

/// A bin is a square of cells. No window is wider, so a point reaches at most 2 × 2 of them.
inline constexpr int bin_side = widest;
inline constexpr int cell_bits = 8;
/// A run of this many sorted points within one bin is summed apart, to a patch of 2 × 2 bins.
inline constexpr int chunk_points = 256;
inline constexpr int patch_cells = 4 * bin_side * bin_side;

/// Points in the order of the first cell that each reaches. Cells count from the start of the
/// spans, and wrap around at their end.
struct Sorted {
  struct alignas(16) Offsets {
    double row, column;
  };
  struct Cell {
    int row, column;
  };

  Index count = 0;
  int bin_rows = 1, bin_columns = 1;
  int first_column = 0;  ///< Of the plane, whose rows are those of the span.
  bool is_line = false;  ///< There is one row, and no window across it.
  std::uint32_t* keys = nullptr;
  std::uint32_t* order = nullptr;   ///< Each point's place in the caller's list.
  std::uint32_t* starts = nullptr;  ///< Of each bin's points, and then `count`.
  Offsets* offsets = nullptr;
  Wide* factors = nullptr;
  Wide* patches = nullptr;
  Wide* values = nullptr;  ///< For a GPU to spread, in this order and with their factors.

  [[nodiscard]] DIATILE_HOST_DEVICE int bins() const { return bin_rows * bin_columns; }
  [[nodiscard]] DIATILE_HOST_DEVICE std::uint32_t key_of(Cell cell) const {
    const std::uint32_t bin = cell.row / bin_side * bin_columns + cell.column / bin_side;
    return bin << cell_bits | (cell.row % bin_side * bin_side + cell.column % bin_side);
  }
  DIATILE_HOST_DEVICE static Cell within_bin(std::uint32_t key) {
    return {static_cast<int>(key / bin_side % bin_side), static_cast<int>(key % bin_side)};
  }
  [[nodiscard]] DIATILE_HOST_DEVICE Cell cell_of(std::uint32_t key) const {
    const std::uint32_t bin = key >> cell_bits;
    const auto row = static_cast<int>(bin / bin_columns);
    const Cell within = within_bin(key);
    return {row * bin_side + within.row,
            (static_cast<int>(bin) - row * bin_columns) * bin_side + within.column};
  }
  [[nodiscard]] DIATILE_HOST_DEVICE bool is_whole(Index chunk) const {
    return keys[chunk * chunk_points] >> cell_bits ==
           keys[(chunk + 1) * chunk_points - 1] >> cell_bits;
  }

  /// A bin's points are [begin, head), whole chunks, and [tail, end).
  struct Parts {
    Index begin, head, tail, end;
  };
  [[nodiscard]] DIATILE_HOST_DEVICE Parts parts_of(int bin) const {
    const Index begin = starts[bin];
    const Index end = starts[bin + 1];
    const Index head = (begin + chunk_points - 1) / chunk_points * chunk_points;
    const Index tail = end / chunk_points * chunk_points;
    return head < tail ? Parts{begin, head, tail, end} : Parts{begin, end, end, end};
  }
};

/// Takes one coordinate to the fine grid.
struct Ruler {
  int axis = -1;  ///< None, for the rows of a line.
  double centre = 0;
  Doubled scale;  ///< Cells to a unit.
  int length = 1, width = 1;
  Span span;
  double other_centre = 0;
  /// The frequency at which a unit meets the other side's window, if that is to be divided out.
  double frequency = 0;

  struct Reading {
    int cell;  ///< The first that the window reaches.
    double offset;
    Doubled centred;
  };

  [[nodiscard]] DIATILE_HOST_DEVICE Reading read(const std::array<double, most_axes>& point) const {
    if (axis < 0) return {0, 0, {}};
    const Doubled x = difference(axis == 0 ? point[0] : point[1], centre);
    const double rough = x.high * scale.high;
    const bool is_odd = width % 2 == 1;
    const double near = is_odd ? std::rint(rough) : std::floor(rough);
    const double rest =
        std::fma(x.high, scale.high, -near) + (x.high * scale.low + x.low * scale.high);
    Index cell = static_cast<Index>(near) - (width - 1) / 2 + length / 2 - span.first;
    if (cell < 0 || cell >= length) cell = (cell % length + length) % length;
    return {static_cast<int>(cell), is_odd ? 2 * rest : 2 * rest - 1, x};
  }
};

struct Placing {
  Points points;
  Ruler rows, columns;
  Sorted sorted;
};

struct MakeKeys : Placing {
  std::uint32_t* keys = nullptr;
  std::uint32_t* order = nullptr;

  DIATILE_HOST_DEVICE void operator()(Index /*row*/, Index n) const {
    const auto point = points[n];
    keys[n] = sorted.key_of({rows.read(point).cell, columns.read(point).cell});
    order[n] = static_cast<std::uint32_t>(n);
  }
};

struct PlacePoints : Placing {
  double phase = 0;  ///< That all points share.
  Spectrum other;    ///< Divided out, unless its beta is 0.

  DIATILE_HOST_DEVICE void operator()(Index /*row*/, Index i) const {
#ifndef __CUDA_ARCH__
    if (constexpr Index ahead = 16; !points.is_grid && i + ahead < sorted.count) {
      __builtin_prefetch(points.axes[0].address(sorted.order[i + ahead]));
      __builtin_prefetch(points.axes[1].address(sorted.order[i + ahead]));
    }
#endif
    const auto point = points[sorted.order[i]];
    const Ruler::Reading row = rows.read(point);
    const Ruler::Reading column = columns.read(point);
    sorted.offsets[i] = {row.offset, column.offset};

    const int parity = row.cell + rows.span.first + column.cell + columns.span.first;
    double size = parity % 2 == 0 ? 1 : -1;
    if (other.beta != 0) {
      size *= other.inverse(column.centred.high * columns.frequency);
      if (!sorted.is_line) size *= other.inverse(row.centred.high * rows.frequency);
    }
    if (rows.other_centre == 0 && columns.other_centre == 0) {
      sorted.factors[i] = {size, 0};
      return;
    }
    sorted.factors[i] = phasor(phase + turns(row.centred, rows.other_centre) +
                               turns(column.centred, columns.other_centre)) *
                        size;
  }
};

struct FindStarts {
  Sorted sorted;

  DIATILE_HOST_DEVICE void operator()(Index /*row*/, Index bin) const {
    Index low = 0;
    for (Index high = sorted.count; low < high;) {
      const Index middle = (low + high) / 2;
      if (sorted.keys[middle] >> cell_bits < bin) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    sorted.starts[bin] = static_cast<std::uint32_t>(low);
  }
};

/// What undoes the other side's window: a factor for each row of a span, and for each column.
struct Corrections {
  Wide* rows = nullptr;
  Wide* columns = nullptr;
  int first_column = 0;

  [[nodiscard]] DIATILE_HOST_DEVICE Wide at(Index row, Index column) const {
    return rows[row] * columns[column];
  }
};

/// Row 0 makes the rows' corrections, and row 1 the columns'. A lattice's hold its phase and sign.
struct MakeCorrections {
  Corrections corrections;
  Ruler rows, columns;
  Spectrum other;
  Points lattice;  ///< Empty for the cells that points are spread to.

  DIATILE_HOST_DEVICE void operator()(Index which, Index i) const {
    const Ruler& ruler = which == 0 ? rows : columns;
    if (i >= ruler.span.count) return;
    Wide factor{1, 0};
    if (ruler.axis >= 0) {
      const Index cell = ruler.span.first + i;
      const Index from_middle = cell - ruler.length / 2;
      factor.re = other.inverse(static_cast<double>(from_middle) / ruler.length);
      if (lattice.dims > 0) {
        const double at = ruler.axis == 0 ? lattice.axes[0][i] : lattice.axes[1][i];
        factor = phasor(turns(ruler.other_centre, at)) * (cell % 2 == 0 ? factor.re : -factor.re);
      }
    }
    (which == 0 ? corrections.rows : corrections.columns)[i] = factor;
  }
};

struct CorrectCells {
  Plane plane;
  Corrections corrections;

  DIATILE_HOST_DEVICE void operator()(Index row, Index column) const {
    const Index at = corrections.first_column + column;
    plane.set(row, at,
              plane.at(row, at) * (corrections.rows[row].re * corrections.columns[column].re));
  }
};

/// Moves a lattice's values to the plane, or from it.
template <bool ToPlane>
struct MoveLattice {
  Plane plane;
  Corrections corrections;
  Field field;
  Index row_stride = 0, column_stride = 0;
  Gain gain;

  DIATILE_HOST_DEVICE void operator()(Index row, Index column) const {
    const Index at = corrections.first_column + column;
    const Index offset = row * row_stride + column * column_stride;
    if constexpr (ToPlane) {
      plane.set(row, at, field.load(offset) * gain.down() * corrections.at(row, column));
    } else {
      field.store(offset, plane.at(row, at) * corrections.at(row, column) * gain.up());
    }
  }
};

/// Values at sorted points, and the plane that they are spread to or interpolated from.
struct Gridding {
  Sorted sorted;
  Plane plane;
  Field field;
  Gain gain;

  [[nodiscard]] DIATILE_HOST_DEVICE Wide value(Index i) const {
    return field[sorted.order[i]] * gain.down() * sorted.factors[i];
  }
  DIATILE_HOST_DEVICE void set_value(Index i, Wide sum) const {
    field.set(sorted.order[i], sum * sorted.factors[i] * gain.up());
  }
};

}  // namespace diatile::detail::fourier
