#include "ops/checks.hpp"

#include <algorithm>
#include <cmath>

#include "core/dispatch.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "diatile/mp/detail/floats.hpp"

namespace diatile::detail {

bool is_lost_in_f32(std::complex<double> value) {
  const std::complex<float> rounded(value);
  const float size = std::max(std::abs(rounded.real()), std::abs(rounded.imag()));
  return value != 0.0 && (size == 0 || std::isinf(size));
}

void Checks::has_rank(const Named& argument, int core_rank) const {
  if (argument.view.rank() < core_rank) {
    fail("{}: {} must be a {} or a batch of them, but its shape is {}", operation_, argument.name,
         core_rank == 2 ? "matrix" : "vector", to_string(argument.view.shape()));
  }
}

void Checks::is_floating(const Named& argument) const {
  if (!detail::is_floating(argument.view.dtype())) {
    fail<TypeError>("{}: {} is {}, but must be f32, f64, c64 or c128", operation_, argument.name,
                    to_string(argument.view.dtype()));
  }
}

void Checks::is_floating_or_mp(const Named& argument) const {
  const DType type = argument.view.dtype();
  if (type.kind == Kind::mp_integer) {
    fail<TypeError>("{}: {} is {}, but must be a float; convert it to an mp::real", operation_,
                    argument.name, to_string(type));
  }
  if (!type.is_mp()) is_floating(argument);
}

void Checks::is_real_number(const Named& argument) const {
  const DType type = argument.view.dtype();
  const bool is_integer = type.kind == Kind::signed_integer || type.kind == Kind::unsigned_integer;
  if (!type.is_mp() && type != f32 && type != f64 && !(is_integer && type.size <= 8)) {
    fail<TypeError>("{}: {} is {}, but must be an integer, f32, f64 or of an mp type", operation_,
                    argument.name, to_string(type));
  }
}

void Checks::is_on_device(const Named& argument) const {
  const ConstView& view = argument.view;
  if (view.device() != backend_.device()) {
    fail("{}: {} is on {}, but the context is on {}", operation_, argument.name,
         to_string(view.device()), to_string(backend_.device()));
  }
  if (view.size() > 0) backend_.check_reachable(operation_, argument.name, view.data());
}

void Checks::is_writable(const Named& output) const {
  is_on_device(output);
  if (overlaps_itself(output.view)) {
    fail("{}: the strides of the output {} put several of its entries in one place", operation_,
         output.name);
  }
}

void Checks::same_type(const Named& argument, const Named& other) const {
  if (argument.view.dtype() != other.view.dtype()) {
    fail<TypeError>("{}: {} is {}, but {} is {}; convert one of them", operation_, argument.name,
                    to_string(argument.view.dtype()), other.name, to_string(other.view.dtype()));
  }
}

void Checks::apart(const Named& output, const Named& other, std::string_view remedy) const {
  if (overlap(other.view, output.view)) {
    fail("{}: the output {} overlaps {}; {}", operation_, output.name, other.name, remedy);
  }
}

std::complex<double> Checks::scalar(std::string_view name, const Scalar& scalar,
                                    const Named& target, bool hermitian) const {
  const DType type = target.view.dtype();
  const std::complex<double> value = scalar.to_complex();
  if (value.imag() != 0 && (hermitian || !type.is_complex())) {
    fail<TypeError>("{}: {} is {}{:+}i, but must be real, since {} is {}", operation_, name,
                    value.real(), value.imag(), target.name,
                    hermitian ? "Hermitian" : to_string(type));
  }
  const std::span<const std::uint64_t> exact = scalar.exact();
  if (type.kind == Kind::mp_integer) {
    bool is_whole = std::isfinite(value.real()) && value.real() == std::floor(value.real());
    if (!exact.empty()) {
      const int size = static_cast<int>(exact.size()) - 1;
      is_whole = limbs::load(exact.data(), size).exponent >=
                 64 * size - limbs::Rolled::trailing_zeros(exact.data(), size);
    }
    if (!is_whole) {
      fail("{}: {} is not an integer, but {} is {}", operation_, name, target.name,
           to_string(type));
    }
  }
  if (type.is_mp()) return value;
  if (!exact.empty() && (value == 0.0 || std::isinf(value.real()))) {
    fail("{}: {} is outside the range of {}", operation_, name, to_string(type));
  }
  if (type.real_part() == f64) return value;
  if (std::isfinite(std::abs(value)) && is_lost_in_f32(value)) {
    fail("{}: {} has magnitude {}, which is outside the range of {}", operation_, name,
         std::abs(value), to_string(type));
  }
  return std::complex<float>(value);
}

}  // namespace diatile::detail
