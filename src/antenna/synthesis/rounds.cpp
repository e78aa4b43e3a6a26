#include "antenna/synthesis/rounds.hpp"

#include <numeric>

namespace diatile::detail::antenna {
Rounds::Rounds(Bench& bench, std::string stage, const Hardware& hardware, const Weights& start)
    : bench_(bench),
      stage_(std::move(stage)),
      hardware_(hardware),
      is_convex_(hardware.is_convex() && (bench.options.flat_phase || !bench.problem.is_shaped)),
      pattern_(bench.context, bench.problem, bench.lattice, bench.options.flat_phase),
      limits_(hardware),
      descent_(bench, pattern_, limits_),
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
  // Stiffer penalties need fewer rounds and more steps. These suit spirals of 1000 to 10,000.
  const double stiffest = is_convex_ && bench_.options.gap_db >= 0.3 ? 30 : 100;
  stiffness_ = is_first ? (is_convex_ ? 10 : 3) : std::min(1.3 * stiffness_, stiffest);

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
  // Fixed limits are aimed at from as far inside as costs little, or as they are being passed by.
  const Forces forces = pattern_.forces();
  const double cheap = bench_.gap() / (3 * std::max(1.0, forces.upper + forces.lower));
  const double passed = std::min(seen.fixed() / believed.fixed() - 1, 1 / problem.breach_cost);
  const bool is_late = stiffness_ >= stiffest;
  guard_ = std::max(cheap, is_late ? std::lerp(guard_, 1.5 * passed, 0.3) : 0);
  const std::vector<Site> sites =
      pattern_.exchange(bench_.worst_of(scan_), {unit, stiffness_ / count, guard_});
  bench_.aim(pattern_.steering(), sites, unit, lowest,
             is_convex_ ? hardware_.most_length : 10 * magnitude(weights_));
  // As stiff as the pattern is against a change of one weight.
  const double share = amplitude_sum(weights_) / (count * lowest);
  limits_.stiffen(weights_, 4 * stiffness_, 0.3 * stiffness_ * std::max(1 / count, share * share));
}

double Rounds::bound() const {
  const double pull = bench_.least_pull(descent_.pattern_gradient(),
                                        pattern_.steering().adjoint_error(), hardware_.most_length);
  return bench_.bound_from(pattern_.forces(), pattern_.unit(), pull);
}

void Rounds::descend() {
  descent_.start_at(weights_);
  // Without convexity a hasty round can leave the search in a poor valley for good.
  const double enough = (is_convex_ ? 0.003 : 5e-5) * std::clamp(doubt_, bench_.gap(), 0.3);
  constexpr int most_steps = 400;
  std::deque<double> falls;
  for (int step = 0; step < most_steps && !bench_.is_out_of_time(); ++step) {
    const std::optional<double> fall = descent_.step();
    if (!fall) break;
    falls.push_back(*fall);
    if (falls.size() > 4) falls.pop_front();
    const bool is_slow =
        (descent_.was_newton() && *fall < enough) ||
        (falls.size() == 4 && std::accumulate(falls.begin(), falls.end(), 0.0) < enough);
    if (!is_slow) continue;
    if (!is_convex_) break;
    // A bound needs a far smaller gradient than a good level does, so it waits until it would do.
    const double hoped = bench_.bound_from(pattern_.forces(), pattern_.unit(),
                                           inner(descent_.pattern_gradient(), descent_.weights()));
    const bool would_do = solution_.best.merit - std::log(hoped) < 1.5 * bench_.gap();
    if (!would_do || std::log(hoped / bound()) < bench_.gap() / 5) break;
  }
  weights_ = descent_.weights();
  if (is_convex_) solution_.bound = std::max(solution_.bound, bound());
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
  if (is_convex_) weights = bench_.within_length(std::move(weights), hardware_);
  const Standing expected = stiffness_ == 0 ? Standing{1, 1, 1} : pattern_.standing();
  Candidate candidate = bench_.judge(std::move(weights), hardware_, expected, scan_);
  const Problem& problem = bench_.problem;
  doubt_ = problem.limits.empty() ? 0 : std::fabs(candidate.merit - problem.merit(expected));
  solution_.take(std::move(candidate));
}

void Rounds::round() {
  set_penalties();
  descend();
  pattern_.update_multipliers();
  limits_.update_multipliers();
  take_candidate();
  ++bench_.rounds;
  marks_.push_back({solution_.gap(), bench_.seconds});
  bench_.report(stage_, solution_.best, solution_.bound);
}

bool Rounds::is_finished() const {
  if (bench_.is_enough(solution_) || bench_.seconds > deadline_) return true;
  const std::size_t patience = is_convex_ ? 20 : 10;
  if (marks_.size() < 2 * patience) return false;
  const Mark &before = marks_[marks_.size() - 1 - patience], &now = marks_.back();
  if (is_convex_) return !(before.gap - now.gap > bench_.gap() / 10);
  // With no end in sight, a gain must be worth its time.
  const Problem& problem = bench_.problem;
  const bool is_breaking = problem.has_sidelobes && solution_.best.scan.standing.fixed() > 1;
  const double worth = std::sqrt(std::max(1.0, now.seconds - before.seconds));
  return !(before.gap - now.gap > bench_.gap() * worth * (is_breaking ? problem.breach_cost : 1));
}

void Rounds::restart() {
  solution_.best = {};
  marks_.clear();
  const Scan seen = scan_;
  take_candidate();
  scan_ = seen;
}

void Rounds::run(int count) {
  for (int k = 0; k < count && !is_finished(); ++k) round();
}

void Rounds::run_until(double seconds) {
  constexpr int most_rounds = 400;
  deadline_ = seconds;
  run(most_rounds);
  if (bench_.confirms(solution_, hardware_) || bench_.seconds > deadline_) return;
  take_candidate();
  for (int k = 0; k < 3; ++k) round();
  run(most_rounds);
}

}  // namespace diatile::detail::antenna
