// Layouts from delimited text, .npy and Matrix Market.
#include <algorithm>

#include "antenna/files/column_names.hpp"
#include "antenna/files/layout_columns.hpp"
#include "antenna/vectors.hpp"
#include "core/host_memory.hpp"
#include "io/columns.hpp"
#include "io/elements.hpp"

namespace diatile::detail::antenna {
namespace {

// Row `row` of an f64 matrix, whose columns are at `columns`.
Vector3 vector_in_row(const ConstView& matrix, Index row, const ComponentColumns& columns) {
  const double* const start = static_cast<const double*>(matrix.data()) + row * matrix.strides()[0];
  Vector3 vector{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (const auto column = columns[axis]) {
      vector[axis] = start[static_cast<Index>(*column) * matrix.strides()[1]];
    }
  }
  return vector;
}

std::vector<Vector3> vectors_in_rows(const ConstView& matrix, const ComponentColumns& columns) {
  std::vector<Vector3> vectors(matrix.extent(0));
  for (Index row = 0; row < std::ssize(vectors); ++row) {
    vectors[row] = vector_in_row(matrix, row, columns);
  }
  return vectors;
}

ComponentColumns consecutive_columns(std::size_t first, std::size_t end) {
  ComponentColumns columns{};
  for (std::size_t place = first; place < end; ++place) columns.at(place - first) = place;
  return columns;
}

// Whether every row is the same from column 1 on, so that only column 0 tells elements apart.
bool only_first_column_varies(const Array& numbers) {
  const Index width = numbers.shape()[1];
  const auto* const values = numbers.data<double>();
  for (Index row = 1; row < numbers.shape()[0]; ++row) {
    if (!std::equal(values + 1, values + width, values + row * width + 1)) return false;
  }
  return true;
}

class LayoutTableReader {
 public:
  LayoutTableReader(const io::MixedTable& table, const ReadLayoutOptions& options, Layout& layout)
      : table_(table),
        layout_(layout),
        warn_(warn_into(layout.warnings)),
        columns_(choose_layout_columns(table, options.columns, warn_)),
        places_(columns_.unnamed) {}

  NamedFrame read() {
    ComponentColumns position = among_read(columns_.position);
    const ComponentColumns normal = among_read(columns_.normal);
    const ComponentColumns x_axis = among_read(columns_.x_axis);
    const Array numbers = table_.read(places_);
    if (numbers.dtype().is_complex()) {
      fail("{}: it holds complex numbers, but coordinates are real", table_.name());
    }
    if (!columns_.unnamed.empty()) position = unnamed_position(numbers);
    const ConstView matrix = numbers;
    layout_.positions = vectors_in_rows(matrix, position);
    for (Index row = 0; normal[0] && row < matrix.extent(0); ++row) {
      const Orientation axes{vector_in_row(matrix, row, normal),
                             vector_in_row(matrix, row, x_axis)};
      check_orientation(axes, row);
      layout_.orientations.push_back(axes);
    }
    remark_on(position);
    return columns_.frame;
  }

 private:
  // Adds the columns to those that are read, and gives their places among those.
  ComponentColumns among_read(ComponentColumns columns) {
    for (std::optional<std::size_t>& place : columns) {
      if (!place) continue;
      places_.push_back(*place);
      place = places_.size() - 1;
    }
    return columns;
  }

  [[nodiscard]] ComponentColumns unnamed_position(const Array& numbers) const {
    const std::size_t count = columns_.unnamed.size();
    const Serial serial = count == 1 || only_first_column_varies(numbers)
                              ? Serial::no
                              : first_column_as_serial(numbers);
    const std::string first = table_.describe_column(places_.front());
    const bool skips_first = serial != Serial::no && (count == 4 || columns_.first_is_label);
    if (!skips_first && (count == 4 || (count == 1 && columns_.first_is_label &&
                                        first_column_as_serial(numbers) != Serial::no))) {
      ask_for_columns(table_, "it is not clear which columns are x, y and z");
    }
    if (!skips_first && serial == Serial::counting) {
      ask_for_columns(table_, first + " counts the rows, so it may be x or serial numbers");
    }
    if (serial == Serial::rising && !columns_.first_is_label &&
        (count == 4 || numbers.shape()[0] > 3)) {
      warn_(
          fmt::format("{}: {} holds rising whole numbers, and is read as {}; --columns can say "
                      "otherwise",
                      table_.name(), first, skips_first ? "serial numbers" : "x"));
    } else if (!table_.survey().names.empty() && count > 1) {
      warn_(
          fmt::format("{}:{}: these names are not known, so the columns are read in order; "
                      "--columns can say otherwise",
                      table_.name(), table_.survey().header_line));
    }
    return consecutive_columns(skips_first ? 1 : 0, count);
  }

  void check_orientation(const Orientation& axes, Index row) const {
    if (axes.normal == Vector3{}) {
      io::fail_at(table_.name(), table_.line_of(row), "the normal is zero, so it has no direction");
    }
    if (axes.x_axis != Vector3{} && length(cross(unit(axes.normal), unit(axes.x_axis))) < 1e-7) {
      io::fail_at(table_.name(), table_.line_of(row),
                  "the element's x axis is along its normal, but must be across it");
    }
  }

