#pragma once

#include <algorithm>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

namespace diatile::detail {

/// How many letters must be added, dropped or replaced.
inline std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

/// The names that `typed` is the start of, or is nearest to within two letters.
inline std::vector<std::string> similar_names(std::string_view typed,
                                              const std::vector<std::string>& names) {
  std::size_t least = std::min<std::size_t>(2, typed.size() / 2);
  std::vector<std::string> similar;
  for (const std::string& name : names) {
    const std::size_t distance = name.starts_with(typed) ? 0 : edit_distance(typed, name);
    if (distance > least) continue;
    if (distance < least) similar.clear();
    least = distance;
    similar.push_back(name);
  }
  return similar;
}

}  // namespace diatile::detail
