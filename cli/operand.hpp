// The files of a job, as the matrices that they stand for.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "io/matrix_file.hpp"

namespace diatile::cli {

/// An open file. Operands that name the same path share one, so it is read and converted once.
class Source {
 public:
  Source(const std::string& path, Console& console, const io::Columns& columns,
         const io::Reading& reading, std::optional<Index> most_held);

  [[nodiscard]] const io::FileInfo& info() const { return file_->info(); }
  [[nodiscard]] const io::MatrixFile& file() const { return *file_; }

  [[nodiscard]] const io::InputFile& input() const { return input_; }

  /// The whole array, which lives as long as this does.
  ConstView load(DType type);
  /// Writing to this array spoils later loads, but never the file.
  Array load_to_overwrite(DType type);
  [[nodiscard]] double load_bytes(DType type) const;

 private:
  Console& console_;
  io::InputFile input_;  // Only if it is .npy.
  std::unique_ptr<io::MatrixFile> file_;
  std::vector<Array> loaded_;  // One for each type asked for.
};

struct Modifiers {
  bool transpose = false, conjugate = false, adjoint = false;

  /// --transpose-a, --conjugate-a and --adjoint-a, for the letter "A".
  void add_options(std::vector<Option>& options, const std::string& letter);
};

enum class VectorIs : std::uint8_t { row, column };

/// A matrix or a batch of them.
class Operand {
 public:
  Operand(std::string letter, Source& source, const Modifiers& modifiers, VectorIs vector_is);

  [[nodiscard]] Source& source() const { return *source_; }
  [[nodiscard]] const Extents& shape() const { return shape_; }
  [[nodiscard]] Index rows() const { return shape_[shape_.size() - 2]; }
  [[nodiscard]] Index columns() const { return shape_[shape_.size() - 1]; }
  [[nodiscard]] Extents batch() const;
  /// "A (a.npy, 3×4)" or "A (a.npy transposed, 4×3)".
  [[nodiscard]] std::string describe() const;

  /// The operand, given the file's array or a copy of it.
  [[nodiscard]] ConstView viewed(const ConstView& stored) const;

 private:
  std::string letter_;
  Source* source_;
  bool transposed_, conjugated_;
  Extents matrix_shape_;  // The file's, with a vector made a matrix.
  Extents shape_;         // After transposing.
};

/// The type in which a file's numbers enter a product of `type`. Integers need not be as wide as
/// it.
DType operand_type(const io::FileInfo& file, DType type);

/// All but the last `count` axes.
Extents leading_axes(const Extents& shape, int count);

/// NumPy's broadcasting. Null if the shapes do not fit.
std::optional<Extents> broadcast(const Extents& first, const Extents& second);

}  // namespace diatile::cli
