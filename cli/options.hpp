// Options that several subcommands take. A bad value throws ValueError.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cli/command.hpp"
#include "diatile/dtype.hpp"
#include "diatile/scalar.hpp"
#include "diatile/triangle.hpp"
#include "io/number.hpp"
#include "io/reading.hpp"

namespace diatile::cli {

/// -o, for a result called `letter`.
Option output_option(const std::string& letter, std::optional<std::string>& target);
Option dtype_option(std::optional<std::string>& target);
Option precision_option(std::optional<std::string>& target);

/// A number of bits, or 0 if there is no text.
int parse_bits(std::string_view flag, const std::optional<std::string>& text);

/// --seed, or 0 if there is no text.
std::uint64_t parse_seed(const std::optional<std::string>& text);

enum class Integers : std::uint8_t { as_reals, kept };
/// How --precision has files read.
io::Reading parse_precision(const std::optional<std::string>& text, Integers integers);

std::optional<DType> parse_dtype(const std::optional<std::string>& text,
                                 const io::Reading& reading = {});
Triangle parse_triangle(const std::string& text);
io::Number parse_scalar(std::string_view flag, const std::optional<std::string>& text,
                        double otherwise);

/// A number that multiplies an array, such as --alpha.
struct Factor {
  Scalar value;
  DType type;  ///< That of a file with this one number.

  [[nodiscard]] bool equals(double other) const {
    return value.exact().empty() && value.to_complex() == other;
  }
};
Factor parse_factor(const std::string& flag, const std::optional<std::string>& text, int otherwise,
                    const io::Reading& reading);

/// A whole number, perhaps of K, M, G or T, which are powers of 1024. 0 if there is no text.
std::int64_t parse_bytes(std::string_view flag, const std::optional<std::string>& text,
                         std::string_view examples);

}  // namespace diatile::cli
