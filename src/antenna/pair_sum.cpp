// The power is Σₘₙ cₘ·conj(cₙ)·K(rₘ − rₙ). With pₗ the part of degree l of an element's power,
// K(r) = Σₗ iˡ·jₗ(2π|r|)·pₗ(r/|r|), which for an isotropic element is one sinc.
#include <algorithm>
#include <limits>

#include "antenna/radiated.hpp"
#include "antenna/rings.hpp"
#include "core/operation.hpp"
#include "cpu/threads.hpp"

namespace diatile::detail::antenna {
namespace {

// jₗ(2π·distance) for each l: upward while that is stable, and from ratios past it.
void spherical_bessels(double distance, std::span<double> j) {
  const double x = 2 * pi * distance;
  const int last = static_cast<int>(j.size()) - 1;
  const int stable = static_cast<int>(std::min<double>(last, x));
  const Wide wave = fourier::phasor(distance);
  const double inverse = 1 / x;
  j[0] = x == 0 ? 1 : wave.im * inverse;
  for (int l = 1; l <= stable; ++l) {
    j[l] = (2 * l - 1) * inverse * j[l - 1] - (l == 1 ? wave.re * inverse : j[l - 2]);
  }
  if (stable == last) return;
  double ratio = 0;
  for (int l = last + 20 + last / 8; l > stable; --l) {
    ratio = x / (2 * l + 1 - x * ratio);
    if (l <= last) j[l] = ratio;
  }
  for (int l = stable + 1; l <= last; ++l) j[l] *= j[l - 1];
}

// An element's power in spherical harmonics whose mean square is 1.
class Harmonics {
 public:
  static int orders_of(const ElementShape& shape, int most_degree) {
    return shape.kind == ElementShape::Kind::table ? most_degree + 1 : 1;
  }
  static int panels_of(const Radiator& radiator, int most_degree) {
    return 1 + static_cast<int>((most_degree + 8 * pi * radiator.detail) * pi / 2 / panel_phase);
  }
  static int azimuths_of(const ElementShape& shape, int most_degree) {
    if (shape.kind != ElementShape::Kind::table) return 1;
    return std::max(4 * most_degree, std::min(4 * shape.mesh.phi_count, 2048));
  }

  Harmonics(const Radiator& radiator, int most_degree)
      : degrees_(most_degree + 1),
        orders_(orders_of(radiator.shape, most_degree)),
        poles_(radiator.shape.axis, along_x),
        factors_(static_cast<std::size_t>(orders_) * degrees_),
        coefficients_(factors_.size()) {
    for (int m = 0; m < orders_; ++m) {
      factors_[m * degrees_ + m] = {m == 0 ? 1 : std::sqrt(1 + 0.5 / m), 0};
      for (int l = m + 1; l < degrees_; ++l) {
        const double rise = std::sqrt((4.0 * l * l - 1) / (l * l - m * m));
        factors_[m * degrees_ + l] = {rise, rise / factors_[m * degrees_ + l - 1][0]};
      }
    }
    const int panels = panels_of(radiator, most_degree);
    for (int panel = 0; panel < 2 * panels; ++panel) {
      cpu::checkpoint();
      for (const GaussNode& node :
           polar_panel(panel * pi / 2 / panels, (panel + 1) * pi / 2 / panels)) {
        add_ring(radiator.shape, node);
      }
    }
  }

  [[nodiscard]] double mean() const { return coefficients_[0].re; }

  // pₗ in a direction of the element's own axes.
  void parts(const Vector3& s, std::span<double> out) const {
    std::ranges::fill(out, 0);
    const Wide level{dot(s, poles_.start), dot(s, poles_.side)};
    for_each(dot(s, poles_.axis), level, [&](int l, int m, Wide harmonic) {
      out[l] += (m == 0 ? 1 : 2) * (coefficients_[m * degrees_ + l] * harmonic).re;
    });
  }

 private:
  // `level` is sin θ·exp(iφ).
  template <class Visit>
  void for_each(double cosine, Wide level, const Visit& visit) const {
    Wide sectoral{1, 0};
    for (int m = 0; m < orders_; ++m, sectoral = sectoral * level) {
      sectoral = sectoral * factors_[m * degrees_ + m][0];
      double lower = 0;
      double value = 1;
      visit(m, m, sectoral);
      for (int l = m + 1; l < degrees_; ++l) {
        const auto [rise, fall] = factors_[m * degrees_ + l];
        lower = std::exchange(value, rise * cosine * value - fall * lower);
        visit(l, m, sectoral * value);
      }
    }
  }

  void add_ring(const ElementShape& shape, const GaussNode& node) {
    const int count = azimuths_of(shape, degrees_ - 1);
    std::vector<Wide> spectrum(orders_);
    for (int k = 0; k < count; ++k) {
      const Wide back = fourier::phasor(-1.0 * k / count);
      Wide term{shape(poles_.at(node.at, 2 * pi * k / count)).power() * node.weight / count, 0};
      for (int m = 0; m < orders_; ++m, term = term * back) spectrum[m] = spectrum[m] + term;
    }
    for_each(std::cos(node.at), {std::sin(node.at), 0}, [&](int l, int m, Wide harmonic) {
      Wide& coefficient = coefficients_[m * degrees_ + l];
      coefficient = coefficient + spectrum[m] * harmonic.re;
    });
  }

