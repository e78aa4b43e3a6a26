#include "antenna/synthesis/patches.hpp"

#include "antenna/field.hpp"
#include "core/fail.hpp"

namespace diatile::detail::antenna {
namespace {

// A deep notch squeezes its ripples, so a region has this many steps across however small it is.
constexpr double least_steps = 24;
// A curve's samples cost little, and the lobes next to a tapered beam are narrow.
constexpr double curve_density = 3;
constexpr double most_grid_points = 4e8;

class PatchMaker {
 public:
  PatchMaker(const Context& context, const Problem& problem, double density)
      : context_(context), problem_(problem), model_(problem.model), density_(density) {}

  Samples make() && {
    for (limit_ = 0; limit_ < problem_.limits.size(); ++limit_) {
      const std::size_t first = samples_.directions.size();
      // Round an axis, only the element changes a line's pattern.
      const bool is_one_cut =
          zone().is_along_line() && (model_.is_isotropic() || problem_.limits[limit_].is_lower);
      if (zone().is_along_line()) add_outline(zone().half_circle());
      if (!is_one_cut) {
        for (const Curve& outline : zone().outlines()) add_outline(outline);
        for (const Curve& cut : element_cuts()) add_outline(cut);
        if (!zone().is_thin() && model_.radiator->has_area) add_inside(first);
      }
      if (samples_.directions.size() > first) continue;
      fail("{} holds no direction{}", zone().name(),
           samples_.has_gaps ? " where the element's pattern is known" : "");
    }
    return std::move(samples_);
  }

 private:
  [[nodiscard]] const Zone& zone() const { return problem_.limits[limit_].zone; }

  [[nodiscard]] std::vector<Curve> element_cuts() const {
    std::vector<Curve> cuts;
    cuts.reserve(model_.radiator->cuts.size());
    for (const Circle& cut : model_.radiator->cuts) {
      cuts.push_back(circle_round(model_.groups[0].axes.from_own(cut.axis), cut.polar));
    }
    return cuts;
  }

  // Cuts it wherever it crosses a border, and keeps the parts within the region.
  void add_outline(const Curve& curve) {
    const auto cell = [&](double t) {
      const Vector3 s = curve.at(t);
      return 2 * zone().cell(s) + (is_known(model_, s) ? 1 : 0);
    };
    constexpr int steps = 512;
    double start = curve.first;
    double from = curve.first;
    Index current = cell(from);
    for (int step = 1; step <= steps; ++step) {
      const double to = std::lerp(curve.first, curve.last, static_cast<double>(step) / steps);
      // Rounding can make a curve that runs along a border seem to cross it without end.
      for (int crossings = 0; crossings < 64 && cell(to) != current; ++crossings) {
        double beyond = to;
        while (beyond - from > 1e-14) {
          const double middle = (from + beyond) / 2;
          (cell(middle) == current ? from : beyond) = middle;
        }
        add_arc(curve, start, from);
        start = from = beyond;
        current = cell(from);
      }
      from = to;
    }
    add_arc(curve, start, curve.last);
  }

  void add_arc(const Curve& curve, double first, double last) {
    const Vector3 middle = curve.at((first + last) / 2);
    if (!zone().contains(middle)) return;
    constexpr int chords = 32;
    double turns = 0;
    for (int k = 0; k < chords; ++k) {
      const auto at = [&](double chord) {
        return curve.at(std::lerp(first, last, chord / chords));
      };
      turns += turns_across(model_, at(k + 1) - at(k));
    }
    const double steps = std::ceil(
        std::max(turns * curve_density * density_, last - first > 1e-8 ? least_steps : 1));
    check_size(steps);
    add({limit_,
         [=](double row, double /*column*/) {
           return curve.at(std::lerp(first, last, row / steps));
         },
         static_cast<Index>(steps) + 1, 1});
  }

  // The borders, from `first` on, tell whether the region is small.
  [[nodiscard]] Cap cap_round_region(std::size_t first) const {
    const auto borders = std::span(samples_.directions).subspan(first);
    Vector3 sum{};
    for (const Vector3& s : borders) sum = sum + s;
    if (length(sum) < 1e-3) return {};
    Cap cap{unit(sum), 0};
    for (const Vector3& s : borders) cap.radius = std::max(cap.radius, angle_between(s, cap.axis));
    return cap.radius > 1 || zone().contains(-1 * cap.axis) ? Cap{} : cap;
  }

