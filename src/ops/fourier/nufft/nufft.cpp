// The non-uniform FFT: values go onto one side's plane, through row FFTs, a transposition and row
// FFTs again, and off the other side's plane.
#include <fmt/core.h>

#include <algorithm>

#include "core/operation.hpp"
#include "diatile/copy.hpp"
#include "ops/fourier/nufft/design.hpp"

namespace diatile::detail::fourier {
namespace {

// One side, with its memory.
class Shore {
 public:
  Shore(const Problem& problem, const Design& design, Way inward)
      : side_(inward == Way::to_directions ? design.positions : design.directions),
        other_(inward == Way::to_directions ? design.directions.window : design.positions.window),
        points_((inward == Way::to_directions ? problem.positions : problem.directions).points),
        holds_positions_(inward == Way::to_directions),
        is_source_(problem.goes(inward)),
        is_gpu_(problem.rates.is_gpu) {
    const Index length = side_.columns.length;
    // Rows a power of two apart would share a few of a CPU's cache sets.
    plane = {nullptr, design.is_single, rows().count, length, is_gpu_ ? length : length + 8};
    sorted_.count = points_.count;
    sorted_.bin_rows = ceil_div(rows().count, bin_side);
    sorted_.bin_columns = columns().count / bin_side;
    sorted_.first_column = corrections_.first_column = columns().first;
    sorted_.is_line = problem.dims() == 1;
  }

  [[nodiscard]] Span rows() const { return side_.rows.span; }
  [[nodiscard]] Span columns() const { return side_.columns.span; }

  void lay_out(Arena& arena) {
    if (has_corrections()) {
      corrections_.rows = arena.take<Wide>(rows().count);
      corrections_.columns = arena.take<Wide>(columns().count);
    }
    if (is_lattice()) return;
    sorted_.keys = arena.take<std::uint32_t>(sorted_.count);
    sorted_.order = arena.take<std::uint32_t>(sorted_.count);
    placed_ = arena.take<std::byte>(placed_bytes());
    if (!is_source_) return;
    sorted_.starts = arena.take<std::uint32_t>(sorted_.bins() + 1);
    sorted_.patches = arena.take<Wide>(sorted_.count / chunk_points * patch_cells);
    if (is_gpu_) sorted_.values = arena.take<Wide>(sorted_.count);
  }

  void prepare(Context& context) {
    const Kernels& kernels = kernels_of(context);
    if (has_corrections()) {
      kernels.each(context, 2, std::max(rows().count, columns().count),
                   MakeCorrections{corrections_, side_.rows, side_.columns, other_->spectrum,
                                   is_lattice() ? points_ : Points{}});
    }
    if (is_lattice()) return;
    Arena placed(placed_);
    sorted_.offsets = placed.take<Sorted::Offsets>(sorted_.count);
    sorted_.factors = placed.take<Wide>(sorted_.count);
    const Placing placing{points_, side_.rows, side_.columns, sorted_};

    // Sorting uses the memory that the offsets and factors will have.
    Arena unsorted(placed_);
    const MakeKeys made{placing, unsorted.take<std::uint32_t>(sorted_.count),
                        unsorted.take<std::uint32_t>(sorted_.count)};
    kernels.each(context, 1, sorted_.count, made);
    kernels.sort(context, made, placed_ + unsorted.bytes(), placed_bytes() - unsorted.bytes());

    PlacePoints place{placing, 0, {}};
    if (!holds_positions_) {
      place.other = other_->spectrum;
      place.phase = turns(side_.rows.centre, side_.rows.other_centre) +
                    turns(side_.columns.centre, side_.columns.other_centre);
    }
    kernels.each(context, 1, sorted_.count, place);
    if (is_source_) kernels.each(context, 1, sorted_.bins() + 1, FindStarts{sorted_});
  }

  void fill(Context& context, const Field& field, Gain gain) const {
    if (is_lattice()) return move_lattice<true>(context, field, gain);
    kernels_of(context).spread(context, {sorted_, plane, field, gain}, side_.window->taps());
    if (has_corrections()) each_cell(context, CorrectCells{plane, corrections_});
  }

  void drain(Context& context, const Field& field, Gain gain) const {
    if (is_lattice()) return move_lattice<false>(context, field, gain);
    if (has_corrections()) each_cell(context, CorrectCells{plane, corrections_});
    kernels_of(context).interpolate(context, {sorted_, plane, field, gain}, side_.window->taps());
  }

  Plane plane;
  std::unique_ptr<RowFft> fft;

 private:
  [[nodiscard]] bool is_lattice() const { return side_.window == nullptr; }
  // Between two lists, the directions' window is divided out at the positions' cells, and the
  // positions' window at each direction.
  [[nodiscard]] bool has_corrections() const {
    return is_lattice() || (holds_positions_ && other_ != nullptr);
  }
  [[nodiscard]] Index placed_bytes() const { return 2 * c128.size * sorted_.count + 64 * kib; }

