// Samples a region closely enough to meet every lobe, within a budget.
#pragma once

#include "antenna/summits.hpp"

namespace diatile::detail::antenna {

struct SurveyRequest {
  Vector3 centre = along_z;    ///< The beam, or where it is expected.
  double theta = pi;           ///< The most, in radians.
  double radius = pi;          ///< From the centre.
  bool is_along_axis = false;  ///< Only the half circle from a line's one end through the centre.

  [[nodiscard]] Region region(const Model& model) const;
};

/// The request, with a smaller radius if it would take more than `seconds`.
SurveyRequest affordable(Context& context, const Model& model, SurveyRequest request,
                         double seconds);

double survey_seconds(Context& context, const Model& model, const SurveyRequest& request);

/// The samples that are higher than their neighbours. What is left of `seconds` makes them closer.
std::vector<Spot> survey(Field& field, const SurveyRequest& request, double seconds);

/// The same, more closely and only round the centre, since a taper squeezes the lobes next to a
/// beam.
std::vector<Spot> survey_closely(Field& field, const SurveyRequest& request, double seconds);

}  // namespace diatile::detail::antenna
