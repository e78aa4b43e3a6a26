#include <algorithm>
#include <map>

#include "antenna/model.hpp"
#include "diatile/antenna/taper.hpp"
#include "io/messages.hpp"

namespace diatile::antenna {
namespace {

using namespace detail::antenna;
using detail::fail;

// Past this, one step between doubles in a direction moves a phase by a ten-thousandth of a radian.
constexpr double most_wavelengths = 1e11;

double positive_number(std::string_view name, double value) {
  if (value > 0 && std::isnormal(value)) return value;
  fail("the {} is {}, but must be positive and finite", name, value);
}

double wavelength_of(const AntennaOptions& options, std::string_view role, double given) {
  if (!options.frequency_hz) return positive_number(fmt::format("{}wavelength", role), given);
  return positive_number("wavelength",
                         positive_number("speed", options.speed) /
                             positive_number(fmt::format("{}frequency", role), given));
}

void check_antenna(const Layout& layout, const AntennaOptions& options) {
  const std::size_t count = layout.positions.size();
  if (count == 0) fail("the layout has no elements");
  if (options.frequency_hz.has_value() == options.wavelength.has_value()) {
    fail("give a frequency or a wavelength{}", options.wavelength ? ", but not both" : "");
  }
  for (const auto& [name, size] : {std::pair{"orientation", layout.orientations.size()},
                                   std::pair{"weight", options.weights.size()}}) {
    if (size == 0 || size == count) continue;
    fail("the layout has {}, but {} {} given", io::counted(static_cast<Index>(count), "element"),
         io::counted(static_cast<Index>(size), name), size == 1 ? "is" : "are");
  }
  for (std::size_t m = 0; m < count; ++m) {
    const auto [x, y, z] = layout.positions[m];
    if (!std::isfinite(x + y + z)) fail("positions[{}] is ({}, {}, {}), not finite", m, x, y, z);
    if (options.weights.empty()) continue;
    const std::complex<double> weight = options.weights[m];
    if (!std::isfinite(weight.real() + weight.imag())) fail("weights[{}] is not finite", m);
  }
  if (options.steer && !std::isfinite(options.steer->theta_deg + options.steer->phi_deg)) {
    fail("the steering direction is θ = {}°, φ = {}°, which is not finite",
         options.steer->theta_deg, options.steer->phi_deg);
  }
  if (options.phase_bits < 0 || options.phase_bits > 32) {
    fail("the phase bits are {}, but must be from 1 to 32, or 0 for none", options.phase_bits);
  }
}

// Its heights are then the lie of the land, which nobody wants to spoil the beam.
bool is_level(const std::vector<Vector3>& positions) {
  const auto span = [&](int axis) {
    const auto [low, high] =
        std::ranges::minmax(positions, {}, [&](const Vector3& r) { return r[axis]; });
    return high[axis] - low[axis];
  };
  return positions.size() > 1 && span(2) <= 0.1 * std::max(span(0), span(1));
}

void excite(Model& model, bool has_weights) {
  const AntennaOptions& options = model.options;
  const std::vector<Vector3>& positions = model.layout.positions;
  model.weights.resize(positions.size(), 1);
  if (!options.taper.empty()) {
    const Taper window = taper(model.layout, options.taper);
    for (std::size_t m = 0; m < positions.size(); ++m) model.weights[m] *= window.amplitudes[m];
    model.remarks.push_back("the taper is " + window.description);
  }

  model.steer = options.steer;
  if (!model.steer && !has_weights && options.steer_level_layout && is_level(positions)) {
    model.steer = Angles{};
  }
  model.design =
      options.design ? wavelength_of(options, "design ", *options.design) : model.wavelength;
  const Vector3 aim = model.steer ? direction_of(*model.steer) : Vector3{};
  const double states = std::ldexp(1, options.phase_bits);
  for (std::size_t m = 0; m < positions.size(); ++m) {
    std::complex<double>& weight = model.weights[m];
    double turns = -dot(positions[m], aim) / model.design;
    if (options.phase_bits > 0) {
      turns = std::rint((turns - std::rint(turns) + std::arg(weight) / (2 * pi)) * states) / states;
      weight = std::abs(weight);
    }
    if (turns == 0) continue;
    const Wide phase = detail::fourier::phasor(turns);
    weight *= std::complex(phase.re, phase.im);
  }
}

const Radiator& choose_radiator(Model& model) {
  const ElementData& element = model.options.element.data();
  if (!model.options.frequency_hz) {
    if (element.radiators.size() == 1) return element.radiators[0];
    fail("{} has patterns for {} frequencies; give a frequency instead of a wavelength",
         element.name, element.radiators.size());
  }
  const double wanted = *model.options.frequency_hz;
  const auto distance = [&](const Radiator& radiator) {
    return std::fabs(radiator.frequency_hz.value_or(wanted) - wanted);
  };
  const Radiator& nearest = *std::ranges::min_element(element.radiators, {}, distance);
  if (distance(nearest) > 1e-3 * wanted) {
    model.remarks.push_back(fmt::format("{} has no pattern for {:g} MHz; that for {:g} MHz is used",
                                        element.name, wanted / 1e6,
                                        nearest.frequency_hz.value_or(0) / 1e6));
  }
  return nearest;
}

Axes axes_of(const Orientation& orientation, std::size_t element) {
  if (!std::isnormal(length(orientation.normal))) {
    fail("orientations[{}] has a normal that is zero or not finite", element);
  }
  const Vector3 z = unit(orientation.normal);
  Vector3 x = orientation.x_axis;
  if (x == Vector3{}) {
    x = std::hypot(z[0], z[1]) < 1e-9 ? along_x : cross(unit(cross(along_z, z)), z);
  }
  if (!std::isnormal(length(x)) || length(across(unit(x), z)) < 1e-6) {
    fail("orientations[{}] has an x axis that is along its normal, or not finite", element);
  }
  x = unit(across(x, z));
  return {x, cross(z, x), z};
}

// Elements that differ only in a way that their pattern cannot tell share a group.
std::map<Axes, std::vector<std::size_t>> active_elements(const Model& model) {
  const std::vector<Orientation>& orientations = model.layout.orientations;
  std::map<Axes, std::vector<std::size_t>> members;
  for (std::size_t m = 0; m < model.weights.size(); ++m) {
    Axes axes = orientations.empty() ? Axes{} : axes_of(orientations[m], m);
    if (model.is_isotropic()) axes = {};
    if (model.shape().kind == ElementShape::Kind::cosine && !orientations.empty()) {
      axes = axes_of({orientations[m].normal}, m);
    }
    if (model.weights[m] != 0.0) members[axes].push_back(m);
  }
  return members;
}

void arrange(Model& model) {
  double total = 0;
  for (const std::complex<double> weight : model.weights) total += std::abs(weight);
  if (total == 0) fail("every weight is zero");
  model.scale = total * model.radiator->scale;
  if (!std::isnormal(total) || !std::isnormal(model.scale)) {
    fail("the weights' magnitudes add up to {}, which is out of range", total);
  }
  model.members.reserve(model.weights.size());
  model.offsets.reserve(model.weights.size());
  model.shares.reserve(model.weights.size());
  for (const auto& [axes, members] : active_elements(model)) {
    const Index first = std::ssize(model.offsets);
    model.groups.push_back({axes, first, first + std::ssize(members)});
    for (const std::size_t m : members) {
      const auto [x, y, z] = model.layout.positions[m];
      const Vector3 r{x / model.wavelength, y / model.wavelength, z / model.wavelength};
      if (length(r) > most_wavelengths) {
        fail(
            "positions[{}] is {:.3g} wavelengths from the origin, and the most is {:g}; check the "
            "units",
            m, length(r), most_wavelengths);
      }
      model.members.push_back(m);
      model.offsets.push_back(r);
      model.shares.push_back(model.weights[m] / total);
    }
  }
  model.aperture = aperture_of(model.offsets);
  for (Vector3& r : model.offsets) r = r - model.aperture.centre;
  if (model.offsets.size() > 1 && model.aperture.diameter < 0.02) {
    model.remarks.push_back(
        fmt::format("the array is only {:.2g} wavelengths wide; check the units: a bare frequency "
                    "is in Hz, and sound needs its speed",
                    model.aperture.diameter));
  }
}

}  // namespace

Antenna::Antenna(const Layout& layout, const AntennaOptions& options) {
  check_antenna(layout, options);
  auto model = std::make_shared<Model>();
  model->layout = layout;
  model->options = options;
  model->weights = std::exchange(model->options.weights, {});
  model->wavelength =
      wavelength_of(options, "", options.frequency_hz.value_or(options.wavelength.value_or(0)));
  model->radiator = &choose_radiator(*model);
  excite(*model, !options.weights.empty());
  arrange(*model);
  model_ = std::move(model);
}

const Layout& Antenna::layout() const { return model_->layout; }
const AntennaOptions& Antenna::options() const { return model_->options; }
double Antenna::wavelength() const { return model_->wavelength; }
std::optional<Angles> Antenna::steer() const { return model_->steer; }
std::span<const std::complex<double>> Antenna::weights() const { return model_->weights; }
const std::vector<std::string>& Antenna::remarks() const { return model_->remarks; }

}  // namespace diatile::antenna
