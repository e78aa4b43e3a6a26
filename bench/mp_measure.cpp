#include "mp_measure.hpp"

#include <algorithm>
#include <bit>

#include "diatile/diatile.hpp"
#include "mp_peers.hpp"
#include "ops/mp/numbers.hpp"
#include "race.hpp"

namespace diatile::bench {
namespace {

using detail::big::Integer;
using detail::big::Real;

constexpr int basis_bits = 1000;
constexpr int checked_entries = 64;

// Below 2^bits in size, and of either sign.
Integer random_integer(support::Random& random, int bits) {
  Integer value;
  const int limbs = (bits + 63) / 64;
  std::generate_n(mpz_limbs_write(value, limbs), limbs, [&] { return random.bits(); });
  mpz_limbs_finish(value, random.chance(0.5) ? -limbs : limbs);
  mpz_tdiv_r_2exp(value, value, bits);
  return value;
}

Array random_fractions(DType type, const Extents& shape, std::uint64_t seed) {
  Array array(type, shape);
  const View view = array;
  const int bits = type.bits() + 64;
#pragma omp parallel for
  for (Index i = 0; i < view.size(); ++i) {
    support::Random random(seed, i);
    Real value(bits);
    mpfr_set_z_2exp(value.get(), random_integer(random, bits), -bits, MPFR_RNDN);
    mp::from_mpfr(value.get(), type, entry_at(view, i));
  }
  return array;
}

Array random_basis(Index n) {
  Array basis(mp::integer(basis_bits + 1), {n, n});
  support::Random random(1);
  for (Index i = 0; i < n * n; ++i) {
    mp::from_mpz(random_integer(random, basis_bits), basis.dtype(), entry_at(basis.view(), i));
  }
  return basis;
}

Real real_at(const ConstView& view, Index place) { return {view.dtype(), entry_at(view, place)}; }

// Whether `sum` is Σ x[k]·d[k]·y[k], to within 2^−good_bits of the sum of the terms' sizes.
bool is_weighted_sum(mpfr_srcptr sum, const ConstView& x, const ConstView& d, const ConstView& y,
                     int good_bits) {
  const int bits = 2 * good_bits + 128;
  Real rest(bits);
  Real term(bits);
  Real size(64);
  mpfr_set(rest.get(), sum, MPFR_RNDN);
  mpfr_set_zero(size.get(), 1);
  for (Index k = 0; k < x.size(); ++k) {
    mpfr_mul(term.get(), real_at(x, k * x.stride(0)).get(), real_at(d, k).get(), MPFR_RNDN);
    mpfr_mul(term.get(), term.get(), real_at(y, k * y.stride(0)).get(), MPFR_RNDN);
    mpfr_sub(rest.get(), rest.get(), term.get(), MPFR_RNDN);
    mpfr_abs(term.get(), term.get(), MPFR_RNDN);
    mpfr_add(size.get(), size.get(), term.get(), MPFR_RNDN);
  }
  mpfr_mul_2si(rest.get(), rest.get(), good_bits, MPFR_RNDN);
  mpfr_abs(rest.get(), rest.get(), MPFR_RNDN);
  return mpfr_lessequal_p(rest.get(), size.get()) != 0;
}

// The last entry, and others at random.
bool holds_at_samples(Index n, const std::function<bool(Index, Index)>& holds) {
  support::Random random(7);
  bool is_right = holds(n - 1, n - 1);
  for (int sample = 1; sample < checked_entries; ++sample) {
    is_right = is_right && holds(random.between(0, n - 1), random.between(0, n - 1));
  }
  return is_right;
}

// Within 16 roundoffs, as docs/accuracy.md promises.
bool is_product(const ConstView& a, const ConstView& d, const ConstView& b, const ConstView& c) {
  return holds_at_samples(d.size(), [&](Index i, Index j) {
    return is_weighted_sum(real_at(c, i * d.size() + j).get(), a.selected(0, i), d,
                           b.selected(1, j), c.dtype().bits() - 4);
  });
}

// μ·diag(‖b*‖²)·μᵀ must be the Gram matrix, to within a few roundoffs for each row.
bool is_orthogonalisation(const ConstView& basis, const ConstView& mu, const ConstView& norms,
                          int bits) {
  const Index n = norms.size();
  return holds_at_samples(n, [&](Index i, Index j) {
    Integer sum;
    Integer x;
    Integer y;
    for (Index k = 0; k < n; ++k) {
      mp::to_mpz(x, basis.dtype(), entry_at(basis, i * n + k));
      mp::to_mpz(y, basis.dtype(), entry_at(basis, j * n + k));
      mpz_addmul(sum, x, y);
    }
    Real exact(2 * basis_bits + 64);
    mpfr_set_z(exact.get(), sum, MPFR_RNDN);
    const ConstView lower = mu.sliced(1, 0, std::min(i, j) + 1);
    return is_weighted_sum(exact.get(), lower.selected(0, i), norms, lower.selected(0, j),
                           bits - 4 - static_cast<int>(std::bit_width(std::uint64_t(n))));
  });
}

double chosen_seconds(const Contender& contender, const MpSettings& settings) {
  return settings.takes_best ? std::ranges::min(contender.samples) : summary(contender).seconds;
}

// A peer is not started again after ten seconds.
[[maybe_unused]] std::optional<MpTiming> time_peer(
    const std::function<std::optional<PeerRun>()>& run, const std::function<bool()>& is_right,
    const MpSettings& settings) {
  if (settings.no_peers) return std::nullopt;
  Contender contender;
  std::optional<PeerRun> last;
  for (double spent = 0; spent < 10 && std::ssize(contender.samples) < settings.repeats;) {
    if (last = run(); !last) return std::nullopt;
    contender.samples.push_back(last->seconds);
    spent += last->seconds;
  }
  return MpTiming{last->name, chosen_seconds(contender, settings), is_right()};
}

}  // namespace

double seconds_for(Rig& rig, const Work& work, const MpSettings& settings) {
  Contender contender;
  contender.samples = rig.time(std::vector(settings.repeats, work));
  return chosen_seconds(contender, settings);
}

MpResult measure_mp_adb(Rig& rig, Index n, int bits, const MpSettings& settings) {
  Context& context = rig.context();
  const DType type = mp::real(bits);
  const Array a = random_fractions(type, {n, n}, 1);
  const Array d = random_fractions(type, {n}, 2);
  const Array b = random_fractions(type, {n, n}, 3);
  const auto placed = [&](const Array& array) { return copy_to(context, array, context.device()); };
  const std::array operands{placed(a), placed(d), placed(b)};
  Array out(context, type, {n, n});
  const Work call = [&] { adb(context, operands[0], operands[1], operands[2], out); };
  call();

  MpResult result{.operations = std::pow(static_cast<double>(n), 3),
                  .ours = {std::string(context.last_method()), seconds_for(rig, call, settings)},
                  .peer = {}};
  Array c = copy_to(context, out, Device::cpu());
  const auto is_right = [&] { return is_product(a, d, b, c); };
  result.ours.is_right = is_right();
#ifdef DIATILE_FLINT_LIBRARY
  if (!context.device().is_cuda()) {
    result.peer = time_peer([&] { return flint_product(a, d, b, c); }, is_right, settings);
  }
#endif
  return result;
}

MpResult measure_gso(Rig& rig, Index n, int bits, const MpSettings& settings) {
  Context& context = rig.context();
  const Array basis = random_basis(n);
  const Array placed = copy_to(context, basis, context.device());
  const auto call = [&] { return gso(context, placed, {.precision = bits}); };
  const GramSchmidt first = call();

  // n³/2 for the Gram matrix, and n³/6 to factor it.
  MpResult result{.operations = std::pow(static_cast<double>(n), 3) * 2 / 3,
                  .ours = {to_string(first.dtype()), seconds_for(rig, call, settings)},
                  .peer = {}};
  Array mu(first.dtype(), {n, n});
  Array norms(first.dtype(), {n});
  copy(context, first.coefficients(), mu);
  copy(context, first.squared_norms(), norms);
  const auto is_right = [&] { return is_orthogonalisation(basis, mu, norms, bits); };
  result.ours.is_right = is_right();
#ifdef DIATILE_WITH_FPLLL
  mu = Array(mp::real(bits), {n, n});
  norms = Array(mp::real(bits), {n});
  result.peer = time_peer([&] { return fplll_gso(basis, mu, norms); }, is_right, settings);
#endif
  return result;
}

}  // namespace diatile::bench
