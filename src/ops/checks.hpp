// The argument checks that operations share. Each message starts with the operation's name.
#pragma once

#include <complex>
#include <string_view>

#include "core/backend.hpp"
#include "diatile/scalar.hpp"
#include "diatile/view.hpp"

namespace diatile::detail {

/// Whether rounding to f32 turns a number that is not zero into zero or infinity.
bool is_lost_in_f32(std::complex<double> value);

/// A view, with the name that messages give it.
struct Named {
  std::string_view name;
  const ConstView& view;
};

class Checks {
 public:
  Checks(std::string_view operation, Backend& backend) : operation_(operation), backend_(backend) {}

  /// A vector has `core_rank` 1 and a matrix 2. Axes before those are batch axes.
  void has_rank(const Named& argument, int core_rank) const;
  /// f32, f64, c64 or c128.
  void is_floating(const Named& argument) const;
  /// Those, or an mp::real.
  void is_floating_or_mp(const Named& argument) const;
  /// A built-in integer, f32, f64 or an mp type.
  void is_real_number(const Named& argument) const;
  void is_on_device(const Named& argument) const;
  /// On the device, with a place of its own for each entry.
  void is_writable(const Named& output) const;
  void same_type(const Named& argument, const Named& other) const;
  void apart(const Named& output, const Named& other,
             std::string_view remedy = "write to separate memory") const;

  /// The value, rounded to the precision of `target`: f32, or else f64. For an mp type, use the
  /// Scalar itself once this has passed it.
  [[nodiscard]] std::complex<double> scalar(std::string_view name, const Scalar& scalar,
                                            const Named& target, bool hermitian = false) const;

 private:
  std::string_view operation_;
  Backend& backend_;
};

}  // namespace diatile::detail
