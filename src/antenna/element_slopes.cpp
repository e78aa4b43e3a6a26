// Local polynomials along the lines of an element's grid, for its slopes and its gaps.
#include <algorithm>
#include <span>

#include "antenna/element_data.hpp"

namespace diatile::detail::antenna {
namespace {

struct Knot {
  double angle;
  Components value;
};

// Lagrange's weight of knot k at x, without the factor of the knot `skipped`.
double knot_weight(std::span<const Knot> knots, std::size_t k, double x, std::size_t skipped) {
  double weight = 1;
  for (std::size_t other = 0; other < knots.size(); ++other) {
    if (other == k) continue;
    weight *=
        (other == skipped ? 1 : x - knots[other].angle) / (knots[k].angle - knots[other].angle);
  }
  return weight;
}

// Of the quartic through the five nearest knots. knot(offset) gives none past the end of the data.
template <class KnotAt>
Components slope_through(const KnotAt& knot) {
  const std::optional<Knot> centre = knot(0);
  if (!centre) return {};
  std::array<Knot, 5> knots{*centre};
  std::size_t count = 1;
  std::array<bool, 2> goes_on{true, true};
  for (int distance = 1; distance < 5; ++distance) {
    for (int side = 0; side < 2; ++side) {
      if (!goes_on[side] || count == knots.size()) continue;
      const std::optional<Knot> next = knot(side == 0 ? distance : -distance);
      goes_on[side] = next.has_value();
      if (next) knots[count++] = *next;
    }
  }
  Components slope;
  for (std::size_t k = 1; k < count; ++k) {
    slope = slope + (knots[k].value + centre->value * -1) *
                        knot_weight({knots.data(), count}, k, centre->angle, 0);
  }
  return slope;
}

class GridLines {
 public:
  explicit GridLines(const Radiator& table)
      : table_(table),
        mesh_(table.shape.mesh),
        sign_past_pole_(table.shape.is_polarised && !mesh_.is_ludwig ? -1 : 1) {
    for (const double phi : table.phis) {
      const double far = phi < pi - Mesh::snap ? phi + pi : phi - pi;
      const int j = Mesh::last_below(mesh_.phis, mesh_.phi_count, far + 1e-5);
      opposites_.push_back(std::fabs(table.phis[j] - far) < 1e-5 ? j : -1);
    }
  }

  // A meridian goes on through a pole, if the one opposite is there.
  [[nodiscard]] std::optional<Knot> down(int i, int j) const {
    const int last = mesh_.theta_count - 1;
    if (i >= 0 && i <= last) return known(table_.thetas[i], i, j, &Node::value, 1);
    const double pole = i < 0 ? 0 : pi;
    const int mirrored = i < 0 ? -i : 2 * last - i;
    if (std::fabs(table_.thetas[i < 0 ? 0 : last] - pole) > Mesh::snap || opposites_[j] < 0 ||
        mirrored < 0 || mirrored > last) {
      return {};
    }
    return known(2 * pole - table_.thetas[mirrored], mirrored, opposites_[j], &Node::value,
                 sign_past_pole_);
  }

  [[nodiscard]] std::optional<Knot> round(int i, int j, int offset, Components Node::* part) const {
    double angle = 0;
    for (; offset > 0; --offset, j = (j + 1) % mesh_.phi_count) angle += table_.phi_steps[j];
    for (; offset < 0; ++offset) {
      j = (j + mesh_.phi_count - 1) % mesh_.phi_count;
      angle -= table_.phi_steps[j];
    }
    if (std::isnan(angle)) return {};
    return known(angle, i, j, part, 1);
  }

 private:
  [[nodiscard]] std::optional<Knot> known(double angle, int i, int j, Components Node::* part,
                                          double sign) const {
    const Node& node = table_.nodes[Index{i} * mesh_.phi_count + j];
    if (!node.value.is_known()) return {};
    return Knot{angle, node.*part * sign};
  }

  const Radiator& table_;
  const Mesh& mesh_;
  double sign_past_pole_;
  std::vector<int> opposites_;
};

}  // namespace

void find_slopes(Radiator& table) {
  const GridLines lines(table);
  const Mesh& mesh = table.shape.mesh;
  for (int i = 0; i < mesh.theta_count; ++i) {
    Node* const row = &table.nodes[Index{i} * mesh.phi_count];
    for (int j = 0; j < mesh.phi_count; ++j) {
      row[j].by_theta = slope_through([&](int offset) { return lines.down(i + offset, j); });
    }
    for (int j = 0; j < mesh.phi_count; ++j) {
      const auto round = [&](Components Node::* part) {
        return slope_through([&](int offset) { return lines.round(i, j, offset, part); });
      };
      row[j].by_phi = round(&Node::value);
      row[j].by_both = round(&Node::by_theta);
    }
  }
}

Index fill_gaps(Radiator& table) {
  const GridLines lines(table);
  const Mesh& mesh = table.shape.mesh;
  Index filled = 0;
  for (int j = 0; j < mesh.phi_count; ++j) {
    std::vector<Knot> knots;
    for (int i = 0; i < mesh.theta_count; ++i) {
      if (const std::optional<Knot> knot = lines.down(i, j)) knots.push_back(*knot);
    }
    for (int i = 0; i < mesh.theta_count; ++i) {
      Components& value = table.nodes[Index{i} * mesh.phi_count + j].value;
      const double theta = table.thetas[i];
      const auto after = std::ranges::upper_bound(knots, theta, {}, &Knot::angle);
      if (value.is_known() || after == knots.begin() || after == knots.end() ||
          after->angle - after[-1].angle > 30.01 * degree) {
        continue;
      }
      const std::span near(after - std::min<Index>(2, after - knots.begin()),
                           after + std::min<Index>(2, knots.end() - after));
      value = {};
      for (std::size_t k = 0; k < near.size(); ++k) {
        value = value + near[k].value * knot_weight(near, k, theta, k);
      }
      ++filled;
    }
  }
  return filled;
}

}  // namespace diatile::detail::antenna
