#include "operands.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "diatile/diatile.hpp"

namespace diatile::bench {
namespace {

// Evenly spaced indices that end on the last one, where a ragged edge would be.
struct Sample {
  Sample(Index extent, Index most)
      : end(extent), step(extent <= most ? 1 : (extent / most + 1) | 1), first((end - 1) % step) {}

  [[nodiscard]] ConstView along(int axis, const ConstView& view) const {
    return view.sliced(axis, first, end, step);
  }
  [[nodiscard]] Index index(Index i) const { return first + i * step; }

  Index end;
  Index step;  // Odd, so that the indices fall on different places in a tile.
  Index first;
};

struct Samples {
  explicit Samples(const Case& spec)
      : members(spec.batch, 4), rows(spec.m, 12), columns(spec.n, 12) {}

  Sample members;
  Sample rows;
  Sample columns;
};

Array matrices(Context& context, const Case& spec, Index rows, Index columns, Order order) {
  if (order == Order::row_major) return {context, spec.type, {spec.batch, rows, columns}};
  auto owner = std::make_shared<Array>(context, spec.type, Extents{spec.batch, columns, rows});
  return {owner->view().transposed(), owner};
}

}  // namespace

Operands::Operands(Rig& rig, const Case& spec)
    : rig_(&rig),
      spec_(spec),
      d_(rig.context(), spec.type.real_part(), {spec.batch, spec.k}),
      b_(matrices(rig.context(), spec, spec.k, spec.n, spec.orders[1])),
      c_(matrices(rig.context(), spec, spec.m, spec.n, spec.orders[2])) {
  const double lowest = spec.positive ? 0 : -1;
  if (!spec.is_gram) {
    a_ = matrices(rig.context(), spec, spec.m, spec.k, spec.orders[0]);
    rig.fill(*a_, {.seed = 1, .lowest = lowest});
  }
  rig.fill(d_, {.seed = 2, .lowest = lowest, .wide = spec.wide_weights});
  rig.fill(b_, {.seed = 3, .lowest = lowest});
}

void Operands::run_diatile() {
  if (spec_.is_gram) {
    gram(rig_->context(), b_, d_, c_);
  } else {
    adb(rig_->context(), left(), d_, b_, c_,
        {.triangle = spec_.lower ? Triangle::lower : Triangle::both});
  }
}

std::unique_ptr<support::Unfused> Operands::make_peer() {
  return support::make_unfused(rig_->context(), left(), d_, b_, c_);
}

double Operands::error_of(const Work& work, bool lower_only) {
  const auto [members, rows, columns] = Samples(spec_);
  if (expected_.empty()) {
    expected_ = rig_->reference(members.along(0, rows.along(1, left())), members.along(0, d_),
                                members.along(0, columns.along(2, b_)));
  }
  rig_->fill(c_, {.lowest = std::numeric_limits<double>::quiet_NaN()});
  work();
  if (!lower_only && !rig_->is_all_finite(c_)) return std::numeric_limits<double>::infinity();

  const ConstView sampled = members.along(0, rows.along(1, columns.along(2, c_)));
  const auto got = support::values_of(copy_to(rig_->context(), sampled, Device::cpu()));
  double worst = 0;
  for (Index i = 0; i < std::ssize(got); ++i) {
    const Index row = rows.index(i / sampled.extent(2) % sampled.extent(1));
    if (lower_only && row < columns.index(i % sampled.extent(2))) continue;
    worst = std::max(worst, support::error_of(got[i], expected_[i], spec_.type));
  }
  return worst;
}

ConstView Operands::left() const { return a_ ? a_->view() : b_.view().adjoint(); }

}  // namespace diatile::bench
