// Symmetric and Hermitian matrices that are hard to factor.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "diatile/ldl.hpp"
#include "support/elements.hpp"
#include "support/random.hpp"

namespace diatile::test {

struct Symmetry {
  DType type = f64;
  bool conjugate = true;

  [[nodiscard]] bool has_inertia() const { return conjugate || !type.is_complex(); }
  [[nodiscard]] support::Number mirrored(support::Number x) const {
    return conjugate ? std::conj(x) : x;
  }
};

inline constexpr std::array<Symmetry, 6> symmetries{
    {{f32}, {f64}, {c64}, {c128}, {c64, false}, {c128, false}}};

enum class Family : std::uint8_t {
  indefinite,
  zero_diagonal,
  kkt,        ///< A definite block, constraints on a third as many unknowns, and zeros.
  graded,     ///< An indefinite one, scaled so that its entries run from 1e-12 to 1e12.
  deficient,  ///< Of about two thirds of full rank, exactly.
  pairs,      ///< One 1×1 pivot and then only 2×2, which cross every even edge of a panel.
  far_pairs,  ///< Each row's partner is as far away as can be.
  ladder,     ///< Within fours, each column leads the search for a pivot on to the next.
  definite,
  quasi_definite,
};

struct SymmetricMatrix {
  Symmetry symmetry;
  Index n = 0;
  std::vector<support::Number> entries;  ///< Row-major, and exact in the type.
  std::optional<Inertia> inertia{};      ///< Where the construction gives it.
  std::string description{};

  [[nodiscard]] support::Number at(Index i, Index j) const { return entries[i * n + j]; }
  /// Rounds the value, and sets its mirror image too.
  void set(Index i, Index j, support::Number value);
};

SymmetricMatrix make_symmetric(support::Random& random, Family family, Symmetry symmetry, Index n);

/// Of f64, from all of its entries.
SymmetricMatrix real_matrix(const std::vector<double>& entries);

/// (matrices, n, n), on the context's device.
Array stacked(Context& context, const std::vector<SymmetricMatrix>& matrices);

}  // namespace diatile::test
