// One call of transpose, permute, transpose_in_place or ratios, and ways to draw one.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "diatile/ratios.hpp"
#include "diatile/transpose.hpp"
#include "harness/case.hpp"
#include "harness/placed.hpp"

namespace diatile::test {

inline constexpr DType u8 = dtype_of<std::uint8_t>;
/// Elements of 1, 2, 4, 8 and 16 bytes.
inline constexpr std::array each_size{u8, f16, f32, f64, c128};
inline constexpr std::array scalable_types{f16, f32, f64, c64, c128};

enum class Call : std::uint8_t { transpose, permute, in_place, ratios, ratios_in_place };

struct Movement {
  Call call = Call::transpose;
  DType type = f32;
  Extents shape = {};  ///< Of a.
  Extents axes = {};   ///< Only for permute.
  Layout a = {};
  Layout out = {};  ///< Unused in place.
  TransposeOptions options = {};
  /// Numbers that are scaled or divided lie from -1 to 1, unless they are from the whole range and
  /// past it. Elements that only move are random bits.
  bool extreme = false;

  // Only for ratios.
  Triangle triangle = Triangle::lower;
  std::optional<Layout> transposed = std::nullopt;
  bool real_diagonal = false;
  std::vector<DiagonalZero> zeros = {};  ///< Their signs are random.

  [[nodiscard]] bool is_ratios() const { return call >= Call::ratios; }
  [[nodiscard]] bool is_in_place() const {
    return call == Call::in_place || call == Call::ratios_in_place;
  }
  [[nodiscard]] bool is_scaled() const { return options.scale.to_complex() != 1.0; }
  /// The call and its options, without the layouts.
  [[nodiscard]] std::string describe() const;
};

/// A matrix, or a batch of them, with random layouts that the call allows. ratios also gets random
/// options and zeros.
Movement varied_movement(support::Random& random, Call call, DType type, const Extents& shape);

/// A permute with random axes and layouts.
Movement varied_permute(support::Random& random, DType type, const Extents& shape);

/// Gives the movement a random scale, conjugation and kind of numbers.
Movement scaled(support::Random& random, Movement movement);

/// Mostly of each_size or c64, and sometimes of a size such as 3 or 24 bytes.
DType random_type(support::Random& random);

/// Of about `elements` elements, or fewer.
Extents random_shape(support::Random& random, int rank, Index elements);

/// Fills `block`, gaps included, with the movement's input. `a` is the view within it.
void fill_input(support::Random& random, const Movement& movement, std::span<std::byte> block,
                const View& a);

void fill_bits(support::Random& random, std::span<std::byte> block);

}  // namespace diatile::test
