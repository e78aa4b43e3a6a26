// What every operation does with its arrays: finds their library, device and stream, promotes
// their types, makes the outputs, and runs the work without the GIL.
#pragma once

#include <functional>
#include <initializer_list>
#include <list>
#include <optional>

#include "arguments.hpp"
#include "operand.hpp"

namespace diatile::python {

/// Name all of the caller's arrays first, with input() and given(). Then come promote() and
/// output(), and last run().
class Call {
 public:
  Call(std::string_view operation, const nb::tuple& settings);

  [[nodiscard]] const Arguments& read() const { return arguments_; }

  Operand& input(std::string_view name, nb::handle array);
  /// An array to write to, or null for None.
  Operand* given(std::string_view name, nb::handle array);

  /// The type to compute in, which the result's library has. Null operands are skipped.
  [[nodiscard]] DType promote(std::initializer_list<const Operand*> operands,
                              std::initializer_list<Scalar> scalars = {}) const;

  /// Checks an array that was given, or else makes one. With `zeroed`, a new one holds zeros.
  Operand& output(std::string_view name, Operand* given, const Extents& shape, Element element,
                  bool zeroed = false);

  /// Whether the work will have finished when run() returns.
  [[nodiscard]] bool waits() const;
  void run(const std::function<void(Context&)>& work);

 private:
  Operand& add(std::string_view name, nb::handle array, Role role);
  void check_same_device(const Operand& first, const Operand& second) const;
  [[nodiscard]] Device work_device() const;
  [[nodiscard]] std::optional<Stream> stream_of(const Operand& operand) const;
  [[nodiscard]] std::vector<Stream> other_streams() const;
  void upload_sequences();
  void* borrow(std::size_t bytes);

  std::string_view operation_;
  Arguments arguments_;
  Settings settings_;
  std::list<Operand> operands_;
  /// The operand whose library makes the outputs and orders the work.
  const Operand* lead_ = nullptr;
  /// The first operand that has a device, as a list has not.
  const Operand* placed_ = nullptr;
  std::vector<nb::object> borrowed_;
};

}  // namespace diatile::python
