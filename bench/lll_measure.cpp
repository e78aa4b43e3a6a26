#include "lll_measure.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>

#include "diatile/diatile.hpp"
#include "race.hpp"

namespace diatile::bench {
namespace {

constexpr Index graded_bases = 128;

// One run, which gives its seconds unless it was stopped.
using Run = std::function<std::optional<double>()>;

// The first sample is a warm-up, unless it is the only one.
std::optional<double> seconds_of(const Run& run, const LllSettings& settings) {
  constexpr double sample_seconds = 0.02;
  Contender contender;
  std::vector<double>& samples = contender.samples;
  double spent = 0;
  do {
    double sum = 0;
    int calls = 0;
    for (; sum < sample_seconds && calls < 1000; ++calls) {
      const std::optional<double> seconds = run();
      if (!seconds) return std::nullopt;
      sum += *seconds;
    }
    samples.push_back(sum / calls);
    spent += sum;
  } while (spent < settings.budget && std::ssize(samples) <= settings.repeats);
  if (samples.size() > 1) samples.erase(samples.begin());
  return settings.takes_best ? std::ranges::min(samples) : summary(contender).seconds;
}

ConstView first_of(const ConstView& bases, Index count) {
  return bases.sliced(0, 0, std::min(count, bases.extent(0)));
}

// log₂ ‖b*ᵢ‖ for each row of the bases that are graded.
std::vector<double> profiles_of(Context& context, const ConstView& bases) {
  return gso(context, copy_to(context, first_of(bases, graded_bases), context.device())).profile();
}

// The bases of one seed. Each function adds that seed's share to a timing.
class Contest {
 public:
  Contest(Context& context, const LllCase& spec, const LllSettings& settings, int seed)
      : context_(&context),
        spec_(&spec),
        settings_(&settings),
        bases_(make_bases(spec, seed)),
        profiles_(profiles_of(context, bases_)) {}

  void run_ours(Context& context, LllTiming& timing) const {
    const Array placed =
        copy_to(context, bases_, spec_->is_on_host ? Device::cpu() : context.device());
    context.synchronize();
    std::optional<Reduction> reduction;
    const Run run = [&] {
      reduction.reset();
      const auto start = std::chrono::steady_clock::now();
      reduction = lll(context, placed);
      return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };
    timing.seconds += seconds_of(run, *settings_).value() / settings_->seeds;
    grade(reduction.value().basis, true, timing);
  }

  void run_peer(LllTiming& timing) const {
    const std::string& peer = timing.target.peer;
    if (peer == "cpu") {
      Context cpu(Device::cpu(), {.threads = context_->threads()});
      run_ours(cpu, timing);
      return;
    }
    const ConstView part = first_of(bases_, settings_->part > 0 ? settings_->part : spec_->count);
    Array out(part.dtype(), part.shape());
    const auto seconds = seconds_of([&] { return reduce_with(peer, part, out); }, *settings_);
    timing.is_stopped = !seconds;
    if (!seconds) return;
    const double share = static_cast<double>(part.extent(0)) / static_cast<double>(spec_->count);
    timing.seconds += *seconds / share / settings_->seeds;
    grade(out, peer.ends_with("fplll"), timing);
  }

 private:
  [[nodiscard]] std::optional<double> reduce_with(const std::string& peer, const ConstView& bases,
                                                  const View& out) const {
    const int threads = context_->threads();
    if (peer == "flatter") return flatter_reduce(bases, out, threads, settings_->programs);
    const bool has_blaster = peer.starts_with("blaster");
    std::optional<double> seconds = 0;
    if (has_blaster) seconds = blaster_reduce(bases, out, threads, settings_->programs);
#ifdef DIATILE_WITH_FPLLL
    if (seconds && peer != "blaster") {
      *seconds +=
          fplll_reduce(has_blaster ? ConstView(out) : bases, out, threads, peer == "fplll-fast");
    }
#endif
    return seconds;
  }

  void grade(const ConstView& reduced, bool must_be_reduced, LllTiming& timing) const {
    const std::vector<double> profiles = profiles_of(*context_, reduced);
    const Index n = spec_->rows;
    const auto rows = static_cast<double>(n);
    const double weight = rows / static_cast<double>(profiles.size()) / settings_->seeds;
    const auto log_volume = [&](const std::vector<double>& all, Index first) {
      return std::accumulate(all.begin() + first, all.begin() + first + n, 0.0);
    };
    for (Index first = 0; first < std::ssize(profiles); first += n) {
      const double volume = log_volume(profiles, first);
      // Any other sublattice has at least twice the volume.
      timing.is_right = timing.is_right && std::abs(volume - log_volume(profiles_, first)) < 1e-4;
      timing.hermite += weight * std::exp2((profiles[first] - volume / rows) / rows);
      double moment = 0;
      for (Index i = 0; i < n; ++i) {
        moment += (static_cast<double>(i) - (rows - 1) / 2) * profiles[first + i];
      }
      timing.slope += weight * moment * 12 / (rows * (rows * rows - 1));
    }
    timing.is_right = timing.is_right &&
                      (!must_be_reduced ||
                       std::ranges::all_of(check_lll(*context_, reduced), &LllVerdict::is_reduced));
  }

  Context* context_;
  const LllCase* spec_;
  const LllSettings* settings_;
  Array bases_;
  std::vector<double> profiles_;
};

bool is_at_hand(const std::string& peer, const LllCase& spec, const LllSettings& settings) {
  const bool has_short_entries = spec.bits <= 40 && spec.family != Family::coppersmith;
#ifndef DIATILE_WITH_FPLLL
  if (peer.find("fplll") != std::string::npos) return false;
#endif
  if (peer.starts_with("blaster")) return has_short_entries && !settings.programs.blaster.empty();
  if (peer == "flatter") return !settings.programs.flatter.empty();
  return peer != "fplll-fast" || has_short_entries;
}

}  // namespace

std::vector<LllTiming> measure_lll(Context& context, const LllCase& spec,
                                   const LllSettings& settings) {
  std::vector<LllTiming> timings{{.target = {"diatile"}}};
  for (const LllTarget& target : spec.targets) {
    if (!settings.no_peers && is_at_hand(target.peer, spec, settings)) timings.push_back({target});
  }
  for (int i = 0; i < settings.seeds; ++i) {
    const Contest contest(context, spec, settings, settings.first_seed + i);
    contest.run_ours(context, timings[0]);
    for (LllTiming& timing : std::span(timings).subspan(1)) {
      if (!timing.is_stopped) contest.run_peer(timing);
    }
  }
  return timings;
}

}  // namespace diatile::bench
