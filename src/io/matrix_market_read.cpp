// NIST's Matrix Market exchange format.
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <map>
#include <vector>

#include "io/cells.hpp"
#include "io/elements.hpp"
#include "io/exact_file.hpp"
#include "io/formats.hpp"
#include "io/lines.hpp"
#include "io/matrix_market_header.hpp"
#include "io/number.hpp"

namespace diatile::io {
namespace matrix_market {
namespace {

// A value of any field. Integers stay exact.
struct ParsedValue {
  std::complex<double> number;
  Index integer = 0;
  std::string spelling{};  // In place of those, for an exact Reading.

  [[nodiscard]] bool is_zero() const {
    return number == 0.0 && integer == 0 && spells_zero(spelling);
  }
};

struct Entry {
  Index row = 0, column = 0;  // From 0.
  ParsedValue value;
  Index line = 0;
};

class EntryReader {
 public:
  EntryReader(const InputFile& file, const Header& header, const Lines& lines)
      : file_(file.name),
        reading_(file.reading),
        header_(header),
        lines_(lines),
        next_row_(first_row_of(0)) {}

  std::optional<Entry> next() {
    const auto line = lines_.next_content();
    if (!line && count_ == header_.entries) return {};
    if (!line) {
      fail("{}: the header promises {}, but the file ends after {}", file_,
           counted(header_.entries, "entry", "entries"), count_);
    }
    line_ = line->number;
    if (count_++ == header_.entries) {
      fail_at(file_, line_, "the header promises {}, but there are more",
              counted(header_.entries, "entry", "entries"));
    }
    split_cells(line->text, Separator::blanks, words_);
    std::erase_if(words_, std::mem_fn(&Cell::is_absent));
    if (words_.size() != header_.numbers_in_entry()) {
      fail_at(file_, line_, "by the header, each entry is a line of {}, but found {}",
              counted(static_cast<Index>(header_.numbers_in_entry()), "number"),
              excerpt(line->text));
    }
    if (header_.coordinate) {
      return Entry{index(0, "row", header_.rows), index(1, "column", header_.columns), value(2),
                   line_};
    }
    Entry entry{next_row_, next_column_, value(0), line_};
    if (++next_row_ == header_.rows) next_row_ = first_row_of(++next_column_);
    return entry;
  }

 private:
  [[nodiscard]] Index first_row_of(Index column) const {
    if (header_.symmetry == Symmetry::general) return 0;
    return header_.symmetry == Symmetry::skew ? column + 1 : column;
  }

  [[nodiscard]] Index index(std::size_t word, std::string_view axis, Index extent) const {
    const Index ordinal = parse_integer(words_[word].text).value_or(-1);
    if (ordinal < 1 || ordinal > extent) {
      fail_at(file_, line_, "the {} is {}, but must be from 1 to {}", axis,
              excerpt(words_[word].text), extent);
    }
    return ordinal - 1;
  }

  [[nodiscard]] ParsedValue value(std::size_t word) const {
    if (word < words_.size()) reading_.observe(words_[word].text);
    if (reading_.is_exact()) return {0, 0, spelling(word)};
    if (header_.field == Field::pattern) return {1};
    if (header_.field == Field::real) return {real(word)};
    if (header_.field == Field::complex) return {{real(word), real(word + 1)}};
    const auto integer = parse_integer(words_[word].text, header_.dtype());
    if (!integer) {
      fail_at(file_, line_, "the header says integer, but {} is not {} 64-bit integer{}",
              excerpt(words_[word].text), header_.dtype() == i64 ? "a signed" : "an unsigned",
              fits_field(exact_spelling(words_[word].text).value_or("nan")) ? reading_.remedy : "");
    }
    return {0, *integer};
  }

  [[nodiscard]] double real(std::size_t word) const {
    const std::string_view text = words_[word].text;
    if (const auto number = parse_real(text)) return *number;
    refuse_real(text);
  }

  [[nodiscard]] std::string spelling(std::size_t word) const {
    if (header_.field == Field::pattern) return "1";
    const std::string_view text = words_[word].text;
    auto spelled = exact_spelling(text);
    if (!spelled || text.find(',') != npos) refuse_real(text);
    if (!fits_field(*spelled)) {
      fail_at(file_, line_, "the header says integer, but {} is not {} integer", excerpt(text),
              header_.dtype() == i64 ? "an" : "an unsigned");
    }
    return std::move(*spelled);
  }

