// The dense side of reduction in rounds: a triangle and its transform, on either device.
#pragma once

#include <span>
#include <vector>

#include "lattice/lll/triangle.hpp"

namespace diatile::detail::lattice {

/// A block on the diagonal, and what a thread did to it.
struct Piece {
  Index first, size;
  BlockOutcome outcome{};
};

class Dense {
 public:
  /// What the host holds for each piece, in a square of `width` entries each way.
  enum Part : std::uint8_t { triangle, transform, rotation, inverse, parts };

  Dense(Context& context, Context& host, const Lower& lower, Index width, Lattice& lattice);

  [[nodiscard]] double* staged(Part part, Index piece) {
    return stage_.data<double>() + (part * most_pieces_ + piece) * width_ * width_;
  }
  /// Stages the triangles.
  void fetch(std::span<const Piece> pieces);
  /// Takes all that is staged, and brings the rows and columns of changed pieces into line.
  void update(std::span<const Piece> pieces);
  /// Seysen's reduction of what lies outside the pieces, which were the last to be updated. Returns
  /// false if the triangle has gone bad.
  bool reduce_off_diagonal(std::span<const Piece> pieces);

  /// Applies the transform so far to the lattice, and starts a new one.
  void flush();
  /// Whether that had to be done because the transform grew too large.
  [[nodiscard]] bool has_overflowed() const { return has_overflowed_; }
  void store(Lower& lower);

 private:
  template <class Body>
  void for_each_run(std::span<const Piece> pieces, bool only_changed, const Body& body);
  [[nodiscard]] View on_device(Part part, Index first, Index count, Index size);
  [[nodiscard]] View scratch(Array& memory, const Extents& shape) const;
  void make_room(double factor);
  void set_identity(Array& square);
  void halve(std::span<const Piece> pieces, bool needs_inverse);
  [[nodiscard]] double largest(const Array& square);

  Context &context_, &host_;
  Lattice& lattice_;
  std::span<const Index> shifts_;
  Index n_, width_, most_pieces_;
  Array stage_, device_stage_, ones_;
  Array lower_, transform_, step_, inverse_, spare_, multiples_;
  bool is_identity_ = true, has_overflowed_ = false;
};

}  // namespace diatile::detail::lattice
