// adb and gram: check the arguments, reduce them to Products, and hand those to a back end.
#include <algorithm>
#include <string_view>

#include "core/backend.hpp"
#include "core/batches.hpp"
#include "core/fail.hpp"
#include "core/operation.hpp"
#include "diatile/adb.hpp"
#include "diatile/gram.hpp"
#include "ops/checks.hpp"
#include "ops/mp/api.hpp"
#include "ops/product/arguments.hpp"
#include "ops/product/problem.hpp"

namespace diatile {
namespace {

using detail::fail;
using detail::Part;
using detail::Product;
using detail::ProductViews;

struct Argument : detail::Named {
  int core_rank;  // The number of axes after the batch axes.

  [[nodiscard]] int batch_rank() const { return view.rank() - core_rank; }
  [[nodiscard]] std::string shape() const { return to_string(view.shape()); }
};

// The checks of one call, each against its output.
class ProductChecks {
 public:
  ProductChecks(std::string_view operation, detail::Backend& backend, const Argument& output)
      : operation_(operation), check_(operation, backend), output_(output) {
    check_.has_rank(output, output.core_rank);
    if (!output.view.dtype().is_mp()) check_.is_floating(output);
    check_.is_writable(output);
    if (output.view.is_conjugated()) {
      fail("{}: the output {} is a conjugated view; conjugate the inputs instead", operation,
           output.name);
    }
  }

  void input(const Argument& input) const {
    check_.has_rank(input, input.core_rank);
    const DType type = input.view.dtype();
    if (!type.is_mp()) check_.is_floating(input);
    check_.is_on_device(input);
    const DType wanted = output_.view.dtype();
    const bool may_differ = type.is_mp() ? type.kind == wanted.kind
                                         : input.core_rank == 1 && type == wanted.real_part();
    if (!may_differ) check_.same_type(input, output_);
    const int missing = output_.batch_rank() - input.batch_rank();
    bool broadcasts = missing >= 0;
    for (int axis = 0; broadcasts && axis < input.batch_rank(); ++axis) {
      const Index extent = input.view.extent(axis);
      broadcasts = extent == 1 || extent == output_.view.extent(axis + missing);
    }
    if (missing < 0 && input.core_rank == 1 && output_.batch_rank() == 0) {
      fail("{}: d must be a vector, but its shape is {}; use vector_view, selected() or diagonal()",
           operation_, input.shape());
    }
    if (!broadcasts) {
      fail("{0}: the batch axes of {1} do not broadcast to those of {2} ({1} is {3}, {2} is {4})",
           operation_, input.name, output_.name, input.shape(), output_.shape());
    }
    check_.apart(output_, input);
  }

  [[nodiscard]] std::complex<double> scalar(std::string_view name, const Scalar& scalar,
                                            bool hermitian = false) const {
    return check_.scalar(name, scalar, output_, hermitian);
  }

