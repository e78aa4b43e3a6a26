// All of lstsq's work on the rows, apart from gram and adb. The rows pass through a buffer of f64
// columns, a chunk at a time. There a complex problem is the real one of twice the size.
//
// Each struct holds a pass's arguments, and `Over<Arguments, Pack>` is the pass. `work()` is about
// how many numbers an item reads.
#pragma once

#include <algorithm>
#include <variant>

#include "core/arithmetic.hpp"
#include "core/passes.hpp"
#include "ops/lstsq/twofold.hpp"

namespace diatile::detail::lstsq {

/// The buffer's rows are a multiple of this: 32 of the widest packs.
inline constexpr Index row_step = 256;

template <class Arguments, class Pack>
struct Over;

/// One of the caller's arrays. Strides count real numbers.
struct Source {
  const void* data = nullptr;
  Index rows = 0, columns = 0;
  Index row_stride = 0, column_stride = 0;
  bool is_f32 = false;
  double imaginary_sign = 0;  ///< 0 if it is real, and -1 if it is conjugated.

  /// Rows past the end repeat the last one. The caller will soon be `ahead` rows further.
  template <class Pack>
  [[nodiscard]] DIATILE_HOST_DEVICE Pack read(Index row, Index column, int part = 0,
                                              [[maybe_unused]] Index ahead = 32) const {
    const auto from = [&](const auto* numbers) {
      numbers += column * column_stride + part;
      if constexpr (lanes<Pack> > 1) {
        // A processor does not foresee this order. Neighbouring columns fetch a row each.
        const Index later = std::min(row + ahead + (column & (lanes<Pack> - 1)), rows - 1);
        __builtin_prefetch(numbers + later * row_stride, 0, 2);
      }
      if (row + lanes<Pack> > rows) {
        return pack_of<Pack>([&](int lane) -> double {
          return numbers[std::min(row + lane, rows - 1) * row_stride];
        });
      }
      numbers += row * row_stride;
      return pack_of<Pack>([&](int lane) -> double { return numbers[lane * row_stride]; });
    };
    return is_f32 ? from(static_cast<const float*>(data)) : from(static_cast<const double*>(data));
  }

  /// Of weights: 1 for a row that counts, and otherwise 0. With no data, every row does.
  template <class Pack>
  [[nodiscard]] DIATILE_HOST_DEVICE Pack mask(Index row) const {
    if (data == nullptr && row + lanes<Pack> <= rows) return repeated<Pack>(1);
    const Pack weights = data == nullptr ? repeated<Pack>(1) : read<Pack>(row, 0);
    return pack_of<Pack>(
        [&](int lane) { return row + lane < rows && lane_of(weights, lane) > 0 ? 1.0 : 0.0; });
  }
};

/// Columns of the buffer.
struct Planes {
  double* high = nullptr;
  double* low = nullptr;  ///< Null if it would be zero.
  Index columns = 0, pitch = 0;

  template <class Pack>
  [[nodiscard]] DIATILE_HOST_DEVICE Twofold<Pack> read(Index row, Index column) const {
    const Index at = column * pitch + row;
    return {load<Pack>(high + at), low == nullptr ? Pack{} : load<Pack>(low + at)};
  }
  template <class Pack>
  DIATILE_HOST_DEVICE void write(Index row, Index column, const Twofold<Pack>& value) const {
    store(value.high, high + column * pitch + row);
    if (low != nullptr) store(value.low, low + column * pitch + row);
  }
};

template <class Pack>
struct Range {
  Pack largest{};        ///< The largest part of any row that counts.
  Pack most_negative{};  ///< As a size.
  Pack counted{};        ///< The rows that count, or NaN if any entry is not finite.

  DIATILE_HOST_DEVICE void merge(const Range& other) {
    largest = larger(largest, other.largest);
    most_negative = larger(most_negative, other.most_negative);
    counted += other.counted;
  }
};

/// The range of each column in each slab of rows.
struct Survey {
  Source source, weights;
  Index slab_rows;
  Range<double>* ranges;
};

template <class Pack>
struct Over<Survey, Pack> : Survey {
  using Sum = Range<Pack>;

  [[nodiscard]] constexpr Index items() const {
    return ceil_div(source.rows, slab_rows) * source.columns;
  }
  [[nodiscard]] constexpr Index work() const { return slab_rows; }
  [[nodiscard]] constexpr Index terms(Index item) const {
    return ceil_div(std::min(slab_rows, source.rows - item / source.columns * slab_rows),
                    lanes<Pack>);
  }

