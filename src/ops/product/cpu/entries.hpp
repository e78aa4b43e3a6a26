// Work on single entries, for the edges and strides that vectors do not reach.
#pragma once

#include <complex>

#include "core/dispatch.hpp"
#include "ops/product/cpu/band.hpp"
#include "ops/product/problem.hpp"

namespace diatile::detail::cpu {

/// The schoolbook product, as in BLAS. That of std::complex calls a library to recover infinities.
template <class T, class U>
T times(T x, U y) {
  if constexpr (is_complex<U>) {
    return {x.real() * y.real() - x.imag() * y.imag(), x.real() * y.imag() + x.imag() * y.real()};
  } else {
    return x * y;
  }
}

template <class T>
T conjugate_if(bool conjugated, T x) {
  if constexpr (is_complex<T>) return {x.real(), conjugated ? -x.imag() : x.imag()};
  return x;
}

/// d as a function of the term. W is the type of its entries.
template <class W>
class WeightReader {
 public:
  explicit WeightReader(const Weights& d)
      : data_(d.data != nullptr ? reinterpret_cast<const W*>(d.data) : &one),
        stride_(d.data != nullptr ? d.stride : 0),
        conjugated_(d.conjugated) {}

  W operator()(Index term) const { return conjugate_if(conjugated_, data_[term * stride_]); }

 private:
  static constexpr W one = 1;
  const W* data_;
  Index stride_;
  bool conjugated_;
};

/// c = alpha·sums + beta·c within the band. The rows of `sums` are `stride` entries apart.
template <class T>
void add_to_output(const T* sums, Index stride, Index rows, Index columns, Band band,
                   std::complex<double> alpha, std::complex<double> beta, const Output& c) {
  using Real = RealOf<T>;
  const auto each_entry = [&, row_stride = c.row_stride, step = c.column_stride](auto update) {
    T* const out = reinterpret_cast<T*>(c.data);
    for (Index i = 0; i < rows; ++i) {
      for (Index j = band.begin(i), end = band.end(i, columns); j < end; ++j) {
        update(out[i * row_stride + j * step], sums[i * stride + j]);
      }
    }
  };
  const std::complex<Real> a(alpha);
  const std::complex<Real> b(beta);
  if constexpr (is_complex<T>) {
    if (a.imag() != 0 || b.imag() != 0) {
      // A real factor must not turn an infinite part into NaN in the other part.
      const auto scale = [](T x, T by) { return by.imag() == 0 ? x * by.real() : times(x, by); };
      each_entry(
          [=](T& out, T sum) { out = b == T{} ? scale(sum, a) : scale(sum, a) + scale(out, b); });
      return;
    }
  }
  if (b.real() == 0) {
    each_entry([=](T& out, T sum) { out = sum * a.real(); });
  } else {
    each_entry([=](T& out, T sum) { out = sum * a.real() + out * b.real(); });
  }
}

}  // namespace diatile::detail::cpu
