#include "antenna/trials/plan.hpp"

#include <algorithm>

namespace diatile::detail::antenna {
namespace {

// The errors' own field passes this many times its root mean square in one lobe of 10¹¹, at most.
constexpr double most_deviations = 7;

// The mean square of an element's relative error, where it is largest.
double error_variance(const Model& nominal, const TrialOptions& options, double failures) {
  return std::pow(std::numbers::ln10 / 20 * options.amplitude_error_db, 2) +
         std::pow(options.phase_error_deg * degree, 2) +
         std::pow(2 * pi * std::ranges::max(options.position_error) / nominal.wavelength, 2) +
         failures / (1 - failures);
}

// Closer samples leave fewer lobes to climb, which pays unless the samples are very many.
std::vector<Sheet> sheets_all_over(const Model& model, const SurveyRequest& request) {
  for (const auto& [density, most] : {std::pair{12.5, 1500}, {6, 1500}, {3, 1'000'000}}) {
    std::vector<Sheet> sheets = sheets_over(model, request, density);
    if (samples_in(sheets) <= most) return sheets;
  }
  return sheets_over(model, request, least_density);
}

// A taper squeezes the lobes next to the beam, and Dolph's does so most: in units of a plain lobe,
// its zeros are at √(A² + (n − ½)²), where cosh πA is the beam over the sidelobes.
std::vector<Sheet> trial_sheets(const Model& model, const SurveyRequest& request,
                                const Figures& figures) {
  const double depth_db = figures.sidelobe ? std::max(-figures.sidelobe->level_db, 0.0) : 0;
  const double a = std::acosh(std::pow(10, depth_db / 20)) / pi;
  const double narrowest = std::hypot(a, 1.5) - std::hypot(a, 0.5);
  const double lobes = 1.5 * a + 1.5;
  std::vector<Sheet> sheets =
      sheets_round(model, request, std::max(8.0, 4 / narrowest), least_density * lobes);
  std::ranges::move(sheets_all_over(model, request), std::back_inserter(sheets));
  return sheets;
}

}  // namespace

Index samples_in(std::span<const Sheet> sheets) {
  Index count = 0;
  for (const Sheet& sheet : sheets) {
    for (const Ring& ring : sheet.rings) count += ring.count;
  }
  return count;
}

TrialPlan::TrialPlan(Context& context, const Model& nominal, const Model& widened,
                     const TrialOptions& options, const Figures& figures)
    : peak(direction_of(figures.peak)) {
  SurveyRequest request = request_for_lobes(nominal, options.figures, peak);
  SurveyRequest for_beam = request_for_beam(nominal, options.figures, peak);
  if (request.is_along_axis) {
    for_beam = {peak, request.theta, pi, true};
    track = Poles(nominal.aperture.axes[0], peak).side;
  }
  beam_region = for_beam.region(nominal);
  std::erase_if(beam_region, [&](const Cap& cap) { return !contains({cap}, peak); });
  if (figures.search.radius_deg) request.radius = *figures.search.radius_deg * degree;
  lobe_region = request.region(nominal);
  sheets = all_sheets = trial_sheets(widened, request, figures);

  const auto floor_with = [&](double failures) {
    return std::sqrt(std::min(error_variance(nominal, options, failures), 1.0) *
                     nominal.fed_power());
  };
  const double beam = std::pow(10, figures.peak_db / 20) / nominal.scale;
  const double own = figures.sidelobe ? beam * std::pow(10, figures.sidelobe->level_db / 20) : 0;
  // Rare failures leave some trials without any.
  const bool always_fails = options.failures * static_cast<double>(nominal.shares.size()) > 10;
  const double of_errors = 2 * floor_with(always_fails ? options.failures : 0);
  sidelobe = figures.sidelobe ? std::min(beam, std::max(own, of_errors)) : 0.01 * beam;
  tolerance = std::clamp(3e-3 * sidelobe, summit_tolerance, 1e-3);

  // A trial's own sidelobe may be a little below the nominal one.
  const double allowed = own - (most_deviations + 1.5) * floor_with(options.failures);
  if (allowed <= 10 * tolerance) return;
  Field field(context, nominal);
  leave_out_far_lobes(field, widened, request, figures, allowed);
}

void TrialPlan::leave_out_far_lobes(Field& nominal, const Model& widened, SurveyRequest request,
                                    const Figures& figures, double allowed) {
  const auto highest_past = [&](const std::vector<Spot>& spots, double radius) {
    double highest = 0;
    for (const Spot& spot : spots) {
      if (angle_between(spot.at, peak) >= radius) highest = std::max(highest, spot.most());
    }
    return highest + 2 * tolerance;
  };
  const std::vector<Spot> spots = summits(nominal, all_sheets, lobe_region, tolerance);
  double radius = 1 / (widened.aperture.diameter + widened.radiator->detail);
  for (const Spot& spot : spots) {
    if (spot.most() + 2 * tolerance <= allowed) continue;
    radius = std::max(radius, angle_between(spot.at, peak));
  }
  // The rim must not cut through a lobe that is too high.
  for (const double most = request.radius; 1.1 * radius < most;) {
    request.radius = radius *= 1.1;
    std::vector<Sheet> near = trial_sheets(widened, request, figures);
    if (samples_in(near) > samples_in(all_sheets) / 2) return;
    const double on_rim =
        highest_past(summits(nominal, near, lobe_region, tolerance), 0.999 * radius);
    if (on_rim > allowed) continue;
    far_level_ = std::max(on_rim, highest_past(spots, radius));
    sheets = std::move(near);
    return;
  }
}

bool TrialPlan::needs_all_sheets(const TrialModel& trial, double level) const {
  if (!far_level_) return false;
  const auto [coherent, scattered] = trial.likeness();
  return level < coherent * *far_level_ + most_deviations * scattered;
}

}  // namespace diatile::detail::antenna
