#include "ops/fourier/costs.hpp"

#include <cmath>

#include "core/backend.hpp"

namespace diatile::detail::fourier {
namespace {

// Fitted on an H100, which has 132 multiprocessors.
Rates gpu_rates(int multiprocessors) {
  const double ps = 1e-12 * 132 / multiprocessors;
  return {.is_gpu = true,
          .step = 3e-6,
          .byte = 0.4 * ps,
          .phasor = 3 * ps,
          .term = {0.45 * ps, 1.08 * ps, 1.32 * ps, 1.7 * ps},
          .further_term = 0.25 * ps,
          .direct_start = 15e-6,
          .slabs_start = 9e-6,
          .direct_output = 10 * ps,
          .multiply_add = {0.045 * ps, 0.135 * ps},
          .product_start = 18e-6,
          .sort_start = 16e-6,
          .long_sort_start = 38e-6,
          .sort_point = 80 * ps,
          .nufft_start = 40e-6,
          .butterfly = {0.4 * ps, 0.95 * ps},
          .gridding_point = 40 * ps,
          .window_cell = 0.4e-6,
          .crowded_point = 0.1e-6,
          .spread_tap = 2.5 * ps,
          .interpolation_tap = {0.6 * ps, 1.1 * ps}};
}

// Fitted on two cores of an AMD EPYC with AVX2. What waits for memory gains less from more threads.
Rates cpu_rates(int threads) {
  const double ns = 1e-9 / threads;
  const double memory_ns = 1e-9 / std::pow(threads, 0.8);
  return {.is_gpu = false,
          .step = 2e-6,
          .byte = 0.08 * memory_ns,
          .phasor = 20 * ns,
          .term = {0.7 * ns, 0.8 * ns, 1.1 * ns, 1.5 * ns},
          .further_term = 0.15 * ns,
          .direct_start = 3e-6,
          .direct_output = 10 * ns,
          .multiply_add = {0.1 * ns, 0.2 * ns},
          .product_start = 5e-6,
          .sort_start = 5e-6,
          .sort_point = 40 * memory_ns,
          .nufft_start = 15e-6,
          .butterfly = {0.2 * ns, 0.35 * ns},
          .gridding_point = 25 * memory_ns,
          .spread_tap = 0.4 * ns,
          .interpolation_tap = {0.25 * ns, 0.35 * ns}};
}

}  // namespace

Rates rates_of(const Backend& backend) {
  return backend.device().is_cuda() ? gpu_rates(backend.processors())
                                    : cpu_rates(backend.processors());
}

}  // namespace diatile::detail::fourier
