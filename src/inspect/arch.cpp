#include "inspect/arch.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <tuple>

#include "inspect/names.hpp"
#include "io/messages.hpp"

namespace diatile::inspect {
namespace {

// sm_101 is what CUDA 12 calls sm_110.
constexpr std::array<Limits, 13> table{{{75, 1024, 16, 64, 0},
                                        {80, 2048, 32, 164, 0},
                                        {86, 1536, 16, 100, 0},
                                        {87, 1536, 16, 164, 0},
                                        {88, 1536, 16, 100, 0},
                                        {89, 1536, 24, 100, 0},
                                        {90, 2048, 32, 228, 64},
                                        {100, 2048, 32, 228, 64},
                                        {101, 1536, 24, 228, 24},
                                        {103, 2048, 32, 228, 64},
                                        {110, 1536, 24, 228, 24},
                                        {120, 1536, 24, 100, 24},
                                        {121, 1536, 24, 100, 24}}};
constexpr std::array older{35, 37, 50, 52, 53, 60, 61, 62, 70, 72};

// These share no machine code with the desktop GPUs of their generation.
bool is_tegra(int gpu) { return gpu == 53 || gpu == 62 || gpu == 72 || gpu == 87 || gpu == 101; }

}  // namespace

std::string to_string(const Arch& arch) {
  std::string text = fmt::format("{}_{}", arch.is_ptx ? "compute" : "sm", arch.number);
  if (arch.suffix != 0) text += arch.suffix;
  return text;
}

std::optional<Arch> parse_arch(std::string_view text) {
  Arch arch{.is_ptx = text.starts_with("compute_")};
  for (const std::string_view prefix : {"compute_", "sm_", "SM_", "sm", "SM"}) {
    if (text.starts_with(prefix)) text.remove_prefix(prefix.size());
  }
  if (text.ends_with('a') || text.ends_with('f')) {
    arch.suffix = text.back();
    text.remove_suffix(1);
  }
  std::string digits(text);
  if (digits.size() > 2 && digits[digits.size() - 2] == '.') digits.erase(digits.size() - 2, 1);
  const char* const end = digits.data() + digits.size();
  if (std::from_chars(digits.data(), end, arch.number).ptr != end || arch.number < 10) return {};
  return arch;
}

int parse_gpu(std::string_view text) {
  const auto arch = parse_arch(text);
  if (arch && (limits_of(arch->number) != nullptr || std::ranges::count(older, arch->number) > 0)) {
    return arch->number;
  }
  std::string known;
  for (const Limits& limits : table) known += fmt::format("sm_{}, ", limits.number);
  io::fail("kernels: arch is {}, but must be one of {}or an older GPU",
           printable(io::excerpt(text)), known);
}

bool runs_on(const Arch& code, int gpu) {
  if (code.number == gpu) return true;
  if (code.number > gpu || code.suffix == 'a') return false;
  if (code.is_ptx && code.suffix == 0) return true;
  return code.number / 10 == gpu / 10 && !is_tegra(gpu) && !is_tegra(code.number);
}

bool is_preferred(const Arch& first, const Arch& second) {
  const auto rank = [](const Arch& arch) {
    return std::tuple(!arch.is_ptx, arch.number, arch.suffix == 'a', arch.suffix == 'f');
  };
  return rank(first) > rank(second);
}

const Limits* limits_of(int gpu) {
  const auto* found = std::ranges::find(table, gpu, &Limits::number);
  return found == table.end() ? nullptr : found;
}

}  // namespace diatile::inspect
