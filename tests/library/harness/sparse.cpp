#include "harness/sparse.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/exact.hpp"

namespace diatile::test {
namespace {

// By congruences, which keep the inertia. Each pivot leaves its row and column zero.
Inertia exact_inertia(Exact k) {
  const Index n = k.rows;
  const auto add = [&](Index to, Index from, const Rational& factor) {
    for (Index j = 0; j < n; ++j) {
      if (k(from, j) != 0) k(to, j) += factor * k(from, j);
    }
    k(to, to) += factor * k(to, from);
    for (Index j = 0; j < n; ++j) k(j, to) = k(to, j);
  };
  Inertia inertia;
  for (Index i = 0; i < n; ++i) {
    for (Index j = i + 1; j < n && k(i, i) == 0; ++j) {
      if (k(i, j) != 0) add(i, j, 2 * k(i, j) + k(j, j) == 0 ? -1 : 1);
    }
    ++(k(i, i) == 0 ? inertia.zero : k(i, i) > 0 ? inertia.positive : inertia.negative);
    for (Index j = i + 1; j < n; ++j) {
      if (k(i, j) != 0) add(j, i, -k(i, j) / k(i, i));
    }
  }
  return inertia;
}

}  // namespace

SymmetricMatrix make_sparse(support::Random& random, DType type, Index n) {
  const double density = std::min(4.0 / static_cast<double>(n), 0.7);
  const double on_diagonal = random.one_of({0.0, 0.5});
  const Index columns = random.one_of({n, n - n / 3});
  const std::array<support::Number, 4> turns{{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}};
  SymmetricMatrix k{{type}, n, std::vector<support::Number>(n * n)};
  Exact integers(n, n);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j <= i && j < columns; ++j) {
      if (!random.chance(i == j ? on_diagonal : density)) continue;
      const auto value = static_cast<double>(random.between(-7, 7));
      integers(i, j) = integers(j, i) = value;
      k.set(i, j, value * turns.at(type.is_complex() ? (i - j) % 4 : 0));
    }
  }
  k.inertia = exact_inertia(integers);
  k.description = fmt::format("sparse of {} rows, {}", n, to_string(type));
  return k;
}

}  // namespace diatile::test
