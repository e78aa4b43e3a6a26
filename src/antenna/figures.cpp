#include "diatile/antenna/figures.hpp"

#include <algorithm>

#include "antenna/beamwidth.hpp"
#include "antenna/cost.hpp"
#include "antenna/directivity.hpp"
#include "antenna/lobes.hpp"
#include "antenna/squint.hpp"
#include "core/fail.hpp"
#include "core/operation.hpp"
#include "diatile/antenna/pattern.hpp"

namespace diatile::detail::antenna {
namespace {

void check_figure_options(const FigureOptions& options) {
  for (const auto& [name, angle] : {std::pair{"largest θ", options.search_theta_deg},
                                    std::pair{"radius", options.search_radius_deg}}) {
    if (!angle || (*angle > 0 && *angle <= 180)) continue;
    fail("figures: the search's {} is {}°, but must be above 0 and at most 180°", name, *angle);
  }
  if (options.beam && !std::isfinite(options.beam->theta_deg + options.beam->phi_deg)) {
    fail("figures: the beam's direction is not finite");
  }
  if (std::isnan(options.max_seconds) || options.max_seconds <= 0) {
    fail("figures: the limit on time is {} s, but must be positive", options.max_seconds);
  }
}

// Rounding must not turn φ = 0 into 359.9999999°, or give a pole a φ.
Angles tidy_angles(const Model& model, Vector3 direction) {
  const double noise = 1e-6 / (model.aperture.diameter + model.radiator->detail);
  for (double& part : direction) part = std::fabs(part) < noise ? 0 : part;
  Angles angles = angles_of(direction);
  for (double* angle : {&angles.theta_deg, &angles.phi_deg}) {
    const double round = std::round(*angle * 1e6) / 1e6;
    if (std::fabs(round - *angle) < 1e-13) *angle = round;
  }
  return angles;
}

Vector3 aim_of(const Model& model, const FigureOptions& options) {
  return options.beam ? direction_of(*options.beam) : squint_of(model).direction;
}

class Analysis {
 public:
  Analysis(Context& context, const Model& model, const FigureOptions& options)
      : model_(model), options_(options), field_(context, model), aim_(aim_of(model, options)) {}

  Figures run() {
    figures_.elements = std::ssize(model_.weights);
    figures_.taper_efficiency = 1 / (model_.fed_power() * static_cast<double>(figures_.elements));

    const Spot beam = in_steering_plane(find_beam());
    if (squint_of(model_).is_past_horizon) {
      note("the beam has squinted past the horizon, so the peak is that of a lobe that is left");
    }
    figures_.peak = tidy_angles(model_, beam.at);
    figures_.peak_db = 20 * (std::log10(beam.level) + std::log10(model_.scale));
    measure_directivity(field_, beam, options_.max_seconds, figures_);
    measure_beamwidths(field_, beam, options_.max_seconds, figures_);
    find_other_lobes(beam);
    return std::move(figures_);
  }

 private:
  template <class... Arguments>
  void note(fmt::format_string<Arguments...> text, Arguments&&... arguments) {
    figures_.notes.push_back(fmt::format(text, std::forward<Arguments>(arguments)...));
  }

  [[nodiscard]] std::string describe(const Vector3& direction) const {
    const Angles at = tidy_angles(model_, direction);
    return fmt::format("θ = {:.6g}°, φ = {:.6g}°", at.theta_deg, at.phi_deg);
  }

  SurveyRequest survey_within_budget(const SurveyRequest& wanted) {
    const SurveyRequest request =
        affordable(field_.context(), model_, wanted, options_.max_seconds);
    const bool is_at_hand = surveyed_ && surveyed_->radius == pi && request.radius == pi &&
                            surveyed_->theta == request.theta && !surveyed_->is_along_axis &&
                            !request.is_along_axis;
    if (!is_at_hand) spots_ = survey(field_, request, options_.max_seconds);
    surveyed_ = request;
    return request;
  }

  Spot find_beam() {
    const SurveyRequest wanted = request_for_beam(model_, options_, aim_);
    const Region region = wanted.region(model_);
    const bool is_inside = contains(region, aim_);
    const std::optional<Spot> aimed = lobe_at(field_, aim_, is_inside ? region : Region{});
    if (options_.beam) {
      if (aimed) return *aimed;
      fail("figures: the field is zero or unknown round {}, where the beam should be",
           describe(aim_));
    }
    // A lone element has no phases to go by.
    const bool has_phases = !model_.aperture.is_point();
    const bool is_steered = model_.steer && has_phases;
    // Any higher lobe is then a grating lobe of this one.
    const double sure = is_steered ? repeat_share : 1 - 1e-9;
    if (aimed && (is_steered || (is_inside && model_.is_isotropic())) &&
        coherence(field_, *aimed) >= sure) {
      return *aimed;
    }

    const SurveyRequest covered = survey_within_budget(wanted);
    const std::optional<Spot> highest = highest_lobe(field_, spots_, covered.region(model_), aim_,
                                                     is_inside ? aimed : std::nullopt);
    if (!highest) {
      fail("figures: the field is {} in every direction that was searched",
           model_.radiator->gap.empty() ? "zero" : "zero or unknown");
    }
    if (covered.radius < pi) {
      note(
          "the limit of {:g} s let the beam be sought only within {:.3g}° of {}; if it is "
          "elsewhere, give its direction",
          options_.max_seconds, covered.radius / degree, describe(aim_));
    }
    if (!is_steered) return *highest;
    const bool holds =
        aimed && (model_.is_conformal()
                      ? aimed->level >= repeat_share * highest->level
                      : coherence(field_, *aimed) >= repeat_share * coherence(field_, *highest));
    if (holds) return *aimed;
    if (!squint_of(model_).is_past_horizon) {
      note("the beam is the highest lobe, which is not the one that it {} to at {}",
           model_.design == model_.wavelength ? "is steered" : "should squint", describe(aim_));
    }
    return *highest;
  }

