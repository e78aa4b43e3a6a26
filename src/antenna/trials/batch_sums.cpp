#include "antenna/trials/batch_sums.hpp"

#include "diatile/adb.hpp"

namespace diatile::detail::antenna {
namespace {

// 256 MiB.
constexpr Index most_table_entries = Index{1} << 25;

}  // namespace

bool BatchSums::is_possible(const Model& model, Index directions, double tolerance) {
  return tolerance >= 4 * least_fourier_tolerance_c64 &&
         (!model.is_conformal() ||
          directions * parts_of(model) <= most_table_entries / std::ssize(model.shares));
}

BatchSums::BatchSums(Context& context, const Model& model, std::span<const Vector3> directions,
                     double tolerance)
    : context_(context),
      model_(model),
      gains_(directions.size(), 1),
      staged_table_(context),
      staged_weights_(context),
      staged_sums_(context) {
  if (model.is_conformal()) {
    make_table(directions);
  } else {
    make_plan(directions, tolerance);
  }
}

void BatchSums::make_plan(std::span<const Vector3> directions, double tolerance) {
  const int dims = model_.aperture.dims();
  const std::vector<double> positions = model_.aperture.coordinates(model_.offsets);
  const std::vector<double> cosines = model_.aperture.coordinates(directions);
  Staged<double> staged_positions(context_);
  Staged<double> staged_cosines(context_);
  const auto view = [&](std::span<const double> list) {
    return matrix_view(context_.device(), list.data(), std::ssize(list) / dims, dims);
  };
  plan_.emplace(context_, view(staged_positions.send(positions)),
                view(staged_cosines.send(cosines)), c64, FourierOptions{.tolerance = tolerance});
  context_.backend().synchronize();
  for_each_range(context_, std::ssize(directions), [&](Index first, Index end) {
    for (Index n = first; n < end; ++n) {
      gains_[n] = static_cast<float>(model_.element(model_.groups[0], directions[n]).power());
    }
  });
}

void BatchSums::make_table(std::span<const Vector3> directions) {
  const Index count = std::ssize(directions);
  const Index parts = parts_of(model_);
  host_table_.resize(model_.shares.size() * parts * count);
  for_each_range(context_, count, [&](Index first, Index end) {
    for (const Group& group : model_.groups) {
      for (Index n = first; n < end; ++n) {
        const Radiation element = model_.element(group, directions[n]);
        if (std::isnan(element.power())) {
          gains_[n] = static_cast<float>(unknown);
          continue;
        }
        for (Index m = group.first; m < group.end; ++m) {
          const auto [x, y, z] = element * fourier::phasor(dot(model_.offsets[m], directions[n]));
          for (Index part = 0; part < parts; ++part) {
            const auto [re, im] = fourier::converted<float>(std::array{x, y, z}[part]);
            host_table_[(m * parts + part) * count + n] = {re, im};
          }
        }
      }
    }
  });
  table_ = staged_table_.send(host_table_);
}

void BatchSums::sum(std::span<const Single> weights, std::span<Single> sums) {
  const Device device = context_.device();
  const Index elements = std::ssize(model_.shares);
  const Index rows = std::ssize(weights) / elements;
  const Index columns = std::ssize(sums) / rows;
  const ConstView left = matrix_view(device, staged_weights_.send(weights).data(), rows, elements);
  staged_sums_.receive(sums, [&](std::span<Single> memory) {
    const View out = matrix_view(device, memory.data(), rows, columns);
    if (plan_) return plan_->sum(context_, left, out);
    adb(context_, left, {}, matrix_view(device, table_.data(), elements, columns), out);
  });
}

}  // namespace diatile::detail::antenna