  void each_cell(Context& context, const Pass& pass) const {
    kernels_of(context).each(context, rows().count, columns().count, pass);
  }

  template <bool ToPlane>
  void move_lattice(Context& context, const Field& field, Gain gain) const {
    each_cell(context, MoveLattice<ToPlane>{plane, corrections_, field, field.strides[0],
                                            field.strides[side_.columns.axis], gain});
  }

  Side side_;
  const Window* other_;
  Points points_;
  bool holds_positions_, is_source_, is_gpu_;
  Sorted sorted_;
  Corrections corrections_;
  std::byte* placed_ = nullptr;
};

class Nufft final : public Method {
 public:
  Nufft(const Problem& problem, const Design& design)
      : design_(design),
        is_line_(problem.dims() == 1),
        is_gpu_(problem.rates.is_gpu),
        counts_{problem.positions.points.count, problem.directions.points.count},
        shores_{Shore(problem, design, Way::to_directions),
                Shore(problem, design, Way::to_positions)} {}

  [[nodiscard]] FourierMethod kind() const override { return FourierMethod::nufft; }
  [[nodiscard]] Cost cost() const override { return design_.cost; }

  [[nodiscard]] std::string describe() const override {
    const Window* second = design_.directions.window;
    std::string grid = std::to_string(design_.positions.columns.length);
    if (!is_line_) grid += fmt::format("×{}", design_.positions.rows.length);
    return fmt::format("type {} in {} on {} cells, with windows of {}{}",
                       second == nullptr ? "1 and 2" : "3", design_.is_single ? "c64" : "c128",
                       grid, design_.positions.window->width,
                       second == nullptr ? "" : fmt::format(" and {}", second->width));
  }

  bool plan(Context& context) override {
    for (Shore& shore : shores_) shore.fft = kernels_of(context).plan_fft(context, shore.plane);
    return shores_[0].fft != nullptr;
  }

  void lay_out(Arena& arena) override {
    Index work = 0;
    for (Shore& shore : shores_) {
      const bool shares_plane = is_line_ && &shore != shores_.data();
      shore.plane.data =
          shares_plane ? shores_[0].plane.data : arena.take<std::byte>(shore.plane.bytes());
      shore.lay_out(arena);
      // Before it has planned, cuFFT is taken to want a second plane for long rows.
      const Index guess = is_gpu_ && shore.plane.columns > 4096 ? shore.plane.bytes() : 0;
      work = std::max(work, shore.fft ? shore.fft->work_bytes() : guess);
    }
    work_ = arena.take<std::byte>(work);
    if (design_.is_single) gain_.exponent = arena.take<int>(1);
  }

  void prepare(Context& context) override {
    for (Shore& shore : shores_) shore.prepare(context);
  }

  void run(Context& context, Way way, const ConstView& in, const View& out) override {
    const int source = way == Way::to_directions ? 0 : 1;
    const Shore& from = shores_[source];
    const Shore& to = shores_[1 - source];
    const auto columns = [&](const Shore& shore, Span span) {
      return shore.plane.view(context.device()).sliced(1, span.first, span.first + span.count);
    };
    for (Index vector = 0; vector < in.extent(0); ++vector) {
      Operation::poll();
      const Field values = Field::of(in.selected(0, vector));
      if (design_.is_single)
        kernels_of(context).find_gain(context, {values}, counts_[source], gain_);
      from.fill(context, values, gain_);
      from.fft->run(context, from.plane, from.columns(), work_);
      if (!is_line_) {
        copy(context, columns(from, to.rows()).transposed(), columns(to, from.rows()));
        to.fft->run(context, to.plane, from.rows(), work_);
      }
      to.drain(context, Field::of(out.selected(0, vector)), gain_);
    }
  }

 private:
  Design design_;
  bool is_line_, is_gpu_;
  std::array<Index, 2> counts_;
  std::array<Shore, 2> shores_;  // The positions, and the directions.
  std::byte* work_ = nullptr;
  Gain gain_;
};

}  // namespace

Offer offer_nufft(const Problem& problem, const Fits& fits) {
  if (problem.dims() == 3) return offer_layers(problem, fits, offer_nufft);
  Offer smallest;
  for (const Design& design : design_nufft(problem, smallest.refusal)) {
    auto method = std::make_unique<Nufft>(problem, design);
    if (fits(method->bytes())) return {std::move(method), {}};
    if (!smallest.method || method->bytes() < smallest.method->bytes()) {
      smallest.method = std::move(method);
    }
  }
  return smallest;
}

}  // namespace diatile::detail::fourier
