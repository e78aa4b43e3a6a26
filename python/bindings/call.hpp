// What every operation does with its arrays: finds their library, device and stream, promotes
// their types, makes the outputs, and runs the work without the GIL.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <list>
#include <optional>

#include "arguments.hpp"
#include "operand.hpp"

namespace diatile::python {

/// What becomes of the memory that the work allocates.
enum class Memory : std::uint8_t {
  temporary,  ///< It may come from the pool of the arrays' library, and go back when the call ends.
  kept,       ///< It is diatile's own, and the call waits, so that any stream may use it later.
};

/// Name all of the caller's arrays first, with input() and given(). Then come promote() and
/// output(), and last run().
class Call {
 public:
  Call(std::string_view operation, const nb::tuple& settings);
  Call(std::string_view operation, const Settings& settings);

  [[nodiscard]] std::string_view operation() const { return operation_; }
  [[nodiscard]] const Arguments& read() const { return arguments_; }

  Operand& input(std::string_view name, nb::handle array);
  /// An array to write to, or null for None.
  Operand* given(std::string_view name, nb::handle array);

  /// The operand whose library makes the outputs and orders the work.
  [[nodiscard]] const Operand& lead() const { return *lead_; }
  /// Whether that library has f64 and c128.
  [[nodiscard]] bool has_float64() const;

  /// The type to compute in, which the result's library has. Null operands are skipped.
  [[nodiscard]] DType promote(std::initializer_list<const Operand*> operands,
                              std::initializer_list<Scalar> scalars = {}) const;

  /// Checks an array that was given, or else makes one. With `zeroed`, a new one holds zeros.
  Operand& output(std::string_view name, Operand* given, const Extents& shape, Element element,
                  bool zeroed = false);

  /// Whether the work will have finished when run() returns.
  [[nodiscard]] bool waits() const;
  /// The lead's stream, if it is on a GPU and its library shows one.
  [[nodiscard]] std::optional<Stream> stream() const { return stream_of(*lead_); }
  /// Whether that stream is being recorded into a graph.
  [[nodiscard]] bool is_captured() const;
  void run(const std::function<void(Context&)>& work, Memory memory = Memory::temporary);
  /// The same, or else `in_slabs` with the arrays as they lie on the host and the bytes that its
  /// slabs may take: if the settings limit the memory, or if a GPU is to do the work and does not
  /// hold them.
  void run_or_stream(const std::function<void(Context&)>& work,
                     const std::function<void(Context&, std::size_t)>& in_slabs);
  /// The owners of memory that the work took from the library's pool and did not give back. It
  /// lasts for as long as they do.
  [[nodiscard]] nb::list still_borrowed() const;

 private:
  Operand& add(std::string_view name, nb::handle array, Role role);
  void check_same_device(const Operand& first, const Operand& second) const;
  [[nodiscard]] Device work_device() const;
  [[nodiscard]] std::optional<Stream> stream_of(const Operand& operand) const;
  [[nodiscard]] std::vector<Stream> other_streams() const;
  [[nodiscard]] bool overfills(Context& gpu) const;
  void upload_sequences();
  void* borrow(std::size_t bytes);

  std::string_view operation_;
  Arguments arguments_;
  Settings settings_;
  std::list<Operand> operands_;
  const Operand* lead_ = nullptr;
  /// The first operand that has a device, as a list has not.
  const Operand* placed_ = nullptr;
  std::vector<nb::object> borrowed_;
  std::vector<void*> unreturned_;
  std::function<bool(Context&)> instead_;  // Says whether it did the work.
};

}  // namespace diatile::python
