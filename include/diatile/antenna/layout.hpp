// Where an array's elements are; see docs/layouts.md.
#pragma once

#include <complex>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "diatile/antenna/angles.hpp"
#include "diatile/view.hpp"

namespace diatile::antenna {

/// An element's own axes, in the layout's. They need not have unit length.
struct Orientation {
  Vector3 normal{0, 0, 1};  ///< Its z axis, along which it looks.
  /// Only the part across `normal` counts. Zero is the way that θ grows at `normal`, or +x at a
  /// pole.
  Vector3 x_axis{0, 0, 0};

  friend bool operator==(const Orientation&, const Orientation&) = default;
};

struct Layout {
  std::vector<Vector3> positions;  ///< In any unit of length.
  std::vector<Orientation>
      orientations{};                   ///< One for each element, or none for the layout's axes.
  std::string source{};                 ///< The file's name, or the kind of a generated layout.
  std::vector<std::string> remarks{};   ///< How a file was understood.
  std::vector<std::string> warnings{};  ///< What may have been misread.
};

/// Generated layouts are centred on the origin. A line lies along x.
Layout line_layout(Index count, double spacing);
/// x varies fastest.
Layout grid_layout(Index count_x, Index count_y, double spacing_x, double spacing_y);
/// Equilateral triangles: rows along x, and every other row shifted by half the spacing.
Layout triangular_layout(Index count_x, Index count_y, double spacing);
/// A centre, and ring n at radius n·spacing with ⌊2πn⌋ elements, the first at φ = 0.
Layout rings_layout(Index rings, double spacing);
/// A sunflower: element m is at radius·√((m + ½)/count) and the angle m·π·(3 − √5).
Layout spiral_layout(Index count, double radius);
/// Rings round the z axis, `spacing` apart, whose elements look outward.
Layout cylinder_layout(Index count_around, Index count_along, double radius, double spacing);
/// Moves each element by up to ±amount along x and along y. A seed gives the same on any machine.
Layout jittered(Layout layout, double amount, std::uint64_t seed = 0);

enum class Frame : std::uint8_t {
  automatic,  ///< Earth-centred if every element is near the Earth's surface, in metres.
  local,      ///< Used as they are.
  earth,      ///< Earth-centred metres, turned to east, north and up at the array's centre.
};

struct ReadLayoutOptions {
  /// The coordinates' columns, by name ("E,N,U") or by number from 1 ("4,5,6").
  std::string columns{};
  /// Each is "COLUMN=VALUE". A row is kept if it has one of the values for each named column.
  std::vector<std::string> where{};
  Frame frame = Frame::automatic;
};

/// From delimited text, .npy, Matrix Market or Acoular's XML. "-" is standard input.
Layout read_layout(const std::string& path, const ReadLayoutOptions& options = {});

/// The extension picks the format. "-" is standard output.
void save_layout(const std::string& path, const Layout& layout);

struct WeightsFile {
  std::vector<std::complex<double>> weights;
  std::vector<std::string> remarks{}, warnings{};
};

/// A weight for each of `count` elements: complex numbers, or amplitudes and phases.
WeightsFile read_weights(const std::string& path, Index count);

/// A .npy or .mtx file is the plain vector. Text lists the weights beside the positions, and serves
/// as a layout too; with `phase_bits`, it also numbers each phase. "-" is standard output.
void save_weights(const std::string& path, const Layout& layout,
                  std::span<const std::complex<double>> weights, int phase_bits = 0);

}  // namespace diatile::antenna
