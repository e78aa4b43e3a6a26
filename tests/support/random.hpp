// Seeded numbers that are the same with any standard library, and in device code.
#pragma once

#include <cstdint>
#include <initializer_list>

namespace diatile::support {

/// The SplitMix64 generator.
class Random {
 public:
  /// Each `stream` of a seed is a sequence of its own, so elements can be made in parallel.
  constexpr explicit Random(std::uint64_t seed, std::uint64_t stream = 0)
      : state_(mix(mix(seed) + stream)) {}

  constexpr std::uint64_t bits() { return mix(state_ += 0x9e3779b97f4a7c15U); }
  constexpr double uniform(double low, double high) {
    return low + (high - low) * (static_cast<double>(bits() >> 11U) * 0x1p-53);
  }
  /// Both ends are included.
  constexpr std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(bits() % static_cast<std::uint64_t>(high - low + 1));
  }
  constexpr bool chance(double probability) { return uniform(0, 1) < probability; }
  template <class T>
  constexpr T one_of(std::initializer_list<T> choices) {
    return choices.begin()[bits() % choices.size()];
  }

 private:
  static constexpr std::uint64_t mix(std::uint64_t x) {
    x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31U);
  }

  std::uint64_t state_;
};

}  // namespace diatile::support
