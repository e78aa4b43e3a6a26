#include "ops/ratios/cpu/run.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "core/backend.hpp"
#include "cpu/threads.hpp"
#include "ops/permute/cpu/route.hpp"
#include "ops/ratios/cpu/divide.hpp"

namespace diatile::detail::cpu::tiles {
namespace {

using Matrices = Ratios::Matrices;

enum AxisName : int { member_axis, row_axis, column_axis };

std::array<Axis, 3> axes_between(const Ratios& r, const Matrices& from, const Matrices& to) {
  return {Axis{r.batch, from.batch_stride, to.batch_stride},
          Axis{r.rows, from.row_stride, to.row_stride},
          Axis{r.columns, from.column_stride, to.column_stride}};
}

// Whether their elements follow each other in memory along the same axis.
bool run_alike(const Ratios& r, const Matrices& first, const Matrices& second) {
  const auto axes = axes_between(r, first, second);
  const auto inner = [&](Index Axis::* stride) {
    const AxisList order = sorted_by(axes, stride);
    const int* const found =
        std::ranges::find_if(order, [&](int axis) { return axes[axis].extent > 1; });
    return found != order.end() ? *found : 0;
  };
  return inner(&Axis::from) == inner(&Axis::to);
}

Ratios members_of(Ratios r, Index first, Index count) {
  r.batch = count;
  r.first_zeros += first * r.first_zeros_stride;
  for (Matrices* matrices : {&r.a, &r.out, &r.twin}) {
    if (matrices->data != nullptr) matrices->data = matrices->at(first, 0, 0);
  }
  return r;
}

template <class Number>
Number& number_at(const Matrices& matrices, Index member, Index row, Index column) {
  return *reinterpret_cast<Number*>(matrices.at(member, row, column));
}

template <class T>
void divide_column(const Ratios& r, Index member, Index column) {
  using Number = NumberOf<T>;
  const Number divisor =
      column < r.rows ? number_at<Number>(r.a, member, column, column) : Number{};
  const Index first = r.triangle == Triangle::lower ? column : 0;
  const Index last = r.triangle == Triangle::upper ? column : r.rows;
  for (Index row = 0; row < r.rows; ++row) {
    Number value = number_at<Number>(r.a, member, row, column);
    if (first <= row && row <= last) divide_each(&value, &divisor, 0, 1);
    for (const Matrices* output : {&r.out, &r.twin}) {
      if (output->data == nullptr) continue;
      Number& result = number_at<Number>(*output, member, row, column) = value;
      if constexpr (is_complex<T>) result.im = output->conjugate ? -value.im : value.im;
    }
  }
}

// Finds the first zeros, and copies each diagonal to a row of `copies`, if that has memory.
void read_diagonals(const Ratios& r, Index first, Index end, const Matrices& copies) {
  dispatch_floating(r.type, [&]<class T>() {
    for (Index member = first; member < end; ++member) {
      for (Index j = r.diagonal() - 1; j >= 0; --j) {
        const auto entry = number_at<NumberOf<T>>(r.a, member, j, j);
        if (is_zero(entry) && r.first_zeros != nullptr)
          r.first_zeros[member * r.first_zeros_stride] = j;
        if (copies.data != nullptr) number_at<NumberOf<T>>(copies, member - first, 0, j) = entry;
      }
    }
  });
}

void divide_elements(const Ratios& r, int workers) {
  read_diagonals(r, 0, r.batch, {});
  parallel_ranges(workers, r.batch * r.columns, [&](Index first, Index end, int) {
    dispatch_floating(r.type, [&]<class T>() {
      for (Index i = first; i < end; ++i) divide_column<T>(r, i / r.columns, i % r.columns);
    });
  });
}

// How tiles lie in the buffer where they are divided: as in a, unless its rows are too short for
// vectors. Then they run along the longest axis, which may be that of the batch.
class Layout {
 public:
  Layout(const Ratios& r, const Grid& grid) : size_(r.type.size) {
    const PerAxis& pieces = grid.pieces();
    std::ranges::copy(sorted_by(axes_between(r, r.a, r.a), &Axis::from), order_.begin());
    if (pieces[order_[0]] < 32) {
      const auto longest = std::ranges::max_element(order_, {}, [&](int i) { return pieces[i]; });
      std::rotate(order_.begin(), longest, longest + 1);
    }
  }

  /// The axes, from the one along which elements follow each other.
  [[nodiscard]] const std::array<int, 3>& order() const { return order_; }

