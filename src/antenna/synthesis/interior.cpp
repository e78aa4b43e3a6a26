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

InteriorPath::InteriorPath(Bench& bench, const Hardware& hardware, const Weights& start,
                           Weights guide)
    : bench_(bench),
      problem_(bench.problem),
      hardware_(hardware),
      guide_(std::move(guide)),
      parts_(field_parts(problem_.model)),
      steering_(bench.context, problem_.model),
      x_(start) {
  x_.emplace_back();
}

double InteriorPath::seconds(const Bench& bench) {
  constexpr double usual_steps = 25;
  const Index sites = 2 * std::ssize(bench.lattice) * field_parts(bench.problem.model);
  return usual_steps * (bench.newton.factor_seconds(sites) + 4 * bench.newton.solve_seconds());
}

// With no sidelobes, the level is that of the upper limits, and the lower ones set the gain.
bool InteriorPath::is_scaled(const Limit& limit) const {
  return problem_.has_sidelobes ? limit.scale == of_sidelobes : !limit.is_lower;
}

double InteriorPath::gap() const { return product_of(s_, z_); }

// The limit on length weighs as much as many sites do. Otherwise the path would run so close to it
// that its curve cuts the steps short.
double InteriorPath::share_of_gap(Index cone) const {
  constexpr double of_length = 0.05;
  return cone == 0 ? of_length : (1 - of_length) / static_cast<double>(sites_.size());
}

Cones::Point InteriorPath::map(const Weights& x) {
  steering_.apply(x, fields_);
  Point point(cones_.first(cones_.count()));
  std::copy_n(reinterpret_cast<const double*>(x.data()), cones_.size(0) - 1, &point[1]);
  for (Index k = 0; k < std::ssize(sites_); ++k) {
    const Limit& limit = problem_.limits[sites_[k].limit];
    double* const cone = &point[cones_.first(k + 1)];
    if (is_scaled(limit)) cone[0] = x.back().real();
    for (Index p = 0; p < parts_; ++p) {
      const Phasor field = fields_[k * parts_ + p];
      if (limit.is_lower) {
        cone[0] += inner(headings_[k * parts_ + p], field);
      } else {
        cone[2 * p + 1] = field.real();
        cone[2 * p + 2] = field.imag();
      }
    }
  }
  return point;
}

Weights InteriorPath::map_back(const Point& z) {
  double on_level = 0;
  for (Index k = 0; k < std::ssize(sites_); ++k) {
    const Limit& limit = problem_.limits[sites_[k].limit];
    const double* const cone = &z[cones_.first(k + 1)];
    if (is_scaled(limit)) on_level += cone[0];
    for (Index p = 0; p < parts_; ++p) {
      fields_[k * parts_ + p] = limit.is_lower ? cone[0] * headings_[k * parts_ + p]
                                               : Phasor{cone[2 * p + 1], cone[2 * p + 2]};
    }
  }
  Weights x;
  steering_.apply_adjoint(fields_, x);
  for (std::size_t m = 0; m < x.size(); ++m) x[m] += Phasor{z[2 * m + 1], z[2 * m + 2]};
  x.emplace_back(on_level);
  return x;
}

Cones::Point InteriorPath::slacks() {
  Point point = map(x_);
  point[0] = hardware_.most_length;
  for (Index k = 0; k < std::ssize(sites_); ++k) {
    const Limit& limit = problem_.limits[sites_[k].limit];
    if (!is_scaled(limit)) point[cones_.first(k + 1)] += limit.is_lower ? -1 : 1;
  }
  return point;
}

// A new cone starts on the path, and at least `room` inside, as a share of its limit. The steps
// then make good what that takes.
void InteriorPath::add_sites(const std::vector<Site>& sites, double room) {
  const bool is_first = sites_.empty();
  const double each =
      (is_first ? level() : gap()) / static_cast<double>(is_first ? sites.size() : sites_.size());
  const Index first_new = cones_.count();
  if (is_first) cones_.add(2 * std::ssize(x_) - 1);
  for (const Site& site : sites)
    cones_.add(problem_.limits[site.limit].is_lower ? 1 : 1 + 2 * parts_);
  sites_.insert(sites_.end(), sites.begin(), sites.end());

  const double fixed = problem_.has_sidelobes ? 1 : level();
  bench_.aim(steering_, sites_, {1, 1, 1}, problem_.finest_level({level(), fixed, fixed}) / 10,
             hardware_.most_length);
  headings_.assign(sites_.size() * parts_, 1);
  if (!guide_.empty()) {
    steering_.apply(guide_, headings_);
    for (std::size_t row = 0; row < headings_.size(); row += parts_) {
      const double size =
          std::hypot(std::abs(headings_[row]), parts_ == 2 ? std::abs(headings_[row + 1]) : 0);
      for (int p = 0; p < parts_; ++p)
        headings_[row + p] = size > 0 ? headings_[row + p] / size : 1;
    }
  }

  const Point actual = slacks();
  s_.insert(s_.end(), actual.begin() + std::ssize(s_), actual.end());
  z_.resize(s_.size());
  for (Index cone = first_new; cone < cones_.count(); ++cone) {
    double& head = s_[cones_.first(cone)];
    const double tail = cones_.tail(cone, s_);
    double unit = 1e-3 * hardware_.most_length;
    if (cone > 0) {
      const Limit& limit = problem_.limits[sites_[cone - 1].limit];
      unit = is_scaled(limit) ? level() : 1;
      if (!is_first) unit *= limit.room;
    }
    head = tail + std::max(std::fabs(head - tail), room * unit);
    cones_.centre(cone, s_, each * share_of_gap(cone) * static_cast<double>(sites_.size()), z_);
  }
}

