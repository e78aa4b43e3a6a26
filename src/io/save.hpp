// Writing arrays.
#pragma once

#include <string>

#include "diatile/view.hpp"
#include "io/matrix_file.hpp"
#include "io/output_file.hpp"

namespace diatile::io {

/// A place and a format for an array. Make it before computing, so that a bad name costs no time.
class Destination {
 public:
  /// The extension picks the format. "-" and other streams without one get text.
  explicit Destination(const std::string& path);

  [[nodiscard]] const OutputPath& path() const { return path_; }

  /// Throws unless the format can keep this shape. Only .npy and text on a stream take a batch.
  void check_holds(const Extents& shape) const;

  /// Writes a host array with any strides. Text has the fewest digits that read back exactly, and
  /// shows a vector as a column.
  void save(const ConstView& array) const;

 private:
  OutputPath path_;
  Format format_;
};

}  // namespace diatile::io
