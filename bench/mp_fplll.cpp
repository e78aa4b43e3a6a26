#include <fplll/gso.h>

#include <chrono>

#include "core/fail.hpp"
#include "diatile/mp/gmp.hpp"
#include "mp_peers.hpp"

namespace diatile::bench {

// It starts from the exact Gram matrix, as diatile does.
std::optional<PeerRun> fplll_gso(const ConstView& basis, const View& mu,
                                 const View& squared_norms) {
  using Real = fplll::FP_NR<mpfr_t>;
  const auto rows = static_cast<int>(basis.extent(0));
  const auto columns = static_cast<int>(basis.extent(1));
  fplll::ZZ_mat<mpz_t> given(rows, columns);
  fplll::ZZ_mat<mpz_t> none;
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < columns; ++j) {
      mp::to_mpz(given[i][j].get_data(), basis.dtype(), entry_at(basis, Index{i} * columns + j));
    }
  }
  Real::set_prec(mu.dtype().bits());

  const auto start = std::chrono::steady_clock::now();
  fplll::MatGSO<fplll::Z_NR<mpz_t>, Real> state(given, none, none, fplll::GSO_INT_GRAM);
  if (!state.update_gso()) detail::fail("fplll could not orthogonalise the basis");
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;

  Real entry;
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j <= i; ++j) {
      entry = 1.0;
      if (j < i) state.get_mu(entry, i, j);
      mp::from_mpfr(entry.get_data(), mu.dtype(), entry_at(mu, Index{i} * rows + j));
    }
    mp::from_mpfr(state.get_r(entry, i, i).get_data(), mu.dtype(), entry_at(squared_norms, i));
  }
  return PeerRun{
      fmt::format("fplll {}.{}.{}", FPLLL_MAJOR_VERSION, FPLLL_MINOR_VERSION, FPLLL_MICRO_VERSION),
      time.count()};
}

}  // namespace diatile::bench
