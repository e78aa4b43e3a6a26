#include "io/exact_entries.hpp"

#include <algorithm>
#include <bit>
#include <charconv>

#include "io/elements.hpp"
#include "io/lines.hpp"
#include "io/number.hpp"
#include "io/reading.hpp"

namespace diatile::io {
namespace {

bool is_plain_integer(std::string_view text) {
  consume(text, "-");
  return !text.empty() && std::ranges::all_of(text, [](char c) { return is_digit(c); });
}

std::string why_not_exact(std::string_view text) {
  if (parse_number(text)) return fmt::format("holds {}, but {}", excerpt(text), only_real);
  const std::string why = why_not_a_number(text);
  return why.substr(0, why.rfind(", or nan"));  // Which a basis cannot hold.
}

}  // namespace

ExactEntries::ExactEntries(Array storage, Numbers numbers)
    : storage_(std::make_shared<Array>(std::move(storage))),
      words_(storage_->data<std::int64_t>()),
      numbers_(numbers) {}

std::optional<std::string> ExactEntries::set(Index at, std::string_view text) {
  denominators_.erase(at);
  if (is_plain_integer(text)) {
    digits_ = text;
    mpz_set_str(parsed_, digits_.c_str(), 10);
    set_numerator(at, parsed_);
    largest_bits_ = std::max(largest_bits_, bits_in(parsed_));
  } else if (auto problem = set_fraction(at, text)) {
    return problem;
  }
  if (largest_bits_ + bits_in(denominator_) < mp::most_bits) return {};
  return fmt::format("makes the entries pass {} bits{}", mp::most_bits,
                     denominators_.empty() ? "" : " over their common denominator");
}

std::optional<std::string> ExactEntries::set_fraction(Index at, std::string_view text) {
  const auto spelling = exact_spelling(text);
  if (!spelling) return why_not_exact(text);
  auto fraction = fraction_of(*spelling);
  if (!fraction) {
    return fmt::format("holds {}, but must be finite, with an exponent within ±{}", excerpt(text),
                       most_exact_exponent);
  }
  if (numbers_ == Numbers::whole && !fraction->is_whole()) {
    return fmt::format("holds {}, but {}", excerpt(text), only_whole);
  }
  set_numerator(at, fraction->numerator);
  largest_bits_ =
      std::max(largest_bits_, bits_in(fraction->numerator) - bits_in(fraction->denominator) + 1);
  if (!fraction->is_whole()) {
    mpz_lcm(denominator_, denominator_, fraction->denominator);
    denominators_.emplace(at, std::move(fraction->denominator));
  }
  return {};
}

void ExactEntries::set_numerator(Index at, const BigInteger& value) {
  if (mpz_fits_slong_p(value) != 0) {
    words_[at] = mpz_get_si(value);
    if (is_long(at)) is_long_[at] = false;
    return;
  }
  if (is_long_.empty()) is_long_.resize(storage_->view().size());
  is_long_[at] = true;
  words_[at] = std::ssize(limbs_);
  const auto size = static_cast<Index>(mpz_size(value));
  limbs_.push_back(static_cast<mp_limb_t>(mpz_sgn(value) * size));
  limbs_.insert(limbs_.end(), mpz_limbs_read(value), mpz_limbs_read(value) + size);
}

void ExactEntries::scaled_at(Index at, BigInteger& value) const {
  if (is_long(at)) {
    const mp_limb_t* const number = &limbs_[words_[at]];
    mpz_t stored;
    mpz_set(value, mpz_roinit_n(stored, number + 1, static_cast<mp_size_t>(*number)));
  } else {
    mpz_set_si(value, words_[at]);
  }
  if (mpz_cmp_ui(denominator_, 1) == 0) return;
  mpz_mul(value, value, denominator_);
  if (const auto own = denominators_.find(at); own != denominators_.end()) {
    mpz_divexact(value, value, own->second);
  }
}

std::int64_t ExactEntries::bits_of(Index start, Index count) const {
  std::int64_t bits = 64;
  const bool is_scaled = mpz_cmp_ui(denominator_, 1) != 0;
  if (is_long_.empty() && !is_scaled) return bits;
  BigInteger value;
  for (Index at = start; at < start + count; ++at) {
    if (is_scaled) {
      scaled_at(at, value);
      bits = std::max(bits, bits_in(value) + 1);
    } else if (is_long(at)) {
      const mp_limb_t* const number = &limbs_[words_[at]];
      const Index size = std::abs(static_cast<Index>(*number));
      bits = std::max(bits, 64 * size - std::countl_zero(number[size]) + 1);
    }
  }
  return bits;
}

Array ExactEntries::gather(std::span<const Index> starts, const Extents& shape) const {
  const Index run = shape[shape.size() - 2] * shape[shape.size() - 1];
  std::int64_t bits = 64;
  for (const Index start : starts) bits = std::max(bits, bits_of(start, run));
  const bool is_as_stored = bits == 64 && mpz_cmp_ui(denominator_, 1) == 0;
  if (is_as_stored && starts.back() - starts.front() == (std::ssize(starts) - 1) * run) {
    return {{Device::cpu(), words_ + starts.front(), i64, shape}, storage_};
  }

  Array array(bits == 64 ? i64 : mp::integer(bits), shape);
  auto* out = static_cast<std::int64_t*>(array.view().data());
  BigInteger value;
  for (const Index start : starts) {
    if (is_as_stored) {
      out = std::copy_n(words_ + start, run, out);
      continue;
    }
    for (Index at = start; at < start + run; ++at, out += array.dtype().limbs()) {
      scaled_at(at, value);
      if (bits == 64) {
        *out = mpz_get_si(value);
      } else {
        mp::from_mpz(value, array.dtype(), out);
      }
    }
  }
  return array;
}

bool may_be_rounded_integer(std::string_view text) {
  if (is_plain_integer(text)) return false;
  const std::size_t mark = text.find_first_of("eEdD");
  if (mark == npos) return false;
  const std::size_t point = text.find_first_of(".,");
  if (point > mark || significant_digits(text) < 2) return false;
  std::string_view power = text.substr(mark + 1);
  consume(power, "+");
  Index exponent = 0;
  std::from_chars(power.data(), power.data() + power.size(), exponent);
  return exponent > static_cast<Index>(mark - point - 1);
}

std::string rounded_integer_warning(std::string_view file, Index line, std::string_view place,
                                    std::string_view text) {
  return fmt::format(
      "{}:{}: {} holds {}, which may have lost digits; zeros are read in their place", file, line,
      place, excerpt(text));
}

}  // namespace diatile::io
