// The augmented Lagrangian of the limits on the pattern, at a changing list of sites.
#pragma once

#include "antenna/synthesis/scan.hpp"
#include "antenna/synthesis/steering.hpp"

namespace diatile::detail::antenna {

/// A function's value and slope at one point of a line.
struct OnLine {
  double value = 0, slope = 0;
};

/// The sums of the multipliers' magnitudes, for each kind of limit.
using Forces = Standing;

class PatternPenalty {
 public:
  struct Setting {
    Standing unit;     ///< The ratios that count as 1.
    double stiffness;  ///< Of one site.
    double guard;      ///< Fixed limits are aimed at from this far inside, as a share.
    double tolerance;  ///< Of the sums.
  };

  /// With `is_flat`, a lower limit holds for the real part of the field.
  PatternPenalty(Context& context, const Problem& problem, const std::vector<Site>& lattice,
                 bool is_flat);

  /// Adds the extremes that come near their limits, and drops sites that have long been idle.
  void exchange(std::span<const Extreme> extremes, const Setting& setting);

  void start_at(const Weights& weights);
  void look_along(const Weights& move);
  /// At `distance` along the move, with each scale at its best.
  OnLine evaluate(double distance);
  void advance(double distance) { add_scaled(fields_, distance, moves_); }

  // The rest are at the latest evaluation.
  void gradient(Weights& out) { steering_.apply_adjoint(pulls_, out); }
  /// How many sites are past their limits.
  [[nodiscard]] Index pulling() const { return pulling_; }
  [[nodiscard]] std::vector<Bend> bends() const;
  [[nodiscard]] Forces forces() const;
  /// Where the scales stand, in the mask's terms.
  [[nodiscard]] Standing standing() const;
  void update_multipliers();

  [[nodiscard]] SteeringMatrix& steering() { return steering_; }
  [[nodiscard]] const Standing& unit() const { return unit_; }
  [[nodiscard]] Index sites() const { return std::ssize(sites_); }

 private:
  struct Held {
    Site site;
    std::array<Phasor, 2> multiplier{};
    int idle_rounds = 0;  // −1 for the lattice, which stays.
  };
  // The sites of one limit.
  struct Band {
    const Limit* limit;
    Index first, end;
    double stiffness;
  };

  [[nodiscard]] double best_scale(Scale scale) const;
  [[nodiscard]] double least_scale(Scale scale) const;
  [[nodiscard]] double cost_of(Scale scale) const;
  [[nodiscard]] bool is_flat(const Band& band) const { return is_flat_ && band.limit->is_lower; }

  const Problem& problem_;
  bool is_flat_;
  int parts_;
  SteeringMatrix steering_;
  std::vector<Held> sites_;
  std::vector<Band> bands_;
  Standing unit_;
  double guard_ = 0;
  Index pulling_ = 0;
  std::array<double, 2> scales_{1, 1};

  // For each part of each site. Fields are over their limits, and shifted by their multipliers.
  Weights fields_, moves_, tried_, pulls_;
  std::vector<double> sizes_;  // For each site.
};

}  // namespace diatile::detail::antenna
