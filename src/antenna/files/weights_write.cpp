#include <algorithm>

#include "antenna/files/layout_write.hpp"
#include "antenna/vectors.hpp"
#include "io/elements.hpp"

namespace diatile::detail::antenna {
namespace {

using WeightSpan = std::span<const std::complex<double>>;

// Counted from 0°, in steps of 360°/2ᴮ.
double phase_state(const std::string& name, std::complex<double> weight, int bits) {
  if (weight == 0.0) return 0;
  const double states = std::ldexp(1, bits);
  const double steps = std::arg(weight) / (2 * pi) * states;
  if (std::fabs(steps - std::rint(steps)) > 1e-3) {
    fail("{}: a weight's phase is {}°, which {} cannot give", name, std::arg(weight) / degree,
         io::counted(bits, "phase bit"));
  }
  return std::fmod(std::rint(steps) + states, states);
}

// Only re and im are read back. The others are what hardware is set to.
ExtraColumns columns_of_weights(const std::string& name, WeightSpan weights, int bits) {
  ExtraColumns columns;
  const auto add = [&](const char* title, const auto& value_of) {
    columns.push_back({title, std::vector<double>(weights.size())});
    std::ranges::transform(weights, columns.back().values.begin(), value_of);
  };
  const auto state = [&](std::complex<double> weight) { return phase_state(name, weight, bits); };
  add("re", [](auto weight) { return weight.real(); });
  add("im", [](auto weight) { return weight.imag(); });
  add("amplitude", [](auto weight) { return std::abs(weight); });
  add("phase_deg", [&](auto weight) {
    return bits == 0 ? std::arg(weight) / degree : std::ldexp(360 * state(weight), -bits);
  });
  if (bits > 0) add("state", state);
  return columns;
}

void write_weights(const io::Destination& destination, const Layout& layout, WeightSpan weights,
                   int bits) {
  const std::string& name = destination.path().name();
  if (layout.positions.empty() || weights.size() != layout.positions.size()) {
    fail("{}: the layout has {}, and there {}", name,
         io::counted(std::ssize(layout.positions), "element"),
         (weights.size() == 1 ? "is " : "are ") + io::counted(std::ssize(weights), "weight"));
  }
  if (bits < 0 || bits > 32) {
    fail("{}: the phase bits are {}, but must be from 1 to 32, or 0 for none", name, bits);
  }
  const ConstView vector = vector_view(Device::cpu(), weights.data(), std::ssize(weights));
  if (const auto entry = io::find_non_finite(vector)) {
    fail("{}: weights must be finite, but {}", name, *entry);
  }
  if (is_delimited_format(destination.format())) {
    write_layout(destination, layout, columns_of_weights(name, weights, bits));
  } else {
    destination.save(vector);
  }
}

}  // namespace
}  // namespace diatile::detail::antenna

void diatile::antenna::save_weights(const std::string& path, const Layout& layout,
                                    std::span<const std::complex<double>> weights, int phase_bits) {
  detail::antenna::write_weights(io::Destination(path), layout, weights, phase_bits);
}
