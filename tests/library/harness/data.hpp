#pragma once

#include <cstdint>
#include <string_view>

#include "harness/case.hpp"

namespace diatile::test {

enum class Role : std::uint8_t { a, d, b };

/// Fills a host view with the case's kind of data.
void fill(const Case& spec, Role role, const View& view);

/// The same for a view that belongs to no case. `data` is random, integers or positive.
void fill(const View& view, Data data, std::uint64_t seed);

std::string_view name_of(Data data);

}  // namespace diatile::test
