#include "measure.hpp"

#include <algorithm>

#include "core/backend.hpp"
#include "operands.hpp"

namespace diatile::bench {
namespace {

using Routine = support::Unfused::Routine;

// syrkx does not split a long sum, and can then take seconds. A short sum shows that sooner.
bool is_syrkx_hopeless(Rig& rig, Case spec) {
  constexpr Index short_sum = 50'000;
  if (spec.k < 8 * short_sum) return false;
  spec.k = short_sum;
  Operands operands(rig, spec);
  const auto peer = operands.make_peer();
  const Work gemm = [&] { peer->run(Routine::gemm); };
  const Work syrkx = [&] { peer->run(Routine::syrkx); };
  const std::vector<double> seconds = rig.time(std::vector{gemm, syrkx, gemm, syrkx});
  return seconds[3] > 4 * seconds[2];
}

std::vector<Contender> enter_peers(Rig& rig, const Case& spec, Operands& operands,
                                   support::Unfused& peer) {
  const bool one_triangle = spec.is_gram || spec.lower;
  std::vector<Contender> peers;
  const auto add = [&](const char* name, Routine routine) {
    const Work call = [&peer, routine] { peer.run(routine); };
    peers.push_back(enter(rig, name, call, operands.error_of(call, one_triangle)));
  };
  add("gemm", Routine::gemm);
  if (one_triangle && peer.has_syrkx() && !is_syrkx_hopeless(rig, spec)) {
    add(spec.is_gram && spec.type.is_complex() ? "herkx" : "syrkx", Routine::syrkx);
  }
  std::ranges::sort(peers, {}, &Contender::first_seconds);
  if (peers.back().first_seconds > 1.5 * peers.front().first_seconds) peers.pop_back();
  return peers;
}

}  // namespace

bool Result::is_right() const {
  return peer.error <= 16 + static_cast<double>(spec.k) &&
         ours.error <= std::max(16.0, 2 * peer.error);
}

std::vector<Result> measure(Rig& rig, const Case& spec, const std::vector<std::string>& methods,
                            int repeats) {
  Operands operands(rig, spec);
  const auto peer = operands.make_peer();
  std::vector<Contender> peers = enter_peers(rig, spec, operands, *peer);

  std::vector<Contender> ours;
  for (const std::string& method : methods) {
    const Work call = [&, forced = method == "auto" ? "" : method] {
      rig.context().backend().forced_method = forced;
      operands.run_diatile();
    };
    const double error = operands.error_of(call, spec.lower);
    const std::string used(rig.context().last_method());
    if (method == "auto" || used == method) ours.push_back(enter(rig, used, call, error));
  }

  race(rig, ours, peers, repeats);

  const Measurement best_peer =
      std::ranges::min(summary(peers.front()), summary(peers.back()), {}, &Measurement::seconds);
  std::vector<Result> results;
  results.reserve(ours.size());
  for (const Contender& contender : ours) results.push_back({spec, summary(contender), best_peer});
  return results;
}

}  // namespace diatile::bench
