// The passes of passes.hpp, as plain calls. Those that return a value wait for the stream.
#pragma once

#include <optional>
#include <vector>

#include "diatile/scalar.hpp"
#include "ops/mp/passes.hpp"

namespace diatile::detail::big {

/// Rounds, and does not check that integers fit. `where` is as in Convert.
void assign(Context& context, const Grid& to, const Grid& from, Band band = {},
            const Grid& where = {});
void fill(Context& context, const Grid& to, double value, const Grid& where = {});
/// Zeros, with ones on the diagonal.
void set_identity(Context& context, const Grid& to);
/// Copies the lower triangle to the upper.
void mirror(Context& context, const Grid& square);
/// The first entry that the type cannot hold.
std::optional<Place> first_misfit(Context& context, const Grid& from, DType type, Band band = {});

void combine(Context& context, const Grid& out, const Grid& a, Operator operation, const Grid& b,
             Band band = {});

/// Floats of the same values, from any real type.
Owned exact_floats(Context& context, const Grid& from);
/// One float, which broadcasts.
Owned exact_floats(Context& context, const Scalar& value);

/// Row-major.
std::vector<Size> sizes_of(Context& context, const Grid& floats);
/// For each row.
std::vector<Extremes> extremes_of(Context& context, const Grid& floats);

/// "[2, 0, 5]": the entry of a view that `for_each_batch` reached at `first`.
std::string describe_entry(const Extents& shape, Index first, const Place& place);

}  // namespace diatile::detail::big
