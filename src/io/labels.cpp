#include "io/labels.hpp"

#include <algorithm>

namespace diatile::io {
namespace {

using Cells = std::vector<Cell>;

constexpr std::string_view without_labels =
    "save without them (row.names = FALSE in R, index=False in pandas)";

bool has_point(std::string_view text) { return text.find('.') != std::string_view::npos; }

// A decimal comma needs its quotes. Any other number has them because it was written as text.
bool is_quoted_as_text(const Cell& cell) {
  return cell.quoted && cell.text.find(',') == std::string_view::npos;
}

class Labels {
 public:
  Labels(const InputFile& file, const TableLayout& layout, const Warn& warn)
      : file_(file), layout_(layout), warn_(warn) {
    split_cells(layout.first_row.text, layout.separator, first_);
  }

  void check_quotes() const {
    const auto only_first_quoted = [](const Cells& row, Index) {
      return is_quoted_as_text(row.front()) && std::ranges::count_if(row, is_quoted_as_text) == 1;
    };
    if (first_.size() > 1 && rows_if_all(only_first_quoted) > 0) {
      fail_at(file_.name, layout_.first_row.number,
              "only column 1 is quoted, so it seems to hold row labels; {}", without_labels);
    }
    const auto quoted_if_first = [](const Cells& row, Index index) {
      return index == 0 ? std::ranges::all_of(row, is_quoted_as_text)
                        : !std::ranges::all_of(row, is_quoted_as_text);
    };
    if (rows_if_all(quoted_if_first) > 1) {
      fail_at(file_.name, layout_.first_row.number,
              "only this row is quoted, so it seems to hold column names; start it with #, or "
              "remove its quotes");
    }
  }

  // R and pandas give the column of labels no name.
  void check_unnamed_column() const {
    if (layout_.header_cells == 0 || layout_.header_cells + 1 != layout_.columns) return;
    const auto is_whole = [&](const Cells& row, Index) {
      return row.size() > layout_.indent && std::ranges::all_of(label(row), is_digit);
    };
    if (rows_if_all(is_whole) == 0) return;
    // "1,5" under one name is more likely a decimal comma, which has its own warning.
    if (layout_.separator == Separator::comma && layout_.columns == 2 &&
        rows_if_all([](const Cells& row, Index) { return !has_point(row.back().text); }) > 0) {
      return;
    }
    const Index start = label(first_) == "0" ? 0 : 1;
    const auto counts = [&](const Cells& row, Index index) {
      return label(row) == std::to_string(start + index);
    };
    const std::string evidence =
        fmt::format("{} stand under {}", counted(static_cast<Index>(layout_.columns), "number"),
                    counted(static_cast<Index>(layout_.header_cells), "name"));
    if (rows_if_all(counts) > 1) {
      fail_at(file_.name, layout_.first_row.number,
              "{} and column 1 counts the rows, so it seems to hold row labels; {}, or if line {} "
              "is a title, start it with #",
              evidence, without_labels, layout_.last_title_line);
    }
    warn_(fmt::format("{}:{}: {}; column 1 is read as data, so if it holds row labels, {}",
                      file_.name, layout_.first_row.number, evidence, without_labels));
  }

  // pandas names columns 0, 1, 2, …, which cannot be told from a row for sure.
  void check_numbered_header() const {
    if (layout_.title_lines > 0) return;
    for (std::size_t column = 0; column < first_.size(); ++column) {
      if (first_[column].text != std::to_string(column)) return;
    }
    // Many a column starts with 0, but pandas would give every other number a point or exponent.
    const auto fits_pandas = [&](const Cells& row, Index index) {
      if (index == 0 || (index > 1 && first_.size() > 1)) return true;
      return std::ranges::any_of(row, [](const Cell& cell) {
        return cell.text.find_first_of(".e") != std::string_view::npos;
      });
    };
    if (rows_if_all(fits_pandas) < 2) return;
    warn_(fmt::format("{}:{}: {} is read as a row; if it is a header, start it with #", file_.name,
                      layout_.first_row.number, excerpt(layout_.first_row.text)));
  }

 private:
  [[nodiscard]] std::string_view label(const Cells& row) const { return row[layout_.indent].text; }

  // The number of rows, or 0 if one of them fails the test.
  [[nodiscard]] Index rows_if_all(const std::function<bool(const Cells&, Index)>& test) const {
    Lines lines = layout_.rows;
    Cells row;
    Index count = 0;
    while (const auto line = lines.next_content()) {
      split_cells(line->text, layout_.separator, row);
      if (!row.empty() && !test(row, count++)) return 0;
    }
    return count;
  }

  const InputFile& file_;
  const TableLayout& layout_;
  const Warn& warn_;
  Cells first_;
};

}  // namespace

void check_numeric_labels(const InputFile& text, const TableLayout& layout, const Warn& warn) {
  const Labels labels(text, layout, warn);
  labels.check_quotes();
  labels.check_unnamed_column();
  labels.check_numbered_header();
}

}  // namespace diatile::io
