#include "antenna/synthesis/scan.hpp"

#include "core/arithmetic.hpp"
#include "cpu/threads.hpp"
#include "diatile/fourier.hpp"

namespace diatile::detail::antenna {
namespace {

// A lobe whose best sample is under this share of its limit stays under that limit.
constexpr double worth_climbing = 0.6;
constexpr double least_ratio = 1e-30;

using Place = std::array<double, 2>;
// Ahead and behind along each axis and one diagonal, for a curve only the first three.
constexpr std::array<Place, 7> stencil{
    {{0, 0}, {1, 0}, {-1, 0}, {0, 1}, {0, -1}, {1, 1}, {-1, -1}}};

// What is climbed. A square is smooth at the bottom of a dip, even where that is a zero.
double height_of(const Limit& limit, double share) {
  return limit.is_lower ? -share * share : share;
}

double ratio_of(const Limit& limit, double share) {
  return std::max(least_ratio, limit.is_lower ? 1 / std::max(share, least_ratio) : share);
}

// Newton's step along each axis of the quadratic through a stencil, or else uphill; within `reach`.
Place uphill(const std::array<double, 7>& f, double spacing, double reach, bool is_curve) {
  const auto along = [&](double slope, double bend) {
    if (bend < 0) return std::clamp(-slope / bend * spacing, -reach, reach);
    return std::copysign(reach, slope);
  };
  const double slope_x = (f[1] - f[2]) / 2, bend_x = f[1] - 2 * f[0] + f[2];
  if (is_curve) return {along(slope_x, bend_x), 0};
  const double slope_y = (f[3] - f[4]) / 2, bend_y = f[3] - 2 * f[0] + f[4];
  const double twist = (f[5] - 2 * f[0] + f[6] - bend_x - bend_y) / 2;
  const double angle = std::atan2(2 * twist, bend_x - bend_y) / 2;
  const double c = std::cos(angle), s = std::sin(angle);
  const double first_bend = c * c * bend_x + 2 * c * s * twist + s * s * bend_y;
  const double first = along(c * slope_x + s * slope_y, first_bend);
  const double second = along(c * slope_y - s * slope_x, bend_x + bend_y - first_bend);
  return {c * first - s * second, s * first + c * second};
}

}  // namespace

// Places are in steps of the patch's grid.
struct Scanner::Ascent {
  const Patch* patch;
  Extreme best;  // Within the region.
  Place top;     // The highest so far, which may be outside.
  Place trial = top;
  double height = -std::numeric_limits<double>::infinity();
  Place step{};
  double reach = 1;
  bool is_inside = true, has_returned = false, is_done = false;

  static constexpr double spacing = 0.05;

  [[nodiscard]] int probes() const { return patch->is_curve() ? 3 : 7; }

  // On a curve the stencil may not pass an end, where the shape can bend.
  [[nodiscard]] Place anchor() const {
    if (!patch->is_curve()) return trial;
    return {std::clamp(trial[0], spacing, static_cast<double>(patch->rows - 1) - spacing), 0};
  }

  [[nodiscard]] Vector3 probe(int k) const {
    const Place centre = anchor();
    return patch->at(centre[0] + spacing * stencil[k][0], centre[1] + spacing * stencil[k][1]);
  }

