#include "diatile/gso.hpp"

#include <memory>

#include "call.hpp"
#include "diatile/copy.hpp"
#include "gil.hpp"
#include "module.hpp"
#include "packed.hpp"

namespace diatile::python {
namespace {

// The package calls it under a lock.
struct HeldBasis {
  std::optional<GramSchmidt> found;
  Settings settings;
};

constexpr const char* basis_capsule = "diatile.GramSchmidt";

HeldBasis& basis_in(const nb::capsule& capsule) {
  return *static_cast<HeldBasis*>(capsule.data(basis_capsule));
}

void destroy_basis(void* pointer) noexcept {
  const WithoutGil unlocked;  // Freeing GPU memory waits for the GPU.
  delete static_cast<HeldBasis*>(pointer);
}

Operand& basis_of(Call& call, nb::handle packed) {
  Operand& basis = call.input("basis", packed);
  basis.require_rank(2);
  return basis;
}

nb::capsule make_gso(nb::handle packed, nb::handle is_gram, int accuracy, int precision,
                     const nb::tuple& settings) {
  Call call("gso", settings);
  const GsoOptions options{call.read().flag("gram", is_gram), accuracy, precision};
  Operand& basis = basis_of(call, packed);
  auto held = std::make_unique<HeldBasis>();
  held->settings = call.read().settings(settings);
  call.run(
      [&](Context& context) {
        held->settings.device = {context.device()};
        held->found.emplace(context, basis.view(), options);
      },
      Memory::kept);
  return {held.release(), basis_capsule, destroy_basis};
}

Index update_gso(const nb::capsule& capsule, nb::handle packed) {
  HeldBasis& held = basis_in(capsule);
  Call call("GramSchmidt.update", held.settings);
  Operand& basis = basis_of(call, packed);
  Index first_row = 0;
  call.run([&](Context& context) { first_row = held.found->update(context, basis.view()); },
           Memory::kept);
  return first_row;
}

// The shape of the squared norms, the precision, the good bits, the device, ranks and the profile.
nb::tuple gso_figures(const nb::capsule& capsule) {
  const GramSchmidt& found = *basis_in(capsule).found;
  const ConstView norms = found.squared_norms();
  return nb::make_tuple(to_tuple(norms.shape()), found.dtype().bits(), found.good_bits(),
                        to_string(norms.device()).c_str(), as_bytes(found.ranks()),
                        as_bytes(found.profile()));
}

// A copy, on the device of the work.
nb::object gso_part(const nb::capsule& capsule, bool is_norms) {
  const HeldBasis& held = basis_in(capsule);
  const ConstView part = is_norms ? held.found->squared_norms() : held.found->coefficients();
  Call call("GramSchmidt", held.settings);
  Operand& out = *call.given("the result", new_packed(part.device(), part.dtype(), part.shape()));
  call.run([&](Context& context) { copy(context, part, out.view()); });
  return out.array();
}

}  // namespace

void bind_gso(nb::module_& module) {
  define(module, "make_gso", make_gso);
  define(module, "gso_update", update_gso);
  define(module, "gso_figures", gso_figures);
  define(module, "gso_part", gso_part);
}

}  // namespace diatile::python
