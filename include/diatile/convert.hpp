#pragma once

#include "diatile/array.hpp"
#include "diatile/context.hpp"
#include "diatile/view.hpp"

namespace diatile {

/// to = from, for views of one shape on the context's device. Each is of a built-in integer type,
/// f32, f64 or an mp type, and floats are rounded to nearest.
///
/// It waits for the stream. If an entry is too large for `to`, or has a fraction that an integer
/// would lose, it throws ValueError, naming the entry, and writes nothing.
void convert(Context& context, const ConstView& from, const View& to);

/// A row-major copy of another type, on the context's device.
Array convert_to(Context& context, const ConstView& from, DType type);

}  // namespace diatile
