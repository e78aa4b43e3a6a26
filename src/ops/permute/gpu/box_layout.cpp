// Each of the input's runs is a row in shared memory. No one padding suits every shape, so a few
// warps' reads are played through, and the padding and skew with the fewest bank conflicts win.
#include "ops/permute/gpu/box_layout.hpp"

#include <algorithm>
#include <limits>
#include <span>

#include "core/arithmetic.hpp"

namespace diatile::detail::gpu {
namespace {

constexpr int warp_lanes = 32;
constexpr int bank_row_bytes = 128;
constexpr int no_skew = 30;
constexpr int least_skew_shift = 7;
constexpr int most_skew_shift = 11;
constexpr int most_padding = 7;  // In words of a load.

// With fewer boxes, the search takes longer than the conflicts.
constexpr Index least_boxes_for_search = 256;

constexpr int sampled_warps = 3;
using Offsets = std::array<std::array<int, warp_lanes>, sampled_warps>;

class Layout {
 public:
  Layout(BoxPlan& plan, const Traffic& traffic, const Chains& chains, const Steps& steps)
      : plan_(plan), traffic_(traffic), chains_(chains), steps_(steps) {}

  // Returns the bytes before the skew.
  int set_strides(int padding) {
    Box& box = plan_.box;
    const int whole = chains_[0].reach(traffic_, steps_).whole;
    int bytes = plan_.element_bytes;
    unsigned in_run = 0;
    for (int link = 0; link <= whole; ++link) {
      Box::Axis& axis = box.axes[chains_[0][link]];
      axis.shared = bytes;
      bytes *= axis.span;
      in_run |= 1U << chains_[0][link];
    }
    // Packed rows are loaded as whole words, which two rows must not share.
    const bool packed = plan_.load_bytes > plan_.element_bytes;
    if (packed && !plan_.sides[0].has_whole_words) bytes += 4 - plan_.element_bytes;
    bytes += padding * plan_.load_bytes;
    const auto in_output_order = axes_by_stride(traffic_, traffic_.array_count - 1);
    for (const int axis : std::span(in_output_order).first(box.rank)) {
      if ((in_run >> axis & 1U) != 0) continue;
      if (packed) bytes += static_cast<int>((traffic_.arrays[0].strides[axis] - bytes) & 3);
      box.axes[axis].shared = bytes;
      bytes *= box.axes[axis].span;
    }
    for (int array = 1; array < plan_.side_count; ++array) set_carries(array);
    return packed ? bytes + 4 : bytes;
  }

  // What a few warps read for their first elements of the last output.
  [[nodiscard]] Offsets sample() const {
    const Side& side = plan_.sides[plan_.side_count - 1];
    const int per_lane = plan_.store_bytes / plan_.element_bytes;
    const int team_lanes = side.team_lanes.value;
    const int turns = ceil_div(side.length, team_lanes * per_lane);
    Offsets offsets{};
    for (int warp = 0; warp < sampled_warps; ++warp) {
      int run = -1;
      int start = 0;
      for (int lane = 0; lane < warp_lanes; ++lane) {
        const int thread = warp * warp_lanes + lane;
        const int team = side.team_lanes.quotient(thread);
        if (team != run) start = start_of(side, run = team);
        const int word = thread - team * team_lanes + warp * turns / sampled_warps * team_lanes;
        offsets[warp][lane] = start + side.offset_of(std::min(word * per_lane, side.length - 1));
      }
    }
    return offsets;
  }

  // How many more passes than the least those reads take, with `padding` times `slope` added.
  [[nodiscard]] int conflicts(const Offsets& base, const Offsets& slope, int padding) const {
    const int bank_bytes = std::max(plan_.element_bytes, 4);
    const int banks = bank_row_bytes / bank_bytes;  // Also the lanes that are served together.
    const int bank_shift = std::countr_zero(static_cast<unsigned>(bank_bytes));
    int extra = 0;
    for (int warp = 0; warp < sampled_warps; ++warp) {
      std::array<int, warp_lanes> uses{};
      std::array<int, warp_lanes> latest{};
      for (int lane = 0; lane < banks; ++lane) {
        const int offset = base[warp][lane] + padding * slope[warp][lane];
        const int word = plan_.box.skewed(offset, plan_.load_bytes) >> bank_shift;
        const int bank = word & (banks - 1);
        uses[bank] += static_cast<int>(uses[bank] == 0 || latest[bank] != word);
        latest[bank] = word;
      }
      extra += std::ranges::max(uses) - 1;
    }
    return extra;
  }

