// Reordering axes. Elements of any type move bit for bit, unless an option changes them.
#pragma once

#include "diatile/context.hpp"
#include "diatile/scalar.hpp"
#include "diatile/view.hpp"

namespace diatile {

struct TransposeOptions {
  /// Multiplies each element. Any value but 1 needs f16, f32, f64, c64, c128 or an mp::real.
  Scalar scale = 1;
  /// Conjugates each element before it is scaled. A real type is left as it is.
  bool conjugate = false;
};

/// out (…, n, m) = a (…, m, n) with its last two axes exchanged. out must not overlap a.
void transpose(Context& context, const ConstView& a, const View& out,
               const TransposeOptions& options = {});

/// Axis i of out is axis axes[i] of a, as in NumPy's transpose. out must not overlap a.
void permute(Context& context, const ConstView& a, const Extents& axes, const View& out,
             const TransposeOptions& options = {});

/// Transposes each matrix of a (…, m, n) in its own memory, and returns the view (…, n, m) of the
/// result, in a's storage order. A matrix that is not square must have no gaps. The workspace is at
/// most 5% of a, or 16 MiB if that is more.
[[nodiscard]] View transpose_in_place(Context& context, const View& a,
                                      const TransposeOptions& options = {});

}  // namespace diatile
