// A libFuzzer target for the readers of binaries and of source. scripts/fuzz.sh builds and runs it.
#include <cstdlib>

#include "diatile/error.hpp"
#include "inspect/archive.hpp"
#include "inspect/report.hpp"

namespace {

using namespace diatile;

void require_printable(const std::string& text) {
  if (inspect::printable(text) != text) std::abort();
}

void inspect_bytes(std::string_view bytes, const std::vector<inspect::Source>& sources) {
  KernelsOptions options{.block = Dim3{12, 12}, .grid = Dim3{6, 2}, .shared = 50'000};
  options.opt_in = bytes.size() % 2 == 0;
  if (bytes.size() % 3 == 0) options.arch = "sm_90";
  if (bytes.size() % 5 == 0) options.expect = {"blur", "_Z4twinPf"};
  const KernelReport report = inspect::report_on({"input", bytes, nullptr}, sources, options);
  require_printable(report.reason);
  for (const KernelInfo& kernel : report.kernels) require_printable(kernel.name + kernel.object);
  for (const MissingKernel& kernel : report.missing) {
    require_printable(kernel.name + kernel.explanation);
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  try {
    if (bytes.starts_with("//") && bytes.find(".version") == std::string_view::npos) {
      inspect_bytes(".version 9.0 .target sm_80 .entry _Z4blurPfi() {}",
                    {{"source", inspect::scan_source(bytes)}});
    } else if (inspect::is_thin_archive(bytes)) {
      // Its members are paths, which must not be followed here.
      inspect::for_each_member(bytes, [](std::string_view, std::string_view) {});
    } else {
      inspect_bytes(bytes, {});
    }
  } catch (const ValueError& refusal) {
    require_printable(inspect::is_thin_archive(bytes) ? "" : refusal.what());
  }
  return 0;
}
