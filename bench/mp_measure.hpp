// Times one multiple-precision case beside its peer, and checks both against GMP or MPFR.
#pragma once

#include <optional>
#include <string>

#include "rig.hpp"

namespace diatile::bench {

struct MpSettings {
  int repeats = 5;
  bool no_peers = false;
  bool takes_best = false;  ///< The shortest time, in place of the median.
};

struct MpTiming {
  std::string name;
  double seconds = 0;
  bool is_right = false;
};

struct MpResult {
  double operations = 0;  ///< Products or multiply-adds.
  MpTiming ours;
  std::optional<MpTiming> peer;
};

/// Times work that has had its first call.
double seconds_for(Rig& rig, const Work& work, const MpSettings& settings);

/// Full products of Int, on a GPU.
MpResult measure_int_products(Rig& rig, int bits, const MpSettings& settings);
/// n×n operands and weights, uniform in (−1, 1) with every bit of the fraction random.
MpResult measure_mp_adb(Rig& rig, Index n, int bits, const MpSettings& settings);
/// An n×n basis of random 1000-bit integers of either sign.
MpResult measure_gso(Rig& rig, Index n, int bits, const MpSettings& settings);

}  // namespace diatile::bench
