#include <charconv>

#include "io/elements.hpp"
#include "io/fplll.hpp"

namespace diatile::io {
namespace {

// Each entry is followed by the separator.
void append_short_row(std::string& text, const ConstView& matrix, Index row,
                      std::string_view separator) {
  const auto* entry = static_cast<const std::int64_t*>(matrix.data()) + row * matrix.strides()[0];
  const Index columns = matrix.shape()[1];
  const Index step = matrix.strides()[1];
  constexpr std::size_t longest = 20;
  const std::size_t start = text.size();
  text.resize(start + columns * (longest + separator.size()));
  char* out = text.data() + start;
  for (Index column = 0; column < columns; ++column) {
    out = std::to_chars(out, out + longest, entry[column * step]).ptr;
    for (const char c : separator) *out++ = c;
  }
  text.resize(out - text.data());
}

void append_long_row(std::string& text, const ConstView& matrix, Index row,
                     std::string_view separator, BigInteger& scratch) {
  for (Index column = 0; column < matrix.extent(1); ++column) {
    mp::to_mpz(scratch, matrix.dtype(), element_of(matrix, row, column));
    const std::size_t start = text.size();
    text.resize(start + mpz_sizeinbase(scratch, 10) + 2);
    mpz_get_str(text.data() + start, 10, scratch);
    text.resize(text.find('\0', start));
    text += separator;
  }
}

}  // namespace

void append_fplll(std::string& text, const ConstView& matrix, Commas commas) {
  const DType type = matrix.dtype();
  if (matrix.rank() != 2 || matrix.device().is_cuda() ||
      (type != i64 && type.kind != Kind::mp_integer)) {
    fail<TypeError>("fplll's text holds one host matrix of integers, not {} {} on {}",
                    to_string(matrix.shape()), to_string(type), to_string(matrix.device()));
  }
  const std::string_view separator = commas == Commas::with ? ", " : " ";
  const Index rows = matrix.extent(0);
  BigInteger scratch;
  text += '[';
  for (Index row = 0; row < rows; ++row) {
    text += '[';
    if (type == i64) {
      append_short_row(text, matrix, row, separator);
    } else {
      append_long_row(text, matrix, row, separator, scratch);
    }
    if (commas == Commas::without) {
      text += "]\n";
      continue;
    }
    if (matrix.extent(1) > 0) text.resize(text.size() - separator.size());
    text += row + 1 < rows ? "],\n" : "]";
  }
  text += "]\n";
}

}  // namespace diatile::io
