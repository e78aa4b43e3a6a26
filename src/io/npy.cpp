// NumPy's .npy format, as numpy.lib.format describes it.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <charconv>

#include "core/arithmetic.hpp"
#include "core/layout.hpp"
#include "io/elements.hpp"
#include "io/formats.hpp"
#include "io/lines.hpp"

namespace diatile::io {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::string_view kind_letters = "biufc";  // In the order of Kind.
constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';

struct NpyHeader {
  DType type = f64;
  bool swapped = false;
  Order order = Order::row_major;
  Extents shape;
};

// The header is a Python dict, with its three keys in any order.
class HeaderParser {
 public:
  HeaderParser(std::string_view file, std::string_view text) : file_(file), rest_(text) {}

  NpyHeader parse() {
    bool has_type = false;
    bool has_order = false;
    bool has_shape = false;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = string();
      expect(":");
      if (key == "descr" && !std::exchange(has_type, true)) {
        read_type();
      } else if (key == "fortran_order" && !std::exchange(has_order, true)) {
        read_order();
      } else if (key == "shape" && !std::exchange(has_shape, true)) {
        read_shape();
      } else {
        fail("{}: the .npy header has an unknown or repeated key {}", file_, excerpt(key));
      }
      accept(",");
    }
    if (!has_type || !has_order || !has_shape) {
      fail("{}: the .npy header lacks descr, fortran_order or shape", file_);
    }
    return header_;
  }

 private:
  void read_type() {
    if (accept("[") || accept("(")) {
      fail(
          "{}: this is a structured array, with named fields; save one field, or use "
          "numpy.lib.recfunctions.structured_to_unstructured",
          file_);
    }
    const std::string_view descr = string();
    std::string_view code = descr;
    header_.swapped = code.starts_with(native_order == '<' ? '>' : '<');
    if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
    if (code.starts_with('O')) {
      fail(
          "{}: this is an array of Python objects; convert it with .astype(float), or a sparse "
          "matrix with .toarray(), before saving",
          file_);
    }
    const std::size_t kind = code.empty() ? std::string_view::npos : kind_letters.find(code[0]);
    if (kind == std::string_view::npos) {
      fail("{}: the element type {} is not a number type; convert the array with .astype(float)",
           file_, excerpt(descr));
    }
    header_.type = {static_cast<Kind>(kind), 0};
    const char* const end = code.data() + code.size();
    if (std::from_chars(code.data() + 1, end, header_.type.size).ptr != end ||
        !is_file_type(header_.type)) {
      fail("{}: the element type {} is not supported; convert the array to float64 or complex128",
           file_, excerpt(descr));
    }
  }

  void read_order() {
    if (accept("True")) {
      header_.order = Order::column_major;
    } else {
      expect("False");
    }
  }

  void read_shape() {
    expect("(");
    while (!accept(")")) {
      Index extent = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (error != std::errc{} || extent < 0) refuse("the length of an axis");
      if (header_.shape.size() == max_rank) {
        fail("{}: the array has more than {} axes", file_, max_rank);
      }
      header_.shape.push_back(extent);
      rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
      accept("L");  // Python 2's long integers.
      accept(",");
    }
  }

  std::string_view string() {
    const bool single = accept("'");
    if (!single && !accept("\"")) refuse("a string");
    const std::size_t end = rest_.find(single ? '\'' : '"');
    if (end == std::string_view::npos) refuse("a closing quote");
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  bool accept(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return consume(rest_, token);
  }

  void expect(std::string_view token) {
    if (!accept(token)) refuse(excerpt(token));
  }

  [[noreturn]] void refuse(std::string_view wanted) const {
    fail("{}: the .npy header is damaged: expected {} at {}", file_, wanted, excerpt(rest_));
  }

  std::string_view file_;
  std::string_view rest_;
  NpyHeader header_;
};

template <std::size_t Size>
void reverse_each(char* bytes, std::size_t count) {
  for (std::size_t at = 0; at < count; at += Size) std::reverse(bytes + at, bytes + at + Size);
}

class NpyFile final : public MatrixFile {
 public:
  NpyFile(const InputFile& file, const NpyHeader& header, std::string_view data)
      : MatrixFile({file.name, header.type, header.shape, {}}),
        header_(header),
        data_(data),
        owner_(file.owner),
        is_mapped_(file.is_mapped) {}

