// Batches that the ranks of a team share. Only rank 0 gets the results.
#pragma once

#include <span>

#include "diatile/lll.hpp"
#include "diatile/team.hpp"

namespace diatile::detail::lattice {

/// Some consecutive bases of one group, as (count, n, m).
struct BatchPiece {
  std::size_t group;
  Index first;
  ConstView bases;
};

/// Each group is (…, n, m), on the host, and holds a basis at least. They are handed out as one
/// list, so that many small groups keep the ranks busy too. Of the options, these use only
/// `transform` and `progress`.
std::optional<std::vector<Reduction>> reduce_shared(
    Team& team, std::span<const ConstView> groups, const LllOptions& options,
    const std::function<Reduction(const BatchPiece&)>& reduce);
std::optional<std::vector<std::vector<LllVerdict>>> check_shared(
    Team& team, std::span<const ConstView> groups, const LllOptions& options,
    const std::function<std::vector<LllVerdict>(const BatchPiece&)>& check);

}  // namespace diatile::detail::lattice
