#include "antenna/beamwidth.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace diatile::detail::antenna {
namespace {

// Walks away from the peak until it passes half power, and then closes in on that point.
class HalfPowerWalk {
 public:
  HalfPowerWalk(const Model& model, const Spot& beam, const Vector3& way)
      : model_(model),
        peak_(beam.at),
        way_(way),
        half_(beam.level / std::numbers::sqrt2),
        inside_{0, beam.level},
        before_(inside_) {}

  [[nodiscard]] bool is_done() const { return is_done_; }
  [[nodiscard]] bool has_passed() const { return outside_.has_value(); }
  [[nodiscard]] bool has_circled() const { return !outside_ && inside_.angle > 2 * pi; }
  [[nodiscard]] std::optional<double> angle() const { return angle_; }

  void propose(Index steps, std::vector<Vector3>& directions) {
    angles_.clear();
    if (outside_) {
      // The middle too, since the chord is no guide where an element's field jumps.
      angles_.push_back((inside_.angle + outside_->angle) / 2);
      if (!std::isnan(outside_->level)) angles_.push_back(on_chord(*outside_));
      std::ranges::sort(angles_);
    }
    double angle = inside_.angle;
    if (angle >= dip_end_) pace_ = full_pace;
    const double end = pace_ < full_pace ? dip_end_ : 2 * pi;
    while (!outside_ && std::ssize(angles_) < steps && angle <= end) {
      const Aperture& aperture = model_.aperture;
      angle +=
          pace_ / (aperture.width(turned(peak_, way_, angle + pi / 2)) +
                   std::sqrt(aperture.width(turned(peak_, way_, angle))) + model_.radiator->detail);
      angles_.push_back(angle);
    }
    for (const double each : angles_) directions.push_back(turned(peak_, way_, each));
  }

  // Takes its own levels from the front.
  void advance(std::span<const double>& levels) {
    for (std::size_t k = 0; k < angles_.size(); ++k) {
      const Sample sample{angles_[k], levels[k]};
      if (std::isnan(sample.level) || sample.level < half_) {
        outside_ = sample;
        break;
      }
      if (!outside_ && pace_ > least_pace && may_have_dipped(sample)) {
        inside_ = before_;
        dip_end_ = sample.angle;
        pace_ /= 8;
        break;
      }
      before_ = std::exchange(inside_, sample);
    }
    levels = levels.subspan(angles_.size());
    is_done_ = has_circled();
    if (!outside_) return;
    const double miss = std::fmin(inside_.level - half_, half_ - outside_->level);
    is_done_ = miss < 1e-8 * half_ || outside_->angle - inside_.angle < 1e-8 * outside_->angle ||
               ++refinements_ > 40;
    if (is_done_ && !std::isnan(outside_->level)) angle_ = on_chord(*outside_);
  }

 private:
  struct Sample {
    double angle, level;
  };

  // In turns of phase across the aperture for each step.
  static constexpr double full_pace = 0.25, least_pace = full_pace / 512;

  // Whether the bottom of a dip could be under half power, though its samples are not.
  [[nodiscard]] bool may_have_dipped(const Sample& after) const {
    const auto [low, high] = std::minmax(before_.level, after.level);
    return inside_.level < low && inside_.level - half_ < high - inside_.level;
  }

  [[nodiscard]] double on_chord(const Sample& outside) const {
    return inside_.angle + (outside.angle - inside_.angle) * (inside_.level - half_) /
                               (inside_.level - outside.level);
  }

