#include "cli/options.hpp"

#include <charconv>
#include <limits>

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

std::optional<DType> parse_dtype(const std::optional<std::string>& text) {
  if (!text) return {};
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
