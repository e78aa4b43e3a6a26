// The options that say in which directions a pattern is wanted.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/picture_options.hpp"
#include "cli/series.hpp"
#include "diatile/antenna/pattern.hpp"

namespace diatile::cli {

struct DirectionArguments {
  std::optional<std::string> theta, phi, azimuth, elevation, file;
  std::vector<std::string> cuts;

  /// With --uv and --zoom, which are the picture's too.
  std::vector<Option> options(PictureArguments& picture);
};

/// One coordinate of a grid.
struct GridAxis {
  Series series;
  /// If not 0, the series is one range that the user gave no count for, and this is its first step.
  double step = 0;
};

class DirectionRequest {
 public:
  /// With a plot, --uv and --zoom are the plot's, and so go with any other directions.
  /// `map` is `picture`, parsed.
  DirectionRequest(const DirectionArguments& arguments, const PictureArguments& picture,
                   const antenna::PlotOptions& map);

  /// Whether the user asked for a pattern in these directions.
  [[nodiscard]] bool is_explicit() const { return is_explicit_; }
  /// Whether they lie round the beam.
  [[nodiscard]] bool follows_beam() const { return is_uv_grid() && zoom_ != 1; }
  /// It grows with read_file and refine_for.
  [[nodiscard]] double count() const;

  void read_file(Console& console);
  /// Raises the counts that were not given, until they resolve this antenna's lobes or are large.
  /// Gives a remark if the beam may then still fall between the samples.
  std::optional<std::string> refine_for(const antenna::Antenna& antenna);
  [[nodiscard]] antenna::Sampling sampling(const antenna::Angles& beam) const;

 private:
  [[nodiscard]] bool is_uv_grid() const {
    return !file_ && coordinates_ == antenna::Coordinates::uv;
  }

  std::optional<std::string> file_;
  double zoom_;
  bool is_explicit_ = true;
  antenna::Coordinates coordinates_ = antenna::Coordinates::uv;
  std::array<GridAxis, 2> axes_;
  antenna::Sampling list_;
};

/// "721×1, with θ from -90° to 90° and φ = 0°".
std::string describe_sampling(const antenna::Sampling& sampling);

}  // namespace diatile::cli
