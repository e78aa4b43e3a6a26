#include <algorithm>
#include <limits>

#include "antenna/trials/limits.hpp"
#include "antenna/trials/runner.hpp"
#include "core/hand_out.hpp"
#include "core/operation.hpp"
#include "core/together.hpp"
#include "io/messages.hpp"

namespace diatile::detail::antenna {
namespace {

void check_trial_options(const Antenna& antenna, const TrialOptions& options) {
  if (options.count < 1 || options.count > most_trials) {
    fail("trials: the count is {}, but must be from 1 to {}", options.count, most_trials);
  }
  const auto check = [](std::string_view name, double value, double most, std::string_view unit) {
    if (value >= 0 && value <= most) return;
    fail("trials: the {} is {:g}{}, but must be from 0 to {:g}{}", name, value, unit, most, unit);
  };
  check("amplitude error", options.amplitude_error_db, most_amplitude_error_db, " dB");
  check("phase error", options.phase_error_deg, most_phase_error_deg, "°");
  for (const double error : options.position_error) {
    if (error >= 0 && error <= most_position_error * antenna.wavelength()) continue;
    fail(
        "trials: the position error is {:g}, but must be from 0 to {:g} in the layout's unit, "
        "which is {:g} wavelengths",
        error, most_position_error * antenna.wavelength(), most_position_error);
  }
  if (options.failures >= 0 && options.failures < 1) return;
  fail("trials: the chance of a failure is {:g}, but must be from 0 to below 1", options.failures);
}

std::vector<std::string> notes_on(const Trials& found, const Model& model,
                                  const TrialOptions& options) {
  std::vector<std::string> notes;
  const auto is_nan = [](double value) { return std::isnan(value); };
  if (const Index dead = std::ranges::count_if(found.sidelobe_db, is_nan); dead > 0) {
    notes.push_back(
        fmt::format("failures left no beam in {} of {}, where the gain is −∞ dB and there is no "
                    "sidelobe level or pointing error",
                    dead, io::counted(options.count, "trial")));
  }
  const auto is_inf = [](double value) { return std::isinf(value); };
  if (const Index bare = std::ranges::count_if(found.sidelobe_db, is_inf); bare > 0) {
    notes.push_back(fmt::format("there is no sidelobe in {} of {}, which counts as −∞ dB", bare,
                                io::counted(options.count, "trial")));
  }
  const Search& search = found.nominal.search;
  if (!search.is_complete) {
    notes.emplace_back("the trials' lobes were sought only where the nominal ones were");
  }
  if (search.is_along_axis && options.position_error != Vector3{}) {
    notes.emplace_back("a line's trials are measured in the plane of its axis and its beam");
  }
  if (length(options.position_error) > 0.5 * model.wavelength) {
    notes.push_back(fmt::format("the position error is {:.3g} wavelengths; check the units",
                                std::ranges::max(options.position_error) / model.wavelength));
  }
  return notes;
}

// With the nominal figures, and room for `count` trials.
Trials blank_trials(Context& context, const Antenna& antenna, const TrialOptions& options,
                    Index count) {
  Trials found;
  found.nominal = diatile::antenna::figures(context, antenna, options.figures);
  for (std::vector<double>* values : {&found.sidelobe_db, &found.gain_change_db,
                                      &found.peak_change_db, &found.pointing_error_deg}) {
    values->resize(count);
  }
  found.failed.resize(count);
  return found;
}

void record_trial(Trials& found, Index trial, const TrialResult& result) {
  found.sidelobe_db[trial] = result.sidelobe_db;
  found.gain_change_db[trial] = result.gain_change_db;
  found.peak_change_db[trial] = result.peak_change_db;
  found.pointing_error_deg[trial] = result.pointing_error_deg;
  found.failed[trial] = result.failed;
}

void annotate_trials(Trials& found, const TrialRunner& runner, const Model& model,
                     const TrialOptions& options) {
  found.method = runner.is_batched() ? "batch" : "one by one";
  found.notes = notes_on(found, model, options);
}

}  // namespace
}  // namespace diatile::detail::antenna

