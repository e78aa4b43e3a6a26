#include "race.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace diatile::bench {
namespace {

// Short calls are timed several at a time, for about this long.
constexpr double sample_seconds = 2e-3;

// Contenders take turns, so that a clock that throttles slows them alike.
void take_turns(Rig& rig, const std::vector<Contender*>& contenders, int repeats) {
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

}  // namespace

Contender enter(Rig& rig, std::string method, const Work& call, double error) {
  return {{.method = std::move(method), .error = error}, call, rig.time({&call, 1})[0], {}};
}

void race(Rig& rig, std::vector<Contender>& ours, std::vector<Contender>& peers, int repeats) {
  const double hopeless = std::max(0.05, 10 * peers.front().first_seconds);
  std::vector<Contender*> racing;
  for (std::vector<Contender>* side : {&ours, &peers}) {
    for (Contender& contender : *side) {
      if (contender.first_seconds < hopeless) racing.push_back(&contender);
    }
  }
  take_turns(rig, racing, repeats);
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

}  // namespace diatile::bench
