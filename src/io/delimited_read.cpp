#include <algorithm>

#include "io/decimal_marks.hpp"
#include "io/elements.hpp"
#include "io/exact_file.hpp"
#include "io/formats.hpp"
#include "io/labels.hpp"
#include "io/number.hpp"
#include "io/skipped_lines.hpp"
#include "io/table_layout.hpp"

namespace diatile::io {
namespace {

class DelimitedFile final : public MatrixFile {
 public:
  DelimitedFile(FileInfo info, Array storage)
      : MatrixFile(std::move(info)), storage_(std::make_shared<Array>(std::move(storage))) {}

  [[nodiscard]] Array load() const override {
    return {storage_->view().sliced(0, 0, info().shape[0]), storage_};
  }

 private:
  std::shared_ptr<Array> storage_;  // It may have spare rows, which were never touched.
};

class RowReader {
 public:
  RowReader(const InputFile& file, const TableLayout& layout)
      : file_(file), layout_(layout), marks_(file.name, layout.visible_separator()) {}

  // Null if `type` is real and a number is not.
  std::unique_ptr<MatrixFile> read(DType type, const Warn& warn) {
    Lines lines = layout_.rows;
    const auto columns = static_cast<Index>(layout_.columns);
    // Each number takes a digit and a separator, which bounds what a file can make us allocate.
    const Index most_rows = std::min(lines.count_left(), lines.bytes_left() / (2 * columns) + 1);
    Array storage(type, {most_rows, columns});
    auto* out = static_cast<double*>(storage.view().data());

    Index rows = 0;
    while (const auto line = next_row(lines)) {
      for (std::size_t column = 0; column < layout_.columns; ++column) {
        const Number number = number_in(*line, column);
        if (number.is_complex && !type.is_complex()) return nullptr;
        *out++ = number.value.real();
        if (type.is_complex()) *out++ = number.value.imag();
      }
      ++rows;
    }
    if (!rounding_.empty()) {
      type = integer_type().value_or(type);
      if (type == i64 || type == u64) {
        storage = Array(type, {0, 0});  // Never both in memory.
        storage = integers(type, rows);
      } else {
        warn(rounding_);
      }
    }
    return std::make_unique<DelimitedFile>(conclude(type, rows, warn), std::move(storage));
  }

  std::unique_ptr<MatrixFile> read_exactly(const Warn& warn) {
    Spellings spellings(file_.name);
    Lines lines = layout_.rows;
    Index rows = 0;
    for (; const auto line = next_row(lines); ++rows) {
      for (std::size_t column = 0; column < layout_.columns; ++column) {
        const Cell& cell = cells_[layout_.indent + column];
        if (!file_.reading.takes(cell.text)) refuse_cell(*line, column, cell.text);
        observe(*line, cell);
        spellings.add(rows, static_cast<Index>(column), cell.text, line->number);
      }
    }
    return std::make_unique<ExactFile>(conclude(f64, rows, warn), std::move(spellings),
                                       file_.reading);
  }

 private:
  static std::string comma_advice() { return fmt::format("; {}", decimal_comma_remedy); }

  // Fills `cells_`.
  std::optional<Line> next_row(Lines& lines) {
    while (const auto line = lines.next_content()) {
      split_cells(line->text, layout_.separator, cells_);
      if (cells_.empty()) continue;
      check_width(*line);
      return line;
    }
    return {};
  }

  // The checks that need the whole table.
  [[nodiscard]] FileInfo conclude(DType type, Index rows, const Warn& warn) const {
    marks_.conclude(warn);
    check_numeric_labels(file_, layout_, warn);
    warn_of_skipped_rows(file_, layout_, warn);
    const std::string advice = check_for_single_column(file_, layout_, warn) ? comma_advice() : "";
    const std::string remark = layout_.title_lines == 0
                                   ? ""
                                   : describe_title(layout_.title_lines, layout_.first_row.number);
    const Extents shape{rows, static_cast<Index>(layout_.columns)};
    return {file_.name, type, shape, remark, advice, {layout_.names.begin(), layout_.names.end()}};
  }

