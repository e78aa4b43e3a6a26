#pragma once

namespace diatile::detail::cuda {

/// What plans need to know of a GPU. It is plain data, so that they can be tested without one.
struct Limits {
  int architecture = 0;  ///< 90 for sm_90.
  int multiprocessors = 0;
  int shared_per_block = 0;  ///< Bytes, after opting in.
};

}  // namespace diatile::detail::cuda
