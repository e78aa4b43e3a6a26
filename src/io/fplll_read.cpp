#include <algorithm>
#include <cctype>

#include "io/bracket_scanner.hpp"
#include "io/elements.hpp"
#include "io/fplll.hpp"
#include "io/number.hpp"
#include "io/skipped_lines.hpp"

namespace diatile::io {
namespace {

// JSON has long integers as strings.
std::string_view without_quotes(std::string_view word) {
  const bool is_quoted =
      word.size() > 2 && (word.front() == '"' || word.front() == '\'') && word.back() == word[0];
  return is_quoted ? word.substr(1, word.size() - 2) : word;
}

// Takes the name and the bracket of array([…]) or Matrix([…]).
bool take_call(BracketScanner& scanner) {
  const std::string_view name = scanner.word();
  if (name.empty() || std::isalpha(static_cast<unsigned char>(name.front())) == 0) return false;
  BracketScanner inside = scanner;
  inside.skip(name.size());
  if (!inside.take('(') || !inside.at('[')) return false;
  scanner = inside;
  return true;
}

// Titles such as [Results] may stand above a table, and (1+2j) or (3) in one.
bool starts_brackets(BracketScanner scanner) {
  if (take_call(scanner) || scanner.rest_of_line().find("[[") != npos) return true;
  const bool is_square = scanner.take('[');
  if (!is_square && !scanner.take('(')) return false;
  if (scanner.at_opening() || (is_square && (scanner.at_end() || scanner.at(']')))) return true;
  const std::string_view word = scanner.word();
  scanner.skip(word.size());
  return exact_spelling(without_quotes(word)) && (is_square || scanner.at(','));
}

// Every entry has a run of digits of its own.
Index most_entries_in(std::string_view text) {
  if (text.empty()) return 0;
  const auto digit = [](char c) { return static_cast<unsigned char>(c - '0') < 10 ? 1U : 0U; };
  Index runs = digit(text[0]);
  // A narrow sum for each piece lets the compiler count whole vectors of bytes.
  constexpr std::size_t piece = 256;
  for (std::size_t start = 1; start < text.size(); start += piece) {
    const std::size_t end = std::min(start + piece, text.size());
    std::uint8_t starts = 0;
    for (std::size_t i = start; i < end; ++i) starts += digit(text[i]) & ~digit(text[i - 1]);
    runs += starts;
  }
  return runs;
}

// Whether the items of a list have commas between only some of them.
class CommaUse {
 public:
  void observe(bool has_comma, bool is_last) {
    has_comma_ = has_comma_ || has_comma;
    has_gap_ = has_gap_ || (!has_comma && !is_last);
  }
  [[nodiscard]] bool is_mixed() const { return has_comma_ && has_gap_; }

 private:
  bool has_comma_ = false, has_gap_ = false;
};

class BracketReader {
 public:
  BracketReader(const InputFile& text, const BracketScanner& start, const Warn& warn,
                Numbers numbers)
      : file_(text),
        warn_(warn),
        scanner_(start),
        warns_of_rounding_(numbers == Numbers::whole),
        read_{{Array(i64, {most_entries_in(text.bytes)}), numbers}, {}} {}

  TextMatrices read() && {
    if (depth_here() == 1) {
      read_bare_rows();
    } else {
      do {
        read_item();
        scanner_.take(',');
      } while (!scanner_.at_end());
    }
    return std::move(read_);
  }

 private:
  // 1 for a row, 2 for a matrix, [] included, and 3 for a list of matrices.
  [[nodiscard]] int depth_here() const {
    BracketScanner ahead = scanner_;
    int depth = 0;
    while (depth < 4 && (ahead.take('[') || ahead.take('('))) ++depth;
    return depth == 1 && (ahead.at(']') || ahead.at_end()) ? 2 : depth;
  }

