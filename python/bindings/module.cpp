#include "module.hpp"

#include <nanobind/stl/string.h>

#include "diatile/diatile.hpp"
#include "gil.hpp"

namespace diatile::python {
namespace {

namespace nb = nanobind;

void raise_own(const char* name, const Error& error) {
  PyErr_SetString(nb::module_::import_("diatile._errors").attr(name).ptr(), error.what());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const ValueError& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  } catch (const TypeError& error) {
    PyErr_SetString(PyExc_TypeError, error.what());
  } catch (const MemoryError& error) {
    PyErr_SetString(PyExc_MemoryError, error.what());
  } catch (const DeviceError& error) {
    raise_own("DeviceError", error);
  } catch (const Error& error) {
    raise_own("Error", error);
  }
}

nb::tuple list_devices() {
  const DeviceList list = [] {
    const WithoutGil unlocked;
    return devices();
  }();
  nb::list usable;
  for (const DeviceInfo& info : list.usable) {
    usable.append(nb::make_tuple(to_string(info.device), info.name, info.architecture,
                                 info.processors, info.memory));
  }
  return nb::make_tuple(usable, list.gpu_problem);
}

void bind(nb::module_& module) {
  nb::register_exception_translator(translate);
  module.attr("version") = std::string(version());
  module.def("devices", list_devices);
  bind_products(module);
  bind_movement(module);
  bind_ldl(module);
  bind_lstsq(module);
  bind_gso(module);
  bind_lll(module);
  bind_packed(module);
  bind_values(module);
  bind_fourier(module);
  bind_kernels(module);
  bind_antenna_synthesis(module);
  bind_antenna_trials(module);
  bind_antenna_inputs(module);
  bind_antenna_results(module);
}

}  // namespace
}  // namespace diatile::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro chooses the parameter.
NB_MODULE(_core, module) { diatile::python::bind(module); }
