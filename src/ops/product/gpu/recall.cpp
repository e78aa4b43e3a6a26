// The plans of the last few products.
#include <array>
#include <cstdint>

#include "ops/product/gpu/plan.hpp"

namespace diatile::detail::gpu {
namespace {

// Of an address, a plan heeds only its alignment, and whether it is null or another operand's.
Product at_fixed_places(Product p) {
  const auto placed = [](const std::byte* data, std::uintptr_t place) {
    const std::uintptr_t address = place << 48U | reinterpret_cast<std::uintptr_t>(data) % 16;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return data == nullptr ? nullptr : reinterpret_cast<std::byte*>(address);
  };
  p.b.data = placed(p.b.data, p.b.data == p.a.data ? 1 : 2);
  p.a.data = placed(p.a.data, 1);
  p.d.data = placed(p.d.data, 3);
  p.c.data = placed(p.c.data, 4);
  return p;
}

struct Remembered {
  Product product;  // No real one has zero rows, as this has at first.
  Environment environment;
  Plan plan;
};

}  // namespace

Plan recall_plan(const Product& product, const Environment& environment) {
  thread_local std::array<Remembered, 16> recent;
  thread_local std::size_t oldest = 0;
  const Product key = at_fixed_places(product);
  for (const Remembered& entry : recent) {
    if (entry.product == key && entry.environment == environment) return entry.plan;
  }
  const Plan plan = choose_plan(key, environment);
  recent.at(oldest) = {key, environment, plan};
  oldest = (oldest + 1) % recent.size();
  return plan;
}

}  // namespace diatile::detail::gpu
