#include "antenna/synthesis/cone_program.hpp"

namespace diatile::detail::antenna {

ConeProgram::ConeProgram(Bench& bench, double most_length, Weights guide)
    : bench_(bench),
      problem_(bench.problem),
      most_length_(most_length),
      guide_(std::move(guide)),
      parts_(field_parts(problem_.model)),
      steering_(bench.context, problem_.model) {
  cones_.add(1 + 2 * std::ssize(problem_.model.offsets));
}

// With no sidelobes, the level is that of the upper limits, and the lower ones set the gain.
bool ConeProgram::is_scaled(const Limit& limit) const {
  return problem_.has_sidelobes ? limit.scale == of_sidelobes : !limit.is_lower;
}

void ConeProgram::add_sites(const std::vector<Site>& sites, double level) {
  for (const Site& site : sites) {
    cones_.add(problem_.limits[site.limit].is_lower ? 1 : 1 + 2 * parts_);
  }
  sites_.insert(sites_.end(), sites.begin(), sites.end());
  // The level may fall tenfold before the next sites come.
  const double fixed = problem_.has_sidelobes ? 1 : level;
  bench_.aim(steering_, sites_, {1, 1, 1}, problem_.finest_level({level, fixed, fixed}) / 10,
             most_length_);

  headings_.assign(sites_.size() * parts_, 1);
  if (guide_.empty()) return;
  steering_.apply(guide_, headings_);
  for (std::size_t row = 0; row < headings_.size(); row += parts_) {
    const std::span heading = std::span(headings_).subspan(row, parts_);
    const double size = std::hypot(std::abs(heading[0]), parts_ == 2 ? std::abs(heading[1]) : 0);
    for (Phasor& part : heading) part = size > 0 ? part / size : 1;
  }
}

Cones::Point ConeProgram::map(const Weights& x) {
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

Weights ConeProgram::map_back(const Point& z) {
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

Cones::Point ConeProgram::slacks(const Weights& x) {
  Point point = map(x);
  point[0] = most_length_;
  for (Index k = 0; k < std::ssize(sites_); ++k) {
    const Limit& limit = problem_.limits[sites_[k].limit];
    if (!is_scaled(limit)) point[cones_.first(k + 1)] += limit.is_lower ? -1 : 1;
  }
  return point;
}

void ConeProgram::factor() {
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
    for (Index p = 0; p < parts_ && tail > 0; ++p) {
      heading[p] = Phasor{w[2 * p + 1], w[2 * p + 2]} / tail;
    }
    add_bends(
        bends,
        {k, {}, across * stretch, across, 0, is_scaled(limit) ? -2 * w[0] * tail / stretch : 0},
        std::span(heading).first(parts_));
    if (is_scaled(limit)) of_level += across / stretch;
  }
  const double of_length = 1 / (cones_.scale(0) * cones_.scale(0));
  std::vector<Block> blocks(problem_.model.offsets.size(), {of_length, 0, of_length});
  blocks.push_back({of_level, 0, 1});
  blocks.push_back({1, 0, 1});
  Weights outward(problem_.model.offsets.size());
  std::copy_n(&cones_.w()[1], 2 * outward.size(), reinterpret_cast<double*>(outward.data()));
  bench_.newton.factor(steering_.waves(), bends, std::move(blocks),
                       {{std::move(outward), 2 * of_length}}, bench_.subspace.normals());
  bench_.seconds += bench_.newton.factor_seconds(std::ssize(bends));
}

// Conjugate gradients, which make up for the factors' rounding and their soft hold on the nulls.
Weights ConeProgram::solve(const Weights& right, double tolerance) {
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

double ConeProgram::bound(Point of_sites) {
  Forces forces;
  for (Index k = 0; k < std::ssize(sites_); ++k) {
    const Limit& limit = problem_.limits[sites_[k].limit];
    double& head = of_sites[cones_.first(k + 1)];
    head = limit.is_lower ? std::max(head, 0.0) : cones_.tail(k + 1, of_sites);
    forces.of(limit) += head;
  }
  std::fill_n(of_sites.begin(), cones_.size(0), 0);
  Weights gradient = scaled(map_back(of_sites), -1.0);
  gradient.pop_back();
  return bench_.bound_from(forces, {1, 1, 1},
                           bench_.least_pull(gradient, steering_.adjoint_error(), most_length_));
}

}  // namespace diatile::detail::antenna
