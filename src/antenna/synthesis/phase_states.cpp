#include "antenna/synthesis/phase_states.hpp"

#include <fmt/core.h>

#include <numeric>

#include "antenna/synthesis/annealing.hpp"
#include "antenna/synthesis/rounds.hpp"

namespace diatile::detail::antenna {
namespace {

// A common turn changes no level, so the states are turned to where they suit the weights best.
class States {
 public:
  States(const Weights& weights, int bits) : step_(std::ldexp(2 * pi, -bits)) {
    Phasor alignment = 0;
    for (const Phasor z : weights)
      alignment += std::polar(std::norm(z), 2 * pi * std::arg(z) / step_);
    offset_ = std::arg(alignment) * step_ / (2 * pi);
  }

  [[nodiscard]] Phasor nearest(Phasor z) const {
    return std::polar(1.0, offset_ + step_ * std::rint((std::arg(z) - offset_) / step_));
  }

  void fix_all(Hardware& hardware, const Weights& weights) const {
    std::ranges::transform(weights, hardware.phases.begin(), [&](Phasor z) { return nearest(z); });
  }

  [[nodiscard]] Candidate turned_back(Candidate candidate) const {
    candidate.weights = scaled(std::move(candidate.weights), std::polar(1.0, -offset_));
    return candidate;
  }

 private:
  double step_, offset_ = 0;
};

// A fifth of the free phases is fixed at a time, and the others then make up for their rounding.
Candidate fix_by_turns(Bench& bench, const std::string& stage, Hardware hardware,
                       const Weights& start, const States& states) {
  Rounds rounds(bench, stage, hardware, start);
  std::vector<std::size_t> free(start.size());
  std::iota(free.begin(), free.end(), 0);
  rounds.run(4);
  while (!free.empty()) {
    const Weights& weights = rounds.weights();
    // The last go first: the strong, whose errors count most, or else those nearest to a state.
    std::ranges::sort(free, {}, [&](std::size_t m) {
      const double miss = magnitude(phase_of(weights[m]) - states.nearest(weights[m]));
      return std::pair{bench.options.phase_only ? -miss : magnitude(weights[m]), m};
    });
    const std::size_t due =
        bench.is_out_of_time() ? free.size() : std::max(free.size() / 5, start.size() / 100 + 1);
    const std::size_t left = free.size() - std::min(free.size(), due);
    for (const std::size_t m : std::span(free).subspan(left)) {
      hardware.phases[m] = states.nearest(weights[m]);
    }
    free.resize(left);
    rounds.restart();
    rounds.run(2);
  }
  if (!bench.options.phase_only) rounds.run();
  return rounds.solution().best;
}

}  // namespace

Candidate choose_states(Bench& bench, Hardware hardware, const Weights& start, const Weights& plain,
                        int bits) {
  const std::string stage = fmt::format("{}-bit phases", bits);
  const States states(start, bits);
  Solution found{fix_by_turns(bench, stage, hardware, start, states)};

  // Turning a weight would fill the nulls.
  if (!bench.subspace.has_nulls()) {
    Candidate annealed = anneal(bench, hardware, found.best, bits);
    if (found.take(annealed) && !bench.options.phase_only) {
      states.fix_all(hardware, annealed.weights);
      Rounds amplitudes(bench, stage, hardware, annealed.weights);
      amplitudes.run();
      found.take(amplitudes.solution().best);
    }
  }
  found.best = states.turned_back(std::move(found.best));

  const States own(plain, bits);
  Weights rounded = plain;
  for (Phasor& z : rounded) z = magnitude(z) * own.nearest(z);
  Scan scan;
  found.take(own.turned_back(bench.judge(rounded, hardware, found.best.scan.standing, scan)));
  bench.confirms(found, hardware);
  return found.best;
}

}  // namespace diatile::detail::antenna