  int degrees_, orders_;
  Poles poles_;
  std::vector<std::array<double, 2>> factors_;  // Of the recurrence in l.
  std::vector<Wide> coefficients_;
};

// The power in the lower half of the degrees, and in each quarter above.
using PowerByDegree = std::array<double, 3>;

PowerByDegree pairs_of(const Model& model, const Harmonics& harmonics, int most_degree, Index m) {
  std::vector<double> bessels(most_degree + 1);
  std::vector<double> parts(most_degree + 1, harmonics.mean());
  PowerByDegree sums{std::norm(model.shares[m]) * harmonics.mean()};
  const Wide twice{2 * model.shares[m].real(), 2 * model.shares[m].imag()};
  for (Index n = 0; n < m; ++n) {
    const Vector3 r = model.offsets[m] - model.offsets[n];
    const double distance = length(r);
    spherical_bessels(distance, bessels);
    if (most_degree > 0) {
      harmonics.parts(distance > 0 ? model.groups[0].axes.to_own(1 / distance * r) : along_z,
                      parts);
    }
    Wide product = twice * Wide{model.shares[n].real(), -model.shares[n].imag()};
    for (int l = 0; l <= most_degree; ++l, product = {-product.im, product.re}) {
      const int band = 2 * l <= most_degree ? 0 : 4 * l <= 3 * most_degree ? 1 : 2;
      sums[band] += product.re * bessels[l] * parts[l];
    }
  }
  return sums;
}

double isotropic_power_on_gpu(Context& context, const Model& model) {
  Staged<Vector3> offsets(context);
  Staged<std::complex<double>> shares(context);
  std::vector<std::complex<double>> sums(model.shares.size());
  Staged<std::complex<double>>(context).receive(sums, [&](auto out) {
    sum_isotropic_pairs(context, offsets.send(model.offsets), shares.send(model.shares), out);
  });
  double power = 0;
  for (std::size_t m = 0; m < sums.size(); ++m)
    power += (std::conj(model.shares[m]) * sums[m]).real();
  return power;
}

class PairSum final : public PowerMethod {
 public:
  PairSum(Context& context, const Model& model)
      : context_(context), model_(model), most_degree_(model.is_isotropic() ? 0 : 32) {
    // Such an element's own power must fit well below the last degree.
    while (model.shape().kind == ElementShape::Kind::cosine &&
           most_degree_ < 8 * model.radiator->detail) {
      most_degree_ *= 2;
    }
  }

  [[nodiscard]] std::string_view name() const override { return "pair sum"; }

  [[nodiscard]] double pass_seconds() const override {
    const ElementShape& shape = model_.shape();
    const double orders = Harmonics::orders_of(shape, most_degree_);
    if (is_lost_ || model_.is_conformal() || most_degree_ > (orders > 1 ? 256 : 8192)) {
      return std::numeric_limits<double>::infinity();
    }
    const double pairs = std::pow(static_cast<double>(model_.offsets.size()), 2) / 2;
    if (runs_on_gpu()) return 1e-4 + pairs * 1e-9 / context_.backend().processors();
    const double samples = 128.0 * Harmonics::panels_of(*model_.radiator, most_degree_) *
                           Harmonics::azimuths_of(shape, most_degree_);
    return samples * (200 + 3 * orders) * 1e-9 +
           pairs * (45 + most_degree_ * (8 + 1.5 * orders)) * 1e-9 / context_.threads();
  }

  [[nodiscard]] double likely_seconds() const override {
    return pass_seconds() * (model_.shape().is_front_only ? 3 : 1);
  }

  std::optional<double> pass(Field& /*field*/) override {
    const auto [low, third, fourth] =
        runs_on_gpu() ? PowerByDegree{isotropic_power_on_gpu(context_, model_)} : sum_on_host();
    const double power = low + third + fourth;
    // The terms add up to at most 1, and each has its rounding.
    is_lost_ = power < 1e-10;
    if (!is_lost_ && std::fabs(third) + std::fabs(fourth) < 5e-5 * power) return power;
    most_degree_ *= 2;
    return {};
  }

 private:
  [[nodiscard]] bool runs_on_gpu() const {
    return model_.is_isotropic() && context_.device().is_cuda();
  }

  [[nodiscard]] PowerByDegree sum_on_host() const {
    const Harmonics harmonics(*model_.radiator, most_degree_);
    std::vector<PowerByDegree> rows(model_.offsets.size());
    cpu::parallel_for(context_.threads(), std::ssize(rows), [&](Index m, int /*worker*/) {
      rows[m] = pairs_of(model_, harmonics, most_degree_, m);
    });
    PowerByDegree total{};
    for (const PowerByDegree& row : rows) total = total + row;
    return total;
  }

  Context& context_;
  const Model& model_;
  int most_degree_;
  bool is_lost_ = false;
};

}  // namespace

std::unique_ptr<PowerMethod> make_pair_sum(Context& context, const Model& model) {
  return std::make_unique<PairSum>(context, model);
}

}  // namespace diatile::detail::antenna
