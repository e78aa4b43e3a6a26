// The fields of many weight vectors in fixed directions, in one operation on the context's device.
#pragma once

#include "antenna/field.hpp"
#include "diatile/fourier.hpp"

namespace diatile::detail::antenna {

using Single = std::complex<float>;

class BatchSums {
 public:
  /// The values for each direction: a conformal array's polarisations do not factor out.
  static Index parts_of(const Model& model) {
    return model.is_conformal() && model.shape().is_polarised ? 3 : 1;
  }
  /// Whether memory and single precision allow it.
  static bool is_possible(const Model& model, Index directions, double tolerance);

  BatchSums(Context& context, const Model& model, std::span<const Vector3> directions,
            double tolerance);

  /// What the power of a direction's parts is still to be multiplied by. It is NaN where the
  /// element is not known.
  [[nodiscard]] std::span<const float> gains() const { return gains_; }

  /// A row of weights gives a row of sums, which has all directions for each part in turn.
  void sum(std::span<const Single> weights, std::span<Single> sums);

 private:
  void make_plan(std::span<const Vector3> directions, double tolerance);
  void make_table(std::span<const Vector3> directions);

  Context& context_;
  const Model& model_;
  std::vector<float> gains_;
  std::optional<FourierPlan> plan_;
  // Or else each element's field in each direction.
  std::vector<Single> host_table_;
  std::span<const Single> table_;
  Staged<Single> staged_table_, staged_weights_, staged_sums_;
};

}  // namespace diatile::detail::antenna
