// Orthogonalises two long and nearly parallel rows, for which f64 would find a length of zero, and
// checks the result with a product.
#include <array>
#include <cstdio>
#include <diatile/diatile.hpp>
#include <diatile/mp/text.hpp>
#include <exception>

int main() try {
  namespace mp = diatile::mp;
  const auto cpu = diatile::Device::cpu();
  diatile::Context context(cpu);

  const auto large = mp::parse<mp::Int<256>>("1e50");
  const std::array<mp::Int<256>, 4> rows{large, large, large, large + 2};
  const auto basis = diatile::matrix_view(cpu, rows.data(), 2, 2);
  const diatile::GramSchmidt result = diatile::gso(context, basis, {.accuracy = 100});
  const diatile::Array norms = diatile::convert_to(context, result.squared_norms(), diatile::f64);

  diatile::Array g(context, mp::real(1000), {2, 2});  // Float<1024>
  const diatile::ConstView mu = result.coefficients();
  diatile::adb(context, mu, result.squared_norms(), mu.transposed(), g);

  std::printf("the squared lengths are %g and %g, and the first row's is %s\n",
              norms.data<double>()[0], norms.data<double>()[1],
              mp::to_string(g.data<mp::Float<1024>>()[0], 20).c_str());
  return norms.data<double>()[1] == 2 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
