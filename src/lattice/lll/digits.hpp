// An exact integer matrix in a form that f64 products can multiply.
#pragma once

#include <span>
#include <vector>

#include "diatile/array.hpp"
#include "lattice/lll/cpu/kernels.hpp"

namespace diatile::detail::lattice {

/// A column is a stack of planes, lowest first, and a plane has one signed digit for each row. Each
/// column has only the planes that it needs. An entry counts 2^(its row's power + its column's)
/// times, so rows and columns of very different sizes need no more digits. It is plain if all
/// powers are 0.
class Digits {
 public:
  explicit Digits(Index rows = 0)
      : rows_(rows), pitch_(round_up(rows, padding)), row_powers_(rows) {}
  /// Some rows of the n×n identity.
  static Digits unit_rows(Index first, Index count, Index n);
  static Digits identity(Index n) { return unit_rows(0, n, n); }
  /// From a host matrix of i64 or an mp::integer.
  static Digits of_integers(const ConstView& matrix);
  /// Entry (i, j) is that of an n×n matrix of whole numbers, times 2^(shifts[i] − shifts[j]).
  static Digits of_transform(const Padded& matrix, std::span<const Index> shifts);

  /// Without the powers, as i64 or the narrowest mp::integer.
  [[nodiscard]] Array integers() const;

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index columns() const { return std::ssize(powers_); }
  [[nodiscard]] Index pitch() const { return pitch_; }
  [[nodiscard]] Index start(Index column) const { return starts_[column]; }
  [[nodiscard]] Index length(Index column) const { return starts_[column + 1] - starts_[column]; }
  [[nodiscard]] Index longest() const;
  [[nodiscard]] const double* plane(Index index) const { return digits_.data() + index * pitch_; }
  [[nodiscard]] Index power(Index column) const { return powers_[column]; }
  [[nodiscard]] std::span<const Index> powers() const { return powers_; }
  [[nodiscard]] std::span<const Index> row_powers() const { return row_powers_; }
  [[nodiscard]] bool is_plain() const;
  void set_powers(std::span<const Index> of_rows, std::span<const Index> of_columns);
  void raise(Index first_column, Index end_column, Index bits);

  /// A column in f64, with row i divided by 2^bits[i], which are its `row_bits` or more.
  void approximate(Index column, std::span<const Index> bits, double* out) const;
  static constexpr Index no_bits = INT64_MIN / 4;
  /// For each row, within 1 of the bits of its largest entry in those columns, or `no_bits`.
  [[nodiscard]] std::vector<Index> row_bits(Index first_column, Index end_column) const;

  /// Row i of the result is row `picks[i]`. These two are for plain matrices.
  [[nodiscard]] Digits picked(std::span<const Index> picks) const;
  [[nodiscard]] Digits stacked_on(const Digits& lower) const;

  /// The same values with other powers, rounded if those are too coarse.
  [[nodiscard]] Digits rescaled(std::span<const Index> of_rows,
                                std::span<const Index> of_columns) const;
  /// With all the rows' powers 0, and all the columns' `power`.
  [[nodiscard]] Digits levelled(Index power) const;
  /// With each row's power as high as its lowest digits allow.
  [[nodiscard]] Digits compacted() const;
  /// Adds those columns of `from`, rounded to this matrix's rows' powers and to `power`. Columns
  /// that become zero are left out.
  void append_rounded(const Digits& from, Index first_column, Index end_column, Index power);

  /// Zeros for a new column, to be filled with whole numbers below 2^53 before `close_column`.
  double* open_column(Index planes);
  /// Carries, if the digits need it. The top planes must have room for that.
  void close_column(Index power, bool needs_carry);
  void reserve(Index planes) { digits_.reserve(planes * pitch_); }

 private:
  void append_column(const Digits& from, Index column, Index power);

  Index rows_, pitch_;
  std::vector<Index> row_powers_, starts_{0}, powers_;
  std::vector<double> digits_;
};

/// left·right, exactly. It is plain if both are.
Digits multiply(Context& host, const Digits& left, const Digits& right);

}  // namespace diatile::detail::lattice
