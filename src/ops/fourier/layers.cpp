// Three dimensions as a series of sums in two. A grid is taken slice by slice. For a list,
// exp(2πi·z·t) is interpolated in the height z, so that a nearly planar array needs few layers.
#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "core/backend.hpp"
#include "core/operation.hpp"
#include "ops/fourier/method.hpp"

namespace diatile::detail::fourier {
namespace {

class Layers final : public Method {
 public:
  Layers(const Problem& problem, int axis, Index count)
      : problem_(problem),
        axis_(axis),
        count_(count),
        elements_(problem.positions.points.count),
        directions_(problem.directions.points.count) {}

  void adopt(std::unique_ptr<Method> planar) { planar_ = std::move(planar); }

  [[nodiscard]] FourierMethod kind() const override { return planar_->kind(); }

  [[nodiscard]] Cost cost() const override {
    const Rates& rates = problem_.rates;
    const Cost planar = planar_->cost();
    const auto entries = static_cast<double>(elements_ + (is_sliced() ? 0 : directions_));
    const double passes = 2 * rates.step + rates.in_pass(entries, rates.phasor + 56 * rates.byte);
    return {planar.once, static_cast<double>(count_) * (planar.each + passes)};
  }

  [[nodiscard]] std::string describe() const override {
    return fmt::format("{} {}{} across axis {}, each by {}", count_,
                       is_sliced() ? "slice" : "layer", count_ == 1 ? "" : "s", axis_,
                       planar_->describe());
  }

  bool plan(Context& context) override { return planar_->plan(context); }

  void lay_out(Arena& arena) override {
    at_elements_ = arena.take<Wide>(elements_);
    const bool sums_directions = !is_sliced() && problem_.goes(Way::to_directions);
    total_ = arena.take<Wide>(std::max(sums_directions ? directions_ : 0,
                                       problem_.goes(Way::to_positions) ? elements_ : 0));
    if (!is_sliced()) {
      at_directions_ = arena.take<Wide>(directions_);
      pulls_ = arena.take<double>(elements_);
      nodes_on_device_ = arena.take<Node>(count_);
    }
    if (planar_) planar_->lay_out(arena);
  }

  void prepare(Context& context) override {
    planar_->prepare(context);
    if (is_sliced()) return;
    for (Index k = 0; k < count_; ++k) {
      const Wide z = phasor(static_cast<double>(2 * k + 1) / static_cast<double>(4 * count_));
      nodes_.push_back({z.re, k % 2 == 0 ? z.im : -z.im});
    }
    context.backend().transfer(nodes_.data(), nodes_on_device_, count_ * Index{sizeof(Node)});
    kernels_of(context).each(context, 1, elements_,
                             SumPulls{heights(), nodes_on_device_, count_, pulls_});
  }

  void run(Context& context, Way way, const ConstView& in, const View& out) override {
    for (Index vector = 0; vector < in.extent(0); ++vector) {
      for (Index layer = 0; layer < count_; ++layer) {
        Operation::poll();
        run_layer(context, way, layer, in.sliced(0, vector, vector + 1),
                  out.sliced(0, vector, vector + 1));
      }
    }
  }

 private:
  [[nodiscard]] bool is_sliced() const { return problem_.directions.points.is_grid; }

  [[nodiscard]] Heights heights() const {
    const Survey& survey = problem_.positions.surveys[axis_];
    return {problem_.positions.points.axes[axis_], survey.centre(),
            std::max(survey.reach(), 1e-200)};
  }

