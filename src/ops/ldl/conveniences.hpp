// What the command line and Python both build on a factor's public calls.
#pragma once

#include <optional>

#include "diatile/ldl.hpp"

namespace diatile::detail::ldl {

/// How the shape of b is read beside that of k.
struct RightSides {
  bool are_vectors;  ///< (…, n), or else (…, n, r).
  Extents solution;  ///< The shape of x, with the batch axes broadcast.
};

/// b is vectors if it has one axis, or if it has one fewer than k and fits as a vector for each
/// matrix. Null if it fits in neither way.
std::optional<RightSides> read_right_sides(const Extents& k, const Extents& b);

/// As LdlFactor::solve, but batch axes broadcast, and b and x may be complex beside a real factor.
SolveStatus solve_broadcast(Context& context, const LdlFactor& factor, const ConstView& b,
                            const View& x, bool are_vectors, const SolveOptions& options);

/// A solution whose backward error is above this is not passed off as right.
double largest_good_error(DType type);

/// Writes D as a matrix. `out` has the factor's shape, and no gaps.
void write_block_diagonal(Context& context, const LdlFactor& factor, bool conjugate,
                          const View& out);

/// The index of an item, given its place in row-major order.
Extents index_in(const Extents& shape, Index place);

/// The index in k of the entry that a summary blames, within the triangle that was read.
Extents blamed_entry(const Extents& k, Index matrix, const LdlSummary& summary, Triangle triangle);

/// Reading one triangle of a Hermitian matrix passes over the diagonal's imaginary parts. This is
/// the index of the first that is more than rounding beside its row. It waits for the stream.
std::optional<Extents> find_unreal_diagonal(Context& context, const ConstView& k,
                                            const LdlOptions& options);

/// One element of a floating array on the host or on the context's device. It waits for the stream.
std::complex<double> fetch_entry(Context& context, ConstView array, const Extents& index);

}  // namespace diatile::detail::ldl
