// Whether a basis of any size is reduced.
#pragma once

#include "diatile/lll.hpp"
#include "lattice/lll/precise.hpp"

namespace diatile::detail::lattice {

/// The accuracy that settles all but near ties.
inline constexpr int check_accuracy = 24;

/// `matrix` is row-major, on the host and not empty, and `precise` was made from it.
LllVerdict judge(const Job& job, const ConstView& matrix, bool is_gram, const Precise& precise);

/// The same for any such matrix, which it orthogonalises itself.
LllVerdict judge(const Job& job, const ConstView& matrix, bool is_gram);

/// Whether a fault is so slight that floating point would not mend it.
inline bool is_near_tie(const LllVerdict& verdict, const Conditions& conditions) {
  if (verdict.fault == LllVerdict::Fault::size) return verdict.value < 0.5 + 0x1p-19;
  return verdict.fault == LllVerdict::Fault::lovasz && verdict.value > conditions.aim() - 0x1p-20;
}

Index leading_zero_rows(const ConstView& matrix);

}  // namespace diatile::detail::lattice
