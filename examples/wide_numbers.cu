// Wide numbers in a kernel of one's own and on the host: e^(π√n), which is all but an integer for
// n = 163.
#include <diatile/cuda/launch.cuh>
#include <diatile/diatile.hpp>
#include <diatile/mp/text.hpp>
#include <iostream>

namespace {

namespace mp = diatile::mp;
using Real = mp::Float<256>;

DIATILE_HOST_DEVICE Real exponential(const Real& x) {
  Real sum = 1;
  Real term = x;
  for (int k = 2; sum + term != sum; ++k) {
    sum += term;
    term *= x / k;
  }
  return sum;
}

__global__ void __launch_bounds__(1024) fill_powers(Real pi, Real* powers) {
  powers[threadIdx.x] = exponential(pi * sqrt(Real(threadIdx.x)));
}

}  // namespace

int main() try {
  const auto pi = mp::parse<Real>(
      "3.141592653589793238462643383279502884197169399375105820974944592307816406286209");
  const Real power = exponential(pi * sqrt(Real(163)));
  const auto nearest = mp::Int<128>(rint(power));
  std::cout << to_string(power, 36) << " is near " << nearest << '\n';
  bool is_right = nearest == 640320L * 640320 * 640320 + 744 && abs(power - nearest) < 1e-12;

  diatile::Context context(diatile::devices().usable.back().device);
  if (context.device().is_cuda()) {
    diatile::Array powers(context, diatile::dtype_of<Real>, {1024});
    diatile::launch<fill_powers>({.block = 1024, .stream = context.stream()}, pi,
                                 powers.data<Real>());
    const diatile::Array on_host = copy_to(context, powers, diatile::Device::cpu());
    is_right = is_right && on_host.data<Real>()[163] == power;
    std::cout << "The GPU gives " << to_string(on_host.data<Real>()[163], 36) << '\n';
  }
  return is_right ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
