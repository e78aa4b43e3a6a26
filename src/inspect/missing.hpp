// Which of a source file's kernels a binary lacks, and why.
#pragma once

#include <string>
#include <vector>

#include "diatile/kernels.hpp"
#include "inspect/names.hpp"
#include "inspect/source_scan.hpp"

namespace diatile::inspect {

/// The kernels of a binary.
struct Holdings {
  std::vector<const KernelName*> usable;
  std::vector<const KernelName*> for_other_gpus;  ///< Only when a GPU is named.
  std::vector<const KernelName*> dropped;         ///< By the device link.
};

inline constexpr const char* why_dropped =
    "the device link dropped it, since nothing launches it; to keep it, link with "
    "-Xnvlink --ignore-host-info";

struct Source {
  std::string name;
  SourceScan scan;
  bool is_newer = false;  ///< Than the binary.
};

/// Throws ValueError if the file is not text.
Source read_source(const std::string& path, const std::string& binary);

std::vector<MissingKernel> find_missing(const Source& source, const Holdings& holdings);

}  // namespace diatile::inspect
