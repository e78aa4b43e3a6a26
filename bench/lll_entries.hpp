// Entries of i64 or an mp::integer, by their place in a row-major view on the host, without gaps.
#pragma once

#include "core/fail.hpp"
#include "mp_peers.hpp"
#include "ops/mp/numbers.hpp"

namespace diatile::bench {

inline void read_entry(mpz_ptr value, const ConstView& view, Index place) {
  if (view.dtype().is_mp()) {
    mp::to_mpz(value, view.dtype(), entry_at(view, place));
  } else {
    mpz_set_si(value, *static_cast<const std::int64_t*>(entry_at(view, place)));
  }
}

inline void write_entry(mpz_srcptr value, const View& view, Index place) {
  if (view.dtype().is_mp()) {
    mp::from_mpz(value, view.dtype(), entry_at(view, place));
  } else {
    if (mpz_fits_slong_p(value) == 0) detail::fail("an entry of a basis does not fit i64");
    *static_cast<std::int64_t*>(entry_at(view, place)) = mpz_get_si(value);
  }
}

}  // namespace diatile::bench
