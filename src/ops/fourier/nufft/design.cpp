#include "ops/fourier/nufft/design.hpp"

#include <algorithm>
#include <limits>

namespace diatile::detail::fourier {
namespace {

// Keys and a point's place are 32-bit numbers.
constexpr Index longest_axis = 1 << 27;
constexpr double most_bins = (1 << (32 - cell_bits)) - 1;
constexpr Index most_points = std::numeric_limits<std::int32_t>::max();

// Whole bins, and no factor above 5. It gives 0 for one that is too long.
int fft_length(double least) {
  static const std::vector<int> lengths = [] {
    std::vector<int> all;
    for (Index five = bin_side; five <= longest_axis; five *= 5) {
      for (Index three = five; three <= longest_axis; three *= 3) {
        for (Index two = three; two <= longest_axis; two *= 2) all.push_back(static_cast<int>(two));
      }
    }
    std::ranges::sort(all);
    return all;
  }();
  const auto found = std::ranges::lower_bound(lengths, std::max(least, 2.0 * bin_side), {},
                                              [](int length) { return 1.0 * length; });
  return found == lengths.end() ? 0 : *found;
}

// No window's cell is further from the middle.
double cells_reached(const Survey& survey, double scale, int width) {
  return std::ceil(survey.reach() * std::fabs(scale) + 0.5 * width);
}

Ruler ruler_for_points(int axis, const Survey& survey, Doubled scale, int length, int width) {
  const double reached = std::min<double>(cells_reached(survey, scale.high, width) + 1, length);
  const int half = std::min(round_up(static_cast<int>(reached), bin_side / 2), length / 2);
  return {axis, survey.centre(), scale, length, width, {length / 2 - half, 2 * half}};
}

// The rulers of the positions and of the directions along one axis. A length of 0 is a failure.
using Rulers = std::pair<Ruler, Ruler>;
const Rulers no_rulers{Ruler{0, 0, {}, 0, 1, {}}, {}};

Rulers rule_lattice(const Problem& problem, int axis, const Window& window) {
  const Survey& r = problem.positions.surveys[axis];
  const Survey& s = problem.directions.surveys[axis];
  const Index count = problem.directions.points.axes[axis].count;
  const int length = fft_length(window.oversampling * static_cast<double>(count + count % 2));
  const Doubled scale = product(s.step, length);
  // Further out, rounding could put an offset well past the range of the taps.
  if (length == 0 || r.reach() * std::fabs(scale.high) > 0x1p40) return no_rulers;
  Ruler positions = ruler_for_points(axis, r, scale, length, window.width);
  positions.other_centre = s.middle;
  const Span span{length / 2 - static_cast<int>(count / 2), static_cast<int>(count)};
  return {positions, Ruler{axis, 0, {}, length, 1, span, r.centre()}};
}

Rulers rule_list(const Problem& problem, int axis, const Window& first, const Window& second) {
  const Survey& r = problem.positions.surveys[axis];
  const Survey& s = problem.directions.surveys[axis];
  const double scale = std::max(2 * first.oversampling * s.reach(), 1e-150);
  const int length = fft_length(2 * second.oversampling * cells_reached(r, scale, first.width));
  if (length == 0) return no_rulers;
  Ruler positions = ruler_for_points(axis, r, {scale, 0}, length, first.width);
  positions.other_centre = s.centre();
  Ruler directions =
      ruler_for_points(axis, s, quotient({1.0 * length, 0}, scale), length, second.width);
  directions.other_centre = r.centre();
  directions.frequency = 1 / scale;
  return {positions, directions};
}

double bins_of(const Side& side) {
  return std::ceil(static_cast<double>(side.all_rows()) / bin_side) * side.columns.span.count /
         bin_side;
}

// The phase error from taking a grid as evenly spaced. It is infinite for a list.
double lattice_error(const Problem& problem) {
  if (!problem.directions.points.is_grid) return std::numeric_limits<double>::infinity();
  double phase = 0;
  for (int axis = 0; axis < problem.dims(); ++axis) {
    phase += problem.positions.surveys[axis].reach() * problem.directions.surveys[axis].unevenness;
  }
  return two_pi * phase;
}

class Designer {
 public:
  explicit Designer(const Problem& problem) : problem_(problem), dims_(problem.dims()) {}

