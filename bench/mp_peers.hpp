// FLINT's product and fplll's Gram-Schmidt, on one core. Views are on the host, without gaps.
#pragma once

#include <optional>
#include <string>

#include "diatile/view.hpp"

namespace diatile::bench {

/// Converting to and from the peer's own types is not timed.
struct PeerRun {
  std::string name;
  double seconds = 0;
};

/// c = a·diag(d)·b. There is no run if the library cannot be opened.
std::optional<PeerRun> flint_product(const ConstView& a, const ConstView& d, const ConstView& b,
                                     const View& c);

/// At the precision of the results. μ is written on and below its diagonal.
std::optional<PeerRun> fplll_gso(const ConstView& basis, const View& mu, const View& squared_norms);

/// The address of an entry, by its place in row-major order.
template <class Void>
Void* entry_at(const BasicView<Void>& view, Index place) {
  using Byte = std::conditional_t<std::is_const_v<Void>, const std::byte, std::byte>;
  return static_cast<Byte*>(view.data()) + place * view.dtype().size;
}

}  // namespace diatile::bench
