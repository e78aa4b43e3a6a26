#include "antenna/summits.hpp"

#include <algorithm>

namespace diatile::detail::antenna {
namespace {

// Whether a sample beats those next to its azimuth on another ring. An unknown one loses, and of
// equal ones the first wins.
bool beats_ring(double level, double azimuth, const Ring& ring, std::span<const double> levels,
                bool wins_ties) {
  const auto nearest = static_cast<Index>(std::lround((azimuth - ring.first) / ring.step));
  for (Index j = nearest - 1; j <= nearest + 1; ++j) {
    const Index place = ring.is_closed ? (j + ring.count) % ring.count : j;
    if (place < 0 || place >= ring.count) continue;
    if (wins_ties ? levels[place] > level : levels[place] >= level) return false;
  }
  return true;
}

class SummitList {
 public:
  SummitList(Field& field, const Region& region, double tolerance)
      : block_(field), region_(region), tolerance_(tolerance) {}

  void add(const Sheet& sheet) {
    const Index count = std::ssize(sheet.rings);
    for (Index first = 0, end = 0; first < count; first = end) {
      for (Index size = 0; end < count && size < block_directions; ++end) {
        size += sheet.rings[end].count;
      }
      // A ring on either side is there only as a neighbour.
      const Index low = std::max<Index>(first - 1, 0);
      add(sheet, std::span(sheet.rings).subspan(low, std::min(end + 1, count) - low), first - low,
          end - low);
    }
  }

  std::vector<Spot> spots;

 private:
  void add(const Sheet& sheet, std::span<const Ring> rings, Index own_first, Index own_end) {
    block_.evaluate(sheet.poles, rings, tolerance_);
    std::vector<std::vector<Summit>> found(block_.runs());
    block_.for_each_run([&](Index run, Index first, Index end) {
      for (Index i = std::max(first, own_first); i < std::min(end, own_end); ++i) {
        find_summits(block_.by_ring(), rings, i, floor_, found[run]);
      }
      std::erase_if(found[run], [&](const Summit& summit) {
        return !contains(region_, block_.direction(summit.ring, summit.place));
      });
    });
    for (const std::vector<Summit>& run : found) {
      for (const auto [ring, place, level] : run) {
        spots.push_back(sheet.spot(block_.direction(ring, place), level));
      }
    }
    constexpr Index kept = Index{1} << 19;
    if (std::ssize(spots) <= 2 * kept) return;
    std::ranges::nth_element(spots, spots.begin() + kept, std::greater(), &Spot::level);
    floor_ = spots[kept].level;
    spots.resize(kept);
  }

  RingLevels block_;
  const Region& region_;
  double tolerance_;
  double floor_ = least_level;
};

}  // namespace

void find_summits(const LevelsByRing& block, std::span<const Ring> rings, Index i, double floor,
                  std::vector<Summit>& found) {
  const Ring& ring = rings[i];
  const std::span<const double> levels = block.on(i);
  for (Index j = 0; j < ring.count; ++j) {
    const double level = levels[j];
    const double before = j > 0 ? levels[j - 1] : 0;
    const double after = j + 1 < ring.count ? levels[j + 1] : 0;
    if (std::isnan(level) || level <= floor || before >= level || after > level) continue;
    if (ring.is_closed &&
        (j == 0 ? levels.back() > level : j + 1 == ring.count && levels[0] >= level)) {
      continue;
    }
    if (i > 0 && !beats_ring(level, ring.azimuth(j), rings[i - 1], block.on(i - 1), false)) {
      continue;
    }
    if (i + 1 == std::ssize(rings) ||
        beats_ring(level, ring.azimuth(j), rings[i + 1], block.on(i + 1), true)) {
      found.push_back({i, j, level});
    }
  }
}

std::vector<Spot> summits(Field& field, const std::vector<Sheet>& sheets, const Region& region,
                          double tolerance) {
  SummitList list(field, region, tolerance);
  for (const Sheet& sheet : sheets) list.add(sheet);
  return std::move(list.spots);
}

}  // namespace diatile::detail::antenna
