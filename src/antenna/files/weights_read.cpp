#include <algorithm>

#include "antenna/files/column_names.hpp"
#include "antenna/files/layout_formats.hpp"
#include "antenna/vectors.hpp"
#include "io/elements.hpp"
#include "io/formats.hpp"

namespace diatile::detail::antenna {
namespace {

using WeightList = std::vector<std::complex<double>>;

// In C order, whatever the order in memory.
WeightList flattened_weights(const ConstView& array) {
  const Index columns = array.rank() == 0 ? 1 : array.extent(-1);
  const Index row_stride = array.rank() == 2 ? array.stride(0) : 0;
  const Index column_stride = array.rank() == 0 ? 0 : array.stride(-1);
  const auto* const bytes = static_cast<const std::byte*>(array.data());
  WeightList weights(array.size());
  for (Index i = 0; i < std::ssize(weights); ++i) {
    const Index offset = i / columns * row_stride + i % columns * column_stride;
    weights[i] = io::value_at(bytes + offset * array.dtype().size, array.dtype());
  }
  return weights;
}

// Exact at multiples of 90°.
std::complex<double> phasor_of_degrees(double degrees) {
  const Vector3 direction = direction_of({90, degrees});
  return {direction[0], direction[1]};
}

bool could_be_radians(const WeightList& phases) {
  return std::ranges::all_of(phases, [](auto phase) { return std::abs(phase.real()) < 6.3; }) &&
         std::ranges::any_of(phases, [](auto phase) { return std::fmod(phase.real(), 1) != 0; });
}

class WeightsReader {
 public:
  WeightsReader(std::string name, Index count)
      : name_(std::move(name)), count_(count), warn_(warn_into(result_.warnings)) {}

  WeightsFile read(io::InputFile file) {
    if (const auto matrix = io::open_if_self_describing(file, warn_)) {
      read_matrix(*matrix);
    } else if (is_xml_text(file)) {
      fail("{}: this is XML, not a table; save the weights as CSV", name_);
    } else {
      read_table(io::MixedTable(file, is_known_column_name, warn_));
    }
    return std::move(result_);
  }

 private:
  void remark(std::string_view text) {
    result_.remarks.push_back(fmt::format("{}: {}", name_, text));
  }

  [[noreturn]] void refuse_count(const Extents& shape) const {
    const bool is_vector = shape.size() == 1 || (shape.size() == 2 && shape[0] == 1);
    const std::string held = is_vector ? io::counted(shape[shape.size() - 1], "weight")
                             : shape.size() == 2 && shape[1] == 1 ? io::counted(shape[0], "weight")
                                                                  : to_string(shape) + " numbers";
    fail("{}: it holds {}, but the layout has {}", name_, held, io::counted(count_, "element"));
  }

  [[nodiscard]] bool is_pairs(const Extents& shape, DType type) const {
    return shape == Extents{count_, 2} && !type.is_complex();
  }

  void read_matrix(const io::MatrixFile& file) {
    const Extents& shape = file.info().shape;
    const DType type = file.info().dtype;
    const bool has_count = io::array_bytes(f64, shape) == io::array_bytes(f64, {count_});
    if (shape.size() > 2) {
      fail("{}: it is {}, but weights have one axis, or two for a grid", name_, to_string(shape));
    }
    if (!has_count && !is_pairs(shape, type)) refuse_count(shape);
    const Array numbers = file.load();
    if (const auto entry = io::find_non_finite(numbers)) {
      fail("{}: weights must be finite, but {}", name_, *entry);
    }
    take_unnamed(numbers);
  }

  void take_unnamed(const ConstView& numbers) {
    if (!is_pairs(numbers.shape(), numbers.dtype())) {
      result_.weights = flattened_weights(numbers);
      if (numbers.rank() == 2 && std::ranges::min(numbers.shape()) > 1) {
        remark(fmt::format("it is {}, and is read row by row", to_string(numbers.shape())));
      }
      return;
    }
    result_.weights = flattened_weights(numbers.selected(1, 0));
    const WeightList phases = flattened_weights(numbers.selected(1, 1));
    for (Index i = 0; i < count_; ++i) result_.weights[i] *= phasor_of_degrees(phases[i].real());
    warn_(
        fmt::format("{}: its two columns are read as amplitude and phase in degrees; to say so, "
                    "or otherwise, use text with a header: amplitude,phase_deg or re,im or "
                    "amplitude_db,phase_rad",
                    name_));
  }

