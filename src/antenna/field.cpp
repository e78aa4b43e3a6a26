#include "antenna/field.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "cpu/threads.hpp"
#include "diatile/fourier.hpp"
#include "ops/fourier/transform.hpp"

namespace diatile::detail::antenna {
namespace {

// On one core of an EPYC, by ElementShape::Kind.
double element_seconds(const Model& model) {
  constexpr std::array seconds{0.0, 20e-9, 25e-9, 130e-9};
  return seconds[static_cast<int>(model.shape().kind)];
}

// For each direction, with a term for each element.
double by_elements_seconds(const Context& context, const Model& model) {
  const double passes = model.shape().is_polarised ? 2 : 1;
  const double term = element_seconds(model) + 25e-9;
  // An H100 does the work of about 3000 cores.
  const double cores = context.backend().processors() * (context.device().is_cuda() ? 23 : 1);
  return passes * static_cast<double>(model.offsets.size()) * term / cores;
}

// The host's part for each direction, with a Fourier sum for each group.
double by_groups_seconds(const Context& context, const Model& model) {
  const double bus = context.device().is_cuda() ? 3e-9 : 0;
  return static_cast<double>(model.groups.size()) *
         ((element_seconds(model) + (model.is_conformal() ? 45e-9 : 5e-9)) / context.threads() +
          bus);
}

bool goes_by_elements(const Context& context, const Model& model) {
  return model.is_conformal() &&
         by_elements_seconds(context, model) < 1.5 * by_groups_seconds(context, model);
}

Wide wide(std::complex<double> z) { return {z.real(), z.imag()}; }

}  // namespace

void for_each_range(const Context& context, Index count,
                    const std::function<void(Index, Index)>& body) {
  constexpr Index length = 4096;
  cpu::parallel_for(context.threads(), ceil_div(count, length), [&](Index task, int /*worker*/) {
    body(task * length, std::min(count, (task + 1) * length));
  });
}

double level_seconds(Context& context, const Model& model, double count, const Cap& over,
                     double tolerance) {
  const double handling = 45e-9 * count / context.threads();
  if (goes_by_elements(context, model)) {
    return handling + count * by_elements_seconds(context, model);
  }
  const double blocks = std::max(1.0, std::ceil(count / block_directions));
  fourier::Problem problem{{}, {}, c128, tolerance, fourier::Way::to_directions, 1, {}};
  const auto span = [](fourier::Cloud& cloud, Index points, double low, double high) {
    const int axis = cloud.points.dims++;
    cloud.points.count = cloud.points.axes[axis].count = points;
    cloud.surveys[axis].low = low;
    cloud.surveys[axis].high = high;
  };
  const Aperture& aperture = model.aperture;
  for (int k = 0; k < aperture.dims(); ++k) {
    const double polar = angle_between(over.axis, aperture.axes[k]);
    span(problem.positions, ceil_div(std::ssize(model.offsets), std::ssize(model.groups)),
         -aperture.widths[k] / 2, aperture.widths[k] / 2);
    span(problem.directions, static_cast<Index>(std::ceil(count / blocks)),
         std::cos(std::min(pi, polar + over.radius)), std::cos(std::max(0.0, polar - over.radius)));
  }
  return handling + count * by_groups_seconds(context, model) +
         blocks * static_cast<double>(model.groups.size()) *
             fourier::estimate_list_seconds(context, problem);
}

Field::Field(Context& context, const Model& model)
    : context_(context),
      model_(model),
      dims_(model.aperture.dims()),
      is_by_elements_(goes_by_elements(context, model)),
      staged_positions_(context),
      staged_thetas_(context),
      staged_phis_(context),
      staged_steps_(context),
      staged_directions_(context),
      staged_shares_(context),
      staged_sums_(context),
      staged_elements_(context),
      staged_nodes_(context),
      staged_probes_(context),
      shares_(staged_shares_.send(model.shares)),
      shape_(model.shape()) {
  for (const Group& group : model.groups) {
    double& share = group_shares_.emplace_back(model.is_conformal() ? 0 : 1);
    for (Index m = group.first; m < group.end && model.is_conformal(); ++m) {
      share += std::abs(model.shares[m]);
      if (is_by_elements_) host_elements_.push_back({model.offsets[m], group.axes});
    }
  }
  if (is_by_elements_) {
    elements_ = staged_elements_.send(host_elements_);
    shape_.mesh.thetas = staged_thetas_.send(model.radiator->thetas).data();
    shape_.mesh.phis = staged_phis_.send(model.radiator->phis).data();
    shape_.mesh.phi_steps = staged_steps_.send(model.radiator->phi_steps).data();
    shape_.mesh.nodes = staged_nodes_.send(model.radiator->nodes).data();
    return;
  }
  host_positions_ = model.aperture.coordinates(model.offsets);
  positions_ = staged_positions_.send(host_positions_);
}

double Field::ceiling(const Vector3& direction) const {
  double sum = 0;
  for (std::size_t g = 0; g < model_.groups.size(); ++g) {
    sum += group_shares_[g] * std::sqrt(model_.element(model_.groups[g], direction).power());
  }
  return sum;
}

ConstView Field::stage(std::span<const Vector3> directions) {
  const Index count = std::ssize(directions);
  const std::span<double> own = directions_.take(count * dims_);
  for_each_range(context_, count, [&](Index first, Index end) {
    for (Index n = first; n < end; ++n) {
      for (int k = 0; k < dims_; ++k)
        own[n * dims_ + k] = dot(directions[n], model_.aperture.axes[k]);
    }
  });
  return matrix_view(context_.device(), staged_directions_.send(own).data(), count, dims_);
}

Field::Sums Field::array_factor(const Group& group, const ConstView& directions, double tolerance) {
  const Device device = context_.device();
  const Index members = group.end - group.first;
  const std::span<std::complex<double>> sums = sums_.take(directions.extent(0));
  staged_sums_.receive(sums, [&](std::span<std::complex<double>> out) {
    fourier_sum(context_,
                matrix_view(device, positions_.data() + group.first * dims_, members, dims_),
                vector_view(device, shares_.data() + group.first, members), directions,
                vector_view(device, out.data(), std::ssize(out)), {.tolerance = tolerance});
  });
  return sums;
}

void Field::sum_by_groups(std::span<const Vector3> directions, double tolerance,
                          std::span<Radiation> out) {
  const ConstView staged = stage(directions);
  for (const Group& group : model_.groups) {
    const Sums sums = array_factor(group, staged, tolerance);
    for_each_range(context_, std::ssize(directions), [&](Index first, Index end) {
      for (Index n = first; n < end; ++n) {
        const Radiation part = model_.element(group, directions[n]) * wide(sums[n]);
        out[n] = group.first == 0 ? part : out[n] + part;
      }
    });
  }
}

void Field::sum_by_elements(std::span<const Vector3> directions, std::span<Radiation> out) {
  const Index count = std::ssize(directions);
  const Index parts = shape_.is_polarised ? 2 : 1;
  const std::span<Probe> probes = probes_.take(count * parts);
  for_each_range(context_, count, [&](Index first, Index end) {
    for (Index n = first; n < end; ++n) {
      const Vector3& s = directions[n];
      probes[n * parts] = {s, parts == 1 ? along_x : perpendicular(s, along_x)};
      if (parts == 2) probes[2 * n + 1] = {s, cross(s, probes[2 * n].polarisation)};
    }
  });
  const std::span<std::complex<double>> sums = sums_.take(count * parts);
  staged_sums_.receive(sums, [&](std::span<std::complex<double>> fields) {
    sum_turned_elements(context_, shape_, staged_probes_.send(probes), elements_, shares_, fields);
  });
  for_each_range(context_, count, [&](Index first, Index end) {
    for (Index n = first; n < end; ++n) {
      Radiation total;
      for (Index k = n * parts; k < (n + 1) * parts; ++k) {
        const auto [x, y, z] = probes[k].polarisation;
        const Wide sum = wide(sums[k]);
        total = total + Radiation{sum * x, sum * y, sum * z};
      }
      out[n] = total;
    }
  });
}

void Field::values(std::span<const Vector3> directions, double tolerance,
                   std::span<Radiation> out) {
  if (directions.empty()) return;
  if (is_by_elements_) return sum_by_elements(directions, out);
  sum_by_groups(directions, tolerance, out);
}

void Field::levels(std::span<const Vector3> directions, double tolerance, std::span<double> out) {
  const Index count = std::ssize(directions);
  if (count == 0) return;
  if (model_.is_conformal()) {
    const std::span<Radiation> fields = values_.take(count);
    values(directions, tolerance, fields);
    return for_each_range(context_, count, [&](Index first, Index end) {
      for (Index n = first; n < end; ++n) out[n] = std::sqrt(fields[n].power());
    });
  }
  const Group& all = model_.groups[0];
  const Sums sums = array_factor(all, stage(directions), tolerance);
  for_each_range(context_, count, [&](Index first, Index end) {
    for (Index n = first; n < end; ++n) {
      const double gain =
          model_.is_isotropic() ? 1 : shape_(all.axes.to_own(directions[n])).power();
      out[n] = std::sqrt(gain * Radiation{wide(sums[n])}.power());
    }
  });
}

std::vector<double> Field::precise_levels(std::span<const Vector3> directions) {
  std::vector<double> out(directions.size());
  levels(directions, precise_tolerance, out);
  return out;
}

}  // namespace diatile::detail::antenna
