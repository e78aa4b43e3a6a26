// The benchmark's own kernels. None of them is timed.
#pragma once

#include "diatile/view.hpp"
#include "fill.hpp"

namespace diatile::bench {

/// `type` is f16, f32 or f64.
void fill_on_gpu(void* data, DType type, Index count, const Fill& numbers, Stream stream);

/// Sets *flag to 1 if any of the f32 or f64 numbers is NaN or infinite.
void flag_non_finite(const void* data, DType type, Index count, int* flag, Stream stream);

/// high + low, with about twice the digits of a double.
struct DoubleDouble {
  double high;
  double low;
};

struct PartialSum {
  DoubleDouble real;
  DoubleDouble imag;
  double magnitude;
};

inline constexpr int partial_sums_per_entry = 1024;

/// Writes the partial sums of each entry of a·diag(d)·b, in row-major order of the entries. The
/// views have one batch axis, and d is real.
void sum_entries(const ConstView& a, const ConstView& d, const ConstView& b, PartialSum* sums,
                 Stream stream);

}  // namespace diatile::bench