  void read_table(const io::MixedTable& table) {
    const io::TableSurvey& survey = table.survey();
    if (survey.title_lines > 0) {
      remark(fmt::format("skipped {} of text above line {}",
                         io::counted(survey.title_lines, "line"), survey.first_line));
    }
    survey.names.empty() ? read_unnamed_columns(table) : read_named_columns(table);
  }

  void read_unnamed_columns(const io::MixedTable& table) {
    const std::vector<io::Content>& contents = table.survey().contents;
    // A column that only starts like numbers is read, so that its fault is named.
    std::vector<std::size_t> places;
    const std::size_t indent = table.survey().example.text.starts_with('\t') ? 1 : 0;
    for (std::size_t place = indent; place < contents.size(); ++place) {
      if (contents[place] != io::Content::text) places.push_back(place);
    }
    const Array numbers = table.read(places);
    const Extents& shape = numbers.shape();
    const bool pairs = is_pairs(shape, numbers.dtype());
    if (pairs && first_column_as_serial(numbers) == Serial::counting) {
      fail(
          "{}: {} counts the rows, so it may be amplitudes or serial numbers; add a header such "
          "as id,weight or amplitude,phase_deg",
          name_, table.describe_column(places.front()));
    }
    if (!pairs && shape[0] == count_ && shape[1] > 1) refuse_unclear(table);
    // Two real columns are amplitudes and phases, and never a grid.
    const bool is_short_of_pairs = shape[0] > 1 && shape[1] == 2 && !numbers.dtype().is_complex();
    if (!pairs && (shape[0] * shape[1] != count_ || is_short_of_pairs)) refuse_count(shape);
    take_unnamed(numbers);
  }

  [[noreturn]] void refuse_unclear(const io::MixedTable& table) const {
    fail(
        "{}: it is not clear which columns are the weights; {}. Name them weight, or re,im, or "
        "amplitude,phase_deg",
        name_, table.list_columns());
  }

  [[nodiscard]] std::optional<std::size_t> column_with(const io::MixedTable& table,
                                                       ColumnRole role) const {
    const auto first = std::ranges::find(names_, role, &ColumnName::role);
    if (first == names_.end()) return {};
    if (std::ranges::count(names_, role, &ColumnName::role) > 1) refuse_unclear(table);
    return first - names_.begin();
  }

  WeightList read_column(const io::MixedTable& table, std::size_t place, bool may_be_complex) {
    const Array numbers = table.read({place});
    if (numbers.shape()[0] != count_) refuse_count(numbers.shape());
    if (!may_be_complex && numbers.dtype().is_complex() && io::find_imaginary(numbers)) {
      fail("{}: {} holds complex numbers, but must be real", name_, table.describe_column(place));
    }
    return flattened_weights(numbers);
  }

  // Numeric columns whose names say nothing.
  [[nodiscard]] std::vector<std::size_t> unknown_columns(const io::MixedTable& table) const {
    std::vector<std::size_t> places = table.numeric_columns();
    std::erase_if(places, [&](std::size_t place) {
      return names_[place].role != ColumnRole::unknown && names_[place].role != ColumnRole::polar;
    });
    return places;
  }

