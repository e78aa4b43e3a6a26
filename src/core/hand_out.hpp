// Independent items, handed to the ranks of a team as they come free.
#pragma once

#include <functional>

#include "core/parcel.hpp"
#include "diatile/view.hpp"

namespace diatile::detail {

struct Chores {
  Index count = 0;
  /// Does the items from `first` to `end` − 1, and puts their results in the parcel. Rank 0 calls
  /// it on a second thread, since the caller's must be free to answer the other ranks.
  std::function<void(Index first, Index end, Parcel&)> work;
  /// Takes those results, on the calling thread of rank 0. Ranges come in any order.
  std::function<void(Index first, Index end, Parcel&)> keep;
  /// Gets the part that is done, on that thread.
  std::function<void(double)> progress = nullptr;
};

/// Only within `together`. After an error, ranks finish the range that they have and get no more.
/// Returns whether this rank kept all of the results. Rank 0 always does the first item.
bool hand_out(Team& team, const Chores& chores);

}  // namespace diatile::detail
