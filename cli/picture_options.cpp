#include "cli/picture_options.hpp"

#include "cli/series.hpp"
#include "io/lines.hpp"

namespace diatile::cli {
namespace {

std::optional<double> read_zoom(std::string_view text) {
  const std::optional<double> zoom = read_finite(text);
  return zoom && *zoom >= 1 ? zoom : std::nullopt;
}

std::optional<double> read_co_polar(std::string_view text) {
  const std::string name = io::lowercase(text);
  return name == "x" ? 0 : name == "y" ? 90 : read_degrees(text);
}

}  // namespace

std::vector<Option> PictureArguments::options(std::string help) {
  return {
      {"--plot", "FILE", std::move(help), &path},
      {"--range-db", "DB", "How far its scales reach below the peak (default: to suit)", &range_db},
      {"--title", "TEXT", "Its title (default: the layout's name)", &title}};
}

antenna::PlotOptions parse_picture(const PictureArguments& arguments) {
  refuse_without_picture(arguments, "--title", arguments.title);
  refuse_without_picture(arguments, "--range-db", arguments.range_db);
  const antenna::PlotOptions defaults;
  return {
      parse_whole("--uv", arguments.uv, 2, 1'000'000'000).value_or(defaults.samples),
      parse_with(read_zoom, "--zoom", arguments.zoom, "a number of at least 1")
          .value_or(defaults.zoom),
      parse_with(read_positive, "--range-db", arguments.range_db, "a positive number, such as 50"),
      parse_with(read_co_polar, "--co-polar", arguments.co_polar, "x, y, or φ in degrees")
          .value_or(defaults.co_polar_deg),
      arguments.title.value_or("")};
}

void refuse_without_picture(const PictureArguments& arguments, std::string_view flag,
                            const std::optional<std::string>& value) {
  if (value && !arguments.path) io::fail("{} is for the picture; add --plot FILE", flag);
}

}  // namespace diatile::cli
