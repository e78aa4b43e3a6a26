#include "antenna/trials/batch.hpp"

#include <algorithm>

namespace diatile::detail::antenna {
namespace {

// Weights and sums: 256 MiB for a batch, which must hold a few trials.
constexpr Index most_batch_entries = Index{1} << 25, least_batch = 4;

std::vector<Vector3> directions_of(const TrialPlan& plan) {
  std::vector<Vector3> directions;
  directions.reserve(samples_in(plan.sheets));
  for (const Sheet& sheet : plan.sheets) {
    for (const Ring& ring : sheet.rings) {
      for (Index j = 0; j < ring.count; ++j) {
        directions.push_back(sheet.poles.at(ring.polar, ring.azimuth(j)));
      }
    }
  }
  return directions;
}

// Of a box round the directions.
Vector3 middle_of(std::span<const Vector3> directions) {
  Vector3 middle{};
  for (int k = 0; k < 3; ++k) {
    const auto [low, high] =
        std::ranges::minmax(directions, {}, [&](const Vector3& s) { return s[k]; });
    middle[k] = (low[k] + high[k]) / 2;
  }
  return middle;
}

// Whether the first order leaves the samples within a tenth of the sidelobe. `phase` is the largest
// deviation of 2π·δ·(s − centre).
bool is_first_order_enough(double phase, const Model& nominal, const TrialPlan& plan) {
  // The second order, with three deviations of its sum over the elements. Its mean scales the whole
  // pattern instead, so it must be small too.
  return std::numbers::sqrt3 / 2 * phase * phase <=
         0.1 * std::min(plan.sidelobe / (3 * std::sqrt(nominal.fed_power())), 1.0);
}

Index trials_that_fit(const Model& nominal, Index samples, Index terms) {
  return most_batch_entries /
         (terms * (std::ssize(nominal.shares) + BatchSums::parts_of(nominal) * samples));
}

}  // namespace

std::unique_ptr<TrialBatch> TrialBatch::make(Context& context, const Model& nominal,
                                             const TrialOptions& options, const TrialPlan& plan) {
  const Vector3 deviations = 2 * pi / nominal.wavelength * options.position_error;
  std::vector axes{0, 1, 2};
  std::erase_if(axes, [&](int axis) { return deviations[axis] == 0; });
  const Index samples = samples_in(plan.sheets);
  if (samples == 0 || samples > block_directions ||
      trials_that_fit(nominal, samples, 1 + std::ssize(axes)) < least_batch ||
      !BatchSums::is_possible(nominal, samples, plan.tolerance)) {
    return nullptr;
  }
  std::vector<Vector3> directions = directions_of(plan);
  const Vector3 centre = middle_of(directions);
  double phase = 0;
  for (const Vector3& direction : directions) {
    const auto [x, y, z] = direction - centre;
    phase = std::max(phase, length({deviations[0] * x, deviations[1] * y, deviations[2] * z}));
  }
  if (!is_first_order_enough(phase, nominal, plan)) return nullptr;
  return std::make_unique<TrialBatch>(context, nominal, plan, std::move(directions), centre,
                                      std::move(axes));
}

TrialBatch::TrialBatch(Context& context, const Model& nominal, const TrialPlan& plan,
                       std::vector<Vector3> directions, const Vector3& centre,
                       std::vector<int> axes)
    : nominal_(nominal),
      plan_(plan),
      directions_(std::move(directions)),
      centre_(centre),
      axes_(std::move(axes)),
      sums_(context, nominal, directions_, plan.tolerance),
      terms_(1 + std::ssize(axes_)),
      row_(BatchSums::parts_of(nominal) * std::ssize(directions_)),
      capacity_(std::min(trials_that_fit(nominal, std::ssize(directions_), terms_),
                         Index{32} * context.threads())),
      weights_(capacity_ * terms_ * nominal.shares.size()),
      fields_(capacity_ * terms_ * row_),
      levels_(context.threads()) {
  Index start = 0;
  starts_.reserve(plan.sheets.size());
  for (const Sheet& sheet : plan.sheets) {
    std::vector<Index>& starts = starts_.emplace_back(sheet.rings.size() + 1, start);
    for (std::size_t i = 0; i < sheet.rings.size(); ++i) {
      start += sheet.rings[i].count;
      starts[i + 1] = start;
    }
  }
}

void TrialBatch::load(Index slot, const Model& trial) {
  const Index elements = std::ssize(trial.shares);
  Single* const weights = weights_.data() + slot * terms_ * elements;
  for (Index m = 0; m < elements; ++m) {
    const Vector3 shift = 2 * pi * (trial.offsets[m] - nominal_.offsets[m]);
    std::complex<double> share = trial.shares[m];
    if (terms_ > 1) share *= std::polar(1.0, dot(shift, centre_));
    weights[m] = static_cast<Single>(share);
    for (Index t = 1; t < terms_; ++t) {
      weights[t * elements + m] =
          static_cast<Single>(share * std::complex(0.0, shift[axes_[t - 1]]));
    }
  }
}

void TrialBatch::sum(Index slots) {
  sums_.sum(std::span(weights_).first(slots * terms_ * nominal_.shares.size()),
            std::span(fields_).first(slots * terms_ * row_));
}

void TrialBatch::find_levels(Index slot, std::span<double> levels) {
  const Index count = std::ssize(levels);
  std::ranges::fill(levels, 0);
  for (Index part = 0; part < row_; part += count) {
    Single* const fields = fields_.data() + slot * terms_ * row_ + part;
    for (Index t = 1; t < terms_; ++t) {
      const int axis = axes_[t - 1];
      for (Index n = 0; n < count; ++n) {
        fields[n] +=
            static_cast<float>(directions_[n][axis] - centre_[axis]) * fields[t * row_ + n];
      }
    }
    for (Index n = 0; n < count; ++n) levels[n] += std::norm(fields[n]);
  }
  const std::span<const float> gains = sums_.gains();
  for (Index n = 0; n < count; ++n) levels[n] = std::sqrt(gains[n] * static_cast<float>(levels[n]));
}

std::vector<Spot> TrialBatch::spots(Index slot, int worker) {
  std::vector<double>& levels = levels_[worker];
  levels.resize(directions_.size());
  find_levels(slot, levels);
  std::vector<Spot> found;
  std::vector<Summit> summits;
  for (std::size_t k = 0; k < plan_.sheets.size(); ++k) {
    const Sheet& sheet = plan_.sheets[k];
    summits.clear();
    for (Index i = 0; i < std::ssize(sheet.rings); ++i) {
      find_summits({levels, starts_[k]}, sheet.rings, i, plan_.tolerance, summits);
    }
    for (const auto [ring, place, level] : summits) {
      found.push_back(sheet.spot(directions_[starts_[k][ring] + place], level));
    }
  }
  return found;
}

}  // namespace diatile::detail::antenna
