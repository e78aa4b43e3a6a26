// A strided copy within one device's memory.
#pragma once

#include <cstddef>

#include "diatile/view.hpp"

namespace diatile::detail {

class Backend;

/// Elements move as words of up to 8 bytes. The last axis runs over the words of one element, and
/// strides count words.
struct StridedCopy {
  struct Axis {
    Index extent, from, to;
  };

  const std::byte* from;
  std::byte* to;
  int word_bytes;
  bool conjugate;  ///< Flip the top bit of each element's last word.
  int rank;
  Axis axes[max_rank + 1];  // NOLINT(modernize-avoid-c-arrays): a kernel argument.
  Index words;
};

/// Calls `body.operator()<Word>()` with the unsigned type of that size.
template <class Body>
void dispatch_word(int bytes, Body&& body) {
  if (bytes == 1) return body.template operator()<std::uint8_t>();
  if (bytes == 2) return body.template operator()<std::uint16_t>();
  if (bytes == 4) return body.template operator()<std::uint32_t>();
  return body.template operator()<std::uint64_t>();
}

void run_on_cpu(const StridedCopy& copy);
void run_on_gpu(Backend& backend, const StridedCopy& copy);

/// Queues a plain copy to, from or within a GPU.
void transfer(Backend& backend, const void* from, void* to, Index bytes);

}  // namespace diatile::detail
