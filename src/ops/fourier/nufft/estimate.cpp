// How long a design of the non-uniform FFT takes.
#include <algorithm>

#include "ops/fourier/nufft/design.hpp"

namespace diatile::detail::fourier {
namespace {

class Estimate {
 public:
  Estimate(const Problem& problem, const Design& design)
      : rates_(problem.rates), precision_(design.is_single ? 0 : 1) {
    const bool is_back = problem.way == Way::to_positions;
    const Side& positions = design.positions;
    const Side& directions = design.directions;
    const bool has_lattice = directions.window == nullptr;
    start_ += rates_.step * ((design.is_single ? 1 : 0) + (has_lattice ? 0 : 1));

    add_points(positions, problem.positions.points.count, !is_back);
    if (!has_lattice) add_points(directions, problem.directions.points.count, is_back);
    work_ += bytes(2 * cells_of(has_lattice ? directions : positions));
    add_fft(positions.all_rows(), positions.columns, 0);
    if (problem.dims() > 1) add_fft(directions.all_rows(), directions.columns, 1);
    if (problem.dims() > 2) {
      start_ += 3 * rates_.step;
      add_fft(middle_rows(design), positions.rows, 1);
    }
  }

  /// A GPU does some of its work while the rest is being launched.
  [[nodiscard]] Cost cost() const {
    return {once_, rates_.is_gpu ? start_ / 2 + std::hypot(start_ / 2, work_) : start_ + work_};
  }

 private:
  static double cells_of(const Side& side) {
    return static_cast<double>(side.all_rows()) * side.columns.span.count;
  }
  [[nodiscard]] double bytes(double cells) const {
    return cells * (precision_ == 0 ? c64 : c128).size * rates_.byte;
  }

  void add_fft(Index row_count, const Ruler& along, int transpositions) {
    const auto rows = static_cast<double>(row_count);
    const double length = along.length;
    const double row = length * std::log2(length) * rates_.butterfly[precision_] +
                       bytes(length + (2 * transpositions - 1) * along.span.count);
    const double tasks = rows * length / 16384;
    const bool is_shared = row_count == 1 && length >= long_line;
    work_ += rates_.in_tasks(rows * row, is_shared ? tasks : std::min(rows, tasks));
  }

  void add_points(const Side& side, Index points, bool is_source) {
    const auto count = static_cast<double>(points);
    const double ranked = std::min(count / few_points, 1.0);
    once_ += rates_.sort_start + ranked * ranked * rates_.long_sort_start +
             rates_.in_pass(count, rates_.sort_point);

    const double depths = side.layers.width;
    const double tap = is_source ? rates_.spread_tap : rates_.interpolation_tap[precision_];
    start_ +=
        side.columns.width * rates_.window_cell + (depths - 1) * rates_.step * (is_source ? 2 : 1);
    work_ += depths * rates_.in_pass(count, rates_.gridding_point +
                                                side.rows.width * side.columns.width * tap);
    if (!is_source) return;
    const auto filled = [](const Ruler& ruler, double cells) {
      return std::max((ruler.span.count - ruler.width - 0.5 * bin_side) / cells, 1.0);
    };
    const double crowd = count / (filled(side.layers, 1) * filled(side.rows, bin_side) *
                                  filled(side.columns, bin_side));
    work_ += depths * (bytes(2 * cells_of(side)) +
                       std::min(crowd, 2.0 * chunk_points) * rates_.crowded_point);
  }

  const Rates& rates_;
  int precision_;
  double once_ = rates_.step;
  double start_ = rates_.nufft_start;
  double work_ = 0;
};

}  // namespace

Cost estimate(const Problem& problem, const Design& design) {
  return Estimate(problem, design).cost();
}

}  // namespace diatile::detail::fourier