  void advance(const Limit& limit, std::span<const Vector3> at, std::span<const double> levels) {
    std::array<double, 7> f{};
    double sum = 0;
    for (int k = 0; k < probes(); ++k) {
      sum += f[k] = height_of(limit, levels[k] / limit.level_at(at[k]));
    }
    if (f[0] > height) {
      height = f[0];
      top = anchor();
      is_inside = patch->is_curve() || limit.zone.contains(at[0]);
      const double ratio = ratio_of(limit, levels[0] / limit.level_at(at[0]));
      if (is_inside && ratio > best.ratio) best = {{at[0], patch->limit}, levels[0], ratio};
      step = std::isnan(sum) ? Place{} : uphill(f, spacing, reach, patch->is_curve());
      if (patch->is_curve()) {
        trial[0] = top[0] + step[0];
        step[0] = anchor()[0] - top[0];
      }
      const double gain = ((f[1] - f[2]) * step[0] + (f[3] - f[4]) * step[1]) / (4 * spacing);
      is_done = !(gain > 2e-5 * limit.room * std::fabs(height));
    } else if (!patch->is_curve() && !has_returned && !std::isnan(sum)) {
      // A step along a curved ridge falls off it, and is judged once it is back on.
      const Place back = uphill(f, spacing, std::hypot(step[0], step[1]) / 3, false);
      trial = {trial[0] + back[0], trial[1] + back[1]};
      has_returned = true;
      return;
    } else {
      step = {step[0] / 3, step[1] / 3};
      reach = std::hypot(step[0], step[1]);
      is_done = reach < 2e-3;
    }
    has_returned = false;
    trial = {top[0] + step[0], top[1] + step[1]};
  }
};

Scanner::Scanner(Context& context, const Problem& problem, double density)
    : context_(context),
      problem_(problem),
      model_(problem.model),
      density_(density),
      samples_(sample_limits(context, problem, density)) {
  if (samples_.directions.empty()) return;
  const auto count = static_cast<double>(samples_.directions.size());
  seconds_ = 2 * level_seconds(context, model_, count, {}, 1e-8);
}

std::vector<Scanner::Ascent> Scanner::starts(std::span<const double> levels,
                                             const Standing& expected) const {
  std::vector<Ascent> found;
  std::vector<double> highest(problem_.limits.size());
  for (const Patch& patch : samples_.patches) {
    const Limit& limit = problem_.limits[patch.limit];
    const auto height_at = [&](Index row, Index column) {
      const bool is_on = row >= 0 && row < patch.rows && column >= 0 && column < patch.columns;
      const Index place = is_on ? patch.places[row * patch.columns + column] : -1;
      if (place < 0) return -std::numeric_limits<double>::infinity();
      return height_of(limit, levels[place] / samples_.limits[place]);
    };
    const auto search_row = [&](Index row, std::vector<Ascent>& tops) {
      for (Index column = 0; column < patch.columns; ++column) {
        const Index place = patch.places[row * patch.columns + column];
        if (place < 0) continue;
        const double height = height_at(row, column);
        bool is_top = true;
        // Of equal neighbours, the first counts.
        for (const auto& [down, right] : {std::pair{0, 1}, {1, 0}, {1, 1}, {1, -1}}) {
          is_top = height > height_at(row - down, column - right) &&
                   height >= height_at(row + down, column + right);
          if (!is_top) break;
        }
        if (!is_top) continue;
        const Extreme start{{samples_.directions[place], patch.limit},
                            levels[place],
                            ratio_of(limit, levels[place] / samples_.limits[place])};
        tops.push_back({&patch, start, {static_cast<double>(row), static_cast<double>(column)}});
      }
    };
    const Index rows_in_task = ceil_div(Index{8192}, patch.columns);
    std::vector<std::vector<Ascent>> tops(ceil_div(patch.rows, rows_in_task));
    cpu::parallel_for(context_.threads(), std::ssize(tops), [&](Index task, int /*worker*/) {
      const Index end = std::min(patch.rows, (task + 1) * rows_in_task);
      for (Index row = task * rows_in_task; row < end; ++row) search_row(row, tops[task]);
    });
    for (const std::vector<Ascent>& part : tops)
      found.insert(found.end(), part.begin(), part.end());
  }
  for (const Ascent& top : found) {
    highest[top.patch->limit] = std::max(highest[top.patch->limit], top.best.ratio);
  }
  std::erase_if(found, [&](const Ascent& top) {
    const bool is_sidelobe = problem_.limits[top.patch->limit].scale == of_sidelobes;
    const double level = is_sidelobe ? expected.sidelobes : expected.fixed();
    return top.best.ratio < worth_climbing * std::min(highest[top.patch->limit], level);
  });
  return found;
}

void Scanner::ascend(Field& field, std::vector<Ascent>& ascents, double tolerance) const {
  const auto most_steps = static_cast<int>(3 * density_);
  std::vector<Ascent*> moving(ascents.size());
  std::ranges::transform(ascents, moving.begin(), [](Ascent& ascent) { return &ascent; });
  std::vector<Vector3> probes;
  std::vector<double> levels;
  const auto for_each_moving = [&](const auto& body) {
    constexpr Index length = 128;
    const Index count = std::ssize(moving);
    cpu::parallel_for(context_.threads(), ceil_div(count, length), [&](Index task, int /*worker*/) {
      for (Index k = task * length; k < std::min(count, (task + 1) * length); ++k) body(k);
    });
  };
  for (int step = 0; step < most_steps && !moving.empty(); ++step) {
    std::vector<Index> firsts(moving.size() + 1);
    for (std::size_t k = 0; k < moving.size(); ++k) firsts[k + 1] = firsts[k] + moving[k]->probes();
    probes.resize(firsts.back());
    levels.resize(firsts.back());
    for_each_moving([&](Index k) {
      for (int p = 0; p < moving[k]->probes(); ++p) probes[firsts[k] + p] = moving[k]->probe(p);
    });
    field.levels(probes, tolerance, levels);
    for_each_moving([&](Index k) {
      moving[k]->advance(problem_.limits[moving[k]->patch->limit],
                         std::span(probes).subspan(firsts[k]),
                         std::span(levels).subspan(firsts[k]));
    });
    std::erase_if(moving, [](const Ascent* ascent) { return ascent->is_done; });
  }
}

Scan Scanner::scan(const Weights& weights, const Standing& expected) {
  model_.shares = weights;
  Field field(context_, model_);
  const double lowest = problem_.finest_level(expected);
  const double tolerance =
      std::clamp(1e-5 * lowest / amplitude_sum(weights), least_fourier_tolerance_c128, 1e-6);

  const Index count = std::ssize(samples_.directions);
  const std::span<double> levels = levels_.take(count);
  for (Index first = 0; first < count; first += block_directions) {
    const Index size = std::min(block_directions, count - first);
    field.levels(std::span(samples_.directions).subspan(first, size), tolerance,
                 levels.subspan(first, size));
  }
  std::vector<Ascent> ascents = starts(levels, expected);
  ascend(field, ascents, tolerance);

  Scan scan{{}, std::vector<Extreme>(problem_.limits.size()), {}};
  scan.extremes.reserve(ascents.size());
  for (const Ascent& ascent : ascents) {
    // One that left the region has a border's top for its own.
    if (ascent.is_inside) scan.extremes.push_back(ascent.best);
    Extreme& worst = scan.worst[ascent.patch->limit];
    if (ascent.best.ratio > worst.ratio) worst = ascent.best;
    double& ratio = scan.standing.of(problem_.limits[ascent.patch->limit]);
    ratio = std::max(ratio, worst.ratio);
  }
  return scan;
}

}  // namespace diatile::detail::antenna
