// A least-squares fit of files, in as many bits as their text calls for.
#pragma once

#include <string>
#include <vector>

#include "cli/job.hpp"
#include "cli/observations.hpp"
#include "diatile/lstsq.hpp"

namespace diatile::cli {

struct Fit {
  Observations data;
  std::vector<std::string> terms;
  Array beta;  ///< A matrix, of the type that the first reading gave the data.
  LstsqSummary summary{};
  Outcome outcome{};
  bool wants_more_bits = false;  ///< Than work in slabs has.
};

Fit fit_files(const ObservationFiles& files, const io::Reading& reading,
              const LstsqOptions& options, Job& job, Console& console);

}  // namespace diatile::cli
