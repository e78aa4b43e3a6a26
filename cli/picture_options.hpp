// The options that `pattern` and `synthesize` share for their pictures.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "diatile/antenna/plot.hpp"

namespace diatile::cli {

struct PictureArguments {
  std::optional<std::string> path, range_db, title;
  /// `pattern` uses these for its saved pattern too.
  std::optional<std::string> uv, zoom, co_polar;

  /// --plot with this help, --range-db and --title.
  std::vector<Option> options(std::string help);
};

/// Throws if a range or a title is given with no picture.
antenna::PlotOptions parse_picture(const PictureArguments& arguments);
/// Throws if the option is given with no picture.
void refuse_without_picture(const PictureArguments& arguments, std::string_view flag,
                            const std::optional<std::string>& value);

}  // namespace diatile::cli
