#include "ops/mp/product/multiply.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "ops/mp/elementwise.hpp"
#include "ops/mp/product/direct.hpp"
#include "ops/mp/product/residues.hpp"
#include "ops/mp/run.hpp"

namespace diatile::detail::big {
namespace {

void multiply_directly(Context& context, const Multiplication& problem, const Coverage& done) {
  switch (compiled_limbs(context, problem)) {
    case 2:
      return run_on_gpu(context, Direct<2>{problem, done});
    case 4:
      return run_on_gpu(context, Direct<4>{problem, done});
    case 8:
      return run_on_gpu(context, Direct<8>{problem, done});
    default:
      return run(context, Direct<0>{problem, done});
  }
}

void multiply_few_terms(Context& context, const Multiplication& problem) {
  Backend& backend = context.backend();
  std::optional<Survey> plan;
  const std::string_view forced = backend.forced_method;
  if (problem.left.columns > 0 && forced != "mp-direct" && forced != "mp-threads" &&
      forced != "mp-warps") {
    plan = survey(context, problem, forced == "mp-residues" || forced == "mp-passes");
  }
  if (plan) multiply_residues(context, problem, *plan);
  if (!plan || plan->misses > 0)
    multiply_directly(context, problem, plan ? plan->coverage : Coverage{});
  backend.last_method = plan ? "mp-residues" : "mp-direct";
}

// So that the counts of a survey cannot overflow.
void multiply_in_blocks(Context& context, const Multiplication& problem) {
  constexpr Index most_entries = Index{1} << 30U;
  const Grid& c = problem.c;
  const Index columns = std::min(c.columns, most_entries);
  const Index rows = std::min(c.rows, most_entries / columns);
  const Index members = std::min(c.count, most_entries / (rows * columns));
  for (Index member = 0; member < c.count; member += members) {
    const Index count = std::min(members, c.count - member);
    for (Index row = 0; row < c.rows; row += rows) {
      for (Index column = 0; column < c.columns; column += columns) {
        multiply_few_terms(
            context, problem.block({member, count, row, std::min(rows, c.rows - row)},
                                   {member, count, column, std::min(columns, c.columns - column)}));
      }
    }
  }
}

}  // namespace

void multiply(Context& context, const Multiplication& problem) {
  if (problem.c.size() == 0) return;
  const Index k = problem.left.columns;
  if (k <= most_terms) return multiply_in_blocks(context, problem);

  // One more limb absorbs the rounding of each piece.
  const Owned sum(context, floats_of(problem.c.limbs() + 1), problem.c);
  if (problem.accumulates) assign(context, sum, problem.c, problem.band);
  const Index terms = even_piece(k, most_terms, 1);
  for (Index first = 0; first < k; first += terms) {
    const Index length = std::min(terms, k - first);
    multiply_in_blocks(context, {sum.grid(), problem.left.column_range(first, length),
                                 problem.right.column_range(first, length), problem.negates,
                                 problem.accumulates || first > 0, problem.band});
  }
  assign(context, problem.c, sum, problem.band);
}

Owned weighted(Context& context, const Grid& left, const Grid& d, int most_limbs) {
  Owned product(context, floats_of(std::min(left.limbs() + d.limbs(), most_limbs)), left);
  combine(context, product, left, Operator::multiply, d);
  return product;
}

}  // namespace diatile::detail::big