  [[nodiscard]] DIATILE_HOST_DEVICE Sum term(Index item, Index j) const {
    const Index row = item / source.columns * slab_rows + j * lanes<Pack>;
    const Index column = item % source.columns;
    const Pack mask = weights.mask<Pack>(row);
    const Pack re = source.read<Pack>(row, column, 0, slab_rows);
    Sum sum{larger(re, -re) * mask, -re, re * 0 + mask};
    if (source.imaginary_sign == 0) return sum;
    const Pack im = source.read<Pack>(row, column, 1, slab_rows);
    sum.merge({larger(im, -im) * mask, Pack{}, im * 0});
    return sum;
  }

  DIATILE_HOST_DEVICE void finish(Index item, const Sum& sum) const {
    Range<double> all;
    for (int lane = 0; lane < lanes<Pack>; ++lane) {
      all.merge({lane_of(sum.largest, lane), lane_of(sum.most_negative, lane),
                 lane_of(sum.counted, lane)});
    }
    ranges[item] = all;
  }
};

/// Merges the slabs of `partial`, which lie one after another.
template <class Value>
struct Total {
  const Value* partial;
  Index slabs, count;
  Value* totals;
};

template <class Value, class Pack>
struct Over<Total<Value>, Pack> : Total<Value> {
  using Sum = Value;

  [[nodiscard]] constexpr Index items() const { return this->count; }
  [[nodiscard]] constexpr Index work() const { return this->slabs; }
  [[nodiscard]] constexpr Index terms(Index /*item*/) const { return this->slabs; }
  [[nodiscard]] DIATILE_HOST_DEVICE Sum term(Index item, Index slab) const {
    return this->partial[slab * this->count + item];
  }
  DIATILE_HOST_DEVICE void finish(Index item, const Sum& sum) const { this->totals[item] = sum; }
};

/// Fills columns of the buffer with scaled rows of a source, or with zeros where they do not count.
/// The equations for imaginary parts follow all those for real parts.
struct Expand {
  enum class Role : std::uint8_t {
    model,  ///< A complex column becomes two, for the parts of its coefficient.
    response,
    weights,
  };

  Role role;
  Source source;
  Source low;  ///< What rounding took from the source, if it has data.
  Source weights;
  const double* scales;  ///< A power of two for each column of the source.
  bool is_complex;       ///< Of the problem.
  bool has_ones;         ///< Before the other columns.
  int powers;            ///< Of each column.
  Index first_row, rows;
  Planes out;
};

template <class Pack>
struct Over<Expand, Pack> : Expand {
  static constexpr Index group = 32;

  [[nodiscard]] constexpr Index items() const {
    return rows / lanes<Pack> * std::max<Index>(ceil_div(source.columns, group), 1);
  }
  [[nodiscard]] constexpr Index work() const {
    return lanes<Pack> * (std::min(source.columns, Index{group}) * powers + 1);
  }

  DIATILE_HOST_DEVICE void operator()(Index item) const {
    const Index row = item % (rows / lanes<Pack>)*lanes<Pack>;
    const Index first = item / (rows / lanes<Pack>)*group;
    const Index end = std::min(first + group, source.columns);
    const Pack mask = weights.mask<Pack>(first_row + row);
    if (has_ones && first == 0) put(row, 0, {mask}, {});
    if (!is_complex && powers == 1 && low.data == nullptr) {
      // A copy of its own lets the compiler see that the stores change none of this.
      const Over own = *this;
      for (Index column = first; column < end; ++column) {
        const Pack scaled = own.source.template read<Pack>(own.first_row + row, column) *
                            (mask * own.scales[column]);
        own.out.write(row, own.has_ones + column, Twofold<Pack>{scaled});
      }
      return;
    }
    for (Index column = first; column < end; ++column) put_powers(row, column, mask);
  }

 private:
  DIATILE_HOST_DEVICE void put_powers(Index row, Index column, Pack mask) const {
    const auto part = [&](int which, Pack scale) -> Twofold<Pack> {
      return {
          source.read<Pack>(first_row + row, column, which) * scale,
          low.data == nullptr ? Pack{} : low.read<Pack>(first_row + row, column, which) * scale};
    };
    const Pack scale = mask * scales[column];
    const Twofold<Pack> x = part(0, scale);
    const Twofold<Pack> y =
        source.imaginary_sign == 0 ? Twofold<Pack>{} : part(1, scale * source.imaginary_sign);
    Twofold<Pack> re = x;
    Twofold<Pack> im = role == Role::weights ? x : y;
    for (int power = 0; power < powers; ++power) {
      if (power > 0) {
        const Twofold<Pack> next = re * x - im * y;
        im = re * y + im * x;
        re = next;
      }
      put(row, has_ones + column * powers + power, re, im);
    }
  }

