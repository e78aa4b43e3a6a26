// The non-uniform FFT: values go onto one side's plane, through row FFTs along each axis with
// transpositions between, and off the other side's plane.
#include <fmt/core.h>

#include <algorithm>

#include "core/operation.hpp"
#include "diatile/copy.hpp"
#include "ops/fourier/nufft/design.hpp"

namespace diatile::detail::fourier {
namespace {

// Rows a power of two apart would share a few of a CPU's cache sets.
Plane plane_for(const Problem& problem, const Design& design, Index rows, Index length) {
  return {nullptr, design.is_single, rows, length, problem.rates.is_gpu ? length : length + 8};
}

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
    plane = plane_for(problem, design, side_.all_rows(), side_.columns.length);
    sorted_.count = points_.count;
    sorted_.layer_rows = rows().count;
    sorted_.bin_rows = static_cast<int>(ceil_div(plane.rows, bin_side));
    sorted_.bin_columns = columns().count / bin_side;
    sorted_.first_column = corrections_.first_column = columns().first;
    sorted_.is_line = problem.dims() == 1;
  }

  [[nodiscard]] Span layers() const { return side_.layers.span; }
  [[nodiscard]] Span rows() const { return side_.rows.span; }
  [[nodiscard]] Span columns() const { return side_.columns.span; }

  void lay_out(Arena& arena) {
    if (has_corrections()) {
      corrections_.rows = arena.take<Wide>(plane.rows);
      corrections_.columns = arena.take<Wide>(columns().count);
    }
    if (is_lattice()) return;
    sorted_.keys = arena.take<std::uint32_t>(sorted_.count);
    sorted_.order = arena.take<std::uint32_t>(sorted_.count);
    placed_ = arena.take<std::byte>(placed_bytes());
    const bool has_layers = points_.dims == 3;
    if (has_layers) sorted_.depths = arena.take<double>(sorted_.count);
    if (has_layers || (is_gpu_ && is_source_)) sorted_.values = arena.take<Wide>(sorted_.count);
    if (!is_source_) return;
    sorted_.starts = arena.take<std::uint32_t>(sorted_.bins() + 1);
    sorted_.patches = arena.take<Wide>(sorted_.count / chunk_points * patch_cells);
  }

  void prepare(Context& context) {
    const Kernels& kernels = kernels_of(context);
    const Frame& frame = side_;
    if (has_corrections()) {
      kernels.each(context, 2, std::max<Index>(plane.rows, columns().count),
                   MakeCorrections{corrections_, frame, other_->spectrum,
                                   is_lattice() ? points_ : Points{}});
    }
    if (is_lattice()) return;
    Arena placed(placed_);
    sorted_.offsets = placed.take<Sorted::Offsets>(sorted_.count);
    sorted_.factors = placed.take<Wide>(sorted_.count);
    const Placing placing{points_, frame, sorted_};

    // Sorting uses the memory that the offsets and factors will have.
    Arena unsorted(placed_);
    const MakeKeys made{placing, unsorted.take<std::uint32_t>(sorted_.count),
                        unsorted.take<std::uint32_t>(sorted_.count)};
    kernels.each(context, 1, sorted_.count, made);
    kernels.sort(context, made, placed_ + unsorted.bytes(), placed_bytes() - unsorted.bytes());

    kernels.each(context, 1, sorted_.count,
                 PlacePoints{placing, holds_positions_ ? Spectrum{} : other_->spectrum});
    if (is_source_) kernels.each(context, 1, sorted_.bins() + 1, FindStarts{sorted_});
  }

  void fill(Context& context, const Field& field, Gain gain) const {
    if (is_lattice()) return move_lattice<true>(context, field, gain);
    grid(context, &Kernels::spread, field, gain);
    if (has_corrections()) each_cell(context, CorrectCells{plane, corrections_});
  }

  void drain(Context& context, const Field& field, Gain gain) const {
    if (is_lattice()) return move_lattice<false>(context, field, gain);
    if (has_corrections()) each_cell(context, CorrectCells{plane, corrections_});
    grid(context, &Kernels::interpolate, field, gain);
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
    kernels_of(context).each(context, plane.rows, columns().count, pass);
  }

  void grid(Context& context, decltype(&Kernels::spread) kernel, const Field& field,
            Gain gain) const {
    const Taps& taps = side_.window->taps();
    (kernels_of(context).*kernel)(context, {sorted_, plane, field, gain, side_.layers.width}, taps);
  }

  template <bool ToPlane>
  void move_lattice(Context& context, const Field& field, Gain gain) const {
    each_cell(context, MoveLattice<ToPlane>{plane, corrections_, field, points_.dims, gain});
  }

  Side side_;
  const Window* other_;
  Points points_;
  bool holds_positions_, is_source_, is_gpu_;
  Sorted sorted_;
  Corrections corrections_;
  std::byte* placed_ = nullptr;
};

// Cells of a plane as an array of three axes. Steps count rows, and a step of 0 is along the row.
View cells_of(Device device, const Plane& plane, int first_column, const Extents& shape,
              Extents steps) {
  for (int k = 0; k < steps.size(); ++k) steps[k] = steps[k] == 0 ? 1 : steps[k] * plane.pitch;
  return {device, plane.data + Index{first_column} * plane.type().size, plane.type(), shape, steps};
}

