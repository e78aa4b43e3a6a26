#include "diatile/mp/text.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>
#include <vector>

#include "core/fail.hpp"
#include "ops/mp/numbers.hpp"

namespace diatile::detail::big {
namespace {

// ±digits·10^exponent / denominator.
struct Decimal {
  bool is_negative = false;
  std::string digits, denominator;
  std::int64_t exponent = 0;
};

bool takes(std::string_view& text, std::string_view choices) {
  const bool is_there = !text.empty() && choices.find(text[0]) != std::string_view::npos;
  if (is_there) text.remove_prefix(1);
  return is_there;
}

bool takes_minus(std::string_view& text) {
  const bool is_minus = text.starts_with('-');
  takes(text, "+-");
  return is_minus;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

std::optional<Decimal> split_decimal(std::string_view text) {
  Decimal number;
  number.is_negative = takes_minus(text);
  number.digits = take_digits(text);
  if (takes(text, "/")) {
    number.denominator = take_digits(text);
    if (number.denominator.find_first_not_of('0') == std::string::npos) return std::nullopt;
  } else {
    const std::string_view fraction = takes(text, ".") ? take_digits(text) : "";
    number.digits += fraction;
    if (takes(text, "eEdD")) {
      const bool is_minus = takes_minus(text);
      const std::string_view power = take_digits(text);
      if (power.empty()) return std::nullopt;
      std::uint32_t value = ~0U;  // It stays so, and out of any range, if there are more digits.
      std::from_chars(power.data(), power.data() + power.size(), value);
      number.exponent = is_minus ? -std::int64_t{value} : value;
    }
    number.exponent -= std::ssize(fraction);
  }
  return text.empty() && !number.digits.empty() ? std::optional(number) : std::nullopt;
}

std::string quoted_start(std::string_view text) {
  return fmt::format("\"{}{}\"", text.substr(0, 40), text.size() > 40 ? "…" : "");
}

Integer integer_of(const std::string& digits) {
  Integer value(1);
  if (!digits.empty()) mpz_set_str(value, digits.c_str(), 10);
  return value;
}

void read_integer(std::string_view text, const Decimal& number, DType type, void* element) {
  Integer value = integer_of(number.digits);
  Integer divisor = integer_of(number.denominator);
  if (mpz_sgn(value) != 0 && number.exponent != 0) {
    // A power past this already gives a fraction, or too large a number.
    const std::int64_t most = std::max<std::int64_t>(type.bits(), std::ssize(number.digits));
    Integer power;
    mpz_ui_pow_ui(power, 10, std::min(std::abs(number.exponent), most));
    Integer& scaled = number.exponent > 0 ? value : divisor;
    mpz_mul(scaled, scaled, power);
  }
  if (mpz_divisible_p(value, divisor) == 0) fail("{} is not an integer", quoted_start(text));
  mpz_divexact(value, value, divisor);
  if (number.is_negative) mpz_neg(value, value);
  try {
    mp::from_mpz(value, type, element);
  } catch (const ValueError&) {
    fail("{} does not fit {}", quoted_start(text), to_string(type));
  }
}

void read_real(std::string_view text, const Decimal& number, DType type, void* element) {
  Real value(type.bits());
  if (number.denominator.empty()) {
    // With no decimal point, the locale has no say.
    const std::string plain = fmt::format("{}e{}", number.digits, number.exponent);
    mpfr_set_str(value.get(), plain.c_str(), 10, MPFR_RNDN);
  } else {
    Real numerator(4 * std::ssize(number.digits));
    mpfr_set_z(numerator.get(), integer_of(number.digits), MPFR_RNDN);
    mpfr_div_z(value.get(), numerator.get(), integer_of(number.denominator), MPFR_RNDN);
  }
  if (mpfr_regular_p(value.get()) && std::abs(mpfr_get_exp(value.get())) > limbs::most_exponent) {
    fail("{} is outside the range of {}", quoted_start(text), to_string(type));
  }
  if (number.is_negative) mpfr_neg(value.get(), value.get(), MPFR_RNDN);
  mp::from_mpfr(value.get(), type, element);
}

bool read_special(std::string_view text, DType type, void* element) {
  const bool is_negative = takes_minus(text);
  const auto is = [&](std::string_view name) {
    return std::ranges::equal(text, name, {}, [](unsigned char c) { return std::tolower(c); });
  };
  if (!is("nan") && !is("inf") && !is("infinity")) return false;
  limbs::store_special<limbs::Rolled>(static_cast<limbs::Limb*>(element), type.limbs(),
                                      is("nan") ? limbs::Category::nan : limbs::Category::infinite,
                                      is_negative);
  return true;
}

// 0.digits·10^point, as %g would write it if it had `room` digits.
std::string laid_out_digits(std::string digits, long point, long room) {
  digits.erase(digits.find_last_not_of('0') + 1);
  const long count = std::ssize(digits);
  if (point < -3 || point > room) {
    return fmt::format("{}{}{}e{:+03}", digits[0], count > 1 ? "." : "", digits.substr(1),
                       point - 1);
  }
  if (point <= 0) return "0." + std::string(-point, '0') + digits;
  return point >= count ? digits + std::string(point - count, '0') : digits.insert(point, ".");
}

std::string write_real(mpfr_srcptr size, long digits) {
  std::string text(std::max(digits + 2, 7L), '\0');
  mpfr_exp_t point = 0;
  mpfr_get_str(text.data(), &point, 10, digits, size, MPFR_RNDN);
  text.resize(digits);
  return laid_out_digits(text, point, digits);
}

// Any decimal of `safe` digits survives being read, so that is how 0.1 comes back as 0.1.
std::string write_enough(mpfr_srcptr size, DType type) {
  const auto all = static_cast<long>(mpfr_get_str_ndigits(10, type.bits()));
  const long safe = all - 3;
  std::string text = write_real(size, safe);
  std::vector<limbs::Limb> element(type.limbs() + 1);
  const bool is_near_the_ends = std::abs(mpfr_get_exp(size)) >= limbs::most_exponent;
  if (!is_near_the_ends) mp::parse(text, type, element.data());
  return mpfr_equal_p(Real(type, element.data()).get(), size) != 0 ? text : write_real(size, all);
}

}  // namespace
}  // namespace diatile::detail::big

namespace diatile::mp {

void parse(std::string_view text, DType type, void* element) {
  namespace big = detail::big;
  if (!type.is_mp()) detail::fail<TypeError>("mp::parse: {} is no mp type", to_string(type));
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(blanks)));
  text = text.substr(0, text.find_last_not_of(blanks) + 1);
  const bool is_real = type.kind == Kind::mp_real;
  const big::FullRange range;
  if (const std::optional<big::Decimal> number = big::split_decimal(text)) {
    return (is_real ? big::read_real : big::read_integer)(text, *number, type, element);
  }
  if (!is_real || !big::read_special(text, type, element)) {
    detail::fail("{} is not {}", big::quoted_start(text), is_real ? "a number" : "an integer");
  }
}

std::string to_string(DType type, const void* element, int digits) {
  namespace big = detail::big;
  if (!type.is_mp()) detail::fail<TypeError>("mp::to_string: {} is no mp type", to_string(type));
  if (digits < 0) detail::fail("mp::to_string: {} digits were asked for", digits);
  if (type.kind == Kind::mp_integer) {
    big::Integer value;
    to_mpz(value, type, element);
    std::string text(mpz_sizeinbase(value, 10) + 2, '\0');
    mpz_get_str(text.data(), 10, value);
    return text.substr(0, text.find('\0'));
  }
  const big::FullRange range;
  big::Real value(type, element);
  if (mpfr_nan_p(value.get())) return "nan";
  const std::string sign = mpfr_signbit(value.get()) ? "-" : "";
  if (!mpfr_regular_p(value.get())) return sign + (mpfr_zero_p(value.get()) ? "0" : "inf");
  mpfr_abs(value.get(), value.get(), MPFR_RNDN);
  return sign + (digits == 0 ? big::write_enough(value.get(), type)
                             : big::write_real(value.get(), digits));
}

}  // namespace diatile::mp
