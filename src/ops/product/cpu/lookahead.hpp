// The cache lines that the next piece of work will need. The kernel asks for them one by one while
// it multiplies, so that memory and arithmetic are busy at the same time.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "core/arithmetic.hpp"
#include "diatile/view.hpp"

namespace diatile::detail::cpu {

class Lookahead {
 public:
  /// One step of the kernel adds four real terms, and asks for two lines, a span, for each strip.
  static constexpr Index terms_in_step = 4;
  static constexpr Index line_bytes = 64;
  /// A position in the list counts in fractions of a span, with this many bits after the point.
  static constexpr int fraction_bits = 12;
  static constexpr Index capacity = 2048;
  /// The most spans that the kernel asks for between looks at the end of the list.
  static constexpr Index overrun = 128;
  static constexpr Index bytes = (capacity + overrun) * sizeof(void*);

  explicit Lookahead(std::byte* memory) : spans(reinterpret_cast<const std::byte**>(memory)) {
    spans[0] = memory;
  }

  /// Lists a matrix of entries of `size` bytes, if its rows or its columns are contiguous.
  void add(const std::byte* data, Index size, Index rows, Index row_stride, Index columns,
           Index column_stride) {
    if (column_stride != 1 || (row_stride == 1 && rows > columns)) {
      std::swap(rows, columns);
      std::swap(row_stride, column_stride);
    }
    if (data == nullptr || column_stride != 1 || columns == 0) return;
    if (row_stride == columns) columns *= std::exchange(rows, 1);
    const Index row_bytes = columns * size;
    const std::byte** const list = spans;
    Index count = count_;
    for (Index row = 0; row < rows && count < capacity; ++row) {
      const std::byte* const start = data + row * row_stride * size;
      const auto offset = static_cast<Index>(reinterpret_cast<std::uintptr_t>(start) % line_bytes);
      const Index wanted = std::min(ceil_div(offset + row_bytes, 2 * line_bytes), capacity - count);
      for (Index i = 0; i < wanted; ++i) list[count + i] = start + i * 2 * line_bytes;
      count += wanted;
    }
    count_ = count;
  }

  /// Spreads the spans added since the last start over this many steps of the kernel.
  void start(Index steps) {
    position = 0;
    end = count_ << fraction_bits;
    pace = std::min(end / std::max<Index>(steps, 1), Index{1} << fraction_bits);
    if (count_ > 0) std::fill_n(spans + count_, overrun, spans[count_ - 1]);
    count_ = 0;
  }

  const std::byte** spans;
  Index position = 0;
  Index pace = 0;
  Index end = 0;

 private:
  Index count_ = 0;
};

}  // namespace diatile::detail::cpu