  DIATILE_HOST_DEVICE void put(Index row, Index column, const Twofold<Pack>& re,
                               const Twofold<Pack>& im) const {
    const bool is_pair = is_complex && role == Role::model;
    if (is_pair) column *= 2;
    out.write(row, column, re);
    if (is_complex) out.write(rows + row, column, im);
    if (!is_pair) return;
    out.write(row, column + 1, -im);
    out.write(rows + row, column + 1, re);
  }
};

/// out = responses − model·coefficients.
struct Residuals {
  Planes model;
  Planes responses;             ///< With no columns, they are zero.
  const Precise* coefficients;  ///< Those of one response after another.
  Index rows;
  Planes out;
};

template <class Pack>
struct Over<Residuals, Pack> : Residuals {
  [[nodiscard]] constexpr Index items() const { return rows / lanes<Pack> * out.columns; }
  [[nodiscard]] constexpr Index work() const { return lanes<Pack> * (model.columns + 1); }

  DIATILE_HOST_DEVICE void operator()(Index item) const {
    // Every response meets 32 packs of the model while they are in the cache.
    const Index response = item / 32 % out.columns;
    const Index row = (item / 32 / out.columns * 32 + item % 32) * lanes<Pack>;
    const Precise* const own = coefficients + response * model.columns;
    Twofold<Pack> sum;
    if (responses.columns > 0) sum = -responses.read<Pack>(row, response);
    for (Index first = 0; first < model.columns; first += 8) {
      Twofold<Pack> some;
      for (Index j = first; j < std::min(first + 8, model.columns); ++j) {
        some.gather(model.read<Pack>(row, j) *
                    Twofold<Pack>{repeated<Pack>(own[j].high), repeated<Pack>(own[j].low)});
      }
      sum.merge(some);
    }
    out.write(row, response, -sum);
  }
};

/// Adds weighted products of a left and a right column to `sums`, for each slab of rows.
struct Dots {
  enum class Pairs : std::uint8_t {
    all,       ///< For each right column, every left one.
    triangle,  ///< Laid out as `all`, but left columns past the right one stay zero.
    sizes,     ///< As `all`, of the products' absolute values.
    diagonal,
  };

  Pairs which;
  Planes left, right;
  const double* weights;  ///< Or null.
  Index rows, slab_rows;
  Precise* sums;

  [[nodiscard]] constexpr Index pairs() const {
    return which == Pairs::diagonal ? left.columns : left.columns * right.columns;
  }
};

template <class Pack>
struct Over<Dots, Pack> : Dots {
  using Sum = Twofold<Pack>;
  static constexpr int packs_in_term = 4;

  [[nodiscard]] constexpr Index items() const { return ceil_div(rows, slab_rows) * pairs(); }
  [[nodiscard]] constexpr Index work() const { return slab_rows; }
  [[nodiscard]] constexpr Index terms(Index item) const {
    if (which == Pairs::triangle && item % left.columns > right_column(item)) return 0;
    return spacing(item) / lanes<Pack>;
  }

  [[nodiscard]] DIATILE_HOST_DEVICE Sum term(Index item, Index j) const {
    Sum sum;
    for (int pack = 0; pack < packs_in_term; ++pack) {
      const Index row = item / pairs() * slab_rows + pack * spacing(item) + j * lanes<Pack>;
      Sum product =
          left.read<Pack>(row, item % left.columns) * right.read<Pack>(row, right_column(item));
      if (weights != nullptr) product = product * load<Pack>(weights + row);
      if (which == Pairs::sizes) product = {larger(product.high, -product.high)};
      if (pack == 0) {
        sum = product;
      } else {
        sum.gather(product);
      }
    }
    return sum;
  }

  DIATILE_HOST_DEVICE void finish(Index item, const Sum& sum) const {
    sums[item].merge(sum.lanes_merged());
  }

 private:
  [[nodiscard]] constexpr Index right_column(Index item) const {
    return item % pairs() / (which == Pairs::diagonal ? 1 : left.columns);
  }
  [[nodiscard]] constexpr Index spacing(Index item) const {
    return std::min(slab_rows, rows - item / pairs() * slab_rows) / packs_in_term;
  }
};

using Pass = std::variant<Survey, Total<Range<double>>, Expand, Residuals, Dots, Total<Precise>>;

}  // namespace diatile::detail::lstsq
