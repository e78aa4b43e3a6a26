#include "cli/observations.hpp"

#include <algorithm>
#include <numeric>

#include "cli/column_choice.hpp"
#include "core/layout.hpp"
#include "diatile/copy.hpp"
#include "io/columns.hpp"
#include "io/elements.hpp"
#include "io/formats.hpp"
#include "io/mixed_table.hpp"
#include "io/number.hpp"

namespace diatile::cli {
namespace {

using io::fail;

std::string name_of(const std::vector<std::string>& header, std::size_t place) {
  const bool is_named = place < header.size() && !header[place].empty();
  return is_named ? header[place] : fmt::format("column {}", place + 1);
}

void reshape(Variables& variables, const Extents& shape) {
  const auto owner = std::make_shared<Array>(std::move(variables.values));
  variables.values = Array({Device::cpu(), owner->view().data(), owner->dtype(), shape}, owner);
}

void turn_row_into_column(Variables& variables) {
  reshape(variables, {variables.columns(), 1});
  variables.names = {name_of({}, 0)};
  variables.is_vector = true;
}

class ObservationReader {
 public:
  ObservationReader(const ObservationFiles& files, const io::Reading& reading,
                    std::map<std::string, io::InputFile>& inputs, Job& job, Console& console)
      : files_(files),
        reading_(reading),
        inputs_(inputs),
        job_(job),
        in_slabs_(job.needs_slabs() && !reading.is_exact()),
        console_(console),
        warn_(console.warner()) {}

  Observations read() {
    Observations all = files_.response ? from_table() : from_two_files();
    if (files_.weights) all.weights = vectors_beside(all.x, "W", *files_.weights);
    if (all.weights && all.weights->columns() != 1) {
      fail("W ({}, {}) must be one row or column", all.weights->file,
           to_string(all.weights->values.shape()));
    }
    all.type = reading_.is_exact() ? all.x.values.dtype() : common_type(all);
    if (!reading_.is_exact()) all.convert(warn_, in_slabs_);
    all.remarks = std::move(remarks_);
    return all;
  }

 private:
  io::InputFile open(const std::string& path) {
    // Someone may be typing the numbers.
    if (path == "-") {
      if (std::exchange(has_read_input_, true)) fail("only one file can be standard input");
      console_.stop_progress();
    } else {
      console_.progress("reading " + path);
    }
    if (!inputs_.contains(path)) {
      const io::InputFile& opened =
          inputs_.emplace(path, io::open_input(path, job_.most_held_of_a_file())).first->second;
      if (in_slabs_ && io::is_npy(opened)) job_.access().add_input(opened);
    }
    io::InputFile input = inputs_.at(path);
    input.reading = reading_;
    return input;
  }

  Variables load(const io::MatrixFile& file, bool is_text) {
    const io::FileInfo& info = file.info();
    const int rank = info.shape.size();
    if (rank != 1 && rank != 2) {
      fail("{}: it is {}, but must be a vector or a matrix", info.name, to_string(info.shape));
    }
    const double converted = in_slabs_ && !is_text ? 0 : io::array_bytes(f64, info.shape);
    job_.check_fits({memory_of_file(info, file.load_bytes() + converted)});
    constexpr double for_a_name = 100;
    const auto columns = static_cast<double>(rank == 1 ? 1 : info.shape[1]);
    job_.check_fits({{"the names of the columns of " + info.name, for_a_name * columns}});
    if (!info.remark.empty()) remarks_.push_back(io::describe_reading(info));
    advice_ += info.advice;
    Variables all{info.name, file.load(), {}, is_text, rank == 1};
    job_.access().name(all.values, info.name);
    if (rank == 1) reshape(all, {info.shape[0], 1});
    for (Index i = 0; i < all.columns(); ++i) all.names.push_back(name_of(info.names, i));
    return all;
  }

  Variables whole(const std::string& path) {
    io::InputFile input = open(path);
    const bool is_text = !io::is_npy(input);
    auto matrix = io::open_if_self_describing(input, warn_);
    if (!matrix) matrix = io::open_delimited(input, warn_);
    return load(*matrix, is_text);
  }

  void require_same_rows(const Variables& x, std::string_view letter,
                         const Variables& other) const {
    if (other.rows() == x.rows()) return;
    fail("{} ({}, {}) must have a row for each of X ({}, {}){}", letter, other.file,
         to_string(other.values.shape()), x.file, to_string(x.values.shape()), advice_);
  }

  Variables vectors_beside(const Variables& x, std::string_view letter, const std::string& path) {
    Variables other = whole(path);
    if (other.rows() == 1 && other.columns() == x.rows()) turn_row_into_column(other);
    require_same_rows(x, letter, other);
    return other;
  }

  Observations from_two_files() {
    Variables x = whole(files_.x);
    Variables y = whole(*files_.y);
    const Index length = y.rows() == 1 ? y.columns() : y.rows();
    if (x.rows() == 1 && x.columns() == length && length > 1) turn_row_into_column(x);
    if (y.rows() == 1 && length == x.rows() && length > 1) turn_row_into_column(y);
    require_same_rows(x, "Y", y);
    return {std::move(x), std::move(y), {}, {}};
  }

