// The oracles of transpose, permute and ratios: serial loops over host views.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "diatile/transpose.hpp"
#include "diatile/triangle.hpp"
#include "diatile/view.hpp"

namespace diatile::support {

/// "" for the default plan, and then each method of permute that can be forced on the device.
std::vector<std::string> permute_methods(Device device);

/// The same, and "slabs".
std::vector<std::string> in_place_methods(Device device);

/// How closely an element must agree with the oracle's.
enum class Match : std::uint8_t {
  bits,
  value,  ///< The same bits, but any NaN stands for any other.
  near,   ///< Within 8 roundoffs of the magnitude; or both are past the type's range.
};

bool matches(DType type, const std::byte* got, const std::byte* expected, Match match);

/// 0, 1, … with the last two exchanged.
Extents transposing_axes(int rank);

/// Entry i is values[axes[i]]. An axis may be counted from the end.
Extents reordered(const Extents& values, const Extents& axes);

void reference_permute(const ConstView& a, const Extents& axes, const View& out,
                       const TransposeOptions& options = {});

struct ReferenceRatios {
  std::vector<Index> first_zeros;  ///< For each matrix, or -1.
  std::vector<Match> matches;      ///< For each entry, in row-major order.
};

/// out must not overlap a.
ReferenceRatios reference_ratios(const ConstView& a, const View& out, Triangle triangle);

}  // namespace diatile::support
