#include "ops/permute/gpu/box.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "core/arithmetic.hpp"
#include "ops/permute/gpu/box_layout.hpp"
#include "ops/permute/gpu/box_shape.hpp"

namespace diatile::detail::gpu {
namespace {

// Aligning the lanes of a shorter run would leave too many of them idle.
constexpr int least_aligned_run_bytes = 128;

// A prefetch takes 256 bytes, and may waste as many at each end of a line.
constexpr int least_prefetched_line_bytes = 2048;

// A run that takes a team more turns wastes little of the last one.
constexpr int most_turns = 4;

class Planner {
 public:
  Planner(const Traffic& traffic, const BoxRules& rules) : traffic_(traffic), rules_(rules) {
    const int size = traffic.element_bytes;
    bool packed = size < 4;
    for (int array = 0; array < traffic.array_count; ++array) {
      chains_[array] = Chain(traffic, array);
      packed = packed && is_gapless(array);
    }
    steps_ = choose_steps(traffic, chains_, rules);
    plan_.element_bytes = size;
    plan_.load_bytes = packed ? 4 : size;
    plan_.store_bytes = packed ? packed_store_bytes(rules.mirrored) : size;
    plan_.side_count = traffic.array_count;

    cut_axes();
    for (int array = traffic.array_count - 1; array > 0; --array) add_margin(array);
    order_boxes();
    plan_.threads = choose_threads();
    for (int array = 0; array < traffic.array_count; ++array) list_runs(array);
    lay_out_box(plan_, traffic, chains_, steps_);
  }

  [[nodiscard]] const BoxPlan& plan() const { return plan_; }

 private:
  [[nodiscard]] Chain::Reach reach(int array) const {
    return chains_[array].reach(traffic_, steps_);
  }

  [[nodiscard]] bool is_gapless(int array) const {
    return traffic_.arrays[array].strides[chains_[array][0]] == traffic_.element_bytes;
  }

  [[nodiscard]] bool is_in_run(int array, int axis) const {
    for (int link = reach(array).whole; link >= 0; --link) {
      if (chains_[array][link] == axis) return true;
    }
    return false;
  }

  // Whether every run of the array starts at a multiple of `bytes`.
  [[nodiscard]] bool starts_align(int array, int bytes) const {
    const Traffic::Array& source = traffic_.arrays[array];
    auto bits = static_cast<Index>(reinterpret_cast<std::uintptr_t>(source.data));
    for (int axis = 0; axis < traffic_.rank; ++axis) {
      const int step = is_in_run(array, axis) ? steps_[axis] : 1;
      if (step < traffic_.extents[axis]) bits |= step * source.strides[axis];
    }
    return (bits & (bytes - 1)) == 0;
  }

  void cut_axes() {
    Box& box = plan_.box;
    const Traffic::Array& input = traffic_.arrays[0];
    box.rank = traffic_.rank;
    box.drift = reinterpret_cast<std::uintptr_t>(input.data) & 3U;
    for (int axis = 0; axis < box.rank; ++axis) {
      const Index extent = traffic_.extents[axis];
      const int step = steps_[axis];
      box.axes[axis] = {extent, static_cast<unsigned>(ceil_div(extent, step)),        step, step,
                        0,      static_cast<unsigned>(step * input.strides[axis] & 3)};
    }
  }

  // A sector that two blocks each write in part costs much more than one that both read. So the
  // box reads a little further, and each of its runs ends where a sector does.
  void add_margin(int array) {
    const Chain::Reach run = reach(array);
    Box::Axis& axis = plan_.box.axes[run.last];
    const int size = traffic_.element_bytes;
    if (rules_.in_place || axis.count == 1 || !is_gapless(array) || !starts_align(array, size) ||
        starts_align(array, sector_bytes)) {
      return;
    }
    const int margin = ceil_div(sector_bytes / size - 1, run.inner);
    if (4 * margin > axis.step) return;
    axis.span = std::max(axis.span, axis.step + margin);
    plan_.sides[array].cut_mask = sector_bytes - 1;
  }

  // Boxes that continue each other's runs should run together: first those of the output, unless
  // there are so many that the input's neighbours would be far apart.
  void order_boxes() {
    Box& box = plan_.box;
    box.order = axes_by_stride(traffic_, traffic_.array_count - 1);
    const auto bring_forward = [&](int axis) {
      auto* const place = std::ranges::find(box.order, axis);
      std::rotate(box.order.begin(), place, place + 1);
    };
    const int read = rules_.mirrored ? 1 : reach(0).last;
    const int written = rules_.mirrored ? 0 : reach(traffic_.array_count - 1).last;
    bring_forward(read);
    bring_forward(written);
    const unsigned along = box.axes[written].count;
    if (along > static_cast<unsigned>(rules_.nearby_boxes) && along > box.axes[read].count) {
      bring_forward(read);
    }
  }

  // Few large boxes fit a multiprocessor, and each then needs more threads to hide its latency.
  [[nodiscard]] int choose_threads() const {
    int bytes = traffic_.element_bytes;
    for (int axis = 0; axis < traffic_.rank; ++axis) bytes *= plan_.box.axes[axis].span;
    const bool is_wide =
        traffic_.array_count == 2 && traffic_.element_bytes >= (rules_.mirrored ? 8 : 16);
    // Packed elements are bound by instructions, some of which each warp repeats.
    if (plan_.load_bytes > traffic_.element_bytes && !rules_.mirrored && bytes <= 28 * kib) {
      return bytes > 22 * kib ? 256 : 128;
    }
    return bytes > 22 * kib || is_wide ? 512 : 256;
  }

