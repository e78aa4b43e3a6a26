// Right-looking elimination, one pivot at a time.
#include <utility>
#include <vector>

#include "core/backend.hpp"
#include "cpu/threads.hpp"
#include "ops/ldl/factors.hpp"
#include "ops/ldl/pivots.hpp"
#include "ops/ldl/scaling.hpp"

namespace diatile::detail::ldl {
namespace {

template <class T>
void factor_one(const Source<T>& source, const T* given, const Factors<T>& f) {
  const Index n = f.n;
  std::vector<T> a(n * n);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j <= i; ++j) {
      const auto read = [&](Index row, Index column) {
        return conjugate_if(source.is_conjugated,
                            given[row * source.row_stride + column * source.column_stride]);
      };
      const T low = real_if(f.is_hermitian && i == j && !source.has_upper, read(i, j));
      f.matrix[j * n + i] = source.has_upper ? read(j, i) : f.mirrored(low);
      f.matrix[i * n + j] = a[i * n + j] = low;
      a[j * n + i] = f.mirrored(low);
    }
    f.order[i] = static_cast<int>(i);
    f.exponents[i] = 0;
    f.subdiagonal[i] = {};
  }
  for (int round = 0; round < scaling_rounds && f.pivots; ++round) {
    ExponentRange range;
    std::vector<int> next(n);
    for (Index i = 0; i < n; ++i) {
      int largest = no_exponent;
      for (Index j = 0; j < n; ++j)
        largest = std::max(largest, exponent_of(a[i * n + j]) + f.exponents[j]);
      range.merge(ExponentRange::of(largest));
      next[i] = rescaled(f.exponents[i], largest);
    }
    if (round == 0 && !range.needs_scaling<T>()) break;
    std::ranges::copy(next, f.exponents);
  }
  for (Index i = 0; i < n * n; ++i) a[i] = shifted(a[i], f.exponents[i / n] + f.exponents[i % n]);

  for (Index k = 0; k < n;) {
    const auto look = [&](Index p, Index& at) {
      ColumnSizes sizes{size_of(real_if(f.is_hermitian, a[p * n + p])), 0};
      for (Index i = k; i < n; ++i) {
        if (i == p || !(size_of(a[i * n + p]) > sizes.largest)) continue;
        sizes.largest = size_of(a[i * n + p]);
        at = i;
      }
      return sizes;
    };
    const auto exchange = [&](Index x, Index y) {
      for (Index j = 0; j < n; ++j) std::swap(a[x * n + j], a[y * n + j]);
      for (Index j = k; j < n; ++j) std::swap(a[j * n + x], a[j * n + y]);
      std::swap(f.order[x], f.order[y]);
    };
    Index p = k, r = k, next = k;
    ColumnSizes first = look(p, r);
    Choice choice =
        !f.pivots || stands_alone(first, f.least_pivot()) ? Choice::first : Choice::go_on;
    while (choice == Choice::go_on) {
      const ColumnSizes second = look(r, next);
      choice = choose(first, second);
      if (choice != Choice::go_on) break;
      first = second;
      p = std::exchange(r, next);
    }
    exchange(k, choice == Choice::second ? r : p);
    const Index size = choice == Choice::both ? 2 : 1;
    if (size == 2) exchange(k + 1, r == k ? p : r);
    for (Index j = k; j < k + size; ++j) f.diagonal[j] = real_if(f.is_hermitian, a[j * n + j]);
    PairInverse<T> inverse;
    inverse.top = inverse_of(f.diagonal[k], f.least_pivot());
    if (size == 2) {
      f.subdiagonal[k] = std::exchange(a[(k + 1) * n + k], T{});
      inverse = {f.diagonal[k], f.subdiagonal[k], f.diagonal[k + 1], f.is_hermitian};
    }
    std::vector<T> w(2 * n);
    for (Index i = k + size; i < n; ++i) {
      const T w1 = a[i * n + k];
      const T w2 = size == 2 ? a[i * n + k + 1] : T{};
      w[i] = f.mirrored(w1);
      w[n + i] = f.mirrored(w2);
      const T l1 = a[i * n + k] = w1 * inverse.top + w2 * inverse.below;
      const T l2 = w1 * inverse.above + w2 * inverse.bottom;
      if (size == 2) a[i * n + k + 1] = l2;
      for (Index j = k + size; j <= i; ++j) {
        a[i * n + j] = less_product(less_product(a[i * n + j], l1, w[j]), l2, w[n + j]);
        a[j * n + i] = f.mirrored(a[i * n + j]);
      }
    }
    k += size;
  }
  for (Index i = 0; i < n; ++i) std::copy_n(&a[i * n], i, f.lower + i * f.pitch);
}

}  // namespace

template <class T>
void factor_on_cpu(Context& context, const Source<T>& source, const Factors<T>& factors) {
  context.backend().last_method = "plain";
  cpu::parallel_for(context.threads(), factors.count, [&](Index m, int /*worker*/) {
    factor_one(source, source.data + m * source.matrix_stride, factors.from(m));
  });
}

template <class T>
void solve_leaf_on_cpu(Context& context, const Leaf<T>& leaf) {
  cpu::parallel_for(
      context.threads(), leaf.factors.count * leaf.vectors, [&](Index v, int /*worker*/) {
        const Factors<T> f = leaf.factors.from(v / leaf.vectors);
        T* const x = leaf.data + v * f.n;
        for (Index step = leaf.first; step < leaf.end; ++step) {
          const Index i = leaf.is_transposed ? leaf.end - 1 - (step - leaf.first) : step;
          for (Index j = leaf.first; j < i; ++j) {
            const T l = f.lower[i * f.pitch + j];
            if (leaf.is_transposed) {
              x[j] = less_product(x[j], f.mirrored(l), x[i]);
            } else {
              x[i] = less_product(x[i], l, x[j]);
            }
          }
        }
      });
}

#define DIATILE_INSTANTIATE(T)                                                \
  template void factor_on_cpu(Context&, const Source<T>&, const Factors<T>&); \
  template void solve_leaf_on_cpu(Context&, const Leaf<T>&);
DIATILE_FOR_EACH_NUMBER(DIATILE_INSTANTIATE)
#undef DIATILE_INSTANTIATE

}  // namespace diatile::detail::ldl
