#include "harness/minors.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace diatile::test {
namespace {

// x = (x·pivot − a·b) / previous, which Sylvester's identity makes an integer.
void condense(mpz_class& x, const mpz_class& pivot, const mpz_class& a, const mpz_class& b,
              const mpz_class& previous) {
  x *= pivot;
  mpz_submul(x.get_mpz_t(), a.get_mpz_t(), b.get_mpz_t());
  mpz_divexact(x.get_mpz_t(), x.get_mpz_t(), previous.get_mpz_t());
}

Rational shortest_decimal(double value) {
  std::array<char, 64> text{};
  std::string digits(text.data(),
                     std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed).ptr);
  const std::size_t point = std::min(digits.find('.'), digits.size());
  digits.erase(point, 1);
  return Rational(digits, 10) / Rational("1" + std::string(digits.size() - point, '0'), 10);
}

double quotient_of(const mpz_class& a, const mpz_class& b) {
  return Rational(Rational(a) / b).get_d();
}

}  // namespace

Minors::Minors(const Exact& gram, const LllOptions& options) {
  using Fault = LllVerdict::Fault;
  const Rational delta = shortest_decimal(options.delta);
  const Rational eta = shortest_decimal(options.eta);
  while (zero_rows_ < gram.rows && gram(zero_rows_, zero_rows_) == 0) ++zero_rows_;
  for (Index i = zero_rows_; i < gram.rows && squared_volume() != 0; ++i) {
    Row row;
    for (Index j = zero_rows_; j < i; ++j) row.push_back(gram(i, j).get_num());
    eliminate(row);

    std::vector<LllVerdict> faults;
    // The minor that this row would give in each earlier place, and at last in its own.
    mpz_class minor = gram(i, i).get_num();
    for (Index k = 0; k < std::ssize(row); ++k) {
      const Index other = zero_rows_ + k;
      const mpz_class& held = leading_[k + 1];
      if (abs(row[k]) * eta.get_den() > held * eta.get_num()) {
        faults.push_back({Fault::size, i, other, quotient_of(abs(row[k]), held)});
      }
      if (i - other <= options.depth && minor * delta.get_den() < held * delta.get_num()) {
        faults.push_back({Fault::lovasz, i, other, quotient_of(minor, held)});
      }
      condense(minor, held, row[k], row[k], leading_[k]);
    }
    if (minor == 0) faults.push_back({Fault::dependent, i});
    if (faults_.empty()) faults_ = faults;
    leading_.push_back(minor);
    scaled_.push_back(std::move(row));
  }
}

void Minors::eliminate(Row& products) const {
  for (Index j = 0; j < std::ssize(products); ++j) {
    for (Index k = 0; k < j; ++k) {
      condense(products[j], leading_[k + 1], products[k], scaled_[j][k], leading_[k]);
    }
  }
}

// Back substitution finds the only combination that could be right, which is then multiplied out.
bool Minors::generates(const Exact& basis, const Exact& rows) const {
  const Exact products = rows * basis.transposed();
  Exact factors(rows.rows, basis.rows);
  for (Index i = 0; i < rows.rows; ++i) {
    Row row;
    for (Index j = zero_rows_; j < basis.rows; ++j) row.push_back(products(i, j).get_num());
    eliminate(row);
    for (Index j = std::ssize(row) - 1; j >= 0; --j) {
      const mpz_class factor = row[j] / leading_[j + 1];
      for (Index k = 0; k < j; ++k) row[k] -= factor * scaled_[j][k];
      factors(i, zero_rows_ + j) = factor;
    }
  }
  return (factors * basis).entries == rows.entries;
}

mpz_class absolute_determinant(const Exact& matrix) {
  std::vector<std::vector<mpz_class>> rows(matrix.rows);
  for (Index i = 0; i < matrix.rows; ++i) {
    for (Index j = 0; j < matrix.columns; ++j) rows[i].push_back(matrix(i, j).get_num());
  }
  mpz_class previous = 1;
  for (Index k = 0; k < matrix.rows; ++k) {
    const auto pivot =
        std::find_if(rows.begin() + k, rows.end(), [&](const auto& row) { return row[k] != 0; });
    if (pivot == rows.end()) return 0;
    std::iter_swap(pivot, rows.begin() + k);
    for (Index i = k + 1; i < matrix.rows; ++i) {
      for (Index j = k + 1; j < matrix.rows; ++j) {
        condense(rows[i][j], rows[k][k], rows[i][k], rows[k][j], previous);
      }
    }
    previous = rows[k][k];
  }
  return abs(previous);
}

}  // namespace diatile::test
