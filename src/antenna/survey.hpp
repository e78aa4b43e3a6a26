// Samples a region closely enough to meet every lobe, within a budget.
#pragma once

#include "antenna/summits.hpp"
#include "diatile/antenna/figures.hpp"

namespace diatile::detail::antenna {

struct SurveyRequest {
  Vector3 centre = along_z;    ///< The beam, or where it is expected.
  double theta = pi;           ///< The most, in radians.
  double radius = pi;          ///< From the centre.
  bool is_along_axis = false;  ///< Only the half circle from a line's one end through the centre.

  [[nodiscard]] Region region(const Model& model) const;
};

/// Anywhere, unless the lower half is empty or repeats the upper.
SurveyRequest request_for_beam(const Model& model, const FigureOptions& options,
                               const Vector3& aim);
SurveyRequest request_for_lobes(const Model& model, const FigureOptions& options,
                                const Vector3& beam);

/// The request, with a smaller radius if it would take more than `seconds`.
SurveyRequest affordable(Context& context, const Model& model, SurveyRequest request,
                         double seconds);

double survey_seconds(Context& context, const Model& model, const SurveyRequest& request);

/// The samples that are higher than their neighbours. What is left of `seconds` makes them closer.
std::vector<Spot> survey(Field& field, const SurveyRequest& request, double seconds);

/// The same, more closely and only round the centre, since a taper squeezes the lobes next to a
/// beam.
std::vector<Spot> survey_closely(Field& field, const SurveyRequest& request, double seconds);

/// The samples of a survey of this density: all over, and within so many of a search's steps of the
/// centre.
std::vector<Sheet> sheets_over(const Model& model, const SurveyRequest& request, double density);
std::vector<Sheet> sheets_round(const Model& model, const SurveyRequest& request, double density,
                                double steps);

}  // namespace diatile::detail::antenna
