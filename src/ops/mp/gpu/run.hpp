#pragma once

#include "core/backend.hpp"

namespace diatile::detail::big {

/// Whether a warp for each number beats a thread. It does the same work in a tenth of the time,
/// with more instructions; and threads with very long numbers find too little shared memory.
inline bool takes_warps(const Backend& gpu, Index items, int limbs) {
  if (gpu.forced_method == "mp-threads") return false;
  if (gpu.forced_method == "mp-warps") return true;
  return limbs > 40 || (limbs >= 6 && items < Index{6} * limbs * gpu.processors());
}

/// Defined in run.cuh, or in stub.cpp for a CPU-only build, and made for a list of passes.
template <class Pass>
void run_on_gpu(Context& context, const Pass& pass);

}  // namespace diatile::detail::big
