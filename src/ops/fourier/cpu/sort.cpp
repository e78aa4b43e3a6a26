// A counting sort by bin.
#include <utility>
#include <vector>

#include "cpu/threads.hpp"
#include "ops/fourier/cpu/kernels.hpp"

namespace diatile::detail::fourier {

void CpuKernels::sort(Context& context, const MakeKeys& made, std::byte* /*work*/,
                      Index /*bytes*/) const {
  const Sorted& sorted = made.sorted;
  const Index bins = sorted.bins();
  const Index parts =
      std::clamp<Index>(sorted.count / std::max<Index>(bins, 16384), 1, context.threads());
  std::vector<std::uint32_t> places(parts * bins);
  const auto for_points = [&](const auto& body) {
    cpu::parallel_for(context.threads(), parts, [&](Index part, int /*worker*/) {
      std::uint32_t* const own = &places[part * bins];
      const Index end = sorted.count * (part + 1) / parts;
      for (Index n = sorted.count * part / parts; n < end; ++n)
        body(n, own[made.keys[n] >> cell_bits]);
    });
  };

  for_points([](Index /*n*/, std::uint32_t& count) { ++count; });
  std::uint32_t before = 0;
  for (Index bin = 0; bin < bins; ++bin) {
    for (Index part = 0; part < parts; ++part) {
      before += std::exchange(places[part * bins + bin], before);
    }
  }
  for_points([&](Index n, std::uint32_t& next) {
    const std::uint32_t place = next++;
    sorted.keys[place] = made.keys[n];
    sorted.order[place] = made.order[n];
  });
}

}  // namespace diatile::detail::fourier
