// The way to diatile._libraries, which has an adapter for each array library.
#pragma once

#include <nanobind/nanobind.h>

#include <array>
#include <span>
#include <string_view>

namespace diatile::python {

namespace nb = nanobind;

/// The adapter of one library, at work on one argument of an operation.
class Adapter {
 public:
  Adapter(std::string_view operation, std::string_view argument, nb::handle array);

  /// Calls a method, named by a string literal. The adapter turns a failure into an error that
  /// names the argument.
  template <class... Arguments>
  nb::object operator()(const char* method, const Arguments&... arguments) const {
    const std::array<nb::object, sizeof...(Arguments)> owned{nb::cast(arguments)...};
    return call(method, owned);
  }

  [[nodiscard]] Adapter for_argument(std::string_view argument) const;
  [[nodiscard]] std::string_view operation() const { return operation_; }
  [[nodiscard]] std::string_view argument() const { return argument_; }
  [[nodiscard]] int priority() const { return library_.priority; }
  [[nodiscard]] bool is_like(const Adapter& other) const {
    return library_.adapter.is(other.library_.adapter);
  }

 private:
  struct Library {
    nb::handle adapter;
    int priority;
  };

  static Library library_of(nb::handle array);
  nb::object call(const char* method, std::span<const nb::object> arguments) const;

  std::string_view operation_;
  std::string_view argument_;
  Library library_;
};

}  // namespace diatile::python