  // See Side. It depends on the strides and the skew.
  [[nodiscard]] int even_word_step(int array) const {
    const Box& box = plan_.box;
    const Side& side = plan_.sides[array];
    const int per_word = plan_.store_bytes / plan_.element_bytes;
    const int step = array == 0 ? plan_.load_bytes : per_word * side.shared_step;
    if (array > 0 && side.carry_count > 0) return 0;
    if (box.skew_shift == no_skew) return step;
    // With a skew, an input's run must lie within one period, and an output's word must span one.
    const int period = 1 << box.skew_shift;
    const int unit = array == 0 ? side.length * plan_.element_bytes : step;
    if (!side.has_whole_words || !plan_.sides[0].has_whole_words) return 0;
    if (array == 0 ? period % unit != 0 : period != unit) return 0;
    const int along = chains_[array][0];
    for (int axis = 0; axis < box.rank; ++axis) {
      const int stride = box.axes[axis].shared;
      const bool is_within =
          array == 0 ? stride < unit : axis == along || stride < side.shared_step;
      if (!is_within && box.axes[axis].span > 1 && stride % unit != 0) return 0;
    }
    return array == 0 ? step : step + plan_.load_bytes;
  }

 private:
  void set_carries(int array) {
    Side& side = plan_.sides[array];
    const Chain& chain = chains_[array];
    const auto& axes = plan_.box.axes;
    side.shared_step = axes[chain[0]].shared;
    side.carry_count = 0;
    side.carries = {};
    int period = 1;
    for (int link = 0; chain[link] != side.last; ++link) {
      const Box::Axis& inner = axes[chain[link]];
      period *= inner.span;
      const int bytes = axes[chain[link + 1]].shared - inner.span * inner.shared;
      if (bytes != 0) side.carries[side.carry_count++] = {SmallDivisor(period), bytes};
    }
  }

  [[nodiscard]] int start_of(const Side& side, int run) const {
    int offset = 0;
    for (int i = 0; i < plan_.box.rank; ++i) {
      const int axis = plan_.box.order[i];
      const int rest = side.digits[axis].quotient(run);
      offset += (run - rest * side.digits[axis].value) * plan_.box.axes[axis].shared;
      run = rest;
    }
    return offset;
  }

  BoxPlan& plan_;
  const Traffic& traffic_;
  const Chains& chains_;
  const Steps& steps_;
};

// Sets the skew, and returns the padding.
int search(Layout& layout, Box& box) {
  const int padded_bytes = layout.set_strides(1);
  Offsets slope = layout.sample();
  const int plain_bytes = layout.set_strides(0);
  const Offsets base = layout.sample();
  for (int warp = 0; warp < sampled_warps; ++warp) {
    for (int lane = 0; lane < warp_lanes; ++lane) slope[warp][lane] -= base[warp][lane];
  }
  // Padding changes nothing in a single row, and may not add much to short ones.
  const int paddings =
      slope == Offsets{}
          ? 0
          : std::clamp(plain_bytes / 6 / (padded_bytes - plain_bytes), 1, most_padding);

  int fewest = std::numeric_limits<int>::max();
  int best_padding = 0;
  int best_shift = no_skew;
  const auto consider = [&](int padding, int shift) {
    if (fewest == 0) return;
    box.skew_shift = shift;
    const int conflicts = layout.conflicts(base, slope, padding);
    if (conflicts >= fewest) return;
    fewest = conflicts;
    best_padding = padding;
    best_shift = shift;
  };
  // Padding alone, and then a skew alone, are likeliest to leave the words evenly spaced.
  for (int padding = 0; padding <= paddings; ++padding) consider(padding, no_skew);
  for (int padding = 0; padding <= paddings; ++padding) {
    for (int shift = most_skew_shift; shift >= least_skew_shift; --shift) consider(padding, shift);
  }
  box.skew_shift = best_shift;
  return best_padding;
}

}  // namespace

void lay_out_box(BoxPlan& plan, const Traffic& traffic, const Chains& chains, const Steps& steps) {
  Layout layout(plan, traffic, chains, steps);
  Box& box = plan.box;
  const bool searches = plan.boxes() >= least_boxes_for_search;
  box.skew_shift = least_skew_shift;
  const int bytes = layout.set_strides(searches ? search(layout, box) : 0);
  box.bytes = round_up(box.skewed(bytes, plan.load_bytes), 16);
  for (int array = 0; array < plan.side_count; ++array) {
    plan.sides[array].even_word_step = layout.even_word_step(array);
  }
}

}  // namespace diatile::detail::gpu
