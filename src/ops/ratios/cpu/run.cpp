#include <cstring>

#include "core/backend.hpp"
#include "core/dispatch.hpp"
#include "ops/ratios/problem.hpp"
#include "ops/ratios/quotient.hpp"

namespace diatile::detail {

void run_on_cpu(Backend& backend, const Ratios& r) {
  backend.last_method = "elements";
  dispatch_floating(r.type, [&]<class T>() {
    using Number = std::conditional_t<is_complex<T>, Complex<RealOf<T>>, T>;
    for (Index member = 0; member < r.batch; ++member) {
      for (Index j = r.columns - 1; j >= 0; --j) {
        Number d{};
        if (j < r.rows) {
          std::memcpy(&d, r.a.at(member, j, j), sizeof d);
          if (is_zero(d)) r.first_zeros[member * r.first_zeros_stride] = j;
        }
        for (Index i = 0; i < r.rows; ++i) {
          Number x;
          std::memcpy(&x, r.a.at(member, i, j), sizeof x);
          if (i == j || r.triangle != (i > j ? Triangle::upper : Triangle::lower))
            x = quotient(x, d);
          for (const auto& out : {r.out, r.twin}) {
            Number y = x;
            if constexpr (is_complex<T>) y.im = out.conjugate ? -y.im : y.im;
            if (out.data != nullptr) std::memcpy(out.at(member, i, j), &y, sizeof y);
          }
        }
      }
    }
  });
}

}  // namespace diatile::detail
