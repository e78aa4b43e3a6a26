#include <sched.h>

#include <algorithm>
#include <array>

#include "cli/world.hpp"
#include "diatile/mpi.hpp"

namespace diatile::cli {
namespace {

// Each core is divided among the ranks that may run on it.
int share_among(MPI_Comm node) {
  cpu_set_t own;
  CPU_ZERO(&own);
  sched_getaffinity(0, sizeof(own), &own);
  std::array<int, CPU_SETSIZE> users{};
  for (int core = 0; core < CPU_SETSIZE; ++core) users[core] = CPU_ISSET(core, &own) ? 1 : 0;
  detail::check_mpi("MPI_Allreduce",
                    MPI_Allreduce(MPI_IN_PLACE, users.data(), CPU_SETSIZE, MPI_INT, MPI_SUM, node));
  double share = 1e-6;  // Against rounding down.
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &own)) share += 1.0 / users[core];
  }
  return share >= CPU_COUNT(&own) ? 0 : std::max(static_cast<int>(share), 1);
}

class MpiWorld final : public World {
 public:
  explicit MpiWorld(const std::function<void()>& poll)
      : team_(MPI_COMM_WORLD, {.poll = poll}),
        back_channel_(MPI_COMM_WORLD),
        share_of_cores_(share_among(team_.node())) {}
  MpiWorld(const MpiWorld&) = delete;
  MpiWorld& operator=(const MpiWorld&) = delete;
  ~MpiWorld() override { MPI_Finalize(); }

  Team& team() override { return team_; }
  Team& back_channel() override { return back_channel_; }
  [[nodiscard]] int rank_on_node() const override { return team_.rank_on_node(); }
  [[nodiscard]] int share_of_cores() const override { return share_of_cores_; }
  void abort(int status) override { MPI_Abort(MPI_COMM_WORLD, status); }

 private:
  MpiTeam team_, back_channel_;
  int share_of_cores_;
};

}  // namespace

World* diatile_start_world(const std::function<void()>& poll) {
  int provided = 0;
  detail::check_mpi("MPI_Init_thread",
                    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided));
  return new MpiWorld(poll);
}

}  // namespace diatile::cli
