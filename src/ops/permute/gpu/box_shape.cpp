#include "ops/permute/gpu/box_shape.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <tuple>
#include <utility>

#include "core/arithmetic.hpp"

namespace diatile::detail::gpu {
namespace {

// A block lists every run, and a run's elements and its margin must stay within a SmallDivisor's
// limit.
constexpr int most_runs = 512;
constexpr int most_run_elements = SmallDivisor::limit / 2 + SmallDivisor::limit / 8;

// Steps are kept to whole bursts of the GPU's memory.
constexpr int burst_bytes = 64;

class Grower {
 public:
  Grower(const Traffic& traffic, const Chains& chains, const BoxRules& rules)
      : traffic_(traffic), chains_(chains), rules_(rules) {
    steps_.fill(1);
  }

  void deepen() {
    while (steps_[rules_.deep_axis] < rules_.least_depth && grow(rules_.deep_axis)) {
    }
  }

  void lengthen_runs() {
    std::array<bool, Traffic::max_arrays> stuck{};
    for (;;) {
      int neediest = -1;
      int least = std::numeric_limits<int>::max();
      for (int array = traffic_.array_count - 1; array >= 0; --array) {
        const int bytes = run_length(array, steps_) * traffic_.element_bytes;
        const int score = array == 0 && rules_.favours_input ? bytes - 1 : bytes;
        if (stuck[array] || (is_large() && bytes >= rules_.least_run)) continue;
        if (score < least) std::tie(least, neediest) = std::pair(score, array);
      }
      if (neediest < 0) return;
      stuck[neediest] = !grow(chains_[neediest].reach(traffic_, steps_).last);
    }
  }

  // Where runs cannot be longer, a box takes more of them.
  void add_runs() {
    const auto axes = axes_by_stride(traffic_, traffic_.array_count - 1);
    for (int i = 0; i < traffic_.rank; ++i) {
      while (!is_large() && grow(axes[i])) {
      }
    }
  }

  // So that the last box along an axis is not nearly empty.
  void even_out() {
    for (int axis = 0; axis < traffic_.rank; ++axis) {
      if (steps_[axis] == traffic_.extents[axis]) continue;
      int multiple = 1;
      for (int array = 0; array < traffic_.array_count; ++array) {
        const Chain::Reach reach = chains_[array].reach(traffic_, steps_);
        if (reach.last != axis) continue;
        const int bytes = reach.inner * traffic_.element_bytes;
        multiple = std::max(multiple, burst_bytes / std::gcd(burst_bytes, bytes));
      }
      steps_ = with_step(
          axis, even_piece(traffic_.extents[axis], steps_[axis], std::gcd(multiple, steps_[axis])));
    }
  }

  [[nodiscard]] const Steps& steps() const { return steps_; }

 private:
  [[nodiscard]] static int volume(const Steps& steps) {
    return std::accumulate(steps.begin(), steps.end(), 1, std::multiplies{});
  }

  [[nodiscard]] int run_length(int array, const Steps& steps) const {
    const Chain::Reach reach = chains_[array].reach(traffic_, steps);
    return reach.inner * steps[reach.last];
  }

  [[nodiscard]] bool is_large() const {
    return volume(steps_) * traffic_.element_bytes >= rules_.least_box;
  }

  [[nodiscard]] bool fits(const Steps& steps) const {
    const int elements = volume(steps);
    const int copies = rules_.mirrored ? 2 : 1;
    if (elements * traffic_.element_bytes * copies > rules_.most_box) return false;
    for (int array = 0; array < traffic_.array_count; ++array) {
      const int length = run_length(array, steps);
      if (length > most_run_elements || elements / length > most_runs) return false;
    }
    return true;
  }

  [[nodiscard]] bool is_paired(int axis) const { return rules_.mirrored && axis < 2; }

  [[nodiscard]] Steps with_step(int axis, Index step) const {
    Steps steps = steps_;
    steps[axis] = static_cast<int>(step);
    if (is_paired(axis)) steps[1 - axis] = steps[axis];
    return steps;
  }

  // Doubles a step, or takes the whole axis if that is not much more. A pair may grow by half.
  bool grow(int axis) {
    const Index extent = traffic_.extents[axis];
    const Index step = steps_[axis];
    for (const Index longer : {extent, 2 * step, is_paired(axis) ? step + step / 2 : step}) {
      if (longer == step || longer > std::min(extent, 3 * step)) continue;
      const Steps trial = with_step(axis, longer);
      if (!fits(trial)) continue;
      steps_ = trial;
      return true;
    }
    return false;
  }

  const Traffic& traffic_;
  const Chains& chains_;
  const BoxRules& rules_;
  Steps steps_{};
};

}  // namespace

std::array<int, max_axes> axes_by_stride(const Traffic& traffic, int array) {
  // An axis that does not move through the array comes last.
  const auto key = [&](int axis) {
    const Index stride = std::abs(traffic.arrays[array].strides[axis]);
    return std::tuple(stride == 0 || traffic.extents[axis] == 1, stride, axis);
  };
  std::array<int, max_axes> axes{};
  std::iota(axes.begin(), axes.end(), 0);
  for (int sorted = 1; sorted < traffic.rank; ++sorted) {
    for (int i = sorted; i > 0 && key(axes[i]) < key(axes[i - 1]); --i) {
      std::swap(axes[i], axes[i - 1]);
    }
  }
  return axes;
}

Chain::Chain(const Traffic& traffic, int array) : axes_(axes_by_stride(traffic, array)), size_(1) {
  const auto& strides = traffic.arrays[array].strides;
  const int most = array == 0 ? traffic.rank : std::min(traffic.rank, Side::max_carries + 1);
  for (; size_ < most; ++size_) {
    const int inner = axes_[size_ - 1];
    if (strides[axes_[size_]] != strides[inner] * traffic.extents[inner]) break;
  }
}

Chain::Reach Chain::reach(const Traffic& traffic, const Steps& steps) const {
  Reach reach{0, axes_[0], 1};
  while (reach.whole + 1 < size_ && steps[reach.last] == traffic.extents[reach.last]) {
    reach.inner *= steps[reach.last];
    reach.last = axes_[++reach.whole];
  }
  return reach;
}

Index Chain::line_length(const Traffic& traffic) const {
  Index length = 1;
  for (int link = 0; link < size_; ++link) length *= traffic.extents[axes_[link]];
  return length;
}

Steps choose_steps(const Traffic& traffic, const Chains& chains, const BoxRules& rules) {
  Grower grower(traffic, chains, rules);
  grower.deepen();
  grower.lengthen_runs();
  grower.add_runs();
  grower.even_out();
  return grower.steps();
}

}  // namespace diatile::detail::gpu
