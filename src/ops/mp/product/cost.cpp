// A GPU's constants were fitted on an H100. A CPU's are estimates.
#include "ops/mp/product/cost.hpp"

#include <algorithm>

#include "ops/mp/gpu/run.hpp"

namespace diatile::detail::big {

int compiled_limbs(const Context& context, const Multiplication& problem) {
  const int n = problem.c.limbs();
  const bool is_uniform = problem.left.limbs() == n && problem.right.limbs() == n;
  return context.device().is_cuda() && is_uniform && (n == 2 || n == 4 || n == 8) ? n : 0;
}

Costs::Costs(const Context& context, const Multiplication& problem)
    : backend_(context.backend()),
      problem_(problem),
      on_gpu_(context.device().is_cuda()),
      is_compiled_(compiled_limbs(context, problem) > 0),
      processors_(context.backend().processors()) {
  const Grid& c = problem.c;
  const auto above =
      static_cast<double>(std::clamp<Index>(c.columns + problem.band.least, 0, c.columns));
  const double left_out = above * std::min(above, static_cast<double>(c.rows)) / 2;
  entries_ = static_cast<double>(c.size()) - static_cast<double>(c.count) * left_out;
}

double Costs::direct(double entries, Index left_bits, Index right_bits) const {
  if (entries == 0) return 0;
  const double n = problem_.c.limbs();
  const auto limbs_of = [&](Index bits) {
    return is_compiled_ ? n : std::min(std::ceil(static_cast<double>(bits) / 64), n + 1);
  };
  const double shorter = limbs_of(std::min(left_bits, right_bits));
  const double longer = limbs_of(std::max(left_bits, right_bits));
  const auto k = static_cast<double>(problem_.left.columns);
  if (on_gpu_) {
    // A sum is serial, so a few entries take as long as a GPU full of them.
    const auto seconds = [&](double microseconds, double at_once) {
      return 1e-5 + 1e-6 * (k + 1) * microseconds * std::max(1.0, entries / processors_ / at_once);
    };
    if (is_compiled_) return seconds(0.25 + 0.2 * n, 320);
    if (takes_warps(backend_, static_cast<Index>(entries), problem_.c.limbs())) {
      return seconds(2 + 0.09 * longer * std::ceil(shorter / 32), 13);
    }
    return seconds(2 + 0.4 * n + 0.02 * longer * shorter, std::clamp(3200 / n, 4.0, 450.0));
  }
  // GMP's faster methods start near 30 limbs.
  const double products = longer * shorter * std::pow(std::max(shorter / 30, 1.0), -0.45);
  const double term = 20 + 1.5 * n + 0.4 * products;
  return 1e-9 * term * (k + 1) * std::max(1.0, entries / processors_);
}

double Costs::residues(Index left_width, Index right_width) const {
  const std::optional moduli = Moduli::for_product(problem_.left.columns, left_width, right_width);
  if (!moduli) return HUGE_VAL;
  const double primes = moduli->count;
  const auto inputs = static_cast<double>(problem_.left.size() + problem_.right.size());
  const double converted = inputs + entries_;
  const double conversions = converted * primes * moduli->digits() / 2;
  const double products = primes * entries_ * static_cast<double>(problem_.left.columns);
  const double matrices = primes * static_cast<double>(problem_.c.count);
  // Tables are kept, but the choice must not depend on earlier calls.
  const double tables = 1e-9 * primes * primes;
  if (on_gpu_) {
    return 5e-5 + tables + 7e-7 * primes + 2e-9 * matrices +
           converted * primes * (1e-11 + 2e-13 * primes) + products / 2.5e13;
  }
  return 1e-5 + tables +
         1e-9 / processors_ *
             (300 * matrices + converted * (60 + 2.5 * primes) +
              (1.3 * conversions + products) / 30);
}

}  // namespace diatile::detail::big