  const Model& model_;
  Vector3 peak_, way_;
  double half_;
  Sample inside_, before_;
  double pace_ = full_pace;
  double dip_end_ = 0;
  std::optional<Sample> outside_;
  std::optional<double> angle_;
  std::vector<double> angles_;
  int refinements_ = 0;
  bool is_done_ = false;
};

// A beam that errors in its weights have moved just off a pole has no scan plane of its own.
bool is_broadside(Field& field, const Spot& beam) {
  const Model& model = field.model();
  const Vector3 pole{0, 0, beam.at[2] < 0 ? -1.0 : 1.0};
  const Vector3 offset = beam.at - pole;
  if (length(offset) < 1e-7) return true;
  if (model.steer && length(cross(direction_of(*model.steer), pole)) > 1e-7) return false;
  return length(offset) < 0.2 && model.aperture.width(offset) < 0.5 &&
         field.precise_levels({&pole, 1})[0] > 0.99 * beam.level;
}

std::array<Vector3, 2> principal_planes(Field& field, const Spot& beam) {
  const Vector3 first = is_broadside(field, beam) ? perpendicular(beam.at, along_x)
                                                  : cross(unit(cross(along_z, beam.at)), beam.at);
  const Vector3 second = cross(beam.at, first);
  const Aperture& aperture = field.model().aperture;
  if (!aperture.is_line() || length(cross(aperture.axes[0], beam.at)) < 1e-7)
    return {first, second};
  const Vector3 along = perpendicular(beam.at, aperture.axes[0]);
  const auto toward = [&](const Vector3& way) { return dot(along, way) < 0 ? -1 * along : along; };
  if (std::fabs(dot(along, first)) > std::fabs(dot(along, second)) - 1e-9) {
    return {toward(first), cross(beam.at, toward(first))};
  }
  return {cross(toward(second), beam.at), toward(second)};
}

void walk_together(Field& field, std::vector<HalfPowerWalk>& walks, double seconds) {
  for (Index steps = 4;; steps = std::min(4 * steps, block_directions / 4)) {
    std::vector<HalfPowerWalk*> active;
    std::vector<Vector3> directions;
    for (HalfPowerWalk& walk : walks) {
      if (walk.is_done() || (!walk.has_passed() && steps > 256 && seconds < 0)) continue;
      walk.propose(steps, directions);
      active.push_back(&walk);
    }
    if (active.empty()) return;
    seconds -= level_seconds(field.context(), field.model(), static_cast<double>(directions.size()),
                             {}, Field::precise_tolerance);
    const std::vector<double> levels = field.precise_levels(directions);
    std::span<const double> rest = levels;
    for (HalfPowerWalk* walk : active) walk->advance(rest);
  }
}

}  // namespace

void measure_beamwidths(Field& field, const Spot& beam, double seconds, Figures& figures) {
  const Model& model = field.model();
  figures.planes = principal_planes(field, beam);
  std::vector<int> planes{0, 1};
  if (model.aperture.is_line() && model.is_isotropic()) {
    const auto share = [&](int k) {
      return std::fabs(dot(figures.planes[k], model.aperture.axes[0]));
    };
    planes = {share(1) > share(0) + 1e-7 ? 1 : 0};
    figures.notes.emplace_back("a line array of isotropic elements has only one beamwidth");
  }
  std::vector<HalfPowerWalk> walks;
  for (const int plane : planes) {
    for (const double sign : {1, -1}) walks.emplace_back(model, beam, sign * figures.planes[plane]);
  }
  walk_together(field, walks, seconds / 8);

  for (std::size_t k = 0; k < planes.size(); ++k) {
    const HalfPowerWalk& ahead = walks[2 * k];
    const HalfPowerWalk& behind = walks[2 * k + 1];
    const std::optional<double> forward = ahead.angle();
    const std::optional<double> backward = behind.angle();
    if (forward && backward) {
      figures.beamwidth_deg[planes[k]] = (*forward + *backward) / degree;
      continue;
    }
    std::string cause =
        ahead.has_circled() ? "the pattern never falls to half power in that plane"
        : ahead.is_done() && behind.is_done()
            ? model.radiator->gap
            : "the pattern is still above half power where the limit on time ends the search";
    if (forward || backward) {
      cause += fmt::format("; on one side, half power is {:.5g}° from the peak",
                           (forward.value_or(0) + backward.value_or(0)) / degree);
    }
    figures.notes.push_back(
        fmt::format("there is no {} beamwidth: {}", planes[k] == 0 ? "first" : "second", cause));
  }
}

}  // namespace diatile::detail::antenna
