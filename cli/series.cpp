#include "cli/series.hpp"

#include <array>
#include <cmath>

#include "diatile/antenna/pattern.hpp"
#include "io/elements.hpp"
#include "io/lines.hpp"
#include "io/number.hpp"

namespace diatile::cli {
namespace {

std::optional<Index> read_whole(std::string_view text) {
  const auto bits = io::parse_integer_bits(io::trimmed(text), io::i64);
  return bits ? std::optional(static_cast<Index>(*bits)) : std::nullopt;
}

std::optional<Range> read_range(std::string_view text, NumberReader read) {
  const std::vector<std::string_view> parts = split_at(':', text);
  const std::optional<double> start = read(parts[0]);
  if (!start) return {};
  if (parts.size() == 1) return Range{*start, *start, 1};
  if (parts.size() != 3) return {};
  const std::optional<double> stop = read(parts[1]);
  const std::optional<Index> count = read_whole(parts[2]);
  if (!stop || !count || !std::isfinite(*stop - *start)) return {};
  if (*count < (*start == *stop ? 1 : 2)) return {};
  return Range{*start, *stop, *count};
}

}  // namespace

double Series::count() const {
  double total = 0;
  for (const Range& range : ranges) total += static_cast<double>(range.count);
  return total;
}

std::vector<double> Series::values() const {
  std::vector<double> all;
  for (const Range& range : ranges) {
    const std::vector<double> part = antenna::evenly_spaced(range.start, range.stop, range.count);
    all.insert(all.end(), part.begin(), part.end());
  }
  return all;
}

std::optional<double> read_finite(std::string_view text) {
  const std::optional<double> number = io::parse_real(io::trimmed(text));
  return number && std::isfinite(*number) ? number : std::nullopt;
}

std::optional<double> read_positive(std::string_view text) {
  const std::optional<double> number = read_finite(text);
  return number && *number > 0 ? number : std::nullopt;
}

std::optional<double> read_degrees(std::string_view text) {
  text = io::trimmed(text);
  for (const std::string_view unit : {"°", "deg"}) {
    if (text.ends_with(unit)) return read_finite(text.substr(0, text.size() - unit.size()));
  }
  return read_finite(text);
}

std::optional<double> read_frequency(std::string_view text) {
  struct Unit {
    std::string_view name;
    int power;
  };
  static constexpr std::array<Unit, 5> units{
      {{"thz", 12}, {"ghz", 9}, {"mhz", 6}, {"khz", 3}, {"hz", 0}}};
  const std::string lower = io::lowercase(io::trimmed(text));
  for (const auto& [name, power] : units) {
    if (!lower.ends_with(name)) continue;
    const auto number = read_positive(lower.substr(0, lower.size() - name.size()));
    if (!number) return {};
    // Through text, since 1.1 × 10⁹ would be rounded twice.
    const std::string plain = fmt::format("{}", *number);
    if (plain.find('e') == io::npos) return read_positive(fmt::format("{}e{}", plain, power));
    const double hertz = *number * std::pow(10.0, power);
    return std::isfinite(hertz) ? std::optional(hertz) : std::nullopt;
  }
  return read_positive(lower);
}

std::optional<Series> read_series(std::string_view text, NumberReader read) {
  Series series{{}, text.find_first_of(",:") == io::npos};
  for (const std::string_view part : split_at(',', text)) {
    const std::optional<Range> range = read_range(part, read);
    if (!range) return {};
    series.ranges.push_back(*range);
  }
  return series;
}

std::vector<std::string_view> split_at(char separator, std::string_view text) {
  std::vector<std::string_view> parts;
  for (std::size_t end = text.find(separator); end != io::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

void refuse_option(std::string_view flag, std::string_view text, std::string_view wanted) {
  io::fail("{} is {}, but must be {}", flag, io::excerpt(text), wanted);
}

std::optional<double> parse_with(NumberReader read, std::string_view flag,
                                 const std::optional<std::string>& text, std::string_view wanted) {
  if (!text) return {};
  if (const std::optional<double> number = read(*text)) return number;
  refuse_option(flag, *text, wanted);
}

std::optional<Index> parse_whole(std::string_view flag, const std::optional<std::string>& text,
                                 Index least, Index most) {
  if (!text) return {};
  const std::optional<Index> number = read_whole(*text);
  if (number && *number >= least && *number <= most) return number;
  refuse_option(flag, *text, fmt::format("a whole number from {} to {}", least, most));
}

}  // namespace diatile::cli
