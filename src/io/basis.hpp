// Lattice bases or their Gram matrices, read with no rounding.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/exact_entries.hpp"
#include "io/matrix_file.hpp"

namespace diatile::io {

struct BasisOptions {
  Numbers numbers = Numbers::rational;
  /// Whether bases of one shape are grouped by the length of their entries too, so that one long
  /// entry does not widen them all.
  bool groups_by_width = false;
};

/// The bases of a file, in groups of one shape.
struct Bases {
  struct Place {
    std::size_t group;
    Index member;  ///< In row-major order.
  };

  std::string name;    ///< For messages.
  std::string remark;  ///< How the file was understood, if that is worth a line in a summary.
  std::string advice;  ///< To end a message that refuses a shape.
  /// Of the whole, (…, n, m), unless the bases differ in shape.
  std::optional<Extents> shape;
  /// Each is (…, n, m), of a type that `convert` takes. For text or whole numbers, that is i64 if
  /// they fit it, and otherwise an mp::integer.
  std::vector<Array> groups;
  std::vector<Place> places;  ///< For each basis, in the file's order.
  BigInteger denominator{1};  ///< The file's entries are those of `groups` over this.

  [[nodiscard]] Index count() const { return std::ssize(places); }
  [[nodiscard]] bool is_batch() const { return !shape || shape->size() > 2; }
};

/// From fplll's text or any format of open_matrix. Entries are real and finite.
Bases read_bases(const std::string& path, const Warn& warn, const BasisOptions& options = {});

/// The number of matrices in (…, n, m).
Index matrices_in(const Extents& shape);
/// One of them, counted in row-major order.
ConstView matrix_at(ConstView batch, Index member);

}  // namespace diatile::io
