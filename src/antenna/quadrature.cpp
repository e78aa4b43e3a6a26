#include <algorithm>
#include <limits>
#include <numeric>

#include "antenna/radiated.hpp"
#include "antenna/rings.hpp"

namespace diatile::detail::antenna {
namespace {

using Kind = ElementShape::Kind;

// One pass. The element adds `extra` to the degree of the array factor's power.
class SphereRule {
 public:
  SphereRule(const Model& model, const Vector3& axis, int pass)
      : axis_(axis),
        profile_(model.aperture, axis),
        is_mirrored_(model.mirrors_along(axis)),
        halves_(is_mirrored_ || model.faces(axis) ? 1 : 2) {
    const ElementShape& shape = model.shape();
    if (shape.kind == Kind::dipole) {
      extra_down_ = extra_round_ = 24;
    } else if (shape.kind == Kind::cosine && model.faces(axis)) {
      extra_down_ = 8 + 12 * std::sqrt(shape.exponent);
    } else if (shape.kind != Kind::isotropic) {
      // An edge or a table has detail at every degree, so only a finer pass shows the error.
      const double own = std::max(48.0, 2 * pi * model.radiator->detail);
      extra_down_ = std::ldexp(own + 0.2 * profile_.diameter, pass);
      extra_round_ = std::ldexp(own + 0.2 * profile_.girth, pass);
      const bool is_smooth =
          shape.kind == Kind::table && (!shape.is_front_only || model.faces(axis));
      least_passes_ = is_smooth ? 2 : 3;
    }
  }

  [[nodiscard]] int least_passes() const { return least_passes_; }

  [[nodiscard]] double count() const {
    constexpr int parts = 32;
    double sum = 0;
    for (int i = 0; i < parts; ++i) {
      const double polar = (i + 0.5) / parts * pi / 2;
      sum += ring_count(polar) * (1 + degree_down(polar) * pi / 2 / panel_phase);
    }
    return halves_ * 64 * sum / parts;
  }

  double mean_power(Field& field, double tolerance) const {
    RingLevels block(field);
    std::vector<Ring> rings;
    std::vector<double> weights;
    Index size = 0;
    double total = 0;
    for (int half = 1; half <= halves_; ++half) {
      const double end = half * pi / 2;
      for (double from = end - pi / 2; from < end;) {
        const double to = panel_end(from, end);
        for (const GaussNode& node : polar_panel(std::exchange(from, to), to)) {
          rings.push_back(Ring::closed(node.at, static_cast<Index>(ring_count(node.at))));
          weights.push_back(node.weight / static_cast<double>(rings.back().count));
          size += rings.back().count;
        }
        if (size < block_directions && (from < end || half < halves_)) continue;
        block.evaluate({axis_, along_x}, rings, tolerance);
        total += weighted_power(block, weights);
        rings.clear();
        weights.clear();
        size = 0;
      }
    }
    return is_mirrored_ ? 2 * total : total;
  }

 private:
  static double weighted_power(const RingLevels& block, const std::vector<double>& weights) {
    std::vector<double> sums(block.runs());
    block.for_each_run([&](Index run, Index first, Index end) {
      for (Index i = first; i < end; ++i) {
        const std::span<const double> levels = block.levels(i);
        sums[run] +=
            weights[i] * std::inner_product(levels.begin(), levels.end(), levels.begin(), 0.0);
      }
    });
    return std::accumulate(sums.begin(), sums.end(), 0.0);
  }

  [[nodiscard]] double degree_down(double polar) const {
    return 2 * pi * profile_.down(polar) + extra_down_ + 1;
  }

  [[nodiscard]] double panel_end(double from, double end) const {
    const double longest = std::min(end - from, panel_phase / degree_down(from));
    const double width = panel_phase / std::max({degree_down(from), degree_down(from + longest / 2),
                                                 degree_down(from + longest)});
    // A sliver must not keep the last panel from an element's edge, where its nodes crowd.
    return width >= end - from ? end : from + std::min(width, (end - from) / 2);
  }

