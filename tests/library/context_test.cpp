// Contexts, their options, and what they ask of an allocator.
#include <thread>

#include "core/backend.hpp"
#include "harness/allocator.hpp"
#include "harness/devices.hpp"
#include "harness/errors.hpp"
#include "harness/trial.hpp"

namespace diatile::test {
namespace {

constexpr std::size_t least_limit = std::size_t{1} << 20U;

DIATILE_ON_EACH_DEVICE(Allocators);

TEST_P(Allocators, SupplyArraysThatOutliveTheContext) {
  const auto allocator = std::make_shared<CountingAllocator>(device());
  {
    std::optional<Context> context(std::in_place, device(), ContextOptions{.allocator = allocator});
    const Array array(*context, f64, {10, 10});
    context.reset();
    EXPECT_EQ(allocator->live_bytes, 800U);
  }
  EXPECT_EQ(allocator->live_bytes, 0U);
}

TEST_P(Allocators, SupplyBoundedWorkspaceThatIsReused) {
  support::Random random = test_random();
  int workspaces = 0;
  for (const Operation operation : {Operation::adb, Operation::gram}) {
    const auto allocator = std::make_shared<CountingAllocator>(device());
    Context context(device(), {.workspace_limit = least_limit, .allocator = allocator});
    Trial trial(context, plain_case(random, operation, f32, {70, 90, 5000}));
    const std::size_t operands = allocator->live_bytes;
    const int calls_for_operands = allocator->calls;
    for (const std::string_view method : methods_of(device())) {
      SCOPED_TRACE(method);
      context.backend().forced_method = method;
      EXPECT_EQ(trial.fault_in(trial.run(), 160), "");
      EXPECT_LE(allocator->live_bytes, operands + least_limit);
      const int calls = allocator->calls;
      trial.run();
      EXPECT_EQ(allocator->calls, calls);
    }
    workspaces += allocator->calls - calls_for_operands;
  }
  EXPECT_GT(workspaces, 0);
}

TEST_P(Allocators, GetABorrowedWorkspaceBackAfterEachCall) {
  const auto allocator = std::make_shared<CountingAllocator>(device());
  Context context(device(), {.allocator = allocator, .borrow_workspace = true});
  support::Random random = test_random();
  Trial trial(context, plain_case(random, Operation::gram, f32, {70, 70, 50'000}));
  const std::size_t operands = allocator->live_bytes;
  for (int turn = 0; turn < 2; ++turn) {
    allocator->peak_bytes = 0;
    EXPECT_EQ(trial.fault_in(trial.run(), 160), "");
    EXPECT_GT(allocator->peak_bytes, operands);
    EXPECT_EQ(allocator->live_bytes, operands);
  }
}

TEST_P(Allocators, ThatMisbehaveAreReported) {
  const auto allocator = std::make_shared<CountingAllocator>(device());
  Context context(device(), {.allocator = allocator});
  allocator->misalignment = 8;
  DIATILE_EXPECT_ERROR(ValueError, "not aligned to 256 bytes", Array(context, f64, {4}));
  EXPECT_EQ(allocator->live_bytes, 0U);
  allocator->refuses = true;
  DIATILE_EXPECT_ERROR(MemoryError, "could not supply 2.0 KiB", Array(context, f64, {256}));
}

TEST(Contexts, ReportTheirOptions) {
  const Context context(Device::cpu(), {.threads = 3});
  EXPECT_EQ(context.device(), Device::cpu());
  EXPECT_EQ(context.threads(), 3);
  EXPECT_EQ(context.stream(), nullptr);
  EXPECT_GE(Context().threads(), 1);
}

TEST(Contexts, RefuseBadOptions) {
  const Device cpu = Device::cpu();
  DIATILE_EXPECT_ERROR(ValueError, "threads is -1", Context(cpu, {.threads = -1}));
  DIATILE_EXPECT_ERROR(ValueError, "workspace_limit is 1000 bytes",
                       Context(cpu, {.workspace_limit = 1000}));
  DIATILE_EXPECT_ERROR(ValueError, "needs an allocator", Context(cpu, {.borrow_workspace = true}));
  int anything = 0;
  DIATILE_EXPECT_ERROR(ValueError, "the device is the CPU",
                       Context(cpu, reinterpret_cast<Stream>(&anything)));
  DIATILE_EXPECT_ERROR(DeviceError, "cuda:99", Context(Device::cuda(99)));
}

TEST(Contexts, AbandonWorkWhenPollThrows) {
  const double one = 1;
  const auto ones = [&](Index rows) {
    return ConstView(Device::cpu(), &one, f64, {rows, 64}, {0, 0});
  };
  Array g(f64, {64, 64});
  for (const int threads : {1, 3}) {
    for (const std::string_view method : methods_of(Device::cpu())) {
      int polls = 0;
      const auto poll = [&, caller = std::this_thread::get_id()] {
        EXPECT_EQ(std::this_thread::get_id(), caller);
        if (++polls == 2) throw std::range_error("enough");
      };
      Context context(Device::cpu(), {.threads = threads, .poll = poll});
      context.backend().forced_method = method;
      EXPECT_THROW(gram(context, ones(Index{1} << 45U), {}, g), std::range_error);
      gram(context, ones(5000), {}, g);
      EXPECT_EQ(g.data<double>()[1], 5000);
    }
  }
}

TEST(Contexts, RefuseUseAfterAMove) {
  Context first;
  const Context second = std::move(first);
  EXPECT_EQ(second.device(), Device::cpu());
  // NOLINTNEXTLINE(bugprone-use-after-move): that is what is tested.
  DIATILE_EXPECT_ERROR(ValueError, "moved from", first.synchronize());
}

TEST(Devices, ListTheCpuAndExplainAnyLackOfMore) {
  const DeviceList list = devices();
  EXPECT_EQ(list.usable.at(0).device, Device::cpu());
  EXPECT_GT(list.usable.at(0).memory, 0);
  EXPECT_TRUE(list.usable.size() > 1 || !list.gpu_problem.empty());
}

}  // namespace
}  // namespace diatile::test