  Observations from_table() {
    io::InputFile input = open(files_.x);
    const bool is_text = !io::is_npy(input);
    const auto matrix = io::open_if_self_describing(input, warn_);
    if (!matrix) return from_text_table(std::move(input));
    Variables all = load(*matrix, is_text);
    const auto owner = std::make_shared<Array>(std::move(all.values));
    all.values = Array(owner->view(), all.owner = owner);
    Places every(all.columns());
    std::iota(every.begin(), every.end(), 0);
    const ColumnChoice choice(files_, every, [&](const std::string& column) -> std::size_t {
      const auto number = io::parse_integer_bits(column, io::u64).value_or(0);
      if (number >= 1 && number <= every.size()) return number - 1;
      fail("{}: there is no column {}; its {} no names, so count them from 1", all.file,
           io::excerpt(column), io::counted(all.columns(), "column has", "columns have"));
    });
    return choice.taken_from(all, every, in_slabs_ && !is_text ? &job_ : nullptr);
  }

  Observations from_text_table(io::InputFile input) {
    // If columns are asked for by name there must be a header, so any name but a unit is one.
    const bool needs_header = !io::parse_columns("--response", *files_.response).names.empty();
    const auto lines =
        static_cast<double>(job_.most_held_of_a_file() ? count_lines(input.bytes) : 0);
    const io::MixedTable table(
        std::move(input),
        [=](std::string_view name) { return needs_header && name.find_first_of("([") != 0; },
        warn_);
    const io::TableSurvey& survey = table.survey();
    const ColumnChoice choice(files_, candidates_in(survey),
                              [&](const std::string& column) { return table.place_of(column); });
    for (const std::size_t place : choice.predictors) {
      if (files_.columns || survey.contents[place] == io::Content::number) continue;
      fail("{}: {} does not hold numbers; choose the predictors with --columns ({})", table.name(),
           table.describe_column(place), table.list_columns());
    }

    const Places used = choice.used();
    job_.check_limit({{"the numbers of " + table.name(),
                       lines * static_cast<double>(used.size()) * bytes_for_a_number()}});
    Variables all{table.name(), table.read(used), {}, true};
    for (const std::size_t place : used) all.names.push_back(name_of(survey.names, place));
    remarks_.push_back(fmt::format("{}: {} from line {} on", all.file,
                                   io::counted(all.rows(), "row"), survey.first_line));
    return choice.taken_from(all, used);
  }

  static Index count_lines(std::string_view text) {
    return std::max(std::ranges::count(text, '\n'), std::ranges::count(text, '\r'));
  }

  // While a table is read, and its columns are copied.
  [[nodiscard]] double bytes_for_a_number() const {
    return reading_.is_exact() ? 200 + 2.0 * mp::real(reading_.bits).size : 24;
  }

  // A header gives no name to the row labels of pandas and R, or to a spreadsheet's padding.
  static Places candidates_in(const io::TableSurvey& survey) {
    Places places;
    for (std::size_t i = 0; i < survey.contents.size(); ++i) {
      const bool is_unnamed = !survey.names.empty() && survey.names[i].empty();
      if (!is_unnamed || (i > 0 && survey.contents[i] != io::Content::other)) places.push_back(i);
    }
    return places;
  }

  static DType common_type(const Observations& all) {
    const DType x = all.x.values.dtype();
    const DType y = all.y.values.dtype();
    const auto is_single = [](DType type) { return type == f16 || type.real_part() == f32; };
    const DType real =
        is_single(x) && is_single(y) && (!all.weights || is_single(all.weights->values.dtype()))
            ? f32
            : f64;
    return x.is_complex() || y.is_complex() ? DType{Kind::complex, 2 * real.size} : real;
  }

  const ObservationFiles& files_;
  const io::Reading& reading_;
  std::map<std::string, io::InputFile>& inputs_;
  Job& job_;
  bool in_slabs_;
  Console& console_;
  io::Warn warn_;
  std::vector<std::string> remarks_;
  std::string advice_;
  bool has_read_input_ = false;
};

}  // namespace

void Observations::convert(const io::Warn& warn, bool only_text) {
  const auto change = [&](Variables& variables, DType wanted) {
    if (only_text && !variables.is_text) return;
    // Only f64 was rounded from the text.
    variables.is_text = variables.is_text && variables.values.dtype().real_part() == f64;
    Array& values = variables.values;
    if (!detail::is_dense(values, Order::row_major) &&
        !detail::is_dense(values, Order::column_major)) {
      Context host;
      values = copy_to(host, values, Device::cpu());
    }
    if (values.dtype() != wanted) values = io::convert(values, wanted, variables.file, warn);
  };
  change(x, type);
  change(y, type);
  if (weights) change(*weights, type.real_part());
}

ObservationSource::ObservationSource(const ObservationFiles& files, Job& job, Console& console)
    : files_(files), job_(job), console_(console) {
  if (files.y && files.response) fail("give either Y or --response, but not both");
  if (!files.y && !files.response) {
    fail("give the responses: a second file Y, or --response with a column of {}", files.x);
  }
  if (files.columns && !files.response) fail("--columns needs --response");
  if (files.weight_column && !files.response) fail("--weight-column needs --response");
  if (files.weight_column && files.weights)
    fail("give either --weights or --weight-column, but not both");
}

Observations ObservationSource::read(io::Reading reading) {
  reading.observer = [this](std::string_view text) {
    if (std::ssize(text) <= most_digits_) return;
    most_digits_ = std::max(most_digits_, io::significant_digits(text));
  };
  return ObservationReader(files_, reading, inputs_, job_, console_).read();
}

}  // namespace diatile::cli