  void read_item() {
    const bool is_call = take_call(scanner_);
    const int depth = depth_here();
    if (depth == 0) {
      refuse(read_.matrices.empty() ? "the [ of a matrix" : "the end of the file, or a matrix");
    }
    if (depth == 1) fail_here("this row stands outside the brackets of a matrix");
    if (depth > 3) fail_here("the brackets are more than three deep; give a list of matrices");
    if (depth == 2) {
      read_matrix();
    } else {
      read_list();
    }
    if (!is_call) return;
    if (scanner_.take(',') && scanner_.word().starts_with("dtype=")) {
      scanner_.skip(scanner_.word().size());
    }
    if (!scanner_.take(')')) refuse("the ) of the call");
  }

  // Takes an opening bracket, and returns the one that will close it.
  char open() {
    const char closing = scanner_.at('[') ? ']' : ')';
    scanner_.skip(1);
    return closing;
  }

  void read_list() {
    read_.is_list = true;
    const char closing = open();
    while (scanner_.at_opening()) {
      read_matrix();
      scanner_.take(',');
    }
    if (!scanner_.take(closing)) refuse(fmt::format("the [ of a matrix, or the last {}", closing));
  }

  void start_matrix() { read_.matrices.push_back({count_, 0, 0}); }

  void read_matrix() {
    const Index line = scanner_.line();
    const char closing = open();
    start_matrix();
    CommaUse commas;
    while (scanner_.at_opening()) {
      read_row();
      const bool has_comma = scanner_.take(',');
      commas.observe(has_comma, scanner_.at(closing));
    }
    if (!scanner_.take(closing)) refuse(fmt::format("the [ of a row, or the last {}", closing));
    // As where Sage prints a list of matrices side by side.
    if (commas.is_mixed()) {
      fail_at(file_.name, line,
              "commas stand between only some rows; if they part matrices, print each by itself");
    }
  }

  // Sage's matrices have nothing round them, so only a blank line can part two.
  void read_bare_rows() {
    const bool is_double_spaced = has_only_lone_rows();
    start_matrix();
    std::vector<Index> first_lines{scanner_.line()};
    while (scanner_.at_opening()) {
      if (!take_rule()) read_row();
      const Index line = scanner_.line();
      const bool has_comma = scanner_.take(',');
      const bool is_parted = !has_comma && line != last_row_line_ && scanner_.follows_blank_line();
      if (is_parted && !is_double_spaced && !scanner_.at_end()) {
        start_matrix();
        first_lines.push_back(line);
      }
    }
    if (!scanner_.at_end()) refuse("the [ of a row, or the end of the file");
    warn_if_parted_by_accident(first_lines);
  }

  [[nodiscard]] bool has_only_lone_rows() const {
    BracketScanner ahead = scanner_;
    do {
      ahead.skip(ahead.rest_of_line().size());
    } while (!ahead.at_end() && (ahead.follows_blank_line() || !ahead.at_opening()));
    return ahead.at_end();
  }

  void warn_if_parted_by_accident(const std::vector<Index>& first_lines) const {
    for (std::size_t i = 1; i < first_lines.size(); ++i) {
      const TextMatrices::Matrix& above = read_.matrices[i - 1];
      const TextMatrices::Matrix& below = read_.matrices[i];
      if (above.columns != below.columns) continue;
      if (above.rows == below.rows && 2 * above.rows > above.columns) continue;
      warn_(fmt::format("{}:{}: this row starts another matrix, since a blank line is above it",
                        file_.name, first_lines[i]));
      return;
    }
  }

  // Sage draws [---+---] between the blocks of a matrix.
  bool take_rule() {
    const std::string_view rest = scanner_.rest_of_line();
    const std::size_t end = rest.find_first_not_of("-+", 1);
    if (end == 1 || end == npos || rest[end] != ']' || read_.matrices.back().rows == 0)
      return false;
    scanner_.skip(end + 1);
    return true;
  }

