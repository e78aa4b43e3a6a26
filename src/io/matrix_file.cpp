#include "io/matrix_file.hpp"

#include <array>

#include "diatile/copy.hpp"
#include "io/columns.hpp"
#include "io/elements.hpp"
#include "io/exact_file.hpp"
#include "io/formats.hpp"
#include "io/lines.hpp"

namespace diatile::io {

std::optional<Format> format_of_name(const std::string& path) {
  static constexpr std::array<std::pair<std::string_view, Format>, 7> extensions{{
      {".npy", Format::npy},
      {".mtx", Format::matrix_market},
      {".mm", Format::matrix_market},
      {".csv", Format::csv},
      {".tsv", Format::tsv},
      {".txt", Format::text},
      {".dat", Format::text},
  }};
  const std::string lower = lowercase(path);
  for (const auto& [extension, format] : extensions) {
    if (lower.ends_with(extension)) return format;
  }
  return {};
}

std::string describe_reading(const FileInfo& file) {
  return fmt::format("{}: {}; {}", file.name, to_string(file.shape), file.remark);
}

double MatrixFile::load_bytes() const { return array_bytes(info_.dtype, info_.shape); }

Array MatrixFile::load_diagonal() const {
  const Array matrix = load();
  if (const auto entry = find_off_diagonal(matrix)) {
    fail("{}: the matrix must be diagonal, but {}{}", info_.name, *entry, info_.advice);
  }
  Context host;
  return copy_to(host, matrix.view().diagonal(), Device::cpu());
}

std::unique_ptr<MatrixFile> open_if_self_describing(InputFile& file, const Warn& warn) {
  if (file.bytes.empty()) fail("{}: the file is empty", file.name);
  if (is_npy(file)) return read_as(open_npy(file, warn), file.reading);

  file = as_text(file);
  if (is_matrix_market(file)) return open_matrix_market(file, warn);
  // Read as a table, a list of rows, columns and values would be a wrong matrix.
  const auto named = format_of_name(file.name);
  if (named == Format::matrix_market) {
    fail_at(file.name, 1,
            "a Matrix Market file starts with a line such as \"%%MatrixMarket matrix coordinate "
            "real general\"");
  }
  if (named == Format::npy) {
    fail("{}: this is text, not a .npy file; if it holds a table, name it .txt", file.name);
  }
  return nullptr;
}

std::unique_ptr<MatrixFile> open_matrix(const std::string& path, const Warn& warn,
                                        const Columns& columns) {
  return open_matrix(open_input(path), warn, columns);
}

std::unique_ptr<MatrixFile> open_matrix(InputFile file, const Warn& warn, const Columns& columns) {
  if (auto matrix = open_if_self_describing(file, warn)) {
    return keep_columns(std::move(matrix), columns);
  }
  if (file.bytes.starts_with("<?xml")) {
    fail("{}: this is XML, not a table; save its numbers as CSV", file.name);
  }
  return columns.empty() ? open_delimited(file, warn) : open_delimited_columns(file, columns, warn);
}

}  // namespace diatile::io
