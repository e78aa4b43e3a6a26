// Whether a launch fits, how many of its blocks run at once, and what would make it fit.
#pragma once

#include "inspect/code.hpp"

namespace diatile::inspect {

/// The largest block by what is known of the kernel, which is all unless its registers may grow.
int max_threads(const Entry& kernel, int gpu);

/// Judges the launch in `options`. What the verdict rests on goes to `notes`.
KernelLaunch judge(const Entry& kernel, int gpu, const KernelsOptions& options,
                   std::vector<std::string>& notes);

/// "256", "12×12" or "8×8×4".
std::string to_string(const Dim3& sides);

}  // namespace diatile::inspect
