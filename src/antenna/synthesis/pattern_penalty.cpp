#include "antenna/synthesis/pattern_penalty.hpp"

#include "antenna/synthesis/balance.hpp"

namespace diatile::detail::antenna {
namespace {

constexpr int most_idle_rounds = 3;
// Of a limit's room: an extreme this near becomes a site.
constexpr double near_share = 0.1;
// A narrow ripple needs a stiffer penalty. Its square would make steps along the beam's phase
// crawl.
constexpr double narrowness_power = 1.5;

// How far the sizes pass an edge, in the direction `sign`, and how many do.
std::pair<double, double> excess_over(std::span<const double> sizes, double edge, double sign) {
  double sum = 0, count = 0;
#pragma omp simd reduction(+ : sum, count)
  for (std::size_t k = 0; k < sizes.size(); ++k) {
    const double excess = sign * (sizes[k] - edge);
    sum += excess > 0 ? excess : 0;
    count += excess > 0 ? 1 : 0;
  }
  return {sum, count};
}

}  // namespace

PatternPenalty::PatternPenalty(Context& context, const Problem& problem,
                               const std::vector<Site>& lattice, bool is_flat)
    : problem_(problem),
      is_flat_(is_flat),
      parts_(field_parts(problem.model)),
      steering_(context, problem.model) {
  sites_.reserve(lattice.size());
  for (const Site& site : lattice) sites_.push_back({site, {}, -1});
}

std::vector<Site> PatternPenalty::exchange(std::span<const Extreme> extremes,
                                           const Setting& setting) {
  const Standing reached = standing();
  unit_ = setting.unit;
  guard_ = setting.guard;
  scales_ = {1, 1};
  std::vector<std::vector<Held>> by_limit(problem_.limits.size());
  for (const Held& held : sites_) {
    if (held.idle_rounds < most_idle_rounds) by_limit[held.site.limit].push_back(held);
  }
  for (const auto& [site, level, ratio] : extremes) {
    const Limit& limit = problem_.limits[site.limit];
    const double edge = limit.scale == of_sidelobes ? reached.sidelobes : reached.fixed();
    if (ratio > edge * (1 - near_share * limit.room)) by_limit[site.limit].push_back({site});
  }

  sites_.clear();
  bands_.clear();
  for (std::size_t k = 0; k < by_limit.size(); ++k) {
    const Limit& limit = problem_.limits[k];
    bands_.push_back({&limit, sites(), sites() + std::ssize(by_limit[k]),
                      setting.stiffness / std::pow(limit.room, narrowness_power)});
    sites_.insert(sites_.end(), by_limit[k].begin(), by_limit[k].end());
  }
  sizes_.resize(sites_.size());
  for (Weights* const vector : {&moves_, &tried_, &pulls_}) vector->assign(sites() * parts_, 0);
  std::vector<Site> all(sites_.size());
  std::ranges::transform(sites_, all.begin(), &Held::site);
  return all;
}

void PatternPenalty::start_at(const Weights& weights) {
  steering_.apply(weights, fields_);
  for (const Band& band : bands_) {
    for (Index k = band.first; k < band.end; ++k) {
      for (int p = 0; p < parts_; ++p) {
        fields_[k * parts_ + p] += sites_[k].multiplier[p] / band.stiffness;
      }
    }
  }
}

void PatternPenalty::look_along(const Weights& move) { steering_.apply(move, moves_); }

double PatternPenalty::least_scale(Scale scale) const {
  if (scale == of_sidelobes) return 0;
  return problem_.has_sidelobes ? (1 - guard_) / unit_.fixed() : 1e-3;
}

double PatternPenalty::cost_of(Scale scale) const {
  if (!(scale == of_sidelobes ? problem_.has_sidelobes : problem_.has_fixed_limits)) return 0;
  return scale == of_fixed_limits && problem_.has_sidelobes ? problem_.breach_cost : 1;
}

double PatternPenalty::best_scale(Scale scale) const {
  const auto derivatives_at = [&](double edge) {
    Derivatives total{cost_of(scale), 0};
    for (const Band& band : bands_) {
      if (band.limit->scale != scale) continue;
      const auto sizes = std::span(sizes_).subspan(band.first, band.end - band.first);
      const bool is_lower = band.limit->is_lower;
      const auto [sum, count] = excess_over(sizes, is_lower ? 1 / edge : edge, is_lower ? -1 : 1);
      const double pace = is_lower ? 1 / (edge * edge) : 1;
      total.slope -= band.stiffness * pace * sum;
      total.curvature += band.stiffness * pace * (pace * count + (is_lower ? 2 * sum / edge : 0));
    }
    return total;
  };
  return balance(derivatives_at, scales_[scale], least_scale(scale));
}

OnLine PatternPenalty::evaluate(double distance) {
  for (const Band& band : bands_) {
    const bool is_real = is_flat(band);
    for (Index k = band.first; k < band.end; ++k) {
      double power = 0;
      for (Index row = k * parts_; row < (k + 1) * parts_; ++row) {
        tried_[row] = fields_[row] + distance * moves_[row];
        power += inner(tried_[row], tried_[row]);
      }
      sizes_[k] = is_real ? tried_[k].real() : std::sqrt(power);
    }
  }
  OnLine total;
  for (const Scale scale : {of_sidelobes, of_fixed_limits}) {
    scales_[scale] = best_scale(scale);
    total.value += cost_of(scale) * (scales_[scale] - 1);
  }
  std::ranges::fill(pulls_, 0);
  pulling_ = 0;
  for (const Band& band : bands_) {
    const bool is_lower = band.limit->is_lower;
    const double edge = is_lower ? 1 / scales_[band.limit->scale] : scales_[band.limit->scale];
    for (Index k = band.first; k < band.end; ++k) {
      const double excess = sizes_[k] - edge;
      if (is_lower ? excess >= 0 : excess <= 0) continue;
      pulling_ += parts_;
      total.value += band.stiffness * excess * excess / 2;
      for (Index row = k * parts_; row < (k + 1) * parts_; ++row) {
        const Phasor outward = is_flat(band) || sizes_[k] == 0 ? 1 : tried_[row] / sizes_[k];
        pulls_[row] = band.stiffness * excess * outward;
        total.slope += inner(pulls_[row], moves_[row]);
      }
    }
  }
  return total;
}

std::vector<Bend> PatternPenalty::bends() const {
  std::vector<Bend> bends;
  for (const Band& band : bands_) {
    const Scale scale = band.limit->scale;
    const bool is_lower = band.limit->is_lower;
    const double edge = is_lower ? 1 / scales_[scale] : scales_[scale];
    const double by_scale = scales_[scale] <= least_scale(scale) ? 0 : is_lower ? edge * edge : -1;
    for (Index k = band.first; k < band.end; ++k) {
      const double excess = is_lower ? edge - sizes_[k] : sizes_[k] - edge;
      if (excess <= 0 || sizes_[k] == 0) continue;
      const Phasor first = is_flat(band) ? 1 : tried_[k * parts_] / sizes_[k];
      const Phasor second = parts_ == 2 ? tried_[2 * k + 1] / sizes_[k] : 0;
      // A lower limit bends the other way, which Newton's matrix must leave out.
      const double across = is_lower ? 0 : band.stiffness * excess / sizes_[k];
      const std::array heading{first, second};
      add_bends(bends, {k, {}, band.stiffness, across, scale, by_scale},
                std::span(heading).first(parts_));
    }
  }
  return bends;
}

Forces PatternPenalty::forces() const {
  Forces forces;
  for (const Band& band : bands_) {
    double& force = forces.of(*band.limit);
    for (Index row = band.first * parts_; row < band.end * parts_; row += parts_) {
      const Phasor second = parts_ == 2 ? pulls_[row + 1] : 0;
      force += std::sqrt(inner(pulls_[row], pulls_[row]) + inner(second, second));
    }
  }
  return forces;
}

Standing PatternPenalty::standing() const {
  const double fixed = unit_.fixed() * scales_[of_fixed_limits];
  return {unit_.sidelobes * scales_[of_sidelobes], fixed, fixed};
}

void PatternPenalty::update_multipliers() {
  for (Index k = 0; k < sites(); ++k) {
    Held& held = sites_[k];
    std::copy_n(&pulls_[k * parts_], parts_, held.multiplier.begin());
    if (held.idle_rounds < 0) continue;
    held.idle_rounds = held.multiplier == std::array<Phasor, 2>{} ? held.idle_rounds + 1 : 0;
  }
}

}  // namespace diatile::detail::antenna
