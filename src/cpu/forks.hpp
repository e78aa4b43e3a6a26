#pragma once

namespace diatile::detail::cpu {

/// Whether this process was forked from one that may have had threads. It has none of them, but GNU
/// OpenMP would wait for them for ever.
bool may_have_lost_threads();

}  // namespace diatile::detail::cpu
