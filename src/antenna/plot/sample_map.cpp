#include <algorithm>
#include <cmath>
#include <limits>

#include "antenna/plot/data.hpp"
#include "cpu/threads.hpp"

namespace diatile::detail::antenna::plot {
namespace {

// A larger map is made in bands of rows, so that its memory stays bounded.
constexpr Index most_map_samples = Index{2048} * 2048;
constexpr double no_power = std::numeric_limits<double>::quiet_NaN();

// The middles of steps `first` to `end`, of `count` in all.
std::vector<double> step_middles(const Interval& interval, Index count, Index first, Index end) {
  std::vector<double> middles(end - first);
  for (Index i = first; i < end; ++i) {
    middles[i - first] = interval.at((static_cast<double>(i) + 0.5) / static_cast<double>(count));
  }
  return middles;
}

// The total power at each x and y, with y fastest.
class MapSamples {
 public:
  MapSamples(const Sampler& sampler, const Projection& projection, const std::vector<double>& xs,
             const std::vector<double>& ys)
      : sampler_(sampler),
        values_(sampler(projection.kind == Projection::Kind::above
                            ? Sampling{Coordinates::uv, xs, ys}
                            : listed(projection, xs, ys))) {}

  double operator[](Index sample) const {
    const Index at = places_.empty() ? sample : places_[sample];
    if (at < 0) return no_power;
    return sampler_.power(values_.field[at]) +
           (values_.cross.empty() ? 0 : sampler_.power(values_.cross[at]));
  }

 private:
  Sampling listed(const Projection& projection, const std::vector<double>& xs,
                  const std::vector<double>& ys) {
    const Index rows = std::ssize(ys);
    const Index count = std::ssize(xs) * rows;
    Sampling list{Coordinates::theta_phi, std::vector<double>(count), std::vector<double>(count),
                  true};
    places_.assign(count, -1);
    cpu::parallel_ranges(sampler_.threads(), count, [&](Index first, Index end, int) {
      for (Index i = first; i < end; ++i) {
        const auto direction = projection.direction_at({xs[i / rows], ys[i % rows]});
        if (!direction) continue;
        const Angles angles = angles_of(*direction);
        list.first[i] = angles.theta_deg;
        list.second[i] = angles.phi_deg;
        places_[i] = 0;
      }
    });
    Index kept = 0;
    for (Index i = 0; i < count; ++i) {
      if (places_[i] < 0) continue;
      list.first[kept] = list.first[i];
      list.second[kept] = list.second[i];
      places_[i] = kept++;
    }
    list.first.resize(std::max<Index>(kept, 1));
    list.second.resize(list.first.size());
    return list;
  }

