// A problem's rows on the device: all at once, or a slab at a time from the host.
#pragma once

#include <functional>

#include "ops/lstsq/passes.hpp"
#include "ops/lstsq/problem.hpp"

namespace diatile::detail::lstsq {

struct Sources {
  /// x and y are matrices.
  explicit Sources(const Problem& problem);

  Source x, x_low, y, y_low, weights;
};

class Rows {
 public:
  Rows(Context& context, const Problem& problem);

  /// Calls `use` with each slab as a problem on the device, and the number of its first row.
  void for_each_slab(const std::function<void(const Problem&, Index first)>& use);

  [[nodiscard]] Index in_a_slab() const { return in_a_slab_; }
  /// Of every rank. The numbers of rows go through the ranks in order.
  [[nodiscard]] Index count() const { return count_; }

 private:
  [[nodiscard]] Index slab_bytes(Index rows) const;
  /// Has `change` replace each of the problem's views, given the type that it should have.
  template <class Change>
  [[nodiscard]] Problem with_each(const Change& change) const;

  const Problem& problem_;
  Index in_a_slab_, first_ = 0, count_ = 0;
  std::optional<streaming::Ferry> ferry_;
};

}  // namespace diatile::detail::lstsq
