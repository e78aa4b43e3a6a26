#include "diatile/antenna/pattern.hpp"

#include <algorithm>

#include "antenna/field.hpp"
#include "core/fail.hpp"
#include "core/operation.hpp"
#include "diatile/fourier.hpp"

namespace diatile::antenna {
namespace {

using namespace detail::antenna;
using detail::fail;

// The directions of a Sampling, with the sines of a grid's axes found once.
class Looks {
 public:
  explicit Looks(const Sampling& sampling) : sampling_(sampling) {
    if (sampling.coordinates == Coordinates::uv) return;
    const bool is_theta_first = sampling.coordinates == Coordinates::theta_phi;
    for (const double angle : sampling.first) {
      firsts_.push_back(direction_of(is_theta_first ? Angles{angle, 0} : Angles{90, angle}));
    }
    for (const double angle : sampling.second) {
      seconds_.push_back(direction_of(is_theta_first ? Angles{90, angle} : Angles{90 - angle, 0}));
    }
  }

  struct Look {
    Vector3 direction;
    Vector3 bearing;  // The level unit vector at its φ, which still differs at a pole.
    bool is_visible = true;
  };

  Look operator[](Index n) const {
    const Index i = sampling_.is_list ? n : n / std::ssize(sampling_.second);
    const Index j = sampling_.is_list ? n : n - i * std::ssize(sampling_.second);
    if (sampling_.coordinates == Coordinates::uv) {
      const Vector3 level{sampling_.first[i], sampling_.second[j], 0};
      const double squared = dot(level, level);
      // The horizon's own points must not be lost to rounding.
      if (squared > 1 + 1e-14) return {along_z, along_x, false};
      return {{level[0], level[1], std::sqrt(std::max(0.0, 1 - squared))},
              std::isnormal(squared) ? unit(level) : along_x};
    }
    const bool is_theta_first = sampling_.coordinates == Coordinates::theta_phi;
    const Vector3& tilt = is_theta_first ? firsts_[i] : seconds_[j];
    const Vector3& bearing = is_theta_first ? seconds_[j] : firsts_[i];
    return {tilt[0] * bearing + tilt[2] * along_z, bearing};
  }

