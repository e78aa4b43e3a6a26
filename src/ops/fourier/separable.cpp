// The separable method: on a grid u × v the sum is A·diag(c)·B, taken a run of elements at a time.
#include <fmt/core.h>

#include <algorithm>

#include "core/operation.hpp"
#include "diatile/adb.hpp"
#include "ops/fourier/method.hpp"

namespace diatile::detail::fourier {
namespace {

// In roundoffs: what generating and weighting a term can cost.
constexpr double term_error = 16;

class Separable final : public Method {
 public:
  Separable(const Problem& problem, bool is_single, Index run)
      : problem_(problem),
        is_single_(is_single),
        elements_(problem.positions.points.count),
        run_(run),
        nu_(problem.directions.points.axes[0].count),
        nv_(problem.directions.points.axes[1].count) {}

  [[nodiscard]] FourierMethod kind() const override { return FourierMethod::separable; }

  [[nodiscard]] Cost cost() const override {
    const Rates& rates = problem_.rates;
    const bool is_back = problem_.way == Way::to_positions;
    const auto runs = static_cast<double>(ceil_div(elements_, run_));
    const auto cells = static_cast<double>(nu_ * nv_);
    const auto phasors = static_cast<double>(elements_) * static_cast<double>(nu_ + nv_);
    const double entry = is_single_ ? 8 : 16;
    const double generating =
        rates.in_pass(phasors, rates.phasor + entry * rates.byte * (is_back ? 3 : 1));
    const bool is_whole = !is_back && is_whole_product(problem_.type);
    const double adding = is_back ? 32 : is_whole ? entry : runs * 56;
    const double terms = cells * static_cast<double>(run_);
    const double reading = phasors / runs * entry * rates.byte;
    const auto seconds = [&](double starts, double multiply_add) {
      return starts * rates.product_start + std::max(terms * multiply_add, reading);
    };
    double product = seconds(1, rates.multiply_add[1]);
    // The faster product in c64 takes longer to start.
    if (is_single_) product = std::min(product, seconds(1.7, rates.multiply_add[0]));
    if (run_ > summation::run_length) product += rates.slabs_start / 2;
    const int passes = is_back ? 4 : 2 - int{is_whole};
    const double each = runs * (product + passes * rates.step) + cells * adding * rates.byte;
    return {0, each + generating / (runs == 1 ? static_cast<double>(problem_.vectors) : 1)};
  }

  [[nodiscard]] std::string describe() const override {
    return fmt::format("products in {} of {} elements at a time", is_single_ ? "c64" : "c128",
                       run_);
  }

  void lay_out(Arena& arena) override {
    const bool goes_back = problem_.goes(Way::to_positions);
    const Index entry = is_single_ && !goes_back ? c64.size : c128.size;
    operands_ = arena.take<std::byte>((nu_ + nv_ + 1) * pitch() * entry);
    cells_ = arena.take<std::byte>(nu_ * nv_ * entry);
    if (run_ < elements_ && problem_.goes(Way::to_directions)) total_ = arena.take<Wide>(nu_ * nv_);
    if (goes_back) halfway_ = arena.take<Wide>(run_ * (nu_ + 1));
  }

  void run(Context& context, Way way, const ConstView& in, const View& out) override {
    for (Index vector = 0; vector < in.extent(0); ++vector) {
      const bool has_phasors = vector > 0 && run_ == elements_;
      if (way == Way::to_directions) {
        run_out(context, in.selected(0, vector), out.selected(0, vector), has_phasors);
      } else {
        run_back(context, in.selected(0, vector), out.selected(0, vector), has_phasors);
      }
    }
  }

 private:
  [[nodiscard]] Index pitch() const { return round_up(run_, 16); }
  [[nodiscard]] bool is_whole_product(DType out) const {
    return run_ == elements_ && out == (is_single_ ? c64 : c128);
  }

  // Makes rows [first_row, end_row) of Operands, and gives all of them.
  View generate(Context& context, bool is_single, const Field& weights, Index first,
                Index first_row, Index end_row) const {
    Operation::poll();
    const Plane plane{operands_, is_single, nu_ + nv_ + 1, std::min(run_, elements_ - first),
                      pitch()};
    const auto& axes = problem_.directions.points.axes;
    kernels_of(context).each(
        context, end_row - first_row, plane.columns,
        Operands{plane, problem_.positions.points, axes[0], axes[1], weights, first_row, first});
    return plane.view(context.device());
  }

