// Gram-Schmidt orthogonalisation of a lattice basis, to any accuracy; see docs/gso.md.
#pragma once

#include <memory>
#include <vector>

#include "diatile/context.hpp"
#include "diatile/view.hpp"

namespace diatile {

struct GsoOptions {
  /// The input is the Gram matrix of the basis, which must be symmetric and semidefinite.
  bool is_gram = false;
  /// The bits that must be right: of each squared length, and of each μ or of 1 if that is larger.
  int accuracy = 53;
  /// The least working precision, in bits. It is raised until the accuracy holds.
  int precision = 0;
};

namespace detail::lattice {
struct Orthogonalisation;
}

/// b*ᵢ = bᵢ − Σ μᵢⱼ·b*ⱼ over j < i, for one basis or a batch. Lists follow the batch in row-major
/// order. Its views are on the device, and last until `update` or its own end.
class GramSchmidt {
 public:
  /// As `gso`.
  GramSchmidt(Context& context, const ConstView& basis, const GsoOptions& options = {});
  GramSchmidt(GramSchmidt&&) noexcept;
  GramSchmidt& operator=(GramSchmidt&&) noexcept;
  ~GramSchmidt();

  /// Takes the basis as it is now, with the same batch axes, and resumes from the first row that
  /// differs, or from row 0 if it needs more precision. Returns that row. Rows may be added or
  /// dropped at the end. If it throws, the object is as it was.
  Index update(Context& context, const ConstView& basis);

  /// μ, (…, n, n), with ones on the diagonal. It is zero above that, and below a dependent row.
  [[nodiscard]] ConstView coefficients() const&;
  [[nodiscard]] ConstView coefficients() const&& = delete;
  /// ‖b*ᵢ‖², (…, n). It is exactly zero for a row that depends on those before it.
  [[nodiscard]] ConstView squared_norms() const&;
  [[nodiscard]] ConstView squared_norms() const&& = delete;
  /// The type of both: the mp::real of the working precision.
  [[nodiscard]] DType dtype() const;
  /// The accuracy that was reached, which is at least that asked for.
  [[nodiscard]] int good_bits() const;

  /// For each basis, its number of independent rows.
  [[nodiscard]] std::vector<Index> ranks() const;
  /// For each row of each basis, log₂ ‖b*ᵢ‖, or −∞ if it is dependent.
  [[nodiscard]] std::vector<double> profile() const;

 private:
  [[nodiscard]] const detail::lattice::Orthogonalisation& held() const;

  std::unique_ptr<detail::lattice::Orthogonalisation> state_;
};

/// basis is (…, n, m), with a vector in each row, of any type that `convert` takes. Its entries
/// count as exact. The call waits for the stream.
inline GramSchmidt gso(Context& context, const ConstView& basis, const GsoOptions& options = {}) {
  return {context, basis, options};
}

}  // namespace diatile
