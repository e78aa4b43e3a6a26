// Processes that share a job. diatile/mpi.hpp makes one of a communicator; see docs/cluster.md.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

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

}  // namespace diatile
