#include "cli/operand.hpp"

#include <utility>

#include "io/elements.hpp"
#include "io/formats.hpp"
#include "io/lines.hpp"

namespace diatile::cli {

Source::Source(const std::string& path, Console& console, const io::Columns& columns,
               const io::Reading& reading, std::optional<Index> most_held)
    : console_(console) {
  console.start_reading(path);
  io::InputFile input = io::open_input(path, most_held);
  input.reading = reading;
  if (io::is_npy(input)) input_ = input;
  file_ = io::open_matrix(std::move(input), console.warner(), columns);
}

ConstView Source::load(DType type) {
  for (const Array& array : loaded_) {
    if (array.dtype() == type) return array;
  }
  return loaded_.emplace_back(load_to_overwrite(type)).view();
}

Array Source::load_to_overwrite(DType type) {
  console_.progress("reading " + info().name);
  Array array = file_->load();
  if (array.dtype() != type) array = io::convert(array, type, info().name, console_.warner());
  return array;
}

double Source::load_bytes(DType type) const {
  return file_->load_bytes() + (type == info().dtype ? 0 : io::array_bytes(type, info().shape));
}

void Modifiers::add_options(std::vector<Option>& options, const std::string& letter) {
  const std::string suffix = io::lowercase(letter);
  options.push_back({"--transpose-" + suffix, "", "Use the transpose of " + letter, &transpose});
  options.push_back({"--conjugate-" + suffix, "", "Use the conjugate of " + letter, &conjugate});
  options.push_back(
      {"--adjoint-" + suffix, "", "Use the conjugate transpose of " + letter, &adjoint});
}

Operand::Operand(std::string letter, Source& source, const Modifiers& modifiers, VectorIs vector_is)
    : letter_(std::move(letter)),
      source_(&source),
      transposed_(modifiers.transpose || modifiers.adjoint),
      conjugated_(modifiers.conjugate || modifiers.adjoint),
      matrix_shape_(source.info().shape) {
  if (modifiers.adjoint && (modifiers.transpose || modifiers.conjugate)) {
    io::fail("--adjoint-{0} already transposes and conjugates {1}; give it alone",
             io::lowercase(letter_), letter_);
  }
  if (matrix_shape_.size() == 0) {
    io::fail("{}: {} must be a matrix, but the file holds one number with no axes",
             source.info().name, letter_);
  }
  if (matrix_shape_.size() == 1) {
    const Index length = matrix_shape_[0];
    matrix_shape_ = vector_is == VectorIs::row ? Extents{1, length} : Extents{length, 1};
  }
  shape_ = matrix_shape_;
  if (transposed_) std::swap(shape_[shape_.size() - 2], shape_[shape_.size() - 1]);
}

Extents Operand::batch() const { return leading_axes(shape_, 2); }

std::string Operand::describe() const {
  return fmt::format("{} ({}{}, {})", letter_, source_->info().name,
                     transposed_ ? " transposed" : "", to_string(shape_));
}

ConstView Operand::viewed(const ConstView& stored) const {
  ConstView view = stored;
  if (stored.rank() == 1) view = {stored.device(), stored.data(), stored.dtype(), matrix_shape_};
  if (transposed_) view = view.transposed();
  return conjugated_ ? view.conjugated() : view;
}

DType operand_type(const io::FileInfo& file, DType type) {
  return type.kind == Kind::mp_integer ? file.dtype : type;
}

Extents leading_axes(const Extents& shape, int count) {
  return std::span(shape.begin(), shape.end() - count);
}

std::optional<Extents> broadcast(const Extents& first, const Extents& second) {
  const bool first_is_longer = first.size() >= second.size();
  Extents result = first_is_longer ? first : second;
  const Extents& shorter = first_is_longer ? second : first;
  for (int axis = 0; axis < shorter.size(); ++axis) {
    Index& extent = result[result.size() - shorter.size() + axis];
    if (extent == 1) extent = shorter[axis];
    if (shorter[axis] != 1 && shorter[axis] != extent) return {};
  }
  return result;
}

}  // namespace diatile::cli