  [[nodiscard]] bool fits_field(std::string_view spelled) const {
    if (header_.field == Field::real) return true;
    const auto fraction = fraction_of(spelled);
    return fraction && fraction->is_whole() &&
           (header_.field == Field::integer || mpz_sgn(fraction->numerator) >= 0);
  }

  [[noreturn]] void refuse_real(std::string_view text) const {
    if (!reading_.takes(text)) fail_at(file_, line_, "the entry {}", reading_.why_not(text));
    fail_at(file_, line_, "expected a real number with a decimal point, but found {}",
            excerpt(text));
  }

  std::string_view file_;
  const Reading& reading_;
  const Header& header_;
  Lines lines_;
  std::vector<Cell> words_;
  Index line_ = 0, count_ = 0;
  Index next_row_, next_column_ = 0;  // Of the array format, which runs down each column.
};

struct Place {
  Index row, column;
  friend auto operator<=>(const Place&, const Place&) = default;
};

// A zeroed array that entries are added to, and which knows the places that the file has listed.
class Assembly {
 public:
  // With one axis, it is the diagonal.
  Assembly(std::string_view file, DType type, const Extents& shape)
      : file_(file),
        array_(type, shape, Order::column_major),
        column_stride_(shape.size() == 1 ? 0 : shape[0]) {
    const View view = array_.view();
    data_ = view.data();
    std::fill_n(static_cast<char*>(data_), view.size() * type.size, 0);
    listed_.resize(static_cast<std::size_t>(view.size()));
  }

  [[nodiscard]] bool is_listed(Place place) const { return listed_[offset_of(place)]; }
  void list(Place place) { listed_[offset_of(place)] = true; }

  // A first value is stored, not added to zero, so that -0 keeps its sign.
  void put(Place place, const ParsedValue& value, bool repeated, Index line) {
    const Index offset = offset_of(place);
    if (array_.dtype() == i64) {
      add_integer<Index>(offset, value.integer, line);
    } else if (array_.dtype() == u64) {
      add_integer(offset, static_cast<std::uint64_t>(value.integer), line);
    } else if (array_.dtype() == c128) {
      auto& sum = static_cast<std::complex<double>*>(data_)[offset];
      sum = repeated ? sum + value.number : value.number;
    } else {
      double& sum = static_cast<double*>(data_)[offset];
      sum = repeated ? sum + value.number.real() : value.number.real();
    }
  }

  Array finish() { return std::move(array_); }

 private:
  [[nodiscard]] Index offset_of(Place place) const {
    return place.row + place.column * column_stride_;
  }

  template <class T>
  void add_integer(Index offset, T value, Index line) {
    T& sum = static_cast<T*>(data_)[offset];
    if (__builtin_add_overflow(sum, value, &sum)) {
      fail_at(file_, line, "the sum of repeated entries does not fit a 64-bit integer");
    }
  }

  std::string_view file_;
  Array array_;
  Index column_stride_;
  void* data_ = nullptr;
  std::vector<bool> listed_;
};

// The same for an exact Reading. It holds only what the file lists, so any shape can be opened.
class ExactAssembly {
 public:
  explicit ExactAssembly(std::string file) : file_(std::move(file)) {}

  [[nodiscard]] bool is_listed(Place place) const {
    const auto found = sums_.find(place);
    return found != sums_.end() && found->second.is_listed;
  }
  void list(Place place) { sums_[place].is_listed = true; }

  void put(Place place, const ParsedValue& value, bool repeated, Index line) {
    Sum& sum = sums_[place];
    auto spelling = repeated ? spelling_of_sum(sum.spelling, value.spelling) : value.spelling;
    if (!spelling) {
      fail_at(file_, line, "repeated entries must be finite, with exponents within ±{}",
              most_exact_exponent);
    }
    sum.spelling = std::move(*spelling);
    sum.line = line;
  }

  [[nodiscard]] Spellings finish() const {
    Spellings spellings(file_);
    for (const auto& [place, sum] : sums_) {
      spellings.add(place.row, place.column, sum.spelling, sum.line);
    }
    return spellings;
  }

 private:
  struct Sum {
    std::string spelling;
    Index line = 0;
    bool is_listed = false;
  };

