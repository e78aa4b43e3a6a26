#pragma once

#include <cstdint>

namespace diatile {

/// Entries (i, j) of a matrix: all, those with i ≥ j, or those with i ≤ j.
enum class Triangle : std::uint8_t { both, lower, upper };

}  // namespace diatile
