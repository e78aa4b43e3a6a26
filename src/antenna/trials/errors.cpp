#include "antenna/trials/errors.hpp"

#include <algorithm>

namespace diatile::detail::antenna {
namespace {

// Strictly between 0 and 1.
double fraction_of(std::uint32_t word) { return (word + 0.5) * 0x1p-32; }

// Two, by Box and Muller's method. The standard's distributions differ between libraries.
Wide normal_pair(std::uint32_t first, std::uint32_t second) {
  return fourier::phasor(fraction_of(second)) * std::sqrt(-2 * std::log(fraction_of(first)));
}

// The few elements that lie further out hardly make the pattern finer.
Aperture widened(Aperture aperture, const Vector3& deviations) {
  const Vector3 spread = 6 * deviations;
  for (int k = 0; k < 3; ++k) {
    const auto [x, y, z] = aperture.axes[k];
    aperture.widths[k] += length({spread[0] * x, spread[1] * y, spread[2] * z});
    aperture.girths[k] += std::ranges::max(spread);
  }
  aperture.diameter += std::ranges::max(spread);
  return aperture;
}

}  // namespace

Words philox(Words counter, std::uint64_t key) {
  const auto high = [](std::uint64_t x) { return static_cast<std::uint32_t>(x >> 32U); };
  const auto low = [](std::uint64_t x) { return static_cast<std::uint32_t>(x); };
  for (std::uint32_t round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * counter[0];
    const std::uint64_t second = std::uint64_t{0xCD9E8D57} * counter[2];
    counter = {high(second) ^ counter[1] ^ (low(key) + round * 0x9E3779B9), low(second),
               high(first) ^ counter[3] ^ (high(key) + round * 0xBB67AE85), low(first)};
  }
  return counter;
}

// Each kind of error has its own words, so that adding one leaves the others as they were.
ElementError error_of(const TrialOptions& options, Index trial, Index element) {
  const auto words = [&](std::uint32_t stream) {
    const auto place = static_cast<std::uint64_t>(element);
    return philox({static_cast<std::uint32_t>(place), static_cast<std::uint32_t>(place >> 32U),
                   static_cast<std::uint32_t>(trial), stream},
                  options.seed);
  };
  ElementError error{};
  if (const Words feed = words(0); fraction_of(feed[2]) >= options.failures) {
    const auto [amplitude, phase] = normal_pair(feed[0], feed[1]);
    error.factor =
        std::polar(std::exp(std::numbers::ln10 / 20 * options.amplitude_error_db * amplitude),
                   options.phase_error_deg * degree * phase);
  }
  if (const Vector3& size = options.position_error; size != Vector3{}) {
    const Words place = words(1);
    const auto [x, y] = normal_pair(place[0], place[1]);
    error.shift = {size[0] * x, size[1] * y, size[2] * normal_pair(place[2], place[3]).re};
  }
  return error;
}

TrialModel::TrialModel(const Model& nominal, const TrialOptions& options)
    : nominal_(nominal), options_(options) {
  model_.radiator = nominal.radiator;
  model_.aperture = widened(nominal.aperture, 1 / nominal.wavelength * options.position_error);
  model_.offsets = nominal.offsets;
  model_.shares = nominal.shares;
  model_.groups = nominal.groups;
}

void TrialModel::draw(Index trial) {
  failed_ = 0;
  double total = 0;
  for (std::size_t m = 0; m < model_.shares.size(); ++m) {
    const auto [factor, shift] = error_of(options_, trial, static_cast<Index>(nominal_.members[m]));
    failed_ += factor == 0.0 ? 1 : 0;
    model_.offsets[m] = nominal_.offsets[m] + 1 / nominal_.wavelength * shift;
    model_.shares[m] = nominal_.shares[m] * factor;
    total += std::sqrt(std::norm(model_.shares[m]));
  }
  model_.scale = nominal_.scale * total;
  if (total == 0) return;
  for (std::complex<double>& share : model_.shares) share /= total;
}

TrialModel::Likeness TrialModel::likeness() const {
  std::complex<double> overlap;
  for (std::size_t m = 0; m < model_.shares.size(); ++m) {
    overlap += std::conj(nominal_.shares[m]) * model_.shares[m];
  }
  const double power = model_.fed_power();
  const double coherent = std::abs(overlap) / nominal_.fed_power();
  const double phase = 2 * pi * std::ranges::max(options_.position_error) / nominal_.wavelength;
  return {coherent,
          std::sqrt(std::max(power - coherent * std::abs(overlap), 0.0) + phase * phase * power)};
}

}  // namespace diatile::detail::antenna
