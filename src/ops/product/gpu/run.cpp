// Carries out a plan.
#include <algorithm>
#include <cstdlib>

#include "cuda/check.hpp"
#include "ops/product/gpu/kernels.hpp"

namespace diatile::detail {
namespace gpu {
namespace {

Method run(cuda::Gpu& gpu, const Product& product, Environment environment);

void run_fused(cuda::Gpu& gpu, const Product& product, const Plan& plan) {
  auto* const partial_sums = reinterpret_cast<double*>(gpu.workspace(plan.workspace));
  if (plan.method == Method::portable) {
    launch_portable(gpu, product, plan.schedule, partial_sums);
  } else if (plan.method == Method::gram_slabs) {
    launch_gram_slabs(gpu, product, plan, partial_sums);
  } else if (plan.method == Method::warp_16 || plan.method == Method::warp_32) {
    launch_warp_tiles(gpu, product, plan.schedule, partial_sums);
  } else if (plan.method == Method::short_sums) {
    launch_short_sums(gpu, product, plan.schedule);
  } else {
    launch_block_tiles(gpu, product, plan, partial_sums);
  }
  if (partial_sums != nullptr) launch_sum_slabs(gpu, product, plan.schedule, partial_sums);
}

void run_split(cuda::Gpu& gpu, const Product& product, const Plan& plan) {
  std::byte* const workspace = gpu.workspace(plan.workspace);
  plan.panels.for_each(product, [&](const Product& panel) {
    const Schedule schedule = split_schedule(panel, plan);
    const SplitBuffers buffers(panel, schedule.slabs, workspace);
    launch_split_operands(gpu, panel, buffers);
    launch_split_tiles(gpu, panel, schedule, buffers);
    launch_block_tiles(gpu, panel, repair_plan(panel, schedule.slabs, gpu.limits()),
                       buffers.partial_sums, buffers.undone);
    if (schedule.slabs > 1) launch_sum_slabs(gpu, panel, schedule, buffers.partial_sums);
  });
}

void run_cublas(cuda::Gpu& gpu, const BlasPanel& whole, const Plan& plan) {
  std::byte* const workspace = gpu.workspace(plan.workspace);
  const Index reserved = cublas_workspace(gpu.workspace_limit());
  plan.panels.for_each(whole.product, [&](const Product& part) {
    BlasPanel panel = whole.part(part);
    panel.place(workspace + reserved);
    if (panel.a) launch_scale(gpu, *panel.a);
    if (panel.b) launch_scale(gpu, *panel.b);
    gpu.cublas()->gemm(panel.gemm(), gpu.stream(), {workspace, static_cast<std::size_t>(reserved)});
  });
}

// NOLINTNEXTLINE(misc-no-recursion): the diagonal blocks are narrow.
void run_by_stairs(cuda::Gpu& gpu, const Product& product, Plan plan, Environment environment) {
  const GramStairs parts(product);
  environment.forced = Method::gram_slabs;
  run(gpu, parts.diagonal, environment);
  if (parts.corner.n > 0) run(gpu, parts.corner, environment);
  plan.method = Method::block_128;
  run_fused(gpu, parts.stairs, plan);
  launch_mirror(gpu, product);
}

// Kernels store fastest along rows.
Product with_rows_adjacent(const Product& p) {
  const bool by_columns = std::abs(p.c.row_stride) < std::abs(p.c.column_stride);
  return p.part == Part::full && by_columns ? p.transposed() : p;
}

// NOLINTNEXTLINE(misc-no-recursion): a triangle is run as smaller parts.
Method run(cuda::Gpu& gpu, const Product& given, Environment environment) {
  const Product product = with_rows_adjacent(given);
  Plan plan = recall_plan(product, environment);
  if (plan.method == Method::cublas && gpu.cublas() == nullptr) {
    environment.has_cublas = false;
    plan = recall_plan(product, environment);
  }
  if (plan.method == Method::gram_stairs) {
    run_by_stairs(gpu, product, plan, environment);
    return plan.method;
  }
  if (plan.method != Method::cublas && plan.method != Method::split_fp16) {
    run_fused(gpu, product, plan);
    return plan.method;
  }

  // These work panel by panel, and mirror a Gram matrix once at the end.
  Product unmirrored = product;
  if (product.is_gram()) unmirrored.part = Part::lower;
  if (plan.method == Method::split_fp16) {
    run_split(gpu, unmirrored, plan);
  } else if (plan.panels.terms == 0) {
    const TriangleHalves halves(product);
    for (const Product& part : {halves.first, halves.rectangle, halves.second}) {
      run(gpu, part, environment);
    }
  } else if (const auto whole = BlasPanel::of(product)) {
    run_cublas(gpu, *whole, plan);
  }
  if (product.is_gram()) launch_mirror(gpu, product);
  return plan.method;
}

}  // namespace
}  // namespace gpu

void run_on_gpu(Backend& backend, const Product& product) {
  auto& device = cuda::Gpu::of(backend);
  const cuda::DeviceScope on_device(device.device().index());
  gpu::Environment environment{device.limits(), device.workspace_limit()};
  const auto& names = gpu::method_names;
  if (const auto* forced = std::ranges::find(names, backend.forced_method); forced != names.end()) {
    environment.forced = static_cast<gpu::Method>(forced - names.begin());
  }
  // Kernels count their tiles, which are 8×8 at the least, in 32 bits.
  const Index tiles = ceil_div(product.m, 8) * ceil_div(product.n, 8);
  const Index members = std::max<Index>((Index{1} << 30) / tiles, 1);
  for (Index first = 0; first < product.batch; first += members) {
    const Product group = product.members(first, std::min(members, product.batch - first));
    backend.last_method = names.at(static_cast<std::size_t>(gpu::run(device, group, environment)));
  }
}

}  // namespace diatile::detail