  // Bessel's Jₙ(x) is under 1e-10 from this n on.
  [[nodiscard]] double ring_count(double polar) const {
    const double x = 2 * pi * profile_.girth * std::sin(polar);
    return std::ceil(extra_round_ + (x < 1e-9 ? 1 : x + 8 * std::cbrt(x) + 6));
  }

  Vector3 axis_;
  Profile profile_;
  bool is_mirrored_;
  int halves_;
  double extra_down_ = 0, extra_round_ = 0;
  int least_passes_ = 1;
};

class Quadrature final : public PowerMethod {
 public:
  Quadrature(Context& context, const Model& model) : context_(context), model_(model) {
    const Aperture& aperture = model.aperture;
    axis_ = std::ranges::min({model.groups[0].axes.z, aperture.axes[0], aperture.axes[2]}, {},
                             [&](const Vector3& axis) { return likely_count(axis); });
  }

  [[nodiscard]] std::string_view name() const override { return "quadrature"; }
  [[nodiscard]] double pass_seconds() const override {
    if (is_lost_) return std::numeric_limits<double>::infinity();
    return seconds_for(SphereRule(model_, axis_, passes_).count());
  }
  [[nodiscard]] double likely_seconds() const override { return seconds_for(likely_count(axis_)); }

  std::optional<double> pass(Field& field) override {
    const SphereRule rule(model_, axis_, passes_);
    const double power = rule.mean_power(field, tolerance_);
    // Superdirective weights leave a field far below the sum of its terms.
    if (tolerance_ > 2e-5 * std::sqrt(power)) {
      is_lost_ = std::exchange(tolerance_, 1e-13) == 1e-13;
      return {};
    }
    const double change = std::fabs(power - std::exchange(power_, power)) / power;
    const double earlier = std::exchange(change_, change);
    ++passes_;
    const bool is_settled =
        rule.least_passes() == 1 || (change < 5e-5 && (rule.least_passes() == 2 || earlier < 4e-4));
    return is_settled ? std::optional(power) : std::nullopt;
  }

 private:
  [[nodiscard]] double likely_count(const Vector3& axis) const {
    double sum = 0;
    for (int pass = 0; pass < SphereRule(model_, axis, 0).least_passes(); ++pass) {
      sum += SphereRule(model_, axis, pass).count();
    }
    return sum;
  }
  [[nodiscard]] double seconds_for(double count) const {
    return level_seconds(context_, model_, count, {}, tolerance_);
  }

  Context& context_;
  const Model& model_;
  Vector3 axis_{};
  double tolerance_ = 2e-9;
  int passes_ = 0;
  double power_ = 0, change_ = 1;
  bool is_lost_ = false;
};

}  // namespace

std::array<GaussNode, 64> polar_panel(double from, double to) {
  static const std::array<GaussNode, 64> standard = [] {
    std::array<GaussNode, 64> nodes{};
    constexpr int n = nodes.size();
    for (int i = 0; i < n; ++i) {
      double x = -std::cos(pi * (i + 0.75) / (n + 0.5));
      double slope = 0;
      for (int step = 0; step < 5; ++step) {
        double lower = 1;
        double value = x;
        for (int k = 2; k <= n; ++k) {
          lower = std::exchange(value, ((2 * k - 1) * x * value - (k - 1) * lower) / k);
        }
        slope = n * (lower - x * value) / (1 - x * x);
        x -= value / slope;
      }
      nodes[i] = {x, 2 / ((1 - x * x) * slope * slope)};
    }
    return nodes;
  }();
  std::array<GaussNode, 64> nodes = standard;
  for (GaussNode& node : nodes) {
    node.at = (from + to + node.at * (to - from)) / 2;
    node.weight *= (to - from) / 4 * std::sin(node.at);
  }
  return nodes;
}

std::unique_ptr<PowerMethod> make_quadrature(Context& context, const Model& model) {
  return std::make_unique<Quadrature>(context, model);
}

}  // namespace diatile::detail::antenna
