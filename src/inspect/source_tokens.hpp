// CUDA source as tokens, before the preprocessor has run.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace diatile::inspect {

struct SourceToken {
  /// A word, a number or one mark. Any literal is a lone ". A directive runs from # to "\n".
  std::string text;
  std::int64_t line = 0;
  /// If it is in a comment only because the line above ends in a backslash, that line. Else 0.
  std::int64_t swallowed_by = 0;
  bool follows_space = false;

  [[nodiscard]] bool is_word() const;
};

/// Leaves out comments, apart from the lines that one has swallowed.
std::vector<SourceToken> source_tokens(std::string_view text);

}  // namespace diatile::inspect
