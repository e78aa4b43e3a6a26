// fplll's text: [[1 2] [3 4]], with a vector in each row and entries of any length.
#pragma once

#include <memory>

#include "io/exact_file.hpp"
#include "io/input_file.hpp"
#include "io/output_file.hpp"

namespace diatile::io {

/// `text` is from as_text.
bool is_fplll(const InputFile& text);

/// The text's Reading must be exact. It also takes commas between entries and rows, as Python
/// prints them, and rows with no brackets round them all, as Sage does.
std::unique_ptr<ExactFile> open_fplll(const InputFile& text);

/// A host matrix of any integer type, laid out as fplll prints it.
void write_fplll(OutputFile& file, const ConstView& matrix);

}  // namespace diatile::io
