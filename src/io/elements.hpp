// The values in a host array of any element type that a file can hold. Unless a function says
// otherwise, the array has no gaps and is not a conjugated view.
#pragma once

#include <complex>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "diatile/array.hpp"
#include "io/messages.hpp"

namespace diatile::io {

inline constexpr DType i64{Kind::signed_integer, 8};
inline constexpr DType u64{Kind::unsigned_integer, 8};

/// bool, integers of up to 64 bits, f16, f32, f64, c64 and c128.
bool is_file_type(DType type);

/// bool and f16, which the library's `convert` does not take.
inline bool needs_widening(DType type) { return type == f16 || type.kind == Kind::boolean; }

/// Row-major.
Array zeros(DType type, const Extents& shape);

/// In a matrix with any strides.
const void* element_of(const ConstView& matrix, Index row, Index column);

/// As a double, since a header may claim any size.
double array_bytes(DType type, const Extents& shape);

/// One element, rounded if it is an integer past 2⁵³. An mp value that is finite and not zero stays
/// so, at the end of f64's range if need be.
std::complex<double> value_at(const void* element, DType type);

/// A copy in the same order as f32, f64, c64 or c128, or row-major as an mp type. Dropping an
/// imaginary part and overflowing are errors, and underflow to zero gets a warning; each names
/// `name` and the entry.
Array convert(const ConstView& from, DType type, std::string_view name, const Warn& warn);

/// For a part of a larger array: how a message calls the entry at an offset into its memory.
using PlaceNamer = std::function<std::string(Index)>;

/// The same for such a part, to f32, f64, c64 or c128.
Array convert(const ConstView& from, DType type, const PlaceNamer& place, const Warn& warn);

/// A row-major copy of real numbers, which must be whole for an mp::integer.
Array convert_to_mp(const ConstView& from, DType type);

/// If all of these built-in numbers are whole, bits that hold each without its sign.
std::optional<std::int64_t> whole_bits(const ConstView& array);

/// "matrix 2, 1, row 2, column 3" for the index 1, 0, 1, 2, or "entry 3" with fewer than two axes.
std::string describe_place(const Extents& index);

/// Of the entry that is `offset` elements into the array's memory.
Extents index_at(const ConstView& array, Index offset);

// Each describes the first such entry, as in "row 2, column 3 is 0.5".
std::optional<std::string> find_off_diagonal(const ConstView& array);
std::optional<std::string> find_imaginary(const ConstView& array);
std::optional<std::string> find_non_finite(const ConstView& array,
                                           const PlaceNamer& place = nullptr);
std::optional<std::string> find_fraction(const ConstView& array);

}  // namespace diatile::io
