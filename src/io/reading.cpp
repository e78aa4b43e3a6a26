#include "io/reading.hpp"

#include "io/lines.hpp"
#include "io/messages.hpp"
#include "io/number.hpp"

namespace diatile::io {

bool Reading::takes(std::string_view text) const {
  return parse_number(text) || (is_exact() && exact_spelling(text));
}

std::string Reading::why_not(std::string_view text) const {
  if (remedy.empty() || !exact_spelling(text)) return why_not_a_number(text);
  if (text.find('/') == npos) return why_not_a_number(text).append(remedy);
  return fmt::format("holds {}, a fraction{}", excerpt(text), remedy);
}

}  // namespace diatile::io
