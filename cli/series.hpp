// Options that take numbers, ranges and lists of both. A bad value throws ValueError.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/points.hpp"

namespace diatile::cli {

/// Ranges in turn, which take no memory until their values are asked for. A number is a range of 1.
struct Series {
  std::vector<Range> ranges;
  bool is_single = true;  ///< Written as one number, and not as a list or a range.

  /// As a double, since ranges may claim any size.
  [[nodiscard]] double count() const;
  [[nodiscard]] std::vector<double> values() const;
};

using NumberReader = std::optional<double> (*)(std::string_view);

/// A finite number.
std::optional<double> read_finite(std::string_view text);
std::optional<double> read_positive(std::string_view text);
/// A finite number, perhaps followed by ° or "deg".
std::optional<double> read_degrees(std::string_view text);
/// In hertz, from a positive number that may have a unit.
std::optional<double> read_frequency(std::string_view text);

/// A number or START:STOP:COUNT, or several between commas. None if it is anything else.
std::optional<Series> read_series(std::string_view text, NumberReader read);

std::vector<std::string_view> split_at(char separator, std::string_view text);

/// `wanted` follows "must be".
[[noreturn]] void refuse_option(std::string_view flag, std::string_view text,
                                std::string_view wanted);
/// None if there is no text.
std::optional<double> parse_with(NumberReader read, std::string_view flag,
                                 const std::optional<std::string>& text, std::string_view wanted);
std::optional<Index> parse_whole(std::string_view flag, const std::optional<std::string>& text,
                                 Index least, Index most);

}  // namespace diatile::cli
