// HFSS far-field data: the ranges of θ and φ, then a block of rows for each frequency.
#include <algorithm>

#include "antenna/files/element_formats.hpp"
#include "antenna/files/solver_rows.hpp"
#include "antenna/vectors.hpp"

namespace diatile::detail::antenna {
namespace {

struct FfdRange {
  double start = 0, stop = 0;
  Index count = 1;

  [[nodiscard]] double at(Index i) const {
    if (count == 1) return start;
    return start + (stop - start) * static_cast<double>(i) / static_cast<double>(count - 1);
  }
};

class FfdParser {
 public:
  explicit FfdParser(const io::InputFile& text) : text_(text), lines_(text.bytes) {}

  ElementTables parse() {
    theta_ = range("θ");
    phi_ = range("φ");
    const std::optional<Keyword> listed = keyword("frequencies");
    const Index count =
        listed ? required_count(text_, listed->line, listed->value, "the number of frequencies")
               : 1;
    ElementTables tables;
    while (std::ssize(tables) < count) {
      const std::optional<double> frequency = next_frequency(tables);
      if (listed && !frequency) {
        const auto line = lines_.next_content();
        io::fail_at(text_.name, line ? line->number : last_line_number(text_),
                    "expected \"Frequency HZ\" for block {} of the {} that line {} promises",
                    tables.size() + 1, count, listed->line.number);
      }
      tables.push_back({.samples = block(), .frequency_hz = frequency});
    }
    if (const auto line = lines_.next_content()) {
      io::fail_at(text_.name, line->number,
                  "the file goes on past the {} of {}×{} rows in its header",
                  io::counted(count, "block"), theta_.count, phi_.count);
    }
    check_last_number(text_);
    return tables;
  }

 private:
  struct Keyword {
    io::Line line;
    double value = 0;
  };

  FfdRange range(std::string_view angle) {
    const std::string what = fmt::format("the start, stop and count of {}", angle);
    const auto line = lines_.next_content();
    if (!line) io::fail_at(text_.name, last_line_number(text_), "the file ends before {}", what);
    const std::vector<double> numbers = required_numbers(text_, *line, 3, what);
    const FfdRange range{numbers[0], numbers[1],
                         required_count(text_, *line, numbers[2], "the count")};
    if (std::max(std::abs(range.start), std::abs(range.stop)) > 720 ||
        (range.count > 1 && range.start == range.stop)) {
      io::fail_at(text_.name, line->number, "{} cannot go from {}° to {}° in {}", angle,
                  range.start, range.stop, io::counted(range.count, "value"));
    }
    return range;
  }

  // Takes the next line only if it starts with the word.
  std::optional<Keyword> keyword(std::string_view word) {
    io::Lines ahead = lines_;
    const auto line = ahead.next_content();
    if (!line) return std::nullopt;
    const std::string_view text = io::trimmed(line->text);
    if (!io::lowercase(text).starts_with(word)) return std::nullopt;
    lines_ = ahead;
    const io::Line rest{text.substr(word.size()), line->number};
    return Keyword{*line, required_numbers(text_, rest, 1, fmt::format("the {}", word))[0]};
  }

  std::optional<double> next_frequency(const ElementTables& earlier) {
    const std::optional<Keyword> found = keyword("frequency");
    if (!found) return std::nullopt;
    if (found->value <= 0) {
      io::fail_at(text_.name, found->line.number, "the frequency must be positive, not {}",
                  found->value);
    }
    for (const ElementTable& table : earlier) {
      if (table.frequency_hz != found->value) continue;
      io::fail_at(text_.name, found->line.number, "{} Hz has a block already", found->value);
    }
    return found->value;
  }

  std::vector<ElementSample> block() {
    std::vector<ElementSample> samples;  // Not reserved, since the header may be wrong.
    for (Index row = 0; row < theta_.count * phi_.count; ++row) {
      const auto line = lines_.next_content();
      if (!line || line->text.find("requency") != io::npos) {
        io::fail_at(text_.name, line ? line->number : last_line_number(text_),
                    "the {} ends after {} of the {}×{} rows that the header promises",
                    line ? "block" : "file", row, theta_.count, phi_.count);
      }
      const std::vector<double> e = required_numbers(text_, *line, 4, "Re and Im of Eθ and Eφ");
      samples.push_back(
          {{theta_.at(row / phi_.count), phi_.at(row % phi_.count)}, {e[0], e[1]}, {e[2], e[3]}});
    }
    return samples;
  }

  const io::InputFile& text_;
  io::Lines lines_;
  FfdRange theta_, phi_;
};

}  // namespace

bool is_hfss_ffd(const io::InputFile& text) {
  io::Lines lines(text.bytes);
  const auto next_has_three = [&] {
    const auto line = lines.next_content();
    const auto numbers = line ? numbers_in_row(line->text) : std::nullopt;
    return numbers && numbers->size() == 3;
  };
  const bool has_theta = next_has_three();
  const bool has_phi = next_has_three();
  return has_theta && has_phi && !next_has_three() && !is_field_table(text);
}

ElementTables parse_hfss_ffd(const io::InputFile& text) { return FfdParser(text).parse(); }

}  // namespace diatile::detail::antenna
