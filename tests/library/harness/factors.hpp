// Holds a factorisation against its matrix in long double, and against LAPACK's.
#pragma once

#include <span>
#include <vector>

#include "harness/symmetric.hpp"

namespace diatile::test {

/// P·K·Pᵀ = L·D·Lᴴ of one matrix, on the host.
struct HostFactors {
  std::vector<support::Number> lower, diagonal, subdiagonal;
  std::vector<Index> order;

  friend bool operator==(const HostFactors&, const HostFactors&) = default;
};

std::vector<HostFactors> download(Context& context, const LdlFactor& factor);

/// By sytrf or hetrf.
HostFactors lapack_factors(const SymmetricMatrix& k);

/// ‖(P·K·Pᵀ − L·D·Lᴴ)·x‖ / ‖K‖ for some random x, in the ∞-norm.
double factor_error(const SymmetricMatrix& k, const HostFactors& factors);

/// ‖b − K·x‖ / (‖K‖·‖x‖ + ‖b‖).
double solution_error(const SymmetricMatrix& k, std::span<const support::Number> b,
                      std::span<const support::Number> x);

double norm_of(const SymmetricMatrix& k);

/// Checks the form of the factors, their error, the summaries and a solve.
void expect_right_factor(Context& context, const LdlFactor& factor,
                         const std::vector<SymmetricMatrix>& matrices);

/// Factors them as one batch first.
void expect_factored(Context& context, const std::vector<SymmetricMatrix>& matrices,
                     Pivoting pivoting = Pivoting::automatic);

}  // namespace diatile::test
