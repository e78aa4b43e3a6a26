#include "geometry.hpp"

#include <algorithm>
#include <span>
#include <vector>

#include "fail.hpp"

namespace diatile::python {
namespace {

Operand& as_coordinates(Operand& operand, bool is_axis) {
  const std::string_view name = operand.name();
  const std::string_view operation = operand.adapter().operation();
  if (is_complex(operand.element())) {
    fail<TypeError>(operation, "{} is {}, but coordinates must be real", name,
                    describe(operand.element()));
  }
  const Extents& shape = operand.shape();
  if (shape.size() == 1) return operand;
  if (!is_axis && shape.size() == 2 && shape[1] >= 1 && shape[1] <= 3) return operand;
  const bool has_few_rows =
      !is_axis && shape.size() == 2 && shape[0] >= 1 && shape[0] <= 3 && shape[1] > 3;
  fail(operation, "{} must be {}, but its shape is {}{}", name,
       is_axis ? "a vector" : "a vector, or a row of 1 to 3 coordinates for each point",
       nb::repr(to_tuple(shape)).c_str(),
       !has_few_rows          ? ""
       : name == "directions" ? "; transpose it, or pass the axes of a grid as Grid(u, v)"
                              : "; transpose it");
}

Index dimensions(const Operand& points) {
  return points.shape().size() == 1 ? 1 : points.shape()[1];
}

}  // namespace

Extents FourierShapes::result_for(const Operand& input, bool is_adjoint) const {
  const Extents& summed = is_adjoint ? directions : positions;
  const Extents& shape = input.shape();
  if (shape.size() < summed.size() ||
      !std::equal(summed.begin(), summed.end(), shape.end() - summed.size())) {
    fail(input.adapter().operation(), "{} has the shape {}, but must end in {}, one for each {}",
         input.name(), nb::repr(to_tuple(shape)).c_str(), nb::repr(to_tuple(summed)).c_str(),
         is_adjoint ? "direction" : "position");
  }
  Extents result(std::span(shape.begin(), shape.end() - summed.size()));
  const Extents& made = is_adjoint ? positions : directions;
  if (result.size() + made.size() > max_rank) {
    fail(input.adapter().operation(), "{} has {} batch axes, but the result can have only {} axes",
         input.name(), result.size(), max_rank);
  }
  for (const Index extent : made) result.push_back(extent);
  return result;
}

Geometry::Geometry(Call& call, Operand& positions, nb::handle directions, bool is_grid)
    : positions_(as_coordinates(positions, false)), is_grid_(is_grid) {
  const std::string_view operation = positions_.adapter().operation();
  const Index wanted = dimensions(positions_);
  if (!is_grid) {
    directions_[0] = &as_coordinates(call.input("directions", directions), false);
    if (dimensions(*directions_[0]) == wanted) return;
    fail(operation, "positions are {}-D, but directions are {}-D (their shapes are {} and {}){}",
         wanted, dimensions(*directions_[0]), nb::repr(to_tuple(positions_.shape())).c_str(),
         nb::repr(to_tuple(directions_[0]->shape())).c_str(),
         directions_[0]->shape() == Extents{wanted} ? "; for one direction, pass a list of one"
                                                    : "");
  }
  constexpr std::array<std::string_view, 3> names{"the grid's u", "the grid's v", "the grid's w"};
  const auto axes = nb::cast<nb::tuple>(directions);
  if (std::cmp_not_equal(axes.size(), wanted)) {
    fail(operation, "positions are {}-D, but the grid is {}-D (the shape of positions is {})",
         wanted, axes.size(), nb::repr(to_tuple(positions_.shape())).c_str());
  }
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    directions_.at(axis) = &as_coordinates(call.input(names.at(axis), axes[axis]), true);
  }
}

FourierShapes Geometry::shapes() const {
  FourierShapes shapes{{positions_.shape()[0]}, {}};
  for (const Operand* array : directions_) {
    if (array != nullptr) shapes.directions.push_back(array->shape()[0]);
  }
  return shapes;
}

DType Geometry::promote(const Call& call, const Operand* input) const {
  const DType type =
      call.promote({&positions_, directions_[0], directions_[1], directions_[2], input});
  return type.real_part() == f32 ? c64 : c128;
}

void Geometry::widen() {
  positions_.widen();
  for (Operand* array : directions_) {
    if (array != nullptr) array->widen();
  }
}

Directions Geometry::directions() const {
  if (!is_grid_) return directions_[0]->view();
  std::vector<ConstView> axes;
  for (Operand* axis : directions_) {
    if (axis != nullptr) axes.emplace_back(axis->view());
  }
  return Directions::grid(std::move(axes));
}

}  // namespace diatile::python
