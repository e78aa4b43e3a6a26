// The augmented Lagrangian of the limits on the weights themselves.
#pragma once

#include "antenna/synthesis/newton.hpp"
#include "antenna/synthesis/pattern_penalty.hpp"

namespace diatile::detail::antenna {

class WeightPenalty {
 public:
  explicit WeightPenalty(const Hardware& hardware) : hardware_(hardware) {}

  /// `of_amplitudes` is the stiffness of one weight, relative to the largest.
  void stiffen(const Weights& weights, double of_efficiency, double of_amplitudes);
  /// The power is then minimised too, for a problem with nothing else to lower.
  void set_power_cost(double cost) { power_cost_ = cost; }

  /// At weights + distance·move, with the amplitudes' scale at its best.
  OnLine evaluate(const Weights& weights, const Weights& move, double distance);

  // The rest are at the latest evaluation.
  [[nodiscard]] const Weights& gradient() const { return gradient_; }
  /// One for each weight, and two for the scales.
  [[nodiscard]] std::vector<Block> blocks() const;
  [[nodiscard]] std::vector<Spike> spikes() const;
  void update_multipliers();

  /// Moves each weight to the nearest that its amplitude and phase may be.
  void snap(Weights& weights) const;

 private:
  // Multiplies a stiffness, and grows while the limit's breach does not shrink.
  struct Urgency {
    double factor = 1, breach = std::numeric_limits<double>::infinity();

    void note(double next);
  };
  // A limit on one number, which is at most 0 when it holds.
  struct Scalar {
    double multiplier = 0, force = 0, excess = 0;
    Urgency urgency{};
    Weights slope{};
  };

  [[nodiscard]] double most_length() const {
    return std::min(hardware_.most_length, hardware_.aim_length);
  }
  void add_scalar(Scalar& limit, double excess, OnLine& total);
  void add_amplitudes(OnLine& total);
  [[nodiscard]] Phasor heading(std::size_t m, Phasor z) const;
  [[nodiscard]] double best_scale(const Weights& shares) const;

  const Hardware& hardware_;
  double power_cost_ = 0, scalar_stiffness_ = 1, stiffness_ = 1;
  double unit_ = 1, scale_ = 1;  // The largest amplitude is about their product.
  Urgency urgency_;
  Scalar length_, evenness_;
  Weights tried_, gradient_;
  Weights multipliers_, shares_, pulls_;  // In units of each weight's own top amplitude.
};

}  // namespace diatile::detail::antenna
