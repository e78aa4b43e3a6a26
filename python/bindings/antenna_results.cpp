// Antennas, and their figures, patterns, plots and sweeps.
#include "antenna.hpp"
#include "antenna/files/outputs.hpp"
#include "module.hpp"

namespace diatile::python {
namespace {

using antenna::Angles;
using antenna::Antenna;
using antenna::Figures;
using antenna::Lobe;
using MaybeReal = std::optional<double>;

Angles angles_in(nb::handle pair) { return {nb::cast<double>(pair[0]), nb::cast<double>(pair[1])}; }

std::optional<Angles> maybe_angles_in(nb::handle pair) {
  return pair.is_none() ? std::nullopt : std::optional(angles_in(pair));
}

nb::object lobe_out(const std::optional<Lobe>& lobe) {
  if (!lobe) return nb::none();
  return nb::make_tuple(lobe->at.theta_deg, lobe->at.phi_deg, lobe->level_db);
}

Lobe lobe_in(nb::handle lobe) {
  return {{nb::cast<double>(lobe.attr("theta_deg")), nb::cast<double>(lobe.attr("phi_deg"))},
          nb::cast<double>(lobe.attr("level_db"))};
}

// The fields of Figures that are numbers, or arrays of them.
template <class AnyFigures, class Visit>
void for_each_number(AnyFigures& figures, const Visit& visit) {
  visit("elements", figures.elements);
  visit("directivity_dbi", figures.directivity_dbi);
  visit("steered_directivity_dbi", figures.steered_directivity_dbi);
  visit("peak_db", figures.peak_db);
  visit("beamwidth_deg", figures.beamwidth_deg);
  visit("planes", figures.planes);
  visit("taper_efficiency", figures.taper_efficiency);
}

template <class AnySearch, class Visit>
void for_each_limit(AnySearch& search, const Visit& visit) {
  visit("theta_deg", search.theta_deg);
  visit("radius_deg", search.radius_deg);
  visit("is_along_axis", search.is_along_axis);
  visit("is_complete", search.is_complete);
}

// From the package's Figures.
Figures figures_in(nb::handle record) {
  const auto reader_of = [](const nb::object& from) {
    return [from]<class T>(const char* name, T& value) { value = nb::cast<T>(from.attr(name)); };
  };
  const auto words_in = [](nb::handle text) { return text_in(text.attr("encode")()); };
  Figures figures;
  for_each_number(figures, reader_of(nb::borrow(record)));
  for_each_limit(figures.search, reader_of(record.attr("search")));
  if (const nb::object method = record.attr("directivity_method"); !method.is_none()) {
    figures.directivity_method = words_in(method);
  }
  figures.peak = angles_in(record.attr("peak"));
  if (const nb::object lobe = record.attr("sidelobe"); !lobe.is_none()) {
    figures.sidelobe = lobe_in(lobe);
  }
  for (const nb::handle lobe : record.attr("grating_lobes")) {
    figures.grating_lobes.push_back(lobe_in(lobe));
  }
  for (const nb::handle note : record.attr("notes")) figures.notes.push_back(words_in(note));
  return figures;
}

nb::tuple make_antenna(nb::handle parts, const nb::dict& given) {
  const antenna::Layout layout = layout_in(parts);
  const antenna::AntennaOptions options = antenna_options_in(given);
  return antenna_out(without_gil([&] { return Antenna(layout, options); }));
}

nb::dict antenna_figures(nb::handle capsule, const nb::tuple& given, const nb::tuple& settings) {
  const Antenna& subject = held_in<Antenna>(capsule);
  const antenna::FigureOptions options = figure_options_in(given);
  return figures_out(on_leased_context("Antenna.figures", settings, [&](Context& context) {
    return antenna::figures(context, subject, options);
  }));
}

nb::tuple uv_axes(Index count, double zoom, nb::handle centre) {
  antenna::Sampling grid = antenna::uv_grid(count, zoom, angles_in(centre));
  return nb::make_tuple(numpy_array(std::move(grid.first)), numpy_array(std::move(grid.second)));
}

nb::tuple antenna_pattern(nb::handle capsule, int coordinates, nb::handle first, nb::handle second,
                          bool is_list, double tolerance, double co_polar,
                          const nb::tuple& settings) {
  const Antenna& subject = held_in<Antenna>(capsule);
  const antenna::Sampling sampling{static_cast<antenna::Coordinates>(coordinates),
                                   copied_values<double>(first), copied_values<double>(second),
                                   is_list};
  const nb::capsule owner =
      held(on_leased_context("Antenna.pattern", settings, [&](Context& context) {
        return antenna::pattern(context, subject, sampling, {tolerance, co_polar});
      }));
  auto& result = held_in<antenna::Pattern>(owner);
  const auto view = [&](auto& values) { return numpy_view(values.data(), values.size(), owner); };
  return nb::make_tuple(owner, view(result.field),
                        subject.options().element.is_polarised() ? view(result.cross) : nb::none());
}

void save_pattern_file(nb::handle path, nb::handle capsule) {
  const std::string name = text_in(path);
  const auto& result = held_in<antenna::Pattern>(capsule);
  without_gil([&] { antenna::save_pattern(name, result); });
}

void check_plot(nb::handle path, const nb::tuple& given) {
  detail::antenna::check_plot_path(io::OutputPath(text_in(path)));
  detail::antenna::check_plot_options(plot_options_in(given));
}

void save_plot_file(nb::handle path, nb::handle capsule, nb::handle record, const nb::tuple& given,
                    const nb::tuple& settings) {
  const std::string name = text_in(path);
  const Antenna& subject = held_in<Antenna>(capsule);
  const Figures figures = figures_in(record);
  const antenna::PlotOptions options = plot_options_in(given);
  on_leased_context("Antenna.plot", settings, [&](Context& context) {
    antenna::save_plot(context, name, subject, figures, options);
  });
}

// `band` holds frequencies or wavelengths, as the antenna's options do.
nb::list sweep_antenna(nb::handle parts, const nb::dict& given, nb::handle band,
                       const nb::list& steers, bool by_delay, const nb::tuple& figure_options,
                       const nb::tuple& settings) {
  const antenna::Layout layout = layout_in(parts);
  const antenna::AntennaOptions base = antenna_options_in(given);
  antenna::SweepOptions options;
  (base.frequency_hz ? options.frequencies_hz : options.wavelengths) = copied_values<double>(band);
  for (const nb::handle steer : steers) options.steers.push_back(angles_in(steer));
  options.steering = by_delay ? antenna::Steering::delay : antenna::Steering::phase;
  options.figures = figure_options_in(figure_options);
  const auto run = [&](Context& context) { return antenna::sweep(context, layout, base, options); };
  nb::list rows;
  for (const antenna::SweepRow& row : on_leased_context("sweep", settings, run)) {
    rows.append(nb::make_tuple(row.frequency_hz, row.wavelength, row.design, angles_out(row.steer),
                               figures_out(row.figures), texts_out(row.remarks)));
  }
  return rows;
}

}  // namespace

nb::object angles_out(const std::optional<Angles>& angles) {
  if (!angles) return nb::none();
  return nb::make_tuple(angles->theta_deg, angles->phi_deg);
}

antenna::AntennaOptions antenna_options_in(const nb::dict& given) {
  antenna::AntennaOptions options;
  options.frequency_hz = nb::cast<MaybeReal>(given["frequency"]);
  options.wavelength = nb::cast<MaybeReal>(given["wavelength"]);
  options.speed = nb::cast<double>(given["speed"]);
  options.steer = maybe_angles_in(given["steer"]);
  options.steer_level_layout = nb::cast<bool>(given["steer_level_layout"]);
  options.design = nb::cast<MaybeReal>(given["design"]);
  if (const nb::object weights = given["weights"]; !weights.is_none()) {
    options.weights = copied_values<std::complex<double>>(weights);
  }
  options.taper = text_in(given["taper"]);
  options.phase_bits = nb::cast<int>(given["phase_bits"]);
  options.element = held_in<antenna::Element>(given["element"]);
  return options;
}

antenna::PlotOptions plot_options_in(const nb::tuple& given) {
  return {nb::cast<Index>(given[0]), nb::cast<double>(given[1]), nb::cast<MaybeReal>(given[2]),
          nb::cast<double>(given[3]), text_in(given[4])};
}

nb::tuple antenna_out(const Antenna& antenna) {
  const nb::capsule capsule = held(antenna);
  const Antenna& made = held_in<Antenna>(capsule);
  return nb::make_tuple(capsule, made.wavelength(), angles_out(made.steer()),
                        numpy_view(made.weights().data(), made.weights().size(), capsule),
                        texts_out(made.remarks()));
}

nb::dict figures_out(const Figures& figures) {
  nb::dict fields;
  nb::dict search;
  nb::list lobes;
  for_each_number(figures, [&](const char* name, const auto& value) { fields[name] = value; });
  for_each_limit(figures.search,
                 [&](const char* name, const auto& value) { search[name] = value; });
  for (const Lobe& lobe : figures.grating_lobes) lobes.append(lobe_out(lobe));
  fields["directivity_method"] = text_out(figures.directivity_method);
  fields["peak"] = angles_out(figures.peak);
  fields["sidelobe"] = lobe_out(figures.sidelobe);
  fields["grating_lobes"] = lobes;
  fields["search"] = search;
  fields["notes"] = texts_out(figures.notes);
  return fields;
}

antenna::FigureOptions figure_options_in(const nb::tuple& given) {
  return {nb::cast<MaybeReal>(given[0]), nb::cast<MaybeReal>(given[1]), maybe_angles_in(given[2]),
          nb::cast<double>(given[3])};
}

void bind_antenna_results(nb::module_& module) {
  module.attr("speed_of_light") = antenna::speed_of_light;
  define(module, "make_antenna", make_antenna);
  define(module, "figures", antenna_figures);
  define(module, "uv_axes", uv_axes);
  define(module, "pattern", antenna_pattern);
  define(module, "save_pattern", save_pattern_file);
  define(module, "check_plot", check_plot);
  define(module, "save_plot", save_plot_file);
  define(module, "sweep", sweep_antenna);
}

}  // namespace diatile::python
