// Shares passes, surveys and direct sums among threads.
#include <vector>

#include "core/arithmetic.hpp"
#include "cpu/threads.hpp"
#include "ops/fourier/cpu/kernels.hpp"
#include "ops/fourier/cpu/loops.hpp"

namespace diatile::detail::fourier {
namespace {

// Gives what `look(first, end)` finds in each piece of `count` entries. There is at least one.
template <class Look>
auto look_at_pieces(Context& context, Index count, const Look& look) {
  constexpr Index length = 32 * kib;
  std::vector<decltype(look(0, 0))> found(std::max<Index>(ceil_div(count, length), 1));
  cpu::parallel_for(context.threads(), std::ssize(found), [&](Index piece, int /*worker*/) {
    found[piece] = look(piece * length, std::min(count, (piece + 1) * length));
  });
  return found;
}

}  // namespace

void CpuKernels::survey(Context& context, Cloud& first, Cloud& second) const {
  for (Cloud* cloud : {&first, &second}) {
    for (int k = 0; k < cloud->points.dims; ++k) {
      const Axis axis = cloud->points.axes[k];
      const auto parts = look_at_pieces(context, axis.count, [&](Index begin, Index end) {
        return survey_part(axis, cloud->points.is_grid, begin, end, 1);
      });
      cloud->surveys[k] = parts[0];
      for (const Survey& part : parts) cloud->surveys[k].merge(part);
    }
  }
}

void CpuKernels::find_gain(Context& context, const Fields& fields, Index count, Gain gain) const {
  for (int vector = 0; vector < fields.count; ++vector) {
    gain.exponent[vector] =
        std::ranges::max(look_at_pieces(context, count, [&](Index n, Index end) {
          int largest = Gain::exponent_of({});
          for (; n < end; ++n) {
            largest =
                std::max(largest, Gain::exponent_of(fields.load(vector, fields.first.offset(n))));
          }
          return largest;
        }));
  }
}

void CpuKernels::each(Context& context, Index rows, Index columns, const Pass& pass) const {
  const auto run = loops().run_pass;
  summation::for_ranges(context, rows * columns, [&](summation::Range range) {
    run(pass, columns, range.first, range.first + range.count);
  });
}

void CpuKernels::sum_waves(Context& context, const Waves& waves, Tier tier) const {
  using summation::cpu_block_points, summation::Range;
  const auto add = loops().add_waves;
  const int vectors = waves.in.count == 1 ? 1 : Waves::most_vectors;
  summation::sum_on_cpu(
      context, {waves.to.count, waves.from.count, 2 * vectors},
      [&](Range points, Range terms, double* sums) { add(waves, tier, points, terms, sums); },
      [&](Range points, const double* sums) {
        for (int vector = 0; vector < waves.out.count; ++vector) {
          const double* const re = sums + Index{2} * vector * cpu_block_points;
          for (int i = 0; i < points.count; ++i) {
            waves.store(points.first + i, vector, {re[i], re[cpu_block_points + i]});
          }
        }
      });
}

const Kernels& cpu_kernels() {
  static const CpuKernels kernels;
  return kernels;
}

}  // namespace diatile::detail::fourier
