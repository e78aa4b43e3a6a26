#include "antenna/synthesis/rounds.hpp"

#include <numeric>

#include "antenna/synthesis/tune.hpp"

namespace diatile::detail::antenna {
namespace {

// Samples for each turn of phase, in the rounds and in the last check.
constexpr double usual_density = 4, close_density = 9;
// Sidelobes or a margin past this are as good as any.
constexpr double least_useful_ratio = 1e-6;

// Moves a shaped beam's gain to where its limits are best met. Returns the factor.
double best_gain(const Problem& problem, const Standing& standing) {
  const double even = std::sqrt(standing.lower / standing.upper);
  if (!problem.has_sidelobes) return even;
  return std::min(standing.lower * (1 + 1e-7), even);
}

void amplify(Candidate& candidate, const Problem& problem, double factor) {
  candidate.weights = scaled(std::move(candidate.weights), factor);
  for (Extreme& worst : candidate.scan.worst) {
    worst.level *= factor;
    worst.ratio *= problem.limits[worst.site.limit].is_lower ? 1 / factor : factor;
  }
  Standing& standing = candidate.scan.standing;
  standing = {standing.sidelobes * factor, standing.upper * factor, standing.lower / factor};
}

}  // namespace

Bench::Bench(Context& context, const Problem& problem, const SynthesisOptions& options)
    : context(context),
      problem(problem),
      options(options),
      subspace(problem),
      newton(context, std::ssize(problem.model.offsets)),
      scanner_(std::make_unique<Scanner>(context, problem, tune("DENS", usual_density))) {
  lattice = scanner_->lattice();
}

Candidate Bench::judge(Weights weights, const Hardware& hardware, const Standing& expected,
                       Scan& scan) {
  if (!problem.is_shaped) {
    const double gain = std::abs(subspace.gain(weights));
    weights = scaled(std::move(weights), 1 / gain);
  }
  scan = scanner_->scan(weights, expected);
  seconds += scanner_->seconds();
  Candidate candidate{std::move(weights), {{}, scan.worst, scan.standing}};
  if (problem.is_shaped) amplify(candidate, problem, best_gain(problem, scan.standing));

  const double size = magnitude(candidate.weights);
  const double loss = problem.is_shaped ? std::sqrt(hardware.least_taper_efficiency /
                                                    subspace.efficiency(candidate.weights))
                                        : size / hardware.most_length;
  candidate.merit = problem.limits.empty() ? std::log(size) : problem.merit(candidate.scan.standing);
  if (loss > 1 + 1e-9) candidate.merit += 1 + problem.breach_cost * std::log(loss);
  return candidate;
}

bool Bench::confirms(Candidate& candidate, const Hardware& hardware) {
  if (scanner_->density() >= close_density) return true;
  if (!close_scanner_) close_scanner_ = std::make_unique<Scanner>(context, problem, close_density);
  std::swap(scanner_, close_scanner_);
  Scan scan;
  Candidate again = judge(candidate.weights, hardware, candidate.scan.standing, scan);
  const bool holds = again.merit <= candidate.merit + gap() / 10;
  if (holds) std::swap(scanner_, close_scanner_);
  candidate = std::move(again);
  return holds;
}

void Bench::report(const std::string& stage, const Candidate& best, double bound) const {
  if (!options.progress) return;
  SynthesisProgress progress{stage, rounds};
  if (problem.has_sidelobes) progress.sidelobe_db = decibels(best.scan.standing.sidelobes);
  if (problem.has_sidelobes && bound > 0) progress.bound_db = decibels(bound);
  if (problem.has_fixed_limits) progress.margin_db = -decibels(best.scan.standing.fixed());
  options.progress(progress);
}

Rounds::Rounds(Bench& bench, std::string stage, const Hardware& hardware, bool is_flat,
               const Weights& start)
    : bench_(bench),
      stage_(std::move(stage)),
      hardware_(hardware),
      is_convex_(hardware.is_convex() && (is_flat || !bench.problem.is_shaped)),
      pattern_(bench.context, bench.problem, bench.lattice, is_flat),
      limits_(hardware),
      descent_(pattern_, limits_, bench.subspace, bench.newton, bench.seconds),
      weights_(start) {
  bench.newton.forget();
  if (bench.problem.limits.empty()) limits_.set_power_cost(1 / inner(start, start));
  limits_.stiffen(weights_, 1, 1);
  take_candidate();
  // A start that snapping spoils says nothing of the level that the search works at.
  if (!hardware.is_convex()) bench_.judge(weights_, hardware_, {1, 1, 1}, scan_);
}

void Rounds::set_penalties() {
  const Problem& problem = bench_.problem;
  const bool is_first = stiffness_ == 0;
  stiffness_ = is_first ? tune("K0", 3) : std::min(tune("KG", 1.5) * stiffness_, tune("KMAX", 100));

  // What is seen between the sites may be far too high, and what the solver believes too low.
  const auto unit_of = [&](double seen, double believed, double before) {
    return is_first ? seen : std::max(std::min(seen, 2 * believed), before / 10);
  };
  const Standing &seen = scan_.standing, believed = pattern_.standing(), &before = pattern_.unit();
  double fixed = unit_of(seen.fixed(), believed.fixed(), before.fixed());
  if (problem.has_sidelobes) fixed = is_first ? 1 : std::max(1.0, believed.fixed());
  const Standing unit{unit_of(seen.sidelobes, believed.sidelobes, before.sidelobes), fixed, fixed};

  const double lowest = problem.finest_level(unit);
  const auto count = static_cast<double>(weights_.size());
  const double reach = std::sqrt(count) * (is_convex_ ? hardware_.most_length : magnitude(weights_));
  const double tolerance = std::clamp(1e-4 * lowest / reach, least_fourier_tolerance_c128, 1e-5);
  sum_error_ = tolerance * reach / lowest;

  const Forces forces = pattern_.forces();
  const double guard = bench_.gap() / (3 * std::max(1.0, forces.upper + forces.lower));
  pattern_.exchange(scan_.extremes, {unit, stiffness_ / count, guard, tolerance});
  // As stiff as the pattern is against a change of one weight.
  const double share = amplitude_sum(weights_) / (count * lowest);
  limits_.stiffen(weights_, tune("KB", 4) * stiffness_,
                  tune("KW", 0.3) * stiffness_ * std::max(1 / count, share * share));
}

double Rounds::least_pull() const {
  const Weights& origin = bench_.subspace.origin();
  Weights free = descent_.pattern_gradient();
  bench_.subspace.flatten(free);
  const double room = hardware_.most_length * hardware_.most_length - inner(origin, origin);
  return inner(descent_.pattern_gradient(), origin) -
         magnitude(free) * std::sqrt(std::max(0.0, room)) - sum_error_;
}

// For any weights within the limits, the sum of multipliers times fields is at most the sum of their
// magnitudes times the limits. That holds whether or not the multipliers are the best.
double Rounds::bound_from(double least_pull) const {
  const auto [on_sidelobes, on_upper, on_lower] = pattern_.forces();
  const Standing& unit = pattern_.unit();
  if (bench_.problem.has_sidelobes) {
    const double left = least_pull - on_upper / unit.fixed() + on_lower * unit.fixed();
    return on_sidelobes > 0 ? std::max(0.0, unit.sidelobes * left / on_sidelobes) : 0;
  }
  if (on_upper == 0) return 0;
  const double root = std::sqrt(least_pull * least_pull + 4 * on_upper * on_lower);
  return unit.fixed() * (least_pull + root) / (2 * on_upper);
}

void Rounds::descend() {
  descent_.start_at(weights_);
  const double enough = tune("INNER", 0.003) * std::clamp(doubt_, bench_.gap(), 0.3);
  std::deque<double> falls;
  for (int step = 0; step < tune("STEPS", 400) && !bench_.is_out_of_time(); ++step) {
    const std::optional<double> fall = descent_.step();
    if (!fall) break;
    falls.push_back(*fall);
    if (falls.size() > 4) falls.pop_front();
    const bool is_slow = (descent_.was_newton() && *fall < enough) ||
                         (falls.size() == 4 && std::accumulate(falls.begin(), falls.end(), 0.0) < enough);
    if (!is_slow) continue;
    if (!is_convex_) break;
    // A bound needs a far smaller gradient than a good level does, so it waits until it would do.
    const double hoped = bound_from(inner(descent_.pattern_gradient(), descent_.weights()));
    const double short_by = std::log(hoped / bound_from(least_pull()));
    const bool would_do = best_.merit - std::log(hoped) < tune("WOULD", 1.5) * bench_.gap() || gaps_.size() % 8 == 7;
    if (!would_do || short_by < bench_.gap() / 5) break;
  }
  weights_ = descent_.weights();
  if (is_convex_) bound_ = std::max(bound_, bound_from(least_pull()));
}

void Rounds::take_candidate() {
  const Subspace& subspace = bench_.subspace;
  Weights weights = weights_;
  limits_.snap(weights);
  // Alternating projections, since snapping fills the nulls a little.
  for (int pass = 0; pass < 500 && subspace.has_nulls() && !hardware_.profile.empty(); ++pass) {
    Weights kept = weights;
    subspace.restore_nulls(weights);
    add_scaled(kept, -1, weights);
    limits_.snap(weights);
    if (magnitude(kept) < 1e-12 * magnitude(weights)) break;
  }
  if (is_convex_ && !bench_.problem.is_shaped && magnitude(weights) > hardware_.most_length) {
    const Weights& origin = subspace.origin();
    add_scaled(weights, -1, origin);
    const double room = hardware_.most_length * hardware_.most_length - inner(origin, origin);
    weights = scaled(weights, std::sqrt(std::max(0.0, room)) / magnitude(weights));
    add_scaled(weights, 1, origin);
  }
  const Standing expected = stiffness_ == 0 ? Standing{1, 1, 1} : pattern_.standing();
  Candidate candidate = bench_.judge(std::move(weights), hardware_, expected, scan_);
  const Problem& problem = bench_.problem;
  doubt_ = problem.limits.empty() ? 0 : std::fabs(candidate.merit - problem.merit(expected));
  if (candidate.merit < best_.merit || best_.weights.empty()) best_ = std::move(candidate);
}

void Rounds::round() {
  set_penalties();
  descend();
  pattern_.update_multipliers();
  limits_.update_multipliers();
  take_candidate();
  ++bench_.rounds;
  gaps_.push_back(best_.merit - (bound_ > 0 ? std::log(bound_) : 0));
  if (tune("TRACE", 0)) std::fprintf(stderr, "%s %3d k %.1f steps %d fac %d ev %d sites %ld pull %ld believed %.4f %.4f seen %.4f %.4f best %.4f bound %.4f eff %.4g est %.3f\n", stage_.c_str(), bench_.rounds, stiffness_, descent_.steps, descent_.factorings, descent_.evaluations, pattern_.sites(), pattern_.pulling(), decibels(pattern_.standing().sidelobes), decibels(pattern_.standing().fixed()), decibels(scan_.standing.sidelobes), decibels(scan_.standing.fixed()), best_.merit / nepers_in_a_decibel, decibels(bound_), bench_.subspace.efficiency(weights_), bench_.seconds);
  bench_.report(stage_, best_, bound_);
}

bool Rounds::is_finished() const {
  if (bench_.is_out_of_time() || best_.merit < std::log(least_useful_ratio)) return true;
  const bool is_met = !bench_.problem.has_sidelobes || best_.scan.standing.fixed() <= 1;
  if (bound_ > 0 && is_met && best_.merit - std::log(bound_) <= bench_.gap()) return true;
  const std::size_t patience = is_convex_ ? 20 : tune("PATIENCE", 10);
  if (gaps_.size() < 2 * patience) return false;
  return !(gaps_[gaps_.size() - 1 - patience] - gaps_.back() > bench_.gap() / (is_convex_ ? 10 : 1));
}

void Rounds::restart() {
  best_ = {};
  gaps_.clear();
  const Scan seen = scan_;
  take_candidate();
  scan_ = seen;
}

void Rounds::run(int count) {
  for (int k = 0; k < count && !is_finished(); ++k) round();
}

void Rounds::run() {
  constexpr int most_rounds = 400;
  run(most_rounds);
  if (bench_.confirms(best_, hardware_)) return;
  gaps_.clear();
  take_candidate();
  run(most_rounds);
}

}  // namespace diatile::detail::antenna
