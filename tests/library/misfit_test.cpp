// What a launch that does not fit is told.
#include "diatile/cuda/detail/misfit.hpp"

#include <gtest/gtest.h>

#include <limits>
#include <utility>

namespace diatile::detail::launches {
namespace {

constexpr Sides one{1, 1, 1};

// On an H100.
std::string explain(const Shape& shape, int registers = 32, int max_threads = 1024,
                    std::size_t static_shared_bytes = 0) {
  const Resources kernel{registers, max_threads, static_shared_bytes, 65536, 232448};
  return explain_misfit(shape, &kernel);
}

TEST(Misfit, TheLimitsThemselvesFit) {
  EXPECT_EQ(explain({{2147483647, 65535, 65535}, {1024, 1, 1}, 232448}), "");
  EXPECT_EQ(explain({{0, 0, 0}, {4, 4, 64}, 232348}, 64, 1024, 100), "");
  EXPECT_EQ(explain({one, {16, 16, 1}, 0}, 255, 256), "");
}

TEST(Misfit, RegistersAreToldFromLaunchBounds) {
  EXPECT_EQ(explain({one, {384, 1, 1}, 0}, 200, 256),
            "384 threads × 200 registers do not fit one multiprocessor; at most 256 threads do");
  EXPECT_EQ(explain({one, {32, 12, 1}, 0}, 40, 256),
            "32×12 threads do not fit the kernel's __launch_bounds__; at most 256 threads do");
  EXPECT_EQ(explain({one, {32, 1, 33}, 0}, 64),
            "32×1×33 threads do not fit one block; at most 1024 threads do");
}

// The counts are those of cudaOccMaxActiveBlocksPerMultiprocessor.
TEST(Misfit, RegistersAreRoundedAsTheHardwareDoes) {
  for (const auto& [registers, threads] :
       {std::pair{64, 1024}, {65, 896}, {73, 768}, {81, 640}, {97, 512}, {129, 384}, {169, 256}}) {
    EXPECT_EQ(threads_that_registers_allow({registers, 0, 0, 65536, 0}), threads) << registers;
  }
}

TEST(Misfit, ASideIsNamed) {
  EXPECT_EQ(explain({{1, 1, 65536}, one, 0}),
            "65536 blocks along z do not fit one grid; at most 65535 do");
  EXPECT_EQ(explain({one, {1, 1, 65}, 0}),
            "65 threads along z do not fit one block; at most 64 do");
  EXPECT_EQ(explain({one, {32, 0, 1}, 0}), "a block cannot have 0 threads along y");
  EXPECT_EQ(explain({one, {-64, -64, 1}, 0}), "a block cannot have -64 threads along x");
  EXPECT_EQ(explain_misfit({one, {1025, 1, 1}, 0}, nullptr),
            "1025 threads along x do not fit one block; at most 1024 do");
}

TEST(Misfit, DeclaredSharedMemoryCounts) {
  EXPECT_EQ(explain({one, one, 232349}, 32, 1024, 100),
            "232349 bytes of shared memory do not fit one block beside the 100 that it declares; "
            "at most 232348 do");
}

TEST(Misfit, EveryExcessIsNamedAndNoneOverflows) {
  constexpr std::int64_t huge = std::int64_t{1} << 32;
  EXPECT_EQ(explain({{huge, 1, 1}, {huge, huge, 1}, std::numeric_limits<std::size_t>::max()}),
            "4294967296 blocks along x do not fit one grid; at most 2147483647 do. Also, "
            "4294967296×4294967296 threads do not fit one block; at most 1024 threads do. Also, "
            "18446744073709551615 bytes of shared memory do not fit one block; at most 232448 do");
}

}  // namespace
}  // namespace diatile::detail::launches