  void read_row() {
    const Index line = scanner_.line();
    const Index start = count_;
    const char closing = open();
    CommaUse commas;
    while (!scanner_.at(closing)) {
      if (const auto value = scanner_.take_short_integer()) {
        read_.entries.set(count_, *value);
      } else {
        read_other_entry(count_ - start, closing);
      }
      ++count_;
      const bool has_comma = scanner_.take(',');
      if (!has_comma) scanner_.take('|');
      commas.observe(has_comma, scanner_.at(closing));
    }
    last_row_line_ = scanner_.line();
    scanner_.skip(1);

    // As in [1,5 2,5] and [1,000 2].
    if (commas.is_mixed()) {
      fail_at(file_.name, line,
              "{} has commas between only some of its numbers; write them with decimal points and "
              "no thousands separators",
              this_row());
    }
    TextMatrices::Matrix& matrix = read_.matrices.back();
    if (matrix.rows == 0) matrix.columns = count_ - start;
    if (count_ - start != matrix.columns) {
      fail_at(file_.name, line, "{} has {}, but the first has {}", this_row(),
              counted(count_ - start, "entry", "entries"), matrix.columns);
    }
    ++matrix.rows;
  }

  void read_other_entry(Index column, char closing) {
    const std::string_view word = scanner_.word();
    if (word.empty()) refuse(fmt::format("an entry of {}, or its {}", this_row(), closing));
    const auto place = [&] { return fmt::format("{}, column {}", this_row(), column + 1); };
    if (word == "...") fail_here(fmt::format("{} holds {}", place(), ellipsis));
    const std::string_view text = without_quotes(word);
    if (const auto problem = read_.entries.set(count_, text)) {
      fail_here(fmt::format("{} {}", place(), *problem));
    }
    if (warns_of_rounding_ && may_be_rounded_integer(text)) {
      warn_(rounded_integer_warning(file_.name, scanner_.line(), place(), text));
      warns_of_rounding_ = false;
    }
    scanner_.skip(word.size());
  }

  [[nodiscard]] std::string this_row() const {
    const Index count = std::ssize(read_.matrices);
    return fmt::format("{}row {}", count > 1 ? fmt::format("matrix {}, ", count) : "",
                       read_.matrices.back().rows + 1);
  }

  [[noreturn]] void fail_here(std::string_view problem) const {
    fail_at(file_.name, scanner_.line(), "{}", problem);
  }

  [[noreturn]] void refuse(std::string_view expected) const {
    if (scanner_.at_end()) fail_here(fmt::format("expected {}, but the file ends", expected));
    const std::string_view found =
        scanner_.rest_of_line().substr(0, std::max<std::size_t>(scanner_.word().size(), 1));
    fail_here(fmt::format("expected {}, but found {}", expected,
                          found == "..." ? std::string(ellipsis) : excerpt(found)));
  }

  static constexpr std::string_view ellipsis =
      "\"...\", where NumPy has left out entries; print the array's tolist(), or save it as .npy";

  const InputFile& file_;
  const Warn& warn_;
  BracketScanner scanner_;
  bool warns_of_rounding_;
  TextMatrices read_;
  Index count_ = 0;  // Of entries.
  Index last_row_line_ = 0;
};

}  // namespace

std::optional<TextMatrices> read_if_fplll(const InputFile& text, const Warn& warn,
                                          Numbers numbers) {
  BracketScanner scanner{Lines(text.bytes)};
  Index titles = 0;
  for (; !starts_brackets(scanner); ++titles) {
    const std::string_view line = scanner.rest_of_line();
    if (line.find(" matrix over ") != npos && is_digit(line.front())) {
      fail_at(text.name, scanner.line(), "this is Sage's summary of a matrix; print its str()");
    }
    // What could be a row, sound or damaged, is never skipped.
    const bool has_brackets = scanner.at_opening() || line.find_first_of("[]") != npos;
    if (line.empty() || has_brackets || looks_like_value(line)) return {};
    scanner.skip(line.size());
  }
  TextMatrices read = BracketReader(text, scanner, warn, numbers).read();
  if (titles > 0) read.remark = describe_title(titles, scanner.line());
  return read;
}

}  // namespace diatile::io
