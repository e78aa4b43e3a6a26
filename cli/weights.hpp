#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cli/operand.hpp"

namespace diatile::cli {

/// The file D, as a vector of k weights or a batch of such vectors.
///
/// Its last two axes may be a row, a column or a diagonal matrix. Or, if it has fewer axes than the
/// batched matrices, its last axis may be a vector. The other axes broadcast. A file that fits both
/// readings, with different results, is refused.
class Weights {
 public:
  /// `reason` says where k comes from, as in "A (a.npy, 3×4) has 4 columns".
  Weights(Source& source, Index k, const Extents& matrix_batch, const std::string& reason);

  [[nodiscard]] const io::FileInfo& info() const { return source_->info(); }
  [[nodiscard]] Extents batch() const { return leading_axes(shape_, 1); }
  /// "D (d.npy, 4)".
  [[nodiscard]] std::string describe() const;
  [[nodiscard]] double load_bytes(DType product_type) const;
  /// What load_as_stored reads of a .npy file at once, or copies.
  [[nodiscard]] double bytes_read_whole(bool hermitian) const;

  /// In the product's type, or its real counterpart if the file is real or the product Hermitian.
  ConstView load(DType product_type, bool hermitian, const io::Warn& warn);
  /// In the file's own type, for work in slabs.
  ConstView load_as_stored(bool hermitian, const io::Warn& warn);
  /// The vectors, given what load returned or a copy of it.
  [[nodiscard]] ConstView viewed(const ConstView& stored) const;

 private:
  enum class Form : std::uint8_t { vectors, row, column, diagonal };

  [[nodiscard]] Array load_in_own_type() const;

  Source* source_;
  Form form_ = Form::vectors;
  Extents shape_;                    // Of the vectors.
  std::string refusal_if_diagonal_;  // Set if only the entries can tell the two readings apart.
  std::optional<Array> loaded_;
};

}  // namespace diatile::cli
