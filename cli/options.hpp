// Options that several subcommands take. A bad value throws ValueError.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cli/command.hpp"
#include "diatile/dtype.hpp"
#include "diatile/triangle.hpp"
#include "io/number.hpp"

namespace diatile::cli {

/// -o, for a result called `letter`.
Option output_option(const std::string& letter, std::optional<std::string>& target);
Option dtype_option(std::optional<std::string>& target);

std::optional<DType> parse_dtype(const std::optional<std::string>& text);
Triangle parse_triangle(const std::string& text);
io::Number parse_scalar(std::string_view flag, const std::optional<std::string>& text,
                        double otherwise);
/// A whole number, perhaps of K, M, G or T, which are powers of 1024. 0 if there is no text.
std::int64_t parse_bytes(std::string_view flag, const std::optional<std::string>& text,
                         std::string_view examples);

}  // namespace diatile::cli
