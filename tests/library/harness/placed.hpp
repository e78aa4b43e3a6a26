// Operands laid out in awkward ways, with known bytes in every gap.
#pragma once

#include <cstddef>
#include <cstring>
#include <string>
#include <vector>

#include "diatile/array.hpp"
#include "support/random.hpp"

namespace diatile::test {

/// The default is row-major, aligned and without gaps.
struct Layout {
  bool column_major = false;
  bool batch_innermost = false;
  Index step = 1;         ///< The shortest stride.
  Index padding = 0;      ///< Added to each longer stride,
  Index multiple = 1;     ///< which is then rounded up to a multiple of this.
  Index batch_gap = 0;    ///< Between one matrix or vector and the next.
  Index offset = 0;       ///< Real numbers between an aligned address and the lowest element.
  unsigned reversed = 0;  ///< A bit for each axis with a negative stride, from the last axis.
  unsigned repeated = 0;  ///< The same for zero strides.
  bool conjugated = false;
  /// Without guard bands the allocation ends with the operand, where sanitizers see an overrun.
  bool guarded = true;
};

/// Half are plain, in either order, since the fastest code takes only those.
Layout random_layout(support::Random& random, bool is_input);

/// Where an operand lies within a block of memory that is aligned to 256 bytes.
class Footprint {
 public:
  /// A matrix has `core_rank` 2 and a vector 1. `guard` bytes go on each side of a guarded layout.
  Footprint(DType type, const Extents& shape, int core_rank, const Layout& layout, Index guard);

  /// The size of the block.
  [[nodiscard]] Index bytes() const { return bytes_; }
  [[nodiscard]] View view_at(Device device, void* block) const;
  [[nodiscard]] std::string describe() const;

 private:
  DType type_;
  Extents shape_;
  Layout layout_;
  Extents strides_;
  Index origin_ = 0;  // Bytes before element 0.
  Index bytes_ = 0;
};

/// An operand on the context's device, and its image on the host.
class Placed {
 public:
  /// Every byte starts as `filler`. A matrix has `core_rank` 2 and a vector 1.
  Placed(Context& context, DType type, const Extents& shape, int core_rank, const Layout& layout,
         std::byte filler);

  [[nodiscard]] View host() { return view_of(image_); }
  [[nodiscard]] View device() {
    return footprint_.view_at(memory_.device(), memory_.view().data());
  }
  /// The operand within a copy of the image.
  [[nodiscard]] View view_of(std::vector<std::byte>& image) const {
    return footprint_.view_at(Device::cpu(), image.data());
  }
  [[nodiscard]] const std::vector<std::byte>& image() const { return image_; }

  /// Both move the whole allocation, gaps and guard bands included.
  void upload();
  [[nodiscard]] std::vector<std::byte> download() const;

  [[nodiscard]] std::string describe() const { return footprint_.describe(); }

 private:
  Context* context_;
  Footprint footprint_;
  std::vector<std::byte> image_;
  Array memory_;
};

/// As ==, which some standard libraries do a byte at a time.
inline bool same_bytes(const std::vector<std::byte>& first, const std::vector<std::byte>& second) {
  return first.size() == second.size() &&
         (first.empty() || std::memcmp(first.data(), second.data(), first.size()) == 0);
}

/// Makes NaN in every floating type, so reading a gap spoils the result.
inline constexpr std::byte nan_filler{0xff};
/// Makes a small number, which unlike NaN changes if something is added to it.
inline constexpr std::byte finite_filler{0x3c};

}  // namespace diatile::test
