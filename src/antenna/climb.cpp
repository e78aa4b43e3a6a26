#include "antenna/climb.hpp"

#include <algorithm>
#include <limits>

namespace diatile::detail::antenna {
namespace {

constexpr double on_rim = 1e-14;

double height_over_rim(const Cap& cap, const Vector3& direction) {
  return cap.radius - angle_between(cap.axis, direction);
}

Vector3 onto_rims(const Region& region, Vector3 direction) {
  for (const Cap& cap : region) {
    if (height_over_rim(cap, direction) >= 0) continue;
    direction =
        turned(cap.axis, perpendicular(cap.axis, unit(across(direction, cap.axis))), cap.radius);
  }
  return direction;
}

// Levels at −1, 0 and 1 times a scale in each coordinate of a chart.
struct Stencil {
  std::span<const double> levels;

  double operator()(int down, int round) const {
    return levels.size() == 3 ? levels[round + 1] : levels[3 * (down + 1) + round + 1];
  }
};

struct Move {
  static constexpr double longest = 2;

  double down = 0, round = 0;
  double gain = 0;

  [[nodiscard]] double reach() const { return std::max(std::fabs(down), std::fabs(round)); }
};

// To the top of a parabola, or as far uphill as is trusted.
Move along_parabola(double slope, double curvature, double noise) {
  const double step = curvature < 0 ? std::clamp(-slope / curvature, -Move::longest, Move::longest)
                                    : std::copysign(Move::longest, slope);
  const double gain = step * (slope + step * curvature / 2);
  if (std::isnan(gain) || gain <= noise * std::max(1.0, step * step)) return {};
  return {0, step, gain};
}

Move along_circle(const Stencil& f, double noise) {
  return along_parabola((f(0, 1) - f(0, -1)) / 2, f(0, 1) + f(0, -1) - 2 * f(0, 0), noise);
}

// Newton's step along each principal axis, so that a level ridge is climbed but not walked.
Move over_surface(const Stencil& f, double noise) {
  const double by_down = (f(1, 0) - f(-1, 0)) / 2;
  const double by_round = (f(0, 1) - f(0, -1)) / 2;
  const double bend_down = f(1, 0) + f(-1, 0) - 2 * f(0, 0);
  const double bend_round = f(0, 1) + f(0, -1) - 2 * f(0, 0);
  const double twist = (f(1, 1) + f(-1, -1) - f(1, -1) - f(-1, 1)) / 4;
  const double angle = std::atan2(2 * twist, bend_down - bend_round) / 2;
  Move move;
  for (const double way : {angle, angle + pi / 2}) {
    const double c = std::cos(way);
    const double s = std::sin(way);
    const Move part =
        along_parabola(c * by_down + s * by_round,
                       c * c * bend_down + 2 * c * s * twist + s * s * bend_round, noise);
    if (part.gain == 0) continue;
    move = {move.down + c * part.round, move.round + s * part.round, move.gain + part.gain};
  }
  return move;
}

class Climber {
 public:
  Climber(const Spot& start, const Region& region)
      : best_(start), trial_(start.at), scale_(least_density / start.density / 2) {
    best_.level = -1;
    // A rim may leave only a sliver of a lobe, from which a whole step would cross the null.
    const auto is_near = [&](const Cap& cap) { return height_over_rim(cap, start.at) < 1e-12; };
    if (std::ranges::any_of(region, is_near)) scale_ /= 32;
  }

  [[nodiscard]] const Spot& best() const { return best_; }
  [[nodiscard]] double most() const { return most_; }
  [[nodiscard]] Index points() const { return best_.track ? 3 : 9; }

  void propose(const Model& model, const Region& region, std::span<Vector3> directions) {
    // On a rim the stencil follows it, so that its outer row alone is outside.
    const auto rim = std::ranges::find_if(region, [&](const Cap& cap) {
      return cap.radius < pi && height_over_rim(cap, trial_) <= on_rim;
    });
    is_on_rim_ = !best_.track && rim != region.end();
    const Chart& chart = chart_.emplace(
        model, trial_, best_.track.value_or(is_on_rim_ ? rim->axis : model.aperture.axes[0]),
        best_.track || is_on_rim_);
    for (Index k = 0; k < points(); ++k) {
      const Index down = best_.track ? 0 : k / 3 - 1;
      directions[k] =
          chart.at(scale_ * static_cast<double>(down), scale_ * static_cast<double>(k % 3 - 1));
    }
    directions[points() / 2] = trial_;
  }