  std::string file_;
  std::map<Place, Sum> sums_;
};

class MatrixMarketFile final : public MatrixFile {
 public:
  MatrixMarketFile(const InputFile& file, const Header& header, const Lines& entries, Warn warn)
      : MatrixFile({file.name,
                    header.dtype(),
                    {header.rows, header.columns},
                    {},
                    {},
                    {},
                    header.symmetry == Symmetry::symmetric}),
        text_(file),
        header_(header),
        entries_(entries),
        warn_(std::move(warn)) {}

  [[nodiscard]] Array load() const override { return assemble(false); }
  [[nodiscard]] Array load_diagonal() const override { return assemble(true); }
  [[nodiscard]] double diagonal_bytes() const override {
    return array_bytes(header_.dtype(), {header_.rows});
  }

  [[nodiscard]] Spellings spellings() const {
    ExactAssembly matrix(info().name);
    add_entries(matrix, false);
    return matrix.finish();
  }

 private:
  [[nodiscard]] Array assemble(bool only_diagonal) const {
    Assembly matrix(info().name, header_.dtype(),
                    only_diagonal ? Extents{header_.rows} : info().shape);
    add_entries(matrix, only_diagonal);
    return matrix.finish();
  }

  template <class Matrix>
  void add_entries(Matrix& matrix, bool only_diagonal) const {
    const std::string& file = info().name;
    bool warned = false;
    bool warned_of_repeat = false;
    EntryReader reader(text_, header_, entries_);
    while (const auto entry = reader.next()) {
      const auto& [row, column, value, line] = *entry;
      if (row != column && only_diagonal) {
        if (value.is_zero()) continue;
        fail_at(file, line, "the matrix must be diagonal, but row {}, column {} is not zero",
                row + 1, column + 1);
      }
      const bool repeated = matrix.is_listed({row, column});
      if (repeated && !std::exchange(warned_of_repeat, true)) {
        warn_(fmt::format("{}:{}: row {}, column {} is listed again; repeated entries are added up",
                          file, line, row + 1, column + 1));
      }
      matrix.list({row, column});
      matrix.put({row, column}, value, repeated, line);

      if (header_.symmetry == Symmetry::general) continue;
      if (row != column) {
        const Place mirror{column, row};
        if (matrix.is_listed(mirror)) {
          fail_at(file, line,
                  "row {}, column {} and its mirror image are both listed, but the header's "
                  "symmetry stands for one of them; list one triangle, or say general",
                  row + 1, column + 1);
        }
        matrix.put(mirror, mirrored(*entry), repeated, line);
      } else if (header_.symmetry == Symmetry::skew && !value.is_zero()) {
        fail_at(file, line, "the diagonal of a skew-symmetric matrix must be zero");
      } else if (header_.symmetry == Symmetry::hermitian && value.number.imag() != 0 &&
                 !std::exchange(warned, true)) {
        warn_(fmt::format("{}:{}: the header says hermitian, but this diagonal entry is not real",
                          file, line));
      }
    }
  }

  [[nodiscard]] ParsedValue mirrored(const Entry& entry) const {
    const auto& [number, integer, spelling] = entry.value;
    if (header_.symmetry == Symmetry::hermitian) return {std::conj(number), integer, spelling};
    if (header_.symmetry != Symmetry::skew) return entry.value;
    if (integer == std::numeric_limits<Index>::min()) {
      fail_at(info().name, entry.line, "the negative of {} does not fit a 64-bit integer", integer);
    }
    return {-number, -integer, spelling.empty() ? "" : spelling_of_negative(spelling)};
  }

  InputFile text_;
  Header header_;
  Lines entries_;
  Warn warn_;
};

}  // namespace
}  // namespace matrix_market

bool is_matrix_market(const InputFile& text) {
  Lines lines(text.bytes);
  return matrix_market::find_banner(lines).has_value();
}

std::unique_ptr<MatrixFile> open_matrix_market(const InputFile& text, const Warn& warn) {
  using namespace matrix_market;
  Lines lines(text.bytes);
  const Header header = parse_header(text.name, lines);
  auto file = std::make_unique<MatrixMarketFile>(text, header, lines, warn);
  if (!text.reading.is_exact()) return file;
  if (header.field == Field::complex) {
    fail("{}: the header says complex, but {}", text.name, only_real);
  }
  return std::make_unique<ExactFile>(file->info(), file->spellings(), text.reading);
}

}  // namespace diatile::io
