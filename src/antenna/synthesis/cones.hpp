// A product of second-order cones, in each of which the first number is at least the length of the
// rest; and Nesterov and Todd's scaling W of a pair of points in it, with W·z = W⁻¹·s = λ.
#pragma once

#include <span>
#include <vector>

#include "diatile/view.hpp"

namespace diatile::detail::antenna {

class Cones {
 public:
  /// The numbers of all cones, one after another.
  using Point = std::vector<double>;

  void add(Index size) { firsts_.push_back(firsts_.back() + size); }
  [[nodiscard]] Index count() const { return std::ssize(firsts_) - 1; }
  /// Where a cone's numbers start; for count(), how many there are.
  [[nodiscard]] Index first(Index cone) const { return firsts_[cone]; }
  [[nodiscard]] Index size(Index cone) const { return firsts_[cone + 1] - firsts_[cone]; }

  /// Sets one cone of z to the point whose product with that of s is `product`.
  void centre(Index cone, const Point& s, double product, Point& z) const;
  /// The length of one cone's numbers but the first.
  [[nodiscard]] double tail(Index cone, const Point& point) const;

  void scale_for(const Point& s, const Point& z);
  /// W² is size²·(2·w·wᵀ − diag(1, −1, …, −1)) in each cone.
  [[nodiscard]] const Point& w() const { return w_; }
  [[nodiscard]] double scale(Index cone) const { return scales_[cone]; }

  /// Multiplies by W⁻².
  void curve(Point& point) const;
  /// W⁻¹·(λ \ (target·e − (W⁻¹·ds)∘(W·dz))): what centring and the second order add to a step of z.
  [[nodiscard]] Point correction(std::span<const double> targets, const Point& ds,
                                 const Point& dz) const;
  /// How far a point can move and stay inside, which may be without end.
  [[nodiscard]] double reach(const Point& point, const Point& move) const;

 private:
  /// Calls `body(cone, first, size)`, with the commonest size as a constant.
  template <class Body>
  void for_each(const Body& body) const;

  std::vector<Index> firsts_{0};
  Point w_, lambda_;
  std::vector<double> scales_;
};

}  // namespace diatile::detail::antenna
