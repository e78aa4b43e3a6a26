// The numbers that a picture shows. Levels are in dB relative to the peak, and NaN where the
// pattern has no value.
#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <optional>
#include <vector>

#include "antenna/plot/canvas.hpp"
#include "antenna/vectors.hpp"
#include "diatile/antenna/pattern.hpp"
#include "diatile/antenna/plot.hpp"

namespace diatile::detail::antenna::plot {

/// In units of the canvas.
inline constexpr int map_side = 1024, close_up_side = 400, cut_width = 640;

struct Interval {
  double low = 0, high = 0;

  [[nodiscard]] double span() const { return high - low; }
  [[nodiscard]] double middle() const { return low + span() / 2; }
  [[nodiscard]] double at(double fraction) const { return low + fraction * span(); }
  [[nodiscard]] double fraction(double value) const { return (value - low) / span(); }
  [[nodiscard]] bool holds(double value) const { return value >= low && value <= high; }
};

inline Interval around(double middle, double reach) { return {middle - reach, middle + reach}; }

/// Of the positions along a unit `axis`, in the layout's unit.
Interval bounds_along(const Layout& layout, const Vector3& axis);

/// How a map's coordinates stand for directions.
struct Projection {
  enum class Kind : std::uint8_t {
    above,   ///< u and v.
    below,   ///< u and v, under the horizon.
    facing,  ///< Direction cosines about a point of the horizon, where u and v would crush the
             ///< beam.
    beam,    ///< Degrees from the beam, toward the two cuts.
  };

  Kind kind = Kind::above;
  Vector3 right = along_x, up = along_y, centre = along_z;

  /// In a unit of the coordinates, near the centre.
  [[nodiscard]] double radians() const { return kind == Kind::beam ? degree : 1; }
  /// None outside the hemisphere.
  [[nodiscard]] std::optional<Vector3> direction_at(Point point) const;
  [[nodiscard]] std::optional<Point> point_of(const Vector3& direction) const;
};

/// The total power.
struct Map {
  Projection projection;
  Interval x, y;
  Index side = 0;
  std::vector<float> levels{};  ///< Rows from the top.
  double pixels_per_lobe = 0;   ///< For the narrowest that the aperture can make.
  Index fold = 1;               ///< A pixel is the highest of fold×fold samples.
  bool is_coarsened = false;    ///< More pixels were wanted, but would have taken too long.

  [[nodiscard]] bool is_undersampled() const { return pixels_per_lobe < 2; }
};

struct Cut {
  enum class Kind : std::uint8_t {
    meridian,  ///< The angle is θ, at the φ of `fixed_deg`.
    parallel,  ///< The angle is φ, at the θ of `fixed_deg`.
    oblique,   ///< The angle is from the beam, which it leaves toward the φ of `fixed_deg`.
    cosine,    ///< The angle is from `peak`, and is shown as the direction cosine of `tangent`.
  };

  Kind kind = Kind::oblique;
  double fixed_deg = 0;
  double beam_deg = 0;  ///< The angle at the beam.
  Vector3 peak{}, tangent{};
  Interval angles{};
  /// The levels in even steps of the angle, each the highest in its step. `co` and `cross` are
  /// empty if the element has no polarisation.
  std::vector<float> total{}, co{}, cross{};
  bool is_envelope = false;      ///< The lobes are too narrow to be drawn one by one.
  bool is_undersampled = false;  ///< The samples that can be afforded may miss their tops.
  int width = cut_width;
  Vector3 shift{};  ///< From the sphere's centre to that of a `cosine` cut.

  [[nodiscard]] Vector3 direction_at(double angle_deg) const;
  /// Of the nearest point on its circle. It is within half a turn of the middle of `angles`.
  [[nodiscard]] double angle_of(const Vector3& direction) const;
  /// What the axis shows for an angle.
  [[nodiscard]] double abscissa(double angle_deg) const;
  /// The step that holds an angle, which must be among `angles`.
  [[nodiscard]] Index step_of(double angle_deg) const;
  [[nodiscard]] double angle_of_step(Index step) const {
    return angles.at((static_cast<double>(step) + 0.5) / static_cast<double>(total.size()));
  }
  [[nodiscard]] bool is_blank() const;
};

struct PlotData {
  Interval scale;  ///< Of levels.
  Map map;
  std::vector<Cut> cuts;  ///< Two, and if there is a close-up then its two.
  std::optional<Map> close_up;
  bool is_cut_replaced = false;  ///< The first is one of the element's file, not a principal one.
};

/// Evaluates the pattern closely enough for a picture that reaches `range_db` below the peak.
class Sampler {
 public:
  Sampler(Context& context, const Antenna& antenna, const Figures& figures, double range_db,
          double co_polar_deg);

  [[nodiscard]] Pattern operator()(const Sampling& sampling) const;
  /// Relative to the peak's.
  [[nodiscard]] double power(std::complex<double> field) const { return std::norm(field * scale_); }
  /// The layout's, in wavelengths. No lobe is much narrower than its inverse, in radians.
  [[nodiscard]] double extent_along(const Vector3& axis) const;
  /// `count`, or as many fewer as can be evaluated in about `seconds`, within `radius` radians of
  /// `centre`.
  [[nodiscard]] double affordable(double count, const Vector3& centre, double radius,
                                  double seconds) const;
  /// The peak and the lobes that the figures name.
  [[nodiscard]] std::vector<Lobe> landmarks() const;
  [[nodiscard]] int threads() const { return context_.threads(); }

 private:
  Context& context_;
  const Antenna& antenna_;
  const Figures& figures_;
  double scale_;
  PatternOptions options_;
};

/// Of the hemisphere that shows the beam best, with no levels yet.
Map main_map(const Sampler& sampler, const Vector3& peak, const PlotOptions& options);
/// A great circle, measured in θ or φ if it follows one of them.
Cut principal_cut(const Vector3& peak, const Vector3& tangent, bool is_whole);
/// The whole turn at the θ of a point.
Cut parallel_cut(const Vector3& point);
/// The highest level in the map and the cuts, or else `least`, rounded up.
double scale_top(const PlotData& data, double least);

/// These fill in the levels, and what is said about them.
void sample_map(const Sampler& sampler, Map& map);
void sample_cuts(const Sampler& sampler, std::vector<Cut>& cuts);

PlotData compute_plot(Context& context, const Antenna& antenna, const Figures& figures,
                      const PlotOptions& options);

}  // namespace diatile::detail::antenna::plot
