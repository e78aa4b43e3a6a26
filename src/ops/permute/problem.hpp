// What transpose, permute and copy ask of a back end. Strides count bytes.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "diatile/view.hpp"

namespace diatile::detail {

class Backend;

/// What happens to each element on its way. Both back ends give the same bits: a real scale
/// multiplies each part, a complex one takes four products and two sums with no fused
/// multiply-add, and f16 is multiplied in f32.
struct Scaling {
  DType type = f64;        ///< Unused if nothing happens.
  bool conjugate = false;  ///< Flips the sign bit of the imaginary part, before the scale.
  double re = 1, im = 0;   ///< Rounded to the precision of the multiplication. 1 is skipped.

  [[nodiscard]] constexpr bool multiplies() const { return re != 1 || im != 0; }
  [[nodiscard]] constexpr bool is_identity() const { return !conjugate && !multiplies(); }
};

/// Only what conjugated views ask for.
Scaling scaling_between(const ConstView& from, const ConstView& to);

/// A copy between two arrays of one shape that do not overlap. It is never empty.
struct Permutation {
  struct Axis {
    Index extent, from, to;
  };

  /// Merges and sorts the axes, and cuts elements of other sizes into words.
  Permutation(const std::byte* first_from, std::byte* first_to, int size,
              std::span<const Axis> any_axes, const Scaling& change = {});
  Permutation(const ConstView& from_view, const View& to_view, const Scaling& change);

  [[nodiscard]] std::span<const Axis> axes() const { return std::span(all_axes).first(rank); }
  [[nodiscard]] Index elements() const;

  const std::byte* from;
  std::byte* to;
  /// 1, 2, 4, 8 or 16. Elements of 8 and 16 bytes may be aligned to only half that.
  int element_bytes;
  Scaling scaling;
  int rank = 0;  ///< At least 1.
  /// In rising order of `to`, which is positive. `from` may be negative or zero.
  std::array<Axis, max_rank + 1> all_axes{};
};

/// A batch of square matrices, each to be transposed where it is. Elements are as in Permutation.
struct Squares {
  std::byte* data;
  int element_bytes;
  Scaling scaling;
  Index size;                       ///< At least 2.
  Index long_stride, short_stride;  ///< Either may be negative.
  Index batch, batch_stride;
};

/// On the back end's own device.
void run(Backend& backend, const Permutation& permutation);

/// This takes no workspace, since a GPU's context also copies between host arrays.
void run_on_cpu(Backend& backend, const Permutation& permutation);
void run_on_gpu(Backend& backend, const Permutation& permutation);

void run_on_cpu(Backend& backend, const Squares& squares);
void run_on_gpu(Backend& backend, const Squares& squares);

}  // namespace diatile::detail