  void run_layer(Context& context, Way way, Index layer, const ConstView& in, const View& out) {
    const Device device = context.device();
    const View elements(device, at_elements_, c128, {1, elements_});
    const auto combine = [&]<class Factor>(const ConstView& from, const View& to,
                                           const Wide* earlier, const Factor& factor) {
      kernels_of(context).each(context, 1, from.size(),
                               Combine<Factor>{Field::of(from.selected(0, 0)),
                                               Field::of(to.selected(0, 0)), earlier, factor});
    };
    const auto add_layer = [&](const ConstView& from, const auto& factor) {
      combine(from, layer + 1 == count_ ? out : View(device, total_, c128, from.shape()),
              layer == 0 ? nullptr : total_, factor);
    };
    const Axis& across = problem_.directions.points.axes[axis_];

    if (is_sliced()) {
      const SliceWave wave{problem_.positions.points.axes[axis_], across, layer};
      if (way == Way::to_directions) {
        combine(in, elements, nullptr, wave);
        return planar_->run(context, way, elements, out.selected(1 + axis_, layer));
      }
      planar_->run(context, way, in.selected(1 + axis_, layer), elements);
      return add_layer(elements, wave);
    }

    const View directions(device, at_directions_, c128, {1, directions_});
    const Heights z = heights();
    const double centre = problem_.directions.surveys[axis_].centre();
    const LayerShare share{z, nodes_[layer], pulls_, centre};
    const LayerWave wave{across, centre, z.centre, z.reach * nodes_[layer].at};
    if (way == Way::to_directions) {
      combine(in, elements, nullptr, share);
      planar_->run(context, way, elements, directions);
      return add_layer(directions, wave);
    }
    combine(in, directions, nullptr, wave);
    planar_->run(context, way, directions, elements);
    add_layer(elements, share);
  }

  Problem problem_;
  int axis_;
  Index count_, elements_, directions_;
  std::unique_ptr<Method> planar_;
  std::vector<Node> nodes_;
  Node* nodes_on_device_ = nullptr;
  double* pulls_ = nullptr;
  Wide* at_elements_ = nullptr;
  Wide* at_directions_ = nullptr;
  Wide* total_ = nullptr;
};

constexpr Index most_layers = 4096;

// Chebyshev's points interpolate exp(i·angle·x) on [−1, 1] to within 2·(angle / 2)ᴸ / L!.
Index count_layers(double angle, double error) {
  double excess = std::log(2 / error);
  for (Index count = 1; count <= most_layers; ++count) {
    excess += std::log(angle / static_cast<double>(2 * count));
    if (excess <= 0) return count;
  }
  return 0;
}

}  // namespace

Offer offer_layers(const Problem& problem, const Fits& fits,
                   Offer (*offer_planar)(const Problem&, const Fits&)) {
  const Points& directions = problem.directions.points;
  const auto depth = [&](int axis) {
    if (directions.is_grid) return static_cast<double>(directions.axes[axis].count);
    return two_pi * problem.positions.surveys[axis].reach() *
           problem.directions.surveys[axis].reach();
  };
  const int axis = std::ranges::min({0, 1, 2}, {}, depth);

  Problem planar = problem;
  planar.positions = problem.positions.without(axis);
  planar.directions = problem.directions.without(axis);
  Index count = directions.axes[axis].count;
  if (directions.is_grid) {
    planar.tolerance -= (depth(axis) + 16) * roundoff_f64;
  } else {
    count = count_layers(depth(axis), problem.tolerance / 4);
    if (count == 0) return {nullptr, fmt::format("it would need over {} layers", most_layers)};
    const double lebesgue = 1 + 2 / std::numbers::pi * std::log(count);
    const double rounding = (4 * depth(axis) + 4 * static_cast<double>(count) + 16) * roundoff_f64;
    planar.tolerance = 0.75 * problem.tolerance / lebesgue - rounding;
  }
  // The planar sums take and give c128.
  planar.type = c128;
  planar.vectors = problem.vectors * count;

  auto layers = std::make_unique<Layers>(problem, axis, count);
  const Index own_bytes = layers->bytes();
  Offer offer = offer_planar(planar, [&](Index bytes) { return fits(own_bytes + bytes); });
  if (!offer.method) return offer;
  layers->adopt(std::move(offer.method));
  return {std::move(layers), {}};
}

}  // namespace diatile::detail::fourier
