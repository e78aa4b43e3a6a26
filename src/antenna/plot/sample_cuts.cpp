#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "antenna/plot/data.hpp"

namespace diatile::detail::antenna::plot {
namespace {

// With 8 samples a lobe, the highest is within 0.2 dB of its top; with 3, within 1.3 dB.
constexpr double wanted_samples_per_lobe = 8, least_samples_per_lobe = 3;
constexpr double most_cut_samples = 400'000, most_cut_seconds = 1.5;

// The directions of all cuts go in one list, since a large array's cost is mostly in its elements.
struct CutSamples {
  Sampling list{Coordinates::theta_phi, {}, {}, true};
  std::vector<std::pair<Cut*, Index>> steps;

  void add(Cut& cut, Index step, const Angles& angles) {
    list.first.push_back(angles.theta_deg);
    list.second.push_back(angles.phi_deg);
    steps.emplace_back(&cut, step);
  }
};

// The most lobes that the aperture can put in the cut.
double lobes_in_cut(const Sampler& sampler, const Cut& cut) {
  const double span = cut.angles.span() * degree;
  if (cut.kind == Cut::Kind::parallel && span > 1) {
    return span * std::hypot(sampler.extent_along(along_x), sampler.extent_along(along_y));
  }
  const double depth = sampler.extent_along(cut.peak) * std::min(span / 2, 1.0);
  return span * std::hypot(sampler.extent_along(cut.tangent), depth);
}

// So that the peak, and any named lobe on the cut, has its true level however narrow it is.
void add_landmarks(const Sampler& sampler, Cut& cut, CutSamples& samples) {
  for (const Lobe& lobe : sampler.landmarks()) {
    const double angle = cut.angle_of(direction_of(lobe.at));
    if (!cut.angles.holds(angle)) continue;
    samples.add(cut, cut.step_of(angle), angles_of(cut.direction_at(angle)));
  }
}

void add_cut(const Sampler& sampler, Cut& cut, CutSamples& samples) {
  const double lobes = lobes_in_cut(sampler, cut);
  cut.is_envelope = 3 * lobes > cut.width;
  const double count =
      sampler.affordable(std::clamp(wanted_samples_per_lobe * lobes, 1.0, most_cut_samples),
                         cut.peak, cut.angles.span() / 2 * degree, most_cut_seconds);
  cut.is_undersampled = least_samples_per_lobe * lobes > count;
  const Index steps = cut.is_envelope ? cut.width : 4 * cut.width;
  const auto each = static_cast<Index>(std::ceil(count / static_cast<double>(steps)));
  cut.total.assign(steps, std::numeric_limits<float>::quiet_NaN());
  // Too few samples at even steps would beat with the lobes, and show lobes that are not there.
  std::mt19937 jitter;
  for (Index i = 0; i < steps * each; ++i) {
    const double within = cut.is_undersampled ? static_cast<double>(jitter()) * 0x1p-32 : 0.5;
    const double fraction = (static_cast<double>(i) + within) / static_cast<double>(steps * each);
    samples.add(cut, i / each, angles_of(cut.direction_at(cut.angles.at(fraction))));
  }
  add_landmarks(sampler, cut, samples);
}

}  // namespace

Vector3 Cut::direction_at(double angle_deg) const {
  if (kind == Kind::parallel) return direction_of({fixed_deg, angle_deg});
  return shift +
         std::sqrt(1 - dot(shift, shift)) * turned(peak, tangent, (angle_deg - beam_deg) * degree);
}

double Cut::angle_of(const Vector3& direction) const {
  const double angle =
      kind == Kind::parallel
          ? angles_of(direction).phi_deg
          : beam_deg + std::atan2(dot(direction, tangent), dot(direction, peak)) / degree;
  return angles.middle() + std::remainder(angle - angles.middle(), 360);
}

double Cut::abscissa(double angle_deg) const {
  return kind == Kind::cosine ? dot(direction_at(angle_deg), tangent) : angle_deg;
}

Index Cut::step_of(double angle_deg) const {
  const auto steps = static_cast<double>(total.size());
  return static_cast<Index>(std::clamp(angles.fraction(angle_deg) * steps, 0.0, steps - 1));
}

bool Cut::is_blank() const {
  return std::ranges::adjacent_find(total, [](float one, float next) {
           return !std::isnan(one) && !std::isnan(next);
         }) == total.end();
}

void sample_cuts(const Sampler& sampler, std::vector<Cut>& cuts) {
  CutSamples samples;
  for (Cut& cut : cuts) add_cut(sampler, cut, samples);
  const Pattern values = sampler(samples.list);
  const bool is_polarised = !values.cross.empty();
  if (is_polarised) {
    for (Cut& cut : cuts) cut.co = cut.cross = cut.total;
  }
  const auto raise = [](float& level, double power) {
    level = std::fmax(level, 10 * std::log10(static_cast<float>(power)));
  };
  for (std::size_t i = 0; i < samples.steps.size(); ++i) {
    const auto [cut, step] = samples.steps[i];
    const double co = sampler.power(values.field[i]);
    const double crossed = is_polarised ? sampler.power(values.cross[i]) : 0;
    raise(cut->total[step], co + crossed);
    if (!is_polarised) continue;
    raise(cut->co[step], co);
    raise(cut->cross[step], crossed);
  }
}

}  // namespace diatile::detail::antenna::plot
