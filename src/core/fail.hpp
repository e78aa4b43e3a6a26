#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <utility>

#include "diatile/error.hpp"

namespace diatile::detail {

template <class Exception = ValueError, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw Exception(fmt::format(message, std::forward<Args>(args)...));
}

/// For the stubs of a CPU-only build.
[[noreturn]] inline void fail_without_cuda() {
  throw DeviceError("this build of diatile is CPU-only");
}

/// "512 bytes" or "1.5 GiB".
inline std::string describe_bytes(double bytes) {
  if (bytes < 1024) return fmt::format("{:.0f} bytes", bytes);
  for (const char* unit : {"KiB", "MiB", "GiB", "TiB"}) {
    bytes /= 1024;
    if (bytes < 1024) return fmt::format("{:.1f} {}", bytes, unit);
  }
  return fmt::format("{:.4g} PiB", bytes / 1024);
}

}  // namespace diatile::detail
