// The rows of a sweep as text.
#pragma once

#include <string>
#include <vector>

#include "diatile/antenna/sweep.hpp"

namespace diatile::cli {

/// For people: rounded, with - for a figure that is missing.
std::string aligned_table(const std::vector<antenna::SweepRow>& rows);
/// For programs: every figure with every digit, and nan for one that is missing.
std::string delimited_table(const std::vector<antenna::SweepRow>& rows, char separator);
/// Each distinct note once, with the rows that it is about unless that is all of them.
std::vector<std::string> notes_of(const std::vector<antenna::SweepRow>& rows);
/// Likewise.
std::vector<std::string> remarks_of(const std::vector<antenna::SweepRow>& rows);

}  // namespace diatile::cli
