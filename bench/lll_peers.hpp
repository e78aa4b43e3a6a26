// Other lattice reducers, at their default settings. Each function reduces (count, n, m) bases on
// the host into a view of the same kind, and returns its seconds, without conversions, files or
// start-up.
#pragma once

#include <optional>
#include <ostream>
#include <string>

#include "diatile/view.hpp"

namespace diatile::bench {

/// libfplll, with the bases shared among the threads. If `is_fast`, it is told to use machine
/// integers and doubles, and so does not prove its result.
double fplll_reduce(const ConstView& bases, const View& out, int threads, bool is_fast);

struct PeerPrograms {
  std::string flatter;  ///< Its program.
  std::string blaster;  ///< The folder that holds its package.
  std::string python = "python3";
  int limit = 600;  ///< A program is stopped after so many seconds, and then has no time.
};

std::optional<double> flatter_reduce(const ConstView& bases, const View& out, int threads,
                                     const PeerPrograms& programs);
std::optional<double> blaster_reduce(const ConstView& bases, const View& out, int threads,
                                     const PeerPrograms& programs);

/// One basis, as fplll's text.
void print_basis(std::ostream& out, const ConstView& basis);

}  // namespace diatile::bench
