#include "antenna/files/field_columns.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "antenna/vectors.hpp"
#include "io/cells.hpp"
#include "io/lines.hpp"

namespace diatile::detail::antenna {
namespace {

// A word that names may hold, and the spellings that stand for it.
struct HeaderWord {
  std::string_view meaning, spellings;
};

constexpr std::array<HeaderWord, 30> header_words{{
    {"theta", "theta th θ ϑ Θ et"},
    {"phi", "phi φ ϕ Φ ep"},
    {"ph", "ph"},
    {"co", "co copol copolar horiz"},
    {"cross", "cross crosspol crosspolar xpol cx xp vert"},
    {"right", "rhc rhcp right"},
    {"left", "lhc lhcp left"},
    {"re", "re real"},
    {"im", "im imag imaginary"},
    {"abs", "abs mag magnitude |"},
    {"amplitude", "amp ampl amplitude"},
    {"phase", "phase pha phs arg"},
    {"angle", "angle ang"},
    {"deg", "deg degs degree degrees ° º"},
    {"rad", "rad radian radians"},
    {"db", "db dbi dbic db10 db20 dbv"},
    {"field", "e f field pattern value v volts"},
    {"mv", "mv"},
    {"uv", "uv µv"},
    {"power", "gain g grlz dir directivity power"},
    {"linear", "linear lin ratio"},
    {"frequency", "freq frequency"},
    {"hz", "hz"},
    {"khz", "khz"},
    {"mhz", "mhz"},
    {"ghz", "ghz"},
    {"axial", "ax axial"},
    {"index", "index"},
    {"m", "m"},
    {"", "total tot realized realised pol polar part in"},
}};

using HeaderMeanings = std::vector<std::string_view>;

// Cuts letters such as "reetheta" into the fewest known words.
std::optional<HeaderMeanings> meanings_of_letters(std::string_view letters) {
  if (letters.size() > 60) return std::nullopt;
  std::vector<std::optional<HeaderMeanings>> up_to(letters.size() + 1);
  up_to[0].emplace();
  for (std::size_t at = 0; at < letters.size(); ++at) {
    const std::optional<HeaderMeanings>& before = up_to[at];
    if (!before) continue;
    for (auto [meaning, rest] : header_words) {
      while (!rest.empty()) {
        const std::string_view word = rest.substr(0, rest.find(' '));
        rest.remove_prefix(std::min(word.size() + 1, rest.size()));
        if (!letters.substr(at).starts_with(word)) continue;
        std::optional<HeaderMeanings>& after = up_to[at + word.size()];
        if (after && after->size() <= before->size() + 1) continue;
        after = before;
        after->push_back(meaning);
        if (word == "et" || word == "ep") after->emplace_back("field");
      }
    }
  }
  return up_to.back();
}

std::optional<HeaderMeanings> meanings_of_name(std::string_view name) {
  const std::string lower = io::lowercase(name);
  HeaderMeanings all;
  for (std::string_view rest = lower; !rest.empty();) {
    const std::string_view letters = rest.substr(0, rest.find_first_of(" \t_-.,/()[]{}\"'"));
    rest.remove_prefix(std::min(letters.size() + 1, rest.size()));
    const std::optional<HeaderMeanings> some = meanings_of_letters(letters);
    if (!some) return std::nullopt;
    all.insert(all.end(), some->begin(), some->end());
  }
  return all;
}

class NameWords {
 public:
  explicit NameWords(HeaderMeanings words) : words_(std::move(words)) {
    // "ph" is φ in Eph, but the phase in Eth_ph and Eph_ph.
    for (std::string_view& word : words_) {
      if (word == "ph") word = component() != FieldComponent::total ? "phase" : "phi";
    }
  }

  [[nodiscard]] bool has(std::string_view word) const {
    return std::ranges::find(words_, word) != words_.end();
  }

