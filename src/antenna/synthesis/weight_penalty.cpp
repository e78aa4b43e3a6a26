#include "antenna/synthesis/weight_penalty.hpp"

#include "antenna/synthesis/balance.hpp"

namespace diatile::detail::antenna {

// Snapping moves weights a little, so a limit that it could break is aimed at from this far inside.
constexpr double inner_aim = 3e-4;

void WeightPenalty::Urgency::note(double next) {
  if (next > inner_aim && next > 0.8 * breach) factor = std::min(1.5 * factor, 100.0);
  breach = next;
}

void WeightPenalty::stiffen(const Weights& weights, double of_efficiency, double of_amplitudes) {
  scalar_stiffness_ = of_efficiency;
  stiffness_ = of_amplitudes * urgency_.factor;
  if (hardware_.profile.empty()) return;
  multipliers_.resize(weights.size());
  double total = 0;
  for (const double amplitude : hardware_.profile) total += amplitude;
  const double unit = amplitude_sum(weights) / total;
  scale_ = 1;
  unit_ = unit;
}

Phasor WeightPenalty::heading(std::size_t m, Phasor z) const {
  return hardware_.phases[m] == 0.0 ? phase_of(z) : hardware_.phases[m];
}

double WeightPenalty::best_scale(const Weights& shares) const {
  std::vector<double> sizes(shares.size());
  for (std::size_t m = 0; m < shares.size(); ++m)
    sizes[m] = inner(shares[m], heading(m, shares[m]));
  const double least = hardware_.least_share;
  if (least == 0) return 2 * std::ranges::max(sizes);
  const auto derivatives_at = [&](double top) {
    Derivatives total;
    for (const double size : sizes) {
      const double pace = size > top ? 1 : size < least * top ? least : 0;
      total.slope += pace * (pace * top - size);
      total.curvature += pace * pace;
    }
    return total;
  };
  return balance(derivatives_at, scale_, 0);
}

void WeightPenalty::add_scalar(Scalar& limit, double excess, OnLine& total) {
  limit.excess = excess + (hardware_.is_convex() ? 0 : inner_aim);
  const double stiffness = scalar_stiffness_ * limit.urgency.factor;
  limit.force = std::max(0.0, limit.multiplier + stiffness * limit.excess);
  total.value += limit.force * limit.force / (2 * stiffness);
  add_scaled(gradient_, limit.force, limit.slope);
}

void WeightPenalty::add_amplitudes(OnLine& total) {
  shares_.resize(tried_.size());
  pulls_.resize(tried_.size());
  for (std::size_t m = 0; m < tried_.size(); ++m) {
    shares_[m] = tried_[m] / (unit_ * hardware_.profile[m]) + multipliers_[m] / stiffness_;
  }
  scale_ = best_scale(shares_);
  for (std::size_t m = 0; m < tried_.size(); ++m) {
    const Phasor way = heading(m, shares_[m]);
    const Phasor miss = shares_[m] - way * std::clamp(inner(shares_[m], way),
                                                      hardware_.least_share * scale_, scale_);
    total.value += stiffness_ * inner(miss, miss) / 2;
    pulls_[m] = stiffness_ * miss;
    gradient_[m] += pulls_[m] / (unit_ * hardware_.profile[m]);
  }
}

OnLine WeightPenalty::evaluate(const Weights& weights, const Weights& move, double distance) {
  tried_ = weights;
  add_scaled(tried_, distance, move);
  const double size = magnitude(tried_);
  OnLine total{power_cost_ * size * size / 2};
  gradient_ = scaled(tried_, power_cost_);

  length_.slope = scaled(tried_, 1 / (size * most_length()));
  add_scalar(length_, size / most_length() - 1, total);
  if (hardware_.least_taper_efficiency > 0) {
    const double sum = amplitude_sum(tried_);
    evenness_.slope = scaled(tried_, 1 / (size * size));
    for (std::size_t m = 0; m < tried_.size(); ++m) evenness_.slope[m] -= phase_of(tried_[m]) / sum;
    const auto count = static_cast<double>(tried_.size());
    add_scalar(evenness_,
               std::log(std::sqrt(hardware_.least_taper_efficiency * count) * size / sum), total);
  }
  if (!hardware_.profile.empty()) add_amplitudes(total);
  total.slope = inner(gradient_, move);
  return total;
}

std::vector<Block> WeightPenalty::blocks() const {
  const double size = magnitude(tried_);
  const double everywhere =
      power_cost_ + length_.force / (size * most_length()) + evenness_.force / (size * size);
  std::vector<Block> blocks(tried_.size(), {everywhere, 0, everywhere});
  blocks.resize(tried_.size() + scale_columns / 2);
  for (std::size_t m = 0; m < hardware_.profile.size(); ++m) {
    const Phasor way = heading(m, shares_[m]);
    const double size_here = inner(shares_[m], way), least = hardware_.least_share;
    const bool is_over = size_here >= scale_, is_under = size_here <= least * scale_;
    const double per_weight = 1 / (unit_ * hardware_.profile[m]);
    const double full = stiffness_ * per_weight * per_weight;
    const double along = is_over || is_under ? full : 0;
    const double across = hardware_.phases[m] != 0.0 ? full
                          : is_over                  ? full * (1 - scale_ / size_here)
                                                     : 0;
    const double c = way.real(), s = way.imag();
    const double pace = is_over ? 1 : is_under ? least : 0;
    Block& block = blocks[m];
    block.real += along * c * c + across * s * s;
    block.mixed += (along - across) * c * s;
    block.imaginary += along * s * s + across * c * c;
    block.real_by_scale = -stiffness_ * pace * per_weight * c;
    block.imaginary_by_scale = -stiffness_ * pace * per_weight * s;
    blocks.back().real += stiffness_ * pace * pace;
  }
  return blocks;
}

std::vector<Spike> WeightPenalty::spikes() const {
  std::vector<Spike> spikes;
  for (const Scalar* const limit : {&length_, &evenness_}) {
    if (limit->force > 0)
      spikes.push_back({limit->slope, scalar_stiffness_ * limit->urgency.factor});
  }
  return spikes;
}

void WeightPenalty::update_multipliers() {
  for (Scalar* const limit : {&length_, &evenness_}) {
    limit->multiplier = limit->force;
    limit->urgency.note(limit->excess);
  }
  double misses = 0;
  for (std::size_t m = 0; m < pulls_.size(); ++m) misses += std::norm(pulls_[m] - multipliers_[m]);
  urgency_.note(std::sqrt(misses / static_cast<double>(tried_.size())) / stiffness_);
  multipliers_ = pulls_;
}

void WeightPenalty::snap(Weights& weights) const {
  if (hardware_.profile.empty()) return;
  for (std::size_t m = 0; m < weights.size(); ++m) weights[m] /= unit_ * hardware_.profile[m];
  const double top = best_scale(weights);
  for (std::size_t m = 0; m < weights.size(); ++m) {
    const Phasor way = heading(m, weights[m]);
    weights[m] = way * (unit_ * hardware_.profile[m] *
                        std::clamp(inner(weights[m], way), hardware_.least_share * top, top));
  }
}

}  // namespace diatile::detail::antenna
