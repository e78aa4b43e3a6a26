#include "io/elements.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <span>

#include "core/dispatch.hpp"
#include "core/layout.hpp"
#include "diatile/convert.hpp"
#include "diatile/mp/text.hpp"
#include "diatile/scalar.hpp"

namespace diatile::io {
namespace {

using Value = std::complex<double>;

struct Half {
  std::uint16_t bits;
};
struct Boolean {
  std::uint8_t byte;
};

Value widened(Half half) {
  const unsigned exponent = (half.bits >> 10U) & 31U;
  const unsigned fraction = half.bits & 1023U;
  double size = exponent == 0 ? fraction * 0x1p-24
                              : (1024 + fraction) * 0x1p-25 * static_cast<double>(1U << exponent);
  if (exponent == 31) {
    size = fraction == 0 ? std::numeric_limits<double>::infinity()
                         : std::numeric_limits<double>::quiet_NaN();
  }
  return half.bits >> 15U == 0 ? size : -size;
}
Value widened(Boolean flag) { return flag.byte == 0 ? 0 : 1; }
template <class T>
Value widened(std::complex<T> value) {
  return value;
}
template <class T>
Value widened(T value) {
  return static_cast<double>(value);
}

using Widen = void (*)(const std::byte* from, DType type, std::span<Value> to);

template <class T>
void widen(const std::byte* from, DType /*type*/, std::span<Value> to) {
  for (Value& value : to) {
    T element;
    std::memcpy(&element, from, sizeof(T));
    value = widened(element);
    from += sizeof(T);
  }
}

void widen_mp(const std::byte* from, DType type, std::span<Value> to) {
  using Limits = std::numeric_limits<double>;
  for (Value& value : to) {
    const Scalar number(type, from);
    double rounded = number.to_complex().real();
    if (!number.exact().empty()) {
      const double size = std::clamp(std::abs(rounded), Limits::denorm_min(), Limits::max());
      rounded = std::copysign(size, rounded);
    }
    value = rounded;
    from += type.size;
  }
}

template <class... Types>
Widen widener_among(DType type) {
  Widen found = nullptr;
  ((found = type == dtype_of<Types> ? &widen<Types> : found), ...);
  return found;
}

Widen widener(DType type) {
  if (type.is_mp()) return &widen_mp;
  if (type == f16) return &widen<Half>;
  if (type == dtype_of<bool>) return &widen<Boolean>;
  return widener_among<std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t,
                       std::uint16_t, std::uint32_t, std::uint64_t, float, double,
                       std::complex<float>, Value>(type);
}

Order order_of(const ConstView& array) {
  return detail::is_dense(array, Order::row_major) ? Order::row_major : Order::column_major;
}

// Calls visit(offset, value) in the order of memory until it returns true, and gives that offset.
// Going through blocks of complex doubles keeps each loop to one instance for all types.
template <class Visit>
std::optional<Index> scan(const ConstView& array, Visit visit) {
  const Widen widen_block = widener(array.dtype());
  if (widen_block == nullptr || !detail::is_dense(array, order_of(array)) ||
      array.is_conjugated()) {
    fail<TypeError>("cannot read the values of this {} view", to_string(array.dtype()));
  }
  const auto* const bytes = static_cast<const std::byte*>(array.data());
  const Index size = array.size();
  std::array<Value, 512> block;
  for (Index start = 0; start < size; start += std::ssize(block)) {
    const Index count = std::min(std::ssize(block), size - start);
    widen_block(bytes + start * array.dtype().size, array.dtype(),
                {block.data(), block.data() + count});
    for (Index i = 0; i < count; ++i) {
      if (visit(start + i, block[i])) return start + i;
    }
  }
  return {};
}

Index index_along(const ConstView& array, int axis, Index offset) {
  return array.extent(axis) == 1 ? 0 : offset / array.stride(axis) % array.extent(axis);
}

std::string describe_value(const ConstView& array, Index offset, const std::string& place) {
  const void* const element =
      static_cast<const std::byte*>(array.data()) + offset * array.dtype().size;
  if (array.dtype().is_mp()) {
    return fmt::format("{} is {}", place, mp::to_string(array.dtype(), element, 17));
  }
  const Value value = value_at(element, array.dtype());
  return array.dtype().is_complex()
             ? fmt::format("{} is {}{:+}j", place, value.real(), value.imag())
             : fmt::format("{} is {}", place, value.real());
}

std::optional<std::string> describe(const ConstView& array, std::optional<Index> offset) {
  if (!offset) return {};
  return describe_value(array, *offset, describe_place(index_at(array, *offset)));
}

}  // namespace

bool is_file_type(DType type) { return !type.is_mp() && widener(type) != nullptr; }

Array zeros(DType type, const Extents& shape) {
  Array array(type, shape);
  std::fill_n(static_cast<char*>(array.view().data()), array.view().size() * type.size, 0);
  return array;
}

const void* element_of(const ConstView& matrix, Index row, Index column) {
  const Index offset = row * matrix.stride(0) + column * matrix.stride(1);
  return static_cast<const std::byte*>(matrix.data()) + offset * matrix.dtype().size;
}

double array_bytes(DType type, const Extents& shape) {
  double bytes = type.size;
  for (const Index extent : shape) bytes *= static_cast<double>(extent);
  return bytes;
}

std::complex<double> value_at(const void* element, DType type) {
  Value value;
  widener(type)(static_cast<const std::byte*>(element), type, {&value, 1});
  return value;
}

Array convert(const ConstView& from, DType type, std::string_view name, const Warn& warn) {
  if (type.is_mp()) return convert_to_mp(from, type);
  return convert(
      from, type,
      [&](Index offset) {
        return fmt::format("{}: {}", name, describe_place(index_at(from, offset)));
      },
      warn);
}

Array convert(const ConstView& from, DType type, const PlaceNamer& place, const Warn& warn) {
  if (!detail::is_floating(type)) fail<TypeError>("cannot convert to {}", to_string(type));
  Array result(type, from.shape(), order_of(from));
  std::optional<Index> vanished;
  const auto lost = detail::dispatch_floating(type, [&]<class T>() {
    using Real = detail::RealOf<T>;
    auto* const out = static_cast<Real*>(result.view().data());
    return scan(from, [&](Index offset, Value value) {
      const auto real = static_cast<Real>(value.real());
      const auto imag = static_cast<Real>(value.imag());
      if constexpr (detail::is_complex<T>) {
        out[2 * offset] = real;
        out[2 * offset + 1] = imag;
      } else {
        out[offset] = real;
        if (value.imag() != 0) return true;
      }
      if (real == 0 && imag == 0 && value != 0.0 && !vanished) vanished = offset;
      return std::isinf(real) != std::isinf(value.real()) ||
             std::isinf(imag) != std::isinf(value.imag());
    });
  });
  if (lost) {
    fail("{}, which {} cannot hold", describe_value(from, *lost, place(*lost)), to_string(type));
  }
  if (vanished) {
    warn(fmt::format("{}, which becomes zero in {}",
                     describe_value(from, *vanished, place(*vanished)), to_string(type)));
  }
  return result;
}

Array convert_to_mp(const ConstView& from, DType type) {
  std::optional<Array> singles;
  if (needs_widening(from.dtype())) {
    auto* const out = singles.emplace(f32, from.shape(), order_of(from)).data<float>();
    scan(from, [&](Index offset, Value value) {
      out[offset] = static_cast<float>(value.real());
      return false;
    });
  }
  Context host;
  return convert_to(host, singles ? singles->view() : from, type);
}

std::optional<std::int64_t> whole_bits(const ConstView& array) {
  double largest = 1;
  const auto fraction = scan(array, [&](Index, Value value) {
    largest = std::max(largest, std::abs(value.real()));
    return !std::isfinite(value.real()) || value.real() != std::trunc(value.real());
  });
  return fraction ? std::nullopt : std::optional<std::int64_t>(std::ilogb(largest) + 1);
}

Extents index_at(const ConstView& array, Index offset) {
  Extents index;
  for (int axis = 0; axis < array.rank(); ++axis) index.push_back(index_along(array, axis, offset));
  return index;
}

std::string describe_place(const Extents& index) {
  const int rank = index.size();
  if (rank < 2) return fmt::format("entry {}", rank == 0 ? 1 : index[0] + 1);
  std::string place;
  for (int axis = 0; axis < rank - 2; ++axis) {
    place += fmt::format("{}{}, ", axis == 0 ? "matrix " : "", index[axis] + 1);
  }
  return fmt::format("{}row {}, column {}", place, index[rank - 2] + 1, index[rank - 1] + 1);
}

std::optional<std::string> find_off_diagonal(const ConstView& array) {
  return describe(array, scan(array, [&](Index offset, Value value) {
                    return value != 0.0 &&
                           index_along(array, -2, offset) != index_along(array, -1, offset);
                  }));
}

std::optional<std::string> find_imaginary(const ConstView& array) {
  return describe(array, scan(array, [](Index, Value value) { return value.imag() != 0; }));
}

std::optional<std::string> find_fraction(const ConstView& array) {
  return describe(array, scan(array, [](Index, Value value) {
                    return value.real() != std::trunc(value.real());
                  }));
}

std::optional<std::string> find_non_finite(const ConstView& array, const PlaceNamer& place) {
  const std::optional<Index> offset = scan(array, [](Index, Value value) {
    return !std::isfinite(value.real()) || !std::isfinite(value.imag());
  });
  return offset && place ? describe_value(array, *offset, place(*offset)) : describe(array, offset);
}

}  // namespace diatile::io
