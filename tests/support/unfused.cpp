#include "support/unfused.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/fail.hpp"

namespace diatile::support {
namespace {

using detail::fail;

bool is_column_major(const ConstView& view) {
  return (view.extent(-2) == 1 || view.stride(-2) == 1) &&
         (view.extent(-1) == 1 || view.stride(-1) == view.extent(-2));
}

BlasMatrix blas_matrix(const ConstView& view) {
  const bool transposed = view.is_conjugated() || !is_column_major(view);
  const ConstView stored = transposed ? view.transposed() : view;
  if (!is_column_major(stored) ||
      std::max(view.extent(-2), view.extent(-1)) > std::numeric_limits<int>::max()) {
    fail("BLAS cannot take this {} operand as it lies", to_string(view.shape()));
  }
  return {view.data(), stored.extent(-2), stored.extent(-1), transposed, view.is_conjugated()};
}

}  // namespace

std::unique_ptr<Unfused> make_unfused(Context& context, const ConstView& a, const ConstView& d,
                                      const ConstView& b, const View& c) {
  BlasProduct product;
  product.c = c.data();
  product.c_is_transposed = !is_column_major(c);
  const ConstView left = product.c_is_transposed ? b.transposed() : a;
  const ConstView right = product.c_is_transposed ? a.transposed() : b;
  product.m = left.extent(-2);
  product.n = right.extent(-1);
  product.k = left.extent(-1);
  product.a = blas_matrix(left);
  product.b = blas_matrix(right);

  const bool scales_a = product.m <= product.n;
  BlasMatrix& smaller = scales_a ? product.a : product.b;
  if (smaller.conjugated && d.dtype().is_complex()) {
    fail("BLAS cannot scale a conjugated operand by complex weights");
  }
  const Index batch = c.rank() > 2 ? c.extent(0) : 1;
  Array scaled(context, c.dtype(), {batch * smaller.size()});
  product.scaling = {.type = c.dtype(),
                     .batch = batch,
                     .from = smaller,
                     .scales_rows = scales_a == smaller.transposed,
                     .d = d.data(),
                     .d_is_complex = d.dtype().is_complex(),
                     .to = scaled.view().data()};
  smaller.data = product.scaling.to;
#ifdef DIATILE_WITH_CUDA
  if (context.device().is_cuda()) return make_cublas_peer(context, product, std::move(scaled));
#endif
  return make_openblas_peer(context, product, std::move(scaled));
}

}  // namespace diatile::support
