#include "antenna/directivity.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "antenna/cost.hpp"
#include "antenna/radiated.hpp"

namespace diatile::detail::antenna {
namespace {

std::array<std::unique_ptr<PowerMethod>, 2> power_methods(Context& context, const Model& model) {
  std::array methods{make_quadrature(context, model), make_pair_sum(context, model)};
  std::ranges::sort(methods, {}, &PowerMethod::likely_seconds);
  return methods;
}

std::optional<double> radiated_power(Field& field, double seconds, Figures& figures) {
  const auto methods = power_methods(field.context(), field.model());
  PowerMethod* method = methods[0].get();
  double spent = 0;
  double needed = method->likely_seconds();
  while (needed <= seconds) {
    spent += method->pass_seconds();
    if (const std::optional<double> power = method->pass(field)) {
      figures.directivity_method = method->name();
      return power;
    }
    PowerMethod* const other = methods[method == methods[0].get() ? 1 : 0].get();
    if (other->likely_seconds() < method->pass_seconds()) method = other;
    needed = spent + method->pass_seconds();
  }
  figures.notes.push_back(
      std::isinf(needed)
          ? "there is no directivity: the elements' fields cancel so nearly that rounding hides it"
          : fmt::format("there is no directivity: to 0.001 dB it would take {} {:g} s, and the "
                        "limit is {:g} s",
                        spent > 0 ? "over" : "about", roughly(needed), seconds));
  return {};
}

}  // namespace

double directivity_seconds(Context& context, const Model& model) {
  return model.radiator->gap.empty() ? power_methods(context, model)[0]->likely_seconds() : 0;
}

void measure_directivity(Field& field, const Spot& beam, double seconds, Figures& figures) {
  const Model& model = field.model();
  if (!model.radiator->gap.empty()) {
    figures.notes.push_back("there is no directivity: " + model.radiator->gap);
    return;
  }
  const std::optional<double> power = radiated_power(field, seconds, figures);
  if (!power) return;
  const auto dbi = [&](double level) { return 10 * std::log10(level * level / *power); };
  figures.directivity_dbi = dbi(beam.level);
  if (!model.steer) return;
  const Vector3 aim = direction_of(*model.steer);
  const double level = aim == beam.at ? beam.level : field.precise_levels({&aim, 1})[0];
  if (level > 1e4 * Field::precise_tolerance) figures.steered_directivity_dbi = dbi(level);
}

}  // namespace diatile::detail::antenna
