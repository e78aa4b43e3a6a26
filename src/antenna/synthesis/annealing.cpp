#include "antenna/synthesis/annealing.hpp"

namespace diatile::detail::antenna {
namespace {

constexpr double site_density = 3;
constexpr double most_table_terms = 3e7, most_sweeps = 1500, most_seconds = 3;
constexpr double seconds_for_a_term = 1e-9;

// Fields over their limits, with the real and imaginary parts apart so that loops vectorise.
struct Fields {
  std::vector<float> re, im;
};

class Annealer {
 public:
  Annealer(Bench& bench, const Hardware& hardware, std::vector<Site> sites, const Candidate& start,
           int bits)
      : bench_(bench),
        problem_(bench.problem),
        hardware_(hardware),
        parts_(field_parts(problem_.model)),
        count_(std::ssize(sites)),
        turn_(std::polar(1.0, 2 * pi / std::ldexp(1, bits))),
        weights_(start.weights),
        unit_(start.scan.standing),
        terms_(weights_.size(),
               {std::vector<float>(count_ * parts_), std::vector<float>(count_ * parts_)}),
        powers_(count_) {
    std::ranges::sort(sites, {}, [](const Site& site) { return std::tie(site.limit, site.at); });
    firsts_.reserve(problem_.limits.size() + 1);
    for (std::size_t limit = 0; limit <= problem_.limits.size(); ++limit) {
      firsts_.push_back(std::ranges::lower_bound(sites, limit, {}, &Site::limit) - sites.begin());
    }
    cpu::parallel_ranges(bench.context.threads(), count_,
                         [&](Index first, Index end, int /*worker*/) {
                           for (Index k = first; k < end; ++k) tabulate(k, sites[k]);
                         });
  }

  [[nodiscard]] const Weights& weights() const { return weights_; }

  // Cools from `hot` to `cold`, as shares of what a usual move costs, and ends at the best state.
  void run(Index moves, double hot, double cold, std::uint64_t seed) {
    fields_ = {std::vector<float>(count_ * parts_), std::vector<float>(count_ * parts_)};
    for (std::size_t m = 0; m < weights_.size(); ++m) apply(m, weights_[m]);
    double energy = energy_after(0, 0), least = energy, usual = 0;
    for (std::size_t m = 0; m < weights_.size(); ++m) {
      usual += std::fabs(energy_after(m, weights_[m] * (turn_ - 1.0)) - energy) /
               static_cast<double>(weights_.size());
    }
    Weights best = weights_;
    for (Index move = 0; move < moves; ++move) {
      if (move % 256 == 0) cpu::checkpoint();
      const std::size_t m = move % weights_.size();
      const Phasor change =
          weights_[m] * ((scatter(seed, 2 * move) < 0 ? turn_ : std::conj(turn_)) - 1.0);
      const double heat =
          usual * hot *
          std::pow(cold / hot, static_cast<double>(move) / static_cast<double>(moves));
      const double next = energy_after(m, change);
      if (!(next < energy - heat * std::log((scatter(seed, 2 * move + 1) + 1) / 2))) continue;
      apply(m, change);
      weights_[m] += change;
      energy = next;
      if (energy < least) std::tie(least, best) = std::tie(energy, weights_);
    }
    weights_ = std::move(best);
  }

 private:
  void tabulate(Index k, const Site& site) {
    const Limit& limit = problem_.limits[site.limit];
    const double level = limit.level_at(site.at) * (limit.is_lower ? 1 : Standing(unit_).of(limit));
    const std::vector<Weights> matched = matched_weights(problem_.model, site.at);
    for (Index p = 0; p < parts_; ++p) {
      for (std::size_t m = 0; m < weights_.size(); ++m) {
        terms_[m].re[p * count_ + k] = static_cast<float>(matched[p][m].real() / level);
        terms_[m].im[p * count_ + k] = static_cast<float>(-matched[p][m].imag() / level);
      }
    }
  }

  // Calls `use(row, re, im)` with the fields after a change of one weight.
  template <class Use>
  void for_rows(std::size_t m, Phasor change, Index first, const Use& use) const {
    const auto a = static_cast<float>(change.real()), b = static_cast<float>(change.imag());
    const float *const term_re = &terms_[m].re[first], *const term_im = &terms_[m].im[first];
    const float *const re = &fields_.re[first], *const im = &fields_.im[first];
#pragma omp simd
    for (Index k = 0; k < count_; ++k) {
      use(k, re[k] + a * term_re[k] - b * term_im[k], im[k] + a * term_im[k] + b * term_re[k]);
    }
  }

