// --memory, and a job's files as the source and the destination of work in slabs.
#pragma once

#include "cli/command.hpp"
#include "diatile/context.hpp"
#include "io/file_access.hpp"

namespace diatile::cli {

Option memory_option(std::optional<std::string>& target);
/// The settings, with the limit that --memory gives.
Settings with_memory(Settings settings, const std::optional<std::string>& text);

/// For the contexts of a job with this limit, or with 0 none.
std::size_t workspace_within(Index memory_limit);

/// What this process holds now.
double resident_bytes();

/// What a limit leaves for arrays that are held whole, beside `taken` bytes.
Index bytes_for_whole_arrays(Index memory_limit, double taken);
/// What it leaves for slabs, or 0 if there is no limit. Throws MemoryError if nothing is left.
Index bytes_for_slabs(Index memory_limit, double taken);

}  // namespace diatile::cli
