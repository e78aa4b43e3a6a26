// What gso is given, held exactly: a batch of bases or of Gram matrices.
#pragma once

#include <vector>

#include "diatile/view.hpp"
#include "lattice/rank.hpp"
#include "ops/mp/grid.hpp"

namespace diatile::detail::lattice {

class Input {
 public:
  /// Checks it, and makes a copy.
  Input(Context& context, const ConstView& given, bool is_gram);

  /// The rows before it are those of `other`, in every member.
  [[nodiscard]] Index first_change(Context& context, const Input& other) const;
  /// Computes the lower triangles of the Gram matrices. Rows before `first` come from `other`.
  void form_gram(Context& context, const Input* other, Index first);

  [[nodiscard]] const Extents& shape() const { return shape_; }
  [[nodiscard]] const big::Grid& rows() const { return rows_; }
  [[nodiscard]] const big::Grid& gram() const { return gram_; }
  /// One member's rows, each scaled by a power of two.
  [[nodiscard]] IntegerRows integer_rows(Context& context, Index member) const;

 private:
  void check_entries(Context& context);
  void check_symmetry(Context& context) const;

  Extents shape_;
  bool is_gram_;
  big::Owned rows_, gram_;
  Index widest_row_ = 0;  // From its highest bit to its lowest.
};

}  // namespace diatile::detail::lattice
