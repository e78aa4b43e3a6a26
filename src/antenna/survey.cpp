#include "antenna/survey.hpp"

#include <algorithm>

namespace diatile::detail::antenna {
namespace {

constexpr double close_density = 5 * least_density;

// Whole rings from the pole to a polar angle.
struct Dome {
  Vector3 axis;
  double reach;

  [[nodiscard]] static double ring_count(const Profile& profile, double detail, double polar) {
    return 2 * pi * std::sin(polar) * (profile.girth + detail);
  }

  [[nodiscard]] double count(const Model& model, double density) const {
    const Profile profile(model.aperture, axis);
    const double detail = model.radiator->detail;
    constexpr int parts = 32;
    double sum = 0;
    for (int i = 0; i < parts; ++i) {
      const double polar = (i + 0.5) * reach / parts;
      sum += (profile.down(polar) + detail) * (6 + density * ring_count(profile, detail, polar));
    }
    return sum * density * reach / parts;
  }

  [[nodiscard]] Sheet sheet(const Model& model, const Vector3& toward, double density) const {
    const Profile profile(model.aperture, axis);
    const double detail = model.radiator->detail;
    Sheet sheet{{axis, toward}, {Ring::closed(0, 1)}, density};
    while (sheet.rings.back().polar < reach) {
      double polar = sheet.rings.back().polar;
      polar = std::min(reach, polar + 1 / (density * (profile.down(polar) + detail)));
      const auto count = static_cast<Index>(6 + density * ring_count(profile, detail, polar));
      sheet.rings.push_back(Ring::closed(polar, polar < pi ? count : 1));
    }
    return sheet;
  }
};

// Half of the azimuths of a circle that are within a cap.
double half_within(const Circle& circle, const Cap& cap) {
  const auto haversine = [](double angle) { return std::pow(std::sin(angle / 2), 2); };
  const double to_centre = angle_between(circle.axis, cap.axis);
  const double spare = haversine(cap.radius) - haversine(circle.polar - to_centre);
  const double radii = std::sin(circle.polar) * std::sin(to_centre);
  return spare <= 0 ? 0 : spare >= radii ? pi : 2 * std::asin(std::sqrt(spare / radii));
}

// The part of a circle that is within the request's radius.
struct Arc {
  Poles poles;
  double polar;
  bool is_track;
  double half;       // Of its azimuths.
  double bandwidth;  // In turns a radian of azimuth.

  Arc(const Model& model, const Circle& circle, const SurveyRequest& request, bool holds_spots)
      : poles(circle.axis, request.centre),
        polar(circle.polar),
        is_track(holds_spots),
        half(half_within(circle, {request.centre, request.radius})),
        bandwidth(std::sin(polar) * (model.aperture.girth(circle.axis) + model.radiator->detail) +
                  1) {}

  [[nodiscard]] double count(double density) const { return 2 * half * bandwidth * density; }

  void add_to(std::vector<Sheet>& sheets, double density) const {
    const auto steps = static_cast<Index>(std::ceil(count(density)));
    if (steps == 0) return;
    const double step = 2 * half / static_cast<double>(steps);
    for (Index first = 0; first <= steps; first += block_directions) {
      const Ring piece{polar, static_cast<double>(first) * step - half, step,
                       std::min(block_directions, steps + 1 - first)};
      sheets.push_back({poles, {piece}, density, is_track});
    }
  }

  // A lobe that is highest where the arc leaves a cap may have its best sample outside.
  void add_crossings_to(std::vector<Sheet>& sheets, const Cap& cap, double density) const {
    const double crossing = half_within({poles.axis, polar}, {cap.axis, cap.radius - 1e-13});
    if (crossing == 0 || crossing == pi) return;
    for (const double azimuth : {-crossing, crossing}) {
      sheets.push_back({{poles.axis, cap.axis}, {{polar, azimuth, 1, 1}}, density, is_track});
    }
  }
};

Circle circle_along_axis(const Model& model, const Vector3& centre) {
  return {Poles(model.aperture.axes[0], centre).side, pi / 2};
}

class SurveyPlan {
 public:
  SurveyPlan(const Model& model, const SurveyRequest& request) : model_(model), request_(request) {
    for (const Circle& cut : model.radiator->cuts) {
      const Circle turned_cut{model.groups[0].axes.from_own(cut.axis), cut.polar};
      if (!request.is_along_axis) arcs_.emplace_back(model, turned_cut, request, true);
    }
    if (request.is_along_axis) {
      arcs_.emplace_back(model, circle_along_axis(model, request.centre), request, true);
      return;
    }
    if (!model.radiator->has_area) return;
    // A lobe that rises through a rim has its top on it.
    if (request.theta < pi)
      arcs_.emplace_back(model, Circle{along_z, request.theta}, request, false);
    if (request.radius < pi) {
      arcs_.emplace_back(model, Circle{request.centre, request.radius},
                         SurveyRequest{request.centre}, false);
    }
    const Aperture& aperture = model.aperture;
    dome_ =
        std::ranges::min({Dome{along_z, request.theta}, Dome{request.centre, request.radius},
                          Dome{aperture.axes[0], pi}, Dome{aperture.axes[2], pi}},
                         {}, [&](const Dome& dome) { return dome.count(model, least_density); });
  }

  [[nodiscard]] double seconds(Context& context, double density) const {
    return level_seconds(context, model_, count(density), {request_.centre, request_.radius},
                         summit_tolerance);
  }

  // Closer samples cost a small array nothing.
  [[nodiscard]] double density(Context& context, double seconds) const {
    double density = close_density;
    while (density > least_density &&
           (count(density) > 2e5 || this->seconds(context, density) > seconds / 40)) {
      density = std::max(least_density, 0.8 * density);
    }
    return density;
  }

