// The array operations. They are plain C++20 and need no CUDA header. See also antenna.hpp.
#pragma once

#include "diatile/adb.hpp"        // IWYU pragma: export
#include "diatile/array.hpp"      // IWYU pragma: export
#include "diatile/context.hpp"    // IWYU pragma: export
#include "diatile/convert.hpp"    // IWYU pragma: export
#include "diatile/copy.hpp"       // IWYU pragma: export
#include "diatile/device.hpp"     // IWYU pragma: export
#include "diatile/error.hpp"      // IWYU pragma: export
#include "diatile/fourier.hpp"    // IWYU pragma: export
#include "diatile/gram.hpp"       // IWYU pragma: export
#include "diatile/gso.hpp"        // IWYU pragma: export
#include "diatile/kernels.hpp"    // IWYU pragma: export
#include "diatile/ldl.hpp"        // IWYU pragma: export
#include "diatile/lll.hpp"        // IWYU pragma: export
#include "diatile/lstsq.hpp"      // IWYU pragma: export
#include "diatile/ratios.hpp"     // IWYU pragma: export
#include "diatile/streamed.hpp"   // IWYU pragma: export
#include "diatile/team.hpp"       // IWYU pragma: export
#include "diatile/transpose.hpp"  // IWYU pragma: export
#include "diatile/version.hpp"    // IWYU pragma: export
#include "diatile/view.hpp"       // IWYU pragma: export
