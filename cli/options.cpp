#include "cli/options.hpp"

#include <charconv>
#include <limits>

#include "io/elements.hpp"
#include "io/exact_file.hpp"
#include "io/lines.hpp"
#include "io/messages.hpp"

namespace diatile::cli {

using io::fail;

Option output_option(const std::string& letter, std::optional<std::string>& target) {
  return {"-o,--output", letter, "A .npy, .mtx, .csv, .tsv or .txt file (default: print text)",
          &target};
}

Option dtype_option(std::optional<std::string>& target) {
  return {"--dtype", "TYPE", "f32, f64, c64 or c128 (default: the inputs' type; f64 for text)",
          &target};
}

Option precision_option(std::optional<std::string>& target) {
  return {"--precision", "BITS", "Read, compute and write real numbers with at least so many bits",
          &target};
}

int parse_bits(std::string_view flag, const std::optional<std::string>& text) {
  if (!text) return 0;
  constexpr int most = mp::most_bits / 16;  // Operations work in several times as many.
  const std::uint64_t bits = io::parse_integer_bits(*text, io::u64).value_or(0);
  if (bits < 1 || bits > most) {
    fail("{} is {}, but must be a number of bits from 1 to {}", flag, io::excerpt(*text), most);
  }
  return static_cast<int>(bits);
}

std::uint64_t parse_seed(const std::optional<std::string>& text) {
  if (!text) return 0;
  if (const auto seed = io::parse_integer_bits(io::trimmed(*text), io::u64)) return *seed;
  io::fail("--seed is {}, but must be a whole number from 0 to below 2⁶⁴", io::excerpt(*text));
}

io::Reading parse_precision(const std::optional<std::string>& text, Integers integers) {
  if (!text) return {.remedy = "; give --precision to read it in full"};
  return {mp::real(parse_bits("--precision", text)).bits(), integers == Integers::kept};
}

std::optional<DType> parse_dtype(const std::optional<std::string>& text,
                                 const io::Reading& reading) {
  if (!text) return {};
  if (reading.is_exact()) fail("give either --dtype or --precision, but not both");
  for (const DType type : {f32, f64, c64, c128}) {
    if (to_string(type) == *text) return type;
  }
  fail("--dtype is {}, but must be f32, f64, c64 or c128", io::excerpt(*text));
}

io::Number parse_scalar(std::string_view flag, const std::optional<std::string>& text,
                        double otherwise) {
  if (!text) return {otherwise};
  const auto number = io::parse_number(*text);
  if (!number || text->find(',') != std::string::npos) {
    fail("{} is {}, but must be a number such as -0.5 or 1+2j", flag, io::excerpt(*text));
  }
  return *number;
}

Factor parse_factor(const std::string& flag, const std::optional<std::string>& text, int otherwise,
                    const io::Reading& reading) {
  const std::string given = text.value_or(std::to_string(otherwise));
  if (given.find(',') == std::string::npos) {
    if (reading.is_exact() && reading.takes(given)) {
      const Array number = io::exact_number(flag, given, reading);
      return {{number.dtype(), number.view().data()}, number.dtype()};
    }
    if (!reading.takes(given) && io::exact_spelling(given)) {
      fail("{} {}", flag, reading.why_not(given));
    }
  }
  const io::Number number = parse_scalar(flag, text, otherwise);
  return {number.value, number.is_complex ? c128 : f64};
}

std::int64_t parse_bytes(std::string_view flag, const std::optional<std::string>& text,
                         std::string_view examples) {
  if (!text) return 0;
  const std::string lower = io::lowercase(*text);
  const std::string_view plain = io::trimmed(lower);
  std::int64_t count = 0;
  const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), count);
  std::string_view unit = io::trimmed(plain.substr(end - plain.data()));
  std::int64_t scale = 1;
  for (const char prefix : std::string_view("kmgt")) {
    if (unit.empty()) break;
    scale *= 1024;
    if (unit[0] == prefix &&
        (unit.size() == 1 || unit.substr(1) == "b" || unit.substr(1) == "ib")) {
      unit = {};
    }
  }
  const bool fits = count >= 0 && count <= std::numeric_limits<std::int64_t>::max() / scale;
  if (error == std::errc{} && unit.empty() && fits) return count * scale;
  fail("{} is {}, but must be a number of bytes, such as {}", flag, io::excerpt(*text), examples);
}

Triangle parse_triangle(const std::string& text) {
  if (text == "both") return Triangle::both;
  if (text == "lower") return Triangle::lower;
  if (text == "upper") return Triangle::upper;
  fail("--triangle is {}, but must be lower, upper or both", io::excerpt(text));
}

}  // namespace diatile::cli
