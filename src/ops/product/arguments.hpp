// The checks of adb and gram, for arrays on the back end's device.
#pragma once

#include "core/backend.hpp"
#include "diatile/adb.hpp"
#include "diatile/gram.hpp"

namespace diatile::detail {

/// Rounded to the precision of the result.
struct Multipliers {
  std::complex<double> alpha, beta;
};

Multipliers check_adb(Backend& backend, const ConstView& a, const std::optional<ConstView>& d,
                      const ConstView& b, const ConstView& c, const AdbOptions& options);
Multipliers check_gram(Backend& backend, const ConstView& x, const std::optional<ConstView>& d,
                       const ConstView& g, const GramOptions& options);

}  // namespace diatile::detail
