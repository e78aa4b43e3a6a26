// The cases of diatile-bench-lll, and their bases.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "diatile/array.hpp"

namespace diatile::bench {

enum class Family : std::uint8_t { q_ary, knapsack, goldstein_mayer, uniform, coppersmith };

/// A peer's time over ours should reach these. A peer without a bar is only shown.
struct LllTarget {
  std::string peer;
  double bar = 0, goal = 0;
};

struct LllCase {
  std::string name;
  Family family = Family::q_ary;
  Index rows = 0, bits = 0, count = 1;
  bool is_on_host = false;  ///< The input and the result, even for a GPU.
  bool is_reduced = false, is_disturbed = false;
  std::vector<LllTarget> targets{};
};

/// With no names, the device's standard cases. A name that only starts some of those picks them.
std::vector<LllCase> chosen_lll_cases(const std::vector<std::string>& names, Device device);

/// (count, rows, columns) on the host, in a type with room for any reduced form. Coppersmith's
/// apart, the first basis is that of `latticegen -randseed SEED`.
Array make_bases(const LllCase& spec, int seed);

}  // namespace diatile::bench
