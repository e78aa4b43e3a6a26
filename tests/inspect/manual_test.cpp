// The C++ of docs/inspecting.md.
#include <diatile/kernels.hpp>
#include <iostream>

#include "samples.hpp"

namespace diatile::test {
namespace {

class InspectingManual : public WithSamples {};

TEST_F(InspectingManual, PrintsTheRemedy) {
  const std::string path = sample("static-sm_90.cubin");
  testing::internal::CaptureStdout();
  const auto report = diatile::kernels(path, {.kernel = "wide", .block = diatile::Dim3{20, 20}});
  for (const diatile::KernelInfo& kernel : report.kernels) {
    if (kernel.launch->fits == false) std::cout << kernel.launch->remedy << "\n";
  }
  EXPECT_THAT(testing::internal::GetCapturedStdout(), HasSubstr("__launch_bounds__(400)"));
}

}  // namespace
}  // namespace diatile::test
