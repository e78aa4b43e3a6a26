// Finds the point of the plane x + y + z = 6 that is nearest to (1, 0, 2), on the best device. The
// inertia of the KKT matrix shows that it is a minimum.
#include <array>
#include <cmath>
#include <cstdio>
#include <diatile/diatile.hpp>
#include <exception>

int main() try {
  const std::array<double, 16> kkt{1, 0, 0, 1, 0, 1, 0, 1, 0, 0, 1, 1, 1, 1, 1, 0};
  std::array<double, 4> point{1, 0, 2, 6};
  const auto cpu = diatile::Device::cpu();
  const auto device = diatile::devices().usable.back().device;
  diatile::Context context(device);
  const auto k = diatile::copy_to(context, diatile::matrix_view(cpu, kkt.data(), 4, 4), device);
  auto x = diatile::copy_to(context, diatile::vector_view(cpu, point.data(), 4), device);

  const diatile::LdlFactor factor = diatile::ldl(context, k);  // queued on the stream
  const diatile::SolveStatus solved = factor.solve(context, x, x);
  const diatile::LdlSummary summary = factor.summaries(context)[0];  // waits for it
  if (summary.status != diatile::LdlStatus::ok) return 1;
  const bool is_minimum = summary.inertia == diatile::Inertia{3, 1, 0};
  const double backward_error = solved.backward_errors(context)[0];

  diatile::copy(context, x, diatile::vector_view(cpu, point.data(), 4));
  std::printf("(%g, %g, %g), with a backward error of %.1e\n", point[0], point[1], point[2],
              backward_error);
  return is_minimum && std::hypot(point[0] - 2, point[1] - 1, point[2] - 3) < 1e-14 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
