// LLL reduction of integer lattices, checked before it is returned; see docs/lll.md.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "diatile/array.hpp"
#include "diatile/context.hpp"
#include "diatile/view.hpp"

namespace diatile {

class Team;

struct LllOptions {
  /// Lovász's factor, above 0.25 and at most 1. Like eta, it stands for its shortest decimal.
  double delta = 0.99;
  /// The bound on each |μ|: at least 0.5, and below √delta.
  double eta = 0.51;
  /// Lovász's condition holds between rows up to this far apart, from 1 to 64. Above 1, rows are
  /// inserted deeply.
  int depth = 1;
  /// The input and the result are Gram matrices, which must be symmetric and semidefinite.
  bool is_gram = false;
  /// Whether to return the transform.
  bool transform = false;
  /// Called on the caller's thread now and then, with an estimate of the part that is done, which
  /// rises from 0 to 1. If it throws, the call is abandoned with that exception.
  std::function<void(double)> progress = nullptr;
};

/// What became of one basis. Each is reduced and checked, whatever this says.
struct LllSummary {
  Index rank = 0;           ///< The rows before the last `rank` are zero.
  bool is_changed = false;  ///< False if the result is the input.
  bool is_fast = false;     ///< Machine precision was enough, in the path for small bases.
};

/// Both arrays are row-major, on the input's device. Each is i64 if all its entries fit that, and
/// otherwise the narrowest mp::integer that holds them.
struct Reduction {
  Array basis;
  /// U, (…, n, n), with determinant ±1. U·input is the basis; for a Gram matrix, U·input·Uᵀ is.
  std::optional<Array> transform;
  /// For each basis, following the batch in row-major order.
  std::vector<LllSummary> summaries;
};

/// basis is (…, n, m), with a vector in each row, on the host or on the context's device. Its
/// entries are integers, of any type that `convert` takes. The call waits for the stream.
Reduction lll(Context& context, const ConstView& basis, const LllOptions& options = {});
/// The same, shared among the ranks of a team; see docs/cluster.md. All give the whole batch, on
/// the host. Only rank 0 gets the result and the progress.
std::optional<Reduction> lll(Context& context, Team& team, const ConstView& basis,
                             const LllOptions& options = {});

/// The first row of a basis that breaks a condition, if any does.
struct LllVerdict {
  enum class Fault : std::uint8_t {
    none,
    dependent,  ///< `row` depends on those before it, and is not one of the leading zero rows.
    size,       ///< |μ(row, other)| is `value`, which is above eta.
    lovasz,     ///< In the place of `other`, `row` would have `value` times its ‖b*‖²: below delta.
  };
  Fault fault = Fault::none;
  Index row = 0, other = 0;
  double value = 0;

  [[nodiscard]] bool is_reduced() const { return fault == Fault::none; }
};

/// Whether each basis is reduced. Ties are decided exactly. The arguments are as for `lll`.
std::vector<LllVerdict> check_lll(Context& context, const ConstView& basis,
                                  const LllOptions& options = {});

}  // namespace diatile
