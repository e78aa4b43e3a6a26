#include "support/movement.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "support/elements.hpp"

namespace diatile::support {
namespace {

template <class Real>
using Parts = std::array<Real, 2>;

template <class T>
T read(const std::byte* from, std::size_t bytes = sizeof(T)) {
  T value{};
  std::memcpy(&value, from, bytes);
  return value;
}

float from_half(unsigned bits) {
  const int exponent = static_cast<int>(bits >> 10U & 31U);
  const auto fraction = static_cast<float>(bits & 1023U);
  float size =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
  return (bits & 0x8000U) != 0 ? -size : size;
}

std::uint16_t to_half(float x) {
  if (std::isnan(x)) return 0x7e00;
  const float size = std::min(std::abs(x), 65536.0F);
  const int exponent = size < 0x1p-14F ? -14 : std::ilogb(size);
  // A fraction that rounds up to 2048 carries into the exponent, as it should.
  const auto steps = static_cast<int>(std::nearbyint(std::ldexp(size, 10 - exponent)));
  return (std::signbit(x) ? 0x8000 : 0) + (exponent + 14) * 1024 + steps;
}

// The sign is the top bit of an element's last byte.
void conjugate(std::byte* element, DType type) { element[type.size - 1] ^= std::byte{0x80}; }

template <class Real>
void multiply(std::byte* element, DType type, Number scale) {
  const auto [x, y] = read<Parts<Real>>(element, type.size);
  const auto re = static_cast<Real>(scale.real());
  const auto im = static_cast<Real>(scale.imag());
  if (re == 1 && im == 0) return;
  const Parts<Real> product =
      im == 0 ? Parts<Real>{x * re, y * re} : Parts<Real>{x * re - y * im, x * im + y * re};
  std::memcpy(element, &product, type.size);
}

void scale_element(std::byte* element, DType type, Number scale) {
  if (type.real_part() == f32) return multiply<float>(element, type, scale);
  if (type.real_part() == f64) return multiply<double>(element, type, scale);
  const std::uint16_t product =
      to_half(from_half(read<std::uint16_t>(element)) * static_cast<float>(scale.real()));
  std::memcpy(element, &product, sizeof(product));
}

template <class Real>
Match divide(std::byte* element, const std::byte* divisor, DType type) {
  const auto [x, y] = read<Parts<Real>>(element, type.size);
  const auto [re, im] = read<Parts<Real>>(divisor, type.size);
  Parts<Real> result{x / re, y / re};
  if (std::isinf(im) || (std::isinf(re) && im != 0)) {
    result.fill(std::isfinite(x) && std::isfinite(y) ? 0 : NAN);
  } else if (im != 0) {
    // The range of long double holds every product.
    const long double c = re;
    const long double d = im;
    result = {static_cast<Real>((x * c + y * d) / (c * c + d * d)),
              static_cast<Real>((y * c - x * d) / (c * c + d * d))};
  }
  std::memcpy(element, &result, type.size);
  return im == 0 ? Match::value : Match::near;
}

template <class Real>
bool parts_match(DType type, const std::byte* got, const std::byte* expected, Match match) {
  const auto x = read<Parts<Real>>(got, type.size);
  const auto y = read<Parts<Real>>(expected, type.size);
  if (match == Match::value) {
    return std::ranges::equal(x, y, [](Real p, Real q) {
      return std::isnan(p) ? std::isnan(q) : p == q && std::signbit(p) == std::signbit(q);
    });
  }
  using Limits = std::numeric_limits<Real>;
  const long double allowed = 8 * unit_roundoff(type);
  const auto is_in_range = [&](const Parts<Real>& z) {
    const long double most = Limits::max() * (1 - allowed);
    return std::abs(z[0]) < most && std::abs(z[1]) < most;
  };
  if (!is_in_range(x) || !is_in_range(y)) return !is_in_range(x) && !is_in_range(y);
  const auto size = [](long double re, long double im) { return std::sqrt(re * re + im * im); };
  return size(x[0] - y[0], x[1] - y[1]) <= allowed * size(y[0], y[1]) + 2 * Limits::denorm_min();
}

// A constant size spares a call of memcpy for each element.
void copy_element(std::byte* to, const std::byte* from, int size) {
  if (size == 1) return void(*to = *from);
  if (size == 2) return void(std::memcpy(to, from, 2));
  if (size == 4) return void(std::memcpy(to, from, 4));
  std::memcpy(to, from, size);
}

}  // namespace

std::vector<std::string> permute_methods(Device device) {
  if (device.is_cuda()) return {"", "runs", "tiles"};
  return {"", "elements", "tiles"};
}

std::vector<std::string> in_place_methods(Device device) {
  std::vector<std::string> methods = permute_methods(device);
  methods.emplace_back("slabs");
  return methods;
}

bool matches(DType type, const std::byte* got, const std::byte* expected, Match match) {
  if (std::memcmp(got, expected, type.size) == 0) return true;
  if (match == Match::bits) return false;
  if (type == f16) {
    return std::isnan(from_half(read<std::uint16_t>(got))) &&
           std::isnan(from_half(read<std::uint16_t>(expected)));
  }
  return type.real_part() == f32 ? parts_match<float>(type, got, expected, match)
                                 : parts_match<double>(type, got, expected, match);
}

Extents transposing_axes(int rank) {
  Extents axes;
  for (int axis = 0; axis < rank; ++axis) axes.push_back(axis);
  std::swap(axes[rank - 2], axes[rank - 1]);
  return axes;
}

Extents reordered(const Extents& values, const Extents& axes) {
  Extents result;
  for (const Index axis : axes) result.push_back(values[axis < 0 ? axis + values.size() : axis]);
  return result;
}

void reference_permute(const ConstView& a, const Extents& axes, const View& out,
                       const TransposeOptions& options) {
  const DType type = a.dtype();
  const bool flips =
      type.is_complex() && (a.is_conjugated() != options.conjugate) != out.is_conjugated();
  const Number given = options.scale.to_complex();
  const Number scale = out.is_conjugated() ? std::conj(given) : given;
  const Extents strides = reordered(a.strides(), axes);

  std::array<Index, max_rank> index{};
  Index from = 0;
  Index to = 0;
  for (Index left = out.size(); left > 0; --left) {
    std::byte* element = static_cast<std::byte*>(out.data()) + to * type.size;
    copy_element(element, static_cast<const std::byte*>(a.data()) + from * type.size, type.size);
    if (flips) conjugate(element, type);
    if (scale != 1.0) scale_element(element, type, scale);
    for (int axis = out.rank() - 1; axis >= 0; --axis) {
      const bool wraps = ++index[axis] == out.shape()[axis];
      const Index steps = wraps ? 1 - std::exchange(index[axis], 0) : 1;
      from += steps * strides[axis];
      to += steps * out.strides()[axis];
      if (!wraps) break;
    }
  }
}

ReferenceRatios reference_ratios(const ConstView& a, const View& out, Triangle triangle) {
  const DType type = a.dtype();
  const Index rows = a.extent(-2);
  const Index columns = a.extent(-1);
  const std::vector<Index> from = offsets(a, a.shape());
  const std::vector<Index> to = offsets(out, a.shape());
  const auto* input = static_cast<const std::byte*>(a.data());

  Index matrices = 1;
  for (int axis = 0; axis < a.rank() - 2; ++axis) matrices *= a.extent(axis);
  ReferenceRatios result{std::vector<Index>(matrices, -1), std::vector(from.size(), Match::bits)};
  for (Index matrix = 0, entry = 0; matrix < matrices; ++matrix) {
    for (Index i = 0; i < rows; ++i) {
      for (Index j = 0; j < columns; ++j, ++entry) {
        std::byte* element = static_cast<std::byte*>(out.data()) + to[entry] * type.size;
        copy_element(element, input + from[entry] * type.size, type.size);
        if (triangle == Triangle::both || (triangle == Triangle::lower ? i >= j : i <= j)) {
          const std::byte* divisor = input + from[entry + (j - i) * columns] * type.size;
          result.matches[entry] = type.real_part() == f32 ? divide<float>(element, divisor, type)
                                                          : divide<double>(element, divisor, type);
        }
        if (a.is_conjugated() != out.is_conjugated()) conjugate(element, type);
        Index& first_zero = result.first_zeros[matrix];
        if (i == j && first_zero < 0 && load(a, from[entry]) == 0.0) first_zero = i;
      }
    }
  }
  return result;
}

}  // namespace diatile::support
