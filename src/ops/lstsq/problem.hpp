// lstsq with what its public call leaves out: inputs finer than f64, and the choice of a plan.
#pragma once

#include <optional>

#include "diatile/lstsq.hpp"
#include "diatile/team.hpp"
#include "ops/streaming/ferry.hpp"

namespace diatile::detail::lstsq {

inline constexpr int highest_degree = 100;

struct Problem {
  ConstView x, y;
  std::optional<ConstView> weights{};
  LstsqOptions options{};
  /// What rounding took from x and y, in their shapes and type.
  std::optional<ConstView> x_low{}, y_low{};
  /// With this, every view is on the host. Its Access may convert them to `type`.
  const streaming::Slabs* slabs = nullptr;
  std::optional<DType> type{};
  Team* team = nullptr;  ///< Whose other ranks have more rows. Only within `together`.

  [[nodiscard]] DType dtype() const { return type.value_or(x.dtype()); }
};

struct Plan {
  Index chunk_bytes;  ///< Of the buffer that the rows pass through.
  Index slab_rows;    ///< The fewest that are summed as one item.
  bool has_vectors;   ///< Or else a pass takes one row at a time, as it does on a GPU.
  /// Up to this many rows × coefficients², double-double costs little and is used at once.
  double small_work = 1 << 18;
};

Plan plan_for(const Context& context);

/// The rows of beta. Throws ValueError for options that do not fit x.
Index count_coefficients(const Extents& x, const LstsqOptions& options);

/// Whether multiple precision would do better. With a `type`, that is left to the caller.
bool needs_more_bits(const Problem& problem, const LstsqSummary& summary);
/// For a fit that must then do without: throws MemoryError if its powers only look dependent.
void check_told_apart(const LstsqSummary& summary, std::string_view why_no_more_bits);

LstsqSummary solve(Context& context, const Problem& problem, const View& beta, const Plan& plan);

}  // namespace diatile::detail::lstsq