  void observe(const Line& line, const Cell& cell) {
    // In a single column, nothing tells 1,5 from a row that is too long.
    if (layout_.columns == 1 && layout_.separator == Separator::blanks && !cell.quoted &&
        cell.text.find(',') != std::string_view::npos) {
      fail_at(file_.name, line.number, "{} may be two numbers, though line {} has one; {}",
              excerpt(cell.text), layout_.first_row.number, decimal_comma_remedy);
    }
    marks_.observe(cell.text, line.number);
    file_.reading.observe(cell.text);
  }

  Number number_in(const Line& line, std::size_t column) {
    const Cell& cell = cells_[layout_.indent + column];
    const auto number = parse_number(cell.text);
    if (!number) refuse_cell(line, column, cell.text);
    observe(line, cell);
    if (rounding_.empty() && is_rounded_integer(cell.text, number->value.real())) {
      rounding_ = fmt::format(
          "{}:{}: the integer {} is rounded to f64, since not all of the numbers fit one 64-bit "
          "integer type{}",
          file_.name, line.number, excerpt(cell.text), file_.reading.remedy);
    }
    return *number;
  }

  // Calls visit(bits) for each cell of rows that have been checked. False if one is not of `type`.
  template <class Visit>
  bool for_each_integer(DType type, Visit visit) {
    Lines lines = layout_.rows;
    while (const auto line = lines.next_content()) {
      split_cells(line->text, layout_.separator, cells_);
      for (std::size_t i = layout_.indent; i < cells_.size(); ++i) {
        const auto bits = parse_integer_bits(cells_[i].text, type);
        if (!bits) return false;
        visit(*bits);
      }
    }
    return true;
  }

  std::optional<DType> integer_type() {
    for (const DType type : {i64, u64}) {
      if (for_each_integer(type, [](std::uint64_t) {})) return type;
    }
    return {};
  }

  Array integers(DType type, Index rows) {
    Array array(type, {rows, static_cast<Index>(layout_.columns)});
    auto* out = static_cast<std::uint64_t*>(array.view().data());
    for_each_integer(type, [&](std::uint64_t bits) { *out++ = bits; });
    return array;
  }

  void check_width(const Line& line) {
    const std::size_t width = layout_.indent + layout_.columns;
    const bool indented =
        layout_.indent == 0 ||
        (cells_.size() == width &&
         std::all_of(cells_.data(), &cells_[layout_.indent], std::mem_fn(&Cell::is_absent)));
    if (!indented) refuse_cell(layout_.first_row, 0, "");
    if (cells_.size() == width) return;

    const std::size_t found = cells_.size();
    for (std::size_t column = 0; column < found; ++column) {
      if (!file_.reading.takes(cells_[column].text)) refuse_cell(line, column, cells_[column].text);
    }
    // A separator at the end of the shorter line means that a value is missing there.
    const Line& shorter = found < width ? line : layout_.first_row;
    const Separator strict =
        layout_.separator == Separator::blanks ? Separator::tab : layout_.separator;
    if (split_cells(shorter.text, strict, cells_) >= std::max(found, width)) {
      refuse_cell(shorter, std::min(found, width), "");
    }
    const bool single_column = found == 1 && is_one_number_or_two(layout_.first_row.text);
    fail_at(file_.name, line.number, "this row has {}, but the first, on line {}, has {}{}",
            counted(static_cast<Index>(found), "number"), layout_.first_row.number, width,
            single_column ? comma_advice() : "");
  }

  [[noreturn]] void refuse_cell(const Line& line, std::size_t column, std::string_view text) const {
    fail_at(file_.name, line.number, "{} {}", layout_.describe_column(column),
            file_.reading.why_not(text));
  }

  const InputFile& file_;
  const TableLayout& layout_;
  DecimalMarks marks_;
  std::vector<Cell> cells_;
  std::string rounding_;  // Names the first integer that f64 cannot hold.
};

}  // namespace

std::unique_ptr<MatrixFile> open_delimited(const InputFile& text, const Warn& warn) {
  check_octave_comments(text);
  const TableLayout layout = find_layout(text, warn);
  if (text.reading.is_exact()) return RowReader(text, layout).read_exactly(warn);
  auto real = RowReader(text, layout).read(f64, warn);
  return real ? std::move(real) : RowReader(text, layout).read(c128, warn);
}

}  // namespace diatile::io
