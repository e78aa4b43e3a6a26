#include "io/basis.hpp"

#include "io/elements.hpp"
#include "io/formats.hpp"
#include "io/fplll.hpp"

namespace diatile::io {
namespace {

Basis basis_from_npy(const InputFile& input, const Warn& warn) {
  const auto file = open_npy(input, warn);
  const FileInfo& info = file->info();
  if (info.shape.size() < 2 || info.dtype.is_complex()) {
    fail("{}: it is {} {}, but a basis is a real matrix with a vector in each row", info.name,
         to_string(info.shape), to_string(info.dtype));
  }
  Array values = file->load();
  if (const auto entry = find_non_finite(values)) {
    fail("{}: a basis must be finite, but {}", info.name, *entry);
  }
  if (needs_widening(info.dtype)) values = convert(values, f32, info.name, warn);
  return {info, {std::move(values)}};
}

}  // namespace

Basis read_basis(const std::string& path, const Warn& warn) {
  InputFile input = open_input(path);
  if (is_npy(input)) return basis_from_npy(input, warn);
  input.reading = {.bits = 128};  // Any will do, since scaled entries are not rounded.
  const InputFile text = as_text(input);
  const std::unique_ptr<MatrixFile> file =
      is_fplll(text) ? open_fplll(text) : open_matrix(std::move(input), warn);
  return {file->info(), dynamic_cast<const ExactFile&>(*file).load_scaled()};
}

}  // namespace diatile::io
