// Times generate_sum on a GPU: a 3-D Gaussian sum, and 10,000 complex terms both fused and as
// generate followed by a product. It prints a name, milliseconds and terms on each line.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <diatile/cuda/generate_sum.cuh>
#include <diatile/diatile.hpp>
#include <vector>

#include "support/elements.hpp"
#include "support/random.hpp"

namespace {

using namespace diatile;

// This file is compiled with --use_fast_math, as KeOps compiles its formulas.
struct Gaussian {
  DIATILE_HOST_DEVICE float operator()(float3 at, float3 w) const {
    const float x = at.x - w.x;
    const float y = at.y - w.y;
    const float z = at.z - w.z;
    return expf(-(x * x + y * y + z * z));
  }
};

struct PlaneWave {
  DIATILE_HOST_DEVICE Complex<float> operator()(float u, float v, float2 w) const {
    const float phase = 6.2831853F * (u * w.x + v * w.y);
    return {cosf(phase), sinf(phase)};
  }
};

Array random_floats(Context& context, Index count) {
  support::Random random(count);
  Array host(f32, {count});
  std::generate_n(host.data<float>(), count, [&] { return random.uniform(0, 1); });
  return copy_to(context, host, context.device());
}

template <class T>
std::span<T> as(Array& array) {
  return {static_cast<T*>(array.view().data()),
          array.view().size() * array.dtype().size / sizeof(T)};
}

template <class Work>
void report(Context& context, const char* name, double terms, const Work& work) {
  std::vector<double> times;
  for (int i = 0; i < 9; ++i) {
    const auto start = std::chrono::steady_clock::now();
    work();
    context.synchronize();
    times.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(times);
  std::printf("%-24s %9.3f ms %7.3f T terms/s\n", name, 1e3 * times[4], 1e-12 * terms / times[4]);
}

void time_gaussian(Context& context) {
  constexpr Index points = 1 << 20;
  constexpr Index terms = 10240;
  Array at = random_floats(context, 3 * points);
  Array w = random_floats(context, 3 * terms);
  Array c = random_floats(context, terms);
  Array out(context, f32, {points});
  report(context, "gaussian", 1.0 * points * terms, [&] {
    generate_sum(context, Gaussian{}, as<float3>(at), as<float3>(w), as<float>(c), as<float>(out));
  });
}

bool time_fusing(Context& context) {
  constexpr Index side = 256;
  constexpr Index terms = 10000;
  Array u = random_floats(context, side);
  Array w = random_floats(context, 2 * terms);
  Array c = random_floats(context, 2 * terms);
  Array values(context, c64, {side * side, terms});
  Array fused(context, c64, {side * side, 1});
  Array unfused(context, c64, {side * side, 1});
  report(context, "fused", 1.0 * side * side * terms, [&] {
    generate_sum(context, PlaneWave{}, as<float>(u), as<float>(u), as<float2>(w), as<float2>(c),
                 as<float2>(fused));
  });
  report(context, "generate-then-multiply", 1.0 * side * side * terms, [&] {
    generate(context, PlaneWave{}, as<float>(u), as<float>(u), as<float2>(w), as<float2>(values));
    adb(context, values, std::nullopt,
        matrix_view(context.device(), as<float2>(c).data(), terms, 1), unfused);
  });
  const auto fetch = [&](Array& array) {
    return support::values_of(copy_to(context, array, Device::cpu()));
  };
  return std::ranges::equal(fetch(fused), fetch(unfused),
                            [](auto a, auto b) { return std::abs(a - b) < 1e-5 * terms; });
}

}  // namespace

int main() try {
  Context context(Device::cuda(0));
  time_gaussian(context);
  if (time_fusing(context)) return 0;
  std::puts("THE RESULTS DIFFER");
  return 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 3;
}
