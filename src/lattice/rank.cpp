// Rows that are independent modulo a prime are independent. The others are proved dependent by
// finding their combinations, or by so many primes that Hadamard's bound leaves no other way.
#include "lattice/rank.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "core/operation.hpp"

namespace diatile::detail::lattice {
namespace {

using big::Integer;
using limbs::Limb;
using limbs::Pair;

constexpr int prime_bits = 61;

class Field {
 public:
  explicit Field(Limb prime) : prime_(prime) {}

  [[nodiscard]] Limb prime() const { return prime_; }
  [[nodiscard]] Limb times(Limb a, Limb b) const { return limbs::low(Pair{a} * b % prime_); }
  [[nodiscard]] Limb inverse(Limb a) const {
    Integer result;
    mpz_invert(result, Integer(static_cast<long>(a)), Integer(static_cast<long>(prime_)));
    return mpz_get_ui(result);
  }

  // row −= factor·other, with Shoup's quotient in place of a division for each entry.
  void subtract_multiple(std::vector<Limb>& row, const std::vector<Limb>& other,
                         Limb factor) const {
    const Limb negated = prime_ - factor;
    const Limb quotient = limbs::low((Pair{negated} << 64U) / prime_);
    for (std::size_t j = 0; j < other.size(); ++j) {
      Limb sum = row[j] + negated * other[j] - limbs::high(Pair{quotient} * other[j]) * prime_;
      sum = std::min(sum, sum - prime_);
      row[j] = std::min(sum, sum - prime_);
    }
  }

 private:
  Limb prime_;
};

// For each row, nothing if it is independent. Otherwise the multiples of the rows up to itself that
// sum to zero, where its own is 1 and those of other dependent rows are 0.
using Relations = std::vector<std::vector<Limb>>;

Relations relations_modulo(const IntegerRows& rows, const Field& field) {
  const std::size_t columns = rows[0].size();
  Relations relations(rows.size());
  // Each is a row with 1 in its pivot's column, and then the multiples that made it.
  std::vector<std::pair<std::size_t, std::vector<Limb>>> echelon;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    Operation::poll();
    std::vector<Limb> row(columns + i + 1);
    for (std::size_t j = 0; j < columns; ++j) row[j] = mpz_fdiv_ui(rows[i][j], field.prime());
    row.back() = 1;
    for (const auto& [column, other] : echelon) {
      if (row[column] != 0) field.subtract_multiple(row, other, row[column]);
    }
    const auto pivot = std::ranges::find_if(row, [](Limb entry) { return entry != 0; });
    if (const auto column = static_cast<std::size_t>(pivot - row.begin()); column < columns) {
      const Limb scale = field.inverse(*pivot);
      for (Limb& entry : row) entry = field.times(entry, scale);
      echelon.emplace_back(column, std::move(row));
    } else {
      relations[i].assign(row.begin() + static_cast<Index>(columns), row.end());
    }
  }
  return relations;
}

// The denominator of the small fraction that is `value` modulo `modulus`.
Integer denominator_of(const Integer& value, const Integer& modulus, const Integer& bound) {
  Integer before = modulus;
  Integer rest = value;
  Integer older;
  Integer denominator(1);
  Integer quotient;
  while (mpz_cmp(rest, bound) > 0) {
    mpz_fdiv_qr(quotient, before, before, rest);
    mpz_submul(older, quotient, denominator);
    mpz_swap(before, rest);
    mpz_swap(older, denominator);
  }
  return denominator;
}

// The relations of one pattern of dependent rows, modulo more and more primes.
class Evidence {
 public:
  Evidence(const IntegerRows& rows, std::vector<bool> pattern)
      : rows_(&rows), pattern_(std::move(pattern)), multiples_(rows.size()) {
    // Once the rank is full, there is nothing to prove.
    std::size_t rank = 0;
    double independent_bits = 0;
    for (std::size_t i = 0; i < rows.size() && rank < rows[0].size(); ++i) {
      std::size_t widest = 0;
      for (const Integer& entry : rows[i]) widest = std::max(widest, mpz_sizeinbase(entry, 2));
      const double bits =
          static_cast<double>(widest) + std::log2(static_cast<double>(rank + rows[0].size())) / 2;
      if (pattern_[i]) {
        multiples_[i].resize(i + 1);
        minor_bits_ = std::max(minor_bits_, independent_bits + bits);
      } else {
        independent_bits += bits;
        ++rank;
      }
    }
  }

