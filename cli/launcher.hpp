// Whether mpirun or srun started this process as one of several, and how it then reaches MPI.
#pragma once

#include <memory>
#include <optional>

#include "cli/world.hpp"

namespace diatile::cli {

struct Launch {
  int rank;
  std::optional<int> size;  ///< PMIx does not tell.
};

/// From the environment. None if this process is alone, or DIATILE_ALONE says so.
std::optional<Launch> find_launch();

/// Loads the plugin and starts MPI. Throws ValueError if there is none that suits the launcher.
std::unique_ptr<World> start_world(const Launch& launch, const std::function<void()>& poll);

}  // namespace diatile::cli
