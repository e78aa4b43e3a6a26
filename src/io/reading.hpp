#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace diatile::io {

/// What a file's numbers become.
struct Reading {
  /// With 0, built-in types. Otherwise an mp::real of this precision, and text may hold fractions
  /// and numbers of any size, but nothing complex.
  int bits = 0;
  /// With `bits`, a file of whole numbers becomes an mp::integer that holds them all.
  bool keeps_integers = false;
  /// Ends a message about a number that would be read rightly with `bits`.
  std::string_view remedy{};
  /// If set, it is given the text of each entry that is read.
  std::function<void(std::string_view)> observer{};

  [[nodiscard]] bool is_exact() const { return bits > 0; }
  void observe(std::string_view text) const {
    if (observer) observer(text);
  }
  /// Whether the text of a cell is a number.
  [[nodiscard]] bool takes(std::string_view text) const;
  /// What is wrong with a text that it does not take, worded to follow "column 2".
  [[nodiscard]] std::string why_not(std::string_view text) const;
};

inline constexpr std::string_view only_real = "multiple precision is for real numbers only";

}  // namespace diatile::io
