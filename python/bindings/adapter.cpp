// The tables here are guarded by the GIL, and what they refer to is never released.
#include "adapter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "gil.hpp"

namespace diatile::python {
namespace {

// Python finds a method several times faster by a name that it has seen before.
PyObject* interned(const char* literal) {
  static auto& names = *new std::unordered_map<const char*, PyObject*>;
  PyObject*& name = names[literal];
  if (name == nullptr) name = PyUnicode_InternFromString(literal);
  if (name == nullptr) throw nb::python_error();
  return name;
}

// Nothing with a destructor lies between Python and enter_python, as it would in nanobind's calls.
nb::object call_method(nb::handle self, const char* method, std::span<const nb::object> arguments) {
  std::array<PyObject*, 8> all{self.ptr()};
  std::ranges::transform(arguments, all.begin() + 1, &nb::object::ptr);
  PyObject* const name = interned(method);
  PyObject* const result = enter_python(
      [&] { return PyObject_VectorcallMethod(name, all.data(), 1 + arguments.size(), nullptr); });
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

}  // namespace

Adapter::Adapter(std::string_view operation, std::string_view argument, nb::handle array)
    : operation_(operation), argument_(argument), library_(library_of(array)) {}

Adapter::Library Adapter::library_of(nb::handle array) {
  static auto& by_type = *new std::unordered_map<PyObject*, Library>;
  if (const auto found = by_type.find(array.type().ptr()); found != by_type.end()) {
    return found->second;
  }
  nb::object adapter = call_method(nb::module_::import_("diatile._libraries"), "library_of",
                                   std::array{nb::borrow(array)});
  const auto priority = nb::cast<int>(adapter.attr("priority"));
  return by_type[array.type().inc_ref().ptr()] = {adapter.release(), priority};
}

Adapter Adapter::for_argument(std::string_view argument) const {
  Adapter other = *this;
  other.argument_ = argument;
  return other;
}

nb::object Adapter::call(const char* method, std::span<const nb::object> arguments) const {
  try {
    return call_method(library_.adapter, method, arguments);
  } catch (const nb::python_error& error) {
    const nb::str subject(fmt::format("{}: {}", operation_, argument_).c_str());
    call_method(library_.adapter, "explain",
                std::array<nb::object, 2>{nb::borrow(error.value()), subject});
    throw;
  }
}

}  // namespace diatile::python
