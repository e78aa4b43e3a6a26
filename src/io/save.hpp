// Writing arrays.
#pragma once

#include <string>
#include <vector>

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
  [[nodiscard]] Format format() const { return format_; }

  /// Throws unless the format can keep such an array. Only .npy and text on a stream take a batch,
  /// and only text takes an mp type.
  void check_holds(const Extents& shape, bool is_mp = false) const;

  /// Writes a host array with any strides. Text has the fewest digits that read back exactly, and
  /// shows a vector as a column.
  void save(const ConstView& array) const;

 private:
  OutputPath path_;
  Format format_;
};

struct Delivery {
  const Destination* destination;
  ConstView array;
};

/// The whole of a file that is no array, such as a picture.
struct Attachment {
  OutputPath path;
  std::string content;
};

/// Saves them all, or after a failure leaves every file as it was. Streams, which cannot be taken
/// back, are written once the files are on the disk.
void save_together(const std::vector<Delivery>& deliveries,
                   const std::vector<Attachment>& attachments = {});

}  // namespace diatile::io
