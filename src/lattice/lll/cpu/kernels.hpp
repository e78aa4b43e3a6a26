// The SIMD kernels of lattice reduction, chosen for this machine at run time.
#pragma once

#include "lattice/lll/block.hpp"

namespace diatile::detail::lattice {

inline constexpr int digit_bits = 20;

/// Lengths count entries. Down to `carry` they must be padded.
struct Kernels {
  /// LLL, which leaves the block size-reduced unless it stalls.
  BlockOutcome (*reduce)(Block& block, double delta, int depth);
  /// Zeroes `rows[0]` after entry `column` by a reflection I − vᵀ·v, which the rows below undergo
  /// too. All of them are `length` long, as v is.
  void (*reflect)(double* rows, Index pitch, Index count, Index column, Index length, double* v);
  double (*dot)(const double* x, const double* y, Index length);
  /// y += factor·x.
  void (*add_multiple)(double* y, double factor, const double* x, Index length);
  /// Carries from each of `planes` rows to the next, which leaves all but the last one digit long.
  void (*carry)(double* digits, Index planes, Index length);
  /// The largest magnitude, or NaN.
  double (*largest)(const double* values, Index length);
  /// Takes the nearest multiple of `unit`, a power of two, from each value, and counts the units.
  void (*split_integers)(double* values, double* integers, Index length, double unit);
  /// Raises each of `bits` to `place` plus those of a digit that is not zero. Returns their least.
  Index (*raise_bits)(Index* bits, const double* digits, Index place, Index length);
  /// Adds digit·2^(place + up − down) to each sum, unless that is negligible beside 1.
  void (*add_scaled)(double* sums, const double* digits, Index place, const Index* up,
                     const Index* down, Index length);
  /// From a polynomial of `count` coefficients to its values, and back to `count` times itself. A
  /// coefficient is `width` real parts and as many imaginary ones. `roots` has a pair for each node
  /// of the tree that splits the modulus.
  void (*analyse)(double* signal, Index count, Index width, const double* roots, Index node);
  void (*synthesise)(double* signal, Index count, Index width, const double* roots, Index node);
};

const Kernels& kernels();

}  // namespace diatile::detail::lattice