  void remark_on(const ComponentColumns& position) {
    const io::TableSurvey& survey = table_.survey();
    if (survey.title_lines > 0) {
      layout_.remarks.push_back(fmt::format("{}: skipped {} of text above line {}", table_.name(),
                                            io::counted(survey.title_lines, "line"),
                                            survey.first_line));
    }
    const auto has = [names = column_names_of(table_)](ColumnRole role) {
      return std::ranges::count(names, role, &ColumnName::role) > 0;
    };
    if (has(ColumnRole::imaginary) || has(ColumnRole::phase)) {
      layout_.remarks.push_back(table_.name() +
                                ": its weights are used only if it is given for the weights too");
    }
    const auto axes = columns_.frame == NamedFrame::geodetic
                          ? std::array{"latitude", "longitude", "height"}
                          : std::array{"x", "y", "z"};
    std::string choice;
    bool is_obvious = position[1].has_value();
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::optional<std::size_t> among = position[axis];
      if (!among) continue;
      const std::size_t place = places_[*among];
      is_obvious = is_obvious && (survey.names.empty() ? place == axis && survey.contents.size() < 4
                                                       : survey.names[place] == axes[axis]);
      choice += fmt::format("{}{} is {}", choice.empty() ? "" : ", ", axes[axis],
                            table_.describe_column(place));
    }
    if (!is_obvious) layout_.remarks.push_back(fmt::format("{}: {}", table_.name(), choice));
  }

  const io::MixedTable& table_;
  Layout& layout_;
  io::Warn warn_;
  LayoutColumns columns_;
  std::vector<std::size_t> places_;
};

// A sparse Matrix Market file can promise any number of rows.
void check_layout_fits(const io::MatrixFile& file) {
  const double bytes = file.load_bytes() + 4 * io::array_bytes(f64, file.info().shape);
  if (bytes <= static_cast<double>(host_memory_limit())) return;
  fail<MemoryError>("{}: a layout of {} needs {} of memory, but this process can have {}",
                    file.info().name, to_string(file.info().shape), describe_bytes(bytes),
                    describe_bytes(static_cast<double>(host_memory_limit())));
}

}  // namespace

void read_layout_table(const io::InputFile& text, const ReadLayoutOptions& options,
                       FoundLayout& found) {
  // The user's own names tell a header in a comment too.
  std::vector<std::string> given;
  if (!options.columns.empty()) given = io::parse_columns("--columns", options.columns).names;
  for (const std::string& condition : options.where) {
    given.push_back(condition.substr(0, condition.find('=')));
  }
  const auto knows = [&](std::string_view name) {
    return is_known_column_name(name) ||
           std::ranges::count(given, io::lowercase(name), io::lowercase) > 0;
  };
  const auto table =
      std::make_shared<io::MixedTable>(text, knows, warn_into(found.layout.warnings));
  for (const std::string& condition : options.where) table->keep_rows_where("--where", condition);
  found.frame = LayoutTableReader(*table, options, found.layout).read();
  found.describe_element = [table](Index row) {
    return fmt::format("line {}", table->line_of(row));
  };
}

void read_layout_matrix(std::unique_ptr<io::MatrixFile> file, const ReadLayoutOptions& options,
                        FoundLayout& found) {
  Layout& layout = found.layout;
  if (!options.columns.empty()) {
    const io::Columns columns = io::parse_columns("--columns", options.columns);
    if (columns.places.size() > 3) {
      fail("--columns is {}, but a layout has at most three coordinates",
           io::excerpt(options.columns));
    }
    file = io::keep_columns(std::move(file), columns);
  }
  const Extents shape = file->info().shape;
  if (std::ranges::count(shape, 0) > 0) fail("{}: the layout has no elements", layout.source);
  const bool by_columns = shape.size() == 2 && shape[1] > 3 && shape[0] <= 3;
  if (shape.size() != 1 && (shape.size() != 2 || (shape[1] > 3 && !by_columns))) {
    fail("{}: it is {}, but a layout has a row of one to three coordinates for each element{}",
         layout.source, to_string(shape),
         shape.size() == 2 ? "; choose them with --columns, as in 1,2,3" : "");
  }
  check_layout_fits(*file);
  const Array numbers = io::convert(file->load(), f64, layout.source, warn_into(layout.warnings));
  if (const auto entry = io::find_non_finite(numbers)) {
    fail("{}: coordinates must be finite, but {}", layout.source, *entry);
  }
  ConstView matrix = numbers;
  if (shape.size() == 1) matrix = matrix_view(Device::cpu(), numbers.data<double>(), shape[0], 1);
  if (by_columns) {
    matrix = matrix.transposed();
    layout.remarks.push_back(
        fmt::format("{}: it is {}, so each column is an element", layout.source, to_string(shape)));
  }
  layout.positions = vectors_in_rows(matrix, consecutive_columns(0, matrix.extent(1)));
  found.describe_element = [by_columns](Index element) {
    return fmt::format("{} {}", by_columns ? "column" : "row", element + 1);
  };
}

}  // namespace diatile::detail::antenna
