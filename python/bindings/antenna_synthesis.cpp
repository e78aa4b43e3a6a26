// Synthesis, and its picture.
#include "antenna.hpp"
#include "module.hpp"

namespace diatile::python {
namespace {

using antenna::Synthesis;

// The mask is left for the caller, since reading it needs no GIL.
antenna::SynthesisOptions synthesis_options_in(const nb::dict& given) {
  antenna::SynthesisOptions options;
  const auto read = [&]<class T>(const char* name, T& value) { value = nb::cast<T>(given[name]); };
  read("main_lobe", options.main_lobe);
  read("min_efficiency", options.min_efficiency);
  read("amplitude_range_db", options.amplitude_range_db);
  read("phase_only", options.phase_only);
  read("flat_phase", options.flat_phase);
  read("gap_db", options.gap_db);
  read("max_seconds", options.max_seconds);
  return options;
}

nb::dict synthesis_out(const Synthesis& result) {
  nb::list margins;
  for (const auto& [limit, worst, margin_db] : result.margins) {
    margins.append(nb::make_tuple(text_out(limit), margin_db, worst.level_db, worst.at.theta_deg,
                                  worst.at.phi_deg));
  }
  nb::dict fields;
  fields["steer"] = angles_out(result.steer);
  fields["sidelobe_db"] = result.sidelobe_db;
  fields["sidelobe_at"] = angles_out(result.sidelobe_at);
  fields["bound_db"] = result.bound_db;
  fields["meets_mask"] = result.meets_mask();
  fields["margins"] = margins;
  fields["margin_bound_db"] = result.margin_bound_db;
  fields["efficiency"] = result.efficiency;
  fields["amplitude_range_db"] = result.amplitude_range_db;
  fields["is_optimal"] = result.is_optimal;
  fields["rounds"] = result.rounds;
  fields["notes"] = texts_out(result.notes);
  return fields;
}

// `callback` may be None.
nb::tuple synthesize_weights(nb::handle parts, const nb::dict& feed, const nb::dict& given,
                             nb::handle callback, const nb::tuple& settings) {
  const antenna::Layout layout = layout_in(parts);
  const antenna::AntennaOptions base = antenna_options_in(feed);
  antenna::SynthesisOptions options = synthesis_options_in(given);
  if (given.contains("mask_path") || given.contains("mask_text")) {
    const bool is_file = given.contains("mask_path");
    const std::string text = text_in(given[is_file ? "mask_path" : "mask_text"]);
    options.mask = without_gil(
        [&] { return is_file ? antenna::read_mask(text) : antenna::parse_mask(text, "mask"); });
  }
  options.progress = [callback](const antenna::SynthesisProgress& now) {
    if (callback.is_none()) {
      run_signal_handlers();  // A GPU's context polls for none.
      return;
    }
    const WithGil gil;
    report_progress(callback, nb::make_tuple(text_out(now.stage), now.rounds, now.sidelobe_db,
                                             now.bound_db, now.margin_db));
  };
  const nb::capsule capsule = held(on_leased_context("synthesize", settings, [&](Context& context) {
    return antenna::synthesize(context, layout, base, options);
  }));
  const Synthesis& result = held_in<Synthesis>(capsule);
  return nb::make_tuple(capsule, antenna_out(result.antenna), synthesis_out(result));
}

void save_synthesis_plot(nb::handle path, nb::handle capsule, const nb::tuple& given,
                         const nb::tuple& settings) {
  const std::string name = text_in(path);
  const Synthesis& result = held_in<Synthesis>(capsule);
  const antenna::PlotOptions options = plot_options_in(given);
  on_leased_context("Synthesis.plot", settings,
                    [&](Context& context) { antenna::save_plot(context, name, result, options); });
}

}  // namespace

void bind_antenna_synthesis(nb::module_& module) {
  define(module, "synthesize", synthesize_weights);
  define(module, "save_synthesis_plot", save_synthesis_plot);
}

}  // namespace diatile::python
