// How readers and writers report. Bad content or a bad path is a ValueError.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "core/fail.hpp"
#include "diatile/view.hpp"

namespace diatile::io {

using detail::fail;

/// A read or write that the system failed, as on a full disk.
class DiskError : public Error {
 public:
  using Error::Error;
};

/// A table with text in every row, whose other columns could still be read.
class LabelError : public ValueError {
 public:
  using ValueError::ValueError;
};

/// Receives what the user should know about a file that was read all the same.
using Warn = std::function<void(const std::string&)>;

template <class... Args>
[[noreturn]] void fail_at(std::string_view file, Index line, fmt::format_string<Args...> message,
                          Args&&... args) {
  fail("{}:{}: {}", file, line, fmt::format(message, std::forward<Args>(args)...));
}

/// "1 row" or "3 rows".
inline std::string counted(Index count, std::string_view one, std::string_view many = {}) {
  if (count == 1) return fmt::format("1 {}", one);
  return many.empty() ? fmt::format("{} {}s", count, one) : fmt::format("{} {}", count, many);
}

/// A file's text in quotes, cut short and with nothing that a terminal would act on.
inline std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string shown = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool inside_character = (byte & 0xC0U) == 0x80U;
    if (shown.size() > longest + (inside_character ? 3 : 0)) return shown + "…\"";
    shown += byte < ' ' || byte == 0x7F ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
  }
  return shown + '"';
}

inline std::string system_message(int error) { return std::generic_category().message(error); }

}  // namespace diatile::io
