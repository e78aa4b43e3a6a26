// A weighted straight-line fit on the CPU. The normal equations Xᵀ·W·X and Xᵀ·W·y both come from
// one Gram matrix, when y is a last column of X.
#include <cmath>
#include <cstdio>
#include <diatile/diatile.hpp>
#include <vector>

int main() {
  constexpr int rows = 100'000;
  std::vector<double> x;
  std::vector<double> weights;
  for (int i = 0; i < rows; ++i) {
    const double t = i / double{rows};
    const bool is_outlier = i % 10 == 0;
    x.insert(x.end(), {1, t, is_outlier ? 1000 : 2 + 3 * t});
    weights.push_back(is_outlier ? 0 : 1 + t);
  }

  double g[3][3];
  const auto cpu = diatile::Device::cpu();
  diatile::Context context(cpu);
  diatile::gram(context, diatile::matrix_view(cpu, x.data(), rows, 3),
                diatile::vector_view(cpu, weights.data(), rows),
                diatile::matrix_view(cpu, &g[0][0], 3, 3));

  const double determinant = g[0][0] * g[1][1] - g[0][1] * g[1][0];
  const double intercept = (g[0][2] * g[1][1] - g[1][2] * g[0][1]) / determinant;
  const double slope = (g[1][2] * g[0][0] - g[0][2] * g[1][0]) / determinant;
  std::printf("y = %.6f + %.6f·t\n", intercept, slope);
  return std::abs(intercept - 2) < 1e-9 && std::abs(slope - 3) < 1e-9 ? 0 : 1;
}
