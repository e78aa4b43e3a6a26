// How points and lattices lie on the fine grid, and the passes that put them there.
#pragma once

#include <cstdint>
#include <vector>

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
/// spans, and wrap around at their end. In three dimensions, rows count on from layer to layer.
struct Sorted {
  struct alignas(16) Offsets {
    double row, column;
  };
  struct Cell {
    int row, column;
  };

  Index count = 0;
  int bin_rows = 1, bin_columns = 1;
  int layer_rows = 1;
  int first_column = 0;  ///< Of the plane, whose rows are those of the spans.
  bool is_line = false;  ///< There is one row, and no window across it.
  std::uint32_t* keys = nullptr;
  std::uint32_t* order = nullptr;   ///< Each point's place in the caller's list.
  std::uint32_t* starts = nullptr;  ///< Of each bin's points, and then `count`.
  Offsets* offsets = nullptr;
  double* depths = nullptr;  ///< The offsets across layers, if there are layers.
  Wide* factors = nullptr;
  Wide* patches = nullptr;
  Wide* values = nullptr;  ///< Scratch, in this order: on a GPU, and with layers.

  [[nodiscard]] DIATILE_HOST_DEVICE int bins() const { return bin_rows * bin_columns; }
  [[nodiscard]] DIATILE_HOST_DEVICE int layer_bin_rows() const {
    return (layer_rows + bin_side - 1) / bin_side;
  }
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
  int axis = -1;  ///< None, where the problem has too few.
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
    const Doubled x = difference(axis == 0 ? point[0] : axis == 1 ? point[1] : point[2], centre);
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

/// One side's axes. Its plane has the rows of each layer that it reaches, at their full length.
struct Frame {
  Ruler columns, rows, layers;

  [[nodiscard]] DIATILE_HOST_DEVICE Index all_rows() const {
    return Index{layers.span.count} * rows.span.count;
  }
};

struct Placing {
  Points points;
  Frame frame;
  Sorted sorted;
};

struct MakeKeys : Placing {
  std::uint32_t* keys = nullptr;
  std::uint32_t* order = nullptr;

  DIATILE_HOST_DEVICE void operator()(Index /*row*/, Index n) const {
    const auto point = points[n];
    const int row = frame.layers.read(point).cell * sorted.layer_rows + frame.rows.read(point).cell;
    keys[n] = sorted.key_of({row, frame.columns.read(point).cell});
    order[n] = static_cast<std::uint32_t>(n);
  }
};

struct PlacePoints : Placing {
  /// For directions: the positions' window, which is divided out. Positions have a beta of 0.
  Spectrum other;

