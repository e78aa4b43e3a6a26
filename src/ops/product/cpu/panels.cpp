// The BLAS method: scale a panel of b that fits the cache, and hand it to GEMM.
#include <algorithm>
#include <cstdlib>

#include "core/arithmetic.hpp"
#include "cpu/blas.hpp"
#include "cpu/threads.hpp"
#include "ops/product/cpu/entries.hpp"
#include "ops/product/cpu/tile.hpp"

namespace diatile::detail::cpu {
namespace {

// diag(d)·b, in the storage order of b. A conjugated b stays a conjugated view.
template <class T, class W>
Factor scale_panel(const Product& p, std::byte* panel) {
  Weights d = p.d;
  d.conjugated = d.conjugated != p.b.conjugated;
  const WeightReader<W> weight(d);
  const T* const b = reinterpret_cast<const T*>(p.b.data);
  T* const out = reinterpret_cast<T*>(panel);
  const Index outer_stride = p.b.outer_stride;
  const Index k_stride = p.b.k_stride;
  const Index n = p.n;
  const Index k = p.k;
  if (std::abs(outer_stride) <= std::abs(k_stride)) {
    for (Index l = 0; l < k; ++l) {
      const W w = weight(l);
      for (Index j = 0; j < n; ++j) out[l * n + j] = times(b[l * k_stride + j * outer_stride], w);
    }
    return {panel, 0, 1, n, p.b.conjugated};
  }
  for (Index j = 0; j < n; ++j) {
    for (Index l = 0; l < k; ++l) {
      out[j * k + l] = times(b[l * k_stride + j * outer_stride], weight(l));
    }
  }
  return {panel, 0, k, 1, p.b.conjugated};
}

// GEMM cannot stop at the diagonal, so a block that crosses it is halved until the fused kernels
// can take the pieces that still do.
// NOLINTNEXTLINE(misc-no-recursion): one level for each halving.
void multiply_band(const Worker& worker, Product p, Band band) {
  if (band.misses(p.m, p.n)) return;
  if (band.covers(p.m, p.n)) {
    gemm(p.type, p.m, p.n, p.k, p.alpha, {p.a.data, p.a.outer_stride, p.a.k_stride, p.a.conjugated},
         {p.b.data, p.b.k_stride, p.b.outer_stride, p.b.conjugated}, p.beta,
         {p.c.data, p.c.row_stride, p.c.column_stride});
    return;
  }
  const Index limit = worker.plan.packed_columns;
  if (std::max(p.m, p.n) <= limit) {
    multiply_fused(worker, p, band, nullptr);
  } else if (p.n >= p.m) {
    const Index half = round_up(p.n / 2, limit);
    multiply_band(worker, p.block(0, p.m, 0, half), band);
    multiply_band(worker, p.block(0, p.m, half, p.n - half), band.from(0, half));
  } else {
    const Index half = round_up(p.m / 2, limit);
    multiply_band(worker, p.block(0, half, 0, p.n), band);
    multiply_band(worker, p.block(half, p.m - half, 0, p.n), band.from(half, 0));
  }
}

}  // namespace

void multiply_panels(const Worker& worker, const Product& tile, Band band) {
  const Plan& plan = worker.plan;
  for (Index first = 0; first < tile.k; first += plan.panel_terms) {
    checkpoint();
    Product p = tile.terms(first, std::min(plan.panel_terms, tile.k - first));
    if (plan.copies_panel) {
      std::byte* const panel = worker.scratch + plan.scratch.panel;
      p.b = dispatch_floating(p.type, [&]<class T>() {
        return p.d.is_complex ? scale_panel<T, T>(p, panel) : scale_panel<T, RealOf<T>>(p, panel);
      });
      p.d = {};
    }
    multiply_band(worker, p, band);
  }
}

}  // namespace diatile::detail::cpu