  // A line's beam is a cone, and a climb that starts on the axis can end anywhere round it.
  Spot in_steering_plane(const Spot& beam) {
    if (!model_.aperture.is_line() || !model_.is_isotropic()) return beam;
    const Vector3& axis = model_.aperture.axes[0];
    const Vector3 wanted = direction_of(options_.beam.value_or(model_.steer.value_or(Angles{})));
    const Vector3 at = turned(axis, perpendicular(axis, wanted), angle_between(axis, beam.at));
    const Region region = request_for_beam(model_, options_, aim_).region(model_);
    if (length(at - beam.at) < 1e-6 || !contains(region, at)) return beam;
    return lobe_at(field_, at, region).value_or(beam);
  }

  void find_other_lobes(const Spot& beam) {
    const SurveyRequest wanted = request_for_lobes(model_, options_, beam.at);
    const SurveyRequest covered = survey_within_budget(wanted);
    record_coverage(wanted, covered);
    const std::vector<Spot> close = survey_closely(field_, covered, options_.max_seconds);
    spots_.insert(spots_.end(), close.begin(), close.end());
    OtherLobes lobes = other_lobes(field_, std::move(spots_), covered.region(model_), beam);

    const auto as_lobe = [&](const Spot& spot) {
      return Lobe{tidy_angles(model_, spot.at), 20 * std::log10(spot.level / beam.level)};
    };
    constexpr std::size_t most_listed = 100;
    if (lobes.grating.size() > most_listed) {
      note("there are over {0} grating lobes; the highest {0} are listed", most_listed);
      lobes.grating.resize(most_listed);
    }
    for (const Spot& spot : lobes.grating) figures_.grating_lobes.push_back(as_lobe(spot));
    if (!lobes.highest) {
      return note("the search found no sidelobe above {:.0f} dB",
                  20 * std::log10(least_level / beam.level));
    }
    const Spot& highest = *lobes.highest;
    figures_.sidelobe = as_lobe(highest);
    if (model_.is_isotropic() && model_.aperture.width(highest.at - beam.at) < 1e-2) {
      note(
          "the highest sidelobe is the beam's mirror image in the array's plane; a directional "
          "element or a smaller search leaves it out");
    } else if (highest.level > 1.001 * beam.level) {
      note("the lobe at {} is higher than the beam", describe(highest.at));
    }
  }

  void record_coverage(const SurveyRequest& wanted, const SurveyRequest& covered) {
    Search& search = figures_.search;
    search.theta_deg = options_.search_theta_deg.value_or(covered.theta < pi ? 90 : 180);
    search.radius_deg = options_.search_radius_deg;
    search.is_along_axis = covered.is_along_axis;
    if (covered.radius < wanted.radius) {
      search.radius_deg = covered.radius / degree;
      search.is_complete = false;
      note(
          "lobes were sought only within {:.3g}° of the beam: the whole search would take about "
          "{:g} s, and the limit is {:g} s",
          covered.radius / degree, roughly(survey_seconds(field_.context(), model_, wanted)),
          options_.max_seconds);
    }
    if (model_.radiator->gap.empty()) return;
    search.is_complete = false;
    note("the beam and lobes were sought only where the element is known: {}",
         model_.radiator->gap);
  }

  const Model& model_;
  const FigureOptions& options_;
  Field field_;
  Vector3 aim_;
  std::optional<SurveyRequest> surveyed_;
  std::vector<Spot> spots_;
  Figures figures_;
};

}  // namespace

double estimate_seconds(Context& context, const Antenna& antenna, const FigureOptions& options,
                        double directions) {
  check_figure_options(options);
  const Model& model = antenna.model();
  const SurveyRequest request = request_for_lobes(model, options, aim_of(model, options));
  constexpr double climbs = 20;
  return std::min(survey_seconds(context, model, request), options.max_seconds) +
         std::min(directivity_seconds(context, model), options.max_seconds) +
         climbs * level_seconds(context, model, 40, {}, Field::precise_tolerance) +
         level_seconds(context, model, directions, {}, PatternOptions{}.tolerance);
}

}  // namespace diatile::detail::antenna

namespace diatile::antenna {

Figures figures(Context& context, const Antenna& antenna, const FigureOptions& options) {
  detail::antenna::check_figure_options(options);
  const detail::Operation operation(context.backend());
  return detail::antenna::Analysis(context, antenna.model(), options).run();
}

}  // namespace diatile::antenna
