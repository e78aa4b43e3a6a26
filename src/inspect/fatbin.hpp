// A fatbin: a header, then an entry for each cubin or piece of PTX, perhaps compressed.
#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "inspect/code.hpp"

namespace diatile::inspect {

inline constexpr std::string_view fatbin_magic = "\x50\xED\x55\xBA";

class FatbinReader {
 public:
  /// `on_read` hears of each part of the file that is no longer needed.
  FatbinReader(io::Warn warn, std::function<void(std::string_view)> on_read)
      : warn_(std::move(warn)), on_read_(std::move(on_read)) {}

  /// The fatbin at the start of `bytes`, if it has a header that fits them.
  static std::optional<std::string_view> whole(std::string_view bytes);
  /// Reads the fatbin at the start of `bytes`, and removes it from them.
  std::vector<Image> take(std::string_view& bytes);

 private:
  std::string_view unpack_zstd(std::string_view packed, std::size_t size);
  std::string_view unpack_lz4(std::string_view packed, std::size_t size);
  char* reserve(std::size_t size);

  io::Warn warn_;
  std::function<void(std::string_view)> on_read_;
  std::shared_ptr<void> buffer_;
  std::size_t capacity_ = 0;
};

}  // namespace diatile::inspect