 private:
  std::string_view operation_;
  detail::Checks check_;
  Argument output_;
};

// The stride of an axis that is never stepped along is free, and 1 suits every kernel.
Index core_stride(const ConstView& view, int axis) {
  return view.extent(axis) == 1 ? 1 : view.stride(axis);
}

detail::Factor factor(const ConstView& view, int outer_axis, int k_axis) {
  return {static_cast<const std::byte*>(view.data()), 0, core_stride(view, outer_axis),
          core_stride(view, k_axis), view.is_conjugated()};
}

// Of a, d, b and c.
using Batches = detail::Batches<4>;

Batches batches_of(const ConstView& a, const std::optional<ConstView>& d, const ConstView& b,
                   const ConstView& c) {
  Batches batches;
  for (int from_end = c.rank() - 2; from_end > 0; --from_end) {
    const auto stride = [&](const ConstView& view, int core_rank) -> Index {
      const int axis = view.rank() - core_rank - from_end;
      return axis < 0 || view.extent(axis) == 1 ? 0 : view.stride(axis);
    };
    batches.add({c.extent(-2 - from_end),
                 {stride(a, 2), d ? stride(*d, 1) : 0, stride(b, 2), stride(c, 2)}});
  }
  return batches;
}

Product along(Product product, const Batches::Axis& axis) {
  product.batch = axis.extent;
  product.a.batch_stride = axis.strides[0];
  product.d.batch_stride = axis.strides[1];
  product.b.batch_stride = axis.strides[2];
  product.c.batch_stride = axis.strides[3];
  return product;
}

void run(detail::Backend& backend, const ProductViews& views, std::complex<double> alpha,
         std::complex<double> beta, Part part) {
  const auto& [a, d, b, c] = views;
  const detail::Operation scope(backend);
  backend.last_method = "none";
  if (c.size() == 0) return;
  Product product;
  product.type = c.dtype();
  product.m = c.extent(-2);
  product.n = part == Part::lower ? std::min(c.extent(-1), product.m) : c.extent(-1);
  product.k = alpha == 0.0 ? 0 : a.extent(-1);
  product.a = factor(a, -2, -1);
  product.b = factor(b, -1, -2);
  if (d) {
    product.d = {static_cast<const std::byte*>(d->data()), 0, core_stride(*d, -1),
                 d->dtype().is_complex(), d->is_conjugated()};
  }
  product.c = {static_cast<std::byte*>(c.data()), 0, core_stride(c, -2), core_stride(c, -1)};
  product.alpha = product.k == 0 ? 1 : alpha;  // An empty sum is zero even if alpha is infinite.
  product.beta = beta;
  product.part = part;
  batches_of(a, d, b, c).for_each([&](const Batches::Steps& offsets, const Batches::Axis& axis) {
    const Product batch = along(along(product, {2, offsets}).members(1, 1), axis);
    if (backend.device().is_cuda()) return detail::run_on_gpu(backend, batch);
    detail::run_on_cpu(backend, batch);
  });
}

}  // namespace

detail::Multipliers detail::check_adb(Backend& backend, const ConstView& a,
                                      const std::optional<ConstView>& d, const ConstView& b,
                                      const ConstView& c, const AdbOptions& options) {
  const ProductChecks check("adb", backend, {{"c", c}, 2});
  check.input({{"a", a}, 2});
  check.input({{"b", b}, 2});
  if (d) check.input({{"d", *d}, 1});

  const auto shapes = [&] {
    return fmt::format("(a is {}, b is {})", to_string(a.shape()), to_string(b.shape()));
  };
  const Index k = a.extent(-1);
  if (b.extent(-2) != k) {
    fail("adb: b has {} rows, but a has {} columns {}", b.extent(-2), k, shapes());
  }
  if (d && d->extent(-1) != k) {
    fail("adb: d has {} entries, but a has {} columns {}", d->extent(-1), k, shapes());
  }
  if (c.extent(-2) != a.extent(-2) || c.extent(-1) != b.extent(-1)) {
    fail("adb: c is {}, but the product is {}×{} {}", to_string(c.shape()), a.extent(-2),
         b.extent(-1), shapes());
  }
  return {check.scalar("alpha", options.alpha), check.scalar("beta", options.beta)};
}

void adb(Context& context, const ConstView& a, const std::optional<ConstView>& d,
         const ConstView& b, const View& c, const AdbOptions& options) {
  detail::Backend& backend = context.backend();
  const auto [alpha, beta] = detail::check_adb(backend, a, d, b, c, options);
  const bool is_upper = options.triangle == Triangle::upper;
  const ProductViews views = is_upper
                                 ? ProductViews{b.transposed(), d, a.transposed(), c.transposed()}
                                 : ProductViews{a, d, b, c};
  const Part part = options.triangle == Triangle::both ? Part::full : Part::lower;
  if (c.dtype().is_mp()) {
    return detail::big::weighted_product(context, "adb", views, options.alpha, options.beta, part,
                                         is_upper);
  }
  run(backend, views, alpha, beta, part);
}

detail::Multipliers detail::check_gram(Backend& backend, const ConstView& x,
                                       const std::optional<ConstView>& d, const ConstView& g,
                                       const GramOptions& options) {
  const ProductChecks check("gram", backend, {{"g", g}, 2});
  check.input({{"x", x}, 2});
  if (d) check.input({{"d", *d}, 1});

  const Index n = x.extent(-1);
  if (d && d->extent(-1) != x.extent(-2)) {
    fail("gram: d has {} entries, but x has {} rows (x is {})", d->extent(-1), x.extent(-2),
         to_string(x.shape()));
  }
  if (g.extent(-2) != n || g.extent(-1) != n) {
    fail("gram: g is {0}, but the product is {1}×{1} (x is {2})", to_string(g.shape()), n,
         to_string(x.shape()));
  }
  const bool hermitian = options.conjugate && x.dtype().is_complex();
  if (hermitian && d && d->dtype().is_complex()) {
    fail<TypeError>(
        "gram: d is {}, but the Hermitian product needs real weights; use adb, or the "
        "unconjugated product",
        to_string(d->dtype()));
  }
  return {check.scalar("alpha", options.alpha, hermitian),
          check.scalar("beta", options.beta, hermitian)};
}

void gram(Context& context, const ConstView& x, const std::optional<ConstView>& d, const View& g,
          const GramOptions& options) {
  detail::Backend& backend = context.backend();
  const auto [alpha, beta] = detail::check_gram(backend, x, d, g, options);
  const bool hermitian = options.conjugate && x.dtype().is_complex();
  const ProductViews views{hermitian ? x.adjoint() : x.transposed(), d, x, g};
  if (g.dtype().is_mp()) {
    return detail::big::weighted_product(context, "gram", views, options.alpha, options.beta,
                                         Part::symmetric, false);
  }
  run(backend, views, alpha, beta, hermitian ? Part::hermitian : Part::symmetric);
}

}  // namespace diatile
