#include "io/fplll.hpp"

#include <algorithm>

#include "diatile/mp/text.hpp"
#include "io/elements.hpp"
#include "io/lines.hpp"
#include "io/number.hpp"

namespace diatile::io {
namespace {

// Brackets, commas and the words between them.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : lines_(text) { advance(); }

  /// Empty at the end.
  [[nodiscard]] std::string_view peek() const { return token_; }
  [[nodiscard]] Index line() const { return line_.number; }

  bool take(std::string_view wanted) {
    if (token_ != wanted) return false;
    advance();
    return true;
  }

  void advance() {
    token_ = {};
    std::size_t start = 0;
    while ((start = line_.text.find_first_not_of(" \t\f\v")) == npos) {
      const auto next = lines_.next_content();
      if (!next) return;
      line_ = *next;
    }
    const std::string_view rest = line_.text.substr(start);
    token_ = rest.substr(0, std::max<std::size_t>(rest.find_first_of("[], \t\f\v"), 1));
    line_.text = rest.substr(token_.size());
  }

 private:
  Lines lines_;
  Line line_;
  std::string_view token_;
};

class BracketReader {
 public:
  explicit BracketReader(const InputFile& text)
      : file_(text), tokens_(text.bytes), spellings_(text.name) {}

  std::unique_ptr<ExactFile> read() {
    Tokens inside = tokens_;
    inside.advance();
    const bool is_enclosed = inside.peek() == "[" || inside.peek() == "]";
    if (is_enclosed) tokens_ = inside;
    while (tokens_.take("[")) {
      read_row();
      tokens_.take(",");
    }
    if (is_enclosed && !tokens_.take("]")) refuse("the [ of a row, or the last ]");
    if (tokens_.peek() == "[") {
      fail_at(file_.name, tokens_.line(), "a second matrix starts here; give only one");
    }
    if (!tokens_.peek().empty()) refuse("the end of the file");
    return std::make_unique<ExactFile>(FileInfo{file_.name, f64, {rows_, columns_}, {}},
                                       std::move(spellings_), file_.reading);
  }

 private:
  void read_row() {
    const Index line = tokens_.line();
    Index count = 0;
    Index commas = 0;
    bool has_bare_gap = false;
    for (; !tokens_.take("]"); ++count) {
      const std::string_view word = tokens_.peek();
      if (word.empty() || word == "[" || word == ",") {
        refuse(fmt::format("an entry of row {}, or its ]", rows_ + 1));
      }
      if (!file_.reading.takes(word)) {
        fail_at(file_.name, tokens_.line(), "{} {}", describe_place({rows_, count}),
                why_not_a_number(word));
      }
      spellings_.add(rows_, count, word, tokens_.line());
      tokens_.advance();
      const bool has_comma = tokens_.take(",");
      commas += has_comma ? 1 : 0;
      has_bare_gap = has_bare_gap || (!has_comma && tokens_.peek() != "]");
    }
    // As in [1,5 2,5] and [1,000 2].
    if (commas > 0 && has_bare_gap) {
      fail_at(file_.name, line,
              "row {} has commas between only some of its numbers; write them with decimal points "
              "and no thousands separators",
              rows_ + 1);
    }
    if (rows_++ == 0) columns_ = count;
    if (count != columns_) {
      fail_at(file_.name, line, "row {} has {}, but the first has {}", rows_,
              counted(count, "entry", "entries"), columns_);
    }
  }

  [[noreturn]] void refuse(std::string_view expected) const {
    fail_at(file_.name, tokens_.line(), "expected {}, but {}", expected,
            tokens_.peek().empty() ? "the file ends" : "found " + excerpt(tokens_.peek()));
  }

  const InputFile& file_;
  Tokens tokens_;
  Spellings spellings_;
  Index rows_ = 0, columns_ = 0;
};

}  // namespace

bool is_fplll(const InputFile& text) {
  Tokens tokens(text.bytes);
  if (!tokens.take("[")) return false;
  // A title such as [Results] may stand above a table.
  const std::string_view next = tokens.peek();
  return next.empty() || next == "]" || next == "[" || exact_spelling(next).has_value();
}

std::unique_ptr<ExactFile> open_fplll(const InputFile& text) { return BracketReader(text).read(); }

void write_fplll(OutputFile& file, const ConstView& matrix) {
  const Kind kind = matrix.dtype().kind;
  if (matrix.rank() != 2 || matrix.device().is_cuda() ||
      (kind != Kind::mp_integer && kind != Kind::signed_integer &&
       kind != Kind::unsigned_integer)) {
    fail<TypeError>("fplll's text holds one host matrix of integers, not {} {} on {}",
                    to_string(matrix.shape()), to_string(matrix.dtype()),
                    to_string(matrix.device()));
  }
  std::optional<Array> widened;
  if (kind != Kind::mp_integer) widened = convert_to_mp(matrix, mp::integer(128));
  const ConstView integers = widened ? widened->view() : matrix;
  file.write("[");
  for (Index row = 0; row < integers.extent(0); ++row) {
    file.write("[");
    for (Index column = 0; column < integers.extent(1); ++column) {
      file.write(mp::to_string(integers.dtype(), element_of(integers, row, column)) + ' ');
    }
    file.write("]\n");
  }
  file.write("]\n");
}

}  // namespace diatile::io
