// Carries out a plan for a permutation.
#include <algorithm>
#include <array>
#include <vector>

#include "core/backend.hpp"
#include "cpu/threads.hpp"
#include "ops/permute/cpu/plan.hpp"
#include "ops/permute/cpu/route.hpp"

namespace diatile::detail::cpu::tiles {
namespace {

// The elements from `first` up to `end`, counted in the output's order.
void move_elements(const Permutation& p, Index first, Index end) {
  constexpr Index staged_bytes = 4 * kib;
  alignas(line_bytes) std::array<std::byte, staged_bytes> staged;
  const Kernels& loops = kernels();
  const std::array<Offset, 1> here{};
  const int size = p.element_bytes;
  const Axis inner = p.axes()[0];
  const Index longest = p.scaling.is_identity() ? inner.extent : staged_bytes / size;

  PerAxis index{};
  for (Index axis = 0, rest = first; rest > 0; rest /= p.all_axes[axis++].extent) {
    index[axis] = rest % p.all_axes[axis].extent;
  }
  while (first < end) {
    const Index count = std::min({inner.extent - index[0], end - first, longest});
    const auto [from, to] = offset_of(index, p.axes());
    if (p.scaling.is_identity()) {
      loops.copy_rows({p.from + from, p.to + to, here, {}}, {{count, inner.from, inner.to}, size});
    } else {
      loops.copy_rows({p.from + from, staged.data(), here, {}}, {{count, inner.from, size}, size});
      loops.scale(staged.data(), count * size, p.scaling);
      loops.copy_rows({staged.data(), p.to + to, here, {}}, {{count, size, inner.to}, size});
    }
    first += count;
    index[0] += count;
    for (int axis = 0; axis + 1 < p.rank && index[axis] == p.all_axes[axis].extent; ++axis) {
      index[axis] = 0;
      ++index[axis + 1];
    }
  }
}

class TileMover {
 public:
  TileMover(const Permutation& permutation, const Plan& plan)
      : p_(permutation),
        grid_(plan.grid),
        buffer_(grid_.tile_bytes()),
        carries_(plan.streams ? grid_.panel() : 0) {}

  void move(Index first, Index end) {
    Tile tile = grid_.tile(first);
    Move next = move_of(tile);
    for (Index number = first; number < end; ++number) {
      checkpoint();
      const Move now = next;
      Carries* const carries = carries_.empty() ? nullptr : &carries_[tile.column];
      next = number + 1 < end ? move_of(tile = grid_.tile(number + 1)) : Move{};
      const Ahead ahead = next.input();
      // Storing leaves more room for reads than loading does.
      now.route->load(now.from, buffer_.data(), ahead.share(0, 1, 3));
      kernels().scale(buffer_.data(), now.route->bytes(), p_.scaling);
      now.route->store(buffer_.data(), now.to, ahead.share(1, 3, 3), carries);
    }
    for (Carries& carries : carries_) carries.finish();
  }

 private:
  Move move_of(const Tile& tile) {
    const auto [from, to] = offset_of(tile.first, p_.axes());
    return routes_.move(tile, p_.from + from, p_.to + to, p_.element_bytes, p_.axes());
  }

  const Permutation& p_;
  const Grid& grid_;
  Routes routes_;
  Buffer buffer_;
  std::vector<Carries> carries_;
};

}  // namespace

void run(const Permutation& permutation, const Plan& plan) {
  if (plan.method == Method::elements) {
    parallel_ranges(plan.workers, permutation.elements(),
                    [&](Index first, Index end, int) { move_elements(permutation, first, end); });
    return;
  }
  PerWorker<TileMover> movers(plan.workers);
  parallel_ranges(plan.workers, plan.grid.count(), [&](Index first, Index end, int worker) {
    movers.get(worker, permutation, plan).move(first, end);
  });
}

}  // namespace diatile::detail::cpu::tiles

namespace diatile::detail {

void run_on_cpu(Backend& backend, const Permutation& permutation) {
  const cpu::tiles::Plan plan =
      cpu::tiles::make_plan(permutation, {backend.threads()}, backend.forced_method);
  backend.last_method = name_of(plan.method);
  cpu::tiles::run(permutation, plan);
}

}  // namespace diatile::detail
