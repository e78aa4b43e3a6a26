#include <cstring>

#include "ops/copy/problem.hpp"

namespace diatile::detail {
namespace {

template <class Word>
// NOLINTNEXTLINE(misc-no-recursion): one level for each axis.
void copy_from_axis(const StridedCopy& copy, int axis, const std::byte* from, std::byte* to) {
  constexpr Index size = sizeof(Word);
  const auto [extent, from_stride, to_stride] = copy.axes[axis];
  if (axis + 2 < copy.rank) {
    for (Index i = 0; i < extent; ++i) {
      copy_from_axis<Word>(copy, axis + 1, from + i * from_stride * size,
                           to + i * to_stride * size);
    }
    return;
  }
  const Index words = copy.axes[axis + 1].extent;
  if (!copy.conjugate && from_stride == words && to_stride == words) {
    std::memcpy(to, from, static_cast<std::size_t>(extent * words * size));
    return;
  }
  const auto sign = static_cast<Word>(copy.conjugate ? Word{1} << (8 * size - 1) : 0);
  for (Index i = 0; i < extent; ++i) {
    for (Index w = 0; w < words; ++w) {
      Word word;
      std::memcpy(&word, from + (i * from_stride + w) * size, size);
      if (w == words - 1) word ^= sign;
      std::memcpy(to + (i * to_stride + w) * size, &word, size);
    }
  }
}

}  // namespace

void run_on_cpu(const StridedCopy& copy) {
  dispatch_word(copy.word_bytes,
                [&]<class Word>() { copy_from_axis<Word>(copy, 0, copy.from, copy.to); });
}

}  // namespace diatile::detail
