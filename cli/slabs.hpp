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

/// What is left of the limit for slabs, given `held` bytes that the job has yet to fill. 0 if there
/// is no limit. Throws MemoryError if nothing is left.
Index bytes_for_slabs(const Context& context, Index memory_limit, double held);

}  // namespace diatile::cli
