#include "lattice/lll/exact.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>

#include "core/operation.hpp"
#include "diatile/gram.hpp"
#include "lattice/lll/integers.hpp"

namespace diatile::detail::lattice {
namespace {

using big::Integer;

// The shortest decimal of a number from 0.1 to 1.
class Decimal {
 public:
  explicit Decimal(double value) {
    std::array<char, 32> text{};
    const char* const end =
        std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed).ptr;
    numerator_ = text[0] - '0';
    for (const char* digit = &text[2]; digit < end; ++digit, denominator_ *= 10) {
      numerator_ = 10 * numerator_ + (*digit - '0');
    }
  }

  // The sign of |a|/b minus this.
  [[nodiscard]] int compare(const Integer& a, const Integer& b) const {
    Integer left;
    Integer right;
    mpz_mul_ui(left, a, denominator_);
    mpz_mul_ui(right, b, numerator_);
    return mpz_cmpabs(left, right);
  }

 private:
  unsigned long numerator_, denominator_ = 1;
};

double magnitude_of_ratio(const Integer& a, const Integer& b) {
  long upper = 0;
  long lower = 0;
  const double fraction = mpz_get_d_2exp(&upper, a) / mpz_get_d_2exp(&lower, b);
  return std::ldexp(std::abs(fraction), static_cast<int>(std::clamp(upper - lower, -2000L, 2000L)));
}

IntegerRows exact_gram(Context& host, const ConstView& matrix, bool is_gram) {
  if (is_gram) return to_gmp(matrix);
  const Index bits = Index{8} * matrix.dtype().size;
  Array products(mp::integer(2 * bits + 64), {matrix.extent(0), matrix.extent(0)});
  gram(host, resized(matrix, mp::integer(bits)).view().transposed(), std::nullopt, products);
  return to_gmp(products);
}

// With dᵢ the Gram determinant of the first i rows, dⱼ₊₁·μᵢⱼ is an integer. Rows stay where they
// are in the Gram matrix, and `order_` lists those that are not zero.
class Integral {
 public:
  Integral(const Job& job, const ConstView& matrix, bool is_gram)
      : gram_(exact_gram(job.host, matrix, is_gram)),
        n_(std::ssize(gram_)),
        delta_(job.conditions.delta),
        eta_(job.conditions.eta),
        depth_(job.conditions.depth),
        order_(n_),
        scaled_(n_, std::vector<Integer>(n_)),
        determinants_(n_ + 1, Integer(1)) {
    std::iota(order_.begin(), order_.end(), 0);
  }

  LllVerdict judge() {
    using Fault = LllVerdict::Fault;
    Index zeros = 0;
    for (; !order_.empty() && is_zero(0); ++zeros) order_.erase(order_.begin());
    for (Index k = 0; k < std::ssize(order_); ++k) {
      find_coefficients(k);
      const std::vector<Integer> lengths = projected_lengths(k);
      if (mpz_sgn(lengths[k]) == 0) return {Fault::dependent, zeros + k, zeros + k, 0};
      for (Index j = 0; j < k; ++j) {
        const Integer& unit = determinants_[j + 1];
        if (eta_.compare(scaled_[k][j], unit) <= 0) continue;
        return {Fault::size, zeros + k, zeros + j, magnitude_of_ratio(scaled_[k][j], unit)};
      }
      if (const Index j = place_for(k, lengths); j < k) {
        return {Fault::lovasz, zeros + k, zeros + j,
                magnitude_of_ratio(lengths[j], determinants_[j + 1])};
      }
    }
    return {};
  }

  // A dependent row always moves up, since η² < δ. So those before row k are independent.
  Digits reduce() {
    IntegerRows transform(n_, std::vector<Integer>(n_));
    for (Index i = 0; i < n_; ++i) mpz_set_ui(transform[i][i], 1);
    IntegerRows result;
    for (Index k = 0; k < std::ssize(order_);) {
      find_coefficients(k);
      for (Index j = k - 1; j >= 0; --j) size_reduce(k, j, transform);
      const auto at = order_.begin() + k;
      if (is_zero(k)) {
        result.push_back(transform[*at]);
        order_.erase(at);
      } else if (const Index place = place_for(k, projected_lengths(k)); place < k) {
        std::rotate(order_.begin() + place, at, at + 1);
        k = place;
      } else {
        ++k;
      }
    }
    for (const Index row : order_) result.push_back(transform[row]);
    return Digits::of_integers(from_gmp(result));
  }

 private:
  [[nodiscard]] bool is_zero(Index k) const { return mpz_sgn(gram_[order_[k]][order_[k]]) == 0; }

  // Takes the part along b*ᵢ out of the product of rows k and j.
  void project(Integer& product, Index k, Index j, Index i) const {
    mpz_mul(product, product, determinants_[i + 1]);
    mpz_submul(product, scaled_[k][i], scaled_[j][i]);
    mpz_divexact(product, product, determinants_[i]);
  }

  void find_coefficients(Index k) {
    for (Index j = 0; j < k; ++j) {
      Operation::poll();
      mpz_set(scaled_[k][j], gram_[order_[k]][order_[j]]);
      for (Index i = 0; i < j; ++i) project(scaled_[k][j], k, j, i);
    }
  }

  // Entry i is dᵢ times the squared length that row k would have in place i.
  std::vector<Integer> projected_lengths(Index k) {
    std::vector<Integer> lengths(k + 1, gram_[order_[k]][order_[k]]);
    for (Index i = 0; i < k; ++i) project(lengths[i + 1] = lengths[i], k, k, i);
    determinants_[k + 1] = lengths[k];
    return lengths;
  }

  [[nodiscard]] Index place_for(Index k, const std::vector<Integer>& lengths) const {
    Index place = std::max<Index>(k - depth_, 0);
    while (place < k && delta_.compare(lengths[place], determinants_[place + 1]) >= 0) ++place;
    return place;
  }

  void size_reduce(Index k, Index j, IntegerRows& transform) {
    const Integer& unit = determinants_[j + 1];
    if (eta_.compare(scaled_[k][j], unit) <= 0) return;
    Integer multiple;
    mpz_fdiv_q_2exp(multiple, unit, 1);
    mpz_add(multiple, multiple, scaled_[k][j]);
    mpz_fdiv_q(multiple, multiple, unit);
    mpz_submul(scaled_[k][j], multiple, unit);
    for (Index i = 0; i < j; ++i) mpz_submul(scaled_[k][i], multiple, scaled_[j][i]);
    const Index own = order_[k];
    const Index other = order_[j];
    for (Index c = 0; c < n_; ++c) {
      mpz_submul(transform[own][c], multiple, transform[other][c]);
      mpz_submul(gram_[own][c], multiple, gram_[other][c]);
    }
    mpz_submul(gram_[own][own], multiple, gram_[own][other]);
    for (Index c = 0; c < n_; ++c) mpz_set(gram_[c][own], gram_[own][c]);
  }

  IntegerRows gram_;
  Index n_;
  Decimal delta_, eta_;
  Index depth_;
  std::vector<Index> order_;
  IntegerRows scaled_;
  std::vector<Integer> determinants_;
};

}  // namespace

LllVerdict judge_exactly(const Job& job, const ConstView& matrix, bool is_gram) {
  return Integral(job, matrix, is_gram).judge();
}

Digits reduce_exactly(const Job& job, const ConstView& matrix, bool is_gram) {
  return Integral(job, matrix, is_gram).reduce();
}

}  // namespace diatile::detail::lattice
