#include <algorithm>

#include "core/fail.hpp"
#include "diatile/copy.hpp"
#include "mp_chains.hpp"
#include "mp_measure.hpp"
#include "ops/mp/numbers.hpp"

namespace diatile::bench {
namespace {

detail::big::Integer unsigned_at(const std::uint64_t* limbs, int bits) {
  detail::big::Integer value;
  mpz_import(value, bits / 64, -1, sizeof(*limbs), 0, 0, limbs);
  return value;
}

// For chains on the host.
bool ends_right(const Chains& chains, Index chain, bool is_signed) {
  const int bits = chains.bits;
  const Index limbs = bits / 64;
  detail::big::Integer a = unsigned_at(chains.pairs + 2 * chain * limbs, bits);
  detail::big::Integer b = unsigned_at(chains.pairs + (2 * chain + 1) * limbs, bits);
  detail::big::Integer product;
  for (int round = 0; round < chains.rounds; ++round) {
    for (mpz_ptr factor : {mpz_ptr{a}, mpz_ptr{b}}) {
      if (is_signed && mpz_tstbit(factor, bits - 1) != 0) mpz_cdiv_r_2exp(factor, factor, bits);
    }
    mpz_mul(product, a, b);
    mpz_xor(b, b, a);
    mpz_fdiv_q_2exp(a, product, bits);
    mpz_xor(a, a, product);
    mpz_fdiv_r_2exp(a, a, bits);
    mpz_fdiv_r_2exp(b, b, bits);
  }
  return mpz_cmp(a, unsigned_at(chains.ends + chain * limbs, bits)) == 0;
}

}  // namespace

MpResult measure_int_products(Rig& rig, int bits, const MpSettings& settings) {
  Context& context = rig.context();
  constexpr int count = 1 << 20;
  const int rounds = (1 << 26) / (bits * bits);
  constexpr DType limb = dtype_of<std::uint64_t>;
  Array pairs(limb, {count, 2, bits / 64});
  support::Random random(1);
  std::generate_n(pairs.data<std::uint64_t>(), pairs.view().size(), [&] { return random.bits(); });
  const Array placed = copy_to(context, pairs, context.device());
  Array ends(context, limb, {count, bits / 64});
  const Chains chains{placed.data<std::uint64_t>(),
                      ends.data<std::uint64_t>(),
                      bits,
                      count,
                      rounds,
                      context.stream()};

  const auto timed = [&](const std::string& name, bool is_signed, const Work& queue) {
    rig.fill(View(context.device(), chains.ends, f64, ends.shape()), {});
    queue();
    MpTiming timing{name, seconds_for(rig, queue, settings), true};
    Array fetched = copy_to(context, ends, Device::cpu());
    Chains on_host = chains;
    on_host.pairs = pairs.data<std::uint64_t>();
    on_host.ends = fetched.data<std::uint64_t>();
    for (Index chain = count - 1; chain >= 0; chain -= 4099) {
      timing.is_right = timing.is_right && ends_right(on_host, chain, is_signed);
    }
    return timing;
  };
  MpResult result{static_cast<double>(count) * rounds,
                  timed("one thread", true, [&] { queue_int_chains(chains); }),
                  {}};
#ifdef DIATILE_WITH_CGBN
  for (int threads = 4; !settings.no_peers && threads <= std::min(32, bits / 32); threads *= 2) {
    const MpTiming peer = timed(fmt::format("CGBN, {} threads", threads), false,
                                [&] { queue_cgbn_chains(chains, threads); });
    if (!result.peer || peer.seconds < result.peer->seconds) result.peer = peer;
  }
#endif
  return result;
}

}  // namespace diatile::bench
