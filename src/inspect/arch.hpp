// GPU architectures: their names, their limits, and which code each can run.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace diatile::inspect {

/// What a piece of code was compiled for.
struct Arch {
  bool is_ptx = false;
  int number = 0;   ///< 90 for sm_90.
  char suffix = 0;  ///< 'a' for that GPU alone, 'f' for its family, or 0.
  friend auto operator<=>(const Arch&, const Arch&) = default;
};

/// "sm_90a" or "compute_75".
std::string to_string(const Arch& arch);
/// Takes those forms, and "90" or "9.0".
std::optional<Arch> parse_arch(std::string_view text);
/// The number of a GPU that exists. Throws ValueError.
int parse_gpu(std::string_view text);

bool runs_on(const Arch& code, int gpu);
/// Of two that a GPU can run, whether the driver takes the first.
bool is_preferred(const Arch& first, const Arch& second);

/// The limits of one multiprocessor.
struct Limits {
  int number, threads, blocks, shared_kib;
  int barriers;  ///< 0 where they never run out.

  /// What the driver keeps of each block's shared memory.
  [[nodiscard]] int reserved_bytes() const { return number >= 80 ? 1024 : 0; }
  [[nodiscard]] int shared_granule() const { return number >= 80 ? 128 : 256; }
  [[nodiscard]] int opt_in_bytes() const { return shared_kib * 1024 - reserved_bytes(); }
};

/// Null before sm_75, and for GPUs newer than this table.
const Limits* limits_of(int gpu);

inline constexpr std::int64_t default_shared_bytes = 48 * 1024;
inline constexpr int most_registers = 255;
constexpr int registers_per_block(int gpu) { return gpu == 53 || gpu == 62 ? 32'768 : 65'536; }

}  // namespace diatile::inspect
