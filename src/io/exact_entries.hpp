// Numbers that are read with no rounding, and kept compactly until their array's type is known.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "diatile/array.hpp"
#include "io/fraction.hpp"

namespace diatile::io {

enum class Numbers : std::uint8_t { rational, whole };

inline constexpr std::string_view only_whole =
    "the entries must be integers; multiply them all by a common denominator";

class ExactEntries {
 public:
  /// `storage` is row-major i64, with room for all. An entry that is never set keeps its value.
  ExactEntries(Array storage, Numbers numbers);

  /// For an entry that has not been set before.
  void set(Index at, std::int64_t value) { words_[at] = value; }
  /// Returns what is wrong with the text, if anything is, worded to follow "column 2".
  [[nodiscard]] std::optional<std::string> set(Index at, std::string_view text);

  /// Common to all entries.
  [[nodiscard]] const BigInteger& denominator() const { return denominator_; }
  /// Bits that hold each of so many entries, times the denominator, with its sign. At least 64.
  [[nodiscard]] std::int64_t bits_of(Index start, Index count) const;
  /// The equal runs of entries from each of `starts`, times the denominator, as i64 if they fit
  /// and otherwise as an mp::integer. `starts` rise, and their runs do not overlap.
  [[nodiscard]] Array gather(std::span<const Index> starts, const Extents& shape) const;

 private:
  [[nodiscard]] std::optional<std::string> set_fraction(Index at, std::string_view text);
  void set_numerator(Index at, const BigInteger& value);
  [[nodiscard]] bool is_long(Index at) const { return at < std::ssize(is_long_) && is_long_[at]; }
  void scaled_at(Index at, BigInteger& value) const;

  std::shared_ptr<Array> storage_;
  std::int64_t* words_;  // An entry's numerator, or if that is long, its place in `limbs_`.
  Numbers numbers_;
  std::vector<bool> is_long_;
  std::vector<mp_limb_t> limbs_;  // For each long numerator: GMP's signed size, then its limbs.
  std::map<Index, BigInteger> denominators_;  // Those that are not 1.
  BigInteger denominator_{1};
  std::int64_t largest_bits_ = 64;  // No entry reaches two to this power.
  std::string digits_;              // These two save an allocation for each long entry.
  BigInteger parsed_;
};

/// Whether the text is like 1.23457e+18, as a long integer looks after a program has rounded it.
bool may_be_rounded_integer(std::string_view text);
std::string rounded_integer_warning(std::string_view file, Index line, std::string_view place,
                                    std::string_view text);

}  // namespace diatile::io
