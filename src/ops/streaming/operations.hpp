// Products and permutations in slabs, with arguments that have been checked. Inputs may be of any
// type that the Access converts to that of the result.
#pragma once

#include "diatile/adb.hpp"
#include "diatile/team.hpp"
#include "diatile/transpose.hpp"
#include "ops/streaming/ferry.hpp"

namespace diatile::detail::streaming {

/// c = alpha·a·diag(d)·b + beta·initial.
struct Product {
  enum class Kind : std::uint8_t { general, symmetric, hermitian };

  Kind kind;
  ConstView a;
  std::optional<ConstView> d;
  ConstView b;
  /// It broadcasts to c, and may be c. With none, what lies outside the triangle is zero.
  std::optional<ConstView> initial;
  View c;
  AdbOptions options;

  static Product gram(const ConstView& x, const std::optional<ConstView>& d,
                      const std::optional<ConstView>& initial, const View& g,
                      const GramOptions& options);
};

void multiply(Context& context, const Product& product, const Slabs& slabs);

/// Adds up the ranks' host arrays, which have no gaps, in f64. Only within `together`.
void add_over(Team& team, const View& own);

/// `a` has the shape of `out`, with its axes already in their new order.
void move(Context& context, const ConstView& a, const View& out, const TransposeOptions& options,
          const Slabs& slabs);

}  // namespace diatile::detail::streaming
