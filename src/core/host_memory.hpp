#pragma once

#include <memory>

#include "diatile/view.hpp"

namespace diatile::detail {

/// Bytes that this process can hope to hold: memory and swap, or its own or its group's limit.
Index host_memory_limit();

/// Of those, the bytes that Linux can still supply without swapping.
Index free_host_memory();

/// Memory aligned to 256 bytes. Throws MemoryError, also where Linux would promise more than it
/// has.
std::shared_ptr<void> allocate_host(Index bytes);

}  // namespace diatile::detail
