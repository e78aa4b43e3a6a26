// Files for the tests of `diatile kernels`: those that nvcc made, and those put together here.
#pragma once

#include <gmock/gmock.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "diatile/kernels.hpp"
#include "programs/program.hpp"

namespace diatile::test {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// For tests of what make-samples.sh made. A build without nvcc skips them, unless
/// $DIATILE_SAMPLES names the samples of another build.
class WithSamples : public WithProgram {
 protected:
  void SetUp() override;
  static std::string sample(const std::string& name);
};

/// The one kernel of that name. Throws if there is none, or several.
KernelInfo only_kernel(const std::string& path, const std::string& name,
                       KernelsOptions options = {});
/// "name arch" for each kernel.
std::vector<std::string> rows_of(const KernelReport& report);

/// "name" or "name .maxntid 64" for each kernel.
std::string ptx_with(const std::string& target, const std::vector<std::string>& kernels);

struct FatbinEntry {
  std::string bytes;
  std::uint16_t kind = 1;  ///< PTX.
  std::uint64_t flags = 0, unpacked_size = 0;
};
std::string fatbin_of(const std::vector<FatbinEntry>& entries);

}  // namespace diatile::test
