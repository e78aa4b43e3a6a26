#include "packed.hpp"

#include <nanobind/stl/string.h>

#include <algorithm>
#include <bit>

#include "call.hpp"
#include "contexts.hpp"
#include "core/backend.hpp"
#include "diatile/convert.hpp"
#include "diatile/copy.hpp"
#include "fail.hpp"
#include "gil.hpp"
#include "module.hpp"

namespace diatile::python {
namespace {

template <class Work>
auto work_on(Device device, const Work& work) {
  const Lease lease(device, {}, nullptr);
  const WithoutGil unlocked;
  lease.context().set_stream(nullptr);
  return work(lease.context());
}

// One limb of each integer, on the host.
Array limb_of_each(Context& context, const ConstView& integers, int limb) {
  const auto* const first = static_cast<const std::uint64_t*>(integers.data()) + limb;
  return copy_to(context,
                 vector_view(integers.device(), first, integers.size(), integers.dtype().limbs()),
                 Device::cpu());
}

// Gives the shape of an array of any library, and whether it holds integers.
nb::tuple inspect_array(const std::string& operation, const std::string& name, nb::handle array) {
  Call call(operation, Settings{});
  const Operand& operand = call.input(name, array);
  operand.require_real();
  return nb::make_tuple(to_tuple(operand.shape()), is_integer(operand.element()));
}

// A copy of an array of any library, or of a Packed, on its device.
nb::object convert_array(const std::string& operation, const std::string& name, nb::handle array,
                         bool to_integers, Index bits, nb::handle threads) {
  Call call(operation, nb::make_tuple(nb::none(), threads, nb::none()));
  Operand& from = call.input(name, array);
  from.make_convertible();
  Operand& to = call.output(name, nullptr, from.shape(),
                            element_of(to_integers ? mp::integer(bits) : mp::real(bits)));
  call.run([&](Context& context) { convert(context, from.view(), to.view()); });
  return to.array();
}

nb::object move_packed(const std::string& operation, nb::handle packed, nb::handle device) {
  const auto [chosen, is_any_gpu] = Arguments(operation).device(device);
  const bool stays = is_any_gpu && nb::cast<const Packed&>(packed).array.device().is_cuda();
  return stays ? nb::borrow(packed) : moved_to(chosen, packed);
}

}  // namespace

nb::object new_packed(Device device, DType type, const Extents& shape, bool zeroed) {
  return nb::cast(work_on(device, [&](Context& context) {
    Array array(context, type, shape);
    if (const Index bytes = array.view().size() * type.size; zeroed && bytes > 0) {
      context.backend().fill_bytes(array.view().data(), bytes, 0);
    }
    context.synchronize();
    return Packed{std::move(array)};
  }));
}

nb::object packed_integers(Array integers) {
  if (integers.dtype().is_mp()) return nb::cast(Packed{std::move(integers)});
  return nb::cast(work_on(integers.device(), [&](Context& context) {
    return Packed{convert_to(context, integers, mp::integer(64))};
  }));
}

// It reads from the top, so that little leaves a GPU.
Index largest_integer_bits(const Packed& packed) {
  const ConstView integers = packed.array;
  const Index count = integers.size();
  if (count == 0) return 0;
  return work_on(integers.device(), [&](Context& context) -> Index {
    const int top = integers.dtype().limbs() - 1;
    const Array highest = limb_of_each(context, integers, top);
    const auto* const signs = highest.data<std::uint64_t>();
    for (int limb = top; limb >= 0; --limb) {
      const Array plane = limb_of_each(context, integers, limb);
      const auto* const limbs = plane.data<std::uint64_t>();
      std::uint64_t used = 0;
      for (Index i = 0; i < count; ++i) used |= limbs[i] ^ (0 - (signs[i] >> 63U));
      if (used != 0) return Index{64} * limb + static_cast<Index>(std::bit_width(used));
    }
    return 0;
  });
}

nb::object moved_to(Device device, nb::handle packed) {
  const Array& source = nb::cast<const Packed&>(packed).array;
  if (source.device() == device) return nb::borrow(packed);
  const auto copied = [](const Array& from, Device to) {
    return work_on(to.is_cuda() ? to : from.device(),
                   [&](Context& context) { return copy_to(context, from, to); });
  };
  const bool is_between_gpus = device.is_cuda() && source.device().is_cuda();
  return nb::cast(Packed{is_between_gpus ? copied(copied(source, Device::cpu()), device)
                                         : copied(source, device)});
}

void bind_packed(nb::module_& module) {
  // Adapters keep the type for good, and daemon threads may keep instances.
  nb::set_leak_warnings(false);
  nb::class_<Packed>(module, "Packed")
      .def_prop_ro("shape", [](const Packed& self) { return to_tuple(self.array.shape()); })
      .def_prop_ro("bits", [](const Packed& self) { return self.array.dtype().bits(); })
      .def_prop_ro("is_integer",
                   [](const Packed& self) { return self.array.dtype().kind == Kind::mp_integer; })
      .def_prop_ro("device", [](const Packed& self) { return to_string(self.array.device()); });
  module.attr("most_bits") = mp::most_bits;
  define(module, "integer_bits", largest_integer_bits);
  define(module, "inspect", inspect_array);
  define(module, "convert", convert_array);
  define(module, "move", move_packed);
}

}  // namespace diatile::python