void InteriorPath::factor() {
  std::vector<Bend> bends;
  bends.reserve(sites_.size() * parts_);
  double of_level = 0;
  for (Index k = 0; k < std::ssize(sites_); ++k) {
    const Limit& limit = problem_.limits[sites_[k].limit];
    const double across = 1 / (cones_.scale(k + 1) * cones_.scale(k + 1));
    if (limit.is_lower) {
      add_bends(bends, {k, {}, across, 0, 0, 0}, std::span(headings_).subspan(k * parts_, parts_));
      continue;
    }
    const double* const w = &cones_.w()[cones_.first(k + 1)];
    const double tail = cones_.tail(k + 1, cones_.w()), stretch = 2 * w[0] * w[0] - 1;
    std::array<Phasor, 2> heading{1, 0};
    for (Index p = 0; p < parts_ && tail > 0; ++p)
      heading[p] = Phasor{w[2 * p + 1], w[2 * p + 2]} / tail;
    add_bends(
        bends,
        {k, {}, across * stretch, across, 0, is_scaled(limit) ? -2 * w[0] * tail / stretch : 0},
        std::span(heading).first(parts_));
    if (is_scaled(limit)) of_level += across / stretch;
  }
  const double of_length = 1 / (cones_.scale(0) * cones_.scale(0));
  std::vector<Block> blocks(x_.size() - 1, {of_length, 0, of_length});
  blocks.push_back({of_level, 0, 1});
  blocks.push_back({1, 0, 1});
  Weights outward(x_.size() - 1);
  std::copy_n(&cones_.w()[1], 2 * outward.size(), reinterpret_cast<double*>(outward.data()));
  bench_.newton.factor(steering_.waves(), bends, std::move(blocks),
                       {{std::move(outward), 2 * of_length}}, bench_.subspace.normals());
  bench_.seconds += bench_.newton.factor_seconds(std::ssize(bends));
}

// Conjugate gradients, which make up for the factors' rounding and their soft hold on the nulls.
Weights InteriorPath::solve(const Weights& right, double tolerance) {
  const Subspace& subspace = bench_.subspace;
  Weights x(right.size()), left = right, move(right.size());
  subspace.flatten(left);
  double before = 1, gained = 0;
  for (int pass = 0; pass < 20; ++pass) {
    Weights guess = left;
    if (!bench_.newton.solve(guess)) break;
    subspace.flatten(guess);
    const double size = inner(guess, left);
    bench_.seconds += bench_.newton.solve_seconds() + 2 * steering_.seconds();
    if (!(size > 0)) break;
    // A first guess is nearly always good enough for a rough step.
    if (size <= tolerance * tolerance * gained || tolerance >= 1) {
      add_scaled(x, 1, guess);
      break;
    }
    add_scaled(guess, size / std::exchange(before, size), move);
    move = std::move(guess);
    Point image = map(move);
    cones_.curve(image);
    Weights change = map_back(image);
    subspace.flatten(change);
    const double distance = size / inner(move, change);
    add_scaled(x, distance, move);
    add_scaled(left, -distance, change);
    gained += distance * size;
  }
  return x;
}

// `missing` is how far the slacks are from their cones' points.
InteriorPath::Step InteriorPath::newton_step(const Point& missing, const Point& correction,
                                             double tolerance) {
  Point wanted = missing;
  cones_.curve(wanted);
  for (std::size_t k = 0; k < wanted.size(); ++k) wanted[k] = correction[k] - wanted[k];
  Weights right = map_back(wanted);
  right.back() -= 1;
  Step step{solve(right, tolerance), {}, {}};
  step.s = map(step.x);
  add_to_point(step.s, 1, missing);
  step.z = step.s;
  cones_.curve(step.z);
  for (std::size_t k = 0; k < z_.size(); ++k) step.z[k] = correction[k] - z_[k] - step.z[k];
  return step;
}

