#include "ops/lstsq/sweeps.hpp"

#include "cpu/threads.hpp"
#include "diatile/adb.hpp"
#include "diatile/copy.hpp"
#include "diatile/gram.hpp"
#include "ops/streaming/operations.hpp"

namespace diatile::detail::lstsq {

Sweeps::Sweeps(const Runner& runner, const Model& model, Index width, bool has_responses)
    : runner_(runner), model_(model) {
  const Index unknowns = model.unknowns();
  const bool model_has_low = model.x_low.data != nullptr || model.powers > 1;
  const Index row_bytes = model.parts * f64.size * ((1 + model_has_low) * unknowns + 4 * width + 1);
  // A chunk that is not taller than it is wide would spend its time on adding to the Gram matrix.
  const Index most_rows =
      std::max(runner.plan.chunk_bytes / row_bytes, std::min<Index>(model.coefficients, 4096));
  chunk_rows_ = even_piece(std::max<Index>(runner.rows.in_a_slab(), 1), most_rows, row_step);
  // Columns that are a power of two apart would all fall on the same sets of a cache.
  const Index pitch = model.parts * chunk_rows_ + 8;

  const auto lay_out = [&](Arena& arena) {
    const auto planes = [&](Index count, bool has_low) -> Planes {
      return {arena.take<double>(count * pitch),
              has_low ? arena.take<double>(count * pitch) : nullptr, count, pitch};
    };
    columns_ = planes(unknowns, model_has_low);
    responses_ = planes(has_responses ? width : 0, model.y_low.data != nullptr);
    weights_ = planes(model.weights.columns, false);
    residuals_ = planes(width, true);
    scales_ = arena.take<double>(std::ssize(model.scales));
    coefficients_ = arena.take<Precise>(unknowns * width);
    gradients_ =
        tally_for(Dots::Pairs::all, columns_, has_responses ? residuals_ : Planes{}, arena);
    squares_ = tally_for(Dots::Pairs::diagonal, residuals_, residuals_, arena);
  };
  // ldl takes the recycled memory between sweeps, and gram the workspace during them.
  memory_ =
      laid_out([&](Index bytes) { return runner.context.backend().allocate(bytes); }, lay_out);
  runner.upload(model.scales, scales_);
}

Sweeps::Tally Sweeps::tally_for(Dots::Pairs which, const Planes& left, const Planes& right,
                                Arena& arena) const {
  constexpr Index enough_items = 1 << 16;
  Dots dots{which, left, right, weights_.columns > 0 ? weights_.high : nullptr, 0, 0, nullptr};
  const Index rows = model_.parts * chunk_rows_;
  const Index most_slabs = ceil_div(enough_items, std::max<Index>(dots.pairs(), 1));
  dots.slab_rows = round_up(std::max(runner_.plan.slab_rows, rows / most_slabs), row_step);
  const Index slabs = ceil_div(rows, dots.slab_rows);
  dots.sums = arena.take<Precise>(slabs * dots.pairs());
  return {dots, {dots.sums, slabs, dots.pairs(), arena.take<Precise>(dots.pairs())}};
}

void Sweeps::clear(const Tally& tally) const {
  const Index bytes = tally.total.slabs * tally.total.count * Index{sizeof(Precise)};
  if (bytes > 0) runner_.context.backend().fill_bytes(tally.dots.sums, bytes, 0);
}

void Sweeps::add(Tally tally, Index rows) const {
  tally.dots.rows = rows;
  runner_.run(tally.dots);
}

void Sweeps::fill(const Sources& slab, Index first_row, Index rows) const {
  const Model& m = model_;
  const auto expand = [&](Expand::Role role, const Source& source, const Source& low,
                          const double* scales, const Planes& out) {
    if (out.columns == 0) return;
    const bool is_model = role == Expand::Role::model;
    runner_.run(Expand{role, source, low, slab.weights, scales, m.parts == 2,
                       is_model && m.has_ones, is_model ? m.powers : 1, first_row, rows, out});
  };
  expand(Expand::Role::model, slab.x, slab.x_low, scales_, columns_);
  expand(Expand::Role::response, slab.y, slab.y_low, scales_ + m.x.columns, responses_);
  expand(Expand::Role::weights, slab.weights, {}, scales_ + m.x.columns + m.y.columns, weights_);
}

void Sweeps::for_each_chunk(const std::function<void(Index)>& use) {
  runner_.rows.for_each_slab([&](const Problem& problem, Index offset) {
    const Sources slab(problem);
    for (Index first = 0; first < slab.x.rows; first += chunk_rows_) {
      cpu::checkpoint();
      const Index rows = round_up(std::min(chunk_rows_, slab.x.rows - first), row_step);
      if (std::exchange(first_row_held_, offset + first) != offset + first) fill(slab, first, rows);
      use(model_.parts * rows);
    }
  });
}

Vectors Sweeps::sum_of(const Tally& tally) {
  clear(tally);
  for_each_chunk([&](Index rows) { add(tally, rows); });
  return runner_.merged(runner_.totals(tally.total));
}

void Sweeps::rounded_products(const View& matrix, const View& right_sides) {
  Context& context = runner_.context;
  double kept = 0;
  for_each_chunk([&](Index rows) {
    const auto view_of = [&](const Planes& planes) {
      return matrix_view(context.device(), planes.high, rows, planes.columns, Order::column_major,
                         planes.pitch);
    };
    std::optional<ConstView> weights;
    if (weights_.columns > 0) weights = vector_view(context.device(), weights_.high, rows);
    gram(context, view_of(columns_), weights, matrix, {.beta = kept});
    adb(context, view_of(columns_).transposed(), weights, view_of(responses_),
        right_sides.transposed(), {.beta = kept});
    kept = 1;
  });
  if (runner_.team == nullptr) return;
  for (const View& sum : {matrix, right_sides}) {
    if (kept == 0) context.backend().fill_bytes(sum.data(), sum.size() * f64.size, 0);
    Array own = copy_to(context, sum, Device::cpu());
    streaming::add_over(*runner_.team, own);
    copy(context, own, sum);
  }
}

Vectors Sweeps::precise_gram() {
  Tally tally{};
  const auto memory = scratch(runner_.context, [&](Arena& arena) {
    tally = tally_for(Dots::Pairs::triangle, columns_, columns_, arena);
  });
  return sum_of(tally);
}

Vectors Sweeps::overlaps() {
  Tally tally = gradients_;
  tally.dots.which = Dots::Pairs::sizes;
  tally.dots.right = responses_;
  return sum_of(tally);
}

Sweeps::Misfit Sweeps::misfit(const Vectors& coefficients) {
  runner_.upload(coefficients, coefficients_);
  clear(gradients_);
  clear(squares_);
  for_each_chunk([&](Index rows) {
    runner_.run(Residuals{columns_, responses_, coefficients_, rows, residuals_});
    add(gradients_, rows);
    add(squares_, rows);
  });
  return {runner_.merged(runner_.totals(gradients_.total)),
          runner_.merged(runner_.totals(squares_.total))};
}

}  // namespace diatile::detail::lstsq
