#pragma once

#include <optional>

#include "diatile/context.hpp"
#include "diatile/scalar.hpp"
#include "diatile/view.hpp"

namespace diatile {

struct GramOptions {
  Scalar alpha = 1;  ///< If zero, x and d are not read.
  Scalar beta = 0;   ///< If zero, g is not read; otherwise only its lower triangle is.
  /// For complex x: true is the Hermitian xᴴ·diag(d)·x, which needs real d, alpha and beta, and
  /// false is the symmetric xᵀ·diag(d)·x.
  bool conjugate = true;
};

/// g = alpha·xᴴ·diag(d)·x + beta·g, with x (…, k, n), d (…, k) and g (…, n, n).
///
/// Both triangles are written and mirror each other exactly. Weights may have either sign. Types,
/// batches and overlap are as for adb.
void gram(Context& context, const ConstView& x, const std::optional<ConstView>& d, const View& g,
          const GramOptions& options = {});

}  // namespace diatile