  [[nodiscard]] Matrices dense(std::byte* data, const PerAxis& extents) const {
    PerAxis strides{};
    for (Index stride = size_; const int axis : order_) {
      strides[axis] = std::exchange(stride, stride * extents[axis]);
    }
    return {data, strides[member_axis], strides[row_axis], strides[column_axis]};
  }

 private:
  Index size_;
  std::array<int, 3> order_{};
};

class TileDivider {
 public:
  /// Without memory in `diagonals`, each tile must hold whole matrices.
  TileDivider(const Ratios& ratios, const Plan& plan, const Layout& layout,
              const Matrices& diagonals)
      : r_(ratios),
        grid_(plan.grid),
        layout_(layout),
        diagonals_(diagonals),
        values_(grid_.tile_bytes()),
        spare_(grid_.tile_bytes()) {
    outputs_.reserve(2);
    for (const Matrices& matrices : {r_.out, r_.twin}) {
      if (matrices.data == nullptr) continue;
      Output& output = outputs_.emplace_back();
      output.matrices = matrices;
      // In place, the lines are in the cache already.
      if (!plan.streams || matrices.data == r_.a.data) continue;
      output.carries.resize(run_alike(r_, r_.a, matrices) ? 1 : grid_.panel());
    }
  }

  void run(Index first, Index end) {
    Tile next_tile = grid_.tile(first);
    Move next = input_of(next_tile);
    for (Index number = first; number < end; ++number) {
      checkpoint();
      const Tile tile = next_tile;
      const Move now = next;
      next = number + 1 < end ? input_of(next_tile = grid_.tile(number + 1)) : Move{};
      const bool divides = meets_triangle(tile);
      const std::size_t steps = (divides ? 2 : 1) + outputs_.size();
      std::size_t step = 0;
      const auto ahead = [&] { return next.input().share(step++, steps); };

      now.route->load(now.from, values_.data(), ahead());
      if (divides) divide(tile, {ahead(), now.route->bytes() / line_bytes + 1});
      for (Output& output : outputs_) store(tile, output, ahead());
    }
    for (Output& output : outputs_) {
      for (Carries& carries : output.carries) carries.finish();
    }
  }

 private:
  struct Output {
    Matrices matrices;
    Routes routes;
    std::vector<Carries> carries;
  };

  static std::byte* corner(const Matrices& matrices, const Tile& tile) {
    return matrices.at(tile.first[member_axis], tile.first[row_axis], tile.first[column_axis]);
  }

  [[nodiscard]] Matrices values(const Tile& tile) const {
    return layout_.dense(values_.data(), tile.extents);
  }

  Move input_of(const Tile& tile) {
    return inputs_.move(tile, corner(r_.a, tile), values_.data(), r_.type.size,
                        axes_between(r_, r_.a, values(tile)));
  }

  [[nodiscard]] bool meets_triangle(const Tile& tile) const {
    const Index below = tile.first[row_axis] - tile.first[column_axis];
    if (r_.triangle == Triangle::lower) return below + tile.extents[row_axis] > 0;
    return r_.triangle == Triangle::both || below < tile.extents[column_axis];
  }

  // They start at the tile's first member and column.
  Matrices divisors_of(const Tile& tile) {
    const Index member = tile.first[member_axis];
    const Index members = tile.extents[member_axis];
    Matrices divisors = diagonals_;
    if (divisors.data != nullptr) {
      divisors.data = divisors.at(member, 0, tile.first[column_axis]);
    } else {
      divisors = layout_.dense(spare_.data(), {members, 1, r_.diagonal()});
      read_diagonals(r_, member, member + members, divisors);
    }
    return divisors;
  }

