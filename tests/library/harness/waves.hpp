// Geometries for Fourier sums, and a reference in long double.
#pragma once

#include <array>
#include <complex>
#include <vector>

#include "diatile/diatile.hpp"
#include "support/random.hpp"

namespace diatile::test {

using Numbers = std::vector<std::complex<double>>;
using Coordinates = std::array<std::vector<double>, 3>;

struct Interval {
  double centre = 0, half = 0;
};
using Box = std::vector<Interval>;  ///< One for each dimension.

/// Its first point is the box's highest corner and its second the lowest, where errors are worst.
Coordinates scatter(support::Random& random, const Box& box, Index count);
/// Evenly spaced as NumPy's linspace would make them.
Coordinates lattice(const Box& box, const Extents& counts);
Numbers random_numbers(support::Random& random, Index count);

struct Scene {
  Coordinates positions, directions;
  bool is_grid = false;

  [[nodiscard]] int dims() const;
  [[nodiscard]] Extents shape(bool of_positions) const;
  [[nodiscard]] Index count(bool of_positions) const;

  /// The worst error over Σ|in|: of all outputs if that is cheap, and else of the ends and a
  /// sample.
  [[nodiscard]] double error(const Numbers& in, const Numbers& out, bool is_adjoint) const;
};

/// A scene's coordinates on a device.
class Staged {
 public:
  /// For f32, the scene's coordinates must be f32 numbers.
  Staged(Context& context, const Scene& scene, DType type = f64, Order order = Order::row_major);

  [[nodiscard]] ConstView positions() const { return arrays_[0]; }
  [[nodiscard]] Directions directions() const;

 private:
  std::vector<Array> arrays_;
  bool is_grid_;
};

Array upload(Context& context, const Numbers& numbers, const Extents& shape);
Numbers download(Context& context, const ConstView& view);

/// One call of fourier_sum or fourier_adjoint.
Numbers transform(Context& context, const Scene& scene, const Numbers& in, bool is_adjoint,
                  const FourierOptions& options, DType type = c128);

}  // namespace diatile::test
