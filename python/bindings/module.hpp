// The parts of diatile._core. The package wraps each function with its defaults and its docstring.
#pragma once

#include <nanobind/nanobind.h>

namespace diatile::python {

void bind_products(nanobind::module_& module);
void bind_movement(nanobind::module_& module);
void bind_ldl(nanobind::module_& module);
void bind_lstsq(nanobind::module_& module);
void bind_gso(nanobind::module_& module);
void bind_lll(nanobind::module_& module);
void bind_packed(nanobind::module_& module);
void bind_values(nanobind::module_& module);
void bind_fourier(nanobind::module_& module);
void bind_kernels(nanobind::module_& module);
void bind_antenna_synthesis(nanobind::module_& module);
void bind_antenna_trials(nanobind::module_& module);
void bind_antenna_inputs(nanobind::module_& module);
void bind_antenna_results(nanobind::module_& module);

/// Defines a function whose arguments may all be None.
template <class Result, class... Parameters>
void define(nanobind::module_& module, const char* name, Result (*function)(Parameters...)) {
  module.def(name, function, (static_cast<void>(sizeof(Parameters)), nanobind::arg().none())...);
}

}  // namespace diatile::python
