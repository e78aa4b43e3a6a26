#include "diatile/kernels.hpp"

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "diatile/detail/report_fields.hpp"
#include "module.hpp"

namespace diatile::python {
namespace {

namespace nb = nanobind;

// Records become dictionaries and lists become tuples. As in JSON, an empty string is None.
struct ToPython {
  nb::object operator()(const std::string& text) const {
    return text.empty() ? nb::none() : nb::cast(text);
  }
  nb::object operator()(const Dim3& sides) const {
    return nb::make_tuple(sides.x, sides.y, sides.z);
  }
  template <class T>
  nb::object operator()(const std::optional<T>& value) const {
    return value ? (*this)(*value) : nb::none();
  }
  template <class T>
  nb::object operator()(const std::vector<T>& values) const {
    nb::list list;
    for (const T& value : values) list.append((*this)(value));
    return nb::tuple(list);
  }
  template <class T>
  nb::object operator()(const T& value) const {
    if constexpr (std::is_arithmetic_v<T>) {
      return nb::cast(value);
    } else {
      nb::dict fields;
      detail::for_each_field(
          value, [&](const char* name, const auto& field) { fields[name] = (*this)(field); });
      return fields;
    }
  }
};

using GivenSides = std::optional<std::array<std::int64_t, 3>>;

std::optional<Dim3> as_dim3(const GivenSides& sides) {
  if (!sides) return {};
  return Dim3{(*sides)[0], (*sides)[1], (*sides)[2]};
}

// A path need not be UTF-8.
std::string as_path(const nb::bytes& path) { return {path.c_str(), path.size()}; }

nb::object inspect_kernels(const nb::bytes& path, const std::string& kernel,
                           const GivenSides& block, const GivenSides& grid, std::int64_t shared,
                           bool opt_in, const std::string& arch,
                           const std::vector<std::string>& expect, bool exact,
                           const std::vector<nb::bytes>& sources) {
  KernelsOptions options{kernel, as_dim3(block), as_dim3(grid), shared,
                         opt_in, arch,           expect,        exact};
  for (const nb::bytes& source : sources) options.source.push_back(as_path(source));
  const std::string file = as_path(path);
  const KernelReport report = [&] {
    const nb::gil_scoped_release unlocked;
    return kernels(file, options);
  }();
  return ToPython()(report);
}

}  // namespace

void bind_kernels(nb::module_& module) {
  module.def("kernels", inspect_kernels, nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(),
             nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg());
}

}  // namespace diatile::python
