// NumPy's .npz: a zip archive of .npy files, here without compression.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "diatile/view.hpp"
#include "io/output_file.hpp"

namespace diatile::detail::antenna {

/// It never seeks, so the file may be a pipe.
class NpzWriter {
 public:
  /// Sizes and offsets from `zip64_from` on take zip's 64-bit form. Tests lower it.
  explicit NpzWriter(io::OutputFile& file, std::uint64_t zip64_from = 0xFFFF'FFFF)
      : file_(file), zip64_from_(zip64_from) {}

  /// A host array without gaps.
  void add(std::string_view name, const ConstView& dense);
  /// A string with no axes, which loads without pickle.
  void add_ascii(std::string_view name, std::string_view text);
  /// Writes the archive's directory.
  void finish();

 private:
  void add_member(std::string_view name, std::string_view header, std::string_view data);
  void write(std::string_view bytes);

  io::OutputFile& file_;
  std::uint64_t zip64_from_;
  std::uint64_t written_ = 0, members_ = 0;
  std::string directory_;
};

}  // namespace diatile::detail::antenna
