#include "harness/movement.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "support/elements.hpp"

namespace diatile::test {
namespace {

using support::Random;

// Unlike random_layout, it reverses and repeats any of eight axes, and conjugates outputs too.
Layout any_layout(Random& random, bool is_input) {
  Layout layout = random_layout(random, is_input);
  layout.conjugated = random.chance(0.2);
  if (layout.reversed != 0) layout.reversed = random.between(1, 255);
  if (layout.repeated != 0 && random.chance(0.5)) layout.repeated = random.between(1, 255);
  if (random.chance(0.15)) layout.offset = random.between(1, 17);
  if (random.chance(0.15)) layout.batch_gap = random.between(1, 9);
  return layout;
}

Layout without_gaps_in_a_matrix(const Layout& layout) {
  return {.column_major = layout.column_major,
          .batch_gap = layout.batch_gap,
          .offset = layout.offset,
          .reversed = layout.reversed & ~3U,
          .conjugated = layout.conjugated};
}

void vary_ratios(Random& random, Movement& movement) {
  const int rank = movement.shape.size();
  const Index rows = movement.shape[rank - 2];
  const Index columns = movement.shape[rank - 1];
  if (rows >= columns) {
    movement.triangle = random.one_of({Triangle::lower, Triangle::upper, Triangle::both});
  }
  if (random.chance(0.6)) movement.transposed = any_layout(random, false);
  movement.real_diagonal = random.chance(0.3);
  movement.extreme = random.chance(0.2);
  Index matrices = 1;
  for (int axis = 0; axis < rank - 2; ++axis) matrices *= movement.shape[axis];
  while (matrices * rows * columns > 0 && random.chance(0.4)) {
    movement.zeros.push_back(
        {random.between(0, matrices - 1), random.between(0, std::min(rows, columns) - 1)});
  }
}

// What is not overwritten keeps its random bits.
template <class Real>
void fill_numbers(Random& random, bool extreme, std::span<std::byte> block) {
  using Limits = std::numeric_limits<Real>;
  for (std::size_t at = 0; at < block.size(); at += sizeof(Real)) {
    auto value = static_cast<Real>(random.uniform(-1, 1));
    if (extreme && random.chance(0.4)) continue;
    if (extreme && random.chance(0.4)) {
      value = std::copysign(random.one_of<Real>({0, 1, Limits::denorm_min(), Limits::min(),
                                                 Limits::max(), Limits::infinity(), NAN}),
                            value);
    }
    std::memcpy(&block[at], &value, sizeof(Real));
  }
}

void set_diagonal(Random& random, const Movement& movement, const View& diagonal) {
  const std::vector<Index> places = support::offsets(diagonal, diagonal.shape());
  const auto zero = [&] { return random.one_of({0.0, -0.0}); };
  if (movement.real_diagonal) {
    for (const Index place : places) {
      support::store(diagonal, place, {support::load(diagonal, place).real(), zero()});
    }
  }
  for (const auto [matrix, index] : movement.zeros) {
    support::store(diagonal, places.at(matrix * diagonal.extent(-1) + index), {zero(), zero()});
  }
}

}  // namespace

std::string Movement::describe() const {
  constexpr std::array calls{"transpose", "permute", "transpose_in_place", "ratios",
                             "ratios in place"};
  constexpr std::array triangles{"both", "lower", "upper"};
  std::string text = calls.at(static_cast<std::size_t>(call));
  if (call == Call::permute) text += fmt::format(", axes {}", fmt::join(axes, ","));
  if (is_scaled()) {
    const std::complex<double> scale = options.scale.to_complex();
    text += fmt::format(", scale {}{:+}i", scale.real(), scale.imag());
  }
  if (options.conjugate) text += ", conjugate";
  if (is_ratios()) {
    text += fmt::format(", triangle {}", triangles.at(static_cast<std::size_t>(triangle)));
  }
  if (real_diagonal) text += ", real diagonal";
  for (const auto [matrix, index] : zeros) text += fmt::format(", zero {} of {}", index, matrix);
  return extreme ? text + ", extreme numbers" : text;
}

Movement varied_movement(Random& random, Call call, DType type, const Extents& shape) {
  Movement movement{.call = call, .type = type, .shape = shape};
  movement.a = any_layout(random, !movement.is_in_place());
  movement.out = any_layout(random, false);
  if (call == Call::in_place && shape[shape.size() - 2] != shape[shape.size() - 1]) {
    movement.a = without_gaps_in_a_matrix(movement.a);
  }
  if (movement.is_ratios()) vary_ratios(random, movement);
  return movement;
}

Movement varied_permute(Random& random, DType type, const Extents& shape) {
  Movement movement = varied_movement(random, Call::permute, type, shape);
  for (int axis = 0; axis < shape.size(); ++axis) {
    movement.axes.push_back(random.chance(0.1) ? axis - shape.size() : axis);
    std::swap(movement.axes[axis], movement.axes[random.between(0, axis)]);
  }
  return movement;
}

Movement scaled(Random& random, Movement movement) {
  const double re = random.one_of({random.uniform(-3, 3), 0.1, -1.0, 0.0, 1.0, 3000.7, 1e-4});
  const bool is_complex = movement.type.is_complex() && random.chance(0.5);
  movement.options = {.scale = std::complex(re, is_complex ? random.uniform(-3, 3) : 0),
                      .conjugate = random.chance(0.5)};
  movement.extreme = random.chance(0.3);
  return movement;
}

DType random_type(Random& random) {
  if (random.chance(0.9)) return random.one_of({u8, f16, f32, f64, c64, c128});
  return {Kind::unsigned_integer, random.one_of({3, 5, 6, 12, 24, 32, 48})};
}

Extents random_shape(Random& random, int rank, Index elements) {
  Extents shape;
  auto left = static_cast<double>(elements);
  for (int axis = 0; axis < rank; ++axis) {
    const double share = axis == rank - 1 ? 1 : random.uniform(0, 2) / (rank - axis);
    auto extent = std::max<Index>(std::llround(std::pow(left, share)), 1);
    // Round extents allow the widest loads.
    if (extent > 16 && random.chance(0.3)) extent -= extent % 16;
    left /= static_cast<double>(extent);
    shape.push_back(extent);
    std::swap(shape[axis], shape[random.between(0, axis)]);
  }
  return shape;
}

void fill_bits(Random& random, std::span<std::byte> block) {
  for (; block.size() >= sizeof(std::uint64_t); block = block.subspan(sizeof(std::uint64_t))) {
    const std::uint64_t bits = random.bits();
    std::memcpy(block.data(), &bits, sizeof(bits));
  }
  for (std::byte& last : block) last = static_cast<std::byte>(random.bits());
}

void fill_input(Random& random, const Movement& movement, std::span<std::byte> block,
                const View& a) {
  fill_bits(random, block);
  if (!movement.is_ratios() && !movement.is_scaled()) return;
  if (movement.type.real_part() == f32) fill_numbers<float>(random, movement.extreme, block);
  if (movement.type.real_part() == f64) fill_numbers<double>(random, movement.extreme, block);
  if (movement.is_ratios()) set_diagonal(random, movement, a.diagonal());
}

}  // namespace diatile::test
