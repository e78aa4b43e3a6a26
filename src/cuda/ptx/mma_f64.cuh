// Hopper's FP64 tensor-core product.
#pragma once

namespace diatile::detail::ptx {

/// A lane's place in a fragment.
struct Lane {
  int group = threadIdx.x % 32 / 4;  ///< 0 to 7: a row of a, a column of b, a row of the sum.
  int member = threadIdx.x % 4;      ///< 0 to 3: the term, and a pair of columns of the sum.
};

/// A lane's values from rows `group` and `group` + 8 of a.
struct Strip {
  double top, bottom;
};

/// sum (16×8) += a (16×8) · b (8×8). A lane brings terms `member` and `member` + 4. It holds rows
/// `group` and `group` + 8 of the sum, at columns 2·`member` and the next.
__device__ inline void mma_16x8x8(double (&sum)[4], Strip a, Strip later_a, double b,
                                  double later_b) {
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+d"(sum[0]), "+d"(sum[1]), "+d"(sum[2]), "+d"(sum[3])
      : "d"(a.top), "d"(a.bottom), "d"(later_a.top), "d"(later_a.bottom), "d"(b), "d"(later_b));
}

}  // namespace diatile::detail::ptx