  DIATILE_HOST_DEVICE void operator()(Index /*row*/, Index i) const {
#ifndef __CUDA_ARCH__
    constexpr Index ahead = 16;
    for (int k = 0; k < points.dims && !points.is_grid && i + ahead < sorted.count; ++k) {
      __builtin_prefetch(points.axes[k].address(sorted.order[i + ahead]));
    }
#endif
    const auto point = points[sorted.order[i]];
    double size = 1;
    double phase = 0;
    const auto place = [&](const Ruler& ruler) {
      if (ruler.axis < 0) return 0.0;
      const Ruler::Reading reading = ruler.read(point);
      if ((reading.cell + ruler.span.first) % 2 == 1) size = -size;
      if (other.beta != 0) size *= other.inverse(reading.centred.high * ruler.frequency);
      if (ruler.other_centre != 0) {
        phase += turns(reading.centred, ruler.other_centre);
        if (other.beta != 0) phase += turns(ruler.centre, ruler.other_centre);
      }
      return reading.offset;
    };
    sorted.offsets[i] = {place(frame.rows), place(frame.columns)};
    if (sorted.depths != nullptr) sorted.depths[i] = place(frame.layers);
    sorted.factors[i] = phase == 0 ? Wide{size, 0} : phasor(phase) * size;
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
  Frame frame;
  Spectrum other;
  Points lattice;  ///< Empty for the cells that points are spread to.

  [[nodiscard]] DIATILE_HOST_DEVICE Wide factor(const Ruler& ruler, Index i) const {
    if (ruler.axis < 0) return {1, 0};
    const Index cell = ruler.span.first + i;
    const Index from_middle = cell - ruler.length / 2;
    const double size = other.inverse(static_cast<double>(from_middle) / ruler.length);
    if (lattice.dims == 0) return {size, 0};
    const double phase = turns(ruler.other_centre, lattice.axes[ruler.axis][i]);
    return phasor(phase) * (cell % 2 == 0 ? size : -size);
  }

  DIATILE_HOST_DEVICE void operator()(Index which, Index i) const {
    const int rows = frame.rows.span.count;
    if (which == 0 && i < frame.all_rows()) {
      corrections.rows[i] = factor(frame.layers, i / rows) * factor(frame.rows, i % rows);
    } else if (which == 1 && i < frame.columns.span.count) {
      corrections.columns[i] = factor(frame.columns, i);
    }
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
  int dims = 0;
  Gain gain;

  DIATILE_HOST_DEVICE void operator()(Index row, Index column) const {
    const Index at = corrections.first_column + column;
    const Index offset = dims == 1   ? column * field.strides[0]
                         : dims == 2 ? row * field.strides[0] + column * field.strides[1]
                                     : field.offset(row * field.extents[2] + column);
    if constexpr (ToPlane) {
      plane.set(row, at, field.load(offset) * gain.down() * corrections.at(row, column));
    } else {
      field.store(offset, plane.at(row, at) * corrections.at(row, column) * gain.up());
    }
  }
};

/// Values at sorted points, and the plane that they are spread to or interpolated from. In three
/// dimensions it is one of several, each for one cell of the window across layers.
struct Gridding {
  Sorted sorted;
  Plane plane;
  Field field;
  Gain gain;
  int depths = 1, depth = 0;
  int terms = 0;
  std::array<double, Taps::most_terms> depth_tap{};  ///< That cell's polynomial.

  [[nodiscard]] std::vector<Gridding> at_each_depth(const Taps& taps) const {
    std::vector<Gridding> jobs(depths, *this);
    for (int cell = 0; cell < depths; ++cell) {
      jobs[cell].depth = cell;
      jobs[cell].terms = taps.terms;
      for (int k = 0; k < taps.terms; ++k) jobs[cell].depth_tap[k] = taps.coefficients[k][cell];
    }
    return jobs;
  }

  /// The rows of the plane from one of Sorted's on.
  struct Rows {
    int layer_start, first, count;

    DIATILE_HOST_DEVICE int operator[](int down) const {
      return layer_start + (first + down < count ? first + down : first + down - count);
    }
  };
  [[nodiscard]] DIATILE_HOST_DEVICE Rows rows_from(int row) const {
    const int count = sorted.layer_rows;
    if (depths == 1) return {0, row, count};
    const int start = (row / count + depth) * count;
    return {start < plane.rows ? start : start - static_cast<int>(plane.rows), row % count, count};
  }

  /// What the depths share.
  [[nodiscard]] DIATILE_HOST_DEVICE Wide whole_value(Index i) const {
    return field[sorted.order[i]] * gain.down() * sorted.factors[i];
  }
  [[nodiscard]] DIATILE_HOST_DEVICE Wide value(Index i) const { return whole_value(i) * share(i); }
  DIATILE_HOST_DEVICE void set_value(Index i, Wide sum) const {
    sum = depth == 0 ? sum * share(i) : sum * share(i) + sorted.values[i];
    if (depth + 1 < depths) {
      sorted.values[i] = sum;
    } else {
      field.set(sorted.order[i], sum * sorted.factors[i] * gain.up());
    }
  }

 private:
  [[nodiscard]] DIATILE_HOST_DEVICE double share(Index i) const {
    if (depths == 1) return 1;
    double tap = 0;
    for (int term = 0; term < terms; ++term) tap = tap * sorted.depths[i] + depth_tap[term];
    return tap;
  }
};

}  // namespace diatile::detail::fourier
