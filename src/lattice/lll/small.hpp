// The path for small bases: f64 holds their entries, and proves the result.
#pragma once

#include <cstdint>

#include "core/host_device.hpp"
#include "lattice/lll/block.hpp"
#include "lattice/lll/certificate.hpp"

namespace diatile::detail::lattice {

class Digits;

enum class SmallOutcome : std::uint8_t { failed, unchanged, changed };

/// Row-major bases without gaps, on one device.
struct SmallBatch {
  const std::int64_t* input;
  int limbs;  ///< In each entry of the input.
  Index count;
  int n, m;
  Conditions conditions;
  std::int64_t* basis;      ///< Both are written only for a basis that does not fail.
  std::int64_t* transform;  ///< Or null.

  /// Infinity if it is too large.
  [[nodiscard]] DIATILE_HOST_DEVICE double entry(Index item) const {
    const std::int64_t* const limb = input + item * limbs;
    const auto value = static_cast<double>(limb[0]);
    bool fits = std::abs(value) < small_entry_limit;
    for (int i = 1; i < limbs && fits; ++i) fits = limb[i] == limb[0] >> 63;
    return fits ? value : HUGE_VAL;
  }
};

/// The same proof for rows of any length, which it rounds. False says only that it cannot tell.
bool is_proved_reduced(const Digits& rows, const Conditions& conditions);

/// What one host thread needs for it.
class SmallReducer {
 public:
  SmallOutcome reduce(const SmallBatch& batch, Index member);
  /// False says only that this path cannot tell.
  bool proves_reduced(const SmallBatch& batch, Index member);

 private:
  bool load(const SmallBatch& batch, Index member);
  Proof prove(const SmallBatch& batch);
  bool factor(int n, int m);
  [[nodiscard]] double* row(int i) const { return block_.rows[i] + block_.carried_at; }

  Block block_;
  Padded work_;
};

}  // namespace diatile::detail::lattice