  [[nodiscard]] FieldComponent component() const {
    // In the order of FieldComponent.
    constexpr std::array<std::string_view, 6> names{"theta", "phi", "co", "cross", "right", "left"};
    const auto* found = std::ranges::find_if(names, [&](auto name) { return has(name); });
    return static_cast<FieldComponent>(found == names.end() ? 0 : found - names.begin() + 1);
  }

  [[nodiscard]] FieldRole role() const {
    if (words_.empty() || has("axial") || has("index")) return FieldRole::unneeded;
    if (has("frequency") || has("hz") || has("khz") || has("mhz") || has("ghz")) {
      return FieldRole::frequency;
    }
    if (has("theta") && has("phi")) return FieldRole::unknown;
    const auto is_about_angles = [](std::string_view word) {
      return word == "theta" || word == "phi" || word == "angle" || word == "deg" ||
             word == "rad" || word.empty();
    };
    if (std::ranges::all_of(words_, is_about_angles)) {
      return has("theta") ? FieldRole::theta : has("phi") ? FieldRole::phi : FieldRole::unknown;
    }
    if (has("phase") || has("angle") || has("deg") || has("rad")) return FieldRole::phase;
    // "re" comes last, since HFSS calls the far field rE, as in im(rETheta).
    if (has("im")) return FieldRole::imaginary;
    if (has("abs") || has("db") || has("power")) return FieldRole::magnitude;
    if (has("re")) return FieldRole::real;
    const bool is_value = has("field") || has("amplitude") || component() != FieldComponent::total;
    return is_value ? FieldRole::value : FieldRole::unknown;
  }

 private:
  HeaderMeanings words_;
};

std::vector<std::string_view> names_between_blanks(std::string_view header) {
  std::vector<std::string_view> names;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t at = 0; at < header.size(); ++at) {
    const char c = header[at];
    if (c == '(' || c == '[') ++depth;
    if (c == ')' || c == ']') --depth;
    const bool starts_name = at > 0 && io::is_blank(header[at - 1]) && !io::is_blank(c) &&
                             depth == 0 && c != ')' && c != ']' &&
                             std::count(&header[start], &header[at], '"') % 2 == 0;
    if (!starts_name) continue;
    names.push_back(io::trimmed(header.substr(start, at - start)));
    start = at;
  }
  names.push_back(header.substr(start));
  return names;
}

}  // namespace

FieldColumn field_column(std::string_view name) {
  FieldColumn column{std::string(name)};
  std::optional<HeaderMeanings> meanings = meanings_of_name(name);
  if (!meanings) return column;
  const NameWords words(std::move(*meanings));
  column.role = words.role();
  column.component = words.component();
  column.is_db = words.has("db");
  column.is_power = words.has("power");
  column.is_field = words.has("field") || words.has("re") || words.has("mv") || words.has("uv");
  constexpr std::array<std::pair<std::string_view, double>, 9> units{{{"linear", 1},
                                                                      {"mv", 1e-3},
                                                                      {"uv", 1e-6},
                                                                      {"deg", 1},
                                                                      {"rad", 1 / degree},
                                                                      {"hz", 1},
                                                                      {"khz", 1e3},
                                                                      {"mhz", 1e6},
                                                                      {"ghz", 1e9}}};
  for (const auto& [unit, scale] : units) {
    if (!words.has(unit)) continue;
    column.has_unit = true;
    column.scale = scale;
  }
  return column;
}

std::vector<FieldColumn> field_columns(std::string_view header) {
  std::vector<std::string_view> names;
  for (const auto separator :
       {io::Separator::semicolon, io::Separator::comma, io::Separator::tab}) {
    std::vector<io::Cell> cells;
    io::split_cells(header, separator, cells);
    if (cells.size() < 2) continue;
    for (const io::Cell& cell : cells) names.push_back(cell.text);
    break;
  }
  if (names.empty()) names = names_between_blanks(io::trimmed(header));
  std::vector<FieldColumn> columns(names.size());
  std::ranges::transform(names, columns.begin(), field_column);
  return columns;
}

}  // namespace diatile::detail::antenna
