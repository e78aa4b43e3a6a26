#pragma once

#include "diatile/array.hpp"
#include "diatile/context.hpp"
#include "diatile/view.hpp"

namespace diatile {

/// to = from, for views of one shape and element type with any strides, each on the host or on the
/// context's device. A copy within a GPU is only queued; one that involves the host has finished
/// when the call returns.
void copy(Context& context, const ConstView& from, const View& to);

/// A copy without gaps on `device`, which is the host or the context's. It is column-major if
/// `from` is, and otherwise row-major.
Array copy_to(Context& context, const ConstView& from, Device device);

}  // namespace diatile