// Mehrotra's predictor and corrector.
bool InteriorPath::step(double least_gap) {
  cones_.scale_for(s_, z_);
  Point missing = slacks();
  add_to_point(missing, -1, s_);
  Step bold;
  for (int attempt = 0; attempt == 0 || !bench_.newton.is_factored(); ++attempt) {
    if (attempt == 4) return false;
    factor();
    bold = newton_step(missing, Point(s_.size()), 1);
  }
  const auto reach_of = [&](const Step& step) {
    return std::min(cones_.reach(s_, step.s), cones_.reach(z_, step.z));
  };
  const double bold_reach = std::min(1.0, reach_of(bold));
  const double target = std::max(gap() * std::pow(1 - bold_reach, 3), std::min(gap(), least_gap));
  std::vector<double> targets(cones_.count());
  for (Index cone = 0; cone < cones_.count(); ++cone) targets[cone] = target * share_of_gap(cone);
  // The second order is that of as much of the bold step as can be taken.
  for (double& number : bold.s) number *= bold_reach;
  const Step step = newton_step(missing, cones_.correction(targets, bold.s, bold.z), 1e-2);

  const double distance = std::min(1.0, 0.95 * reach_of(step));
  if (!(distance > 1e-6) || !std::isfinite(magnitude(step.x))) return false;
  balanced_z_ = z_;
  add_to_point(balanced_z_, 1, step.z);
  add_scaled(x_, distance, step.x);
  add_to_point(s_, distance, step.s);
  add_to_point(z_, distance, step.z);
  return true;
}

double InteriorPath::bound() {
  Forces forces;
  Point of_sites = balanced_z_;
  for (Index k = 0; k < std::ssize(sites_); ++k) {
    const Limit& limit = problem_.limits[sites_[k].limit];
    double& head = of_sites[cones_.first(k + 1)];
    head = limit.is_lower ? std::max(head, 0.0) : cones_.tail(k + 1, of_sites);
    forces.of(limit) += head;
  }
  std::fill_n(of_sites.begin(), cones_.size(0), 0);
  Weights gradient = scaled(map_back(of_sites), -1.0);
  gradient.pop_back();
  return bench_.bound_from(
      forces, {1, 1, 1},
      bench_.least_pull(gradient, steering_.adjoint_error(), hardware_.most_length));
}

Solution InteriorPath::run(const std::string& stage) {
  constexpr int most_steps = 200;
  Scan scan;
  Solution solution{
      bench_.judge(bench_.within_length(weights(), hardware_), hardware_, {1, 1, 1}, scan)};
  x_.back() = 1.5 * (problem_.has_sidelobes ? scan.standing.sidelobes : scan.standing.upper);
  add_sites(bench_.lattice, 0.3);
  double excess = 0;
  int idle_steps = 0;
  for (int count = 0; count < most_steps && idle_steps < 30; ++count) {
    cpu::checkpoint();
    // The path waits for the sites, since those that come late and far outside cut steps short.
    const double least_gap = level() * std::max(0.3 * bench_.gap(), excess);
    const bool has_moved = step(least_gap);
    const double before = solution.gap();
    if (has_moved) solution.bound = std::max(solution.bound, bound());
    ++bench_.rounds;

    const double fixed = problem_.has_sidelobes ? 1 : level();
    Candidate candidate = bench_.judge(bench_.within_length(weights(), hardware_), hardware_,
                                       {level(), fixed, 1}, scan);
    solution.take(std::move(candidate));
    idle_steps = solution.gap() < before - 0.01 * std::min(1.0, std::fabs(solution.gap()))
                     ? 0
                     : idle_steps + 1;
    // With a guide, the bound holds only for its phase.
    bench_.report(stage, solution.best, guide_.empty() ? solution.bound : 0);
    // Weights that break the fixed limits do no better than this if any keep them.
    const bool is_hopeless =
        problem_.has_sidelobes && solution.bound > 1e3 * problem_.highest_level();
    if (!has_moved || is_hopeless) break;
    if (bench_.is_enough(solution) && bench_.confirms(solution, hardware_)) return solution;

    std::vector<Site> broken;
    excess = 0;
    for (const auto& [site, unused, ratio] : bench_.worst_of(scan)) {
      const Limit& limit = problem_.limits[site.limit];
      const double over = (ratio / (is_scaled(limit) ? level() : 1) - 1) / limit.room;
      if (over > -0.1 * gap() / level()) broken.push_back(site);
      excess = std::max(excess, over);
    }
    excess = std::min(excess, 1.0);
    const double room = std::min(0.3, 0.15 * gap() / level());
    if (!broken.empty() && gap() < level()) add_sites(broken, room);
  }
  bench_.confirms(solution, hardware_);
  return solution;
}

}  // namespace diatile::detail::antenna
