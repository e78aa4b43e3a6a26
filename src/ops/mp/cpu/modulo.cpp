// Reduces rows of f64 integers modulo their primes.
#include "cpu/simd.hpp"
#include "cpu/threads.hpp"
#include "ops/mp/product/passes.hpp"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/mp/cpu/modulo.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace diatile::detail::big::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void reduce_row(double* row, Index length, Prime prime, bool inverts) {
  const hn::ScalableTag<double> tag;
  const auto lanes = static_cast<Index>(hn::Lanes(tag));
  const auto value = hn::Set(tag, prime.value);
  const auto reciprocal = hn::Set(tag, prime.reciprocal);
  const auto inverse = hn::Set(tag, prime.inverse);
  Index i = 0;
  for (; i + lanes <= length; i += lanes) {
    auto x = hn::LoadU(tag, row + i);
    x = hn::NegMulAdd(hn::Round(hn::Mul(x, reciprocal)), value, x);
    if (inverts) {
      x = hn::Mul(x, inverse);
      x = hn::NegMulAdd(hn::Round(hn::Mul(x, reciprocal)), value, x);
    }
    hn::StoreU(x, tag, row + i);
  }
  for (; i < length; ++i) {
    row[i] = prime.reduce(row[i]);
    if (inverts) row[i] = prime.reduce(row[i] * prime.inverse);
  }
}

}  // namespace diatile::detail::big::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace diatile::detail::big {

HWY_EXPORT(reduce_row);

void run_on_cpu(int threads, const Modulo& pass) {
  const int workers = pass.entries * pass.count < 65536 ? 1 : threads;
  cpu::parallel_ranges(workers, pass.count, [&](Index first, Index end, int /*worker*/) {
    for (Index l = first; l < end; ++l) {
      HWY_DYNAMIC_DISPATCH(reduce_row)
      (pass.data + l * pass.stride, pass.entries, pass.primes[l], pass.inverts);
    }
  });
}

}  // namespace diatile::detail::big
#endif
