// What random errors and failed elements do to a pattern; see docs/trials.md.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "diatile/antenna/figures.hpp"

namespace diatile {
class Team;
}

namespace diatile::antenna {

/// Errors are normal, with these standard deviations, and independent from element to element.
struct TrialOptions {
  Index count = 1000;  ///< From 1 to 1e8.
  /// A trial's errors depend only on this, on its number and on the sizes below.
  std::uint64_t seed = 0;
  double amplitude_error_db = 0;
  double phase_error_deg = 0;
  /// Along x, y and z, in the layout's unit. The weights stay those for the nominal positions.
  Vector3 position_error{};
  double failures = 0;  ///< The chance that an element radiates nothing. It is below 1.
  FigureOptions figures{};
};

/// The vectors have a value for each trial. In one that has no beam, as when every element fails,
/// the changes are −∞, and the sidelobe and the pointing error are NaN.
struct Trials {
  Figures nominal;  ///< With no errors.
  /// The highest lobe but the beam, relative to the trial's own peak, or −∞ if there is none.
  std::vector<double> sidelobe_db;
  /// Of the gain at the peak for the power that is fed, |R|²/Σ|c|², from the nominal one.
  std::vector<double> gain_change_db;
  std::vector<double> peak_change_db;      ///< Of |R|² there, so that lost power counts too.
  std::vector<double> pointing_error_deg;  ///< The angle from the nominal peak.
  std::vector<Index> failed;               ///< How many elements.
  std::string method;                      ///< "batch" or "one by one".
  std::vector<std::string> notes;
};

Trials trials(Context& context, const Antenna& antenna, const TrialOptions& options);
/// The same, shared among the ranks of a team; see docs/cluster.md. Only rank 0 gets the result.
std::optional<Trials> trials(Context& context, Team& team, const Antenna& antenna,
                             const TrialOptions& options);

/// The antenna with the errors of one trial, which count from 0. Throws if every element fails.
Antenna antenna_of_trial(const Antenna& antenna, const TrialOptions& options, Index trial);

/// As numpy.nanpercentile, for a percent from 0 to 100. Next to an infinite value, it is that one.
double percentile(std::span<const double> values, double percent);

}  // namespace diatile::antenna
