// Hopper's FP64 tensor-core product.
#pragma once

namespace diatile::detail::ptx {

/// A lane's place in a fragment.
struct Lane {
  int group = threadIdx.x % 32 / 4;  ///< 0 to 7: a row of a, a column of b, a row of the sum.
  int member = threadIdx.x % 4;      ///< 0 to 3: the term, and a pair of columns of the sum.
};

/// sum (16×8) += a (16×4) · b (4×8). A lane holds rows `group` and `group` + 8 of a, and of the
/// sum, where it has columns 2·`member` and the next.
__device__ inline void mma_16x8x4(double (&sum)[4], double a_top, double a_bottom, double b) {
  asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
      "{%0, %1, %2, %3};"
      : "+d"(sum[0]), "+d"(sum[1]), "+d"(sum[2]), "+d"(sum[3])
      : "d"(a_top), "d"(a_bottom), "d"(b));
}

}  // namespace diatile::detail::ptx
