// What an LdlFactor is inside. Arguments have been checked.
#pragma once

#include <memory>

#include "diatile/ldl.hpp"

namespace diatile::detail::ldl {

class Factorisation {
 public:
  Factorisation(Device device, DType type, const Extents& shape)
      : device(device), type(type), shape(shape) {}
  virtual ~Factorisation() = default;

  virtual void factor(Context& context, const ConstView& k) = 0;
  virtual std::vector<LdlSummary> summaries(Context& context) = 0;
  virtual std::vector<double> conditions(Context& context) = 0;
  /// b and x are (…, r, n).
  virtual SolveStatus solve(Context& context, const ConstView& b, const View& x,
                            int refinements) = 0;
  virtual void lower(Context& context, const View& out) = 0;
  /// Each may be null.
  virtual void vectors(Context& context, const View* diagonal, const View* subdiagonal,
                       const View* permutation) = 0;

  const Device device;
  const DType type;
  const Extents shape;
};

/// It holds nothing until it has factored.
std::unique_ptr<Factorisation> make_factorisation(Context& context, DType type,
                                                  const Extents& shape, const LdlOptions& options);

}  // namespace diatile::detail::ldl
