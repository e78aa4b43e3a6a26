#include "ops/mp/factor/triangular.hpp"

#include <algorithm>
#include <random>

#include "core/arithmetic.hpp"
#include "ops/mp/elementwise.hpp"
#include "ops/mp/factor/logs.hpp"
#include "ops/mp/factor/passes.hpp"
#include "ops/mp/product/multiply.hpp"
#include "ops/mp/run.hpp"

namespace diatile::detail::big {
namespace {

// A GPU has threads for every entry of so many columns, so it updates them after each pivot. That
// makes the chain of dependent products shortest.
Index narrow_width(const Context& context) { return context.device().is_cuda() ? 16 : 1; }

Index first_part(const Context& context, Index width) {
  const Index narrow = narrow_width(context);
  return width <= narrow ? 1 : round_up(width / 2, narrow);
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is about log₂ of the width.
void eliminate_columns(Context& context, const Elimination& problem, Index first, Index width) {
  const Grid& work = problem.work;
  const Index taken = first_part(context, width);
  const Index next = first + taken;
  const Index row = std::max(next, problem.first_row);
  const Index rows = work.rows - row;
  if (width == 1) {
    const Grid& mask = problem.is_skipped;
    run(context, DivideByPivots{.out = problem.lower.block(row, rows, first, 1),
                                .in = work.block(row, rows, first, 1),
                                .diagonal = work.block(first, 1, first, 1),
                                .is_skipped = mask.data ? mask.column_range(first, 1) : mask});
    return;
  }
  eliminate_columns(context, problem, first, taken);
  subtract_product(context, work.block(row, rows, next, width - taken),
                   problem.lower.block(row, rows, first, taken),
                   work.block(next, width - taken, first, taken), {next - row});
  eliminate_columns(context, problem, next, width - taken);
}

}  // namespace

void eliminate(Context& context, const Elimination& problem) {
  if (problem.work.size() > 0) eliminate_columns(context, problem, 0, problem.work.columns);
}

// NOLINTNEXTLINE(misc-no-recursion): likewise.
void substitute(Context& context, const Grid& lower, const Grid& rows) {
  const Index n = rows.columns;
  if (n <= 1 || rows.size() == 0) return;
  const Index taken = first_part(context, n);
  const Index rest = n - taken;
  substitute(context, lower.block(0, taken, 0, taken), rows.column_range(0, taken));
  subtract_product(context, rows.column_range(taken, rest), rows.column_range(0, taken),
                   lower.block(taken, rest, 0, taken));
  substitute(context, lower.block(taken, rest, taken, rest), rows.column_range(taken, rest));
}

void write_probes(Context& context, const Grid& rows, const std::vector<double>& logs) {
  std::vector<Limb> words(2 * rows.size());
  for (Index member = 0; member < rows.count; ++member) {
    std::mt19937_64 random;  // NOLINT(cert-msc*): results must repeat.
    for (Index i = 0; i < rows.rows * rows.columns; ++i) {
      const double log = logs[member * rows.columns + i % rows.columns];
      const Limb bits = random();
      if (!std::isfinite(log)) continue;
      Limb* const number = &words[2 * (member * rows.rows * rows.columns + i)];
      number[0] = bits | limbs::top_bit;
      number[1] = limbs::head_of(Category::regular, bits >= limbs::top_bit, std::lround(log + 0.4));
    }
  }
  const Owned probes(context, floats_of(1), rows);
  upload(context, words.data(), probes);
  assign(context, rows, probes);
}

std::vector<double> column_logs(Context& context, const Grid& rows) {
  const std::vector<Size> sizes = sizes_of(context, rows.transposed());
  std::vector<double> logs(rows.count * rows.columns);
  for (Index j = 0; j < std::ssize(logs); ++j) {
    LogSum squares;
    for (Index i = 0; i < rows.rows; ++i) squares.add(2 * sizes[j * rows.rows + i].log);
    logs[j] = (squares.log() - std::log2(static_cast<double>(rows.rows))) / 2;
  }
  return logs;
}

}  // namespace diatile::detail::big