  // Small teams save instructions, and large ones suit the memory.
  [[nodiscard]] int least_team_bytes(const Side& side) const {
    const int size = traffic_.element_bytes;
    // Runs with a margin start anywhere in the box, so two teams in a warp would share banks.
    if (size == 1 && side.cut_mask != 0 && side.length >= 256) return 128;
    if (size < 4 || rules_.has_small_teams) return 64;
    return size == 4 ? 128 : 512;
  }

  void list_runs(int array) {
    Side& side = plan_.sides[array];
    const Chain::Reach run = reach(array);
    const int size = traffic_.element_bytes;
    const int word = array == 0 ? plan_.load_bytes : plan_.store_bytes;
    const auto covered = [&](int axis) {
      return array == 0 ? plan_.box.axes[axis].span : steps_[axis];
    };
    side.data = traffic_.arrays[array].data;
    side.strides = traffic_.arrays[array].strides;
    side.runs = 1;
    side.is_plain = is_gapless(array) && starts_align(array, size);
    side.has_whole_words = starts_align(array, word);
    for (int axis = 0; axis < traffic_.rank; ++axis) {
      side.digits[axis] = SmallDivisor(is_in_run(array, axis) ? 1 : covered(axis));
      side.runs *= side.digits[axis].value;
    }
    side.last = run.last;
    side.inner = run.inner;
    side.length = run.inner * covered(run.last);
    side.step = side.strides[chains_[array][0]];

    const int bytes = side.length * size;
    if (array == 0) {
      side.prefetches = chains_[0].line_length(traffic_) * size >= least_prefetched_line_bytes;
      const int spill = word == size || side.has_whole_words ? 0 : word - size;
      return form_teams(side, ceil_div(bytes + spill, word), word, word);
    }
    const bool is_long = side.is_plain && bytes >= least_aligned_run_bytes;
    const int piece = is_long || side.cut_mask != 0 ? sector_bytes : word;
    side.end_lanes = side.cut_mask != 0 || side.has_whole_words ? 1 : word / size;
    const bool idles = piece > word && side.cut_mask == 0 && !starts_align(array, piece);
    side.lane_mask = idles ? piece - 1 : 0;
    form_teams(side, ceil_div(bytes + (idles ? piece - word : 0), word), word, piece);
  }

  // Picks the size of team that issues the fewest instructions for runs of `words`.
  void form_teams(Side& side, int words, int word_bytes, int piece_bytes) const {
    const int threads = plan_.threads;
    const int multiple = std::max(piece_bytes / word_bytes, 1);
    const int least = std::min({words, threads, least_team_bytes(side) / word_bytes});
    int fewest = std::numeric_limits<int>::max();
    const auto consider = [&](int wanted) {
      const int lanes = std::min(round_up(wanted, multiple), threads);
      // Starting a run costs about as much as moving three halves of a word.
      const int cost = ceil_div(side.runs, threads / lanes) * (3 + 2 * ceil_div(words, lanes));
      if (lanes < least || cost >= fewest) return;
      fewest = cost;
      side.team_lanes = SmallDivisor(lanes);
      side.teams = threads / lanes;
    };
    for (int lanes = threads; lanes > 0; lanes /= 2) consider(lanes);
    for (int turns = 1; turns <= most_turns; ++turns) consider(ceil_div(words, turns));
  }

  const Traffic& traffic_;
  const BoxRules& rules_;
  Chains chains_;
  Steps steps_{};
  BoxPlan plan_{};
};

}  // namespace

Index BoxPlan::boxes() const {
  Index count = 1;
  for (int axis = 0; axis < box.rank; ++axis) {
    count *= ceil_div(box.axes[axis].extent, box.axes[axis].step);
  }
  return count;
}

int BoxPlan::shared_bytes() const {
  int runs = 0;
  for (int array = 0; array < side_count; ++array) runs += sides[array].runs;
  return box.bytes + runs * static_cast<int>(sizeof(Run));
}

BoxPlan plan_boxes(const Traffic& traffic, BoxRules rules) {
  // A small array is done when its slowest block is, so it gets many small boxes.
  Index bytes = traffic.element_bytes;
  for (int axis = 0; axis < traffic.rank; ++axis) bytes *= traffic.extents[axis];
  rules.most_box = static_cast<int>(std::clamp<Index>(bytes / 128, kib, rules.most_box));
  for (;; rules.most_box /= 2) {
    const BoxPlan plan = Planner(traffic, rules).plan();
    // A Run holds its place in 16 bits.
    const bool fits = plan.shared_bytes() * (rules.mirrored ? 2 : 1) <= rules.shared_limit &&
                      plan.box.bytes < 64 * kib;
    if (fits) return plan;
  }
}

std::string to_string(const BoxPlan& plan) {
  std::string text = fmt::format("{} boxes of", plan.boxes());
  for (int axis = 0; axis < plan.box.rank; ++axis) {
    const Box::Axis& cut = plan.box.axes[axis];
    text += fmt::format("{}{}", axis == 0 ? " " : "×", cut.step);
    if (cut.span > cut.step) text += fmt::format("+{}", cut.span - cut.step);
  }
  for (int array = 0; array < plan.side_count; ++array) {
    const Side& side = plan.sides[array];
    text += fmt::format(", {} {} runs of {} bytes", array == 0 ? "reading" : "writing", side.runs,
                        side.length * plan.element_bytes);
  }
  return text + fmt::format(", {} shared bytes", plan.shared_bytes());
}

}  // namespace diatile::detail::gpu
