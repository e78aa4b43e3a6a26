// The way that tiles of one shape take: into a buffer in the cache, and from there to the output.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "ops/permute/cpu/kernels.hpp"

namespace diatile::detail::cpu::tiles {

/// Room for a tile, with a line to spare before it.
class Buffer {
 public:
  explicit Buffer(Index bytes);
  [[nodiscard]] std::byte* data() const { return lines_[1].bytes; }

 private:
  struct alignas(line_bytes) Line {
    std::byte bytes[line_bytes];
  };
  std::unique_ptr<Line[]> lines_;
};

/// One carry for each row of a tile. Any tiles may share them, but those that continue each
/// other's rows gain by it.
class Carries {
 public:
  Carry* for_rows(Index rows);
  /// Until this is called, streamed tiles are not all in memory.
  void finish();

 private:
  std::vector<Carry> carries_;
};

/// The buffer holds a tile without gaps, in the order of the output's memory.
class Route {
 public:
  /// The pointers are those of any one tile, and what they point to is not touched.
  Route(const std::byte* from, std::byte* to, int element_bytes, std::span<const Axis> axes);

  [[nodiscard]] Index bytes() const { return bytes_; }
  /// Whether the input is already laid out as the buffer would be.
  [[nodiscard]] bool is_loaded() const { return is_loaded_; }
  /// The lines that `load` reads.
  [[nodiscard]] Ahead input(const std::byte* from) const { return {from + origin_.from, lines_}; }

  void load(const std::byte* from, std::byte* buffer, const Ahead& ahead) const;
  /// With carries, it writes past the cache where it can.
  void store(const std::byte* buffer, std::byte* to, const Ahead& ahead,
             Carries* carries = nullptr) const;

 private:
  void plan_loads(std::span<const Axis> axes, int element_bytes);
  void plan_stores(std::span<const Axis> axes, int element_bytes);

  const Kernels& kernels_ = kernels();
  Offset origin_{};
  Index bytes_ = 0;
  bool is_loaded_ = false;
  std::vector<Index> lines_;

  // At each spot it loads squares, or else shuffles, or else a row.
  std::vector<Offset> load_spots_;
  std::vector<Square> squares_;
  Index side_ = 0;
  std::vector<Shuffle> shuffles_;
  Index vectors_ = 0;
  Row loaded_row_{};

  std::vector<Offset> store_spots_;
  Row stored_row_{};
  bool stores_whole_lines_ = false;  // If the first row starts at one.
};

/// A tile, with its route and its first elements.
struct Move {
  const Route* route = nullptr;
  const std::byte* from = nullptr;
  std::byte* to = nullptr;

  [[nodiscard]] Ahead input() const { return route != nullptr ? route->input(from) : Ahead{}; }
};

/// Makes each shape's route when a tile first needs it.
class Routes {
 public:
  /// The extents in `axes` are replaced by the tile's. The strides must be the same for all tiles
  /// of one shape.
  Move move(const Tile& tile, const std::byte* from, std::byte* to, int element_bytes,
            std::span<const Axis> axes) {
    std::optional<Route>& route = routes_.at(tile.shape);
    if (!route) {
      std::array<Axis, most_axes> cut{};
      for (std::size_t i = 0; i < axes.size(); ++i) {
        cut[i] = {tile.extents[i], axes[i].from, axes[i].to};
      }
      route.emplace(from, to, element_bytes, std::span(cut).first(axes.size()));
    }
    return {&*route, from, to};
  }

 private:
  std::array<std::optional<Route>, Tile::shapes> routes_;
};

}  // namespace diatile::detail::cpu::tiles
