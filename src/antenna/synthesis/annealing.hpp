// Simulated annealing over the states of phase shifters.
#pragma once

#include "antenna/synthesis/bench.hpp"

namespace diatile::detail::antenna {

/// Turns the weights by whole states, and returns the best that it meets. It leaves `start` as it
/// is if the array is too large for a table of its terms.
Candidate anneal(Bench& bench, const Hardware& hardware, Candidate start, int phase_bits);

}  // namespace diatile::detail::antenna
