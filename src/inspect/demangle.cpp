#include <cxxabi.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <memory>
#include <optional>

#include "inspect/names.hpp"

namespace diatile::inspect {
namespace {

// The demangler takes no symbol longer than the first. No name that people read nears the second.
constexpr std::size_t longest_symbol = 1024;
constexpr std::size_t longest_name = std::size_t{1} << 16U;
constexpr std::size_t largest_trial = std::size_t{1} << 22U;

std::optional<std::string> demangle(const std::string& symbol) {
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return name ? std::optional<std::string>(name.get()) : std::nullopt;
}

struct Span {
  std::size_t start, size;
};

// The digits of each reference to an earlier part of the name, such as the 1A of S1A_.
std::vector<Span> references_in(std::string_view symbol) {
  const auto is_digit = [](char c) { return (c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z'); };
  std::vector<Span> references;
  for (std::size_t end = 0; (end = symbol.find('_', end + 1)) != std::string_view::npos;) {
    for (std::size_t start = end; start > 0 && is_digit(symbol[start - 1]); --start) {
      if (symbol[start - 1] == 'S' && start < end) {
        references.push_back({start, end - start});
        break;
      }
      // No symbol has more parts than two digits can count.
      if (end - start >= 2 && symbol[start - 1] != '0') break;
    }
  }
  return references;
}

}  // namespace

// Each reference can double the name, so 300 bytes could fill any memory, and the demangler has no
// limit. References therefore start out pointing at an early, short part, and are restored a few at
// a time while the name stays small.
std::string demangled(std::string_view symbol) {
  if (!symbol.starts_with("_Z") || symbol.size() > longest_symbol) return std::string(symbol);
  const std::vector references = references_in(symbol);
  std::string trial(symbol);
  for (const auto [start, size] : references) trial.replace(start, size, size, '0');

  std::optional<std::string> name;
  std::size_t restored = 0;
  do {
    const std::size_t known_size = name ? name->size() : 4 * symbol.size();
    const std::size_t step = std::bit_width(largest_trial / (known_size + 1)) - 1;
    for (const std::size_t end = std::min(restored + step, references.size()); restored < end;) {
      const auto [start, size] = references[restored++];
      trial.replace(start, size, symbol.substr(start, size));
    }
    name = demangle(trial);
    if (!name || name->size() > longest_name) return std::string(symbol);
  } while (restored < references.size());
  return *name;
}

}  // namespace diatile::inspect
