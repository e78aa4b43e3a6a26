// The inner loops of spreading and interpolation. It is included once for each instruction set.
#if defined(DIATILE_FOURIER_GRIDDING_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef DIATILE_FOURIER_GRIDDING_INL
#undef DIATILE_FOURIER_GRIDDING_INL
#else
#define DIATILE_FOURIER_GRIDDING_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace diatile::detail::fourier::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// The widest vectors that divide `Count` numbers.
template <class Real, int Count>
using Dividing = hn::CappedTag<Real, Count & -Count>;

// The windows of a batch of points. They are all made before any is used, so that no load waits for
// a store of another size.
template <int Width>
struct Windows {
  static constexpr int batch = 32;
  using Tag = Dividing<double, Width>;
  static constexpr int lanes = hn::MaxLanes(Tag{});
  static constexpr int vectors = Width / lanes;

  alignas(64) std::array<std::array<double, Width>, batch> down, across, deep;

  HWY_INLINE void make(const Sorted& sorted, const Taps& taps, Index first, int count) {
    const Tag tag;
    for (int i = 0; i < count; ++i) {
      const auto row = hn::Set(tag, sorted.offsets[first + i].row);
      const auto column = hn::Set(tag, sorted.offsets[first + i].column);
      hn::Vec<Tag> values[2][vectors];  // NOLINT(modernize-avoid-c-arrays): of vectors.
      for (int v = 0; v < vectors; ++v) {
        values[0][v] = values[1][v] = hn::LoadU(tag, &taps.coefficients[0][v * lanes]);
      }
      for (int term = 1; term < taps.terms; ++term) {
        for (int v = 0; v < vectors; ++v) {
          const auto next = hn::LoadU(tag, &taps.coefficients[term][v * lanes]);
          values[0][v] = hn::MulAdd(values[0][v], row, next);
          values[1][v] = hn::MulAdd(values[1][v], column, next);
        }
      }
      for (int v = 0; v < vectors; ++v) {
        hn::StoreU(values[0][v], tag, &down[i][v * lanes]);
        hn::StoreU(values[1][v], tag, &across[i][v * lanes]);
      }
      if (sorted.is_line) down[i][0] = 1;
    }
  }

  HWY_INLINE void make_deep(const Sorted& sorted, const Taps& taps, Index first, int count) {
    const Tag tag;
    for (int i = 0; i < count; ++i) {
      const auto depth = hn::Set(tag, sorted.depths[first + i]);
      for (int v = 0; v < Width; v += lanes) {
        auto value = hn::LoadU(tag, &taps.coefficients[0][v]);
        for (int term = 1; term < taps.terms; ++term) {
          value = hn::MulAdd(value, depth, hn::LoadU(tag, &taps.coefficients[term][v]));
        }
        hn::StoreU(value, tag, &deep[i][v]);
      }
    }
  }
};

// Points are sorted and their values are not, so each would miss the cache.
HWY_INLINE void prefetch_value(const Gridding& job, Index i) {
  if (i >= job.sorted.count) return;
  __builtin_prefetch(job.field.data + job.field.offset(job.sorted.order[i]));
}

using PatchTag = hn::CappedTag<double, 8>;
constexpr int patch_lanes = hn::MaxLanes(PatchTag{});
constexpr int cells_in_vector = std::max(patch_lanes / 2, 1);

// The vectors of a patch's row that a window can touch.
constexpr int vectors_reached(int width) {
  return ceil_div(2 * (width + cells_in_vector - 1), patch_lanes);
}

// The windows across with each tap twice, for both parts of a cell, and zeros between them.
template <int Width>
struct PairedTaps {
  static constexpr int gap = 8;
  static constexpr int pitch = 2 * Width + gap;

  alignas(64) std::array<double, std::size_t{Windows<Width>::batch} * pitch + gap> taps;

  [[nodiscard]] const double* of(int i) const { return &taps[i * pitch + gap]; }

