// What `ldl` found out about its matrices, in words and as JSON.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/operand.hpp"
#include "diatile/ldl.hpp"

namespace diatile::cli {

struct LdlRefusal {
  std::string reason;
  Extents entry;
};

struct LdlFindings {
  const Operand& operand;
  ConstView k;  ///< On the host.
  LdlOptions options;
  // Each has an entry for each matrix.
  std::vector<LdlSummary> summaries{};
  std::vector<double> conditions{};
  std::optional<std::vector<double>> errors{};  ///< If there was a solve.

  /// Before factoring: what reading one triangle would pass over in silence.
  void check_triangle(Console& console) const;
  /// Throws ValueError if a matrix is not finite or not symmetric.
  void check_input() const;
  /// Why there is no answer, if there is none.
  [[nodiscard]] std::optional<LdlRefusal> refusal() const;
  void warn(Console& console) const;

  [[nodiscard]] std::string as_text() const;
  void add_to(Json& report) const;

 private:
  /// The operand, or one matrix of its batch.
  [[nodiscard]] std::string name_of(Index matrix) const;
  [[nodiscard]] ConstView matrix_at(Index matrix) const;
  [[nodiscard]] std::string advice_on_symmetry(Index matrix) const;
  [[nodiscard]] std::string batch_as_text() const;
};

}  // namespace diatile::cli