class Nufft final : public Method {
 public:
  Nufft(const Problem& problem, const Design& design)
      : design_(design),
        dims_(problem.dims()),
        is_gpu_(problem.rates.is_gpu),
        counts_{problem.positions.points.count, problem.directions.points.count},
        shores_{Shore(problem, design, Way::to_directions),
                Shore(problem, design, Way::to_positions)},
        middle_(plane_for(problem, design, dims_ == 3 ? middle_rows(design) : 0,
                          design.positions.rows.length)) {}

  [[nodiscard]] FourierMethod kind() const override { return FourierMethod::nufft; }
  [[nodiscard]] Cost cost() const override { return design_.cost; }

  [[nodiscard]] std::string describe() const override {
    const Window* second = design_.directions.window;
    std::string grid = std::to_string(design_.positions.columns.length);
    if (dims_ > 1) grid += fmt::format("×{}", design_.positions.rows.length);
    if (dims_ > 2) grid += fmt::format("×{}", design_.positions.layers.length);
    return fmt::format("type {} in {} on {} cells, with windows of {}{}",
                       second == nullptr ? "1 and 2" : "3", design_.is_single ? "c64" : "c128",
                       grid, design_.positions.window->width,
                       second == nullptr ? "" : fmt::format(" and {}", second->width));
  }

  bool plan(Context& context) override {
    for (Shore& shore : shores_) shore.fft = kernels_of(context).plan_fft(context, shore.plane);
    if (dims_ == 3) middle_fft_ = kernels_of(context).plan_fft(context, middle_);
    return shores_[0].fft != nullptr;
  }

  void lay_out(Arena& arena) override {
    Index work = 0;
    const auto add = [&](Plane& plane, const RowFft* fft) {
      plane.data = arena.take<std::byte>(plane.bytes());
      // Before it has planned, cuFFT is taken to want a second plane for long rows.
      const Index guess = is_gpu_ && plane.columns > 4096 ? plane.bytes() : 0;
      work = std::max(work, fft != nullptr ? fft->work_bytes() : guess);
    };
    add(shores_[0].plane, shores_[0].fft.get());
    shores_[1].plane.data = shores_[0].plane.data;
    if (dims_ > 1) add(shores_[1].plane, shores_[1].fft.get());
    if (dims_ > 2) add(middle_, middle_fft_.get());
    for (Shore& shore : shores_) shore.lay_out(arena);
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
    for (Index vector = 0; vector < in.extent(0); ++vector) {
      Operation::poll();
      const Field values = Field::of(in.selected(0, vector));
      if (design_.is_single)
        kernels_of(context).find_gain(context, {values}, counts_[source], gain_);
      from.fill(context, values, gain_);
      from.fft->run(context, from.plane, from.columns(), work_);
      if (dims_ == 2) cross_plane(context, from, to);
      if (dims_ == 3) cross_volume(context, from, to);
      to.drain(context, Field::of(out.selected(0, vector)), gain_);
    }
  }

 private:
  void cross_plane(Context& context, const Shore& from, const Shore& to) const {
    const Device device = context.device();
    const Extents shape{from.rows().count, to.rows().count};
    copy(context, cells_of(device, from.plane, to.rows().first, shape, {1, 0}),
         cells_of(device, to.plane, from.rows().first, shape, {0, 1}));
    to.fft->run(context, to.plane, from.rows(), work_);
  }

  // The middle plane has a row for each of to's layers and, within that, each of from's.
  void cross_volume(Context& context, const Shore& from, const Shore& to) const {
    const Device device = context.device();
    const Index near = from.layers().count;
    const Index far = to.layers().count;
    const Extents leaving{near, from.rows().count, far};
    copy(context,
         cells_of(device, from.plane, to.layers().first, leaving, {from.rows().count, 1, 0}),
         cells_of(device, middle_, from.rows().first, leaving, {1, 0, near}));
    middle_fft_->run(context, middle_, from.rows(), work_);
    const Extents arriving{far, near, to.rows().count};
    copy(context, cells_of(device, middle_, to.rows().first, arriving, {near, 1, 0}),
         cells_of(device, to.plane, from.layers().first, arriving, {to.rows().count, 0, 1}));
    to.fft->run(context, to.plane, from.layers(), work_);
  }

  Design design_;
  int dims_;
  bool is_gpu_;
  std::array<Index, 2> counts_;
  std::array<Shore, 2> shores_;  // The positions, and the directions.
  Plane middle_;
  std::unique_ptr<RowFft> middle_fft_;
  std::byte* work_ = nullptr;
  Gain gain_;
};

}  // namespace

Offer offer_one_fft(const Problem& problem, const Fits& fits) {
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

Offer offer_nufft(const Problem& problem, const Fits& fits) {
  Offer whole = offer_one_fft(problem, fits);
  if (problem.dims() < 3) return whole;
  Offer layered = offer_layers(problem, fits, offer_one_fft);
  if (!whole.method || !layered.method)
    return layered.method ? std::move(layered) : std::move(whole);
  const auto rank = [&](Method& method) {
    const Index bytes = method.bytes();
    return std::pair{fits(bytes) ? 0 : bytes, problem.seconds(method.cost())};
  };
  return rank(*whole.method) < rank(*layered.method) ? std::move(whole) : std::move(layered);
}

}  // namespace diatile::detail::fourier
