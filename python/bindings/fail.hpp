#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>

#include "diatile/error.hpp"

namespace diatile::python {

template <class Exception = ValueError, class... Args>
[[noreturn]] void fail(std::string_view operation, fmt::format_string<Args...> message,
                       Args&&... args) {
  throw Exception(
      fmt::format("{}: {}", operation, fmt::format(message, std::forward<Args>(args)...)));
}

}  // namespace diatile::python
