// P·K·Pᵀ = L·D·Lᴴ for symmetric and Hermitian matrices, definite or not; see docs/ldl.md.
#pragma once

#include <complex>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "diatile/array.hpp"
#include "diatile/context.hpp"
#include "diatile/triangle.hpp"
#include "diatile/view.hpp"

namespace diatile {

enum class Pivoting : std::uint8_t {
  automatic,  ///< 1×1 and 2×2 pivots, which are stable for any matrix.
  none,       ///< P = I and a diagonal D, for definite and quasi-definite matrices.
};

struct LdlOptions {
  /// What is read. With `both`, a matrix whose triangles disagree is reported.
  Triangle triangle = Triangle::both;
  /// For a complex matrix: true is Hermitian, and false is symmetric, with Lᵀ in place of Lᴴ.
  bool conjugate = true;
  Pivoting pivoting = Pivoting::automatic;
  /// A pivot counts as zero if relative errors of this size in the terms that formed it could have
  /// made it so. Scaling rows and columns does not change that. None is 16 times the type's
  /// epsilon.
  std::optional<double> zero_tolerance{};
};

enum class LdlStatus : std::uint8_t {
  ok,
  unstable,     ///< Growth without pivoting cost half of the digits. It still solves.
  singular,     ///< A pivot counts as zero.
  breakdown,    ///< Without pivoting, one before the last does, or the factors overflow.
  unsymmetric,  ///< Or not Hermitian, if it should be.
  not_finite,   ///< The matrix holds NaN or infinity.
};

std::string_view to_string(LdlStatus status);

/// How many eigenvalues have each sign.
struct Inertia {
  Index positive = 0, negative = 0, zero = 0;

  friend bool operator==(const Inertia&, const Inertia&) = default;
};

/// Of one matrix. Past `singular`, the determinant is NaN and there is no inertia.
struct LdlSummary {
  LdlStatus status = LdlStatus::ok;
  /// The entry of K at fault: the least symmetric, the first that is not finite, or the diagonal
  /// entry of the first zero pivot. Otherwise -1.
  Index row = -1, column = -1;
  std::optional<Inertia> inertia{};  ///< A complex symmetric matrix has none.
  /// det K = sign·exp(log_abs_det). For a singular matrix these are 0 and −∞.
  std::complex<double> sign = 1;
  double log_abs_det = 0;
  /// The size of the terms of L·D·Lᴴ over the largest entry of K, after scaling.
  double growth = 1;
};

struct SolveOptions {
  /// The most steps of iterative refinement. Each solution is the best of its steps.
  int refinements = 2;
};

/// How well a call of `solve` did. It stays on the device until it is asked for.
class SolveStatus {
 public:
  SolveStatus(Array errors, Stream stream) : errors_(std::move(errors)), stream_(stream) {}

  /// For each matrix, the largest ‖b − K·x‖ / (‖K‖·‖x‖ + ‖b‖) of its right-hand sides, in the
  /// ∞-norm; NaN if x is. Waits for the context's stream, which must be that of the call.
  [[nodiscard]] std::vector<double> backward_errors(Context& context) const;

 private:
  Array errors_;
  Stream stream_;
};

namespace detail::ldl {
class Factorisation;
}

/// The factors of one matrix or a batch, and a copy of it. Its calls take any context on its
/// device, and must not run side by side. Lists have an entry for each matrix, in row-major order.
class LdlFactor {
 public:
  /// As `ldl`.
  LdlFactor(Context& context, const ConstView& k, const LdlOptions& options = {});
  LdlFactor(LdlFactor&&) noexcept;
  LdlFactor& operator=(LdlFactor&&) noexcept;
  ~LdlFactor();

  /// Factors another k of the same shape and type, in the same memory.
  void refactor(Context& context, const ConstView& k);

  [[nodiscard]] Device device() const;
  [[nodiscard]] DType dtype() const;
  /// That of k.
  [[nodiscard]] const Extents& shape() const;

  /// These two wait for the stream.
  [[nodiscard]] std::vector<LdlSummary> summaries(Context& context) const;
  /// An estimate of ‖K‖₁·‖K⁻¹‖₁, from below. It is infinite for a singular matrix, and NaN past
  /// that.
  [[nodiscard]] std::vector<double> conditions(Context& context) const;

  /// K·x = b, with b and x both (…, n) or both (…, n, r), of the factor's type and batch axes. They
  /// may be the same. Where a matrix's status is past `unstable`, x is NaN.
  SolveStatus solve(Context& context, const ConstView& b, const View& x,
                    const SolveOptions& options = {}) const;

  /// Writes L, (…, n, n), with its unit diagonal and zeros above.
  void lower(Context& context, const View& out) const;
  /// Writes D[i][i] and D[i + 1][i], both (…, n). The second is zero except in a 2×2 pivot.
  void blocks(Context& context, const View& diagonal, const View& subdiagonal) const;
  /// Writes p, (…, n) in i64, where entry (i, j) of P·K·Pᵀ is K[p[i]][p[j]].
  void permutation(Context& context, const View& out) const;

 private:
  [[nodiscard]] detail::ldl::Factorisation& on(Context& context, std::string_view call) const;
  [[nodiscard]] detail::ldl::Factorisation& held() const;

  std::unique_ptr<detail::ldl::Factorisation> factorisation_;
};

/// k is (…, n, n), of f32, f64, c64, c128 or an mp::real, and is left as it is. On a GPU, work
/// in machine precision is only queued, so what depends on the entries, such as being singular, is
/// in the factor's summaries.
inline LdlFactor ldl(Context& context, const ConstView& k, const LdlOptions& options = {}) {
  return {context, k, options};
}

}  // namespace diatile
