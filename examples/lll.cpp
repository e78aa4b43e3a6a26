// Finds which of three weights add up to a target: the choice is the shortest vector of a lattice.
#include <array>
#include <cinttypes>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <diatile/diatile.hpp>
#include <exception>

int main() try {
  const auto cpu = diatile::Device::cpu();
  diatile::Context context(cpu);

  const std::array<std::int64_t, 16> rows{
      1, 0, 0, 730'411,     // first weight
      0, 1, 0, 298'057,     // second
      0, 0, 1, 516'883,     // third
      0, 0, 0, -1'247'294,  // target
  };
  const auto basis = diatile::matrix_view(cpu, rows.data(), 4, 4);
  const diatile::Reduction result = diatile::lll(context, basis, {.delta = 0.999});
  const std::int64_t* const first = result.basis.data<std::int64_t>();  // ±(1, 0, 1, 0)
  const bool is_reduced = diatile::check_lll(context, result.basis)[0].is_reduced();

  std::printf("the first vector is (%" PRId64 ", %" PRId64 ", %" PRId64 ", %" PRId64 ")\n",
              first[0], first[1], first[2], first[3]);
  const bool is_found =
      std::abs(first[0]) == 1 && first[1] == 0 && first[2] == first[0] && first[3] == 0;
  return is_reduced && is_found ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
