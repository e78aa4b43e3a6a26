#include "antenna/rectangular_grid.hpp"

#include <algorithm>
#include <limits>

#include "antenna/vectors.hpp"

namespace diatile::detail::antenna {
namespace {

using GridPoints = std::span<const Vector3>;

constexpr double grid_slack = 0.05;

// From the first element to the nearest one that `steps` cannot lead to, if there is one.
std::optional<Vector3> next_grid_step(GridPoints points, const std::vector<Vector3>& steps) {
  std::vector<Vector3> axes;
  for (Vector3 step : steps) {
    for (const Vector3& axis : axes) step = across(step, axis);
    axes.push_back(unit(step));
  }
  std::optional<Vector3> nearest;
  double least = std::numeric_limits<double>::infinity();
  for (const Vector3& point : points.subspan(1)) {
    const Vector3 offset = point - points[0];
    const double squared = dot(offset, offset);
    if (squared >= least) continue;
    Vector3 rest = offset;
    for (const Vector3& axis : axes) rest = across(rest, axis);
    if (dot(rest, rest) < squared / 2) continue;
    least = squared;
    nearest = offset;
  }
  return nearest;
}

// One rounded step would go astray along a long row, so measure it over ever more elements.
Vector3 refined_grid_step(GridPoints points, Vector3 step) {
  for (Index reach = 2;; reach *= 2) {
    const double squared = dot(step, step);
    const Vector3 dual = 1 / squared * step;
    double most = 0;
    Vector3 better = step;
    for (const Vector3& point : points) {
      const Vector3 offset = point - points[0];
      const double along = dot(offset, dual);
      if (std::abs(along) < most + 0.5 || std::abs(along) > static_cast<double>(reach) + 0.4) {
        continue;
      }
      const double count = std::rint(along);
      const Vector3 miss = offset - count * step;
      if (dot(miss, miss) > 0.16 * squared || std::abs(count) <= most) continue;
      most = std::abs(count);
      better = 1 / count * offset;
    }
    step = better;
    if (most < static_cast<double>(reach)) return step;
  }
}

// Its product with an offset counts the steps along one axis, even if they are slightly skew.
Vector3 dual_grid_step(std::vector<Vector3> steps, std::size_t axis) {
  if (steps.size() == 1) steps.push_back(perpendicular(unit(steps[0]), along_x));
  if (steps.size() == 2) steps.push_back(cross(steps[0], steps[1]));
  const Vector3 normal = cross(steps[(axis + 1) % 3], steps[(axis + 2) % 3]);
  return 1 / dot(normal, steps[axis]) * normal;
}

// Puts each element in its nearest cell. Null unless that fills every cell once.
std::optional<RectangularGrid> filled_grid(GridPoints points, const std::vector<Vector3>& steps) {
  RectangularGrid grid{{}, std::vector<Index>(points.size())};
  std::vector<double> places(points.size());
  Index stride = 1;
  for (std::size_t axis = 0; axis < steps.size(); ++axis) {
    const Vector3 dual = dual_grid_step(steps, axis);
    for (std::size_t i = 0; i < points.size(); ++i) {
      places[i] = std::rint(dot(points[i] - points[0], dual));
      if (!std::isfinite(places[i])) return std::nullopt;
    }
    const auto [first, last] = std::ranges::minmax(places);
    if ((last - first + 1) * static_cast<double>(stride) > static_cast<double>(points.size())) {
      return std::nullopt;
    }
    for (std::size_t i = 0; i < points.size(); ++i) {
      grid.cells[i] += stride * static_cast<Index>(places[i] - first);
    }
    grid.counts.push_back(static_cast<Index>(last - first) + 1);
    stride *= grid.counts.back();
  }
  std::vector<bool> is_taken(points.size());
  for (const Index cell : grid.cells) {
    if (is_taken[cell]) return std::nullopt;
    is_taken[cell] = true;
  }
  return grid;
}

// Whether the least-squares grid has right angles, and every element near its place.
bool fits_grid(GridPoints points, const RectangularGrid& grid) {
  const auto from_middle = [&](std::size_t i) {
    Vector3 place{};
    Index rest = grid.cells[i];
    for (std::size_t axis = 0; axis < grid.counts.size(); ++axis) {
      const Index count = grid.counts[axis];
      place[axis] = static_cast<double>(2 * (rest % count) - (count - 1)) / 2;
      rest /= count;
    }
    return place;
  };
  const auto size = static_cast<double>(points.size());
  Vector3 centre{};
  std::array<Vector3, 3> steps{};
  for (std::size_t i = 0; i < points.size(); ++i) {
    const Vector3 offset = points[i] - points[0];
    const Vector3 place = from_middle(i);
    centre = centre + 1 / size * offset;
    for (std::size_t axis = 0; axis < 3; ++axis) steps[axis] = steps[axis] + place[axis] * offset;
  }
  double slack = std::numeric_limits<double>::infinity();
  for (std::size_t axis = 0; axis < grid.counts.size(); ++axis) {
    const auto count = static_cast<double>(grid.counts[axis]);
    steps[axis] = 12 / (size * (count * count - 1)) * steps[axis];
    slack = std::min(slack, grid_slack * length(steps[axis]));
    for (std::size_t other = 0; other < axis; ++other) {
      if (std::abs(dot(unit(steps[axis]), unit(steps[other]))) > grid_slack) return false;
    }
  }
  for (std::size_t i = 0; i < points.size(); ++i) {
    const Vector3 place = from_middle(i);
    const Vector3 miss = points[i] - points[0] - centre - place[0] * steps[0] -
                         place[1] * steps[1] - place[2] * steps[2];
    if (!(length(miss) <= slack)) return false;
  }
  return true;
}

}  // namespace

std::optional<RectangularGrid> as_rectangular_grid(std::span<const Vector3> positions) {
  if (positions.size() < 2) return std::nullopt;
  std::vector<Vector3> steps;
  while (steps.size() < 3) {
    const std::optional<Vector3> step = next_grid_step(positions, steps);
    if (!step) break;
    if (!std::isnormal(dot(*step, *step))) return std::nullopt;
    steps.push_back(refined_grid_step(positions, *step));
  }
  std::ranges::sort(steps, {}, [](const Vector3& step) {
    return (step[1] * step[1] + 2 * step[2] * step[2]) / dot(step, step);
  });
  std::optional<RectangularGrid> grid = filled_grid(positions, steps);
  if (grid && !fits_grid(positions, *grid)) return std::nullopt;
  return grid;
}

}  // namespace diatile::detail::antenna
