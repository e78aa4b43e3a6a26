#include <random>
#include <string_view>

#include "antenna/vectors.hpp"
#include "core/fail.hpp"
#include "core/host_memory.hpp"
#include "diatile/antenna/layout.hpp"

namespace diatile::antenna {
namespace {

using detail::fail;
using detail::antenna::pi;

// Builds one kind of layout, and names it in errors.
class LayoutMaker {
 public:
  explicit LayoutMaker(std::string_view kind) { layout_.source = kind; }

  void check_count(std::string_view name, Index count) const {
    if (count < 1) fail("{} layout: {} is {}, but must be at least 1", layout_.source, name, count);
  }

  void check_length(std::string_view name, double length) const {
    if (length > 0 && std::isfinite(length)) return;
    fail("{} layout: {} is {}, but must be positive and finite", layout_.source, name, length);
  }

  // The count is a double, since a product of counts may pass 2⁶³.
  void reserve(double count, bool oriented = false) {
    const double bytes = count * (sizeof(Vector3) + (oriented ? sizeof(Orientation) : 0));
    const auto limit = static_cast<double>(detail::host_memory_limit());
    if (bytes > limit) {
      fail<MemoryError>(
          "{} layout: {:.4g} elements need {} of memory, but this process can have {}",
          layout_.source, count, detail::describe_bytes(bytes), detail::describe_bytes(limit));
    }
    layout_.positions.reserve(static_cast<std::size_t>(count));
    if (oriented) layout_.orientations.reserve(static_cast<std::size_t>(count));
  }

  void add(double x, double y, double z = 0) {
    if (!std::isfinite(x) || !std::isfinite(y) || !std::isfinite(z)) {
      fail("{} layout: its coordinates overflow; use a larger unit of length", layout_.source);
    }
    layout_.positions.push_back({x, y, z});
  }

  void face(const Vector3& normal) { layout_.orientations.push_back({normal}); }

  Layout finish() { return std::move(layout_); }

 private:
  Layout layout_;
};

// In steps from the middle of a row of `count`.
double steps_from_middle(Index index, Index count) {
  return static_cast<double>(index) - static_cast<double>(count - 1) / 2;
}

Vector3 round_circle(Index index, Index count) {
  return direction_of({90, 360 * static_cast<double>(index) / static_cast<double>(count)});
}

}  // namespace

Layout line_layout(Index count, double spacing) {
  LayoutMaker line("line");
  line.check_count("the count", count);
  line.check_length("the spacing", spacing);
  line.reserve(static_cast<double>(count));
  for (Index i = 0; i < count; ++i) line.add(spacing * steps_from_middle(i, count), 0);
  return line.finish();
}

Layout grid_layout(Index count_x, Index count_y, double spacing_x, double spacing_y) {
  LayoutMaker grid("grid");
  grid.check_count("the count along x", count_x);
  grid.check_count("the count along y", count_y);
  grid.check_length("the spacing along x", spacing_x);
  grid.check_length("the spacing along y", spacing_y);
  grid.reserve(static_cast<double>(count_x) * static_cast<double>(count_y));
  for (Index row = 0; row < count_y; ++row) {
    const double y = spacing_y * steps_from_middle(row, count_y);
    for (Index i = 0; i < count_x; ++i) grid.add(spacing_x * steps_from_middle(i, count_x), y);
  }
  return grid.finish();
}

Layout triangular_layout(Index count_x, Index count_y, double spacing) {
  LayoutMaker grid("triangular");
  grid.check_count("the count along x", count_x);
  grid.check_count("the count along y", count_y);
  grid.check_length("the spacing", spacing);
  grid.reserve(static_cast<double>(count_x) * static_cast<double>(count_y));
  for (Index row = 0; row < count_y; ++row) {
    const double y = std::numbers::sqrt3 / 2 * spacing * steps_from_middle(row, count_y);
    // Sharing the shift between odd and even rows keeps the outline centred.
    const double shift = count_y == 1 ? 0 : row % 2 == 0 ? -0.25 : 0.25;
    for (Index i = 0; i < count_x; ++i) {
      grid.add(spacing * (steps_from_middle(i, count_x) + shift), y);
    }
  }
  return grid.finish();
}

Layout rings_layout(Index rings, double spacing) {
  LayoutMaker disc("rings");
  disc.check_count("the number of rings", rings);
  disc.check_length("the spacing", spacing);
  disc.reserve(1 + pi * static_cast<double>(rings) * (static_cast<double>(rings) + 1));
  disc.add(0, 0);
  for (Index ring = 1; ring <= rings; ++ring) {
    const double radius = static_cast<double>(ring) * spacing;
    const auto count = static_cast<Index>(2 * pi * static_cast<double>(ring));
    for (Index i = 0; i < count; ++i) {
      const Vector3 outward = round_circle(i, count);
      disc.add(radius * outward[0], radius * outward[1]);
    }
  }
  return disc.finish();
}

Layout spiral_layout(Index count, double radius) {
  LayoutMaker spiral("spiral");
  spiral.check_count("the count", count);
  spiral.check_length("the radius", radius);
  spiral.reserve(static_cast<double>(count));
  const double golden_angle = pi * (3 - std::sqrt(5.0));
  for (Index i = 0; i < count; ++i) {
    const auto m = static_cast<double>(i);
    const double distance = radius * std::sqrt((m + 0.5) / static_cast<double>(count));
    spiral.add(distance * std::cos(m * golden_angle), distance * std::sin(m * golden_angle));
  }
  return spiral.finish();
}

Layout cylinder_layout(Index count_around, Index count_along, double radius, double spacing) {
  LayoutMaker cylinder("cylinder");
  cylinder.check_count("the count around", count_around);
  cylinder.check_count("the count along", count_along);
  cylinder.check_length("the spacing", spacing);
  cylinder.check_length("the radius", radius);
  cylinder.reserve(static_cast<double>(count_around) * static_cast<double>(count_along), true);
  for (Index ring = 0; ring < count_along; ++ring) {
    const double z = spacing * steps_from_middle(ring, count_along);
    for (Index i = 0; i < count_around; ++i) {
      const Vector3 outward = round_circle(i, count_around);
      cylinder.add(radius * outward[0], radius * outward[1], z);
      cylinder.face(outward);
    }
  }
  return cylinder.finish();
}

Layout jittered(Layout layout, double amount, std::uint64_t seed) {
  if (amount < 0 || !std::isfinite(amount)) {
    fail("the jitter is {}, but must be finite and not negative", amount);
  }
  // The standard fixes this engine's output, but not its distributions', nor whether a·b + c fuses.
  std::mt19937_64 engine(seed);
  for (Vector3& position : layout.positions) {
    for (const int axis : {0, 1}) {
      const double fraction = static_cast<double>(engine() >> 11U) * 0x1p-52 - 1;
      position[axis] = std::fma(amount, fraction, position[axis]);
    }
  }
  return layout;
}

}  // namespace diatile::antenna
