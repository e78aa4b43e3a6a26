// Fixtures that run a test on each back end. A test that needs a GPU has "Gpu" in its name.
#pragma once

#include <gtest/gtest.h>

#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "diatile/diatile.hpp"

namespace diatile {
void PrintTo(const Device& device, std::ostream* out);    // NOLINT(readability-identifier-naming)
void PrintTo(const Extents& extents, std::ostream* out);  // NOLINT(readability-identifier-naming)
}  // namespace diatile

namespace diatile::test {

/// For SetUp(). With no usable GPU it skips the test, or fails it under DIATILE_REQUIRE_GPU=1.
void require_gpu();

/// The first usable GPU. Only after require_gpu().
const DeviceInfo& first_gpu();

/// Whether that is an sm_90 whose driver is not told to ignore machine code.
bool runs_hopper_kernels();

/// For tests of the GPU alone.
class GpuTest : public testing::Test {
 protected:
  void SetUp() override { require_gpu(); }
};

/// For TEST_P, after DIATILE_ON_EACH_DEVICE. The parameter is "Cpu" or "Gpu".
class DeviceTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (on_gpu()) require_gpu();
  }
  static bool on_gpu() { return GetParam() == "Gpu"; }
  static Device device() { return on_gpu() ? first_gpu().device : Device::cpu(); }
};

/// The names that Backend::forced_method takes and that this device can run.
std::vector<std::string_view> methods_of(Device device);

}  // namespace diatile::test

// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a class.
#define DIATILE_ON_EACH_DEVICE(Suite)                                \
  class Suite : public ::diatile::test::DeviceTest {};               \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::Values("Cpu", "Gpu"), \
                           [](const auto& test) { return test.param; })
// NOLINTEND(bugprone-macro-parentheses)
