// The names of windows, read and written.
#include <algorithm>
#include <array>
#include <cmath>

#include "antenna/windows.hpp"
#include "io/lines.hpp"
#include "io/messages.hpp"
#include "io/number.hpp"

namespace diatile::detail::antenna {
namespace {

struct WindowName {
  WindowKind kind;
  std::string_view name, title;
  std::string_view parameter{}, example{};
  double least = 0, most = 0;
};

// In the order of WindowKind.
constexpr std::array<WindowName, 13> window_names{{
    {WindowKind::uniform, "uniform", "uniform"},
    {WindowKind::chebyshev, "chebyshev", "Chebyshev", "DB", "30", 1, 200},
    {WindowKind::taylor, "taylor", "Taylor", "DB", "35", 1, 200},
    {WindowKind::hamming, "hamming", "Hamming"},
    {WindowKind::hann, "hann", "Hann"},
    {WindowKind::blackman, "blackman", "Blackman"},
    {WindowKind::blackman_harris, "blackman-harris", "Blackman-Harris"},
    {WindowKind::bartlett, "bartlett", "Bartlett"},
    {WindowKind::cosine, "cosine", "cosine"},
    {WindowKind::kaiser, "kaiser", "Kaiser", "BETA", "6", 0, 100},
    {WindowKind::tukey, "tukey", "Tukey", "ALPHA", "0.5", 0, 1},
    {WindowKind::gaussian, "gaussian", "Gaussian", "ALPHA", "2.5", 0, 20},
    {WindowKind::binomial, "binomial", "binomial"},
}};

constexpr std::array<std::array<std::string_view, 2>, 8> window_aliases{{
    {"none", "uniform"},
    {"rectangular", "uniform"},
    {"chebwin", "chebyshev"},
    {"dolph-chebyshev", "chebyshev"},
    {"hanning", "hann"},
    {"blackmanharris", "blackman-harris"},
    {"blackman_harris", "blackman-harris"},
    {"triangular", "bartlett"},
}};

constexpr int largest_nbar = 200;

std::string usage_of(const WindowName& entry) {
  return fmt::format("{}{}{}{}", entry.name, entry.parameter.empty() ? "" : ":", entry.parameter,
                     entry.kind == WindowKind::taylor ? "[:NBAR]" : "");
}

const WindowName& find_window(std::string_view word) {
  for (const auto& [alias, name] : window_aliases) {
    if (word == alias) word = name;
  }
  std::string choices;
  for (const WindowName& entry : window_names) {
    if (word == entry.name) return entry;
    choices += (choices.empty() ? "" : ", ") + usage_of(entry);
  }
  fail("taper: there is no taper named {}; choose from {}", io::excerpt(word), choices);
}

std::vector<std::string_view> parts_between_colons(std::string_view text) {
  std::vector<std::string_view> parts;
  for (std::size_t colon = 0; colon != io::npos; text.remove_prefix(colon + 1)) {
    colon = text.find(':');
    parts.push_back(io::trimmed(text.substr(0, colon)));
  }
  return parts;
}

double window_parameter(const WindowName& entry, std::string_view text) {
  const bool is_level = entry.parameter == "DB";
  if (is_level && text.ends_with("db")) text = io::trimmed(text.substr(0, text.size() - 2));
  double value = io::parse_real(text).value_or(NAN);
  if (is_level) value = std::abs(value);
  if (value >= entry.least && value <= entry.most) return value;
  fail("taper: in {}, {} must be a number from {} to {}, not {}", usage_of(entry), entry.parameter,
       entry.least, entry.most, io::excerpt(text));
}

int nbar_from(std::string_view text) {
  const double value = io::parse_real(text).value_or(NAN);
  if (value >= 1 && value <= largest_nbar && value == std::floor(value)) {
    return static_cast<int>(value);
  }
  fail("taper: in taylor:DB[:NBAR], NBAR must be a whole number from 1 to {}, not {}", largest_nbar,
       io::excerpt(text));
}

}  // namespace

Window window_named(std::string_view name) {
  const std::string lower = io::lowercase(name);
  const std::vector<std::string_view> parts = parts_between_colons(lower);
  const WindowName& entry = find_window(parts[0]);
  if (entry.parameter.empty()) {
    if (parts.size() == 1) return {entry.kind};
    fail("taper: {} takes no number, but got {}", entry.name, io::excerpt(name));
  }
  if (parts.size() < 2 || parts.size() > (entry.kind == WindowKind::taylor ? 3U : 2U)) {
    fail("taper: write {}, as in {}:{}, not {}", usage_of(entry), entry.name, entry.example,
         io::excerpt(name));
  }
  Window window{entry.kind, window_parameter(entry, parts[1])};
  if (parts.size() == 3) window.nbar = nbar_from(parts[2]);
  return window;
}

std::string title_of(const Window& window) {
  const WindowName& entry = window_names[static_cast<std::size_t>(window.kind)];
  if (entry.parameter.empty()) return std::string(entry.title);
  if (window.kind == WindowKind::chebyshev) return fmt::format("Chebyshev {} dB", window.parameter);
  if (window.kind == WindowKind::taylor) {
    return fmt::format("Taylor {} dB, n̄ = {}", window.parameter, window.nbar);
  }
  return fmt::format("{}, {} = {}", entry.title, entry.parameter == "BETA" ? "β" : "α",
                     window.parameter);
}

}  // namespace diatile::detail::antenna