  void run_out(Context& context, const ConstView& weights, const View& out,
               bool has_phasors) const {
    const Index last = nu_ + nv_;
    const View cells(context.device(), cells_, is_single_ ? c64 : c128, {nu_, nv_});
    const bool is_whole = is_whole_product(out.dtype()) && !out.is_conjugated();
    for (Index first = 0; first < elements_; first += run_) {
      const View rows = generate(context, is_single_, Field::of(weights), first,
                                 has_phasors ? last : 0, last + 1);
      adb(context, rows.sliced(0, 0, nu_), rows.selected(0, last),
          rows.sliced(0, nu_, last).transposed(), is_whole ? out : cells);
      if (is_whole) return;
      const View to =
          first + run_ >= elements_ ? out : View(context.device(), total_, c128, {nu_, nv_});
      kernels_of(context).each(
          context, 1, nu_ * nv_,
          Combine<Unchanged>{Field::of(cells), Field::of(to), first == 0 ? nullptr : total_});
    }
  }

  void run_back(Context& context, const ConstView& values, const View& out,
                bool has_phasors) const {
    const Kernels& kernels = kernels_of(context);
    const Device device = context.device();
    const View cells(device, cells_, c128, {nu_, nv_});
    kernels.each(context, 1, nu_ * nv_, Combine<Unchanged>{Field::of(values), Field::of(cells)});
    for (Index first = 0; first < elements_; first += run_) {
      const View rows = generate(context, false, {}, first, 0, has_phasors ? 0 : nu_ + nv_);
      const Index count = rows.extent(1);
      // The sum along v for each element and u, and then a dot product for each element.
      adb(context, rows.sliced(0, nu_, nu_ + nv_).transposed(), std::nullopt, cells.transposed(),
          View(device, halfway_, c128, {count, nu_}));
      Wide* const sums = halfway_ + run_ * nu_;
      adb(context, View(device, halfway_, c128, {count, 1, nu_}), std::nullopt,
          View(device, operands_, c128, {count, nu_, 1}, {1, pitch(), 1}),
          View(device, sums, c128, {count, 1, 1}));
      kernels.each(context, 1, count,
                   Combine<Unchanged>{Field::of(View(device, sums, c128, {count})),
                                      Field::of(out.sliced(0, first, first + count))});
    }
  }

  Problem problem_;
  bool is_single_;
  Index elements_, run_, nu_, nv_;
  std::byte* operands_ = nullptr;
  std::byte* cells_ = nullptr;
  Wide* total_ = nullptr;
  Wide* halfway_ = nullptr;
};

// A product may lose a roundoff to each term of a run, and the total one to each run. 0 if too
// many.
Index longest_run(const Problem& problem, bool is_single, Index most) {
  const Index elements = problem.positions.points.count;
  if (!problem.goes(Way::to_directions)) return even_piece(elements, most, 1);
  const double roundoff = is_single ? roundoff_f32 : roundoff_f64;
  const double terms = problem.tolerance / roundoff - term_error;
  for (const double share : {0.9, 0.5}) {
    if (share * terms < 1) break;
    const Index run = even_piece(
        elements, static_cast<Index>(std::min(share * terms, static_cast<double>(most))), 1);
    const auto runs = static_cast<double>(ceil_div(elements, run));
    if (static_cast<double>(run) + runs * roundoff_f64 / roundoff <= terms) return run;
  }
  return 0;
}

}  // namespace

Offer offer_separable(const Problem& problem, const Fits& fits) {
  const Points& grid = problem.directions.points;
  if (!grid.is_grid || grid.dims == 1) {
    return {nullptr, "it needs a grid of directions with 2 or 3 axes"};
  }
  if (grid.dims == 3) return offer_layers(problem, fits, offer_separable);

  const Index sides = grid.axes[0].count + grid.axes[1].count;
  const bool can_go_back =
      (static_cast<double>(sides) + 2 * term_error) * roundoff_f64 <= problem.tolerance;
  Offer best{nullptr, "its sums are too long for so small a tolerance"};
  if (problem.goes(Way::to_positions) && !can_go_back) return best;

  const Index operand_bytes = problem.rates.is_gpu ? 128 * mib : 32 * mib;
  for (Index most = std::max<Index>(operand_bytes / (sides * c128.size), 256); most >= 16;
       most /= 4) {
    std::unique_ptr<Method> fastest;
    for (const bool is_single : {false, true}) {
      // Results in c128 may be past the range of f32.
      if (is_single && (problem.type != c64 || !problem.goes(Way::to_directions))) continue;
      const Index run = longest_run(problem, is_single, most);
      if (run == 0) continue;
      auto next = std::make_unique<Separable>(problem, is_single, run);
      if (!fastest || next->cost().each < fastest->cost().each) fastest = std::move(next);
    }
    if (!fastest) break;
    best.method = std::move(fastest);
    if (fits(best.method->bytes())) break;
  }
  return best;
}

}  // namespace diatile::detail::fourier
