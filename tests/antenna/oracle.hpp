// Plain sums and dense scans, which share nothing with the library. Lengths are in wavelengths.
#pragma once

#include <complex>
#include <functional>
#include <vector>

#include "diatile/antenna.hpp"

namespace diatile::test::oracle {

using antenna::Vector3;
using Complex = std::complex<double>;
using Weights = std::vector<Complex>;
/// A power pattern, of θ and φ in degrees.
using Power = std::function<double(double, double)>;

Vector3 toward(double theta_deg, double phi_deg);
Weights steering(const std::vector<Vector3>& positions, double theta_deg, double phi_deg);
Complex array_factor(const std::vector<Vector3>& positions, const Weights& weights,
                     const Vector3& s);

/// Σₘₙ cₘ·conj(cₙ)·K(2π·rₘₙ): of isotropic elements, and of a plane with the field cos^q θ.
double isotropic_power(const std::vector<Vector3>& positions, const Weights& weights);
double cosine_power(const std::vector<Vector3>& positions, const Weights& weights, double q);

/// The mean over the sphere, by the midpoint rule in `steps` of θ and twice as many of φ.
double mean_power(const Power& power, int steps);

struct Top {
  double theta_deg, phi_deg, power;
};
/// The maxima up to a θ, highest first, from a scan in steps of `step_deg` and then by compass.
std::vector<Top> tops(const Power& power, double most_theta_deg, double step_deg);

/// In a box of these sides, the same on any machine.
std::vector<Vector3> scattered(int count, const Vector3& sides, unsigned seed);

inline double decibels(double power) { return 10 * std::log10(power); }

}  // namespace diatile::test::oracle