  void divide(const Tile& tile, Prefetcher next) {
    const Matrices divisors = divisors_of(tile);
    const Matrices all = values(tile);
    const auto [inner, middle, outer] = layout_.order();
    const Index length = tile.extents[inner];
    // A row of the buffer moves this far below the diagonal with each element.
    const Index slope = inner == row_axis ? 1 : inner == column_axis ? -1 : 0;
    const Index side = r_.triangle == Triangle::lower ? 1 : r_.triangle == Triangle::upper ? -1 : 0;

    std::array<Index, 3> at{};
    for (at[outer] = 0; at[outer] < tile.extents[outer]; ++at[outer]) {
      for (at[middle] = 0; at[middle] < tile.extents[middle]; ++at[middle]) {
        at[inner] = 0;
        // Element k is in the triangle if inside + k·side·slope ≥ 0.
        const Index inside = side * (tile.first[row_axis] + at[row_axis] - tile.first[column_axis] -
                                     at[column_axis]);
        Index end = length;
        if (side * slope > 0) {
          at[inner] = std::max<Index>(-inside, 0);
        } else if (side * slope < 0 || inside < 0) {
          end = std::min(inside + 1, length);
        }
        if (at[inner] >= end) continue;
        divide_(
            {all.at(at[member_axis], at[row_axis], at[column_axis]),
             divisors.at(at[member_axis], 0, at[column_axis]), inner == row_axis, end - at[inner]},
            next);
      }
    }
  }

  void store(const Tile& tile, Output& output, const Ahead& ahead) {
    const Move move =
        output.routes.move(tile, values_.data(), corner(output.matrices, tile), r_.type.size,
                           axes_between(r_, values(tile), output.matrices));
    Carries* const carries =
        output.carries.empty() ? nullptr : &output.carries[tile.column % output.carries.size()];
    if (move.route->is_loaded() && !output.matrices.conjugate) {
      return move.route->store(move.from, move.to, ahead, carries);
    }
    move.route->load(move.from, spare_.data(), ahead.share(0, 2));
    kernels().scale(spare_.data(), move.route->bytes(), {r_.type, output.matrices.conjugate});
    move.route->store(spare_.data(), move.to, ahead.share(1, 2), carries);
  }

  const Ratios& r_;
  const Grid& grid_;
  Layout layout_;
  Matrices diagonals_;
  Divide divide_ = divide_for(r_.type);
  Buffer values_;
  Buffer spare_;
  Routes inputs_;
  std::vector<Output> outputs_;
};

Plan plan_of(const Ratios& r, const Limits& limits, std::string_view forced) {
  // Tiles must suit an output that runs across a, if there is one.
  const bool by_twin = r.twin.data != nullptr && run_alike(r, r.a, r.out);
  // With fewer entries than this, plain loops end before the tiles' tables are made.
  const Method method = r.batch * r.rows * r.columns < 1024 ? Method::elements : Method::tiles;
  return make_plan(axes_between(r, r.a, by_twin ? r.twin : r.out), r.type.size, method, limits,
                   forced);
}

bool has_whole_matrices(const Ratios& r, const Grid& grid) {
  return grid.pieces()[row_axis] == r.rows && grid.pieces()[column_axis] == r.columns;
}

void divide_tiles(Backend& backend, const Ratios& r, const Plan& plan) {
  const Layout layout(r, plan.grid);
  Matrices diagonals;
  if (!has_whole_matrices(r, plan.grid)) {
    // Copied first, since in place one tile overwrites what others divide by.
    diagonals = layout.dense(backend.workspace(r.batch * r.diagonal() * r.type.size),
                             {r.batch, 1, r.diagonal()});
    parallel_ranges(plan.workers, r.batch, [&](Index first, Index end, int) {
      Matrices rest = diagonals;
      rest.data = diagonals.at(first, 0, 0);
      read_diagonals(r, first, end, rest);
    });
  }
  PerWorker<TileDivider> dividers(plan.workers);
  parallel_ranges(plan.workers, plan.grid.count(), [&](Index first, Index end, int worker) {
    dividers.get(worker, r, plan, layout, diagonals).run(first, end);
  });
}

}  // namespace

void run(Backend& backend, const Ratios& ratios, const Limits& limits) {
  const Index diagonal_bytes = ratios.diagonal() * ratios.type.size;
  const Index room = std::min(backend.workspace_limit(), 16 * mib);
  const Index group = even_piece(ratios.batch, room / diagonal_bytes, 1);
  for (Index first = 0; first < ratios.batch; first += group) {
    const Ratios r = members_of(ratios, first, std::min(group, ratios.batch - first));
    const Plan plan = plan_of(r, limits, backend.forced_method);
    backend.last_method = name_of(plan.method);
    if (plan.method == Method::tiles) {
      divide_tiles(backend, r, plan);
    } else {
      divide_elements(r, plan.workers);
    }
  }
}

}  // namespace diatile::detail::cpu::tiles

namespace diatile::detail {

void run_on_cpu(Backend& backend, const Ratios& ratios) {
  cpu::tiles::run(backend, ratios, {backend.threads()});
}

}  // namespace diatile::detail
