#include "diatile/antenna/sweep.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/hand_out.hpp"
#include "core/operation.hpp"
#include "core/together.hpp"

namespace diatile::antenna {
namespace {

// Any row can be computed on its own.
class SweepCases {
 public:
  SweepCases(const Layout& layout, const AntennaOptions& antenna, const SweepOptions& options)
      : layout_(layout),
        options_(options),
        is_by_frequency_(!options.frequencies_hz.empty()),
        band_(is_by_frequency_ ? options.frequencies_hz : options.wavelengths),
        steers_(options.steers.begin(), options.steers.end()),
        one_(antenna) {
    if (!options.frequencies_hz.empty() && !options.wavelengths.empty()) {
      detail::fail("sweep: give frequencies or wavelengths, but not both");
    }
    if (options.steering == Steering::delay && antenna.design) {
      detail::fail("sweep: true time delay has no design frequency or wavelength");
    }
    if (steers_.empty()) steers_.push_back(antenna.steer);
    if (band_.empty()) return;
    one_.frequency_hz = one_.wavelength = std::nullopt;
    for (const double value : band_) {
      if (value > 0 && std::isfinite(value)) continue;
      detail::fail("sweep: a {} is {}, but must be positive and finite",
                   is_by_frequency_ ? "frequency" : "wavelength", value);
    }
    // The middle of the band is the mean of its ends' frequencies, however they are given.
    const auto [low, high] = std::ranges::minmax(band_);
    if (options.steering == Steering::phase && !one_.design) {
      one_.design = is_by_frequency_ || low == high ? (low + high) / 2 : 2 / (1 / low + 1 / high);
    }
  }

  [[nodiscard]] Index count() const {
    return std::max<Index>(std::ssize(band_), 1) * std::ssize(steers_);
  }

  std::vector<SweepRow> rows(Context& context, Index first, Index end) {
    const detail::Operation operation(context.backend());
    std::vector<SweepRow> rows;
    for (Index row = first; row < end; ++row) {
      detail::Operation::poll();
      if (!band_.empty()) {
        (is_by_frequency_ ? one_.frequency_hz : one_.wavelength) = band_[row / steers_.size()];
      }
      one_.steer = steers_[row % steers_.size()];
      const Antenna array(layout_, one_);
      rows.push_back({one_.frequency_hz, array.wavelength(), one_.design, array.steer(),
                      figures(context, array, options_.figures), array.remarks()});
    }
    return rows;
  }

 private:
  const Layout& layout_;
  const SweepOptions& options_;
  bool is_by_frequency_;
  const std::vector<double>& band_;
  std::vector<std::optional<Angles>> steers_;
  AntennaOptions one_;
};

// The bindings stop the build if a field is added and not listed here.
template <class Visit>
void visit_row_fields(SweepRow& row, const Visit& visit) {
  auto& [frequency, wavelength, design, steer, all_figures, remarks] = row;
  auto& [elements, directivity, steered, method, peak, peak_db, widths, planes, sidelobe, gratings,
         efficiency, search, notes] = all_figures;
  visit(frequency, wavelength, design, steer, remarks, elements, directivity, steered, method, peak,
        peak_db, widths, planes, sidelobe, gratings, efficiency, search, notes);
}

}  // namespace

std::vector<SweepRow> sweep(Context& context, const Layout& layout, const AntennaOptions& antenna,
                            const SweepOptions& options) {
  SweepCases cases(layout, antenna, options);
  return cases.rows(context, 0, cases.count());
}

std::optional<std::vector<SweepRow>> sweep(Context& context, Team& team, const Layout& layout,
                                           const AntennaOptions& antenna,
                                           const SweepOptions& options) {
  std::optional<std::vector<SweepRow>> result;
  detail::together(&team, [&] {
    SweepCases cases(layout, antenna, options);
    std::vector<SweepRow> rows(team.rank() == 0 ? cases.count() : 0);
    const auto work = [&](Index first, Index end, detail::Parcel& parcel) {
      for (SweepRow& row : cases.rows(context, first, end)) {
        visit_row_fields(row, [&](const auto&... fields) { parcel.put(fields...); });
      }
    };
    const auto keep = [&](Index first, Index end, detail::Parcel& parcel) {
      for (Index row = first; row < end; ++row) {
        visit_row_fields(rows[row], [&](auto&... fields) { parcel.take(fields...); });
      }
    };
    if (detail::hand_out(team, {cases.count(), work, keep})) result = std::move(rows);
  });
  return result;
}

}  // namespace diatile::antenna
