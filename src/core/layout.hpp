// Questions about shapes and strides.
#pragma once

#include "diatile/view.hpp"

namespace diatile::detail {

/// Throws ValueError for a negative extent, and MemoryError for a size past 2⁶² bytes.
Index dense_bytes(DType type, const Extents& shape);

Extents dense_strides(const Extents& shape, Order order);

/// The same elements, repeated along the leading axes of `shape`, and along those of extent 1.
ConstView broadcast_to(const ConstView& view, const Extents& shape);

/// Whether the elements are packed without gaps in that order.
bool is_dense(const ConstView& view, Order order);

/// Whether two views share a byte. Interleaved views, such as blocks of one matrix, do not. Where
/// strides are too tangled to decide quickly, the answer is yes.
bool overlap(const ConstView& first, const ConstView& second);

/// Whether two of a view's elements share a byte, with the same caution.
bool overlaps_itself(const ConstView& view);

}  // namespace diatile::detail