  [[nodiscard]] Array load() const override {
    if (is_usable_in_place()) {
      // The mapping is private and writable.
      char* const data = const_cast<char*>(data_.data());
      return {View(Device::cpu(), data, header_.type, header_.shape, header_.order), owner_};
    }
    Array array(header_.type, header_.shape, header_.order);
    constexpr std::size_t step = std::size_t{16} << 20U;
    for (std::size_t at = 0; at < data_.size(); at += step) {
      const std::string_view piece = data_.substr(at, step);
      char* const bytes = static_cast<char*>(array.view().data()) + at;
      std::ranges::copy(piece, bytes);
      if (header_.swapped && part_size() == 2) reverse_each<2>(bytes, piece.size());
      if (header_.swapped && part_size() == 4) reverse_each<4>(bytes, piece.size());
      if (header_.swapped && part_size() == 8) reverse_each<8>(bytes, piece.size());
      // Pages that have been copied need not stay resident beside the copy.
      if (is_mapped_) madvise(owner_.get(), at + piece.size(), MADV_DONTNEED);
    }
    return array;
  }

  [[nodiscard]] double load_bytes() const override {
    const int copies = (is_mapped_ ? 0 : 1) + (is_usable_in_place() ? 0 : 1);
    return copies * MatrixFile::load_bytes();
  }

 private:
  [[nodiscard]] int part_size() const { return header_.type.real_part().size; }

  [[nodiscard]] bool is_usable_in_place() const {
    return !header_.swapped && reinterpret_cast<std::uintptr_t>(data_.data()) % part_size() == 0;
  }

  NpyHeader header_;
  std::string_view data_;
  std::shared_ptr<void> owner_;
  bool is_mapped_;
};

}  // namespace

bool is_npy(const InputFile& file) { return file.bytes.starts_with(magic); }

std::unique_ptr<MatrixFile> open_npy(const InputFile& file, const Warn& warn) {
  std::string_view rest = file.bytes.substr(magic.size());
  const auto take = [&](std::size_t count) {
    if (count > rest.size()) fail("{}: the file is cut short inside its .npy header", file.name);
    return std::exchange(rest, rest.substr(count)).substr(0, count);
  };
  const auto take_unsigned = [&](std::size_t bytes) {
    std::size_t value = 0;
    for (std::size_t i = 0; i < bytes; ++i) {
      value |= std::size_t{static_cast<unsigned char>(take(1)[0])} << (8 * i);
    }
    return value;
  };
  const std::size_t major = take_unsigned(1);
  const std::size_t minor = take_unsigned(1);
  if (major < 1 || major > 3 || minor != 0) {
    fail("{}: this is .npy version {}.{}, but only 1.0 to 3.0 are known", file.name, major, minor);
  }
  const NpyHeader header = HeaderParser(file.name, take(take_unsigned(major == 1 ? 2 : 4))).parse();

  const double promised = array_bytes(header.type, header.shape);
  if (promised > static_cast<double>(rest.size())) {
    fail(
        "{}: the file is cut short: its header promises {} {} values ({:.0f} bytes), but only {} "
        "bytes follow",
        file.name, to_string(header.shape), to_string(header.type), promised, rest.size());
  }
  const std::string_view data = take(static_cast<std::size_t>(promised));
  if (!rest.empty()) {
    warn(fmt::format("{}: {} after the array {} ignored", file.name,
                     rest.starts_with(magic) ? "further arrays" : counted(std::ssize(rest), "byte"),
                     rest.size() == 1 ? "is" : "are"));
  }
  return std::make_unique<NpyFile>(file, header, data);
}

std::string npy_header(std::string_view descr, const Extents& shape, Order order) {
  std::string header = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}{}), }}",
                                   descr, order == Order::row_major ? "False" : "True",
                                   fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  // The data start on a multiple of 64 bytes, after the magic, the version and the length.
  const std::size_t preamble = magic.size() + 4;
  header.resize(detail::round_up(preamble + header.size() + 1, 64U) - preamble, ' ');
  header.back() = '\n';
  return std::string(magic) +
         std::string{1, 0, static_cast<char>(header.size() % 256),
                     static_cast<char>(header.size() / 256)} +
         header;
}

std::string npy_header(const ConstView& dense) {
  const DType type = dense.dtype();
  return npy_header(
      fmt::format("{}{}{}", type.size == 1 ? '|' : native_order,
                  kind_letters[static_cast<std::size_t>(type.kind)], type.size),
      dense.shape(),
      detail::is_dense(dense, Order::row_major) ? Order::row_major : Order::column_major);
}

void write_npy(OutputFile& file, const ConstView& dense) {
  file.write(npy_header(dense));
  file.write({static_cast<const char*>(dense.data()),
              static_cast<std::size_t>(dense.size() * dense.dtype().size)});
}

}  // namespace diatile::io
