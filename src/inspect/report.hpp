#pragma once

#include <vector>

#include "diatile/kernels.hpp"
#include "inspect/missing.hpp"
#include "io/input_file.hpp"

namespace diatile::inspect {

/// All of diatile::kernels but opening the files and checking the options.
KernelReport report_on(const io::InputFile& file, const std::vector<Source>& sources,
                       const KernelsOptions& options);

}  // namespace diatile::inspect
