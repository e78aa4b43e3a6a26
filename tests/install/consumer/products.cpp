#include <diatile/diatile.hpp>
#include <iostream>

void print_results() {
  const auto cpu = diatile::Device::cpu();
  diatile::Context context(cpu);
  const double x[3][2]{{1, 2}, {3, 4}, {5, 6}};
  const double d[3]{1, 10, 100};
  double g[2][2]{};
  const auto gram = [&](diatile::Index weights) {
    diatile::gram(context, diatile::matrix_view(cpu, &x[0][0], 3, 2),
                  diatile::vector_view(cpu, d, weights), diatile::matrix_view(cpu, &g[0][0], 2, 2));
  };

  std::cout << diatile::version() << '\n';
  gram(3);
  std::cout << g[0][0] << ' ' << g[0][1] << ' ' << g[1][0] << ' ' << g[1][1] << '\n';
  try {
    gram(2);
  } catch (const diatile::ValueError&) {
    std::cout << "refused\n";
  }
  // This starts the CUDA runtime, if the library has one.
  std::cout << diatile::to_string(diatile::devices().usable.front().device) << '\n';
}
