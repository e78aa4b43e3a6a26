#include <algorithm>
#include <complex>
#include <cstring>
#include <vector>

#include "core/backend.hpp"
#include "core/dispatch.hpp"
#include "ops/permute/problem.hpp"
#include "ops/permute/segments.hpp"

namespace diatile::detail {
namespace {

void move_element(const std::byte* from, std::byte* to, int size, const Scaling& scaling) {
  std::memmove(to, from, size);
  if (scaling.is_identity()) return;
  if (scaling.type == f16) {
    _Float16 x;
    std::memcpy(&x, to, 2);
    x = static_cast<_Float16>(static_cast<float>(x) * static_cast<float>(scaling.re));
    std::memcpy(to, &x, 2);
    return;
  }
  dispatch_floating(scaling.type, [&]<class T>() {
    using Real = RealOf<T>;
    Real x[2]{};
    std::memcpy(x, to, sizeof(T));
    const auto re = static_cast<Real>(scaling.re);
    const auto im = static_cast<Real>(scaling.im);
    if (scaling.conjugate) x[1] = -x[1];
    const Real y[2]{im != 0 ? x[0] * re - x[1] * im : x[0] * re,
                    im != 0 ? x[0] * im + x[1] * re : x[1] * re};
    std::memcpy(to, scaling.multiplies() ? y : x, sizeof(T));
  });
}

}  // namespace

void run_on_cpu(Backend& backend, const Permutation& p) {
  backend.last_method = "elements";
  for (Index i = 0, count = p.elements(); i < count; ++i) {
    Index from = 0;
    Index to = 0;
    Index rest = i;
    for (const auto& axis : p.axes()) {
      from += rest % axis.extent * axis.from;
      to += rest % axis.extent * axis.to;
      rest /= axis.extent;
    }
    move_element(p.from + from, p.to + to, p.element_bytes, p.scaling);
  }
}

void run_on_cpu(Backend& /*backend*/, const Squares& s) {
  for (Index member = 0; member < s.batch; ++member) {
    for (Index i = 0; i < s.size; ++i) {
      for (Index j = 0; j <= i; ++j) {
        std::byte* x = s.data + member * s.batch_stride + i * s.long_stride + j * s.short_stride;
        std::byte* y = s.data + member * s.batch_stride + j * s.long_stride + i * s.short_stride;
        std::array<std::byte, 16> held{};
        move_element(x, held.data(), s.element_bytes, s.scaling);
        move_element(y, x, s.element_bytes, s.scaling);
        std::memcpy(y, held.data(), s.element_bytes);
      }
    }
  }
}

void run_on_cpu(Backend& /*backend*/, const Segments& s) {
  for (Index chain = 0; chain < s.columns; ++chain) {
    for (Index place = s.empty_place(chain); !s.ends_chain(place); place = s.source(place)) {
      std::memcpy(s.address(place), s.address(s.source(place)), s.bytes);
    }
  }
  for (Index leader = s.columns; leader < s.slabs * s.columns; ++leader) {
    if (!s.leads_cycle(leader)) continue;
    for (Index place = leader; s.source(place) != leader; place = s.source(place)) {
      std::swap_ranges(s.address(place), s.address(place) + s.bytes, s.address(s.source(place)));
    }
  }
}

}  // namespace diatile::detail
