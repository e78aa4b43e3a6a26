#include "ops/mp/product/residues.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "diatile/adb.hpp"
#include "ops/mp/run.hpp"

namespace diatile::detail::big {
namespace {

// A batch of matrices for each prime.
struct Residues {
  double* data;
  Index stride;  // From one prime to the next.
  Index count, rows, columns;

  [[nodiscard]] Index entries() const { return count * rows * columns; }
};

class ResidueProduct {
 public:
  ResidueProduct(Context& context, const Multiplication& problem, const Survey& survey)
      : context_(context),
        device_(context.device()),
        problem_(problem),
        survey_(survey),
        moduli_(Moduli::for_product(problem.left.columns, survey.left.width, survey.right.width)
                    .value_or(Moduli{})),
        tables_(tables_for(context, moduli_)) {
    // Where operands are cut off, digits far below that error are not worth rebuilding.
    const Index noise = std::min(survey.left.width, survey.right.width) - 80;
    if (!survey.is_exact && noise > 0) lowest_digit_ = static_cast<int>(noise / moduli_.digit_bits());
  }

  void run_all() {
    const Grid& c = problem_.c;
    const Index k = problem_.left.columns;
    const auto [members, rows, columns] = slab_shape();
    const bool is_gram = problem_.left == problem_.right && columns == c.columns &&
                         survey_.left.numbers.shifts.data == nullptr;
    const Owned right_memory = memory_for(members * columns * k);
    const Owned left_memory = memory_for(is_gram ? 0 : members * rows * k);
    const Owned sum_memory = memory_for(members * rows * columns);
    const Index most_entries = members * std::max({columns * k, rows * k, rows * columns});
    digit_memory_ =
        Owned(context_, f64, 1, moduli_.digits() + 1, std::min(run_length(), most_entries));

    for (Index member = 0; member < c.count; member += members) {
      const Index count = std::min(members, c.count - member);
      for (Index column = 0; column < c.columns; column += columns) {
        const Slab across{member, count, column, std::min(columns, c.columns - column)};
        const Residues right = convert(survey_.right.part(across), right_memory);
        for (Index row = 0; row < c.rows; row += rows) {
          const Slab down{member, count, row, std::min(rows, c.rows - row)};
          Slab reached = across;
          reached.rows = std::min(across.rows, row + down.rows - problem_.band.least - column);
          if (reached.rows <= 0) continue;
          const Residues left = is_gram ? right : convert(survey_.left.part(down), left_memory);
          const Residues sums{sum_memory.at<double>({}), sum_memory.columns, count, down.rows,
                              reached.rows};
          adb(context_, matrices(left, is_gram ? row : 0, down.rows), std::nullopt,
              matrices(right, 0, reached.rows).transposed(), matrices(sums, 0, down.rows));
          rebuild(sums, down, reached);
        }
      }
    }
  }

 private:
  struct Shape {
    Index members, rows, columns;
  };

  // Slabs of rows follow a triangle's edge, and keep a CPU's residues in its last cache.
  [[nodiscard]] Shape slab_shape() const {
    const Grid& c = problem_.c;
    const Index k = problem_.left.columns;
    const bool is_triangle = c.columns + problem_.band.least > c.rows / 4;
    const Index tallest = device_.is_cuda() ? (is_triangle ? 256 : 512) : (is_triangle ? 48 : 128);
    const Index bytes = Index{8} * moduli_.count;
    Shape shape{1, even_piece(c.rows, std::max(tallest, preferred_bytes() / bytes / (k + c.columns) / 8), 8),
                c.columns};
    if (is_triangle) shape.rows = std::min(shape.rows, even_piece(c.rows, std::max(tallest, c.rows / 8), 8));
    shape.rows = std::min(shape.rows, c.rows);
    const auto needed = [&] { return bytes * (shape.columns * k + shape.rows * (k + shape.columns)); };
    if (needed() > preferred_bytes()) {
      Backend& backend = context_.backend();
      const Index limit = std::max(preferred_bytes(), (backend.memory().free + backend.spare_bytes()) / 2);
      while (needed() > limit && shape.columns + shape.rows > 2) {
        Index& longer = shape.columns > shape.rows ? shape.columns : shape.rows;
        longer = ceil_div(longer, 2);
      }
    }
    shape.members = std::clamp<Index>(preferred_bytes() / needed(), 1, c.count);
    return shape;
  }

