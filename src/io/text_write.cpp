// The writers of delimited text and of Matrix Market, which spell numbers alike.
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <span>

#include "diatile/mp/text.hpp"
#include "io/elements.hpp"
#include "io/formats.hpp"

namespace diatile::io {
namespace {

// Room for a complex number: each part takes at most 24 characters.
class NumberText {
 public:
  [[nodiscard]] std::string_view view() const { return {text_.data(), size_}; }
  void add(char c) { text_[size_++] = c; }

  template <class T, class... Options>
  void add_digits(T value, Options... options) {
    char* const start = text_.data();
    size_ = std::to_chars(start + size_, start + text_.size(), value, options...).ptr - start;
  }

  void add_real(double value, DType type) {
    if (std::isnan(value)) value = std::abs(value);  // Other programs do not read "-nan".
    // An integer that was read from text goes back with every digit, and not as 1e+05.
    if (value == std::trunc(value) && std::abs(value) < (type == f32 ? 0x1p24 : 0x1p64)) {
      add_digits(value, std::chars_format::fixed);
      return;
    }
    if (type != f32) {
      add_digits(value);
      return;
    }
    const std::size_t start = size_;
    const auto single = static_cast<float>(value);
    add_digits(single);
    // Readers, ours too, go through a double, and rounding twice spoils 7.038531e-26.
    double read_back = 0;
    std::from_chars(text_.data() + start, text_.data() + size_, read_back);
    if (static_cast<float>(read_back) != single) {
      size_ = start;
      add_digits(single, std::chars_format::general, 9);
    }
  }

 private:
  std::array<char, 64> text_{};
  std::size_t size_ = 0;
};

enum class ComplexStyle : std::uint8_t { with_j, two_numbers };

void write_element(OutputFile& file, const ConstView& matrix, Index offset, ComplexStyle style,
                   char after) {
  const DType type = matrix.dtype();
  const auto* const element = static_cast<const std::byte*>(matrix.data()) + offset * type.size;
  if (type.is_mp()) {
    file.write(mp::to_string(type, element) + after);
    return;
  }
  const std::complex<double> value = value_at(element, type);
  NumberText text;
  if (type.kind == Kind::real || type.is_complex()) {
    text.add_real(value.real(), type.real_part());
  } else if (type.size < 8) {
    text.add_digits(static_cast<Index>(value.real()));
  } else {
    std::uint64_t bits = 0;
    std::memcpy(&bits, element, sizeof(bits));
    type == i64 ? text.add_digits(static_cast<Index>(bits)) : text.add_digits(bits);
  }
  if (type.is_complex()) {
    const bool has_minus = std::signbit(value.imag()) && !std::isnan(value.imag());
    if (style == ComplexStyle::two_numbers) text.add(' ');
    if (style == ComplexStyle::with_j && !has_minus) text.add('+');
    text.add_real(value.imag(), type.real_part());
    if (style == ComplexStyle::with_j) text.add('j');
  }
  text.add(after);
  file.write(text.view());
}

// NOLINTNEXTLINE(misc-no-recursion): one level for each batch axis.
void write_matrices(OutputFile& file, const ConstView& array, char separator,
                    const std::string& label) {
  if (array.rank() > 2) {
    for (Index i = 0; i < array.extent(0); ++i) {
      write_matrices(file, array.selected(0, i), separator,
                     fmt::format("{}{}", label.empty() ? "# matrix " : label + ", ", i + 1));
    }
    return;
  }
  if (!label.empty()) file.write(label + "\n");
  const Extents& shape = array.shape();
  const Extents& strides = array.strides();
  for (Index row = 0; row < shape[0]; ++row) {
    for (Index column = 0; column < shape[1]; ++column) {
      write_element(file, array, row * strides[0] + column * strides[1], ComplexStyle::with_j,
                    column + 1 == shape[1] ? '\n' : separator);
    }
  }
}

std::string_view matrix_market_field(const ConstView& dense) {
  const DType type = dense.dtype();
  if (type.is_complex()) return "complex";
  if (type.kind == Kind::real || type.kind == Kind::mp_real) return "real";
  if (type != u64) return "integer";
  // Few programs know SciPy's field, so it is only for values that need it.
  const std::span values(static_cast<const std::uint64_t*>(dense.data()), dense.size());
  const bool past_i64 = std::ranges::any_of(values, [](auto value) { return value >> 63U != 0; });
  return past_i64 ? "unsigned-integer" : "integer";
}

}  // namespace

void write_delimited(OutputFile& file, const ConstView& array, char separator) {
  if (array.size() > 0) write_matrices(file, array, separator, "");
}

void write_matrix_market(OutputFile& file, const ConstView& matrix) {
  const Extents& shape = matrix.shape();
  const Extents& strides = matrix.strides();
  file.write(fmt::format("%%MatrixMarket matrix array {} general\n{} {}\n",
                         matrix_market_field(matrix), shape[0], shape[1]));
  if (matrix.size() == 0) return;
  for (Index column = 0; column < shape[1]; ++column) {
    for (Index row = 0; row < shape[0]; ++row) {
      write_element(file, matrix, row * strides[0] + column * strides[1], ComplexStyle::two_numbers,
                    '\n');
    }
  }
}

}  // namespace diatile::io
