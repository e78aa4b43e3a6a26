// Where the public operations hand over arrays of mp types, whose arguments they have checked.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "diatile/ldl.hpp"
#include "diatile/lstsq.hpp"
#include "diatile/ratios.hpp"
#include "diatile/scalar.hpp"
#include "ops/product/problem.hpp"

namespace diatile::detail::big {

/// Throws ValueError while a graph is being captured: plans here depend on the data.
void check_can_wait(Context& context, std::string_view operation);

/// c = alpha·a·diag(d)·b + beta·c. `is_transposed` tells messages that c is the caller's cᵀ.
void weighted_product(Context& context, std::string_view operation, const ProductViews& views,
                      const Scalar& alpha, const Scalar& beta, Part part, bool is_transposed);

/// Multiplies each element of an mp::real in place.
void scale_all(Context& context, const View& view, const Scalar& factor);

/// `first_zeros` is as in RatiosStatus, and holds −1 so far.
void divide_by_diagonal(Context& context, const ConstView& a, const View& out,
                        const RatiosOptions& options, const std::optional<View>& first_zeros);

std::unique_ptr<ldl::Factorisation> make_factorisation(Context& context, DType type,
                                                       const Extents& shape,
                                                       const LdlOptions& options);

/// The significant bits of f32, f64 or an mp::real.
constexpr int precision_of(DType type) {
  return type.is_mp() ? type.bits() : (type == f32 ? 24 : 53);
}

/// About the most that `least_squares` allocates, where the coefficients and the responses together
/// are `columns`.
double least_squares_bytes(Index rows, Index columns);

/// For matrices of any real type. A column that is within 2^−data_bits of a combination of others
/// counts as one; with no `data_bits`, the columns are known to be independent.
LstsqSummary least_squares(Context& context, const ConstView& x, const ConstView& y,
                           const std::optional<ConstView>& weights, const View& beta,
                           const LstsqOptions& options, std::optional<int> data_bits);

}  // namespace diatile::detail::big
