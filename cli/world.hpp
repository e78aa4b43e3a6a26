// All that the program needs of MPI. A plugin holds it, so that a run alone never loads MPI.
#pragma once

#include <functional>

#include "diatile/team.hpp"

namespace diatile::cli {

/// The ranks that the launcher started. Destroying it ends MPI, which all of them must do.
class World {
 public:
  virtual ~World() = default;

  /// For the job.
  virtual Team& team() = 0;
  /// The same ranks, for how the job ended, which must get through whatever `team` is doing.
  virtual Team& back_channel() = 0;
  [[nodiscard]] virtual int rank_on_node() const = 0;
  /// This rank's part of the cores that it may use, if other ranks may use them too; or else 0.
  [[nodiscard]] virtual int share_of_cores() const = 0;
  /// Has the launcher end every rank, and exit with this status.
  virtual void abort(int status) = 0;
};

/// The plugin's entry, which starts MPI. `poll` is called while `team` waits. The caller owns the
/// result.
extern "C" World* diatile_start_world(const std::function<void()>& poll);

}  // namespace diatile::cli
