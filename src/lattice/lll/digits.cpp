#include "lattice/lll/digits.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "lattice/lll/integers.hpp"

namespace diatile::detail::lattice {
namespace {

constexpr double digit_base = 1 << digit_bits;

// Digits of a two's complement number. The last takes the sign.
void unpack(const std::int64_t* limbs, int count, double* digit, Index planes, Index pitch) {
  const auto limb = [&](Index i) { return i < count ? limbs[i] : limbs[count - 1] >> 63; };
  for (Index d = 0; d < planes; ++d, digit += pitch) {
    const Index at = d * digit_bits / 64;
    const __int128_t window = __int128_t{limb(at + 1)} << 64 | static_cast<std::uint64_t>(limb(at));
    const auto bits = static_cast<std::int64_t>(window >> (d * digit_bits % 64));
    *digit = static_cast<double>(d + 1 < planes ? bits & ((1 << digit_bits) - 1) : bits);
  }
}

void pack(const double* digit, Index planes, Index pitch, std::int64_t* limbs, int count) {
  __int128_t pending = 0;
  for (Index i = 0, d = 0, shift = 0; i < count; ++i, shift -= 64, pending >>= 64) {
    for (; d < planes && shift < 64; ++d, shift += digit_bits) {
      pending += __int128_t{static_cast<std::int64_t>(digit[d * pitch])} << shift;
    }
    limbs[i] = static_cast<std::int64_t>(pending);
  }
}

}  // namespace

double* Digits::open_column(Index planes) {
  digits_.resize((starts_.back() + planes) * pitch_);
  return digits_.data() + starts_.back() * pitch_;
}

void Digits::close_column(Index power, bool needs_carry) {
  const Index first = starts_.back();
  Index end = pitch_ == 0 ? first : std::ssize(digits_) / pitch_;
  if (needs_carry && end > first)
    kernels().carry(digits_.data() + first * pitch_, end - first, pitch_);
  while (end > first && kernels().largest(plane(end - 1), pitch_) == 0) --end;
  digits_.resize(end * pitch_);
  starts_.push_back(end);
  powers_.push_back(power);
}

Digits Digits::unit_rows(Index first, Index count, Index n) {
  Digits result(count);
  for (Index j = 0; j < n; ++j) {
    if (j >= first && j < first + count) result.open_column(1)[j - first] = 1;
    result.close_column(0, false);
  }
  return result;
}

Digits Digits::of_integers(const ConstView& matrix) {
  const IntegerMatrix source(matrix);
  Digits result(source.rows);
  std::vector<Index> bits(source.columns);
  for (Index i = 0; i < source.rows; ++i) {
    for (Index j = 0; j < source.columns; ++j) {
      bits[j] = std::max(bits[j], signed_bits(source.at(i, j), source.limbs));
    }
  }
  result.reserve(std::reduce(bits.begin(), bits.end()) / digit_bits + source.columns + 2);
  for (Index j = 0; j < source.columns; ++j) {
    const Index planes = bits[j] / digit_bits + 1;
    double* const column = result.open_column(planes);
    for (Index i = 0; i < source.rows; ++i) {
      unpack(source.at(i, j), source.limbs, column + i, planes, result.pitch_);
    }
    result.close_column(0, true);
  }
  return result;
}

Digits Digits::of_transform(const Padded& matrix, std::span<const Index> shifts) {
  const Index n = std::ssize(shifts);
  Digits result(n);
  const double most = kernels().largest(matrix[0], n * matrix.pitch());
  const Index own_planes = (std::ilogb(std::max(most, 1.0)) + 2) / digit_bits + 1;
  result.reserve((n + 1) * own_planes);
  for (Index j = 0; j < n; ++j) {
    double* const column = result.open_column(own_planes);
    for (Index i = 0; i < n; ++i) column[i] = matrix[i][j];
    result.close_column(shifts[0] - shifts[j], true);
    result.row_powers_[j] = shifts[j] - shifts[0];
  }
  return result;
}

Array Digits::integers() const {
  const Index bits = longest() * digit_bits;
  Array result(integer_type(bits + 1), {rows_, columns()});
  const IntegerMatrix target(result.view());
  for (Index first = 0; first < rows_; first += padding) {
    for (Index j = 0; j < columns(); ++j) {
      for (Index i = first; i < std::min(first + padding, rows_); ++i) {
        pack(plane(starts_[j]) + i, length(j), pitch_, target.at(i, j), target.limbs);
      }
    }
  }
  return narrowed(std::move(result));
}

Index Digits::longest() const {
  Index most = 0;
  for (Index j = 0; j < columns(); ++j) most = std::max(most, length(j));
  return most;
}

void Digits::raise(Index first_column, Index end_column, Index bits) {
  for (Index j = first_column; j < end_column; ++j) powers_[j] += bits;
}

void Digits::approximate(Index column, std::span<const Index> bits, double* out) const {
  // Digits this far below a row's largest entry are lost in rounding.
  constexpr Index depth = 80;
  std::fill_n(out, rows_, 0.0);
  Index least = INT64_MAX;
  for (Index i = 0; i < rows_; ++i) least = std::min(least, bits[i] - row_powers_[i]);
  const Index first = std::max<Index>((least - depth - powers_[column]) / digit_bits, 0);
  for (Index d = first; d < length(column); ++d) {
    kernels().add_scaled(out, plane(starts_[column] + d), d * digit_bits + powers_[column],
                         row_powers_.data(), bits.data(), rows_);
  }
}

std::vector<Index> Digits::row_bits(Index first_column, Index end_column) const {
  std::vector<Index> bits(rows_, no_bits);
  Index least = no_bits;
  for (Index j = first_column; j < end_column; ++j) {
    for (Index d = length(j) - 1; d >= 0; --d) {
      const Index place = d * digit_bits + powers_[j];
      const double* const digits = plane(starts_[j] + d);
      if (place + digit_bits <= least) break;
      least = kernels().raise_bits(bits.data(), digits, place, rows_);
    }
  }
  for (Index i = 0; i < rows_; ++i) bits[i] += bits[i] == no_bits ? 0 : row_powers_[i];
  return bits;
}

Digits Digits::picked(std::span<const Index> picks) const {
  Digits result(std::ssize(picks));
  for (Index j = 0; j < columns(); ++j) {
    double* to = result.open_column(length(j));
    for (Index d = starts_[j]; d < starts_[j + 1]; ++d, to += result.pitch_) {
      std::ranges::transform(picks, to, [&](Index i) { return plane(d)[i]; });
    }
    result.close_column(powers_[j], false);
  }
  return result;
}

Digits Digits::stacked_on(const Digits& lower) const {
  Digits result(rows_ + lower.rows_);
  for (Index j = 0; j < columns(); ++j) {
    double* const to = result.open_column(std::max(length(j), lower.length(j)));
    for (const auto& [part, row] : {std::pair{this, Index{0}}, std::pair{&lower, rows_}}) {
      for (Index d = 0; d < part->length(j); ++d) {
        std::copy_n(part->plane(part->starts_[j] + d), part->rows_, to + d * result.pitch_ + row);
      }
    }
    result.close_column(powers_[j], false);
  }
  return result;
}

bool Digits::is_plain() const {
  const auto is_zero = [](Index power) { return power == 0; };
  return std::ranges::all_of(row_powers_, is_zero) && std::ranges::all_of(powers_, is_zero);
}

void Digits::set_powers(std::span<const Index> of_rows, std::span<const Index> of_columns) {
  row_powers_.assign(of_rows.begin(), of_rows.end());
  powers_.assign(of_columns.begin(), of_columns.end());
}

void Digits::append_column(const Digits& from, Index column, Index power) {
  const auto shift_of = [&](Index i) {
    return from.row_powers_[i] + from.powers_[column] - row_powers_[i] - power;
  };
  Index bits = 0;
  for (Index i = 0; i < rows_; ++i) {
    for (Index end = from.length(column); end > 0 && end * digit_bits + shift_of(i) > bits; --end) {
      if (from.plane(from.starts_[column] + end - 1)[i] != 0) bits = end * digit_bits + shift_of(i);
    }
  }
  const Index planes = bits > 0 ? bits / digit_bits + 1 : 0;
  double* const to = open_column(planes);
  for (Index i = 0; i < rows_ && planes > 0; ++i) {
    const Index within = (shift_of(i) % digit_bits + digit_bits) % digit_bits;
    const Index offset = (shift_of(i) - within) / digit_bits;
    const auto factor = static_cast<double>(1 << within);
    const double* const digits = from.plane(from.starts_[column]) + i;
    const Index end = std::min(from.length(column), planes - offset);
    for (Index d = std::max<Index>(-offset, 0); d < end; ++d) {
      to[(d + offset) * pitch_ + i] = digits[d * pitch_] * factor;
    }
    // The digit just below the point reaches above it.
    if (offset < 0 && -offset <= end) {
      to[i] += std::nearbyint(digits[(-offset - 1) * pitch_] * factor / digit_base);
    }
  }
  close_column(power, true);
}

Digits Digits::rescaled(std::span<const Index> of_rows, std::span<const Index> of_columns) const {
  Digits result(rows_);
  result.set_powers(of_rows, {});
  result.reserve(starts_.back() + columns());
  for (Index j = 0; j < columns(); ++j) result.append_column(*this, j, of_columns[j]);
  return result;
}

Digits Digits::levelled(Index power) const {
  return rescaled(std::vector<Index>(rows_), std::vector<Index>(columns(), power));
}

Digits Digits::compacted() const {
  std::vector<Index> lowest(rows_, longest());
  for (Index j = 0; j < columns(); ++j) {
    for (Index i = 0; i < rows_; ++i) {
      for (Index d = 0; d < std::min(lowest[i], length(j)); ++d) {
        if (plane(starts_[j] + d)[i] != 0) lowest[i] = d;
      }
    }
  }
  for (Index i = 0; i < rows_; ++i) lowest[i] = row_powers_[i] + lowest[i] * digit_bits;
  return rescaled(lowest, powers_);
}

void Digits::append_rounded(const Digits& from, Index first_column, Index end_column, Index power) {
  for (Index j = first_column; j < end_column; ++j) {
    append_column(from, j, power);
    if (length(columns() - 1) > 0) continue;
    starts_.pop_back();
    powers_.pop_back();
  }
}

}  // namespace diatile::detail::lattice
