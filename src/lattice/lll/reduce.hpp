// The reduction of one basis of any shape and length, with its check.
#pragma once

#include "lattice/lll/job.hpp"

namespace diatile::detail::lattice {

/// On the host, each as narrow as it can be.
struct Reduced {
  Array basis;
  std::optional<Array> transform;
  Index rank;
};

/// The matrix is of i64 or an mp::integer, row-major, on the host and not empty.
Reduced reduce_basis(const Job& job, const ConstView& basis, bool wants_transform);
Reduced reduce_gram(const Job& job, const ConstView& gram, bool wants_transform);

}  // namespace diatile::detail::lattice
