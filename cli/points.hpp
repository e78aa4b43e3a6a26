// The positions and directions of a Fourier sum, from files or ranges.
#pragma once

#include <optional>
#include <string>

#include "cli/job.hpp"

namespace diatile::cli {

/// START:STOP:COUNT, as for numpy.linspace.
struct Range {
  double start, stop;
  Index count;
};

/// Null if the value of --grid is a file's name. Throws if it is neither.
std::optional<Range> parse_range(const std::string& text);

/// Whether an array is a vector, a row or a column of this length.
bool is_vector_of(const Extents& shape, Index length);

/// A list of points with 1 to 3 coordinates each.
class Points {
 public:
  /// A point is a row. But a lone row is a list of 1-D points if `is_1d`, or if it is too long.
  Points(std::string role, Source& source, bool is_1d);
  explicit Points(const Range& range);

  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] Index dimensions() const { return dimensions_; }
  /// "POSITIONS (r.csv, 64×2)". For files only.
  [[nodiscard]] std::string describe() const;
  [[nodiscard]] MemoryUse memory() const;
  /// Warns of a header such as y,x, since coordinates are read in the order of their columns.
  void warn_if_misordered(Console& console) const;

  /// (count, dimensions), or (count) in one dimension; without gaps, and never rounded. Throws
  /// unless the coordinates are real and finite.
  ConstView load();

 private:
  [[nodiscard]] DType type() const;

  std::string role_;
  Source* source_ = nullptr;
  Range range_{};
  std::optional<Array> generated_;
  Index count_ = 0;
  Index dimensions_ = 1;
};

}  // namespace diatile::cli