  void advance(const Region& region, std::span<const Vector3> directions, const Stencil& f,
               double noise) {
    const bool has_slipped = !(f(0, 0) >= best_.level - noise);
    bool has_neighbour_won = false;
    if (f(0, 0) > best_.level) take(trial_, f(0, 0));
    for (Index k = 0; k < points(); ++k) {
      if (f.levels[k] > best_.level + noise && contains(region, directions[k])) {
        take(directions[k], f.levels[k]);
        has_neighbour_won = true;
      }
    }

    const bool leaves_rim = is_on_rim_ && f(-1, 0) > f(0, 0) + noise;
    const bool is_held = best_.track || is_on_rim_;
    const Move move = is_held ? along_circle(f, noise) : over_surface(f, noise);
    most_ = 2 * best_.level;
    if (has_slipped || leaves_rim || (move.gain == 0 && has_neighbour_won) || !chart_) {
      // A parabola is no guide here, as at the edge of an element's table.
      trial_ = best_.at;
      scale_ *= has_neighbour_won ? (has_slipped ? 0.5 : 1) : 0.3;
    } else {
      trial_ = chart_->at(scale_ * move.down, scale_ * move.round);
      if (!best_.track) trial_ = onto_rims(region, trial_);
      if (!contains(region, trial_)) return stop_at_edge(region, *chart_, move);
      if (move.reach() <= 1) most_ = best_.level * (1 + 3 * scale_ * scale_) + 3 * move.gain;
      scale_ *= move.reach() <= 1 ? 1.0 / 6 : move.reach() < 0.7 * Move::longest ? 0.7 : 2;
      scale_ = std::min(scale_, 4.0);
    }
    best_.is_top = scale_ < least_scale;
  }

 private:
  void take(const Vector3& at, double level) {
    best_.at = at;
    best_.level = level;
  }

  // At the end of a track, or in a corner between two rims.
  void stop_at_edge(const Region& region, const Chart& chart, const Move& move) {
    const auto after = [&](double part) { return chart.at(part * move.down, part * move.round); };
    double inside = 0;
    double outside = scale_;
    for (int step = 0; step < 48; ++step) {
      const double middle = (inside + outside) / 2;
      (contains(region, after(middle)) ? inside : outside) = middle;
    }
    trial_ = after(inside);
    scale_ *= 0.3;
    best_.is_top = scale_ < least_scale;
  }

  static constexpr double least_scale = 2e-5;

  Spot best_;
  Vector3 trial_;
  double scale_;
  double most_ = 0;
  bool is_on_rim_ = false;
  std::optional<Chart> chart_;
};

}  // namespace

bool contains(const Region& region, const Vector3& direction) {
  return std::ranges::all_of(
      region, [&](const Cap& cap) { return height_over_rim(cap, direction) >= -on_rim; });
}

Chart::Chart(const Model& model, const Vector3& centre, const Vector3& axis, bool must_circle)
    : centre_(centre), axis_(axis), sine_(length(cross(centre, axis))), cosine_(dot(centre, axis)) {
  outward_ = perpendicular(axis, sine_ > 1e-15 ? unit(across(centre, axis)) : along_z);
  side_ = cross(axis, outward_);
  down_ = cosine_ * outward_ - sine_ * axis;
  const Aperture& aperture = model.aperture;
  const double detail = model.radiator->detail;
  const auto straight = [&](const Vector3& way) {
    return 1 / (least_density * (aperture.width(way) + std::sqrt(aperture.width(centre)) + detail));
  };
  circles_ = must_circle || sine_ > 3 * straight(down_);
  const double round =
      sine_ * (aperture.width(side_) + detail) + std::sqrt(sine_ * aperture.width(outward_));
  steps_ = {straight(down_),
            circles_ ? 1 / (least_density * std::max(round, 1.0)) : straight(side_)};
}

Vector3 Chart::at(double down, double round) const {
  if (down == 0 && round == 0) return centre_;
  const double tilt = down * steps_[0];
  const double turn = round * steps_[1];
  if (!circles_) return unit(centre_ + tilt * down_ + turn * side_);
  const Wide polar = Wide{cosine_, sine_} * Wide{std::cos(tilt), std::sin(tilt)};
  return unit(polar.re * axis_ + polar.im * turned(outward_, side_, turn));
}

std::vector<Spot> climb(Field& field, std::span<const Spot> starts, const Region& region,
                        double floor) {
  constexpr int most_rounds = 80;
  // A direction's own rounding moves the phases of a wide aperture.
  const double rounding =
      4 * std::numeric_limits<double>::epsilon() * field.model().aperture.diameter;
  std::vector<Climber> climbers;
  climbers.reserve(starts.size());
  for (const Spot& start : starts) climbers.emplace_back(start, region);
  std::vector<Spot> tops;
  std::vector<Index> firsts;
  std::vector<Vector3> directions;
  for (int round = 1; !climbers.empty(); ++round) {
    firsts.assign(1, 0);
    for (const Climber& climber : climbers) firsts.push_back(firsts.back() + climber.points());
    directions.resize(firsts.back());
    const auto part = [&](auto& all, Index i) {
      return std::span(all).subspan(firsts[i], climbers[i].points());
    };
    for_each_range(field.context(), std::ssize(climbers), [&](Index i, Index end) {
      for (; i < end; ++i) climbers[i].propose(field.model(), region, part(directions, i));
    });
    const std::vector<double> levels = field.precise_levels(directions);
    for_each_range(field.context(), std::ssize(climbers), [&](Index i, Index end) {
      for (; i < end; ++i) {
        const double noise = Field::precise_tolerance / 4 + rounding * climbers[i].best().level;
        climbers[i].advance(region, part(directions, i), {part(levels, i)}, std::fabs(noise));
      }
    });
    std::erase_if(climbers, [&](const Climber& climber) {
      if (climber.most() <= floor) return true;
      if (!climber.best().is_top && round < most_rounds) return false;
      tops.push_back(climber.best());
      return true;
    });
  }
  return tops;
}

}  // namespace diatile::detail::antenna
