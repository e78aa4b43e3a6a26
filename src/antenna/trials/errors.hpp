// The random errors of a trial. They are a function of the seed, the trial and the element, so any
// thread or process can draw any of them.
#pragma once

#include "antenna/model.hpp"
#include "diatile/antenna/trials.hpp"

namespace diatile::detail::antenna {

using Words = std::array<std::uint32_t, 4>;

/// Philox4x32-10, the generator of Salmon and others.
Words philox(Words counter, std::uint64_t key);

struct ElementError {
  std::complex<double> factor;  ///< On the weight. It is zero for a failed element.
  Vector3 shift;                ///< In the layout's unit.
};

/// `element` is a place in the layout.
ElementError error_of(const TrialOptions& options, Index trial, Index element);

/// What a Field needs of a model, with one trial's errors at a time. Its aperture holds them all.
class TrialModel {
 public:
  TrialModel(const Model& nominal, const TrialOptions& options);

  void draw(Index trial);

  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] Index failed() const { return failed_; }
  [[nodiscard]] bool is_dead() const { return failed_ == std::ssize(model_.shares); }

  /// The trial's pattern is about `coherent` times the nominal one, plus a random field whose root
  /// mean square is at most `scattered`.
  struct Likeness {
    double coherent, scattered;
  };
  [[nodiscard]] Likeness likeness() const;

 private:
  const Model& nominal_;
  const TrialOptions& options_;
  Model model_;
  Index failed_ = 0;
};

}  // namespace diatile::detail::antenna
