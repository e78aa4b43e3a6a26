// The limits of three generations, for tests of plans.
#pragma once

#include "cuda/limits.hpp"

namespace diatile::test {

inline constexpr detail::cuda::Limits turing{75, 40, 65'536};
inline constexpr detail::cuda::Limits hopper{90, 132, 232'448};
inline constexpr detail::cuda::Limits blackwell{120, 170, 101'376};

}  // namespace diatile::test