  const Sampler& sampler_;
  std::vector<Index> places_;  // In a list, or −1 for no direction. Empty for a grid.
  Pattern values_;
};

// The most of the narrowest lobes that fit along a side.
double lobes_across_map(const Sampler& sampler, const Map& map) {
  const Projection& view = map.projection;
  // Depth counts as the slope of the sphere does, which is taken no further than 45° out.
  const double furthest = view.radians() * std::hypot(std::max(-map.x.low, map.x.high),
                                                      std::max(-map.y.low, map.y.high));
  const double depth = sampler.extent_along(view.centre) * std::min(furthest, 1.0);
  return view.radians() *
         std::max(map.x.span() * std::hypot(sampler.extent_along(view.right), depth),
                  map.y.span() * std::hypot(sampler.extent_along(view.up), depth));
}

// The most samples a side, up to `wanted`, that the time for a map of its size allows.
Index affordable_side(const Sampler& sampler, const Map& map, Index wanted) {
  constexpr double seconds_a_pixel = 5e-6;
  const Projection& view = map.projection;
  const Vector3 centre = view.direction_at({map.x.middle(), map.y.middle()}).value_or(view.centre);
  const double radius = std::min(pi / 2, view.radians() * std::max(map.x.span(), map.y.span()));
  const double seconds = std::max(2.0, seconds_a_pixel * static_cast<double>(map.side * map.side));
  return std::lround(
      std::sqrt(sampler.affordable(static_cast<double>(wanted * wanted), centre, radius, seconds)));
}

void choose_map_samples(const Sampler& sampler, Map& map) {
  const double lobes = std::max(lobes_across_map(sampler, map), 1e-9);
  const Index side = affordable_side(sampler, map, map.side);
  map.is_coarsened = side < map.side;
  map.side = side;
  map.pixels_per_lobe = static_cast<double>(side) / lobes;
  // More samples than pixels are worth their cost only if they are then enough.
  const double enough = std::ceil(2 / map.pixels_per_lobe) * static_cast<double>(side);
  if (!map.is_undersampled() || enough * enough > most_map_samples) return;
  const Index wanted = std::lround(enough);
  if (affordable_side(sampler, map, wanted) == wanted) map.fold = wanted / side;
}

void sample_map_rows(const Sampler& sampler, Map& map, Index first_row, Index end_row) {
  const Index fold = map.fold;
  const Index count = map.side * fold;
  // Rows are counted from the bottom here, so that both coordinates rise.
  const std::vector<double> ys = step_middles(map.y, count, first_row * fold, end_row * fold);
  const MapSamples samples(sampler, map.projection, step_middles(map.x, count, 0, count), ys);
  cpu::parallel_ranges(sampler.threads(), map.side, [&](Index first, Index end, int) {
    for (Index column = first; column < end; ++column) {
      for (Index row = first_row; row < end_row; ++row) {
        const Index corner = (column * std::ssize(ys) + row - first_row) * fold;
        double highest = samples[corner];
        for (Index i = 1; i < fold * fold; ++i) {
          highest = std::fmax(highest, samples[corner + i / fold * std::ssize(ys) + i % fold]);
        }
        map.levels[(map.side - 1 - row) * map.side + column] =
            10 * std::log10(static_cast<float>(highest));
      }
    }
  });
}

// A lobe that the figures name is never lost between samples.
void raise_landmarks(const Sampler& sampler, Map& map) {
  const auto pixel = [&](double fraction) {
    return std::min(static_cast<Index>(fraction * static_cast<double>(map.side)), map.side - 1);
  };
  for (const Lobe& lobe : sampler.landmarks()) {
    const auto point = map.projection.point_of(direction_of(lobe.at));
    if (!point || !map.x.holds(point->x) || !map.y.holds(point->y)) continue;
    float& level = map.levels[pixel(1 - map.y.fraction(point->y)) * map.side +
                              pixel(map.x.fraction(point->x))];
    if (level < lobe.level_db) level = static_cast<float>(lobe.level_db);
  }
}

}  // namespace

std::optional<Vector3> Projection::direction_at(Point point) const {
  const Vector3 offset = point.x * right + point.y * up;
  const double radius = length(offset);
  if (kind == Kind::beam)
    return radius == 0 ? centre : turned(centre, unit(offset), radius * degree);
  if (radius > 1) return {};
  return offset + std::sqrt(1 - radius * radius) * centre;
}

std::optional<Point> Projection::point_of(const Vector3& direction) const {
  if (dot(direction, centre) < -1e-6) return {};
  const Point point{dot(direction, right), dot(direction, up)};
  const double sine = std::hypot(point.x, point.y);
  if (kind != Kind::beam || sine == 0) return point;
  const double stretch = angle_between(direction, centre) / degree / sine;
  return Point{point.x * stretch, point.y * stretch};
}

void sample_map(const Sampler& sampler, Map& map) {
  choose_map_samples(sampler, map);
  map.levels.resize(map.side * map.side);
  const Index band = most_map_samples / (map.side * map.fold * map.fold);
  for (Index row = 0; row < map.side; row += band) {
    sample_map_rows(sampler, map, row, std::min(row + band, map.side));
  }
  if (map.is_undersampled()) raise_landmarks(sampler, map);
}

}  // namespace diatile::detail::antenna::plot
