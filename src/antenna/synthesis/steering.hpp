// The linear map from weights to the field at a list of sites, and its adjoint. Vectors are on the
// host, and the sums run on the context's device.
#pragma once

#include "antenna/model.hpp"
#include "antenna/staging.hpp"
#include "antenna/synthesis/passes.hpp"
#include "antenna/synthesis/weights.hpp"
#include "cpu/passes.hpp"
#include "diatile/array.hpp"
#include "diatile/fourier.hpp"

namespace diatile::detail::antenna {

inline Phasor from_wide(Wide z) { return {z.re, z.im}; }
inline Wide to_wide(Phasor z) { return {z.real(), z.imag()}; }

template <class Pass>
void run_pass(Context& context, const Pass& pass) {
  if (context.device().is_cuda()) return run_on_gpu(context, pass);
  cpu::run_pass(context.threads(), pass);
}

/// The numbers that make up the field in a direction. Elements that all look one way share their
/// polarisation and phase, so only those that do not can need two.
int field_parts(const Model& model);

/// For each part, the weights whose inner product with others is the real part of their field.
std::vector<Weights> matched_weights(const Model& model, const Vector3& direction);

class SteeringMatrix {
 public:
  SteeringMatrix(Context& context, const Model& model);

  /// Each site's field is multiplied by its factor.
  void aim(std::vector<Vector3> directions, std::span<const double> factors, double tolerance);

  /// Numbers past the weights are passed over.
  void apply(const Weights& weights, Weights& fields);
  void apply_adjoint(const Weights& fields, Weights& weights);

  /// The most by which the latest adjoint is wrong, in length.
  [[nodiscard]] double adjoint_error() const { return adjoint_error_; }

  /// On the device, until the next `aim`.
  Waves waves();
  /// An estimate, for one product.
  [[nodiscard]] double seconds() const;

 private:
  [[nodiscard]] Index rows() const { return std::ssize(directions_) * parts_; }
  void make_plans();
  void keep_phases(Waves& waves);
  /// Has `map` turn `in` into `out` on the device.
  template <class Map>
  void on_device(std::span<const Phasor> in, std::span<Phasor> out, const Map& map);

  Context& context_;
  const Model& model_;
  int parts_;
  std::vector<int> group_of_;
  std::vector<Vector3> directions_;
  Scratch<Wide> gain_memory_;
  std::span<Wide> gains_;
  std::vector<FourierPlan> plans_;  // One for each of a few groups,
  std::optional<Array> matrix_;     // or else every entry.
  std::vector<Wide> phases_;
  Weights sums_;
  double tolerance_ = 0, adjoint_error_ = 0;

  Staged<Phasor> staged_in_, staged_out_;
  Staged<Vector3> staged_offsets_, staged_directions_;
  Staged<int> staged_groups_;
  Staged<Wide> staged_gains_;
  Staged<double> staged_positions_, staged_cosines_;
  std::optional<Waves> waves_;
};

}  // namespace diatile::detail::antenna
