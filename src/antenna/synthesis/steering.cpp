#include "antenna/synthesis/steering.hpp"

#include "antenna/field.hpp"
#include "diatile/adb.hpp"

namespace diatile::detail::antenna {
namespace {

// Past this, a Fourier sum for each group costs more than a product with the whole matrix.
constexpr Index least_elements_in_a_plan = 64;
constexpr Index most_kept_phases = Index{1} << 22;

std::array<Wide, 2> gains_of(const Model& model, const Group& group, const Vector3& s) {
  const Radiation field = model.element(group, s);
  if (!model.is_conformal()) return {Wide{std::sqrt(field.power()), 0}};
  if (!model.shape().is_polarised) return {field.x};
  const Vector3 first = perpendicular(s, along_x);
  return {field.along(first), field.along(cross(s, first))};
}

std::vector<double> along_aperture(const Aperture& aperture, std::span<const Vector3> points) {
  const int dims = aperture.dims();
  std::vector<double> coordinates(points.size() * dims);
  for (std::size_t n = 0; n < points.size(); ++n) {
    for (int k = 0; k < dims; ++k) coordinates[n * dims + k] = dot(points[n], aperture.axes[k]);
  }
  return coordinates;
}

}  // namespace

int field_parts(const Model& model) {
  return model.is_conformal() && model.shape().is_polarised ? 2 : 1;
}

std::vector<Weights> matched_weights(const Model& model, const Vector3& direction) {
  std::vector<Weights> parts(field_parts(model), Weights(model.offsets.size()));
  for (const Group& group : model.groups) {
    const std::array gains = gains_of(model, group, direction);
    for (Index m = group.first; m < group.end; ++m) {
      const Wide phase = fourier::phasor(dot(model.offsets[m], direction));
      for (std::size_t p = 0; p < parts.size(); ++p) {
        parts[p][m] = std::conj(from_wide(gains[p] * phase));
      }
    }
  }
  return parts;
}

SteeringMatrix::SteeringMatrix(Context& context, const Model& model)
    : context_(context),
      model_(model),
      parts_(field_parts(model)),
      staged_in_(context),
      staged_out_(context),
      staged_offsets_(context),
      staged_directions_(context),
      staged_groups_(context),
      staged_gains_(context),
      staged_positions_(context),
      staged_cosines_(context) {
  for (int g = 0; g < std::ssize(model.groups); ++g) group_of_.resize(model.groups[g].end, g);
}

void SteeringMatrix::aim(std::vector<Vector3> directions, std::span<const double> factors,
                         double tolerance) {
  const auto same = std::ranges::mismatch(directions, directions_).in1 - directions.begin();
  phases_.resize(std::min(phases_.size(), same * group_of_.size()));
  directions_ = std::move(directions);
  tolerance_ = tolerance;
  waves_.reset();
  plans_.clear();
  matrix_.reset();
  if (directions_.empty()) return;
  const Index groups = std::ssize(model_.groups), elements = std::ssize(model_.offsets);
  const std::span<Wide> gains = gains_ = gain_memory_.take(groups * rows());
  for_each_range(context_, groups * std::ssize(directions_), [&](Index first, Index end) {
    for (Index k = first; k < end; ++k) {
      const Index site = k % std::ssize(directions_);
      const Group& group = model_.groups[k / std::ssize(directions_)];
      const std::array parts = gains_of(model_, group, directions_[site]);
      for (int p = 0; p < parts_; ++p) gains[k * parts_ + p] = parts[p] * factors[site];
    }
  });
  if (groups == 1 || groups * least_elements_in_a_plan <= elements) return make_plans();
  Array& matrix = matrix_.emplace(context_, c128, Extents{rows(), elements});
  run_pass(context_, WriteSteering{waves(), static_cast<Wide*>(matrix.view().data())});
}

void SteeringMatrix::make_plans() {
  const Device device = context_.device();
  const int dims = model_.aperture.dims();
  const std::vector<double> host_positions = along_aperture(model_.aperture, model_.offsets);
  const std::vector<double> host_cosines = along_aperture(model_.aperture, directions_);
  const double* const positions = staged_positions_.send(host_positions).data();
  const ConstView cosines =
      matrix_view(device, staged_cosines_.send(host_cosines).data(), std::ssize(directions_), dims);
  plans_.reserve(model_.groups.size());
  for (const Group& group : model_.groups) {
    plans_.emplace_back(
        context_,
        matrix_view(device, positions + group.first * dims, group.end - group.first, dims), cosines,
        c128, FourierOptions{.tolerance = tolerance_});
  }
  sums_.resize(directions_.size());
}

// On the CPU, sines are a quarter of a small problem's time, and most sites outlast an `aim`.
void SteeringMatrix::keep_phases(Waves& waves) {
  const Index known = std::ssize(phases_), all = waves.sites * waves.elements;
  if (all > most_kept_phases) return;
  phases_.resize(all);
  for_each_range(context_, all - known, [&](Index first, Index end) {
    for (Index k = known + first; k < known + end; ++k) {
      phases_[k] = waves.phase(k / waves.elements, k % waves.elements);
    }
  });
  waves.phases = phases_.data();
}

Waves SteeringMatrix::waves() {
  if (!waves_) {
    waves_ = {staged_offsets_.send(model_.offsets).data(),
              staged_directions_.send(directions_).data(),
              staged_groups_.send(group_of_).data(),
              staged_gains_.send(gains_).data(),
              std::ssize(model_.offsets),
              std::ssize(directions_),
              parts_};
    if (!context_.device().is_cuda()) keep_phases(*waves_);
  }
  return *waves_;
}

template <class Map>
void SteeringMatrix::on_device(std::span<const Phasor> in, std::span<Phasor> out, const Map& map) {
  const Phasor* const from = staged_in_.send(in).data();
  staged_out_.receive(out, [&](std::span<Phasor> to) {
    const Device device = context_.device();
    map(matrix_view(device, from, 1, std::ssize(in)),
        matrix_view(device, to.data(), 1, std::ssize(out)));
  });
}

void SteeringMatrix::apply(const Weights& weights, Weights& fields) {
  fields.assign(rows(), 0);
  if (matrix_) {
    return on_device(std::span(weights).first(group_of_.size()), fields,
                     [&](const ConstView& in, const View& out) {
                       adb(context_, *matrix_, std::nullopt, in.transposed(), out.transposed());
                     });
  }
  for (std::size_t g = 0; g < plans_.size(); ++g) {
    const Group& group = model_.groups[g];
    on_device(std::span(weights).subspan(group.first, group.end - group.first), sums_,
              [&](const ConstView& in, const View& out) { plans_[g].sum(context_, in, out); });
    const Wide* const gains = gains_.data() + g * fields.size();
    for (std::size_t row = 0; row < fields.size(); ++row) {
      fields[row] += from_wide(gains[row] * to_wide(sums_[parts_ == 1 ? row : row / 2]));
    }
  }
}

void SteeringMatrix::apply_adjoint(const Weights& fields, Weights& weights) {
  weights.assign(model_.offsets.size(), 0);
  adjoint_error_ = 0;
  if (matrix_) {
    return on_device(fields, weights, [&](const ConstView& in, const View& out) {
      adb(context_, in, std::nullopt, matrix_->view().conjugated(), out);
    });
  }
  for (std::size_t g = 0; g < plans_.size(); ++g) {
    const Group& group = model_.groups[g];
    const Wide* const gains = gains_.data() + g * fields.size();
    std::ranges::fill(sums_, 0);
    for (std::size_t row = 0; row < fields.size(); ++row) {
      sums_[parts_ == 1 ? row : row / 2] +=
          from_wide(Wide{gains[row].re, -gains[row].im} * to_wide(fields[row]));
    }
    double total = 0;
    for (const Phasor value : sums_) total += std::fabs(value.real()) + std::fabs(value.imag());
    const auto members = static_cast<double>(group.end - group.first);
    adjoint_error_ += tolerance_ * total * std::sqrt(members);
    on_device(sums_, std::span(weights).subspan(group.first, group.end - group.first),
              [&](const ConstView& in, const View& out) { plans_[g].adjoint(context_, in, out); });
  }
}

// The CPU's rates were measured on a Zen 3. The GPU's are estimates for an H100.
double SteeringMatrix::seconds() const {
  const auto sites = static_cast<double>(directions_.size());
  const auto elements = static_cast<double>(model_.offsets.size());
  const auto calls = static_cast<double>(std::max<std::size_t>(plans_.size(), 1));
  const double terms = sites * parts_ * elements;
  if (context_.device().is_cuda()) {
    return calls * (70e-6 + 4e-9 * sites) + (matrix_ ? 1e-11 * terms : 0);
  }
  const double by_grid = (model_.aperture.dims() == 3 ? 1e-6 : 1e-7) * (calls * sites + elements);
  return 2e-6 + (matrix_ ? 1.5e-9 * terms : std::min(2.5e-9 * terms, by_grid)) / context_.threads();
}

}  // namespace diatile::detail::antenna
