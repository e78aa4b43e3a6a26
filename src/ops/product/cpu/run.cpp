#include "core/backend.hpp"
#include "core/dispatch.hpp"
#include "ops/product/problem.hpp"

namespace diatile::detail {

void run_on_cpu(Backend& backend, const Product& p) {
  backend.last_method = "loops";
  dispatch_floating(p.type, [&]<class T>() {
    using Wide = std::complex<long double>;
    const auto at = []<class U>(const U* data, Index offset, bool conjugated) {
      return conjugated ? std::conj(Wide(data[offset])) : Wide(data[offset]);
    };
    for (Index member = 0; member < p.batch; ++member) {
      const Product q = p.members(member, 1);
      T* c = reinterpret_cast<T*>(q.c.data);
      for (Index i = 0; i < p.m; ++i) {
        for (Index j = 0; j < p.n && (p.part == Part::full || j <= i); ++j) {
          Wide sum = 0;
          for (Index l = 0; l < p.k; ++l) {
            Wide d = 1;
            if (q.d.data != nullptr) {
              d = q.d.is_complex
                      ? at(reinterpret_cast<const T*>(q.d.data), l * q.d.stride, q.d.conjugated)
                      : at(reinterpret_cast<const RealOf<T>*>(q.d.data), l * q.d.stride, false);
            }
            const auto entry = [&](const Factor& f, Index outer) {
              return at(reinterpret_cast<const T*>(f.data), outer * f.outer_stride + l * f.k_stride,
                        f.conjugated);
            };
            sum += entry(q.a, i) * d * entry(q.b, j);
          }
          T& out = c[i * p.c.row_stride + j * p.c.column_stride];
          sum *= Wide(p.alpha);
          if (p.beta != 0.0) sum += Wide(p.beta) * Wide(out);
          T& mirror = p.is_gram() ? c[j * p.c.row_stride + i * p.c.column_stride] : out;
          if constexpr (is_complex<T>) {
            if (p.part == Part::hermitian && i == j) sum.imag(0);
            mirror = T(p.part == Part::hermitian ? std::conj(sum) : sum);
            out = T(sum);
          } else {
            out = mirror = T(sum.real());
          }
        }
      }
    }
  });
}

}  // namespace diatile::detail
