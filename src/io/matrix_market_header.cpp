#include "io/matrix_market_header.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "io/number.hpp"

namespace diatile::io::matrix_market {
namespace {

Header parse_banner(std::string_view file, const Line& banner) {
  const std::vector<Cell> words = words_of(banner);
  if (words.size() != 4) {
    fail_at(file, banner.number,
            "four words must follow %%MatrixMarket, as in \"matrix coordinate real general\"");
  }
  const auto choice = [&](std::size_t word, std::initializer_list<std::string_view> known) {
    std::string text = lowercase(words[word].text);
    if (text == "double") text = "real";
    const auto* const found = std::ranges::find(known, text);
    if (found != known.end()) return found - known.begin();
    std::string list;
    for (const auto name : known) list += fmt::format("{}{}", list.empty() ? "" : " or ", name);
    fail_at(file, banner.number, "the header has {} where {} belongs", excerpt(words[word].text),
            list);
  };
  choice(0, {"matrix"});
  const Header header{
      choice(1, {"array", "coordinate"}) == 1,
      static_cast<Field>(choice(2, {"real", "integer", "complex", "pattern", "unsigned-integer"})),
      static_cast<Symmetry>(choice(3, {"general", "symmetric", "skew-symmetric", "hermitian"}))};
  if (header.field == Field::pattern && !header.coordinate) {
    fail_at(file, banner.number, "a pattern has no values, so it needs the coordinate format");
  }
  if (header.field == Field::unsigned_integer && header.symmetry == Symmetry::skew) {
    fail_at(file, banner.number, "unsigned integers cannot be skew-symmetric; say integer");
  }
  return header;
}

}  // namespace

std::optional<Line> find_banner(Lines& lines) {
  const auto content = Lines(lines).next_content();
  for (auto line = lines.next(); line && (!content || line->number < content->number);
       line = lines.next()) {
    std::string_view text = trimmed(line->text);
    if (!consume(text, "%%") && !consume(text, "%")) continue;
    text = trimmed(text);
    constexpr std::string_view word = "matrixmarket";
    if (lowercase(text.substr(0, word.size())) == word) {
      return Line{text.substr(word.size()), line->number};
    }
  }
  return {};
}

std::optional<Index> parse_integer(std::string_view text, DType type) {
  if (const auto bits = parse_integer_bits(text, type)) return static_cast<Index>(*bits);
  // Some writers print every number as 1.0e+00.
  const auto real = parse_real(text);
  if (real && std::abs(*real) < 0x1p53 && *real == std::trunc(*real) &&
      (type == i64 || *real >= 0)) {
    return static_cast<Index>(*real);
  }
  return {};
}

std::vector<Cell> words_of(const Line& line) {
  std::vector<Cell> words;
  split_cells(line.text, Separator::blanks, words);
  std::erase_if(words, std::mem_fn(&Cell::is_absent));
  return words;
}

Header parse_header(std::string_view file, Lines& lines) {
  Header header = parse_banner(file, find_banner(lines).value_or(Line{{}, 1}));
  const auto line = lines.next_content();
  if (!line) fail("{}: the file ends before the line that gives the size", file);
  const std::vector<Cell> words = words_of(*line);
  std::array<Index, 3> sizes{};
  const std::size_t wanted = header.coordinate ? 3 : 2;
  for (std::size_t i = 0; i < wanted; ++i) {
    sizes[i] = words.size() == wanted ? parse_integer(words[i].text).value_or(-1) : -1;
    if (sizes[i] < 0) {
      fail_at(file, line->number, "expected the counts of rows{}, but found {}",
              header.coordinate ? ", columns and entries" : " and columns", excerpt(line->text));
    }
  }
  header.rows = sizes[0];
  header.columns = sizes[1];
  if (header.symmetry != Symmetry::general && header.rows != header.columns) {
    fail_at(file, line->number, "a matrix with a symmetry must be square, but this one is {}×{}",
            header.rows, header.columns);
  }

  const auto rows = static_cast<double>(header.rows);
  double entries = rows * static_cast<double>(header.columns);
  if (header.symmetry != Symmetry::general) {
    entries = (entries + (header.symmetry == Symmetry::skew ? -rows : rows)) / 2;
  }
  if (header.coordinate) entries = static_cast<double>(sizes[2]);
  if (const Index left = lines.count_left(); entries > static_cast<double>(left)) {
    fail_at(file, line->number,
            "the header promises {:.0f} entries, one to a line, but the file ends after {}",
            entries, counted(left, "more line"));
  }
  header.entries = static_cast<Index>(entries);
  return header;
}

}  // namespace diatile::io::matrix_market
