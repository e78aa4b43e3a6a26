// Moving data on the CPU: pixels to colour planes, a transposition in place, and the multipliers of
// an elimination.
#include <cstdint>
#include <cstdio>
#include <diatile/diatile.hpp>
#include <vector>

int main() {
  const auto cpu = diatile::Device::cpu();
  diatile::Context context(cpu);

  // Height × width × colour becomes colour × height × width.
  constexpr auto u8 = diatile::dtype_of<std::uint8_t>;
  const std::vector<std::uint8_t> pixels{10, 20, 30, 11, 21, 31, 12, 22, 32, 13, 23, 33};
  diatile::Array planes(u8, {3, 2, 2});
  diatile::permute(context, diatile::ConstView(cpu, pixels.data(), u8, {2, 2, 3}), {2, 0, 1},
                   planes);
  const std::uint8_t* green = planes.data<std::uint8_t>() + 4;
  std::printf("green: %d %d %d %d\n", green[0], green[1], green[2], green[3]);

  // The result is in the same memory, and the returned view has its shape.
  std::vector<double> values{2, 6, 1, 12, 4, 10};
  const diatile::View a =
      diatile::transpose_in_place(context, diatile::matrix_view(cpu, values.data(), 2, 3));
  std::printf("a is %s\n", to_string(a.shape()).c_str());

  // Each column is divided by its diagonal entry, from there down.
  const diatile::RatiosStatus status = diatile::ratios(context, a, a);
  if (const auto zero = status.first_zero(context)) {
    std::printf("diagonal entry %lld is zero\n", static_cast<long long>(zero->index));
    return 1;
  }
  for (int i = 0; i < 3; ++i) std::printf("%4g %4g\n", values[2 * i], values[2 * i + 1]);
  return green[1] == 21 && values == std::vector<double>{1, 12, 3, 1, 0.5, 2.5} ? 0 : 1;
}
