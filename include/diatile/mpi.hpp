// A Team made of an MPI communicator; see docs/cluster.md. The library itself never links MPI, so a
// program that includes this header does.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <utility>

#include "diatile/error.hpp"
#include "diatile/team.hpp"

namespace diatile {
namespace detail {

inline void check_mpi(const char* call, int status) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING + 1> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw DeviceError(std::string(call) + " failed: " + text.data());
}

inline bool mpi_is_running() {
  int has_started = 0;
  int has_ended = 0;
  MPI_Initialized(&has_started);
  MPI_Finalized(&has_ended);
  return has_started != 0 && has_ended == 0;
}

/// Owns a communicator, and may outlive MPI.
struct Communicator {
  Communicator() = default;
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator() {
    if (handle != MPI_COMM_NULL && mpi_is_running()) MPI_Comm_free(&handle);
  }

  MPI_Comm handle = MPI_COMM_NULL;
};

}  // namespace detail

struct MpiOptions {
  /// A longer message goes in parts, since MPI counts in an int.
  int part_bytes = 1 << 30;
  /// Called again and again while this rank waits for another. It must not throw.
  std::function<void()> poll = nullptr;
};

/// MPI is called only on the thread that calls diatile, so MPI_THREAD_FUNNELED is enough.
class MpiTeam final : public Team {
 public:
  /// Every rank of the communicator must call this, with one `part_bytes`. It works on a duplicate,
  /// so its messages never meet the caller's.
  explicit MpiTeam(MPI_Comm communicator, MpiOptions options = {}) : options_(std::move(options)) {
    using detail::check_mpi;
    if (!detail::mpi_is_running()) throw ValueError("MpiTeam: MPI is not running; call MPI_Init");
    if (communicator == MPI_COMM_NULL) throw ValueError("MpiTeam: the communicator is null");
    if (options_.part_bytes < 1) throw ValueError("MpiTeam: part_bytes must be positive");
    check_mpi("MPI_Comm_dup", MPI_Comm_dup(communicator, &all_.handle));
    check_mpi("MPI_Comm_set_errhandler", MPI_Comm_set_errhandler(all_.handle, MPI_ERRORS_RETURN));
    check_mpi("MPI_Comm_rank", MPI_Comm_rank(all_.handle, &rank_));
    check_mpi("MPI_Comm_size", MPI_Comm_size(all_.handle, &size_));
    check_mpi("MPI_Comm_split_type", MPI_Comm_split_type(all_.handle, MPI_COMM_TYPE_SHARED, rank_,
                                                         MPI_INFO_NULL, &node_.handle));
    check_mpi("MPI_Comm_rank", MPI_Comm_rank(node_.handle, &rank_on_node_));
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  /// Among the ranks of this machine, from 0. Modulo its GPUs, that is the one to take.
  [[nodiscard]] int rank_on_node() const { return rank_on_node_; }
  /// Those ranks. The team owns it.
  [[nodiscard]] MPI_Comm node() const { return node_.handle; }

  // A long message may move only while both ranks are in MPI. So the sender naps until its size has
  // been taken, and then stays awake.
  void send(int to, std::span<const std::byte> message) override {
    const std::uint64_t size = message.size();
    MPI_Request request = MPI_REQUEST_NULL;
    if (size <= most_short_bytes) {
      detail::check_mpi("MPI_Isend", MPI_Isend(message.data(), static_cast<int>(size), MPI_BYTE, to,
                                               bytes_tag, all_.handle, &request));
      return wait_for(request);
    }
    detail::check_mpi("MPI_Issend",
                      MPI_Issend(&size, 1, MPI_UINT64_T, to, size_tag, all_.handle, &request));
    wait_for(request);
    for (std::size_t at = 0; at < size; at += options_.part_bytes) {
      detail::check_mpi("MPI_Send", MPI_Send(&message[at], part_of(size - at), MPI_BYTE, to,
                                             bytes_tag, all_.handle));
    }
  }

  Message receive(int from) override {
    const auto take = [&](void* data, int count, MPI_Datatype type, int tag) {
      detail::check_mpi("MPI_Recv",
                        MPI_Recv(data, count, type, from, tag, all_.handle, MPI_STATUS_IGNORE));
    };
    MPI_Status status{};
    wait_until([&] { return has_arrived(from, status); });
    if (status.MPI_TAG == bytes_tag) {
      int count = 0;
      detail::check_mpi("MPI_Get_count", MPI_Get_count(&status, MPI_BYTE, &count));
      Message message(count);
      take(message.data(), count, MPI_BYTE, bytes_tag);
      return message;
    }
    std::uint64_t size = 0;
    take(&size, 1, MPI_UINT64_T, size_tag);
    Message message(size);
    for (std::size_t at = 0; at < size; at += options_.part_bytes) {
      take(&message[at], part_of(size - at), MPI_BYTE, bytes_tag);
    }
    return message;
  }

  std::optional<int> waiting() override {
    // A probe may fetch a message only for the next one to find.
    MPI_Status status{};
    for (int probe = 0; probe < 2; ++probe) {
      if (has_arrived(MPI_ANY_SOURCE, status)) return status.MPI_SOURCE;
    }
    if (options_.poll) options_.poll();
    return {};
  }

 private:
  static constexpr int bytes_tag = 0, size_tag = 1;
  static constexpr std::size_t most_short_bytes = 16384;

  [[nodiscard]] int part_of(std::size_t bytes) const {
    return static_cast<int>(std::min<std::size_t>(bytes, options_.part_bytes));
  }

  void wait_for(MPI_Request& request) const {
    wait_until([&] {
      int is_done = 0;
      detail::check_mpi("MPI_Test", MPI_Test(&request, &is_done, MPI_STATUS_IGNORE));
      return is_done != 0;
    });
  }

  bool has_arrived(int from, MPI_Status& status) const {
    int found = 0;
    detail::check_mpi("MPI_Iprobe", MPI_Iprobe(from, MPI_ANY_TAG, all_.handle, &found, &status));
    return found != 0;
  }

  // MPI's own waits spin, which takes a core from ranks that work. Naps grow with the wait, so they
  // add only a small part to it.
  template <class Condition>
  void wait_until(const Condition& is_met) const {
    using Clock = std::chrono::steady_clock;
    constexpr Clock::duration spin = std::chrono::microseconds(50);
    constexpr Clock::duration longest_nap = std::chrono::milliseconds(1);
    for (const auto start = Clock::now(); !is_met();) {
      const Clock::duration waited = Clock::now() - start;
      if (waited < spin) continue;
      if (options_.poll) options_.poll();
      std::this_thread::sleep_for(std::min(waited / 16, longest_nap));
    }
  }

  MpiOptions options_;
  detail::Communicator all_, node_;
  int rank_ = 0, size_ = 1, rank_on_node_ = 0;
};

}  // namespace diatile
