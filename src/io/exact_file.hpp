// Files whose numbers become mp types; see Reading.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "io/fraction.hpp"
#include "io/matrix_file.hpp"
#include "io/reading.hpp"

namespace diatile::io {

/// A matrix as its text spells it. An entry that is not listed is zero.
class Spellings {
 public:
  struct Entry {
    Index row, column, line;
    std::size_t start, size;
  };

  explicit Spellings(std::string file) : file_(std::move(file)) {}

  /// `text` is a number by an exact Reading. Throws if it is complex.
  void add(Index row, Index column, std::string_view text, Index line);

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] std::string_view of(const Entry& entry) const {
    return std::string_view(text_).substr(entry.start, entry.size);
  }

 private:
  std::string file_, text_;
  std::vector<Entry> entries_;
};

class ExactFile final : public MatrixFile {
 public:
  /// It chooses the type in `info`.
  ExactFile(FileInfo info, Spellings spellings, const Reading& reading);

  [[nodiscard]] Array load() const override { return parse(false); }
  [[nodiscard]] Array load_diagonal() const override { return parse(true); }
  [[nodiscard]] double diagonal_bytes() const override;

  [[nodiscard]] const Spellings& spellings() const { return spellings_; }

 private:
  [[nodiscard]] Array parse(bool only_diagonal) const;

  Spellings spellings_;
};

/// A file of built-in numbers, in the type that `reading` asks for. Throws if they are complex.
std::unique_ptr<MatrixFile> read_as(std::unique_ptr<MatrixFile> file, const Reading& reading);

/// One number that `reading` takes, as an array with no axes. `name` is for messages.
Array exact_number(const std::string& name, std::string_view text, const Reading& reading);

}  // namespace diatile::io
