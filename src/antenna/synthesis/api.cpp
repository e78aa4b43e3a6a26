#include "antenna/synthesis/verdict.hpp"
#include "core/fail.hpp"
#include "core/operation.hpp"

namespace diatile::antenna {
namespace {

using namespace detail::antenna;
using detail::fail;

void check_synthesis(const AntennaOptions& antenna, const SynthesisOptions& options) {
  const auto check = [](std::string_view name, std::optional<double> value, bool holds,
                        std::string_view wanted) {
    if (value && !holds) fail("the {} is {}, but must be {}", name, *value, wanted);
  };
  check("main lobe's radius", options.main_lobe, options.main_lobe > 0, "above 0");
  check("least efficiency", options.min_efficiency,
        options.min_efficiency >= least_efficiency && options.min_efficiency <= 1,
        "from 1e-06 to 1");
  check("amplitude range", options.amplitude_range_db,
        options.amplitude_range_db >= 0 && options.amplitude_range_db <= 200, "from 0 to 200 dB");
  check("gap", options.gap_db, options.gap_db >= 0.001 && options.gap_db <= 10,
        "from 0.001 to 10 dB");
  check("limit on time", options.max_seconds, options.max_seconds > 0, "positive");
  if (!options.main_lobe && options.mask.regions.empty() && options.mask.nulls.empty()) {
    fail("give the main lobe's radius, or a mask with a region or a null");
  }
  if (options.phase_only && options.amplitude_range_db) {
    fail("phase-only weights keep their amplitudes, so they take no amplitude range");
  }
  if (!options.phase_only && (!antenna.weights.empty() || !antenna.taper.empty())) {
    fail(
        "weights or a taper give the amplitudes of phase-only weights; other weights are found "
        "anew");
  }
  if (antenna.design) fail("weights are found for one frequency, so there is no design frequency");
  check_mask(options.mask);
}

void check_main_lobe(const Outlook& outlook, double radius) {
  const double off_centre = outlook.is_line ? std::fabs(dot(outlook.beam, outlook.u_axis))
                                            : length(across(outlook.beam, along_z));
  if (radius <= 1 + off_centre) return;
  fail(
      "the main lobe's radius is {}, but no direction is further than {:.4g} from the beam; it is "
      "in direction cosines, not degrees",
      radius, 1 + off_centre);
}

// As `pattern` would steer it; failing that, to broadside or else to the zenith.
Angles steering_of(const Antenna& given) {
  if (given.steer()) return *given.steer();
  const Aperture& aperture = given.model().aperture;
  if (aperture.is_line()) return angles_of(perpendicular(aperture.axes[0], along_z));
  if (aperture.is_point() || aperture.widths[2] > 0.1 * aperture.widths[0]) return {};
  const Vector3& normal = aperture.axes[2];
  // Of a wall's two sides, that toward +x, or else +y.
  return angles_of(dot(normal, {1e-4, 1e-8, 1}) < 0 ? -1 * normal : normal);
}

// The same array with these weights as they are.
Antenna with_weights(const Antenna& given, Weights weights) {
  AntennaOptions options = given.options();
  options.weights = std::move(weights);
  options.steer.reset();
  options.taper.clear();
  options.phase_bits = 0;
  return {given.layout(), options};
}

// In the layout's order and the element's own scale. Free phases are turned so that R is real
// toward the beam.
Weights final_weights(const Bench& bench, const Weights& found, bool has_free_phases) {
  const Model& model = bench.problem.model;
  const Vector3& beam = bench.problem.outlook.beam;
  Phasor factor = 1 / model.radiator->scale;
  if (has_free_phases && !bench.problem.is_shaped) {
    Phasor phase = bench.subspace.gain(found) *
                   std::polar(1.0, 2 * pi * std::remainder(dot(model.aperture.centre, beam), 1));
    if (!model.is_conformal() && !model.shape().is_polarised) {
      const Wide own = model.element(model.groups[0], beam).x;
      phase *= Phasor{own.re, own.im};
    }
    factor /= phase_of(phase);
  }
  Weights weights(model.layout.positions.size());
  for (std::size_t m = 0; m < found.size(); ++m) weights[model.members[m]] = factor * found[m];
  return weights;
}

}  // namespace

Synthesis synthesize(Context& context, const Layout& layout, const AntennaOptions& antenna,
                     const SynthesisOptions& options) {
  const Antenna given(layout, antenna);
  check_synthesis(antenna, options);
  const detail::Operation operation(context.backend());
  const Model& model = given.model();
  const Angles steer = steering_of(given);
  Mask mask = options.mask;
  if (options.main_lobe) {
    check_main_lobe(Outlook(model, direction_of(steer)), *options.main_lobe);
    const MaskRange outside{MaskAxis::radius, *options.main_lobe,
                            std::numeric_limits<double>::infinity()};
    mask.regions.push_back(
        {.ranges = {outside}, .relative_db = 0, .name = "outside the main lobe"});
  }
  const Problem problem = pose_problem(model, direction_of(steer), mask);
  if (options.flat_phase && !problem.is_shaped) {
    fail("a flat phase is for a shaped beam, but the mask has no lower limit");
  }
  if (options.flat_phase && field_parts(model) == 2) {
    fail("polarised elements that look different ways have no one phase to keep flat");
  }

  std::vector<double> amplitudes(model.shares.size());
  const double largest =
      std::abs(std::ranges::max(model.shares, {}, [](Phasor z) { return std::abs(z); }));
  std::ranges::transform(model.shares, amplitudes.begin(),
                         [&](Phasor z) { return std::abs(z) / largest; });
  Bench bench(context, problem, options);
  const Finding finding = solve_in_stages(bench, amplitudes, antenna.phase_bits);
  const Weights weights =
      final_weights(bench, finding.solution.best.weights, antenna.phase_bits == 0);
  Synthesis result{with_weights(given, weights), steer, std::move(mask)};
  add_verdict(result, bench, finding);
  return result;
}

}  // namespace diatile::antenna