 private:
  const Sampling& sampling_;
  std::vector<Vector3> firsts_, seconds_;
};

Index checked_count(const Sampling& sampling, const PatternOptions& options, bool is_polarised) {
  if (!(options.tolerance >= least_fourier_tolerance_c128 && options.tolerance < 1)) {
    fail("pattern: the tolerance is {}, but must be at least {} and below 1", options.tolerance,
         least_fourier_tolerance_c128);
  }
  if (!std::isfinite(options.co_polar_deg)) fail("pattern: the co-polar angle is not finite");
  if (sampling.is_list && sampling.first.size() != sampling.second.size()) {
    fail("pattern: a list has {} first coordinates, but {} second ones", sampling.first.size(),
         sampling.second.size());
  }
  for (const auto* axis : {&sampling.first, &sampling.second}) {
    const auto bad = std::ranges::find_if(*axis, [](double x) { return !(std::fabs(x) < 1e9); });
    if (bad == axis->end()) continue;
    fail("pattern: entry {} of the directions' {} coordinates is {}", bad - axis->begin(),
         axis == &sampling.first ? "first" : "second", *bad);
  }
  const double count = static_cast<double>(sampling.first.size()) *
                       (sampling.is_list ? 1 : static_cast<double>(sampling.second.size()));
  // A coordinate is held a few times over, with its sine and cosine.
  const auto coordinates = static_cast<double>(sampling.first.size() + sampling.second.size());
  const double bytes =
      count * c128.size * (is_polarised ? 2 : 1) + (sampling.is_list ? 16 : 40) * coordinates;
  const auto limit = static_cast<double>(detail::host_memory_limit());
  if (bytes <= limit) return static_cast<Index>(count);
  fail<MemoryError>("pattern: {:.0f} directions need {}, but this process can have {}", count,
                    detail::describe_bytes(bytes), detail::describe_bytes(limit));
}

// A level plane's array factor is a function of u and v alone, and their grid is the quickest sum.
bool sums_on_grid(const Model& model, const Sampling& sampling) {
  return sampling.coordinates == Coordinates::uv && !sampling.is_list && !model.is_conformal() &&
         std::ranges::all_of(model.offsets, [](const Vector3& r) { return r[2] == 0; });
}

void sum_on_grid(Context& context, Pattern& result) {
  const Model& model = result.antenna.model();
  const Device device = context.device();
  Staged<Vector3> offsets(context);
  Staged<double> u(context);
  Staged<double> v(context);
  Staged<std::complex<double>> shares(context);
  const Index count = std::ssize(model.offsets);
  const Index rows = std::ssize(result.sampling.first);
  const Index columns = std::ssize(result.sampling.second);
  Staged<std::complex<double>>(context).receive(result.field, [&](auto out) {
    fourier_sum(
        context, {device, offsets.send(model.offsets).data(), f64, {count, 2}, {3, 1}},
        vector_view(device, shares.send(model.shares).data(), count),
        Directions::grid({vector_view(device, u.send(result.sampling.first).data(), rows),
                          vector_view(device, v.send(result.sampling.second).data(), columns)}),
        matrix_view(device, out.data(), rows, columns), {.tolerance = result.options.tolerance});
    context.synchronize();
  });
}

// Moves the origin of phase back to the layout's, and splits the field into Ludwig's components.
void store_value(Pattern& result, Index n, const Looks::Look& look, const Radiation& value,
                 const Vector3& co_polar) {
  const Model& model = result.antenna.model();
  const double turns = dot(model.aperture.centre, look.direction);
  const Wide shift = turns == 0 ? Wide{1, 0} : detail::fourier::phasor(turns);
  const auto shifted = [&](Wide part) {
    const Wide z = part * shift * (look.is_visible ? model.scale : unknown);
    return std::complex(z.re, z.im);
  };
  if (result.cross.empty()) {
    result.field[n] = shifted(value.x);
    return;
  }
  const Vector3 phi_hat = cross(along_z, look.bearing);
  const Components parts =
      Components{value.along(cross(phi_hat, look.direction)), value.along(phi_hat)}.rotated(
          dot(co_polar, look.bearing), -dot(co_polar, phi_hat));
  result.field[n] = shifted(parts.first);
  result.cross[n] = shifted(parts.second);
}

}  // namespace

std::vector<double> evenly_spaced(double start, double stop, Index count) {
  if (count < 1 || !std::isfinite(stop - start)) {
    fail("a range from {} to {} with {} values is not possible", start, stop, count);
  }
  if (count > detail::host_memory_limit() / f64.size) {
    fail<MemoryError>("a range of {} values does not fit in memory", count);
  }
  std::vector<double> values(count, start);
  for (Index i = 1; i < count; ++i) {
    values[i] = start + static_cast<double>(i) * (stop - start) / static_cast<double>(count - 1);
  }
  if (count > 1) values.back() = stop;
  return values;
}

Sampling uv_grid(Index count, double zoom, const Angles& centre) {
  if (!(zoom >= 1 && zoom <= 1e12)) fail("the zoom is {}, but must be from 1 to 1e12", zoom);
  const Vector3 s = direction_of(centre);
  const double reach = count == 1 ? 0 : 1 / zoom;
  return {Coordinates::uv, evenly_spaced(s[0] - reach, s[0] + reach, count),
          evenly_spaced(s[1] - reach, s[1] + reach, count)};
}

Pattern pattern(Context& context, const Antenna& antenna, const Sampling& sampling,
                const PatternOptions& options) {
  const detail::Operation operation(context.backend());
  const Model& model = antenna.model();
  const Index count = checked_count(sampling, options, model.shape().is_polarised);
  Pattern result{antenna, sampling, options, std::vector<std::complex<double>>(count), {}};
  if (model.shape().is_polarised) result.cross.resize(count);
  if (count == 0) return result;
  const Looks looks(sampling);
  const Vector3 co_polar = direction_of({90, options.co_polar_deg});

  if (sums_on_grid(model, sampling)) {
    sum_on_grid(context, result);
    for_each_range(context, count, [&](Index first, Index end) {
      for (Index n = first; n < end; ++n) {
        const Looks::Look look = looks[n];
        const Wide sum{result.field[n].real(), result.field[n].imag()};
        store_value(result, n, look, model.element(model.groups[0], look.direction) * sum,
                    co_polar);
      }
    });
    return result;
  }

  Field field(context, model);
  Scratch<Vector3> all_directions;
  Scratch<Radiation> all_values;
  for (Index start = 0; start < count; start += block_directions) {
    const Index size = std::min(block_directions, count - start);
    const std::span<Vector3> directions = all_directions.take(size);
    for_each_range(context, size, [&](Index first, Index end) {
      for (Index n = first; n < end; ++n) directions[n] = looks[start + n].direction;
    });
    const std::span<Radiation> values = all_values.take(size);
    field.values(directions, options.tolerance, values);
    for_each_range(context, size, [&](Index first, Index end) {
      for (Index n = first; n < end; ++n) {
        store_value(result, start + n, looks[start + n], values[n], co_polar);
      }
    });
  }
  return result;
}

}  // namespace diatile::antenna
