#include "harness/data.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <vector>

namespace diatile::test {
namespace {

using support::Number;
using support::Random;

Number ordinary(Random& random, Data data) {
  const auto part = [&] {
    if (data == Data::integers) return static_cast<double>(random.between(-3, 3));
    return random.uniform(data == Data::positive ? 0 : -1, 1);
  };
  return {part(), part()};
}

// A scale of one row or column. Its square, and any product of two, stay well within f32's range.
double line_scale(std::uint64_t seed, Index line) {
  return std::exp2(Random(seed, line).uniform(-35, 35));
}

double weight_scale(const Case& spec, Random& random, Index term) {
  switch (spec.data) {
    case Data::wide_dense:
    case Data::wide_sparse:
      return std::pow(10.0, random.uniform(-15, 15));
    case Data::wide_triangular: {
      // Rising weights leave some entries of the product with only the tiniest terms.
      const auto period = static_cast<double>(std::min(spec.k, std::max(spec.m, spec.n)));
      const double position = std::fmod(static_cast<double>(term), period) / period;
      return std::pow(10.0, 30 * position - 15);
    }
    case Data::scaled_inner:
      return spec.is_gram() ? std::pow(line_scale(spec.seed, term), 2) : 1;
    default:
      return 1;
  }
}

double factor_scale(const Case& spec, Role role, Random& random, Index outer, Index term) {
  switch (spec.data) {
    case Data::wide_triangular:
      return term <= outer ? 1 : 0;
    case Data::wide_sparse:
      // About two terms meet in an entry of the product.
      return random.chance(std::sqrt(2 / static_cast<double>(spec.k))) ? 1 : 0;
    case Data::scaled_outer:
      return line_scale(spec.seed + static_cast<unsigned>(role), outer);
    case Data::scaled_inner:
      return role == Role::a ? line_scale(spec.seed, term) : 1 / line_scale(spec.seed, term);
    default:
      return 1;
  }
}

// Few, so that most of the product stays finite. In d they reach every entry, so they are rare.
void add_non_finite(Random& random, Role role, const View& view, const std::vector<Index>& places) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const auto anywhere = [&] { return places[random.between(0, std::ssize(places) - 1)]; };
  for (std::size_t i = 0; i < places.size() / 8; ++i) support::store(view, anywhere(), 0);
  if (role == Role::d) {
    if (random.chance(0.25)) support::store(view, anywhere(), infinity);
    return;
  }
  for (const double value : {infinity, -infinity, std::numeric_limits<double>::quiet_NaN()}) {
    support::store(view, anywhere(), value);
  }
  // Padding that is multiplied by zero instead of being skipped shows at the edges.
  support::store(view, random.one_of({places.front(), places.back()}), infinity);
}

}  // namespace

void fill(const Case& spec, Role role, const View& view) {
  Random random(spec.seed, static_cast<unsigned>(role));
  const std::vector<Index> places = support::offsets(view, view.shape());
  const Index columns = view.extent(-1);
  const Index rows = role == Role::d ? 1 : view.extent(-2);
  for (Index i = 0; i < std::ssize(places); ++i) {
    const Index row = i / columns % rows;
    const Index column = i % columns;
    const double scale = role == Role::d   ? weight_scale(spec, random, column)
                         : role == Role::a ? factor_scale(spec, role, random, row, column)
                                           : factor_scale(spec, role, random, column, row);
    support::store(view, places[i], ordinary(random, spec.data) * scale);
  }
  if (spec.data == Data::non_finite && !places.empty()) add_non_finite(random, role, view, places);
}

void fill(const View& view, Data data, std::uint64_t seed) {
  Random random(seed);
  for (const Index place : support::offsets(view, view.shape())) {
    support::store(view, place, ordinary(random, data));
  }
}

std::string_view name_of(Data data) {
  constexpr std::array names{"random",       "integers",        "positive",
                             "wide_dense",   "wide_triangular", "wide_sparse",
                             "scaled_outer", "scaled_inner",    "non_finite"};
  return names.at(static_cast<std::size_t>(data));
}

}  // namespace diatile::test
