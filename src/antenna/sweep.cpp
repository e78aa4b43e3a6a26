#include "diatile/antenna/sweep.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/operation.hpp"

namespace diatile::antenna {

std::vector<SweepRow> sweep(Context& context, const Layout& layout, const AntennaOptions& antenna,
                            const SweepOptions& options) {
  const detail::Operation operation(context.backend());
  if (!options.frequencies_hz.empty() && !options.wavelengths.empty()) {
    detail::fail("sweep: give frequencies or wavelengths, but not both");
  }
  if (options.steering == Steering::delay && antenna.design) {
    detail::fail("sweep: true time delay has no design frequency or wavelength");
  }
  const bool is_by_frequency = !options.frequencies_hz.empty();
  const std::vector<double>& band = is_by_frequency ? options.frequencies_hz : options.wavelengths;
  std::vector<std::optional<Angles>> steers(options.steers.begin(), options.steers.end());
  if (steers.empty()) steers.push_back(antenna.steer);

  AntennaOptions one = antenna;
  if (!band.empty()) {
    one.frequency_hz = one.wavelength = std::nullopt;
    for (const double value : band) {
      if (value > 0 && std::isfinite(value)) continue;
      detail::fail("sweep: a {} is {}, but must be positive and finite",
                   is_by_frequency ? "frequency" : "wavelength", value);
    }
    // The middle of the band is the mean of its ends' frequencies, however they are given.
    const auto [low, high] = std::ranges::minmax(band);
    if (options.steering == Steering::phase && !one.design) {
      one.design = is_by_frequency || low == high ? (low + high) / 2 : 2 / (1 / low + 1 / high);
    }
  }

  std::vector<SweepRow> rows;
  for (std::size_t i = 0; i < std::max<std::size_t>(band.size(), 1); ++i) {
    if (!band.empty()) (is_by_frequency ? one.frequency_hz : one.wavelength) = band[i];
    for (const std::optional<Angles>& steer : steers) {
      detail::Operation::poll();
      one.steer = steer;
      const Antenna array(layout, one);
      rows.push_back({one.frequency_hz, array.wavelength(), one.design, array.steer(),
                      figures(context, array, options.figures), array.remarks()});
    }
  }
  return rows;
}

}  // namespace diatile::antenna
