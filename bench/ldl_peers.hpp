// LAPACK's and cuSOLVER's factorisations, which work in place.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "diatile/array.hpp"
#include "diatile/context.hpp"

namespace diatile::bench {

struct LdlCase {
  Index n = 0;
  Index count = 1;
  bool pivots = true;

  [[nodiscard]] std::string name() const {
    return (count > 1 ? "batch:" : pivots ? "pivoted:" : "unpivoted:") + std::to_string(n);
  }
};

struct LdlPeer {
  std::string name;
  bool needs_definite = false;
  /// Factors the case's matrices, which have no gaps, from one triangle. It says whether the
  /// library took the call.
  std::function<bool(void* matrices, bool is_upper)> factor;
  std::shared_ptr<Array> info;  ///< LAPACK's, for each matrix of the last call.
};

/// On a processor newer than itself, OpenBLAS takes slow kernels, which would flatter diatile.
void warn_if_lapack_is_outdated();

/// Each has its workspace made.
std::vector<LdlPeer> lapack_peers(Context& context, DType type, const LdlCase& spec);
std::vector<LdlPeer> cusolver_peers(Context& context, DType type, const LdlCase& spec);

}  // namespace diatile::bench