  // Rows are cones round the aperture's longest axis, or as near to it as a small region allows.
  void add_inside(std::size_t first_border) {
    const Cap cap = cap_round_region(first_border);
    if (cap.radius < 1e-9) return;
    const Aperture& aperture = model_.aperture;
    const bool is_whole = cap.radius >= pi;
    const Vector3 pole = is_whole ? aperture.axes[0] : perpendicular(cap.axis, aperture.axes[0]);
    const Vector3 middle = perpendicular(pole, cap.axis);
    const Vector3 side = cross(pole, middle);
    const double up = std::min(1.01 * cap.radius, pi / 2);
    const double round = std::min(1.01 * cap.radius, pi);
    const auto steps_for = [&](double angle, double width) {
      const double turns = 2 * angle * (width + model_.radiator->detail);
      return std::ceil(std::max(turns * density_, least_steps * density_ / 4));
    };
    const double rows = steps_for(up, aperture.diameter);
    const double columns = steps_for(round, aperture.girth(pole));
    check_size(rows * columns);
    const auto at = [=](double row, double column) {
      return turned(turned(middle, side, round * (2 * column / columns - 1)), pole,
                    up * (2 * row / rows - 1));
    };
    add({limit_, at, static_cast<Index>(rows) + 1, static_cast<Index>(columns) + 1});
  }

  void check_size(double points) {
    grid_points_ += points;
    constexpr double bytes_for_a_point = 100;
    const auto memory = static_cast<double>(host_memory_limit());
    if (grid_points_ <= std::min(most_grid_points, memory / bytes_for_a_point)) return;
    fail<MemoryError>(
        "an array {:.3g} wavelengths wide has too many lobes in {}: they need {:.2g} samples; "
        "check the units, or give a mask with smaller regions",
        model_.aperture.diameter, zone().name(), grid_points_);
  }

  void add(Patch patch) {
    constexpr std::int32_t outside = -1, not_known = -2;
    const Index count = patch.rows * patch.columns;
    Scratch<Vector3> scratch;
    const std::span<Vector3> all = scratch.take(count);
    patch.places.resize(count);
    for_each_range(context_, count, [&](Index first, Index end) {
      for (Index k = first; k < end; ++k) {
        const Index row = k / patch.columns;
        const Vector3 s = all[k] =
            patch.at(static_cast<double>(row), static_cast<double>(k % patch.columns));
        patch.places[k] = !zone().contains(s) ? outside : is_known(model_, s) ? 0 : not_known;
      }
    });
    for (Index k = 0; k < count; ++k) {
      samples_.has_gaps |= patch.places[k] == not_known;
      patch.places[k] =
          patch.places[k] < 0 ? outside : static_cast<std::int32_t>(samples_.directions.size());
      if (patch.places[k] == outside) continue;
      samples_.directions.push_back(all[k]);
      samples_.limits.push_back(problem_.limits[limit_].level_at(all[k]));
    }
    samples_.patches.push_back(std::move(patch));
  }

  const Context& context_;
  const Problem& problem_;
  const Model& model_;
  double density_;
  std::size_t limit_ = 0;
  double grid_points_ = 0;
  Samples samples_;
};

}  // namespace

bool is_known(const Model& model, const Vector3& direction) {
  return model.radiator->gap.empty() || std::ranges::none_of(model.groups, [&](const Group& group) {
           return std::isnan(model.element(group, direction).power());
         });
}

double turns_across(const Model& model, const Vector3& move) {
  return model.aperture.width(move) + model.radiator->detail * length(move);
}

Samples sample_limits(const Context& context, const Problem& problem, double density) {
  return PatchMaker(context, problem, density).make();
}

std::vector<Site> thinned(const Problem& problem, const Samples& samples, double density) {
  std::vector<Site> sites;
  for (const Patch& patch : samples.patches) {
    // A beam's ripple is small beside the swing of one lobe.
    const bool is_beam = problem.limits[patch.limit].zone.region().lower_db.has_value();
    const double least_turns = 1 / (density * (patch.is_curve() || is_beam ? 2 : 1));
    // Each takes the nearest sample to an even walk, so that the steps do not all round up.
    const auto walk = [&](Index count, const auto& at, const auto& take) {
      double owed = least_turns / 2;
      Vector3 last = at(0);
      for (Index k = 0; k < count; ++k) {
        const Vector3 next = at(k);
        owed += turns_across(problem.model, next - std::exchange(last, next));
        const bool is_due = owed >= least_turns;
        if (is_due) owed = std::fmod(owed, least_turns);
        if (is_due || (patch.is_curve() && (k == 0 || k == count - 1))) take(k);
      }
    };
    const auto take_row = [&](Index row) {
      std::vector<Index> places;
      for (Index k = row * patch.columns; k < (row + 1) * patch.columns; ++k) {
        if (patch.places[k] >= 0) places.push_back(patch.places[k]);
      }
      if (places.empty()) return;
      const auto at = [&](Index k) { return samples.directions[places[k]]; };
      const auto take = [&](Index k) { sites.push_back({at(k), patch.limit}); };
      patch.is_curve() ? take(0) : walk(std::ssize(places), at, take);
    };
    const double middle = static_cast<double>(patch.columns - 1) / 2;
    walk(
        patch.rows, [&](Index row) { return patch.at(static_cast<double>(row), middle); },
        take_row);
  }
  return sites;
}

}  // namespace diatile::detail::antenna
