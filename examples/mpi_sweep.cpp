// Sweeps a 16×16 array over a band, on as many ranks as mpirun starts.
#include <cstdio>
#include <diatile/antenna.hpp>
#include <diatile/mpi.hpp>
#include <exception>

namespace antenna = diatile::antenna;

int main(int argc, char** argv) try {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  diatile::MpiTeam team(MPI_COMM_WORLD);

  const auto usable = diatile::devices().usable;  // The CPU, and then the GPUs.
  const std::size_t gpus = usable.size() - 1;
  diatile::Context context(usable[gpus == 0 ? 0 : 1 + team.rank_on_node() % gpus].device);

  antenna::Layout layout;
  for (int y = 0; y < 16; ++y) {
    for (int x = 0; x < 16; ++x) layout.positions.push_back({0.015 * x, 0.015 * y, 0});
  }

  const antenna::SweepOptions band{.frequencies_hz = {8e9, 9e9, 10e9, 11e9, 12e9}};
  if (const auto rows = antenna::sweep(context, team, layout, {}, band)) {  // Only on rank 0.
    for (const antenna::SweepRow& row : *rows) {
      std::printf("%g GHz: %.2f dBi\n", *row.frequency_hz / 1e9, *row.figures.directivity_dbi);
    }
  }
  MPI_Finalize();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  MPI_Abort(MPI_COMM_WORLD, 1);
}
