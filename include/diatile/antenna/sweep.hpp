// Figures over a band, and over steering directions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "diatile/antenna/figures.hpp"

namespace diatile {
class Team;
}

namespace diatile::antenna {

enum class Steering : std::uint8_t {
  phase,  ///< Set for AntennaOptions::design, or else for the middle of the band. The beam squints.
  delay,  ///< True time delay.
};

/// What is given here takes the place of the antenna's own.
struct SweepOptions {
  std::vector<double> frequencies_hz{}, wavelengths{};  ///< At most one of the two.
  std::vector<Angles> steers{};
  Steering steering = Steering::phase;
  FigureOptions figures{};
};

struct SweepRow {
  std::optional<double> frequency_hz;
  double wavelength = 0;
  std::optional<double> design;  ///< What phase shifters were set for; none for true time delay.
  std::optional<Angles> steer;
  Figures figures;
  std::vector<std::string> remarks{};  ///< As Antenna::remarks.
};

/// A row for each steering direction at each frequency. Steering varies fastest.
std::vector<SweepRow> sweep(Context& context, const Layout& layout, const AntennaOptions& antenna,
                            const SweepOptions& options);
/// The same, shared among the ranks of a team; see docs/cluster.md. Only rank 0 gets the rows.
std::optional<std::vector<SweepRow>> sweep(Context& context, Team& team, const Layout& layout,
                                           const AntennaOptions& antenna,
                                           const SweepOptions& options);

}  // namespace diatile::antenna