  [[nodiscard]] std::vector<Sheet> sheets(double density) const {
    std::vector<Sheet> sheets;
    if (dome_) sheets.push_back(dome_->sheet(model_, request_.centre, density));
    for (const Arc& arc : arcs_) {
      arc.add_to(sheets, density);
      for (const Cap& cap : request_.region(model_)) arc.add_crossings_to(sheets, cap, density);
    }
    return sheets;
  }

 private:
  [[nodiscard]] double count(double density) const {
    double sum = dome_ ? dome_->count(model_, density) : 0;
    for (const Arc& arc : arcs_) sum += arc.count(density);
    return sum;
  }

  const Model& model_;
  SurveyRequest request_;
  std::optional<Dome> dome_;
  std::vector<Arc> arcs_;
};

// Steps of a search on each side of the beam: about ten lobes.
constexpr double close_steps = 32;

Sheet patch_round(const Model& model, const Vector3& centre, const Chart& chart, double density,
                  double steps) {
  const Vector3& axis = model.aperture.axes[0];
  const double middle = angle_between(axis, centre);
  const double down = chart.steps()[0] * least_density / density;
  const double round = chart.steps()[1] * least_density / density;
  const auto side = static_cast<Index>(steps * density / least_density);
  const Index columns = std::min(side, static_cast<Index>(pi / round));
  Sheet patch{{axis, centre}, {}, density};
  for (Index i = -side; i <= side; ++i) {
    const double polar = middle + static_cast<double>(i) * down;
    if (polar <= 0 || polar >= pi) continue;
    patch.rings.push_back({polar, -static_cast<double>(columns) * round, round, 2 * columns + 1});
  }
  return patch;
}

// The surroundings of a request's centre.
struct Vicinity {
  Chart chart;
  SurveyRequest near;
  bool is_patch;  // Or else a survey of `near` covers it better.

  Vicinity(const Model& model, const SurveyRequest& request, double steps)
      : chart(model, request.centre, model.aperture.axes[0], false),
        near(request),
        is_patch(!request.is_along_axis && model.radiator->has_area && chart.circles()) {
    near.radius = std::min(request.radius, steps * chart.steps()[0]);
  }
};

}  // namespace

Region SurveyRequest::region(const Model& model) const {
  Region caps;
  if (is_along_axis) caps.push_back({Poles(model.aperture.axes[0], centre).start, pi / 2});
  if (theta < pi) caps.push_back({along_z, theta});
  if (radius < pi) caps.push_back({centre, radius});
  return caps;
}

SurveyRequest request_for_beam(const Model& model, const FigureOptions& options,
                               const Vector3& aim) {
  const bool is_upper = aim[2] >= 0 && (model.mirrors_along(along_z) || model.faces(along_z));
  const bool is_line = model.aperture.is_line() && model.is_isotropic();
  return {aim, options.search_theta_deg.value_or(is_upper && !is_line ? 90 : 180) * degree, pi,
          is_line};
}

SurveyRequest request_for_lobes(const Model& model, const FigureOptions& options,
                                const Vector3& beam) {
  const bool is_line = model.aperture.is_line() && model.radiator->has_area;
  const bool is_above = beam[2] >= -1e-7;
  return {beam, options.search_theta_deg.value_or(is_above && !is_line ? 90 : 180) * degree,
          options.search_radius_deg.value_or(180) * degree, is_line};
}

double survey_seconds(Context& context, const Model& model, const SurveyRequest& request) {
  return SurveyPlan(model, request).seconds(context, least_density);
}

SurveyRequest affordable(Context& context, const Model& model, SurveyRequest request,
                         double seconds) {
  if (survey_seconds(context, model, request) <= seconds) return request;
  // Lobes fall away from the beam, so the whole budget would seldom find a higher one.
  const double least = 4 / (model.aperture.diameter + model.radiator->detail);
  while (0.8 * request.radius > least && survey_seconds(context, model, request) > seconds / 4) {
    request.radius *= 0.8;
  }
  return request;
}

std::vector<Spot> survey(Field& field, const SurveyRequest& request, double seconds) {
  const SurveyPlan plan(field.model(), request);
  return summits(field, plan.sheets(plan.density(field.context(), seconds)),
                 request.region(field.model()));
}

std::vector<Spot> survey_closely(Field& field, const SurveyRequest& request, double seconds) {
  const Model& model = field.model();
  if (SurveyPlan(model, request).density(field.context(), seconds) == close_density) return {};
  const auto [chart, near, is_patch] = Vicinity(model, request, close_steps);
  if (!is_patch) return survey(field, near, seconds);
  const double samples = std::pow(2 * close_steps * close_density / least_density, 2);
  const double all =
      level_seconds(field.context(), model, samples, {near.centre, near.radius}, summit_tolerance);
  const double density = close_density * std::min(1.0, std::sqrt(seconds / 8 / all));
  if (density <= least_density) return {};
  return summits(field, {patch_round(model, request.centre, chart, density, close_steps)},
                 request.region(model));
}

std::vector<Sheet> sheets_over(const Model& model, const SurveyRequest& request, double density) {
  return SurveyPlan(model, request).sheets(density);
}

std::vector<Sheet> sheets_round(const Model& model, const SurveyRequest& request, double density,
                                double steps) {
  const auto [chart, near, is_patch] = Vicinity(model, request, steps);
  if (!is_patch) return sheets_over(model, near, density);
  return {patch_round(model, request.centre, chart, density, steps)};
}

}  // namespace diatile::detail::antenna
