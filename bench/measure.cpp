#include "measure.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/backend.hpp"
#include "operands.hpp"

namespace diatile::bench {
namespace {

using Routine = support::Unfused::Routine;

// Short calls are timed several at a time, for about this long.
constexpr double sample_seconds = 2e-3;

struct Contender {
  Measurement measurement;
  Work call;
  double first_seconds = 0;  // One call, after the checked one has warmed it up.
  std::vector<double> samples;
};

Contender enter(Rig& rig, std::string method, const Work& call, double error) {
  return {{.method = std::move(method), .error = error}, call, rig.time({&call, 1})[0], {}};
}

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

// Contenders take turns, so that a clock that throttles slows them alike.
void race(Rig& rig, const std::vector<Contender*>& contenders, int repeats) {
  std::vector<Work> steps;
  std::vector<int> calls;
  // The first round is a warm-up.
  for (int round = 0; round <= repeats; ++round) {
    for (const Contender* contender : contenders) {
      const int count =
          static_cast<int>(std::clamp(sample_seconds / contender->first_seconds, 1.0, 100.0));
      calls.push_back(count);
      steps.emplace_back([contender, count] {
        for (int i = 0; i < count; ++i) contender->call();
      });
    }
  }
  const std::vector<double> seconds = rig.time(steps);
  for (std::size_t i = contenders.size(); i < steps.size(); ++i) {
    contenders[i % contenders.size()]->samples.push_back(seconds[i] / calls[i]);
  }
}

Measurement summary(Contender contender) {
  std::vector<double>& samples = contender.samples;
  if (samples.empty()) samples.push_back(contender.first_seconds);
  std::ranges::sort(samples);
  const auto quantile = [&](double share) {
    const double at = share * static_cast<double>(samples.size() - 1);
    return std::lerp(samples[static_cast<std::size_t>(at)],
                     samples[static_cast<std::size_t>(std::ceil(at))], at - std::floor(at));
  };
  contender.measurement.seconds = quantile(0.5);
  contender.measurement.spread = (quantile(0.75) - quantile(0.25)) / quantile(0.5);
  return contender.measurement;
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

  // A forced method that is hopelessly slow keeps its single timing.
  const double hopeless = std::max(0.05, 10 * peers.front().first_seconds);
  std::vector<Contender*> racing;
  for (std::vector<Contender>* side : {&ours, &peers}) {
    for (Contender& contender : *side) {
      if (contender.first_seconds < hopeless) racing.push_back(&contender);
    }
  }
  race(rig, racing, repeats);

  const Measurement best_peer =
      std::ranges::min(summary(peers.front()), summary(peers.back()), {}, &Measurement::seconds);
  std::vector<Result> results;
  results.reserve(ours.size());
  for (const Contender& contender : ours) results.push_back({spec, summary(contender), best_peer});
  return results;
}

}  // namespace diatile::bench
