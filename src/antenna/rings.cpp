#include "antenna/rings.hpp"

#include <algorithm>

#include "cpu/threads.hpp"

namespace diatile::detail::antenna {

void RingLevels::evaluate(const Poles& poles, std::span<const Ring> rings, double tolerance) {
  starts_.assign(1, 0);
  run_starts_.assign(1, 0);
  for (const Ring& ring : rings) {
    starts_.push_back(starts_.back() + ring.count);
    if (starts_.back() - starts_[run_starts_.back()] >= 8192 || &ring == &rings.back()) {
      run_starts_.push_back(std::ssize(starts_) - 1);
    }
  }
  directions_ = direction_memory_.take(starts_.back());
  levels_ = level_memory_.take(starts_.back());

  for_each_range(field_.context(), starts_.back(), [&](Index n, Index end) {
    for (Index i = std::ranges::upper_bound(starts_, n) - starts_.begin() - 1; n < end; ++i) {
      const Ring& ring = rings[i];
      const Vector3 middle = std::cos(ring.polar) * poles.axis;
      const double radius = std::sin(ring.polar);
      const Wide step{std::cos(ring.step), std::sin(ring.step)};
      Wide turn{};
      // A product is quicker than a sine, and a few of them round no worse.
      for (Index since = 0; n < std::min(end, starts_[i + 1]); ++n, ++since) {
        const double azimuth = ring.azimuth(n - starts_[i]);
        turn = since % 8 == 0 ? Wide{std::cos(azimuth), std::sin(azimuth)} * radius : turn * step;
        directions_[n] = middle + turn.re * poles.start + turn.im * poles.side;
      }
    }
  });
  field_.levels(directions_, tolerance, levels_);
}

void RingLevels::for_each_run(const std::function<void(Index, Index, Index)>& body) const {
  cpu::parallel_for(field_.context().threads(), runs(), [&](Index task, int /*worker*/) {
    body(task, run_starts_[task], run_starts_[task + 1]);
  });
}

}  // namespace diatile::detail::antenna
