// Reading arrays. Opening a file tells its shape and type, so that a job can be checked, and
// refused, before its operands are loaded.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "diatile/array.hpp"
#include "io/input_file.hpp"
#include "io/messages.hpp"

namespace diatile::io {

enum class Format : std::uint8_t { npy, matrix_market, csv, tsv, text };

/// The format that a name's extension stands for, in either case.
std::optional<Format> format_of_name(const std::string& path);

struct FileInfo {
  std::string name;  ///< For messages.
  DType dtype = f64;
  Extents shape;         ///< Two axes, except in .npy files.
  std::string remark;    ///< How the file was understood, if that is worth a line in a summary.
  std::string advice{};  ///< To end a message that refuses the shape, if it may be misread.
  std::vector<std::string> names{};  ///< A header's, one for each column; or none.
  bool is_symmetric = false;         ///< By its header, as opposed to Hermitian.
};

/// "a.csv: 3×4; skipped 1 line of text above line 2", for a file with a remark.
std::string describe_reading(const FileInfo& file);

class MatrixFile {
 public:
  explicit MatrixFile(FileInfo info) : info_(std::move(info)) {}
  MatrixFile(const MatrixFile&) = delete;
  MatrixFile& operator=(const MatrixFile&) = delete;
  virtual ~MatrixFile() = default;

  [[nodiscard]] const FileInfo& info() const { return info_; }

  /// The elements, on the host, in the file's own type and without gaps in either order.
  [[nodiscard]] virtual Array load() const = 0;
  /// The memory that load takes. A mapped file needs none.
  [[nodiscard]] virtual double load_bytes() const;

  /// The diagonal of a square matrix, or of each in a batch. Any other nonzero is an error.
  [[nodiscard]] virtual Array load_diagonal() const;
  [[nodiscard]] virtual double diagonal_bytes() const { return load_bytes(); }

 private:
  FileInfo info_;
};

/// The columns to read, in order. With neither names nor places, all of them.
struct Columns {
  std::vector<std::string> names;
  std::vector<std::size_t> places;  ///< From 0.

  [[nodiscard]] bool empty() const { return names.empty() && places.empty(); }
  friend auto operator<=>(const Columns&, const Columns&) = default;
};

/// Tells the format by content. "-" is standard input. Delimited text is parsed at once.
std::unique_ptr<MatrixFile> open_matrix(const std::string& path, const Warn& warn,
                                        const Columns& columns = {});
/// The same, by the file's Reading. Chosen columns need one that is not exact.
std::unique_ptr<MatrixFile> open_matrix(InputFile file, const Warn& warn,
                                        const Columns& columns = {});

}  // namespace diatile::io
