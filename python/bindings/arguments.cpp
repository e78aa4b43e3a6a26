#include "arguments.hpp"

#include <charconv>
#include <limits>

#include "adapter.hpp"
#include "fail.hpp"
#include "packed.hpp"

namespace diatile::python {
namespace {

bool is_word(nb::handle text, const char* word) {
  return PyUnicode_CompareWithASCIIString(text.ptr(), word) == 0;
}

}  // namespace

void Arguments::wrong_type(std::string_view name, nb::handle value, std::string_view wanted) const {
  // Anything else, such as KeyboardInterrupt, is not the argument's fault.
  if (PyErr_Occurred() != nullptr && PyErr_ExceptionMatches(PyExc_Exception) == 0) {
    throw nb::python_error();
  }
  PyErr_Clear();
  fail<TypeError>(operation_, "{} must be {}, but is of type {}", name, wanted,
                  nb::inst_name(value).c_str());
}

Scalar Arguments::scalar(std::string_view name, nb::handle value) const {
  if (!nb::isinstance<nb::float_>(value) && !nb::isinstance<nb::int_>(value)) {
    if (nb::isinstance<Packed>(value)) {
      const nb::object on_host = moved_to(Device::cpu(), value);
      const ConstView number = nb::cast<const Packed&>(on_host).array;
      return {number.dtype(), number.data()};
    }
    Adapter(operation_, name, value)("admit", value);
  }
  const Py_complex number = PyComplex_AsCComplex(value.ptr());
  if (PyErr_Occurred() == nullptr) return std::complex(number.real, number.imag);
  if (PyErr_ExceptionMatches(PyExc_OverflowError) == 0) wrong_type(name, value, "one number");
  PyErr_Clear();
  fail(operation_, "{} is outside the range of float64", name);
}

double Arguments::real(std::string_view name, nb::handle value) const {
  const std::complex<double> number = scalar(name, value).to_complex();
  if (number.imag() != 0) wrong_type(name, value, "a real number");
  return number.real();
}

bool Arguments::flag(std::string_view name, nb::handle value) const {
  // Any string is true, "no" too.
  const int truth = PyNumber_Check(value.ptr()) != 0 ? PyObject_IsTrue(value.ptr()) : -1;
  if (truth < 0) wrong_type(name, value, "True or False");
  return truth != 0;
}

Index Arguments::integer(std::string_view name, nb::handle value) const {
  const Py_ssize_t number = PyNumber_AsSsize_t(value.ptr(), nullptr);
  if (PyErr_Occurred() != nullptr) wrong_type(name, value, "an integer");
  return number;
}

Extents Arguments::integers(std::string_view name, nb::handle values) const {
  const auto listed = nb::steal<nb::tuple>(PySequence_Tuple(values.ptr()));
  if (!listed.is_valid()) wrong_type(name, values, "a sequence of integers");
  if (listed.size() > max_rank) {
    fail(operation_, "{} has {} entries, but an array can have at most {} axes", name,
         listed.size(), max_rank);
  }
  Extents numbers;
  for (const nb::handle value : listed) {
    if (PyIndex_Check(value.ptr()) == 0)
      wrong_type(fmt::format("each of {}", name), value, "an integer");
    numbers.push_back(integer(name, value));
  }
  return numbers;
}

std::size_t Arguments::bytes(std::string_view name, nb::handle value) const {
  const Index count = integer(name, value);
  if (count < 0) fail(operation_, "{} is {}, but must be a number of bytes", name, count);
  return static_cast<std::size_t>(count);
}

Triangle Arguments::triangle(nb::handle value) const {
  constexpr std::string_view wanted = R"("both", "lower" or "upper")";
  if (!nb::isinstance<nb::str>(value)) wrong_type("triangle", value, wanted);
  if (is_word(value, "both")) return Triangle::both;
  if (is_word(value, "lower")) return Triangle::lower;
  if (is_word(value, "upper")) return Triangle::upper;
  fail(operation_, "triangle is {}, but must be {}", nb::repr(value).c_str(), wanted);
}

FourierMethod Arguments::fourier_method(nb::handle value) const {
  constexpr std::string_view wanted = R"("auto", "direct", "separable" or "nufft")";
  if (!nb::isinstance<nb::str>(value)) wrong_type("method", value, wanted);
  if (is_word(value, "auto")) return FourierMethod::automatic;
  if (is_word(value, "direct")) return FourierMethod::direct;
  if (is_word(value, "separable")) return FourierMethod::separable;
  if (is_word(value, "nufft")) return FourierMethod::nufft;
  fail(operation_, "method is {}, but must be {}", nb::repr(value).c_str(), wanted);
}

DType Arguments::complex_type(nb::handle name) const {
  if (is_word(name, "complex64")) return c64;
  if (is_word(name, "complex128")) return c128;
  fail<TypeError>(operation_, "dtype is {}, but must be complex64 or complex128",
                  nb::repr(name).c_str());
}

DeviceChoice Arguments::device(nb::handle value) const {
  // Through repr, since a string need not be valid UTF-8. torch.device prints as its name.
  const nb::str quoted = nb::repr(nb::str(value));
  const std::string_view whole = quoted.c_str();
  const std::string_view text = whole.substr(1, whole.size() - 2);
  if (text == "cpu" || text == "cpu:0") return {Device::cpu()};
  if (text == "cuda") return {Device::cuda(), true};
  if (constexpr std::string_view prefix = "cuda:"; text.starts_with(prefix)) {
    int index = 0;
    const auto [end, error] = std::from_chars(text.begin() + prefix.size(), text.end(), index);
    if (error == std::errc{} && end == text.end() && index >= 0) return {Device::cuda(index)};
  }
  fail(operation_, R"(device is {}, but must be "cpu", "cuda", "cuda:N" or None)",
       nb::repr(value).c_str());
}

Settings Arguments::settings(const nb::tuple& values) const {
  Settings settings;
  if (const nb::handle value = values[0]; !value.is_none()) settings.device = device(value);
  if (const nb::handle value = values[1]; !value.is_none()) {
    const Index threads = integer("threads", value);
    if (threads < 0 || threads > std::numeric_limits<int>::max()) {
      fail(operation_, "threads is {}, but must be a count, or None for the default", threads);
    }
    settings.threads = static_cast<int>(threads);
  }
  if (const nb::handle value = values[2]; !value.is_none()) {
    settings.workspace_limit = bytes("workspace_limit", value);
  }
  if (values.size() > 3) settings.result_bits = integer("result_bits", values[3]);
  if (values.size() > 4) {
    settings.memory = bytes("memory_limit", values[4]);
    if (settings.memory == 0)
      fail(operation_, "memory_limit is 0, but must be a number of bytes, or None");
  }
  return settings;
}

}  // namespace diatile::python
