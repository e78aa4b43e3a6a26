// The direct method: every term, in the cheapest arithmetic that keeps the tolerance.
#include <fmt/core.h>

#include <algorithm>

#include "core/operation.hpp"
#include "diatile/detail/summation.hpp"
#include "ops/fourier/method.hpp"

namespace diatile::detail::fourier {
namespace {

Tier cheapest_tier(const Problem& problem) {
  const double left =
      problem.tolerance - two_pi * problem.dims() * roundoff_f64 * problem.most_turns();
  // Each bound covers a tier's sine, cosine and running sums on either back end. A GPU's rough
  // phases are fixed-point numbers.
  if (left >= 2.9e-5 && problem.most_turns() < 0x1p27) return Tier::rough;
  if (left >= 1.8e-7) return Tier::medium;
  return left >= 9e-14 ? Tier::full : Tier::exact;
}

class Direct final : public Method {
 public:
  explicit Direct(const Problem& problem) : problem_(problem), tier_(cheapest_tier(problem)) {}

  [[nodiscard]] FourierMethod kind() const override { return FourierMethod::direct; }

  [[nodiscard]] Cost cost() const override {
    const Rates& rates = problem_.rates;
    auto terms = static_cast<double>(problem_.positions.points.count);
    auto outputs = static_cast<double>(problem_.directions.points.count);
    if (problem_.way == Way::to_positions) std::swap(terms, outputs);
    const double shared = static_cast<double>(std::clamp<Index>(problem_.vectors, 1, group));
    const double term =
        rates.term[static_cast<int>(tier_)] + (shared > 1 ? (group - 1) * rates.further_term : 0);
    const double start = rates.direct_start + (is_single() ? rates.step : 0) +
                         (terms > summation::run_length ? rates.slabs_start : 0);
    const double tasks = std::ceil(outputs / summation::cpu_block_points) *
                         std::ceil(terms / summation::cpu_block_terms);
    const double work = terms * outputs * term / shared + (terms + outputs) * rates.direct_output;
    return {0, start / shared + rates.in_tasks(work, tasks)};
  }

  [[nodiscard]] std::string describe() const override {
    return fmt::format("{} phases and {} terms", tier_ == Tier::exact ? "exact" : "f64",
                       is_single() ? "f32" : "f64");
  }

  void lay_out(Arena& arena) override {
    if (is_single()) gain_.exponent = arena.take<int>(group);
  }

  void run(Context& context, Way way, const ConstView& in, const View& out) override {
    const Kernels& kernels = kernels_of(context);
    Waves waves{problem_.positions.points, problem_.directions.points, {}, {}, gain_};
    if (way == Way::to_positions) std::swap(waves.from, waves.to);
    for (Index first = 0; first < in.extent(0); first += group) {
      Operation::poll();
      const Index end = std::min(first + group, in.extent(0));
      waves.in = Fields::of(in.sliced(0, first, end));
      waves.out = Fields::of(out.sliced(0, first, end));
      if (is_single()) kernels.find_gain(context, waves.in, waves.from.count, gain_);
      kernels.sum_waves(context, waves, tier_);
    }
  }

 private:
  static constexpr int group = Waves::most_vectors;

  [[nodiscard]] bool is_single() const { return tier_ == Tier::rough && problem_.rates.is_gpu; }

  Problem problem_;
  Tier tier_;
  Gain gain_;
};

}  // namespace

std::unique_ptr<Method> make_direct(const Problem& problem) {
  return std::make_unique<Direct>(problem);
}

}  // namespace diatile::detail::fourier
