// fplll's text: [[1 2] [3 4]], with a vector in each row and entries of any length.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/exact_entries.hpp"
#include "io/input_file.hpp"
#include "io/messages.hpp"

namespace diatile::io {

/// One matrix or more, of any shapes.
struct TextMatrices {
  struct Matrix {
    Index start, rows, columns;  ///< Its entries follow each other from `start`, row by row.
  };

  ExactEntries entries;
  std::vector<Matrix> matrices;
  bool is_list = false;  ///< Brackets enclose the matrices, so that even one is a batch.
  std::string remark{};
};

/// Null unless the text, which is from as_text, holds matrices in brackets. They may be as fplll,
/// Python, NumPy or Sage prints them.
std::optional<TextMatrices> read_if_fplll(const InputFile& text, const Warn& warn, Numbers numbers);

/// With commas is how fplll prints for -of bk, and is both Python and JSON.
enum class Commas : std::uint8_t { without, with };

/// Adds a host matrix of i64 or an mp::integer to the text, laid out as fplll prints it.
void append_fplll(std::string& text, const ConstView& matrix, Commas commas = Commas::without);

}  // namespace diatile::io
