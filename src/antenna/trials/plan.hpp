// Where the trials are sampled and how closely, from the nominal pattern and the errors' sizes.
#pragma once

#include "antenna/survey.hpp"
#include "antenna/trials/errors.hpp"

namespace diatile::detail::antenna {

class TrialPlan {
 public:
  /// `widened` is the model of a TrialModel.
  TrialPlan(Context& context, const Model& nominal, const Model& widened,
            const TrialOptions& options, const Figures& figures);

  /// Whether a trial that has this sidelobe level on `sheets` may have a higher one elsewhere.
  [[nodiscard]] bool needs_all_sheets(const TrialModel& trial, double level) const;

  Vector3 peak;  ///< The nominal one.
  Region beam_region, lobe_region;
  std::optional<Vector3> track;  ///< A line's beam is a cone, so it is held to one circle.
  /// The first leave out the far lobes, if errors are too small to make those the highest.
  std::vector<Sheet> sheets, all_sheets;
  /// About the level of a trial's sidelobe. Samples need only tell which lobes come near it.
  double sidelobe = 0;
  double tolerance = 0;  ///< Of the samples.

 private:
  void leave_out_far_lobes(Field& nominal, const Model& widened, SurveyRequest request,
                           const Figures& figures, double allowed);

  std::optional<double> far_level_;  // The most that the nominal pattern has in what is left out.
};

Index samples_in(std::span<const Sheet> sheets);

}  // namespace diatile::detail::antenna