  void apply(std::size_t m, Phasor change) {
    for (Index first = 0; first < count_ * parts_; first += count_) {
      for_rows(m, change, first,
               [res = &fields_.re[first], ims = &fields_.im[first]](Index k, float re, float im) {
                 res[k] = re;
                 ims[k] = im;
               });
    }
    if (!problem_.is_shaped) gain_ += std::conj(bench_.subspace.matched()[m]) * change;
  }

  // The merit, and a soft maximum of the low lobes, which rewards lowering any of them.
  double energy_after(std::size_t m, Phasor change) {
    float* const powers = powers_.data();
    for_rows(m, change, 0, [=](Index k, float re, float im) { powers[k] = re * re + im * im; });
    if (parts_ == 2)
      for_rows(m, change, count_,
               [=](Index k, float re, float im) { powers[k] += re * re + im * im; });
    Standing standing;
    double soft = 0;
    for (std::size_t k = 0; k < problem_.limits.size(); ++k) {
      const Limit& limit = problem_.limits[k];
      float highest = 0, lowest = std::numeric_limits<float>::max(), sum = 0;
#pragma omp simd reduction(max : highest) reduction(min : lowest) reduction(+ : sum) simdlen(8)
      for (Index row = firsts_[k]; row < firsts_[k + 1]; ++row) {
        const float power = powers[row], square = power * power + 1e-8F;
        highest = power > highest ? power : highest;
        lowest = power < lowest ? power : lowest;
        sum += square * square * square;
      }
      const double ratio =
          limit.is_lower ? 1 / std::sqrt(lowest) : std::sqrt(highest) * unit_.of(limit);
      standing.of(limit) = std::max(standing.of(limit), ratio);
      if (!limit.zone.region().lower_db) soft += sum;
    }
    const double gain = problem_.is_shaped
                            ? 1 / problem_.best_gain(standing)
                            : std::abs(gain_ + std::conj(bench_.subspace.matched()[m]) * change);
    const double merit =
        problem_.merit(standing.amplified(1 / gain)) +
        problem_.cost_of_loss(problem_.is_shaped ? 0 : length_ / (gain * hardware_.most_length));
    if (soft == 0) return merit;
    return 0.3 * merit + std::log(soft) / 12 - std::log(gain);
  }

  Bench& bench_;
  const Problem& problem_;
  const Hardware& hardware_;
  Index parts_, count_;
  Phasor turn_;
  Weights weights_;
  double length_ = magnitude(weights_);
  Standing unit_;
  std::vector<Index> firsts_;  // Of each limit's sites.
  std::vector<Fields> terms_;  // For each element.
  Fields fields_;
  Phasor gain_ = 0;
  std::vector<float> powers_;
};

}  // namespace

Candidate anneal(Bench& bench, const Hardware& hardware, Candidate start, int phase_bits) {
  const auto elements = static_cast<double>(start.weights.size());
  std::vector<Site> sites = thinned(bench.problem, bench.scanner().samples(), site_density);
  const double terms = static_cast<double>(sites.size()) * field_parts(bench.problem.model);
  if (sites.empty() || terms * elements > most_table_terms) return start;

  constexpr int epochs = 4;
  const double seconds = std::min(most_seconds, bench.deadline - bench.seconds) / epochs;
  const double moves =
      std::min(most_sweeps * elements, seconds / (seconds_for_a_term * (terms + 200)));
  for (int epoch = 0; epoch < epochs && moves >= 10 * elements; ++epoch) {
    Annealer annealer(bench, hardware, sites, start, phase_bits);
    // Each epoch starts cooler, and also watches the tops that the one before left.
    annealer.run(static_cast<Index>(moves), std::ldexp(0.5, -epoch), 0.02, epoch);
    bench.seconds += moves * seconds_for_a_term * (terms + 200);
    Scan scan;
    Candidate next = bench.judge(annealer.weights(), hardware, start.scan.standing, scan);
    if (next.merit < start.merit) start = std::move(next);
    for (const Extreme& top : bench.worst_of(scan)) {
      if (top.ratio > 0.9 * scan.standing.of(bench.problem.limits[top.site.limit]))
        sites.push_back(top.site);
    }
  }
  return start;
}

}  // namespace diatile::detail::antenna
