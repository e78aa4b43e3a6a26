// The positions and directions of a Fourier sum.
#pragma once

#include <array>

#include "call.hpp"
#include "diatile/fourier.hpp"

namespace diatile::python {

/// The last axes of the arrays on either side of a sum.
struct FourierShapes {
  Extents positions;
  Extents directions;

  /// Throws unless the input ends in the axes of its side.
  [[nodiscard]] Extents result_for(const Operand& input, bool is_adjoint) const;
};

class Geometry {
 public:
  /// Names the directions to the call. For a grid, `directions` is a tuple of its axes.
  Geometry(Call& call, Operand& positions, nb::handle directions, bool is_grid);

  [[nodiscard]] FourierShapes shapes() const;
  /// The complex type to which the coordinates and the input, if any, promote.
  [[nodiscard]] DType promote(const Call& call, const Operand* input) const;
  /// Gives each array a type that the library reads.
  void widen();

  /// For use within Call::run.
  [[nodiscard]] ConstView positions() const { return positions_.view(); }
  [[nodiscard]] Directions directions() const;

 private:
  Operand& positions_;
  /// The list, or the grid's axes. The rest are null.
  std::array<Operand*, 3> directions_{};
  bool is_grid_;
};

}  // namespace diatile::python
