// Python's numbers to and from the limbs of a Packed. Integers cross as bytes, since decimal text
// is slow and Python limits its length.
#include <fmt/format.h>
#include <nanobind/stl/string.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstring>
#include <span>
#include <vector>

#include "arguments.hpp"
#include "diatile/mp/text.hpp"
#include "fail.hpp"
#include "gil.hpp"
#include "module.hpp"
#include "owned.hpp"
#include "packed.hpp"

namespace diatile::python {
namespace {

namespace limbs = detail::limbs;
using limbs::Limb;
using limbs::Rolled;

static_assert(std::endian::native == std::endian::little);

nb::object owned_or_raise(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

// Lets signal handlers and other threads run during a long loop. A thread asks for the GIL only
// once it has waited 5 ms undisturbed, so pauses must be further apart than that.
class Pauses {
 public:
  void take_if_due() {
    if (Clock::now() < next_) return;
    {
      const WithoutGil unlocked;
    }
    if (enter_python(PyErr_CheckSignals) != 0) throw nb::python_error();
    next_ = Clock::now() + interval;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds interval{20};

  Clock::time_point next_ = Clock::now() + interval;
};

// Python's ints and two's-complement limbs. Only int's methods do this in every version.
class IntegerBytes {
 public:
  void read(nb::handle integer, std::vector<Limb>& out) const {
    int overflow = 0;
    out.assign(1, PyLong_AsLongLongAndOverflow(integer.ptr(), &overflow));
    if (overflow == 0) return;
    out.resize(nb::cast<std::size_t>(bit_length_(integer)) / 64 + 1);
    const nb::object size = nb::int_(out.size() * sizeof(Limb));
    const std::array arguments{integer.ptr(), size.ptr(), little_.ptr(), Py_True};
    const nb::object bytes =
        owned_or_raise(PyObject_Vectorcall(to_bytes_.ptr(), arguments.data(), 3, signed_.ptr()));
    std::memcpy(out.data(), PyBytes_AS_STRING(bytes.ptr()), out.size() * sizeof(Limb));
  }

  [[nodiscard]] nb::object write(const Limb* integer, int size) const {
    while (size > 1 && integer[size - 1] == limbs::sign_fill(integer[size - 2])) --size;
    if (size == 1) return nb::int_(static_cast<std::int64_t>(integer[0]));
    const nb::bytes bytes(integer, size * sizeof(Limb));
    const std::array arguments{bytes.ptr(), little_.ptr(), Py_True};
    return owned_or_raise(
        PyObject_Vectorcall(from_bytes_.ptr(), arguments.data(), 2, signed_.ptr()));
  }

 private:
  nb::handle type_ = reinterpret_cast<PyObject*>(&PyLong_Type);
  nb::object bit_length_ = type_.attr("bit_length");
  nb::object to_bytes_ = type_.attr("to_bytes");
  nb::object from_bytes_ = type_.attr("from_bytes");
  nb::str little_{"little"};
  nb::tuple signed_ = nb::make_tuple("signed");
};

// Stores the package's `Exact` values. Its errors are words that follow an entry's name.
class ElementWriter {
 public:
  explicit ElementWriter(DType type) : type_(type), size_(type.limbs()) {}

  void store(nb::handle value, Limb* out) {
    if (type_.kind == Kind::mp_integer) return store_integer(value, out);
    if (nb::isinstance<nb::str>(value)) {
      return mp::parse(nb::borrow<nb::str>(value).c_str(), type_, out);
    }
    if (nb::isinstance<nb::float_>(value)) {
      Limb fraction = 0;
      return limbs::round_into<Rolled>(out, size_,
                                       limbs::from_double(fraction, nb::cast<double>(value)));
    }
    if (nb::isinstance<nb::int_>(value)) return store_scaled(number(value, above_), 0, out);
    store_ratio(nb::cast<nb::tuple>(value), out);
  }

 private:
  limbs::Number number(nb::handle integer, std::vector<Limb>& storage) const {
    integers_.read(integer, storage);
    return limbs::from_integer<Rolled>(storage.data(), static_cast<int>(storage.size()));
  }

  void store_integer(nb::handle value, Limb* out) {
    integers_.read(nb::cast<nb::int_>(value), above_);
    if (std::ssize(above_) > size_) throw ValueError("it does not fit " + to_string(type_));
    Rolled::take(out, size_, above_.data(), static_cast<int>(above_.size()), 0,
                 limbs::sign_fill(above_.back()));
  }

  // (numerator, denominator, a power of two).
  void store_ratio(const nb::tuple& parts, Limb* out) {
    const limbs::Number above = number(parts[0], above_);
    const limbs::Number below = number(parts[1], below_);
    constexpr Index far = 4 * limbs::most_exponent;
    const Index power = std::clamp<Index>(
        PyNumber_AsSsize_t(nb::cast<nb::int_>(parts[2]).ptr(), nullptr), -far, far);
    if (below.exponent == 1) return store_scaled(above, power, out);
    scratch_.resize(limbs::scratch_to_divide(std::max({size_, above.size, below.size})));
    limbs::divide<Rolled>(out, size_, above, below, scratch_.data());
    store_scaled(limbs::load(out, size_), power, out);
  }

  void store_scaled(const limbs::Number& value, Index power, Limb* out) const {
    limbs::round_into<Rolled>(out, size_, value.scaled(power));
    const bool underflows = value.exponent + power < -limbs::most_exponent;
    if (!value.is_zero() && (underflows || !limbs::load(out, size_).is_regular())) {
      throw ValueError("it is outside the range of " + to_string(type_));
    }
  }

  DType type_;
  int size_;
  IntegerBytes integers_;
  std::vector<Limb> above_, below_, scratch_;
};

std::string entry_at(const Extents& shape, Index place) {
  Extents index = shape;
  for (int axis = shape.size() - 1; axis >= 0; place /= shape[axis--]) {
    index[axis] = place % shape[axis];
  }
  return index.size() == 0 ? "" : fmt::format("[{}]", fmt::join(index.begin(), index.end(), ", "));
}

nb::object pack_values(const std::string& operation, const std::string& name,
                       const nb::list& values, nb::handle given_shape, bool as_integers,
                       Index bits) {
  const DType type = as_integers ? mp::integer(bits) : mp::real(bits);
  const Extents shape = Arguments(operation).integers("the shape", given_shape);
  nb::object packed = new_packed(Device::cpu(), type, shape);
  const View elements = nb::cast<Packed&>(packed).array;
  ElementWriter writer(type);
  Pauses pauses;
  for (Index place = 0; place < elements.size(); ++place) {
    pauses.take_if_due();
    try {
      writer.store(values[place], static_cast<Limb*>(elements.data()) + place * (type.size / 8));
    } catch (const ValueError& error) {
      fail(operation, "{}{} cannot be used: {}", name, entry_at(shape, place), error.what());
    }
  }
  return packed;
}

// Of exactly these types, so that reading one runs no Python code that could change it.
bool is_plain_sequence(PyObject* item) {
  return PyList_CheckExact(item) || PyTuple_CheckExact(item);
}

// NOLINTNEXTLINE(misc-no-recursion): one level for each axis.
bool read_words(PyObject* item, std::span<const Index> shape, std::int64_t*& out) {
  if (shape.empty()) {
    if (!PyLong_CheckExact(item)) return false;
    int overflow = 0;
    *out++ = PyLong_AsLongLongAndOverflow(item, &overflow);
    return overflow == 0;
  }
  if (!is_plain_sequence(item) || PySequence_Fast_GET_SIZE(item) != shape[0]) return false;
  for (PyObject* const part : std::span(PySequence_Fast_ITEMS(item), shape[0])) {
    if (!read_words(part, shape.subspan(1), out)) return false;
  }
  return true;
}

// A NumPy array of int64, from regular lists of ints that all fit. Anything else gives None.
nb::object pack_words(nb::handle nested) {
  Extents shape;
  for (PyObject* item = nested.ptr(); is_plain_sequence(item);
       item = PySequence_Fast_ITEMS(item)[0]) {
    if (shape.size() == max_rank || PySequence_Fast_GET_SIZE(item) == 0) return nb::none();
    shape.push_back(PySequence_Fast_GET_SIZE(item));
  }
  Array words(dtype_of<std::int64_t>, shape);
  auto* next = words.data<std::int64_t>();
  if (!read_words(nested.ptr(), {shape.begin(), shape.end()}, next)) return nb::none();
  return numpy_integers(std::move(words));
}

// What `read` makes of each element, in row-major order.
template <class Read>
nb::list list_elements(nb::handle packed, const Read& read) {
  const nb::object on_host = moved_to(Device::cpu(), packed);
  const ConstView elements = nb::cast<const Packed&>(on_host).array;
  const DType type = elements.dtype();
  nb::list values;
  Pauses pauses;
  for (Index place = 0; place < elements.size(); ++place) {
    pauses.take_if_due();
    values.append(read(type, static_cast<const Limb*>(elements.data()) + place * (type.size / 8)));
  }
  return values;
}

// Ints; or (an odd integer, 1, a power of two), with floats for zeros, infinities and NaN.
nb::list unpack_exactly(nb::handle packed) {
  const IntegerBytes integers;
  std::vector<Limb> odd;
  return list_elements(packed, [&](DType type, const Limb* element) -> nb::object {
    const int size = type.limbs();
    if (type.kind == Kind::mp_integer) return integers.write(element, size);
    const limbs::Number value = limbs::load(element, size);
    if (!value.is_regular()) return nb::float_(limbs::to_real<Rolled, double>(value));
    const int zeros = Rolled::trailing_zeros(element, size);
    odd.assign(element, element + size + 1);
    odd.back() = 0;
    Rolled::shift_right(odd.data(), size, zeros);
    Rolled::negate_if(value.is_negative, odd.data(), size + 1);
    return nb::make_tuple(integers.write(odd.data(), size + 1), 1,
                          value.exponent - type.bits() + zeros);
  });
}

nb::list unpack_as_text(nb::handle packed) {
  return list_elements(
      packed, [](DType type, const Limb* element) { return mp::to_string(type, element); });
}

}  // namespace

void bind_values(nb::module_& module) {
  define(module, "pack", pack_values);
  define(module, "pack_words", pack_words);
  define(module, "unpack", unpack_exactly);
  define(module, "unpack_text", unpack_as_text);
}

}  // namespace diatile::python
