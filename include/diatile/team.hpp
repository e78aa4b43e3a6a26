// Processes that share a job. diatile/mpi.hpp makes one of a communicator; see docs/cluster.md.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "diatile/gram.hpp"
#include "diatile/lstsq.hpp"

namespace diatile {

/// Messages between two ranks arrive whole, of any size, and in the order sent. A failure throws
/// DeviceError.
class Team {
 public:
  using Message = std::vector<std::byte>;

  virtual ~Team() = default;

  /// From 0.
  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;

  /// It may wait until the message is received.
  virtual void send(int to, std::span<const std::byte> message) = 0;
  virtual Message receive(int from) = 0;
  /// A rank whose message has arrived, if there is one. It does not wait.
  virtual std::optional<int> waiting() = 0;
};

// Every rank makes these calls with its own rows, which may be none, and gets the same result. An
// error on one rank is thrown on all. A rank's arrays are all on its context's device, or else all
// on the host, from where they are streamed. Types are not of multiple precision.

/// Only rank 0's g is read.
void gram(Context& context, Team& team, const ConstView& x, const std::optional<ConstView>& d,
          const View& g, const GramOptions& options = {});

/// The summary counts rows through the ranks in order. It goes no further than double-double, and
/// throws MemoryError for powers that only more bits could tell apart.
[[nodiscard]] LstsqSummary lstsq(Context& context, Team& team, const ConstView& x,
                                 const ConstView& y, const std::optional<ConstView>& weights,
                                 const View& beta, const LstsqOptions& options = {});

}  // namespace diatile
