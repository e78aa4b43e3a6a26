// The ways in which the CPU can compute a product.
#pragma once

#include <array>
#include <string_view>

namespace diatile::detail::cpu {

/// Backend::forced_method takes these names.
inline constexpr std::array<std::string_view, 1> method_names{"loops"};

}  // namespace diatile::detail::cpu
