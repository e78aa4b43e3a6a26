// Trials of an antenna with random errors.
#include "antenna.hpp"
#include "module.hpp"

namespace diatile::python {
namespace {

// From the tuple (count, seed, amplitude_error_db, phase_error_deg, position_error, failures).
antenna::TrialOptions trial_options_in(const nb::tuple& given) {
  return {
      nb::cast<Index>(given[0]),  nb::cast<std::uint64_t>(given[1]),    nb::cast<double>(given[2]),
      nb::cast<double>(given[3]), nb::cast<antenna::Vector3>(given[4]), nb::cast<double>(given[5])};
}

// The nominal figures, and the other fields of Trials.
nb::tuple run_trials(nb::handle capsule, const nb::tuple& errors, const nb::tuple& figure_options,
                     const nb::tuple& settings) {
  const auto& subject = held_in<antenna::Antenna>(capsule);
  antenna::TrialOptions options = trial_options_in(errors);
  options.figures = figure_options_in(figure_options);
  antenna::Trials found = on_leased_context("Antenna.trials", settings, [&](Context& context) {
    return antenna::trials(context, subject, options);
  });
  nb::dict fields;
  fields["sidelobe_db"] = numpy_array(std::move(found.sidelobe_db));
  fields["gain_change_db"] = numpy_array(std::move(found.gain_change_db));
  fields["peak_change_db"] = numpy_array(std::move(found.peak_change_db));
  fields["pointing_error_deg"] = numpy_array(std::move(found.pointing_error_deg));
  fields["failed"] = numpy_array(std::move(found.failed));
  fields["method"] = text_out(found.method);
  fields["notes"] = texts_out(found.notes);
  return nb::make_tuple(figures_out(found.nominal), fields);
}

// The antenna, and its positions.
nb::tuple trial_antenna(nb::handle capsule, const nb::tuple& errors, Index trial) {
  const auto& subject = held_in<antenna::Antenna>(capsule);
  const antenna::TrialOptions options = trial_options_in(errors);
  const antenna::Antenna made =
      without_gil([&] { return antenna::antenna_of_trial(subject, options, trial); });
  return nb::make_tuple(antenna_out(made), layout_out(made.layout())[0]);
}

double trial_percentile(nb::handle values, double percent) {
  return antenna::percentile(copied_values<double>(values), percent);
}

}  // namespace

void bind_antenna_trials(nb::module_& module) {
  define(module, "trials", run_trials);
  define(module, "antenna_of_trial", trial_antenna);
  define(module, "percentile", trial_percentile);
}

}  // namespace diatile::python
