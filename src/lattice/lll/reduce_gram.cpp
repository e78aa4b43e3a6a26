// A Gram matrix is reduced by way of a rounded Cholesky factor, with more bits until that is
// enough.
#include <algorithm>
#include <cmath>

#include "lattice/lll/exact.hpp"
#include "lattice/lll/integers.hpp"
#include "lattice/lll/reduce.hpp"
#include "lattice/lll/verdict.hpp"

namespace diatile::detail::lattice {
namespace {

// 4^bits·G + I is definite, and its shortest vectors are G's null vectors.
Array made_definite(const ConstView& gram, Index bits) {
  IntegerRows rows = to_gmp(gram);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (big::Integer& entry : rows[i]) mpz_mul_2exp(entry, entry, 2 * bits);
    mpz_add_ui(rows[i][i], rows[i][i], 1);
  }
  return from_gmp(rows);
}

// Integer rows whose Gram matrix is nearly a multiple of this one, and which are independent.
Array stand_in(const Job& job, const ConstView& gram, const Precise& rough, int attempt) {
  const Index half_bits = Index{4} * gram.dtype().size;
  const Index spare = Index{20} << attempt;
  if (rough.is_independent()) {
    const Index power = spare - std::lround(std::ranges::min(rough.logs));
    const Precise fine(job, gram, true, std::max<Index>(half_bits + power, spare));
    return fine.cholesky_factor(power).integers();
  }
  const Index weight = (half_bits + 20) << attempt;
  const Precise fine(job, made_definite(gram, weight), true, half_bits + weight + spare);
  return fine.cholesky_factor(spare).integers();
}

}  // namespace

Reduced reduce_gram(const Job& job, const ConstView& gram, bool wants_transform) {
  const Index n = gram.extent(0);
  const int attempts = job.forced_method == "lll-exact" ? 0 : 8;
  Array current = narrowed(resized(gram, gram.dtype()));
  Digits transform = Digits::identity(n);
  const auto apply = [&](const Digits& step) {
    const Array half = multiply(job.host, step, Digits::of_integers(current)).integers();
    current = multiply(job.host, step, Digits::of_integers(half.view().transposed())).integers();
    if (wants_transform) transform = multiply(job.host, step, transform);
  };
  // Tighter conditions leave room for the rounding.
  Job inner = job;
  inner.conditions = {job.conditions.aim(), std::max((job.conditions.eta + 0.5) / 2, 0.5 + 0x1p-20),
                      job.conditions.depth};
  for (int attempt = 0;; ++attempt) {
    const Precise precise(job, current, true, check_accuracy);
    const LllVerdict verdict = judge(job, current, true, precise);
    if (verdict.is_reduced()) break;
    // Where few of many short rows are independent, integers alone are the faster.
    const auto rank = n - std::ranges::count(precise.logs, -HUGE_VAL);
    const bool is_easy = rank <= 12 && 2 * rank < n && current.dtype().size <= 128;
    if (attempt == attempts || is_easy || (attempt > 0 && is_near_tie(verdict, job.conditions))) {
      apply(reduce_exactly(job, current, true));
      break;
    }
    const Reduced reduced = reduce_basis(inner, stand_in(job, current, precise, attempt), true);
    if (reduced.transform) apply(Digits::of_integers(*reduced.transform));
  }
  const Index rank = n - leading_zero_rows(current);
  return {std::move(current), wants_transform ? std::optional(transform.integers()) : std::nullopt,
          rank};
}

}  // namespace diatile::detail::lattice
