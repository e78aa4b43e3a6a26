// A table for callers that look at its columns before they choose some, and some of its rows.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "diatile/array.hpp"
#include "io/messages.hpp"
#include "io/table_survey.hpp"

namespace diatile::io {

class MixedTable {
 public:
  /// `text` is from as_text.
  MixedTable(InputFile text, const KnowsName& knows, Warn warn);

  [[nodiscard]] const std::string& name() const { return text_.name; }
  [[nodiscard]] const TableSurvey& survey() const { return survey_; }
  /// The columns that hold numbers, counted from 0.
  [[nodiscard]] std::vector<std::size_t> numeric_columns() const;
  /// Of a name, or a number from 1. Case matters only where it tells columns apart.
  [[nodiscard]] std::size_t place_of(std::string_view column) const;

  /// Takes "COLUMN=VALUE". A row is kept if it has one of the values for each such column. Case is
  /// ignored, and 7 is 7.0.
  void keep_rows_where(std::string_view flag, std::string_view condition);

  /// The kept rows of these columns, as row-major f64, or c128 if a number has an imaginary part,
  /// or as an exact Reading asks. Each must be finite. Other columns may hold anything.
  [[nodiscard]] Array read(const std::vector<std::size_t>& places) const;

  /// The line of a kept row, counted from 0.
  [[nodiscard]] Index line_of(Index row) const;
  /// "column 2", or "column 2 ("y")".
  [[nodiscard]] std::string describe_column(std::size_t place) const;
  /// "its columns are 1 "id", 2 "a"", or the like with the cells of a row.
  [[nodiscard]] std::string list_columns() const;

 private:
  struct Filter {
    std::size_t place;
    std::vector<std::string> values;
  };

  template <class Visit>
  void for_each_row(Visit visit) const;
  template <class Visit>
  std::optional<Index> for_each_number(const std::vector<std::size_t>& places, Visit visit) const;
  [[nodiscard]] Array read_exactly(const std::vector<std::size_t>& places) const;
  [[nodiscard]] bool keeps(const std::vector<Cell>& row) const;
  [[nodiscard]] std::optional<Array> read_as(DType type,
                                             const std::vector<std::size_t>& places) const;
  void check_values_occur() const;
  [[nodiscard]] std::string_view title_advice(const Line& line) const;

  InputFile text_;
  Warn warn_;
  TableSurvey survey_;
  std::vector<Filter> filters_;
};

}  // namespace diatile::io
