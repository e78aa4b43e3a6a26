// The sums over all rows. With A the model's columns and W its weights, none includes the ridge.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/arena.hpp"
#include "ops/lstsq/model.hpp"

namespace diatile::detail::lstsq {

/// Vectors of unknowns on the host, one after another.
using Vectors = std::vector<Precise>;

class Sweeps {
 public:
  /// With `has_responses` false, the responses are `width` columns of zeros.
  Sweeps(const Runner& runner, const Model& model, Index width, bool has_responses);

  /// Aᵀ·W·A, and Aᵀ·W·y as a row for each response, in f64 on the device.
  void rounded_products(const View& matrix, const View& right_sides);
  /// The lower triangle of Aᵀ·W·A, in a row-major square.
  Vectors precise_gram();
  /// |A|ᵀ·W·|y|.
  Vectors overlaps();

  struct Misfit {
    Vectors gradients;             ///< Aᵀ·W·r, where r = y − A·β, if there are responses.
    std::vector<Precise> squares;  ///< rᵀ·W·r.
  };
  Misfit misfit(const Vectors& coefficients);

 private:
  // Sums for each slab of a chunk, which every chunk adds to.
  struct Tally {
    Dots dots;
    Total<Precise> total;
  };

  Tally tally_for(Dots::Pairs which, const Planes& left, const Planes& right, Arena& arena) const;
  void clear(const Tally& tally) const;
  void add(Tally tally, Index rows) const;
  Vectors sum_of(const Tally& tally);
  /// Fills the buffer with each chunk in turn, and calls `use` with the rows that it has there.
  void for_each_chunk(const std::function<void(Index)>& use);
  void fill(const Sources& slab, Index first_row, Index rows) const;

  const Runner& runner_;
  const Model& model_;
  Index chunk_rows_;  // Of the source.
  Planes columns_, responses_, weights_, residuals_;
  double* scales_ = nullptr;
  Precise* coefficients_ = nullptr;
  Tally gradients_{}, squares_{};
  std::shared_ptr<void> memory_;
  Index first_row_held_ = -1;
};

}  // namespace diatile::detail::lstsq
