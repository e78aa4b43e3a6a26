// A mask's regions as sets of directions, for one array and one beam.
#pragma once

#include <functional>

#include "antenna/model.hpp"
#include "diatile/antenna/mask.hpp"

namespace diatile::detail::antenna {

/// Throws ValueError, naming the source and the region, for what is wrong whatever the array.
void check_mask(const Mask& mask);

/// "region 2", or its name in quotes.
std::string name_of_region(const Mask& mask, std::size_t index);

/// What a mask's coordinates refer to.
struct Outlook {
  Outlook(const Model& model, const Vector3& toward);

  Vector3 beam;
  double side;  ///< The sign of z on the beam's side of the horizon.
  bool is_line;
  Vector3 u_axis;
  Vector3 broadside;  ///< Across a line, on the half circle from end to end through the beam.

  /// Throws ValueError if there is no such direction. `what` is for that message.
  [[nodiscard]] Vector3 direction(const MaskPoint& point, std::string_view what) const;
};

struct Curve {
  std::function<Vector3(double)> at;
  double first, last;
};

/// The directions `polar` radians from a unit `axis`.
Curve circle_round(const Vector3& axis, double polar);

class Zone {
 public:
  Zone(const Outlook& outlook, MaskRegion region, std::string name);

  [[nodiscard]] const MaskRegion& region() const { return region_; }
  [[nodiscard]] const std::string& name() const { return name_; }

  [[nodiscard]] bool contains(const Vector3& direction) const;
  /// A number that changes wherever a curve crosses a border, or a bend of the shape.
  [[nodiscard]] Index cell(const Vector3& direction) const;
  /// What the shape multiplies the region's limits by there.
  [[nodiscard]] double shape(const Vector3& direction) const;
  /// Whole curves that hold its borders and the bends of its shape. Parts of them lie outside.
  [[nodiscard]] std::vector<Curve> outlines() const;

  /// Whether it is given by a line array's u alone. Its lower limit then holds only on
  /// half_circle(), since no weights can shape the beam round the axis.
  [[nodiscard]] bool is_along_line() const { return is_along_line_; }
  [[nodiscard]] Curve half_circle() const;
  /// Whether one of its ranges is a single value.
  [[nodiscard]] bool is_thin() const;

 private:
  [[nodiscard]] double coordinate(MaskAxis axis, const Vector3& direction) const;
  [[nodiscard]] double middle_phi() const;
  /// −1 below the range, 0 within it, and 1 above.
  [[nodiscard]] int side_of(const MaskRange& range, const Vector3& direction) const;
  [[nodiscard]] bool is_behind(const Vector3& direction) const;
  [[nodiscard]] std::vector<Curve> contours(MaskAxis axis, double value) const;
  [[nodiscard]] const MaskRange* range_of(MaskAxis axis) const;

  Outlook outlook_;
  MaskRegion region_;
  std::string name_;
  Vector3 centre_;
  std::optional<double> cut_phi_;  // If φ has one value and θ is signed.
  bool is_along_line_, is_one_sided_;
};

}  // namespace diatile::detail::antenna
