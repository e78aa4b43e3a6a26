#include "io/fraction.hpp"

#include <algorithm>
#include <charconv>

#include "io/lines.hpp"

namespace diatile::io {
namespace {

BigInteger integer_spelled(const std::string& digits) {
  BigInteger value;
  mpz_set_str(value, digits.c_str(), 10);
  return value;
}

std::string digits_of(const BigInteger& value) {
  std::string digits(mpz_sizeinbase(value, 10) + 2, '\0');
  mpz_get_str(digits.data(), 10, value);
  digits.resize(digits.find('\0'));
  return digits;
}

Fraction in_lowest_terms(Fraction fraction) {
  if (fraction.is_whole()) return fraction;
  BigInteger common;
  mpz_gcd(common, fraction.numerator, fraction.denominator);
  mpz_divexact(fraction.numerator, fraction.numerator, common);
  mpz_divexact(fraction.denominator, fraction.denominator, common);
  return fraction;
}

}  // namespace

std::optional<Fraction> fraction_of(std::string_view spelling) {
  if (spells_zero(spelling)) return Fraction{};
  if (spelling.find('n') != npos) return {};
  const std::size_t mark = std::min(spelling.find_first_of("e/"), spelling.size());
  std::string digits(spelling.substr(0, mark));
  std::string_view rest = spelling.substr(mark);
  if (consume(rest, "/")) {
    return in_lowest_terms({integer_spelled(digits), integer_spelled(std::string(rest))});
  }

  std::int64_t exponent = 0;
  if (consume(rest, "e+") || consume(rest, "e")) {
    const auto error = std::from_chars(rest.data(), rest.data() + rest.size(), exponent).ec;
    if (error != std::errc{} || exponent > most_exact_exponent || exponent < -most_exact_exponent) {
      return {};
    }
  }
  if (const std::size_t point = digits.find('.'); point != npos) {
    digits.erase(point, 1);
    exponent -= static_cast<std::int64_t>(digits.size() - point);
  }
  Fraction fraction{integer_spelled(digits)};
  BigInteger power;
  mpz_ui_pow_ui(power, 10, std::abs(exponent));
  BigInteger& scaled = exponent > 0 ? fraction.numerator : fraction.denominator;
  mpz_mul(scaled, scaled, power);
  return in_lowest_terms(std::move(fraction));
}

bool spells_zero(std::string_view spelling) {
  return spelling.substr(0, spelling.find_first_of("e/")).find_first_not_of("-.0") == npos;
}

std::string spelling_of_negative(std::string_view spelling) {
  return consume(spelling, "-") ? std::string(spelling) : std::string("-").append(spelling);
}

std::optional<std::string> spelling_of_sum(std::string_view first, std::string_view second) {
  auto sum = fraction_of(first);
  const auto other = fraction_of(second);
  if (!sum || !other) return {};
  mpz_mul(sum->numerator, sum->numerator, other->denominator);
  mpz_addmul(sum->numerator, other->numerator, sum->denominator);
  mpz_mul(sum->denominator, sum->denominator, other->denominator);
  const Fraction reduced = in_lowest_terms(std::move(*sum));
  return digits_of(reduced.numerator) + "/" + digits_of(reduced.denominator);
}

std::int64_t bits_in(const BigInteger& value) {
  return static_cast<std::int64_t>(mpz_sizeinbase(value, 2));
}

}  // namespace diatile::io
