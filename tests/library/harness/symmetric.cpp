#include "harness/symmetric.hpp"

#include <fmt/core.h>

#include <cmath>

#include "diatile/copy.hpp"

namespace diatile::test {
namespace {

using support::Number;

template <class Entry>
void set_each(SymmetricMatrix& k, const Entry& entry) {
  for (Index i = 0; i < k.n; ++i) {
    for (Index j = 0; j <= i; ++j) k.set(i, j, entry(i, j));
  }
}

// X·S·Xᴴ for signs S and small whole numbers X, so that nothing is rounded.
void make_deficient(support::Random& random, SymmetricMatrix& k) {
  const Index rank = 2 * k.n / 3;
  const Index negative = rank / 2;
  std::vector<Number> x(k.n * rank);
  const auto whole = [&] { return static_cast<double>(random.between(-9, 9)); };
  for (Number& value : x) value = {whole(), k.symmetry.type.is_complex() ? whole() : 0};
  for (Index j = 0; j < rank; ++j) x[(k.n - 1 - j) * rank + j] += 25;
  set_each(k, [&](Index i, Index j) {
    Number sum = 0;
    for (Index r = 0; r < rank; ++r) {
      sum += x[i * rank + r] * k.symmetry.mirrored(x[j * rank + r]) * (r < negative ? -1.0 : 1.0);
    }
    return sum;
  });
  k.inertia = {rank - negative, negative, k.n - rank};
}

}  // namespace

void SymmetricMatrix::set(Index i, Index j, Number value) {
  if (!symmetry.type.is_complex() || (i == j && symmetry.conjugate)) value.imag(0);
  if (symmetry.type.real_part() == f32) {
    // Through memory, since some compilers drop a pair of conversions that they vectorise.
    const volatile auto re = static_cast<float>(value.real());
    const volatile auto im = static_cast<float>(value.imag());
    value = {re, im};
  }
  entries[j * n + i] = symmetry.mirrored(value);
  entries[i * n + j] = value;
}

SymmetricMatrix make_symmetric(support::Random& random, Family family, Symmetry symmetry, Index n) {
  constexpr std::array names{"indefinite", "zero_diagonal", "kkt",    "graded",   "deficient",
                             "pairs",      "far_pairs",     "ladder", "definite", "quasi_definite"};
  SymmetricMatrix k{symmetry, n, std::vector<Number>(n * n)};
  k.description = fmt::format("{} of {} rows, {}{}", names.at(static_cast<std::size_t>(family)), n,
                              to_string(symmetry.type), symmetry.conjugate ? "" : " symmetric");
  const auto any = [&] { return Number(random.uniform(-1, 1), random.uniform(-1, 1)); };
  const auto size = static_cast<double>(n);
  const double heavy = 2 + 2 * std::sqrt(size);
  const auto faint = [&] { return any() * (0.1 / size); };
  const Index upper = family == Family::definite ? n : n - n / 4;
  const auto grade = [&](Index i) {
    return std::pow(10.0, 12 * static_cast<double>(i * 7 % n) / std::max(size - 1, 1.0) - 6);
  };
  switch (family) {
    case Family::indefinite:
      set_each(k, [&](Index, Index) { return any(); });
      break;
    case Family::zero_diagonal:
      set_each(k, [&](Index i, Index j) { return i == j && n > 1 ? 0 : any(); });
      break;
    case Family::graded:
      set_each(k, [&](Index i, Index j) { return any() * grade(i) * grade(j); });
      break;
    case Family::deficient:
      make_deficient(random, k);
      break;
    case Family::pairs:
      set_each(k, [&](Index i, Index j) {
        const bool is_alone = i == j && (i == 0 || (i == n - 1 && n % 2 == 0));
        return is_alone || (i == j + 1 && i % 2 == 0) ? 1 + faint().real() : faint();
      });
      k.inertia = {n - (n - 1) / 2, (n - 1) / 2, 0};
      break;
    case Family::far_pairs:
      set_each(k, [&](Index i, Index j) { return i + j == n - 1 ? 1.0 + faint() : faint(); });
      k.inertia = {n - n / 2, n / 2, 0};
      break;
    case Family::ladder:
      set_each(k, [&](Index i, Index j) {
        if (i == j) return Number(i >= n - n % 4 ? 1 : 0);
        return Number(i == j + 1 && i % 4 > 0 && i < n - n % 4 ? std::pow(4.5, j % 4) : 0);
      });
      break;
    case Family::kkt:
    case Family::definite:
    case Family::quasi_definite:
      set_each(k, [&](Index i, Index j) {
        if (j >= upper && family == Family::kkt) return Number();
        return i != j ? any() : Number(i < upper ? heavy : -heavy);
      });
      k.inertia = {upper, n - upper, 0};
      break;
  }
  return k;
}

SymmetricMatrix real_matrix(const std::vector<double>& entries) {
  return {{f64}, std::lround(std::sqrt(entries.size())), {entries.begin(), entries.end()}};
}

Array stacked(Context& context, const std::vector<SymmetricMatrix>& matrices) {
  const SymmetricMatrix& first = matrices.front();
  Array host(first.symmetry.type, {std::ssize(matrices), first.n, first.n});
  Index place = 0;
  for (const SymmetricMatrix& k : matrices) {
    for (const Number entry : k.entries) support::store(host, place++, entry);
  }
  return copy_to(context, host, context.device());
}

}  // namespace diatile::test
