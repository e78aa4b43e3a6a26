// The one parallel loop of the CPU back end.
#pragma once

#include <functional>

#include "diatile/view.hpp"

namespace diatile::detail::cpu {

/// Calls `body(task, worker)` for each task, on at most `workers` threads. No two calls with the
/// same `worker` run at once, so it can index scratch memory. Any worker may get any task, and
/// there may be only one, so a result must depend on the task alone. If a call throws, the tasks
/// not yet begun are dropped and the exception is thrown again here.
void parallel_for(int workers, Index tasks, const std::function<void(Index, int)>& body);

}  // namespace diatile::detail::cpu
