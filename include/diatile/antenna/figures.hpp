// A pattern's figures of merit. They are refined on the pattern itself, and depend on no grid.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "diatile/antenna/antenna.hpp"
#include "diatile/context.hpp"

namespace diatile::antenna {

struct FigureOptions {
  /// Lobes are sought up to this θ. None is 90°, or 180° for a beam below the horizon.
  std::optional<double> search_theta_deg{};
  /// And no further than this from the beam.
  std::optional<double> search_radius_deg{};
  /// Takes the lobe that holds this direction for the beam.
  std::optional<Angles> beam{};
  /// The most that the directivity, and the search for lobes, may each be estimated to take.
  double max_seconds = 20;
};

struct Lobe {
  Angles at;
  double level_db = 0;  ///< Relative to the beam's peak.
};

/// What the search for lobes covered.
struct Search {
  double theta_deg = 90;             ///< Up to this θ,
  std::optional<double> radius_deg;  ///< and if there is one, within this angle of the beam.
  bool is_along_axis = false;        ///< Or else every direction cosine of a line array's axis.
  bool is_complete = true;           ///< False if the cost or the element's file left out a part.
};

/// All are of the total power in both polarisations. `notes` says why any figure is missing.
struct Figures {
  Index elements = 0;
  std::optional<double> directivity_dbi;          ///< At the peak, to 0.001 dB.
  std::optional<double> steered_directivity_dbi;  ///< In the steering direction.
  std::string directivity_method;                 ///< "pair sum", "quadrature", or empty.
  Angles peak;                                    ///< Of the beam.
  double peak_db = 0;                             ///< 20·log₁₀|R| there.
  /// Full widths at half power, along the great circles that leave the peak toward `planes`.
  std::array<std::optional<double>, 2> beamwidth_deg;
  /// The ways that θ and φ grow, or x and y at broadside. For a line, one is along its axis.
  std::array<Vector3, 2> planes{};
  std::optional<Lobe> sidelobe;     ///< The highest lobe but the beam, grating lobes included.
  std::vector<Lobe> grating_lobes;  ///< The highest first, and at most 100.
  double taper_efficiency = 1;      ///< (Σ|c|)² / (M·Σ|c|²).
  Search search;
  std::vector<std::string> notes;
};

Figures figures(Context& context, const Antenna& antenna, const FigureOptions& options = {});

}  // namespace diatile::antenna
