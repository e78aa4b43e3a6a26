#include "ops/mp/grid.hpp"

#include <algorithm>
#include <array>

#include "core/backend.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "ops/mp/api.hpp"

namespace diatile::detail::big {
namespace {

Grid with_broadcasts(Grid grid) {
  if (grid.count == 1) grid.member_stride = 0;
  if (grid.rows == 1) grid.row_stride = 0;
  if (grid.columns == 1) grid.column_stride = 0;
  return grid;
}

// Along the batch axis that is `from_end` before the matrix.
Index batch_stride(const ConstView& view, int from_end) {
  const int axis = view.rank() - 2 - from_end;
  return axis < 0 || view.extent(axis) == 1 ? 0 : view.stride(axis) * view.dtype().size;
}

}  // namespace

void check_can_wait(Context& context, std::string_view operation) {
  if (context.backend().is_capturing()) {
    fail("{}: multiple precision waits for the stream, so a graph cannot capture it", operation);
  }
}

Grid Grid::block(Index row, Index height, Index column, Index width) const {
  std::byte* const start = height > 0 && width > 0 ? at<std::byte>({0, row, column}) : data;
  return with_broadcasts(
      {start, type, count, height, width, member_stride, row_stride, column_stride});
}

Grid Grid::members(Index first, Index length) const {
  return with_broadcasts({data + first * member_stride, type, length, rows, columns, member_stride,
                          row_stride, column_stride});
}

Grid Grid::transposed() const {
  return {data, type, count, columns, rows, member_stride, column_stride, row_stride};
}

Grid Grid::diagonal() const {
  return with_broadcasts({data, type, count, 1, std::min(rows, columns), member_stride, 0,
                          row_stride + column_stride});
}

Grid Grid::reversed() const {
  if (size() == 0) return *this;
  return {at<std::byte>({0, rows - 1, columns - 1}),
          type,
          count,
          rows,
          columns,
          member_stride,
          -row_stride,
          -column_stride};
}

Grid Grid::each_column() const { return {data, type, columns, rows, 1, column_stride, row_stride}; }

Grid Grid::repeated(Index times) const {
  Grid result = *this;
  result.count = times;
  return result;
}

View Grid::view(Device device) const {
  return {device, data, type, Extents{count, rows, columns},
          Extents{member_stride / type.size, row_stride / type.size, column_stride / type.size}};
}

Grid dense_grid(const void* data, DType type, Index count, Index rows, Index columns) {
  return with_broadcasts({static_cast<std::byte*>(const_cast<void*>(data)), type, count, rows,
                          columns, rows * columns * type.size, columns * type.size, type.size});
}

Owned::Owned(Context& context, DType type, Index count, Index rows, Index columns)
    : memory_(context.backend().temporary_memory(dense_bytes(type, {count, rows, columns}))) {
  static_cast<Grid&>(*this) = dense_grid(memory_.get(), type, count, rows, columns);
}

// CUDA has read pageable memory by the time that the transfer is queued.
void upload(Context& context, const void* from, const Grid& to) {
  if (to.size() > 0) context.backend().transfer(from, to.data, to.size() * to.type.size);
}

void download(Context& context, const Grid& from, void* to) {
  if (from.size() == 0) return;
  context.backend().transfer(from.data, to, from.size() * from.type.size);
  context.synchronize();
}

void for_each_batch(std::span<const ConstView> views,
                    const std::function<void(std::span<const Grid>, Index)>& body) {
  const ConstView& lead = views[0];
  const int batch_rank = lead.rank() - 2;
  const auto extent = [&](int from_end) { return lead.extent(batch_rank - from_end); };
  std::vector<Grid> grids;
  for (const ConstView& view : views) {
    const Index size = view.dtype().size;
    grids.push_back({static_cast<std::byte*>(const_cast<void*>(view.data())), view.dtype(), 1,
                     view.extent(-2), view.extent(-1), 0, view.stride(-2) * size,
                     view.stride(-1) * size});
  }
  // The innermost axes that every view steps through evenly become the members.
  Index count = 1;
  int outer = 1;
  for (; outer <= batch_rank; ++outer) {
    if (extent(outer) == 1) continue;
    bool continues = true;
    for (std::size_t i = 0; i < views.size(); ++i) {
      if (count == 1) grids[i].member_stride = batch_stride(views[i], outer);
      continues = continues && batch_stride(views[i], outer) == count * grids[i].member_stride;
    }
    if (!continues) break;
    count *= extent(outer);
  }
  Index calls = count > 0 ? 1 : 0;
  for (int axis = outer; axis <= batch_rank; ++axis) calls *= extent(axis);
  for (Index call = 0; call < calls; ++call) {
    std::vector<Grid> placed = grids;
    for (std::size_t i = 0; i < views.size(); ++i) {
      Index rest = call;
      for (int axis = outer; axis <= batch_rank; rest /= extent(axis++)) {
        if (views[i].size() > 0)
          placed[i].data += rest % extent(axis) * batch_stride(views[i], axis);
      }
      placed[i] = with_broadcasts(placed[i].repeated(count));
    }
    body(placed, call * count);
  }
}

Grid only_matrix(const ConstView& matrix) {
  Grid grid;
  for_each_batch(std::array{matrix},
                 [&](std::span<const Grid> grids, Index /*first*/) { grid = grids[0]; });
  return grid;
}

ConstView with_unit_axis(const ConstView& view, bool is_row) {
  Extents shape = view.shape();
  Extents strides = view.strides();
  shape.push_back(1);
  strides.push_back(1);
  const ConstView column(view.device(), view.data(), view.dtype(), shape, strides);
  return is_row && view.rank() > 0 ? column.transposed() : column;
}

}  // namespace diatile::detail::big
