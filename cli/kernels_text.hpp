#pragma once

#include <string>

#include "diatile/kernels.hpp"

namespace diatile::cli {

/// The report of `diatile kernels` for people: a table, then the answer to each question.
std::string as_text(const KernelReport& report, const KernelsOptions& options);

}  // namespace diatile::cli
