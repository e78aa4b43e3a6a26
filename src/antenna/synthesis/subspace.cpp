#include "antenna/synthesis/subspace.hpp"

#include "antenna/synthesis/patches.hpp"
#include "antenna/synthesis/steering.hpp"
#include "cpu/threads.hpp"
#include "io/messages.hpp"

namespace diatile::detail::antenna {
namespace {

constexpr Phasor quarter_turn{0, 1};

Phasor complex_inner(const Weights& a, const Weights& b) {
  Phasor sum = 0;
  for (std::size_t m = 0; m < a.size(); ++m) sum += std::conj(a[m]) * b[m];
  return sum;
}

// Turns two polarisations into the strongest and the one across it.
void sort_polarisations(Weights& first, Weights& second) {
  const Phasor overlap = complex_inner(second, first);
  const double angle =
      std::atan2(2 * std::abs(overlap), inner(first, first) - inner(second, second)) / 2;
  for (std::size_t m = 0; m < first.size(); ++m) {
    const Phasor a = first[m], b = second[m] * phase_of(overlap);
    first[m] = std::cos(angle) * a + std::sin(angle) * b;
    second[m] = std::cos(angle) * b - std::sin(angle) * a;
  }
}

}  // namespace

Subspace::Subspace(const Problem& problem) : origin_(problem.model.offsets.size()) {
  for (std::size_t k = 0; k < problem.nulls.size(); ++k) {
    if (!is_known(problem.model, problem.nulls[k])) {
      fail("null {} is where the element's pattern is not known", k + 1);
    }
    for (Weights& part : matched_weights(problem.model, problem.nulls[k])) {
      add_null(part);
      at_nulls_.push_back(std::move(part));
    }
    if (normals_.size() >= 2 * origin_.size()) {
      fail("{} can make at most {}, but the mask has {}",
           io::counted(std::ssize(origin_), "element"), io::counted(static_cast<Index>(k), "null"),
           problem.nulls.size());
    }
    cpu::checkpoint();
  }
  nulls_ = normals_.size();
  if (!problem.is_shaped) add_beam(problem);
}

void Subspace::add_beam(const Problem& problem) {
  const auto [theta, phi] = angles_of(problem.outlook.beam);
  if (!is_known(problem.model, problem.outlook.beam)) {
    fail("the element's pattern is not known toward the beam, at θ = {:g}°, φ = {:g}°", theta, phi);
  }
  std::vector<Weights> parts = matched_weights(problem.model, problem.outlook.beam);
  if (parts.size() == 2) sort_polarisations(parts[0], parts[1]);
  matched_ = parts[0];
  if (magnitude(matched_) < 1e-7) {
    fail(
        "the elements radiate nothing toward the beam, at θ = {:g}°, φ = {:g}°; steer it elsewhere",
        theta, phi);
  }
  if (parts.size() == 2 && magnitude(parts[1]) > 1e-7 * magnitude(matched_)) add_null(parts[1]);
  // Only the real part is held, since weights with few phases cannot turn the field at will.
  if (!add_normal(matched_) || inner(normals_.back(), matched_) < 1e-6 * magnitude(matched_)) {
    fail("the nulls leave no field toward the beam, at θ = {:g}°, φ = {:g}°", theta, phi);
  }
  origin_ = scaled(normals_.back(), 1 / inner(normals_.back(), matched_));
}

void Subspace::add_null(const Weights& matched) {
  if (add_normal(matched)) add_normal(scaled(matched, quarter_turn));
}

bool Subspace::add_normal(Weights normal) {
  const double before = magnitude(normal);
  // Once leaves too much behind when it is nearly in the span of the others.
  flatten(normal);
  flatten(normal);
  const double left = magnitude(normal);
  if (left <= 1e-10 * before) return false;
  normals_.push_back(scaled(std::move(normal), 1 / left));
  return true;
}

void Subspace::remove(Weights& move, std::size_t count) const {
  for (std::size_t k = 0; k < count; ++k) add_scaled(move, -inner(normals_[k], move), normals_[k]);
}

Phasor Subspace::gain(const Weights& weights) const { return complex_inner(matched_, weights); }

double Subspace::leak(const Weights& weights) const {
  double most = 0;
  for (const Weights& part : at_nulls_)
    most = std::max(most, std::abs(complex_inner(part, weights)));
  return most;
}

double Subspace::efficiency(const Weights& weights) const {
  const double power = inner(weights, weights);
  if (!matched_.empty()) return std::norm(gain(weights)) / (power * inner(matched_, matched_));
  return std::pow(amplitude_sum(weights), 2) / (power * static_cast<double>(weights.size()));
}

}  // namespace diatile::detail::antenna
