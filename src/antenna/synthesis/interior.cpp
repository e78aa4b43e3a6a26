#include "antenna/synthesis/interior.hpp"

#include <numeric>

namespace diatile::detail::antenna {
namespace {

void add_to_point(Cones::Point& sum, double factor, const Cones::Point& term) {
  for (std::size_t k = 0; k < sum.size(); ++k) sum[k] += factor * term[k];
}

double product_of(const Cones::Point& a, const Cones::Point& b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

InteriorPath::InteriorPath(Bench& bench, const Hardware& hardware, Weights start, Weights guide)
    : bench_(bench),
      problem_(bench.problem),
      hardware_(hardware),
      has_guide_(!guide.empty()),
      program_(bench, hardware.most_length, std::move(guide)),
      x_(std::move(start)) {
  x_.emplace_back();
}

double InteriorPath::seconds(const Bench& bench) {
  constexpr double usual_steps = 25;
  const Index sites = 2 * std::ssize(bench.lattice) * field_parts(bench.problem.model);
  return usual_steps * (bench.newton.factor_seconds(sites) + 4 * bench.newton.solve_seconds());
}

double InteriorPath::gap() const { return product_of(s_, z_); }

// The limit on length weighs as much as many sites do. Otherwise the path would run so close to it
// that its curve cuts the steps short.
double InteriorPath::share_of_gap(Index cone) const {
  constexpr double of_length = 0.05;
  return cone == 0 ? of_length : (1 - of_length) / static_cast<double>(cones_.count() - 1);
}

// A new cone starts on the path, and at least `room` inside, as a share of its limit. The steps
// then make good what that takes.
void InteriorPath::add_sites(const std::vector<Site>& sites, double room) {
  const bool is_first = s_.empty();
  const Index first_new = is_first ? 0 : cones_.count();
  const double growth =
      is_first ? 1 : 1 + static_cast<double>(sites.size()) / static_cast<double>(first_new - 1);
  const double next_gap = growth * (is_first ? level() : gap());
  program_.add_sites(sites, level());

  const Point actual = program_.slacks(x_);
  s_.insert(s_.end(), actual.begin() + std::ssize(s_), actual.end());
  z_.resize(s_.size());
  for (Index cone = first_new; cone < cones_.count(); ++cone) {
    double unit = 1e-3 * hardware_.most_length;
    if (cone > 0) {
      const Limit& limit = program_.limit_of(cone);
      unit = (program_.is_scaled(limit) ? level() : 1) * (is_first ? 1 : limit.room);
    }
    double& head = s_[cones_.first(cone)];
    const double tail = cones_.tail(cone, s_);
    head = tail + std::max(std::fabs(head - tail), room * unit);
    cones_.centre(cone, s_, next_gap * share_of_gap(cone), z_);
  }
}

// `missing` is how far the slacks are from their cones' points.
InteriorPath::Step InteriorPath::newton_step(const Point& missing, const Point& correction,
                                             double tolerance) {
  Point wanted = missing;
  cones_.curve(wanted);
  for (std::size_t k = 0; k < wanted.size(); ++k) wanted[k] = correction[k] - wanted[k];
  Weights right = program_.map_back(wanted);
  right.back() -= 1;
  Step step{program_.solve(right, tolerance), {}, {}};
  step.s = program_.map(step.x);
  add_to_point(step.s, 1, missing);
  step.z = step.s;
  cones_.curve(step.z);
  for (std::size_t k = 0; k < z_.size(); ++k) step.z[k] = correction[k] - z_[k] - step.z[k];
  return step;
}

// Mehrotra's predictor and corrector.
bool InteriorPath::step(double least_gap) {
  cones_.scale_for(s_, z_);
  Point missing = program_.slacks(x_);
  add_to_point(missing, -1, s_);
  Step bold;
  for (int attempt = 0; attempt == 0 || !bench_.newton.is_factored(); ++attempt) {
    if (attempt == 4) return false;
    program_.factor();
    bold = newton_step(missing, Point(s_.size()), 1);
  }
  const auto reach_of = [&](const Step& step) {
    return std::min(cones_.reach(s_, step.s), cones_.reach(z_, step.z));
  };
  const double bold_reach = std::min(1.0, reach_of(bold));
  const double target = std::max(gap() * std::pow(1 - bold_reach, 3), std::min(gap(), least_gap));
  const auto step_toward = [&](double aim) {
    std::vector<double> targets(cones_.count());
    for (Index cone = 0; cone < cones_.count(); ++cone) targets[cone] = aim * share_of_gap(cone);
    Step step = newton_step(missing, cones_.correction(targets, bold.s, bold.z), 1e-2);
    const double distance = std::min(1.0, 0.95 * reach_of(step));
    return std::pair{std::move(step), distance};
  };
  // The second order is that of as much of the bold step as can be taken.
  for (double& number : bold.s) number *= bold_reach;
  auto [step, distance] = step_toward(target);

  // Far from the path, the second order can mislead for good.
  const double change = distance * (product_of(s_, step.z) + product_of(step.s, z_) +
                                    distance * product_of(step.s, step.z));
  if (distance < 0.2 || change > distance * ((target - gap()) / 2 + gap() / 20)) {
    std::ranges::fill(bold.s, 0);
    std::tie(step, distance) = step_toward(std::max(target, gap() / 2));
  }
  if (!(distance > 1e-6) || !std::isfinite(magnitude(step.x))) return false;
  balanced_z_ = z_;
  add_to_point(balanced_z_, 1, step.z);
  add_scaled(x_, distance, step.x);
  add_to_point(s_, distance, step.s);
  add_to_point(z_, distance, step.z);
  return true;
}

Candidate InteriorPath::judge(const Standing& expected) {
  return bench_.judge(bench_.within_length({x_.begin(), x_.end() - 1}, hardware_), hardware_,
                      expected, scan_);
}

double InteriorPath::add_broken_sites() {
  const double slack = gap() / level();
  std::vector<Site> broken;
  double excess = 0;
  for (const Extreme& extreme : bench_.worst_of(scan_)) {
    const Limit& limit = problem_.limits[extreme.site.limit];
    const double over =
        (extreme.ratio / (program_.is_scaled(limit) ? level() : 1) - 1) / limit.room;
    if (over > -0.1 * slack) broken.push_back(extreme.site);
    excess = std::max(excess, over);
  }
  // Before the path has a level worth the name, the lobes are not yet where they will stay.
  if (!broken.empty() && slack < 1) add_sites(broken, 0.15 * slack);
  return std::min(excess, 0.9);
}

Solution InteriorPath::run(const std::string& stage) {
  constexpr int most_steps = 200, most_idle_steps = 30;
  Solution solution{judge({1, 1, 1})};
  x_.back() = 1.5 * (problem_.has_sidelobes ? scan_.standing.sidelobes : scan_.standing.upper);
  add_sites(bench_.lattice, 0.3);
  double excess = 0;
  for (int count = 0, idle = 0; count < most_steps && idle < most_idle_steps; ++count) {
    cpu::checkpoint();
    // The path waits for the sites, since those that come late and far outside cut steps short.
    if (!step(level() * std::max(0.3 * bench_.gap(), excess))) break;
    ++bench_.rounds;
    const double before = solution.gap();
    solution.bound = std::max(solution.bound, program_.bound(balanced_z_));
    solution.take(judge({level(), problem_.has_sidelobes ? 1 : level(), 1}));
    idle = solution.gap() < before - 0.01 * std::min(1.0, std::fabs(solution.gap())) ? 0 : idle + 1;
    // With a guide, the bound holds only for its phase.
    bench_.report(stage, solution.best, has_guide_ ? 0 : solution.bound);

    // The bound grows without end if no weights keep the fixed limits.
    if (problem_.has_sidelobes && solution.bound > 1e3 * problem_.highest_level()) break;
    if (bench_.is_enough(solution) && bench_.confirms(solution, hardware_)) return solution;
    excess = add_broken_sites();
  }
  bench_.confirms(solution, hardware_);
  return solution;
}

}  // namespace diatile::detail::antenna
