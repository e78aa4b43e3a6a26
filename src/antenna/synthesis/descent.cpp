#include "antenna/synthesis/descent.hpp"

namespace diatile::detail::antenna {

constexpr std::size_t remembered_steps = 12;

OnLine Descent::evaluate(double distance) {
  const OnLine pattern = pattern_.evaluate(distance);
  const OnLine hardware = hardware_.evaluate(weights_, move_, distance);
  return {pattern.value + hardware.value, pattern.slope + hardware.slope};
}

void Descent::find_gradient() {
  pattern_.gradient(pattern_gradient_);
  gradient_ = pattern_gradient_;
  add_scaled(gradient_, 1, hardware_.gradient());
  bench_.subspace.flatten(gradient_);
}

void Descent::start_at(const Weights& weights) {
  weights_ = weights;
  move_.assign(weights.size(), 0);
  pattern_.start_at(weights_);
  value_ = evaluate(0).value;
  find_gradient();
}

void Descent::factor() {
  // The scales are about 1. One that nothing depends on still needs a pivot.
  constexpr double of_scales = 1e-3;
  const double damping = 0.1 * magnitude(gradient_) / magnitude(weights_);
  std::vector<Block> blocks = hardware_.blocks();
  for (std::size_t m = 0; m < blocks.size(); ++m) {
    blocks[m].real += m < weights_.size() ? damping : of_scales;
    blocks[m].imaginary += m < weights_.size() ? damping : of_scales;
  }
  bench_.newton.factor(pattern_.steering().waves(), pattern_.bends(), std::move(blocks),
                       hardware_.spikes(), bench_.subspace.normals());
}

void Descent::choose_move() {
  move_ = scaled(gradient_, -1.0);
  std::vector<double> shares(history_.size());
  for (std::size_t k = history_.size(); k-- > 0;) {
    shares[k] = inner(history_[k].move, move_) / history_[k].curvature;
    add_scaled(move_, -shares[k], history_[k].change);
  }
  if (!bench_.newton.is_factored() || !bench_.newton.solve(move_)) {
    const double size =
        history_.empty()
            ? 1e-2 * magnitude(weights_) / magnitude(gradient_)
            : history_.back().curvature / inner(history_.back().change, history_.back().change);
    move_ = scaled(std::move(move_), size);
  }
  for (std::size_t k = 0; k < history_.size(); ++k) {
    add_scaled(move_, shares[k] - inner(history_[k].change, move_) / history_[k].curvature,
               history_[k].move);
  }
  bench_.subspace.flatten(move_);
}

// The fields are linear along the line, so a trial needs no sum.
double Descent::search_line() {
  const OnLine start{value_, inner(gradient_, move_)};
  if (!(start.slope < 0)) return 0;
  pattern_.look_along(move_);
  double near = 0, near_slope = start.slope, far = 0, far_slope = 0, distance = 1;
  for (int trial = 0; trial < 30; ++trial) {
    const OnLine here = evaluate(distance);
    const bool is_lower = here.value <= start.value + 1e-13 * (1 + std::fabs(start.value));
    if (is_lower && std::fabs(here.slope) <= -start.slope / 2) {
      value_ = here.value;
      return distance;
    }
    const bool is_short = is_lower && here.slope < 0;
    (is_short ? near : far) = distance;
    (is_short ? near_slope : far_slope) = here.slope;
    if (far == 0) {
      const double rise = here.slope - start.slope;
      distance *= rise > 0 ? std::min(-start.slope / rise, 8.0) : 8.0;
    } else {
      const double part = far_slope > 0 ? near_slope / (near_slope - far_slope) : 0.5;
      distance = std::lerp(near, far, std::clamp(part, 0.1, 0.9));
    }
  }
  value_ = evaluate(near).value;
  return near;
}

std::optional<double> Descent::step() {
  cpu::checkpoint();
  const double slope = magnitude(gradient_);
  if (!(slope > 0)) return {};
  const double factor_seconds = bench_.newton.factor_seconds(pattern_.pulling());
  was_newton_ = may_factor_ && seconds_since_factoring_ >= factor_seconds;
  if (was_newton_) {
    factor();
    history_.clear();
    seconds_since_factoring_ = 0;
    bench_.seconds += factor_seconds;
  }
  const double seconds = 2 * pattern_.steering().seconds() +
                         2e-8 * static_cast<double>(pattern_.sites()) +
                         5e-8 * static_cast<double>(weights_.size()) +
                         (bench_.newton.is_factored() ? bench_.newton.solve_seconds() : 0);
  bench_.seconds += seconds;
  seconds_since_factoring_ += seconds;

  choose_move();
  const double before = value_;
  const double distance = search_line();
  if (distance == 0) {
    if (history_.empty()) return {};
    history_.clear();
    return 0;
  }
  pattern_.advance(distance);
  add_scaled(weights_, distance, move_);
  Weights change = scaled(gradient_, -1.0);
  find_gradient();
  add_scaled(change, 1, gradient_);
  const double curvature = distance * inner(move_, change);
  if (curvature > 0) history_.push_back({scaled(move_, distance), std::move(change), curvature});
  if (history_.size() > remembered_steps) history_.pop_front();
  return before - value_;
}

}  // namespace diatile::detail::antenna
