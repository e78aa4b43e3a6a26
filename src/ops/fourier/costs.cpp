#include "ops/fourier/costs.hpp"

#include <algorithm>
#include <cmath>

#include "core/backend.hpp"
#include "ops/fourier/cpu/loops.hpp"

namespace diatile::detail::fourier {
namespace {

// Fitted on an H100, which has 132 multiprocessors.
Rates gpu_rates(int multiprocessors) {
  const double ps = 1e-12 * 132 / multiprocessors;
  return {.is_gpu = true,
          .step = 3e-6,
          .byte = 0.4 * ps,
          .phasor = 3 * ps,
          .term = {0.53 * ps, 1.08 * ps, 1.32 * ps, 1.7 * ps},
          .further_term = 0.25 * ps,
          .direct_start = 15e-6,
          .slabs_start = 11e-6,
          .direct_output = 10 * ps,
          .multiply_add = {0.045 * ps, 0.135 * ps},
          .product_start = 18e-6,
          .sort_start = 21e-6,
          .long_sort_start = 36e-6,
          .sort_point = 70 * ps,
          .nufft_start = 43e-6,
          .butterfly = {0.4 * ps, 0.95 * ps},
          .gridding_point = 40 * ps,
          .window_cell = 0.4e-6,
          .crowded_point = 0.15e-6,
          .spread_tap = 2.8 * ps,
          .interpolation_tap = {0.5 * ps, 0.65 * ps}};
}

// Fitted on two cores of an AMD EPYC with AVX2. What waits for memory gains less from more threads.
Rates cpu_rates(int threads) {
  const double ns = 1e-9 / threads;
  // Direct sums are all arithmetic, so narrower units slow them most.
  const double direct_ns = ns * std::max(1.0, 4.0 / loops().unit_width);
  const double memory_ns = 1e-9 / std::pow(threads, 0.8);
  return {.is_gpu = false,
          .threads = 1.0 * threads,
          .step = 0.5e-6,
          .byte = 0.06 * memory_ns,
          .phasor = 22 * ns,
          .term = {0.54 * direct_ns, 0.6 * direct_ns, 0.68 * direct_ns, 1.0 * direct_ns},
          .further_term = 0.12 * direct_ns,
          .direct_start = 1e-6,
          .direct_output = 8 * ns,
          .multiply_add = {0.085 * ns, 0.125 * ns},
          .product_start = 2e-6,
          .sort_start = 1e-6,
          .sort_point = 46 * memory_ns,
          .nufft_start = 5e-6,
          .butterfly = {0.24 * ns, 0.3 * ns},
          .gridding_point = 18 * memory_ns,
          .spread_tap = 0.36 * ns,
          .interpolation_tap = {0.24 * ns, 0.27 * ns}};
}

}  // namespace

Rates rates_of(const Backend& backend) {
  return backend.device().is_cuda() ? gpu_rates(backend.processors())
                                    : cpu_rates(backend.processors());
}

}  // namespace diatile::detail::fourier
