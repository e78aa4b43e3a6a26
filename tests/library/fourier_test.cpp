// Fourier sums as an interface: layouts, plans, limits and errors.
#include <gmock/gmock.h>

#include <thread>

#include "harness/allocator.hpp"
#include "harness/data.hpp"
#include "harness/devices.hpp"
#include "harness/errors.hpp"
#include "harness/waves.hpp"

namespace diatile::test {
namespace {

constexpr std::array fourier_methods{FourierMethod::direct, FourierMethod::separable,
                                     FourierMethod::nufft};

DIATILE_ON_EACH_DEVICE(Fourier);

Scene planar_scene(Index elements, double half, const Extents& counts) {
  support::Random random(11);
  return {scatter(random, {{1, half}, {-2, half}}, elements), lattice({{0, 1}, {0, 1}}, counts),
          true};
}

void check_layouts(Device device, int trials) {
  Context context(device);
  support::Random random(12);
  for (int trial = 0; trial < trials; ++trial) {
    const auto dims = static_cast<int>(random.between(2, 3));
    const Box sky(dims, {0.25, 0.5});
    const FourierMethod method = fourier_methods.at(trial % 3);
    const bool is_grid = method == FourierMethod::separable || random.chance(0.5);
    Scene scene{scatter(random, Box(dims, {2, 1.5}), 70),
                is_grid ? lattice(sky, dims == 2 ? Extents{9, 17} : Extents{5, 2, 3})
                        : scatter(random, sky, 45),
                is_grid};
    for (Coordinates* points : {&scene.positions, &scene.directions}) {
      for (auto& axis : *points) {
        for (double& x : axis) x = static_cast<float>(x);
      }
    }
    const Staged staged(context, scene, random.one_of({f32, f64}),
                        random.one_of({Order::row_major, Order::column_major}));

    const bool is_adjoint = random.chance(0.5);
    const Extents batch =
        random.one_of({Extents{}, Extents{1}, Extents{3}, Extents{6}, Extents{2, 2}});
    const auto place = [&](DType type, bool is_input, std::byte filler) {
      const Extents core = scene.shape(is_input != is_adjoint);
      Layout layout = random_layout(random, is_input);
      layout.conjugated = random.chance(0.3);
      return Placed(context, type, support::joined(batch, core), std::min(core.size(), 2), layout,
                    filler);
    };
    Placed in = place(floating_types.at(random.between(0, 3)), true, nan_filler);
    Placed out = place(random.one_of({c64, c128}), false, finite_filler);
    fill(in.host(), Data::random, random.bits());
    in.upload();
    out.upload();

    const FourierOptions options{random.one_of({1e-3, 1e-6}), method};
    (is_adjoint ? fourier_adjoint : fourier_sum)(context, staged.positions(), in.device(),
                                                 staged.directions(), out.device(), options);

    SCOPED_TRACE(std::string(to_string(method)) + "\nin " + in.describe() + "\nout " +
                 out.describe());
    std::vector<std::byte> image = out.download();
    const Numbers inputs = support::values_of(in.host());
    const Numbers results = support::values_of(out.view_of(image));
    const Index from = scene.count(!is_adjoint);
    const Index to = scene.count(is_adjoint);
    for (Index v = 0; v < std::ssize(results) / to; ++v) {
      ASSERT_LE(scene.error({inputs.begin() + v * from, inputs.begin() + (v + 1) * from},
                            {results.begin() + v * to, results.begin() + (v + 1) * to}, is_adjoint),
                options.tolerance);
    }
    Context host;
    copy(host, out.view_of(image), out.host());
    ASSERT_TRUE(same_bytes(image, out.image())) << "it wrote outside out";
  }
}

TEST_P(Fourier, QuickTourOfLayouts) { check_layouts(device(), 9); }

TEST_P(Fourier, AnyLayoutTypeAndBatch) { check_layouts(device(), 150); }

TEST_P(Fourier, EmptySums) {
  Context context(device());
  for (const FourierMethod method : fourier_methods) {
    EXPECT_EQ(transform(context, planar_scene(0, 1, {2, 3}), {}, false, {1e-3, method}),
              Numbers(6));
    EXPECT_EQ(transform(context, planar_scene(4, 1, {0, 3}), {}, true, {1e-9, method}), Numbers(4));
    EXPECT_TRUE(transform(context, planar_scene(4, 1, {3, 0}), Numbers(4), false, {}).empty());
  }
}

TEST_P(Fourier, APlanOutlivesItsCoordinatesAndContextAndRepeatsItsBits) {
  const Scene scene = planar_scene(3000, 6, {33, 40});
  support::Random random(13);
  for (const FourierMethod method : fourier_methods) {
    FourierPlan plan = [&] {
      Context maker(device());
      const Staged staged(maker, scene);
      return FourierPlan(maker, staged.positions(), staged.directions(), c128, {1e-9, method});
    }();
    EXPECT_EQ(plan.method(), method);
    EXPECT_THAT(plan.description(), testing::StartsWith(std::string(to_string(method))));
    Context context(device());
    for (const bool is_adjoint : {false, true, false}) {
      const Numbers in = random_numbers(random, scene.count(!is_adjoint));
      const auto run = [&] {
        const Array input = upload(context, in, scene.shape(!is_adjoint));
        Array out(context, c128, scene.shape(is_adjoint));
        is_adjoint ? plan.adjoint(context, input, out) : plan.sum(context, input, out);
        return download(context, out);
      };
      const Numbers first = run();
      EXPECT_LE(scene.error(in, first, is_adjoint), 1e-9);
      EXPECT_TRUE(run() == first);
    }
  }
}

TEST_P(Fourier, TwoThreadsPlanAndSumAtOnce) {
  const auto work = [](Index side) {
    Context context(device());
    support::Random random(side);
    for (Index more = 0; more < 100; more += 10) {
      const Scene scene = planar_scene(500, 6, {side + more, side});
      const Numbers in = random_numbers(random, 500);
      const Numbers out = transform(context, scene, in, false, {1e-8, FourierMethod::nufft});
      EXPECT_LE(scene.error(in, out, false), 1e-8);
    }
  };
  const std::jthread other(work, 30);
  work(45);
}

TEST_P(Fourier, TheChoiceFollowsTheSizesAndTheMemoryLimit) {
  Context context(device());
  const auto chosen = [&](const Scene& scene, std::size_t limit = 0) {
    const Staged staged(context, scene);
    return FourierPlan(context, staged.positions(), staged.directions(), c128,
                       {.memory_limit = limit})
        .method();
  };
  support::Random random(14);
  const Coordinates sky = scatter(random, {{0, 1}, {0, 1}}, 50000);
  const Scene dense = planar_scene(50000, 50, {512, 512});
  EXPECT_EQ(chosen(dense), FourierMethod::nufft);
  EXPECT_EQ(chosen({dense.positions, sky}), FourierMethod::nufft);
  EXPECT_EQ(chosen({dense.positions, sky}, 1 << 20), FourierMethod::direct);
  EXPECT_EQ(chosen({dense.positions, scatter(random, {{0, 1}, {0, 1}}, 3)}), FourierMethod::direct);
  // So sparse that the FFT's grid would have 10¹¹ cells.
  Scene sparse = planar_scene(512, 40000, {512, 512});
  EXPECT_EQ(chosen({sparse.positions, sky}), FourierMethod::direct);
  for (double& u : sparse.directions[0]) u = std::sin(u);
  EXPECT_EQ(chosen(sparse), FourierMethod::separable);
}

TEST_P(Fourier, MemoryKeepsToItsLimit) {
  const Scene scene = planar_scene(3000, 20, {100, 120});
  support::Random random(15);
  const Numbers in = random_numbers(random, 3000);
  Context plain(device());
  const Staged staged(plain, scene);
  const Array weights = upload(plain, in, {3000});
  for (const FourierMethod method : {FourierMethod::separable, FourierMethod::nufft}) {
    const auto allocator = std::make_shared<CountingAllocator>(device());
    constexpr std::size_t limit = 1200 << 10U;
    Context context(device(), {.threads = 2, .workspace_limit = 1 << 20, .allocator = allocator});
    Array out(plain, c128, {100, 120});
    fourier_sum(context, staged.positions(), weights, staged.directions(), out,
                {1e-6, method, limit});
    EXPECT_LE(scene.error(in, download(context, out), false), 1e-6);
    EXPECT_LE(allocator->peak_bytes, limit + (1 << 20));
    DIATILE_EXPECT_ERROR(MemoryError, "but the memory limit is 9.8 KiB",
                         transform(plain, scene, in, false, {1e-6, method, 10000}));
  }
}

TEST_P(Fourier, BadCoordinatesAreNamed) {
  Context context(device());
  const auto run = [&](const Scene& scene) {
    return transform(context, scene, Numbers(scene.count(true)), false, {});
  };
  const Scene good = planar_scene(40000, 5, {4, 6});
  Scene scene = good;
  scene.positions[1][33000] = scene.positions[0][39999] = std::nan("");
  DIATILE_EXPECT_ERROR(ValueError, "fourier_sum: positions[33000, 1] is NaN", run(scene));
  scene = good;
  scene.directions[1][5] = -HUGE_VAL;
  DIATILE_EXPECT_ERROR(ValueError, "entry 5 of the grid's axis 1 is -inf", run(scene));
  DIATILE_EXPECT_ERROR(ValueError, "directions[1] is 1e+200", run({{{{0.0}}}, {{{1, 1e200}}}}));
  DIATILE_EXPECT_ERROR(ValueError, "phases reach 3e+13 turns", run({{{{1e13}}}, {{{-3.0}}}}));
}

TEST_P(Fourier, AToleranceOrMethodThatCannotBeHadIsRefused) {
  Context context(device());
  const Scene grid = planar_scene(5, 5, {4, 4});
  const Scene list{grid.positions, grid.directions};
  const auto run = [&](const Scene& scene, const FourierOptions& options, DType type = c128) {
    return transform(context, scene, Numbers(5), false, options, type);
  };
  for (const double tolerance : {0.0, -1e-3, 1.0, std::nan("")}) {
    DIATILE_EXPECT_ERROR(ValueError, "must be between 0 and 1", run(grid, {tolerance}));
  }
  DIATILE_EXPECT_ERROR(ValueError, "in c64 reach only 2.4e-07; use c128", run(grid, {1e-7}, c64));
  DIATILE_EXPECT_ERROR(ValueError, "in c128 reach only 1e-13", run(grid, {1e-15}));
  DIATILE_EXPECT_ERROR(ValueError, "needs a grid", run(list, {1e-6, FourierMethod::separable}));
  const Scene vast{planar_scene(5, 1e9, {4, 4}).positions, grid.directions};
  DIATILE_EXPECT_ERROR(ValueError, "too large", run(vast, {1e-6, FourierMethod::nufft}));
}

TEST_P(Fourier, BadArgumentsAreNamed) {
  Context context(device());
  const auto array = [&](DType type, const Extents& shape) {
    Array made(context, type, shape);
    context.backend().fill_bytes(made.view().data(), made.view().size() * type.size, 0);
    return made;
  };
  const Array r = array(f64, {5, 2});
  const Array s = array(f64, {7, 2});
  Array c = array(c128, {5});
  Array out = array(c128, {7});
  DIATILE_EXPECT_ERROR(
      ValueError,
      "positions is 2×5, but must have a row of 1 to 3 coordinates for each point; transpose it",
      fourier_sum(context, r.view().transposed(), c, s, out));
  DIATILE_EXPECT_ERROR(ValueError, "positions have 2 coordinates, but directions have 3",
                       fourier_sum(context, r, c, array(f32, {7, 3}), out));
  DIATILE_EXPECT_ERROR(TypeError, "directions is c128, but coordinates must be",
                       fourier_sum(context, r, c, array(c128, {7, 2}), out));
  DIATILE_EXPECT_ERROR(ValueError, "weights is 5×3, but must end in 5",
                       fourier_sum(context, r, array(f32, {5, 3}), s, out));
  DIATILE_EXPECT_ERROR(ValueError, "out is 7, but must be 3×7",
                       fourier_sum(context, r, array(f32, {3, 5}), s, out));
  DIATILE_EXPECT_ERROR(ValueError, "values is 5, but must end in 7",
                       fourier_adjoint(context, r, c, s, out));
  DIATILE_EXPECT_ERROR(TypeError, "must be c64 or c128",
                       fourier_sum(context, r, c, s, array(f64, {7})));
  DIATILE_EXPECT_ERROR(ValueError, "overlaps weights", fourier_sum(context, r, c, r, c));
  DIATILE_EXPECT_ERROR(ValueError, "the grid has 0 axes",
                       fourier_sum(context, r, c, Directions::grid({}), out));
  DIATILE_EXPECT_ERROR(ValueError, "axis 0 is 7×2, but must be a vector",
                       fourier_sum(context, r, c, Directions::grid({s, s}), out));
  FourierPlan plan(context, r, s, c64);
  DIATILE_EXPECT_ERROR(TypeError, "the plan was made for c64", plan.sum(context, c, out));
}

}  // namespace
}  // namespace diatile::test
