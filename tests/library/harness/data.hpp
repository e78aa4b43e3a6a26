#pragma once

#include <cstdint>
#include <string_view>

#include "harness/case.hpp"

namespace diatile::test {

enum class Role : std::uint8_t { a, d, b };

/// Fills a host view with the case's kind of data.
void fill(const Case& spec, Role role, const View& view);

std::string_view name_of(Data data);

}  // namespace diatile::test
