// The columns of a table that --response, --columns and --weight-column name.
#pragma once

#include "cli/observations.hpp"

namespace diatile::cli {

using Places = std::vector<std::size_t>;

struct ColumnChoice {
  Places responses, predictors, weights;

  /// With no --columns, the predictors are those of `candidates` that have no other use.
  ColumnChoice(const ObservationFiles& files, const Places& candidates,
               const std::function<std::size_t(const std::string&)>& place_of);

  /// In order, and each once.
  [[nodiscard]] Places used() const;
  /// `table` has the columns `held`, which are in order. With `job`, they are for its slabs.
  [[nodiscard]] Observations taken_from(const Variables& table, const Places& held,
                                        Job* job = nullptr) const;
};

}  // namespace diatile::cli