  void read_named_columns(const io::MixedTable& table) {
    names_ = column_names_of(table);
    for (ColumnName& name : names_) {
      if (name.role == ColumnRole::unknown && name.family.empty() && name.unit == "db") {
        name.role = ColumnRole::amplitude;
      }
    }
    const auto real = column_with(table, ColumnRole::real);
    const auto imaginary = column_with(table, ColumnRole::imaginary);
    if (real && imaginary) {
      result_.weights = read_column(table, *real, false);
      const WeightList parts = read_column(table, *imaginary, false);
      for (Index i = 0; i < count_; ++i) result_.weights[i].imag(parts[i].real());
      remark(fmt::format("real parts are {}, imaginary parts are {}", table.describe_column(*real),
                         table.describe_column(*imaginary)));
      return;
    }
    const auto weight = column_with(table, ColumnRole::weight);
    const auto amplitude = column_with(table, ColumnRole::amplitude);
    const auto phase = column_with(table, ColumnRole::phase);
    if (real || imaginary || (weight && amplitude)) refuse_unclear(table);
    const std::vector<std::size_t> unknown = unknown_columns(table);
    std::optional<std::size_t> size = weight ? weight : amplitude;
    // The other half of the weights may be under a name that is not known.
    if (!unknown.empty() && (!size || !phase)) {
      const std::string column = table.describe_column(unknown.front());
      const bool is_all = !size && !phase;
      if (is_all && (unknown.size() > 1 || !names_[unknown.front()].unit.empty())) {
        refuse_unclear(table);
      }
      if (is_all) size = unknown.front();
      warn_(
          fmt::format("{}: {} is {}; the known names are weight, re, im, amplitude, "
                      "amplitude_db, phase_deg and phase_rad",
                      name_, column, is_all ? "read as the weights" : "ignored"));
    }
    if (!size && !phase) refuse_unclear(table);
    warn_if_header_may_be_title(table);
    result_.weights = size ? read_sizes(table, *size, !phase) : WeightList(count_, 1);
    if (phase) apply_phases(table, *phase);
  }

  // "Element weights" names two columns, or stands above amplitudes and phases.
  void warn_if_header_may_be_title(const io::MixedTable& table) {
    if (names_.size() != 2 || names_.front().role != ColumnRole::label ||
        table.numeric_columns().size() != 2 || count_ == 1 ||
        first_column_as_serial(table.read({0})) != Serial::no) {
      return;
    }
    warn_(fmt::format("{}:{}: {} is ignored as serial numbers; if this line is a title, remove it",
                      name_, table.survey().header_line, table.describe_column(0)));
  }

  WeightList read_sizes(const io::MixedTable& table, std::size_t place, bool may_be_complex) {
    const bool in_decibels = names_[place].unit == "db";
    const std::string column = table.describe_column(place);
    WeightList sizes = read_column(table, place, may_be_complex && !in_decibels);
    remark(fmt::format("{} are {}{}", may_be_complex && !in_decibels ? "weights" : "amplitudes",
                       column, in_decibels ? ", in dB" : ""));
    if (!in_decibels) {
      const auto [least, most] = std::ranges::minmax(sizes, {}, [](auto w) { return w.real(); });
      if (names_[place].role == ColumnRole::amplitude && least.real() < 0 && most.real() <= 0) {
        warn_(
            fmt::format("{}: {} has no positive value, but is not read as dB; for that, name it "
                        "amplitude_db",
                        name_, column));
      }
      return sizes;
    }
    for (Index i = 0; i < count_; ++i) {
      sizes[i] = std::pow(10, sizes[i].real() / 20);
      if (std::isinf(sizes[i].real())) {
        io::fail_at(name_, table.line_of(i), "{} has more dB than f64 can hold", column);
      }
    }
    return sizes;
  }

  void apply_phases(const io::MixedTable& table, std::size_t place) {
    const std::string& unit = names_[place].unit;
    const std::string column = table.describe_column(place);
    if (!unit.empty() && unit != "deg" && unit != "rad") {
      fail("{}: {} is in {}, but phases are in degrees or radians", name_, column, unit);
    }
    const WeightList phases = read_column(table, place, false);
    for (Index i = 0; i < count_; ++i) {
      const double phase = phases[i].real();
      result_.weights[i] *= unit == "rad" ? std::polar(1.0, phase) : phasor_of_degrees(phase);
    }
    remark(fmt::format("phases are {}, in {}", column, unit == "rad" ? "radians" : "degrees"));
    if (unit.empty() && could_be_radians(phases)) {
      warn_(
          fmt::format("{}: {} is read as degrees, but stays within ±2π; name it phase_rad or "
                      "phase_deg",
                      name_, column));
    }
  }

  std::string name_;
  Index count_;
  WeightsFile result_;
  io::Warn warn_;
  std::vector<ColumnName> names_;
};

}  // namespace
}  // namespace diatile::detail::antenna

diatile::antenna::WeightsFile diatile::antenna::read_weights(const std::string& path, Index count) {
  if (count < 1) detail::fail("read_weights: count is {}, but must be at least 1", count);
  const io::InputFile file = io::open_input(path);
  return detail::antenna::WeightsReader(file.name, count).read(file);
}
