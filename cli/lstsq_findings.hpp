// What `lstsq` found, in words and as JSON.
#pragma once

#include <string>
#include <vector>

#include "cli/observations.hpp"
#include "diatile/lstsq.hpp"

namespace diatile::cli {

struct LstsqFindings {
  const Observations& data;
  const std::vector<std::string>& terms;
  ConstView beta;
  const LstsqSummary& summary;

  /// Throws ValueError if an entry is not finite, or a weight is negative.
  void check_input() const;
  /// Why there is no answer, for a status that means so.
  [[nodiscard]] std::string refusal() const;

  [[nodiscard]] std::string as_text() const;
  void add_to(Json& report) const;

 private:
  [[nodiscard]] double error_at(Index j, Index k) const;
  [[nodiscard]] double deviation(Index k) const;
};

}  // namespace diatile::cli
