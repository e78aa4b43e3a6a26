#include "io/exact_file.hpp"

#include <algorithm>

#include "diatile/mp/text.hpp"
#include "io/elements.hpp"
#include "io/number.hpp"

namespace diatile::io {
namespace {

// `width` is that of the numbers, less the sign, if they are to be integers.
DType type_for(std::optional<std::int64_t> width, const Reading& reading) {
  return width && *width < mp::most_bits ? mp::integer(*width + 1) : mp::real(reading.bits);
}

std::optional<std::int64_t> bits_if_whole(const Spellings& spellings) {
  std::int64_t bits = 0;
  for (const Spellings::Entry& entry : spellings.entries()) {
    const auto fraction = fraction_of(spellings.of(entry));
    if (!fraction || !fraction->is_whole()) return {};
    bits = std::max(bits, bits_in(fraction->numerator));
  }
  return bits;
}

FileInfo with_exact_type(FileInfo info, const Spellings& spellings, const Reading& reading) {
  info.dtype = type_for(reading.keeps_integers ? bits_if_whole(spellings) : std::nullopt, reading);
  return info;
}

void* element_at(Array& array, Index offset) {
  return static_cast<std::byte*>(array.view().data()) + offset * array.dtype().size;
}

class ConvertedFile final : public MatrixFile {
 public:
  ConvertedFile(FileInfo info, std::unique_ptr<MatrixFile> stored)
      : MatrixFile(std::move(info)), stored_(std::move(stored)) {}

  [[nodiscard]] Array load() const override { return convert_to_mp(stored_->load(), info().dtype); }
  [[nodiscard]] double load_bytes() const override {
    return stored_->load_bytes() + MatrixFile::load_bytes();
  }

 private:
  std::unique_ptr<MatrixFile> stored_;
};

}  // namespace

void Spellings::add(Index row, Index column, std::string_view text, Index line) {
  const auto spelling = exact_spelling(text);
  if (!spelling) fail_at(file_, line, "{} is complex, but {}", excerpt(text), only_real);
  entries_.push_back({row, column, line, text_.size(), spelling->size()});
  text_ += *spelling;
}

ExactFile::ExactFile(FileInfo info, Spellings spellings, const Reading& reading)
    : MatrixFile(with_exact_type(std::move(info), spellings, reading)),
      spellings_(std::move(spellings)) {}

double ExactFile::diagonal_bytes() const { return array_bytes(info().dtype, {info().shape[0]}); }

Array ExactFile::parse(bool only_diagonal) const {
  const FileInfo& file = info();
  Array array = zeros(file.dtype, only_diagonal ? Extents{file.shape[0]} : file.shape);
  for (const Spellings::Entry& entry : spellings_.entries()) {
    const std::string_view spelling = spellings_.of(entry);
    if (only_diagonal && entry.row != entry.column) {
      if (spells_zero(spelling)) continue;
      fail_at(file.name, entry.line, "the matrix must be diagonal, but {} is {}{}",
              describe_place({entry.row, entry.column}), excerpt(spelling), file.advice);
    }
    const Index offset = entry.column + (only_diagonal ? 0 : entry.row * file.shape[1]);
    try {
      mp::parse(spelling, file.dtype, element_at(array, offset));
    } catch (const ValueError& error) {
      fail_at(file.name, entry.line, "{}", error.what());
    }
  }
  return array;
}

std::unique_ptr<MatrixFile> read_as(std::unique_ptr<MatrixFile> file, const Reading& reading) {
  if (!reading.is_exact()) return file;
  FileInfo info = file->info();
  if (info.dtype.is_complex()) {
    fail("{}: it holds {}, but {}", info.name, to_string(info.dtype), only_real);
  }
  info.dtype = type_for(reading.keeps_integers ? whole_bits(file->load()) : std::nullopt, reading);
  return std::make_unique<ConvertedFile>(std::move(info), std::move(file));
}

Array exact_number(const std::string& name, std::string_view text, const Reading& reading) {
  const auto spelling = exact_spelling(text);
  if (!spelling) fail("{} is {}, but {}", name, excerpt(text), only_real);
  Spellings one(name);
  one.add(0, 0, text, 1);
  Array number(with_exact_type({}, one, reading).dtype, {});
  try {
    mp::parse(*spelling, number.dtype(), number.view().data());
  } catch (const ValueError& error) {
    fail("{}: {}", name, error.what());
  }
  return number;
}

}  // namespace diatile::io