  HWY_INLINE void make(const Windows<Width>& windows, int count) {
    std::fill_n(taps.begin(), gap, 0);
    for (int i = 0; i < count; ++i) {
      const double* HWY_RESTRICT from = windows.across[i].data();
      double* HWY_RESTRICT to = &taps[i * pitch + gap];
      for (int k = 0; k < Width; ++k) to[2 * k] = to[2 * k + 1] = from[k];
      std::fill_n(to + 2 * Width, gap, 0);
    }
  }
};

// Adds one point. Its window is shifted to whole vectors of the patch, since a load that straddles
// two recent stores would wait for both.
template <int Vectors>
HWY_INLINE void add_point(const Wide& value, double share, const double* across, const double* down,
                          int height, double* cells) {
  const PatchTag tag;
  hn::Vec<PatchTag> row[Vectors];  // NOLINT(modernize-avoid-c-arrays): of vectors.
  for (int v = 0; v < Vectors; ++v) {
#if HWY_TARGET == HWY_SCALAR
    const auto parts = hn::Set(tag, v % 2 == 0 ? value.re : value.im);
#else
    const auto parts = hn::LoadDup128(tag, &value.re);
#endif
    row[v] = hn::Mul(hn::LoadU(tag, across + v * patch_lanes), hn::Mul(parts, hn::Set(tag, share)));
  }
  for (int i = 0; i < height; ++i, cells += Patch::pitch) {
    const auto tap = hn::Set(tag, down[i]);
    for (int v = 0; v < Vectors; ++v) {
      double* const to = cells + v * patch_lanes;
      hn::Store(hn::MulAdd(row[v], tap, hn::Load(tag, to)), tag, to);
    }
  }
}

template <int Width>
HWY_FLATTEN void spread_points(const Gridding& job, const Taps& taps, Index first, Index end,
                               Patch* const* patches) {
  using Batch = Windows<Width>;
  constexpr int most_vectors = vectors_reached(Width);
  const int height = job.sorted.is_line ? 1 : taps.width;
  const bool takes_most = vectors_reached(taps.width) == most_vectors;
  Batch windows;
  PairedTaps<Width> pairs;
  alignas(64) std::array<Wide, Batch::batch> values;
  for (; first < end; first += Batch::batch) {
    const auto count = static_cast<int>(std::min<Index>(Batch::batch, end - first));
    for (int i = 0; i < count; ++i) {
      prefetch_value(job, first + i + Batch::batch);
      values[i] = job.whole_value(first + i);
    }
    windows.make(job.sorted, taps, first, count);
    pairs.make(windows, count);
    if (job.depths > 1) windows.make_deep(job.sorted, taps, first, count);
    for (int depth = 0; depth < job.depths; ++depth) {
      if (patches[depth] == nullptr) continue;
      Patch& patch = *patches[depth];
      for (int i = 0; i < count; ++i) {
        const double share = job.depths > 1 ? windows.deep[i][depth] : 1;
        const Sorted::Cell cell = Sorted::within_bin(job.sorted.keys[first + i]);
        const int shift = cell.column % cells_in_vector;
        const double* const across = pairs.of(i) - 2 * shift;
        const double* const down = windows.down[i].data();
        double* const cells = &patch.parts[cell.row * Patch::pitch + 2 * (cell.column - shift)];
        if (takes_most) {
          add_point<most_vectors>(values[i], share, across, down, height, cells);
        } else {
          add_point<most_vectors - 1>(values[i], share, across, down, height, cells);
        }
      }
    }
  }
}

void spread(const Gridding& job, const Taps& taps, Index first, Index end, Patch* const* patches) {
  with_width(taps, [&]<int Width>() { spread_points<Width>(job, taps, first, end, patches); });
}

template <class Real>
HWY_INLINE void add_cells(Real* HWY_RESTRICT to, const Patch& patch, int first, int count) {
  for (int k = 0; k < 2 * count; ++k) to[k] += static_cast<Real>(patch.parts[first + k]);
}

