// Arguments that are not arrays. Each is read here, so that a wrong one is named in the error.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>
#include <string_view>

#include "diatile/context.hpp"
#include "diatile/fourier.hpp"
#include "diatile/scalar.hpp"
#include "diatile/triangle.hpp"
#include "diatile/view.hpp"

namespace diatile::python {

namespace nb = nanobind;

/// "cuda" names no one GPU.
struct DeviceChoice {
  Device device;
  bool is_any_gpu = false;
};

/// The keywords that every operation takes.
struct Settings {
  std::optional<DeviceChoice> device;
  int threads = 0;
  std::size_t workspace_limit = ContextOptions{}.workspace_limit;
  /// The width of a result of Packed operands. With 0 it is that of the first.
  Index result_bits = 0;
  std::size_t memory = 0;  ///< For slabs. With 0, only what does not fit a GPU is streamed.
};

class Arguments {
 public:
  explicit Arguments(std::string_view operation) : operation_(operation) {}

  [[nodiscard]] Scalar scalar(std::string_view name, nb::handle value) const;
  [[nodiscard]] double real(std::string_view name, nb::handle value) const;
  [[nodiscard]] bool flag(std::string_view name, nb::handle value) const;
  [[nodiscard]] Index integer(std::string_view name, nb::handle value) const;
  [[nodiscard]] Extents integers(std::string_view name, nb::handle values) const;
  [[nodiscard]] std::size_t bytes(std::string_view name, nb::handle value) const;
  [[nodiscard]] Triangle triangle(nb::handle value) const;
  [[nodiscard]] FourierMethod fourier_method(nb::handle value) const;
  /// From a type's name: c64 or c128.
  [[nodiscard]] DType complex_type(nb::handle name) const;
  [[nodiscard]] DeviceChoice device(nb::handle value) const;
  /// From the tuple (device, threads, workspace_limit), any of which may be None, and perhaps
  /// result_bits.
  [[nodiscard]] Settings settings(const nb::tuple& values) const;

 private:
  [[noreturn]] void wrong_type(std::string_view name, nb::handle value,
                               std::string_view wanted) const;

  std::string_view operation_;
};

}  // namespace diatile::python
