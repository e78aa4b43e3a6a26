// Holds what lll and check_lll return against the oracle of minors.hpp.
#pragma once

#include "harness/lattices.hpp"

namespace diatile::test {

/// Each matrix of an array of any integer type.
std::vector<Exact> matrices_of(Context& context, const ConstView& view);

/// As i64 if that holds them, on the context's device. One matrix gets no batch axis.
Array lattice_array(Context& context, const std::vector<Exact>& batch);

/// Calls lll with the transform and without, and tests all that it promises of each member of
/// `input`. The summaries and bases are those of the call without.
struct Reduced {
  std::vector<Exact> bases;
  std::vector<LllSummary> summaries;
};
Reduced expect_reduces(Context& context, const ConstView& input, const LllOptions& options = {});
Exact expect_reduces(Context& context, const Exact& input, const LllOptions& options = {});

/// Whether check_lll names a condition that the first faulty row breaks, or none if none does.
std::vector<LllVerdict> expect_verdicts(Context& context, const ConstView& input,
                                        const LllOptions& options = {});

}  // namespace diatile::test