namespace diatile::antenna {

using namespace detail::antenna;

Trials trials(Context& context, const Antenna& antenna, const TrialOptions& options) {
  check_trial_options(antenna, options);
  const detail::Operation operation(context.backend());
  Trials found = blank_trials(context, antenna, options, options.count);
  TrialRunner runner(context, antenna.model(), options, found.nominal);
  runner.run(0, options.count,
             [&](Index trial, const TrialResult& result) { record_trial(found, trial, result); });
  annotate_trials(found, runner, antenna.model(), options);
  return found;
}

std::optional<Trials> trials(Context& context, Team& team, const Antenna& antenna,
                             const TrialOptions& options) {
  std::optional<Trials> result;
  detail::together(&team, [&] {
    check_trial_options(antenna, options);
    const detail::Operation operation(context.backend());
    Trials found = blank_trials(context, antenna, options, team.rank() == 0 ? options.count : 0);
    TrialRunner runner(context, antenna.model(), options, found.nominal);
    const auto work = [&](Index first, Index end, detail::Parcel& parcel) {
      const detail::Operation on_this_thread(context.backend());
      std::vector<TrialResult> part(end - first);
      runner.run(first, end,
                 [&](Index trial, const TrialResult& one) { part[trial - first] = one; });
      parcel.put(part);
    };
    const auto keep = [&](Index first, Index /*end*/, detail::Parcel& parcel) {
      std::vector<TrialResult> part;
      parcel.take(part);
      for (const TrialResult& one : part) record_trial(found, first++, one);
    };
    if (!detail::hand_out(team, {options.count, work, keep})) return;
    annotate_trials(found, runner, antenna.model(), options);
    result = std::move(found);
  });
  return result;
}

Antenna antenna_of_trial(const Antenna& antenna, const TrialOptions& options, Index trial) {
  check_trial_options(antenna, options);
  if (trial < 0 || trial >= options.count) {
    detail::fail("there is no trial {}: they are numbered from 0 to {}", trial, options.count - 1);
  }
  const Model& model = antenna.model();
  Layout layout = model.layout;
  AntennaOptions feed = model.options;
  feed.weights = model.weights;
  feed.taper.clear();
  feed.phase_bits = 0;
  // It stays steered, so that the same lobe is its beam. The weights make up for those phases.
  feed.steer = model.steer;
  const Vector3 aim = model.steer ? direction_of(*model.steer) : Vector3{};
  for (Index m = 0; m < std::ssize(feed.weights); ++m) {
    const auto [factor, shift] = error_of(options, trial, m);
    layout.positions[m] = layout.positions[m] + shift;
    const Wide back = detail::fourier::phasor(dot(layout.positions[m], aim) / model.design);
    feed.weights[m] *= factor * std::complex(back.re, back.im);
  }
  if (std::ranges::count(feed.weights, 0.0) == std::ssize(feed.weights)) {
    detail::fail("every element fails in trial {}", trial);
  }
  return {layout, feed};
}

double percentile(std::span<const double> values, double percent) {
  if (std::isnan(percent) || percent < 0 || percent > 100) {
    detail::fail("the percentile is {}, but must be from 0 to 100", percent);
  }
  std::vector<double> known(values.begin(), values.end());
  std::erase_if(known, [](double value) { return std::isnan(value); });
  if (known.empty()) return unknown;
  const double place = percent * static_cast<double>(known.size() - 1) / 100;
  const auto below = known.begin() + static_cast<Index>(place);
  std::ranges::nth_element(known, below);
  const double part = place - std::floor(place);
  if (part == 0 || std::isinf(*below)) return *below;
  const double above = *std::min_element(below + 1, known.end());
  return std::isinf(above) ? above : std::lerp(*below, above, part);
}

}  // namespace diatile::antenna
