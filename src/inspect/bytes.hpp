// Checked reads of a file's bytes. Every format here is little-endian, as CUDA's hosts are.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/fail.hpp"

namespace diatile::inspect {

/// The caller that knows the file's name turns this into a plain ValueError.
class Damaged : public ValueError {
 public:
  using ValueError::ValueError;
};

inline std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size,
                              std::string_view what) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    detail::fail<Damaged>("{} needs {} bytes at offset {}, but the data end at {}", what, size,
                          offset, bytes.size());
  }
  return bytes.substr(offset, size);
}

template <class T>
T load(std::string_view bytes, std::uint64_t offset, std::string_view what) {
  T value;
  slice(bytes, offset, sizeof value, what).copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

}  // namespace diatile::inspect