  [[nodiscard]] const std::vector<bool>& pattern() const { return pattern_; }

  // Returns whether the pattern is now proved.
  bool add(const Relations& relations, const Field& field) {
    ++primes_;
    if (static_cast<double>(primes_ * prime_bits) > minor_bits_) return true;
    // Past this, the relations are about as long as the minors.
    if (static_cast<double>(4 * primes_ * prime_bits) > minor_bits_) return false;
    const Limb prime = field.prime();
    const Limb inverse = field.inverse(mpz_fdiv_ui(modulus_, prime));
    for (std::size_t i = 0; i < multiples_.size(); ++i) {
      for (std::size_t j = 0; j < multiples_[i].size(); ++j) {
        const Limb difference = relations[i][j] + prime - mpz_fdiv_ui(multiples_[i][j], prime);
        mpz_addmul_ui(multiples_[i][j], modulus_, field.times(difference, inverse));
      }
    }
    mpz_mul_ui(modulus_, modulus_, prime);
    return std::has_single_bit(primes_) &&
           std::ranges::all_of(multiples_, [&](const auto& own) { return sums_to_zero(own); });
  }

 private:
  [[nodiscard]] bool sums_to_zero(const std::vector<Integer>& residues) const {
    if (residues.empty()) return true;
    Integer half;
    Integer bound;
    mpz_fdiv_q_2exp(half, modulus_, 1);
    mpz_sqrt(bound, half);
    Integer denominator(1);
    const auto numerator_of = [&](const Integer& residue) {
      Integer numerator;
      mpz_mul(numerator, residue, denominator);
      mpz_mod(numerator, numerator, modulus_);
      return numerator;
    };
    for (const Integer& residue : residues) {
      mpz_mul(denominator, denominator, denominator_of(numerator_of(residue), modulus_, bound));
      if (mpz_cmpabs(denominator, bound) > 0) return false;
    }
    std::vector<Integer> sums((*rows_)[0].size());
    for (std::size_t i = 0; i < residues.size(); ++i) {
      Integer multiple = numerator_of(residues[i]);
      if (mpz_cmp(multiple, half) > 0) mpz_sub(multiple, multiple, modulus_);
      for (std::size_t j = 0; j < sums.size(); ++j) mpz_addmul(sums[j], multiple, (*rows_)[i][j]);
    }
    return std::ranges::all_of(sums, [](const Integer& sum) { return mpz_sgn(sum) == 0; });
  }

  const IntegerRows* rows_;
  std::vector<bool> pattern_;
  IntegerRows multiples_;
  Integer modulus_{1};
  std::size_t primes_ = 0;
  double minor_bits_ = 0;  // Every minor that must vanish is below 2 to this power.
};

}  // namespace

std::vector<bool> dependent_rows(const IntegerRows& rows) {
  if (rows.empty()) return {};
  std::optional<Evidence> evidence;
  Integer prime(1L << prime_bits);
  for (;;) {
    mpz_nextprime(prime, prime);
    const Field field(mpz_get_ui(prime));
    const Relations relations = relations_modulo(rows, field);
    std::vector<bool> pattern;
    for (const std::vector<Limb>& relation : relations) pattern.push_back(!relation.empty());
    // A prime that divides a minor calls a row dependent too early.
    if (!evidence || pattern < evidence->pattern()) evidence.emplace(rows, pattern);
    if (pattern == evidence->pattern() && evidence->add(relations, field)) return pattern;
  }
}

}  // namespace diatile::detail::lattice
