#include "ops/lstsq/rows.hpp"

#include <numeric>

#include "core/together.hpp"
#include "ops/streaming/tiles.hpp"

namespace diatile::detail::lstsq {
namespace {

Source source_of(const std::optional<ConstView>& view, Index rows) {
  if (!view) return {nullptr, rows};
  const bool is_complex = view->dtype().is_complex();
  const Index parts = is_complex ? 2 : 1;
  const bool is_matrix = view->rank() == 2;
  return {view->data(),
          rows,
          is_matrix ? view->extent(1) : 1,
          parts * view->stride(0),
          is_matrix ? parts * view->stride(1) : 0,
          view->dtype().real_part() == f32,
          is_complex ? (view->is_conjugated() ? -1.0 : 1.0) : 0.0};
}

// Ranks whose problems differ would not take the same steps.
void check_agreement(const Problem& problem) {
  const LstsqOptions& options = problem.options;
  std::array<Index, 8> facts{problem.x.extent(1),         problem.y.extent(1),
                             problem.dtype().size,        problem.dtype().is_complex(),
                             problem.weights.has_value(), options.intercept,
                             options.degree.value_or(-1), std::bit_cast<Index>(options.ridge)};
  merge_values(problem.team, std::span<Index>(facts), [](Index first, Index other) {
    if (first != other) fail("lstsq: the ranks differ in their columns, types, weights or options");
  });
}

}  // namespace

Sources::Sources(const Problem& problem)
    : x(source_of(problem.x, problem.x.extent(0))),
      x_low(source_of(problem.x_low, x.rows)),
      y(source_of(problem.y, x.rows)),
      y_low(source_of(problem.y_low, x.rows)),
      weights(source_of(problem.weights, x.rows)) {}

template <class Change>
Problem Rows::with_each(const Change& change) const {
  const DType type = problem_.dtype();
  Problem changed{change(problem_.x, type), change(problem_.y, type)};
  if (problem_.weights) changed.weights = change(*problem_.weights, type.real_part());
  if (problem_.x_low) changed.x_low = change(*problem_.x_low, type);
  if (problem_.y_low) changed.y_low = change(*problem_.y_low, type);
  return changed;
}

Index Rows::slab_bytes(Index rows) const {
  Index bytes = 0;
  static_cast<void>(with_each([&](const ConstView& view, DType type) {
    bytes += streaming::packed_bytes(view.sliced(0, 0, rows), type);
    return view;
  }));
  return bytes;
}

Rows::Rows(Context& context, const Problem& problem)
    : problem_(problem), in_a_slab_(problem.x.extent(0)) {
  check_agreement(problem);
  const int rank = problem.team == nullptr ? 0 : problem.team->rank();
  std::vector<Index> counts(problem.team == nullptr ? 1 : problem.team->size());
  counts[rank] = problem.x.extent(0);
  merge_values(problem.team, std::span(counts), [](Index& sum, Index term) { sum += term; });
  first_ = std::reduce(counts.begin(), counts.begin() + rank);
  count_ = std::reduce(counts.begin(), counts.end());
  if (problem.slabs == nullptr) return;

  // The normal equations, their factors and their sums in double-double stay beside the slabs.
  const Index parts = problem.dtype().is_complex() ? 2 : 1;
  const Index unknowns = parts * count_coefficients(problem.x.shape(), problem.options);
  const Index kept = 96 * unknowns * (unknowns + problem.y.extent(1));
  const Index limit = problem.slabs->bytes_on(context), sets = streaming::Ferry::sets_on(context);
  while (slab_bytes(in_a_slab_) >
         std::min(streaming::ample_step_bytes, (limit - kept) / 2 / sets)) {
    if (in_a_slab_ <= 1) {
      streaming::fail_for_room("lstsq", kept + 2 * sets * slab_bytes(in_a_slab_), limit);
    }
    in_a_slab_ = streaming::halved(in_a_slab_);
  }
  ferry_.emplace(context, problem.slabs->access, slab_bytes(in_a_slab_), 0);
}

void Rows::for_each_slab(const std::function<void(const Problem&, Index)>& use) {
  const Index rows = problem_.x.extent(0);
  if (!ferry_) return use(problem_, first_);
  for (Index first = 0; first < rows; first += in_a_slab_) {
    ferry_->next_step();
    const Index end = std::min(first + in_a_slab_, rows);
    use(with_each([&](const ConstView& view, DType type) {
          return ferry_->bring(view.sliced(0, first, end), type);
        }),
        first_ + first);
  }
}

}  // namespace diatile::detail::lstsq
