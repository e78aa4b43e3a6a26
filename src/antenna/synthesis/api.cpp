#include "antenna/synthesis/stages.hpp"
#include "core/fail.hpp"
#include "core/operation.hpp"

namespace diatile::antenna {
namespace {

using namespace detail::antenna;
using detail::fail;

// A null counts as met at this level.
constexpr double null_db = -120;

void check_synthesis(const AntennaOptions& antenna, const SynthesisOptions& options) {
  const auto check = [](std::string_view name, std::optional<double> value, bool holds,
                        std::string_view wanted) {
    if (value && !holds) fail("the {} is {}, but must be {}", name, *value, wanted);
  };
  check("main lobe's radius", options.main_lobe, options.main_lobe > 0 && options.main_lobe <= 2,
        "above 0 and at most 2, as it is in direction cosines");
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
    fail("weights or a taper give the amplitudes of phase-only weights; other weights are found anew");
  }
  if (antenna.design) fail("weights are found for one frequency, so there is no design frequency");
  check_mask(options.mask);
}

// As `pattern` would steer it; failing that, across a line or else to the zenith.
Angles steering_of(const Antenna& given) {
  if (given.steer()) return *given.steer();
  const Aperture& aperture = given.model().aperture;
  return aperture.is_line() ? angles_of(perpendicular(aperture.axes[0], along_z)) : Angles{};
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
    Phasor phase = bench.subspace.gain(found) * std::polar(1.0, 2 * pi * std::remainder(dot(model.aperture.centre, beam), 1));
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

void add_levels(Synthesis& result, const Problem& problem, const Scan& scan) {
  for (const auto& [site, level, ratio] : scan.worst) {
    const Limit& limit = problem.limits[site.limit];
    const MaskRegion& region = limit.zone.region();
    const Reading reading{angles_of(site.at), decibels(level)};
    std::optional<double> as_sidelobe;
    if (limit.scale == of_sidelobes) {
      as_sidelobe = decibels(ratio);
    } else {
      result.margins.push_back({fmt::format("the {} limit of {}", limit.is_lower ? "lower" : "upper",
                                            limit.zone.name()),
                                reading, -decibels(ratio)});
      if (!problem.has_sidelobes && !region.lower_db && region.upper_db <= -3) {
        as_sidelobe = reading.level_db;
      }
    }
    if (as_sidelobe <= result.sidelobe_db) continue;
    result.sidelobe_db = as_sidelobe;
    result.sidelobe_at = reading.at;
  }
}

void add_nulls(Synthesis& result, Context& context, const Problem& problem) {
  const Model& model = result.antenna.model();
  std::vector<double> levels(problem.nulls.size());
  Field(context, model).levels(problem.nulls, least_fourier_tolerance_c128, levels);
  for (std::size_t k = 0; k < levels.size(); ++k) {
    const double level = decibels(std::max(levels[k] * model.scale, 1e-16));
    result.margins.push_back(
        {fmt::format("null {}", k + 1), {angles_of(problem.nulls[k]), level}, null_db - level});
  }
}

void add_bound(Synthesis& result, const Bench& bench, const Solution& solution) {
  const Problem& problem = bench.problem;
  const Standing& standing = solution.best.scan.standing;
  result.is_optimal = problem.limits.empty() && bench.rounds == 0;
  if (solution.bound == 0 || (problem.has_sidelobes && standing.fixed() > 1)) return;
  const double reached = problem.has_sidelobes ? standing.sidelobes : standing.fixed();
  result.is_optimal = std::log(reached / solution.bound) <= 1.1 * bench.gap();
  const double bound_db = decibels(std::min(solution.bound, reached));
  (problem.has_sidelobes ? result.bound_db : result.margin_bound_db) =
      problem.has_sidelobes ? bound_db : -bound_db;
}

void add_notes(Synthesis& result, const Bench& bench, const Weights& found) {
  const Problem& problem = bench.problem;
  std::vector<std::string>& notes = result.notes;
  if (bench.is_out_of_time()) {
    notes.push_back(fmt::format("the search stopped at its limit of {:g} s; more time may do better",
                                bench.options.max_seconds));
  }
  if (bench.scanner().samples().has_gaps) {
    notes.emplace_back("the limits hold only where the element's pattern is known");
  }
  if (field_parts(problem.model) == 2 && !problem.is_shaped) {
    notes.emplace_back("the beam has the one polarisation in which the array has the most gain");
  }
  if (!problem.is_shaped && !bench.options.min_efficiency && result.efficiency < 0.1) {
    notes.push_back(fmt::format(
        "the weights are superdirective: their efficiency is {:.2g}{}, so small errors will spoil "
        "the pattern; set a least efficiency, such as 0.5",
        result.efficiency,
        result.efficiency < 2 * least_efficiency ? ", the least that is tried" : ""));
  }
  if (problem.is_shaped && magnitude(found) > 3 * problem.highest_lower_level()) {
    notes.emplace_back(
        "the weights are superdirective: they are larger than the beam that they make, so small "
        "errors will spoil the pattern; set a least efficiency or an amplitude range");
  }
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
    const MaskRange outside{MaskAxis::radius, *options.main_lobe,
                            std::numeric_limits<double>::infinity()};
    mask.regions.push_back({.ranges = {outside}, .relative_db = 0, .name = "outside the main lobe"});
  }
  const Problem problem = pose_problem(model, direction_of(steer), mask);
  if (options.flat_phase && !problem.is_shaped) {
    fail("a flat phase is for a shaped beam, but the mask has no lower limit");
  }
  if (options.flat_phase && field_parts(model) == 2) {
    fail("polarised elements that look different ways have no one phase to keep flat");
  }

  std::vector<double> amplitudes(model.shares.size());
  const double largest = std::abs(std::ranges::max(model.shares, {}, [](Phasor z) { return std::abs(z); }));
  std::ranges::transform(model.shares, amplitudes.begin(), [&](Phasor z) { return std::abs(z) / largest; });
  Bench bench(context, problem, options);
  const Solution solution = solve_in_stages(bench, amplitudes, antenna.phase_bits);
  const Weights& found = solution.best.weights;

  Synthesis result{with_weights(given, final_weights(bench, found, antenna.phase_bits == 0)), steer,
                   std::move(mask)};
  add_levels(result, problem, solution.best.scan);
  add_nulls(result, context, problem);
  result.efficiency = bench.subspace.efficiency(found);
  if (result.efficiency < options.min_efficiency.value_or(0) * (1 - 1e-8)) {
    result.margins.push_back({"the least efficiency",
                              {steer, 0},
                              decibels(result.efficiency / *options.min_efficiency) / 2});
  }
  std::ranges::sort(result.margins, {},
                    [](const Margin& margin) { return std::tie(margin.margin_db, margin.limit); });
  const auto [weakest, strongest] = std::ranges::minmax(found, {}, [](Phasor z) { return std::abs(z); });
  result.amplitude_range_db = decibels(std::abs(strongest) / std::abs(weakest));
  result.rounds = bench.rounds;
  add_bound(result, bench, solution);
  add_notes(result, bench, found);
  return result;
}

}  // namespace diatile::antenna
