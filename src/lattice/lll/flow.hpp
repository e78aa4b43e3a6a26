// Long entries and dependent rows; docs/lll.md has the method.
#pragma once

#include "lattice/lll/job.hpp"

namespace diatile::detail::lattice {

/// Keeps [2^t·B | I] roughly reduced while t rises, until the second part no longer matters. That
/// leaves rows which are zero, or independent and well conditioned. It promises only that the
/// lattice stays the same. More `care` makes its steps shorter.
void flow(const Job& job, Lattice& lattice, int care = 0);

}  // namespace diatile::detail::lattice
