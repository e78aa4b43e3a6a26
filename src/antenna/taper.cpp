// Lays a window on a layout: along each axis of a grid, along a line, or outward from the centre.
#include "diatile/antenna/taper.hpp"

#include <algorithm>
#include <numeric>

#include "antenna/rectangular_grid.hpp"
#include "antenna/vectors.hpp"
#include "antenna/windows.hpp"
#include "core/fail.hpp"

namespace diatile::detail::antenna {
namespace {

void normalise_taper(Taper& taper) {
  double largest = 0;
  for (const double value : taper.amplitudes) largest = std::max(largest, std::abs(value));
  if (largest == 0) {
    fail(
        "taper: {} leaves every amplitude zero; choose one that is not zero at the edge, such as "
        "hamming",
        taper.description);
  }
  for (double& value : taper.amplitudes) value /= largest;
}

Taper separable_taper(const Window& window, const RectangularGrid& grid) {
  Taper result{std::vector<double>(grid.cells.size(), 1), {}};
  std::string shape;
  Index stride = 1;
  for (const Index count : grid.counts) {
    const std::vector<double> values = sampled_window(window, count);
    for (std::size_t i = 0; i < grid.cells.size(); ++i) {
      result.amplitudes[i] *= values[grid.cells[i] / stride % count];
    }
    stride *= count;
    shape += fmt::format("{}{}", shape.empty() ? "" : "×", count);
  }
  result.description = grid.counts.size() == 1
                           ? fmt::format("{}, on a line of {}", title_of(window), shape)
                           : fmt::format("{}, separable on a grid of {}", title_of(window), shape);
  normalise_taper(result);
  return result;
}

// How far each element is from the centre of a line, or of anything else.
struct TaperDistances {
  std::vector<double> values;
  bool is_line = false;
};

TaperDistances distances_from_centre(const std::vector<Vector3>& positions) {
  Vector3 mean{};
  for (const Vector3& position : positions) mean = mean + (position - positions[0]);
  const Vector3 centre = positions[0] + 1 / static_cast<double>(positions.size()) * mean;
  std::vector<double> radii(positions.size());
  std::ranges::transform(positions, radii.begin(),
                         [&](const Vector3& position) { return length(position - centre); });

  const auto farthest = std::ranges::max_element(radii);
  const Vector3 axis = unit(positions[farthest - radii.begin()] - centre);
  const bool is_line = std::ranges::all_of(positions, [&](const Vector3& position) {
    return length(across(position - centre, axis)) <= 0.02 * *farthest;
  });
  if (!is_line) return {std::move(radii), false};

  // A line's window spans it from end to end, wherever its elements crowd.
  std::ranges::transform(positions, radii.begin(),
                         [&](const Vector3& position) { return dot(position - centre, axis); });
  const auto [first, last] = std::ranges::minmax(radii);
  for (double& radius : radii) radius = std::abs(radius - (first + last) / 2);
  return {std::move(radii), true};
}

// The edge of the aperture that the elements stand for: up to half a spacing past the farthest.
double aperture_radius(const TaperDistances& distances, double farthest, double count_across) {
  const std::vector<double>& radii = distances.values;
  const double widest = farthest * count_across / (count_across - 1);
  if (distances.is_line) return widest;
  const double squares = std::inner_product(radii.begin(), radii.end(), radii.begin(), 0.0);
  const double of_filled_disc = std::sqrt(2 * squares / static_cast<double>(radii.size()));
  return std::clamp(of_filled_disc, farthest, widest);
}

Taper continuous_taper(const Window& asked, const std::vector<Vector3>& positions) {
  TaperDistances distances = distances_from_centre(positions);
  const auto [nearest, farthest] = std::ranges::minmax(distances.values);
  if (!std::isfinite(farthest)) fail("taper: the positions are too far apart to measure");
  if (farthest == 0) {
    return {std::vector<double>(positions.size(), 1),
            title_of(asked) + ", which changes nothing at a single position"};
  }
  const bool is_chebyshev = asked.kind == WindowKind::chebyshev;
  const Window window = is_chebyshev ? taylor_like(asked) : asked;
  const auto count = static_cast<double>(positions.size());
  const double count_across = distances.is_line ? count : 2 * std::sqrt(count / pi);
  const double edge = ends_past_the_elements(window)
                          ? aperture_radius(distances, farthest, count_across)
                          : farthest;
  const WindowProfile profile =
      distances.is_line ? line_profile(window, count_across) : disc_profile(window, count_across);

  const bool is_circular = !distances.is_line && window.kind == WindowKind::taylor;
  Taper result{std::move(distances.values),
               fmt::format("{}{}, {}", is_circular ? "circular " : "", title_of(window),
                           distances.is_line ? "along an uneven line" : "radial")};
  for (double& value : result.amplitudes) value = profile(value / edge);
  if (is_chebyshev) {
    result.description += ", in place of Chebyshev, which needs an even line or a full grid";
  }
  // On a ring, all that tells the elements apart is the rounding of their coordinates.
  if (nearest > 0.99 * farthest) {
    std::ranges::fill(result.amplitudes, profile(farthest / edge));
    result.description += ", with every element equally far from the centre";
  }
  normalise_taper(result);
  return result;
}

}  // namespace
}  // namespace diatile::detail::antenna

namespace diatile::antenna {

Taper taper(const Layout& layout, std::string_view name) {
  using namespace detail::antenna;
  const Window window = window_named(name);
  const std::vector<Vector3>& positions = layout.positions;
  if (positions.empty()) detail::fail("taper: the layout has no elements");
  for (std::size_t i = 0; i < positions.size(); ++i) {
    if (!std::ranges::all_of(positions[i], [](double x) { return std::isfinite(x); })) {
      detail::fail("taper: position {} (from 0) is not finite", i);
    }
  }
  if (window.kind == WindowKind::uniform) {
    return {std::vector<double>(positions.size(), 1), title_of(window)};
  }
  const std::optional<RectangularGrid> grid = as_rectangular_grid(positions);
  return grid ? separable_taper(window, *grid) : continuous_taper(window, positions);
}

}  // namespace diatile::antenna
