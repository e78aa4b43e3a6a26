#include "ops/mp/product/residues.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "diatile/adb.hpp"
#include "ops/mp/elementwise.hpp"
#include "ops/mp/gpu/fused.hpp"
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
    if (!survey.is_exact && noise > 0)
      lowest_digit_ = static_cast<int>(noise / moduli_.digit_bits());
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
    Shape shape{
        1,
        even_piece(c.rows, std::max(tallest, preferred_bytes() / bytes / (k + c.columns) / 8), 8),
        c.columns};
    if (is_triangle)
      shape.rows = std::min(shape.rows, even_piece(c.rows, std::max(tallest, c.rows / 8), 8));
    shape.rows = std::min(shape.rows, c.rows);
    const auto needed = [&] {
      return bytes * (shape.columns * k + shape.rows * (k + shape.columns));
    };
    if (needed() > preferred_bytes()) {
      Backend& backend = context_.backend();
      const Index limit =
          std::max(preferred_bytes(), (backend.memory().free + backend.spare_bytes()) / 2);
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

  // An odd stride keeps the primes' rows out of each other's sets of the cache.
  Owned memory_for(Index entries) {
    return {context_, f64, 1, moduli_.count,
            entries == 0 ? 0 : (ceil_div(entries, warp_entries) | 1) * warp_entries};
  }

  [[nodiscard]] View matrices(const Residues& residues, Index row, Index rows) const {
    return {device_, residues.data + row * residues.columns, f64,
            Extents{moduli_.count, residues.count, rows, residues.columns},
            Extents{residues.stride, residues.rows * residues.columns, residues.columns, 1}};
  }

  [[nodiscard]] Modulo modulo_of(const Residues& residues, bool inverts) const {
    return {residues.data,   residues.entries(),
            residues.stride, tables_->primes.at<Prime>({}),
            moduli_.count,   inverts};
  }

  // Calls `body(residues)` for each run of entries, with the two passes set to that run.
  template <class Pass, class Body>
  void for_each_run(Pass& pass, Modulo& modulo, const Body& body) {
    const Modulo all = modulo;
    const Index longest = std::min(run_length(), all.entries);
    const Owned digits(context_, f64, 1, pass.table.digits, longest);
    pass.table.data = digits.at<double>({});
    // A GPU's threads write side by side, and a CPU's one after another.
    pass.table.entry_stride = device_.is_cuda() ? 1 : digits.rows;
    pass.table.digit_stride = device_.is_cuda() ? longest : 1;
    for (pass.first = 0; pass.first < all.entries; pass.first += longest) {
      modulo.data = all.data + pass.first;
      modulo.entries = pass.table.entries = std::min(longest, all.entries - pass.first);
      body(View(device_, modulo.data, f64, Extents{moduli_.count, modulo.entries},
                Extents{modulo.stride, 1}));
    }
  }

  Residues convert(const Side& side, const Grid& memory) {
    const Grid& numbers = side.numbers.grid;
    const Residues residues{memory.at<double>({}), memory.columns, numbers.count, numbers.rows,
                            numbers.columns};
    Digits cut{side, 0, {moduli_.digits_for(side.width), moduli_.digit_bits()}};
    const Grid powers = tables_->powers.block(0, moduli_.count, 0, cut.table.digits);
    Modulo modulo = modulo_of(residues, false);
    if (device_.is_cuda() && convert_in_one_pass(context_, cut, tables_->powers, modulo)) {
      return residues;
    }
    for_each_run(cut, modulo, [&](const View& sums) {
      run(context_, cut);
      adb(context_, powers.view(device_).selected(0, 0), std::nullopt, cut.table.view(device_),
          sums);
      run(context_, modulo);
    });
    return residues;
  }

  // The last warp of the fused kernel reads past the last entry.
  void clear_tails(const Residues& residues) {
    const Index tail = round_up(residues.entries(), warp_entries) - residues.entries();
    const Grid all = dense_grid(residues.data, f64, 1, moduli_.count, residues.stride);
    fill(context_, all.column_range(residues.entries(), tail), 0);
  }

  void rebuild(const Residues& sums, const Slab& down, const Slab& across) {
    const int digits = moduli_.digits() + 1 - lowest_digit_;
    const Grid others = tables_->others.block(lowest_digit_, digits, 0, moduli_.count);
    Rebuild pass{problem_.block(down, across),
                 survey_.left.part(down),
                 survey_.right.part(across),
                 survey_.coverage,
                 0,
                 {digits, moduli_.digit_bits()},
                 tables_->modulus.at<double>({0, 0, lowest_digit_}),
                 Index{lowest_digit_} * moduli_.digit_bits()};
    if (Grid& sizes = pass.coverage.sums; sizes.data != nullptr) {
      sizes = down.of(sizes).column_range(across.row, across.rows);
    }
    Modulo modulo = modulo_of(sums, true);
    if (device_.is_cuda()) clear_tails(sums);
    const Grid padded = tables_->others.row_range(lowest_digit_, digits);
    if (device_.is_cuda() && rebuild_in_one_pass(context_, modulo, padded, pass)) return;
    for_each_run(pass, modulo, [&](const View& residues) {
      run(context_, modulo);
      adb(context_, others.view(device_).selected(0, 0), std::nullopt, residues,
          pass.table.view(device_));
      run(context_, pass);
    });
  }

  Context& context_;
  Device device_;
  const Multiplication& problem_;
  const Survey& survey_;
  Moduli moduli_;
  std::shared_ptr<const Tables> tables_;
  int lowest_digit_ = 0;
};

}  // namespace

void multiply_residues(Context& context, const Multiplication& problem, const Survey& survey) {
  ResidueProduct(context, problem, survey).run_all();
}

}  // namespace diatile::detail::big
