// Each format's reader and writer. Callers use open_matrix and save.
#pragma once

#include "io/input_file.hpp"
#include "io/matrix_file.hpp"
#include "io/output_file.hpp"

namespace diatile::io {

bool is_npy(const InputFile& file);
std::unique_ptr<MatrixFile> open_npy(const InputFile& file, const Warn& warn);
void write_npy(OutputFile& file, const ConstView& dense);
/// All that comes before the data. `descr` is NumPy's name for the type, such as "<f8".
std::string npy_header(std::string_view descr, const Extents& shape, Order order);
std::string npy_header(const ConstView& dense);

bool is_matrix_market(const InputFile& text);
std::unique_ptr<MatrixFile> open_matrix_market(const InputFile& text, const Warn& warn);
void write_matrix_market(OutputFile& file, const ConstView& matrix);

/// Opens .npy or Matrix Market. Any other file becomes text, and the result is null.
std::unique_ptr<MatrixFile> open_if_self_describing(InputFile& file, const Warn& warn);

std::unique_ptr<MatrixFile> open_delimited(const InputFile& text, const Warn& warn);
void write_delimited(OutputFile& file, const ConstView& array, char separator);

}  // namespace diatile::io
