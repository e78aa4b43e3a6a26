// Cutting a product into panels whose copies fit the workspace, and handing panels to cuBLAS.
#pragma once

#include <algorithm>
#include <optional>

#include "core/arithmetic.hpp"
#include "cuda/cublas.hpp"
#include "ops/product/problem.hpp"

namespace diatile::detail::gpu {

/// The largest panel. In a triangle it is square, so that panels meet the diagonal only at their
/// corners.
struct Panels {
  Index members = 1;
  Index rows = 0;
  Index columns = 0;
  Index terms = 0;

  [[nodiscard]] Product first_of(const Product& p) const {
    return p.members(0, std::min(members, p.batch))
        .block(0, std::min(rows, p.m), 0, std::min(columns, p.n))
        .terms(0, std::min(terms, p.k));
  }

  /// A Gram matrix must fit one block, or else be passed as `lower`.
  template <class Body>
  void for_each(const Product& p, Body body) const {
    for (Index member = 0; member < p.batch; member += members) {
      const Product group = p.members(member, std::min(members, p.batch - member));
      for (Index row = 0; row < p.m; row += rows) {
        const Index end = p.part == Part::full ? p.n : std::min(p.n, row + 1);
        for (Index column = 0; column < end; column += columns) {
          const Product block =
              group.block(row, std::min(rows, p.m - row), column, std::min(columns, p.n - column));
          for (Index term = 0; term < p.k; term += terms) {
            body(block.terms(term, std::min(terms, p.k - term)));
          }
        }
      }
    }
  }
};

/// How to cut a product that is too large. A triangle must allow both its sides to be cut.
struct Cuts {
  bool rows = true;
  bool columns = true;
  /// k is cut first, down to this. With fewer terms, the extra passes over c begin to show.
  Index ample_terms = 2048;
};

/// Large, even panels for which `bytes(panel)` is within the budget.
template <class Bytes>
std::optional<Panels> fit_panels(const Product& p, Index budget, Bytes bytes, Cuts cuts = {}) {
  constexpr Index side_step = 256;
  constexpr Index term_step = 64;

  const Index longest = std::max(cuts.rows ? p.m : 1, cuts.columns ? p.n : 1);
  Index side = round_up(longest, side_step);
  Index members = 1;
  Index terms = std::min(p.k, cuts.ample_terms);
  const auto panels = [&] {
    return Panels{members, cuts.rows ? side : p.m, cuts.columns ? side : p.n, terms};
  };
  const auto fits = [&] { return bytes(panels().first_of(p)) <= budget; };
  const auto grow = [&](Index& size, Index total, Index step) {
    Index low = 0;
    for (Index high = ceil_div(total, step); low < high;) {
      const Index middle = (low + high + 1) / 2;
      size = middle * step;
      fits() ? low = middle : high = middle - 1;
    }
    size = even_piece(total, low * step, step);
  };

  if (!fits()) grow(side, longest, side_step);
  grow(terms, p.k, term_step);
  if (!fits()) return std::nullopt;
  grow(members, p.batch, 1);
  return panels();
}

/// to = from·diag(d), conjugated as `from` says, in lines that start `leading` elements apart.
struct ScaledPanel {
  DType type;
  Index members, outers, terms;
  Factor from;
  Weights d;
  bool along_k;
  Index leading;
  std::byte* to = nullptr;

  ScaledPanel(const Product& p, const Factor& from, Index outers, const Weights& d);

  [[nodiscard]] constexpr Index lines() const { return along_k ? outers : terms; }
  [[nodiscard]] constexpr Index line_length() const { return along_k ? terms : outers; }
  [[nodiscard]] Index bytes() const {
    return round_up(members * lines() * leading * type.size, 256);
  }
  [[nodiscard]] Factor result() const;
};

/// A product as one call of cuBLAS, after copies of the operands that need one.
struct BlasPanel {
  Product product;  ///< Transposed if need be, to make c column-major.
  bool transposed;
  std::optional<ScaledPanel> a, b;

  /// Empty if cuBLAS cannot write c.
  static std::optional<BlasPanel> of(const Product& product);
  /// A part of `product`, which copies the same operands.
  [[nodiscard]] BlasPanel part(const Product& panel) const;

  [[nodiscard]] Index bytes() const { return (a ? a->bytes() : 0) + (b ? b->bytes() : 0); }
  /// Whether it is a Gram matrix in a form that SYRKX or HERKX takes.
  [[nodiscard]] bool is_rank_k() const;
  /// Gives the copies their places.
  void place(std::byte* workspace);
  [[nodiscard]] cuda::Gemm gemm() const;
};

}  // namespace diatile::detail::gpu
