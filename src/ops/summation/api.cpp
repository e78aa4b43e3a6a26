// The checks of generate_sum and generate, and their plan for a GPU.
#include <algorithm>
#include <bit>
#include <cstdint>

#include "core/arithmetic.hpp"
#include "core/backend.hpp"
#include "core/fail.hpp"
#include "core/operation.hpp"
#include "diatile/detail/summation.hpp"

namespace diatile::detail::summation {
namespace {

bool share_bytes(const Argument& a, const Argument& b) {
  const auto begin = [](const Argument& x) { return reinterpret_cast<std::uintptr_t>(x.data); };
  const auto end = [&](const Argument& x) { return begin(x) + x.count * x.element_bytes; };
  return std::max(begin(a), begin(b)) < std::min(end(a), end(b));
}

}  // namespace

Call::Call(Context& context, std::string_view operation, std::initializer_list<Argument> inputs,
           const Argument& out, int out_axes) {
  Backend& backend = context.backend();
  const auto check_place = [&](const Argument& array) {
    if (array.count == 0) return;
    if (array.data == nullptr) fail("{}: {} is a null pointer", operation, array.name);
    backend.check_reachable(operation, array.name, array.data);
  };
  long double wanted = 1;
  std::string factors;
  for (const Argument& input : inputs) {
    check_place(input);
    if (share_bytes(input, out)) {
      fail("{}: out overlaps {}; write to separate memory", operation, input.name);
    }
    if (&input - inputs.begin() >= out_axes) continue;
    wanted *= static_cast<long double>(input.count);
    factors += fmt::format("{}{} has {}", factors.empty() ? "" : ", ", input.name, input.count);
  }
  check_place(out);
  if (wanted != static_cast<long double>(out.count)) {
    fail("{}: out has {} entries, but needs {:.0f} ({})", operation, out.count, wanted, factors);
  }
  operation_ = std::make_unique<Operation>(backend);
  backend.last_method = "direct";
}

Call::~Call() = default;

void check_weights(std::size_t weights, std::size_t terms) {
  if (weights != terms) fail("generate_sum: c has {} entries, but w has {}", weights, terms);
}

void fail_without_nvcc(std::string_view operation) {
  fail<DeviceError>("{}: the context is on a GPU, but the calling file was not compiled by nvcc",
                    operation);
}

Split split_for_gpu(Context& context, const Sizes& sizes, int points_per_thread) {
  Backend& backend = context.backend();
  Split split{sizes};
  if (sizes.points == 0) return split;
  const Index owners = std::min<Index>(ceil_div(sizes.points, points_per_thread), block_threads);
  split.slices = block_threads / static_cast<int>(std::bit_ceil(static_cast<unsigned>(owners)));
  split.tiles = ceil_div(sizes.points, block_threads / split.slices * points_per_thread);

  // The more blocks, the less the last and partly empty wave matters. But each writes its sums, so
  // only long ones are cut further.
  const auto slabs_for = [&](int blocks_each, int least_terms) {
    return std::min(ceil_div(blocks_each * backend.processors(), split.tiles),
                    ceil_div(sizes.terms, least_terms));
  };
  const Index slab_bytes = sizes.points * sizes.sums * Index{sizeof(double)};
  const Index terms = std::max<Index>(sizes.terms, 1);
  const Index slabs = std::min(std::max(slabs_for(12, run_length), slabs_for(60, 16 * run_length)),
                               backend.workspace_limit() / slab_bytes);
  split.slab_terms = round_up(ceil_div(terms, std::max<Index>(slabs, 1)), run_length);
  split.slabs = static_cast<int>(ceil_div(terms, split.slab_terms));
  if (split.slabs > 1) {
    split.partial = reinterpret_cast<double*>(backend.workspace(split.slabs * slab_bytes));
  }
  return split;
}

}  // namespace diatile::detail::summation
