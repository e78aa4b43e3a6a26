// One call's checked input, and how its members are shared among threads.
#pragma once

#include <atomic>
#include <string>
#include <thread>

#include "core/operation.hpp"
#include "diatile/lll.hpp"
#include "lattice/lll/job.hpp"
#include "lattice/lll/small.hpp"

namespace diatile::detail::lattice {

class Batch {
  std::optional<Context> own_host_;

 public:
  Batch(std::string_view operation, Context& context, const ConstView& basis,
        const LllOptions& options);

  /// Whether the path for small bases takes its shape.
  [[nodiscard]] bool is_small() const;
  /// `input` is `source`, on any device. The outputs are null.
  [[nodiscard]] SmallBatch small(const ConstView& input) const;
  /// The input's shape, with another last axis.
  [[nodiscard]] Extents shape_with(Index columns) const;

  /// So many more members are done, and `part` of the next. Only the caller's thread reports it.
  void advance(Index members, double part = 0);
  /// Calls `body(job, index)` for each index into `members`: with a thread each if they are many.
  void each_alone(std::span<const Index> members,
                  const std::function<void(const Job&, Index)>& body);

  Context &context, &host;
  const LllOptions& options;
  Array source;  ///< From checked_source.
  Index count, n, m;

 private:
  void poll() const;

  std::string_view operation_;
  Extents shape_;
  Conditions conditions_;
  std::string method_;
  std::thread::id caller_ = std::this_thread::get_id();
  std::atomic<Index> done_ = 0;
  double told_ = 0;
  Operation polled_{host.backend()};
};

}  // namespace diatile::detail::lattice
