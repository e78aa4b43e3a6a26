// What the bindings of diatile.antenna share. The package has checked each argument's type.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>

#include <complex>
#include <memory>
#include <string>
#include <vector>

#include "contexts.hpp"
#include "diatile/antenna.hpp"
#include "gil.hpp"
#include "owned.hpp"

namespace diatile::python {

namespace nb = nanobind;

template <class T>
using HostValues = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;

template <class T>
std::vector<T> copied_values(nb::handle array) {
  const auto values = nb::cast<HostValues<T>>(array);
  return {values.data(), values.data() + values.size()};
}

template <class Work>
auto without_gil(const Work& work) {
  const WithoutGil unlocked;
  return work();
}

template <class Work>
auto on_leased_context(std::string_view operation, const nb::tuple& values, const Work& work) {
  const Settings settings = Arguments(operation).settings(values);
  const Lease lease(settings.device.value_or(DeviceChoice{Device::cpu()}).device, settings,
                    nullptr);
  return without_gil([&] {
    // A call that failed may have left the context on another library's stream.
    lease.context().set_stream(nullptr);
    return work(lease.context());
  });
}

/// Text may hold a file's name or content, which need not be UTF-8. It comes in as bytes.
std::string text_in(nb::handle bytes);
nb::object text_out(const std::string& text);
nb::tuple texts_out(const std::vector<std::string>& texts);

/// From the tuple (positions, orientations or None, source), and to the same with the remarks and
/// the warnings. The arrays are flat.
antenna::Layout layout_in(nb::handle parts);
nb::tuple layout_out(const antenna::Layout& layout);

nb::object angles_out(const std::optional<antenna::Angles>& angles);
antenna::AntennaOptions antenna_options_in(const nb::dict& given);
/// From the tuple (search_theta_deg, search_radius_deg, beam, max_seconds).
antenna::FigureOptions figure_options_in(const nb::tuple& given);
nb::dict figures_out(const antenna::Figures& figures);
/// From the tuple (uv, zoom, range_db, co_polar, title).
antenna::PlotOptions plot_options_in(const nb::tuple& given);
/// The tuple (capsule, wavelength, steer, weights, remarks).
nb::tuple antenna_out(const antenna::Antenna& antenna);

}  // namespace diatile::python
