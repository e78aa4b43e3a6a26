#pragma once

namespace diatile::detail::cuda {

/// What plans need to know of a GPU. It is plain data, so that they can be tested without one.
struct Limits {
  int architecture = 0;  ///< 90 for sm_90.
  int multiprocessors = 0;
  int shared_per_block = 0;    ///< Bytes, after opting in.
  bool is_ptx_forced = false;  ///< The driver ignores all machine code.

  bool operator==(const Limits&) const = default;

  /// They are built for sm_90a, and have no PTX.
  [[nodiscard]] bool runs_hopper_kernels() const { return architecture == 90 && !is_ptx_forced; }
};

}  // namespace diatile::detail::cuda