template <class Real>
void add_patch_as(const Gridding& job, const Taps& taps, int bin, const Patch& patch) {
  const Sorted& sorted = job.sorted;
  const int column = bin % sorted.bin_columns;
  const int next = (column + 1) % sorted.bin_columns;
  const Gridding::Rows rows = job.rows_from(bin / sorted.bin_columns * bin_side);
  for (int row = 0; row < rows_reached(job, taps); ++row) {
    auto* const cells = job.plane.row<Real>(rows[row]) + sorted.first_column;
    add_cells(&cells[column * bin_side].re, patch, row * Patch::pitch, bin_side);
    if (taps.width <= bin_side / 2) {
      add_cells(&cells[next * bin_side].re, patch, row * Patch::pitch + 2 * bin_side, bin_side / 2);
    } else {
      add_cells(&cells[next * bin_side].re, patch, row * Patch::pitch + 2 * bin_side, bin_side);
    }
  }
}

void add_patch(const Gridding& job, const Taps& taps, int bin, const Patch& patch) {
  (job.plane.is_single ? add_patch_as<float> : add_patch_as<double>)(job, taps, bin, patch);
}

template <class Real, int Width>
HWY_FLATTEN void interpolate_points(const Gridding& job, const Taps& taps, Index first, Index end) {
  using Batch = Windows<Width>;
  const Dividing<Real, 2 * Width> tag;
  constexpr int lanes = hn::MaxLanes(tag);
  constexpr int vectors = 2 * Width / lanes;
  const Sorted& sorted = job.sorted;
  const Plane plane = job.plane;
  const int height = sorted.is_line ? 1 : taps.width;
  Batch windows;
  alignas(64) std::array<std::array<Real, std::size_t{2} * Width>, Batch::batch> columns;

  for (; first < end; first += Batch::batch) {
    const auto count = static_cast<int>(std::min<Index>(Batch::batch, end - first));
    windows.make(sorted, taps, first, count);
    for (int i = 0; i < count; ++i) {
      if (job.depth + 1 == job.depths) prefetch_value(job, first + i + Batch::batch);
      const Sorted::Cell cell = sorted.cell_of(sorted.keys[first + i]);
      const int column = sorted.first_column + cell.column;
      const Gridding::Rows rows = job.rows_from(cell.row);
      hn::Vec<decltype(tag)> sums[vectors];  // NOLINT(modernize-avoid-c-arrays): of vectors.
      std::fill_n(sums, vectors, hn::Zero(tag));
      for (int row = 0; row < height; ++row) {
        const Number<Real>* const line = plane.row<Real>(rows[row]);
        const Real* cells = &line[column].re;
        std::array<Number<Real>, Width> wrapped;
        if (HWY_UNLIKELY(column + Width > plane.columns)) {
          for (int k = 0; k < Width; ++k) wrapped[k] = line[(column + k) % plane.columns];
          cells = &wrapped[0].re;
        }
        const auto down = hn::Set(tag, static_cast<Real>(windows.down[i][row]));
        for (int v = 0; v < vectors; ++v) {
          sums[v] = hn::MulAdd(hn::LoadU(tag, &cells[v * lanes]), down, sums[v]);
        }
      }
      for (int v = 0; v < vectors; ++v) hn::StoreU(sums[v], tag, &columns[i][v * lanes]);
    }
    for (int i = 0; i < count; ++i) {
      Wide total{};
      for (int k = 0; k < taps.width; ++k) {
        total = total + Wide{columns[i][2 * k], columns[i][2 * k + 1]} * windows.across[i][k];
      }
      job.set_value(first + i, total);
    }
  }
}

void interpolate(const Gridding& job, const Taps& taps, Index first, Index end) {
  with_width(taps, [&]<int Width>() {
    if (job.plane.is_single) return interpolate_points<float, Width>(job, taps, first, end);
    interpolate_points<double, Width>(job, taps, first, end);
  });
}

}  // namespace
}  // namespace diatile::detail::fourier::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
