#include "harness/waves.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "support/elements.hpp"

namespace diatile::test {
namespace {

// In two parts, whose products long double holds exactly.
std::array<long double, 2> halves(double x) {
  const auto high = std::bit_cast<double>(std::bit_cast<std::uint64_t>(x) >> 26U << 26U);
  return {high, x - high};
}

long double fraction_of_product(double a, double b) {
  long double sum = 0;
  for (const long double x : halves(a)) {
    for (const long double y : halves(b)) sum += x * y - std::rint(x * y);
  }
  return sum;
}

std::complex<long double> wave(const Scene& scene, Index position, Index direction) {
  long double phase = 0;
  for (int k = scene.dims() - 1; k >= 0; --k) {
    const Index count = std::ssize(scene.directions[k]);
    phase +=
        fraction_of_product(scene.positions[k][position], scene.directions[k][direction % count]);
    if (scene.is_grid) direction /= count;
  }
  // The angle is below π, so f64 gives its sine to 4e-16, ten times as fast.
  const auto angle =
      static_cast<double>(2 * std::numbers::pi_v<long double> * (phase - std::rint(phase)));
  return {std::cos(angle), std::sin(angle)};
}

Array upload_columns(Context& context, std::span<const std::vector<double>> columns, DType type,
                     const Extents& shape, Order order) {
  Array host(type, shape, order);
  const View view = host.view();
  for (Index k = 0; k < std::ssize(columns); ++k) {
    for (Index i = 0; i < shape[0]; ++i) {
      support::store(view, i * view.stride(0) + k * view.stride(-1), columns[k][i]);
    }
  }
  return copy_to(context, host, context.device());
}

}  // namespace

Coordinates scatter(support::Random& random, const Box& box, Index count) {
  Coordinates points;
  for (std::size_t k = 0; k < box.size(); ++k) {
    for (Index i = 0; i < count; ++i) {
      const double place = i == 0 ? 1 : i == 1 ? -1 : random.uniform(-1, 1);
      points[k].push_back(box[k].centre + place * box[k].half);
    }
  }
  return points;
}

Coordinates lattice(const Box& box, const Extents& counts) {
  Coordinates axes;
  for (int k = 0; k < counts.size(); ++k) {
    const double step = 2 * box[k].half / static_cast<double>(std::max<Index>(counts[k] - 1, 1));
    for (Index i = 0; i < counts[k]; ++i) {
      axes[k].push_back(box[k].centre - box[k].half + static_cast<double>(i) * step);
    }
  }
  return axes;
}

Numbers random_numbers(support::Random& random, Index count) {
  Numbers numbers(count);
  for (auto& number : numbers) number = {random.uniform(-1, 1), random.uniform(-1, 1)};
  return numbers;
}

int Scene::dims() const {
  int dims = 1;
  while (dims < 3 && !(positions[dims].empty() && directions[dims].empty())) ++dims;
  return dims;
}

Extents Scene::shape(bool of_positions) const {
  Extents shape{std::ssize(of_positions ? positions[0] : directions[0])};
  for (int k = 1; k < dims() && is_grid && !of_positions; ++k)
    shape.push_back(std::ssize(directions[k]));
  return shape;
}

Index Scene::count(bool of_positions) const {
  Index count = 1;
  for (const Index extent : shape(of_positions)) count *= extent;
  return count;
}

double Scene::error(const Numbers& in, const Numbers& out, bool is_adjoint) const {
  const Index outputs = std::ssize(out);
  const Index affordable = std::max<Index>(30000 / std::max<Index>(std::ssize(in), 1), 5);
  support::Random random(1);
  long double size = 0;
  for (const auto& number : in) size += std::abs(std::complex<long double>(number));
  long double worst = 0;
  for (Index i = 0; i < std::min(outputs, affordable); ++i) {
    const Index n = outputs <= affordable || i < 2 ? i
                    : i == 2                       ? outputs - 1
                                                   : random.between(0, outputs - 1);
    std::complex<long double> sum = 0;
    for (Index m = 0; m < std::ssize(in); ++m) {
      if (in[m] == 0.0) continue;
      sum += std::complex<long double>(in[m]) *
             (is_adjoint ? std::conj(wave(*this, n, m)) : wave(*this, m, n));
    }
    const long double error = std::abs(sum - std::complex<long double>(out[n]));
    if (std::isnan(error)) return HUGE_VAL;
    worst = std::max(worst, error);
  }
  return static_cast<double>(worst == 0 ? 0 : worst / size);
}

Staged::Staged(Context& context, const Scene& scene, DType type, Order order)
    : is_grid_(scene.is_grid) {
  const auto add_list = [&](const Coordinates& points) {
    arrays_.push_back(upload_columns(context, std::span(points).first(scene.dims()), type,
                                     {std::ssize(points[0]), scene.dims()}, order));
  };
  add_list(scene.positions);
  if (!is_grid_) add_list(scene.directions);
  for (int k = 0; is_grid_ && k < scene.dims(); ++k) {
    const std::vector<double>& axis = scene.directions[k];
    arrays_.push_back(upload_columns(context, {&axis, 1}, type, {std::ssize(axis)}, order));
  }
}

Directions Staged::directions() const {
  return is_grid_ ? Directions::grid({arrays_.begin() + 1, arrays_.end()}) : Directions(arrays_[1]);
}

Array upload(Context& context, const Numbers& numbers, const Extents& shape) {
  return copy_to(context, ConstView(Device::cpu(), numbers.data(), c128, shape), context.device());
}

Numbers download(Context& context, const ConstView& view) {
  return support::values_of(copy_to(context, view, Device::cpu()));
}

Numbers transform(Context& context, const Scene& scene, const Numbers& in, bool is_adjoint,
                  const FourierOptions& options, DType type) {
  const Staged staged(context, scene);
  const Array input = upload(context, in, scene.shape(!is_adjoint));
  Array out(context, type, scene.shape(is_adjoint));
  (is_adjoint ? fourier_adjoint : fourier_sum)(context, staged.positions(), input,
                                               staged.directions(), out, options);
  return download(context, out);
}

}  // namespace diatile::test
