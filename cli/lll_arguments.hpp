// The options of `lll`: its own, and all of fplll's.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.hpp"
#include "diatile/lll.hpp"

namespace diatile::cli {

struct LllArguments {
  std::optional<std::string> input, output, transform, plot, formats;
  std::optional<std::string> delta, eta, depth;
  std::optional<std::string> algorithm, method, float_type, integer_type, precision, lovasz;
  bool is_gram = false, only_checks = false, is_verbose = false;
  /// fplll's options that have no effect here, by name.
  std::map<std::string, std::optional<std::string>> idle_values;
  std::map<std::string, bool> idle_flags;

  /// They point into this object.
  std::vector<Option> options();
  /// Checks all but the files and -of, and warns of those that belong to other algorithms.
  [[nodiscard]] LllOptions checked(Console& console) const;
};

/// The message of `lll` or `check_lll`, without the function's name.
std::string_view cause_of(const ValueError& error);

}  // namespace diatile::cli