  void try_lattice(int oversampling, double tolerance) {
    for (const double share : window_shares) {
      const Window* window = find_window(oversampling, share * tolerance / dims_);
      if (window == nullptr) return;
      if (add(*window, nullptr, tolerance - dims_ * window->error)) return;
    }
  }

  // Dividing by the first window's spectrum enlarges the error of the second.
  void try_list(int first_oversampling, int second_oversampling) {
    for (const double share : window_shares) {
      const double allowed = share * problem_.tolerance / dims_;
      const Window* first = find_window(first_oversampling, allowed / 2);
      if (first == nullptr) return;
      const double gain = over_axes(first->gain);
      const Window* second = find_window(second_oversampling, (allowed - first->error) / gain);
      if (second == nullptr) return;
      const double used = dims_ * (first->error + gain * second->error);
      if (add(*first, second, problem_.tolerance - used)) return;
    }
  }

  std::vector<Design> designs;
  bool met_too_large = false;

 private:
  // Of the tolerance. A wider window than is needed may leave room to round in f32.
  static constexpr std::array window_shares{0.9, 0.4};

  [[nodiscard]] double over_axes(double gain) const {
    return gain * (dims_ > 1 ? gain : 1) * (dims_ > 2 ? gain : 1);
  }

  // Says whether it went into f32. The factors bound what the tests' sweeps measure.
  bool add(const Window& first, const Window* second, double for_rounding) {
    const double first_noise = over_axes(first.noise_gain);
    const double second_noise = second == nullptr ? 1 : over_axes(second->noise_gain);
    const auto points = static_cast<double>(std::max(
        problem_.positions.points.count, second == nullptr ? 0 : problem_.directions.points.count));
    const double summing = (96 + points / 16384) * std::max({first_noise, second_noise, 1.0});
    const double transforming = 4 + (dims_ == 3 ? 16 : 12) * first_noise * second_noise;
    const double left = for_rounding - summing * roundoff_f64;
    if (left < transforming * roundoff_f64) return false;

    Design design{left >= transforming * roundoff_f32, {{}, &first}, {{}, second}, {}};
    for (int axis = 0; axis < dims_; ++axis) {
      const auto [positions, directions] = second == nullptr
                                               ? rule_lattice(problem_, axis, first)
                                               : rule_list(problem_, axis, first, *second);
      if (positions.length == 0) return met_too_large = true;
      constexpr std::array order{&Frame::columns, &Frame::rows, &Frame::layers};
      design.positions.*order[axis] = positions;
      design.directions.*order[dims_ - 1 - axis] = directions;
    }
    if (std::max(bins_of(design.positions), bins_of(design.directions)) > most_bins ||
        std::max(design.positions.all_rows(), design.directions.all_rows()) > most_points / 2) {
      return met_too_large = true;
    }
    design.cost = estimate(problem_, design);
    designs.push_back(design);
    return design.is_single || problem_.tolerance < 16 * roundoff_f32;
  }

  const Problem& problem_;
  int dims_;
};

}  // namespace

std::vector<Design> design_nufft(const Problem& problem, std::string& refusal) {
  constexpr int choices = oversamplings.size();
  Designer designer(problem);
  const bool can_sort = problem.positions.points.count <= most_points;
  if (const double left = problem.tolerance - lattice_error(problem); can_sort && left > 0) {
    for (int k = 0; k < choices; ++k) designer.try_lattice(k, left);
  }
  if (!can_sort || problem.directions.points.count > most_points) {
    designer.met_too_large = true;
  } else if (designer.designs.empty()) {
    for (int k = 0; k < choices * choices; ++k) designer.try_list(k / choices, k % choices);
  }
  if (designer.designs.empty()) {
    refusal = designer.met_too_large ? "its grid or its list of points would be too large to index"
                                     : "rounding in its FFTs would exceed the tolerance";
  }
  std::ranges::sort(designer.designs, {},
                    [&](const Design& design) { return problem.seconds(design.cost); });
  return std::move(designer.designs);
}

}  // namespace diatile::detail::fourier