  [[nodiscard]] Index preferred_bytes() const {
    return std::min(device_.is_cuda() ? 256 * mib : 16 * mib * context_.threads(),
                    context_.backend().workspace_limit());
  }

  // The entries that are converted at a time, so that their passes meet in the cache.
  [[nodiscard]] Index run_length() const {
    const Index bytes = device_.is_cuda() ? 256 * mib : 768 * kib * context_.threads();
    return std::max<Index>(bytes / (Index{12} * moduli_.count) / 64, 4) * 64;
  }

  // An odd number of cache lines keeps the primes' rows out of each other's sets.
  Owned memory_for(Index entries) {
    return {context_, f64, 1, moduli_.count, entries == 0 ? 0 : (ceil_div(entries, 16) | 1) * 16};
  }

  [[nodiscard]] View matrices(const Residues& residues, Index row, Index rows) const {
    return {device_, residues.data + row * residues.columns, f64,
            Extents{moduli_.count, residues.count, rows, residues.columns},
            Extents{residues.stride, residues.rows * residues.columns, residues.columns, 1}};
  }

  // (primes, length).
  [[nodiscard]] View run_of(const Residues& residues, Index first, Index length) const {
    return {device_, residues.data + first, f64, Extents{moduli_.count, length},
            Extents{residues.stride, 1}};
  }

  // A GPU's threads write side by side, and a CPU's one after another.
  [[nodiscard]] DigitTable digit_table(Index entries, int digits) const {
    auto* const data = digit_memory_.at<double>({});
    const int bits = moduli_.digit_bits();
    if (device_.is_cuda()) return {data, entries, digits, bits, 1, digit_memory_.columns};
    return {data, entries, digits, bits, digits, 1};
  }

  void reduce(const Residues& residues, Index first, Index length, bool inverts) {
    run(context_, Modulo{residues.data + first, length, residues.stride,
                         tables_->primes.at<Prime>({}), moduli_.count, inverts});
  }

  Residues convert(const Side& side, const Grid& memory) {
    const Grid& numbers = side.numbers.grid;
    const Residues residues{memory.at<double>({}), memory.columns, numbers.count, numbers.rows,
                            numbers.columns};
    const int digits = moduli_.digits_for(side.width);
    const View powers = tables_->powers.column_range(0, digits).view(device_).selected(0, 0);
    for (Index first = 0; first < residues.entries(); first += run_length()) {
      const Index length = std::min(run_length(), residues.entries() - first);
      const DigitTable table = digit_table(length, digits);
      run(context_, Digits{side, first, table});
      adb(context_, powers, std::nullopt, table.view(device_), run_of(residues, first, length));
      reduce(residues, first, length, false);
    }
    return residues;
  }

  void rebuild(const Residues& sums, const Slab& down, const Slab& across) {
    const int digits = moduli_.digits() + 1 - lowest_digit_;
    const View others = tables_->others.row_range(lowest_digit_, digits).view(device_).selected(0, 0);
    Coverage coverage = survey_.coverage;
    if (coverage.sums.data != nullptr) {
      coverage.sums = down.of(coverage.sums).column_range(across.row, across.rows);
    }
    for (Index first = 0; first < sums.entries(); first += run_length()) {
      const Index length = std::min(run_length(), sums.entries() - first);
      const DigitTable table = digit_table(length, digits);
      reduce(sums, first, length, true);
      adb(context_, others, std::nullopt, run_of(sums, first, length), table.view(device_));
      run(context_, Rebuild{problem_.block(down, across), survey_.left.part(down),
                            survey_.right.part(across), coverage, first, table,
                            tables_->modulus.at<double>({0, 0, lowest_digit_}),
                            Index{lowest_digit_} * table.digit_bits});
    }
  }

  Context& context_;
  Device device_;
  const Multiplication& problem_;
  const Survey& survey_;
  Moduli moduli_;
  std::shared_ptr<const Tables> tables_;
  int lowest_digit_ = 0;
  Owned digit_memory_;
};

}  // namespace

void multiply_residues(Context& context, const Multiplication& problem, const Survey& survey) {
  ResidueProduct(context, problem, survey).run_all();
}

}  // namespace diatile::detail::big
