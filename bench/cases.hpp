#pragma once

#include <array>
#include <string>
#include <vector>

#include "diatile/view.hpp"

namespace diatile::bench {

/// Zero stands for none.
struct Targets {
  double bar = 0;         ///< The least acceptable speed, as a multiple of the peer's.
  double goal = 0;        ///< The speed aimed at, in the same terms,
  double floor_goal = 0;  ///< or as a share of the floor.
};

/// For gram, x is k×n and m equals n.
struct Case {
  std::string name;
  bool is_gram = false;
  DType type = f64;
  Index batch = 1;
  Index m = 0;
  Index n = 0;
  Index k = 0;
  std::array<Order, 3> orders{};  ///< Of a, b and c.
  bool positive = false;
  bool wide_weights = false;
  bool lower = false;
  Targets targets;

  /// Each operand moved once.
  [[nodiscard]] double bytes() const;
  /// Real operations. A gram, or one triangle, counts half.
  [[nodiscard]] double flops() const;
};

/// Reads "gram:f32:4000000x50" or "adb:f64:MxNxK:batch=B:order=rc". Throws ValueError.
Case parse_case(const std::string& text);

std::vector<Case> standard_cases(Device device);

}  // namespace diatile::bench
