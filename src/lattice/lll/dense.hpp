// The dense side of reduction in rounds: a triangle and its transform, on either device.
#pragma once

#include <span>
#include <vector>

#include "lattice/lll/resident.hpp"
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

  Dense(Context& context, Context& host, Lower& lower, Index width, const Exact& rows);

  [[nodiscard]] double* staged(Part part, Index piece) {
    return stage_.data<double>() + (part * most_pieces_ + piece) * width_ * width_;
  }
  /// Stages the triangles.
  void fetch(std::span<const Piece> pieces);
  /// Takes all that is staged, and brings the rows and columns of changed pieces into line.
  void update(std::span<const Piece> pieces);
  /// Seysen's reduction of what lies outside the pieces of the last update. Returns
  /// the largest multiple that it took, which is infinite if the triangle has gone bad.
  double reduce_off_diagonal(bool wants_whole_inverse = false);

  /// Both bring the rows and the host's Lower up to date. The first makes the triangle afresh from
  /// the rows, and need not copy its entries to the host.
  void refresh(bool needs_host);
  void finish();

 private:
  template <class Body>
  void for_each_run(std::span<const Piece> pieces, bool only_changed, const Body& body);
  [[nodiscard]] View on_device(Part part, Index first, Index count, Index size);
  [[nodiscard]] View scratch(Array& memory, const Extents& shape, Index offset = 0) const;
  template <class Bound>
  void make_room(const Bound& bound);
  void load();
  void flush();
  void release_rows();
  bool factor_on_device();
  void set_identity(Array& square);
  bool reduce_pairs(std::span<const Index> edges, bool wants_whole_inverse);

  Context &context_, &host_;
  Lower& host_lower_;
  const Exact& rows_;
  std::optional<ResidentRows> resident_;
  std::vector<Piece> pieces_;  // As they were last updated.
  Index n_, width_, most_pieces_;
  Array stage_, device_stage_, ones_;
  Array lower_, transform_, inverse_, spare_, multiples_;
  double largest_multiple_ = 0;
  bool is_identity_ = true;
};

}  // namespace diatile::detail::lattice
