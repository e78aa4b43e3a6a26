// Layouts, weights, tapers and elements.
#include "antenna.hpp"
#include "module.hpp"

namespace diatile::python {
namespace {

using antenna::Layout;
using antenna::Vector3;

template <auto Generate, class... Sizes>
nb::tuple generate_layout(Sizes... sizes) {
  return layout_out(without_gil([&] { return Generate(sizes...); }));
}

nb::tuple jitter_layout(nb::handle parts, double amount, std::uint64_t seed) {
  return layout_out(antenna::jittered(layout_in(parts), amount, seed));
}

nb::tuple read_layout_file(nb::handle path, nb::handle columns, const nb::list& where, int frame) {
  const std::string name = text_in(path);
  antenna::ReadLayoutOptions options{text_in(columns), {}, static_cast<antenna::Frame>(frame)};
  for (const nb::handle condition : where) options.where.push_back(text_in(condition));
  return layout_out(without_gil([&] { return antenna::read_layout(name, options); }));
}

void save_layout_file(nb::handle path, nb::handle parts) {
  const std::string name = text_in(path);
  const Layout layout = layout_in(parts);
  without_gil([&] { antenna::save_layout(name, layout); });
}

nb::tuple read_weights_file(nb::handle path, Index count) {
  const std::string name = text_in(path);
  antenna::WeightsFile file = without_gil([&] { return antenna::read_weights(name, count); });
  return nb::make_tuple(numpy_array(std::move(file.weights)), texts_out(file.remarks),
                        texts_out(file.warnings));
}

void save_weights_file(nb::handle path, nb::handle parts, nb::handle values, int phase_bits) {
  const std::string name = text_in(path);
  const Layout layout = layout_in(parts);
  const auto weights = copied_values<std::complex<double>>(values);
  without_gil([&] { antenna::save_weights(name, layout, weights, phase_bits); });
}

nb::object taper_layout(nb::handle parts, nb::handle name) {
  const Layout layout = layout_in(parts);
  const std::string text = text_in(name);
  return numpy_array(without_gil([&] { return antenna::taper(layout, text); }).amplitudes);
}

nb::tuple element_out(const antenna::Element& element) {
  return nb::make_tuple(held(element), text_out(element.name()), element.is_polarised(),
                        texts_out(element.warnings()));
}

nb::tuple named_element(nb::handle name) {
  const std::string text = text_in(name);
  return element_out(without_gil([&] { return antenna::Element::named(text); }));
}

nb::tuple cosine_element(double exponent) {
  return element_out(antenna::Element::cosine(exponent));
}
nb::tuple dipole_element(const Vector3& axis) {
  return element_out(antenna::Element::dipole(axis));
}

// The arrays have one length. e_phi is None for a field with no polarisation.
nb::tuple tabulated_element(nb::handle theta, nb::handle phi, nb::handle e_theta, nb::handle e_phi,
                            bool is_over_ground, nb::handle name) {
  using Complex = std::complex<double>;
  const auto thetas = copied_values<double>(theta);
  const auto phis = copied_values<double>(phi);
  const auto firsts = copied_values<Complex>(e_theta);
  const auto seconds =
      e_phi.is_none() ? std::vector<Complex>(thetas.size()) : copied_values<Complex>(e_phi);
  std::vector<antenna::ElementTable> tables{{{}, !e_phi.is_none(), is_over_ground}};
  for (std::size_t i = 0; i < thetas.size(); ++i) {
    tables[0].samples.push_back({{thetas[i], phis.at(i)}, firsts.at(i), seconds.at(i)});
  }
  const std::string text = text_in(name);
  return element_out(without_gil([&] { return antenna::Element::tabulated(tables, text); }));
}

}  // namespace

std::string text_in(nb::handle bytes) {
  const auto text = nb::cast<nb::bytes>(bytes);
  return {text.c_str(), text.size()};
}

nb::object text_out(const std::string& text) {
  PyObject* const decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal(decoded);
}

nb::tuple texts_out(const std::vector<std::string>& texts) {
  nb::list list;
  for (const std::string& text : texts) list.append(text_out(text));
  return nb::tuple(list);
}

Layout layout_in(nb::handle parts) {
  const auto vector_at = [](const double* first) { return Vector3{first[0], first[1], first[2]}; };
  Layout layout{{}, {}, text_in(parts[2])};
  const auto positions = nb::cast<HostValues<double>>(parts[0]);
  layout.positions.reserve(positions.size() / 3);
  for (std::size_t i = 0; i + 3 <= positions.size(); i += 3) {
    layout.positions.push_back(vector_at(positions.data() + i));
  }
  if (parts[1].is_none()) return layout;
  const auto axes = nb::cast<HostValues<double>>(parts[1]);
  for (std::size_t i = 0; i + 6 <= axes.size(); i += 6) {
    layout.orientations.push_back({vector_at(axes.data() + i), vector_at(axes.data() + i + 3)});
  }
  return layout;
}

nb::tuple layout_out(const Layout& layout) {
  const auto append = [](std::vector<double>& values, const Vector3& vector) {
    values.insert(values.end(), vector.begin(), vector.end());
  };
  std::vector<double> positions;
  std::vector<double> axes;
  for (const Vector3& position : layout.positions) append(positions, position);
  for (const auto& [normal, x_axis] : layout.orientations) {
    append(axes, normal);
    append(axes, x_axis);
  }
  const nb::object orientations = axes.empty() ? nb::none() : numpy_array(std::move(axes));
  return nb::make_tuple(numpy_array(std::move(positions)), orientations, text_out(layout.source),
                        texts_out(layout.remarks), texts_out(layout.warnings));
}

void bind_antenna_inputs(nb::module_& module) {
  define(module, "line_layout", generate_layout<antenna::line_layout, Index, double>);
  define(module, "grid_layout",
         generate_layout<antenna::grid_layout, Index, Index, double, double>);
  define(module, "triangular_layout",
         generate_layout<antenna::triangular_layout, Index, Index, double>);
  define(module, "rings_layout", generate_layout<antenna::rings_layout, Index, double>);
  define(module, "spiral_layout", generate_layout<antenna::spiral_layout, Index, double>);
  define(module, "cylinder_layout",
         generate_layout<antenna::cylinder_layout, Index, Index, double, double>);
  define(module, "jittered", jitter_layout);
  define(module, "read_layout", read_layout_file);
  define(module, "save_layout", save_layout_file);
  define(module, "read_weights", read_weights_file);
  define(module, "save_weights", save_weights_file);
  define(module, "taper", taper_layout);
  define(module, "named_element", named_element);
  define(module, "cosine_element", cosine_element);
  define(module, "dipole_element", dipole_element);
  define(module, "tabulated_element", tabulated_element);
}

}  // namespace diatile::python
