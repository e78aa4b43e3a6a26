#include <cstdint>

namespace hwy::platform {

// As Highway 1.0 is loaded, it measures the clock for its own benchmarks, which diatile never runs.
// That takes a third of the program's start-up, and far longer than a small job. The loader prefers
// this definition to the library's.
[[gnu::visibility("default")]] std::uint64_t
TimerResolution();  // NOLINT(readability-identifier-naming)
std::uint64_t TimerResolution() { return 1; }

}  // namespace hwy::platform
