#include "antenna/files/column_names.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace diatile::detail::antenna {
namespace {

using RoleWords = std::pair<ColumnRole, std::string_view>;

// Where a name has several of these words, as "weight_re" has, the earliest row wins.
constexpr std::array<RoleWords, 15> words_of_roles{{
    {ColumnRole::x, " x "},
    {ColumnRole::y, " y "},
    {ColumnRole::z, " z "},
    {ColumnRole::latitude, " lat latitude "},
    {ColumnRole::longitude, " lon long lng longitude "},
    {ColumnRole::real, " re real "},
    {ColumnRole::imaginary, " im imag imaginary "},
    {ColumnRole::phase, " phase phases phs ph arg "},
    {ColumnRole::amplitude, " amp ampl amplitude amplitudes mag magnitude abs gain "},
    {ColumnRole::east, " e east easting eastings "},
    {ColumnRole::north, " n north northing northings "},
    {ColumnRole::up, " u up h height alt altitude elev elevation "},
    {ColumnRole::polar, " r rho radius range theta phi θ φ angle az azimuth bearing "},
    {ColumnRole::weight, " w weight weights taper excitation coefficient "},
    {ColumnRole::label,
     " id idx index i no nr num number name label element elem antenna ant mic microphone sensor "
     "channel ch station tile point row col unnamed "},
}};

constexpr std::array<std::pair<std::string_view, std::string_view>, 11> words_of_units{{
    {"m", " m metre metres meter meters "},
    {"mm", " mm millimetre millimetres millimeter millimeters "},
    {"cm", " cm centimetre centimetres centimeter centimeters "},
    {"km", " km kilometre kilometres kilometer kilometers "},
    {"µm", " um µm μm micron microns "},
    {"inches", " in inch inches "},
    {"feet", " ft foot feet "},
    {"wavelengths", " λ lambda lam wl wavelength wavelengths "},
    {"deg", " ° deg degree degrees "},
    {"rad", " rad radian radians "},
    {"db", " db "},
}};

bool is_word_among(std::string_view words, const std::string& word) {
  return words.find(" " + word + " ") != io::npos;
}

// "nx", "xpos" and "posx" are two words each.
void add_word(std::vector<std::string>& words, const std::string& word) {
  constexpr std::string_view affixes = " n p pos position coord loc etrs itrf ecef ";
  const auto is_axis = [](char c) { return c >= 'x' && c <= 'z'; };
  if (word.empty()) return;
  const std::string front = word.substr(0, word.size() - 1);
  if (is_axis(word.back()) && is_word_among(affixes, front)) {
    words.insert(words.end(), {front, word.substr(front.size())});
  } else if (is_axis(word.front()) && word.size() > 2 && is_word_among(affixes, word.substr(1))) {
    words.insert(words.end(), {word.substr(0, 1), word.substr(1)});
  } else {
    words.push_back(word);
  }
}

// Split at punctuation, and before the capital in "posX" but not in "dB".
std::vector<std::string> words_in_name(std::string_view name) {
  std::vector<std::string> words;
  std::string word;
  for (const char c : name) {
    const bool is_capital = c >= 'A' && c <= 'Z';
    const bool in_word = is_capital || (c >= 'a' && c <= 'z') || io::is_digit(c) ||
                         static_cast<unsigned char>(c) >= 0x80;
    if (!in_word || (is_capital && !word.empty() && word.back() >= 'a' && word != "d")) {
      add_word(words, io::lowercase(std::exchange(word, {})));
    }
    if (in_word) word += c;
  }
  add_word(words, io::lowercase(word));
  return words;
}

}  // namespace

int ColumnName::axis() const {
  if (role < ColumnRole::x || role > ColumnRole::up || unit == "deg" || unit == "rad") return -1;
  return (static_cast<int>(role) - static_cast<int>(ColumnRole::x)) % 3;
}

bool ColumnName::is_compass() const { return role >= ColumnRole::east && role <= ColumnRole::up; }

ColumnName parse_column_name(std::string_view name) {
  ColumnName parsed;
  std::vector<std::string> words = words_in_name(name);
  if (words.empty()) parsed.role = ColumnRole::label;
  // The last unit wins, for "x in mm".
  std::erase_if(words, [&](const std::string& word) {
    const auto* const found = std::ranges::find_if(
        words_of_units, [&](const auto& entry) { return is_word_among(entry.second, word); });
    if (found != words_of_units.end()) parsed.unit = found->first;
    return found != words_of_units.end();
  });
  for (const RoleWords& entry : words_of_roles) {
    const auto word = std::ranges::find_if(
        words, [&](const std::string& text) { return is_word_among(entry.second, text); });
    if (word == words.end()) continue;
    parsed.role = entry.first;
    words.erase(word);
    break;
  }
  for (const std::string& word : words) parsed.family += (parsed.family.empty() ? "" : " ") + word;
  return parsed;
}

bool is_known_column_name(std::string_view name) {
  const ColumnName parsed = parse_column_name(name);
  // A sentence is no name, whatever words it holds.
  return !name.empty() && parsed.role != ColumnRole::unknown &&
         std::ranges::count(parsed.family, ' ') < 2;
}

std::vector<ColumnName> column_names_of(const io::MixedTable& table) {
  std::vector<ColumnName> names(table.survey().contents.size());
  std::ranges::transform(table.survey().names, names.begin(), parse_column_name);
  // If the header starts with a name for the labels, it is another column that has none.
  if (table.survey().lacks_first_name && names[1].role <= ColumnRole::label) {
    io::fail_at(table.name(), table.survey().example.number,
                "this row has {} cells, but line {} has {}; name each column", names.size(),
                table.survey().header_line, io::counted(std::ssize(names) - 1, "name"));
  }
  return names;
}

Serial first_column_as_serial(const Array& matrix) {
  const Index rows = matrix.shape()[0];
  if (rows < 2 || matrix.dtype() != f64) return Serial::no;
  const auto* const values = matrix.data<double>();
  double previous = -1;
  for (Index row = 0; row < rows; ++row) {
    const double value = values[row * matrix.shape()[1]];
    if (value <= previous || value != std::floor(value)) return Serial::no;
    previous = value;
  }
  return rows > 2 && previous - values[0] == static_cast<double>(rows - 1) ? Serial::counting
                                                                           : Serial::rising;
}

}  // namespace diatile::detail::antenna
