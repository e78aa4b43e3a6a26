#pragma once

#include <optional>

#include "diatile/context.hpp"
#include "diatile/scalar.hpp"
#include "diatile/triangle.hpp"
#include "diatile/view.hpp"

namespace diatile {

struct AdbOptions {
  Scalar alpha = 1;  ///< If zero, a, d and b are not read.
  Scalar beta = 0;   ///< If zero, c is not read.
  /// The entries of c to compute. The others are neither read nor written.
  Triangle triangle = Triangle::both;
};

/// c = alpha·a·diag(d)·b + beta·c, with a (…, m, k), d (…, k), b (…, k, n) and c (…, m, n).
///
/// a, b and c share one of f32, f64, c64 and c128. d has that type or its real counterpart, and
/// std::nullopt stands for ones. Leading axes of the inputs broadcast to those of c, which must not
/// overlap an input.
///
/// Or all are mp::real, or all mp::integer, each of any width. Such a call waits for the stream. An
/// integer product is exact, and throws ValueError if c is too narrow for it.
void adb(Context& context, const ConstView& a, const std::optional<ConstView>& d,
         const ConstView& b, const View& c, const AdbOptions& options = {});

}  // namespace diatile
