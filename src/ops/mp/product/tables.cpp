#include "ops/mp/product/tables.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "core/arithmetic.hpp"
#include "core/backend.hpp"
#include "ops/mp/gpu/fused.hpp"
#include "ops/mp/numbers.hpp"

namespace diatile::detail::big {
namespace {

// Each table grows with the square of this: it has 150 MB here, for operands of 40,000 bits.
constexpr int most_primes = 4096;
constexpr int largest_prime_bits = 24;

int bits_to_count(Index count) {
  return static_cast<int>(
      std::bit_width(static_cast<std::uint64_t>(std::max<Index>(count, 1) - 1)));
}

struct PrimeList {
  std::vector<Limb> values;
  std::vector<double> total_bits;  // Of the product up to each.

  // The gap below 2^bits makes room for residues that are a little over half of their prime.
  explicit PrimeList(int bits) {
    constexpr Limb range = Limb{20} * most_primes;
    const Limb least = (Limb{1} << bits) - 16 - range;
    std::vector<bool> is_composite(range);
    for (Limb divisor = 2; divisor * divisor < least + range; ++divisor) {
      for (Limb x = round_up(least, divisor); x < least + range; x += divisor) {
        is_composite[x - least] = true;
      }
    }
    double total = 0;
    for (Limb x = least + range - 1; std::ssize(values) < most_primes; --x) {
      if (is_composite.at(x - least)) continue;
      values.push_back(x);
      total_bits.push_back(total += std::log2(static_cast<double>(x)));
    }
  }
};

const PrimeList& primes_of(int bits) {
  static const std::array lists{PrimeList(24), PrimeList(23), PrimeList(22), PrimeList(21)};
  return lists.at(largest_prime_bits - bits);
}

double centred(Limb residue, Limb prime) {
  return static_cast<double>(residue) - (2 * residue > prime ? static_cast<double>(prime) : 0);
}

void write_digits(const Integer& value, const Moduli& moduli, double* out, Index stride) {
  const int bits = moduli.digit_bits();
  const int digits = moduli.digits();
  for (Index j = 0; j < digits; ++j) {
    const Index bit = j * bits;
    const Limb run = limbs::window(mpz_getlimbn(value, bit / 64 + 1), mpz_getlimbn(value, bit / 64),
                                   static_cast<int>(bit % 64));
    out[j * stride] = static_cast<double>(run & ((Limb{1} << bits) - 1));
  }
}

Tables make_tables(Context& context, const Moduli& moduli) {
  const Index count = moduli.count;
  const Index digits = moduli.digits();
  const int digit_bits = moduli.digit_bits();
  const std::span values = std::span(primes_of(moduli.prime_bits).values).first(count);
  Integer product(1);
  for (const Limb prime : values) mpz_mul_ui(product, product, prime);

  std::vector<double> primes;
  const Index power_pitch = round_up(digits, 8);
  const Index other_pitch = round_up(count, 8);
  std::vector<double> powers((count + spare_table_rows) * power_pitch);
  std::vector<double> others((digits + 1 + spare_table_rows) * other_pitch);
  std::vector<double> modulus(digits);
  write_digits(product, moduli, modulus.data(), 1);
  Integer other;
  Integer inverse;
  for (Index l = 0; l < count; ++l) {
    const Limb prime = values[l];
    const double reciprocal = 1 / static_cast<double>(prime);
    mpz_divexact_ui(other, product, prime);
    mpz_invert(inverse, other, Integer(static_cast<long>(prime)));
    primes.insert(primes.end(),
                  {static_cast<double>(prime), reciprocal, centred(mpz_get_ui(inverse), prime)});
    write_digits(other, moduli, others.data() + l, other_pitch);
    others[digits * other_pitch + l] = reciprocal;
    Limb power = 1;
    for (Index j = 0; j < digits; ++j, power = (power << digit_bits) % prime) {
      powers[l * power_pitch + j] = centred(power, prime);
    }
  }
  return {uploaded(context, primes, 1, count, sizeof(Prime) / sizeof(double)),
          uploaded(context, powers, 1, count + spare_table_rows, power_pitch),
          uploaded(context, others, 1, digits + 1 + spare_table_rows, other_pitch),
          uploaded(context, modulus, 1, 1, digits)};
}

}  // namespace

std::optional<Moduli> Moduli::for_product(Index k, Index left_width, Index right_width) {
  const int bits = std::min(largest_prime_bits, (55 - bits_to_count(k)) / 2);
  // One bit is for the sign, and one keeps the multiple of the product clear of a tie.
  const auto needed = static_cast<double>(left_width + right_width + bits_to_count(k) + 2);
  const std::vector<double>& totals = primes_of(bits).total_bits;
  const auto last = std::ranges::lower_bound(totals, needed);
  if (last == totals.end()) return std::nullopt;
  return Moduli{bits, static_cast<int>(last - totals.begin()) + 1};
}

// Rebuilding takes away a multiple of the product, which can double a sum.
int Moduli::digit_bits() const {
  int bits = 30;
  while (bits + prime_bits - 1 +
             bits_to_count(std::max(2 * count, ceil_div(prime_bits * count, bits))) >
         53) {
    --bits;
  }
  return bits;
}

int Moduli::digits_for(Index bits) const {
  return static_cast<int>(ceil_div(std::max<Index>(bits, 1), digit_bits()));
}

std::shared_ptr<const Tables> tables_for(Context& context, const Moduli& moduli) {
  auto& kept = context.backend().tables;
  const Index key = Index{moduli.count} * 64 + moduli.prime_bits;
  for (const auto& [own_key, tables] : kept) {
    if (own_key == key) return std::static_pointer_cast<const Tables>(tables);
  }
  const auto tables = std::make_shared<const Tables>(make_tables(context, moduli));
  const std::size_t most_kept = moduli.count > 1024 ? 2 : 32;
  while (kept.size() >= most_kept) kept.erase(kept.begin());
  kept.emplace_back(key, tables);
  return tables;
}

}  // namespace diatile::detail::big
