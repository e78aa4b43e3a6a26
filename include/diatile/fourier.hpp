// Sums of plane waves, such as the far field of an antenna array; see docs/fourier.md.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "diatile/context.hpp"
#include "diatile/view.hpp"

namespace diatile {

enum class FourierMethod : std::uint8_t {
  automatic,  ///< Whichever is estimated to be fastest.
  direct,     ///< Every term is generated and summed.
  separable,  ///< A·diag(c)·B, for a grid of directions with 2 or 3 axes.
  nufft,      ///< A non-uniform FFT.
};

std::string_view to_string(FourierMethod method);

/// The least tolerance for results of each type.
inline constexpr double least_fourier_tolerance_c64 = 2.4e-7;
inline constexpr double least_fourier_tolerance_c128 = 1e-13;

struct FourierOptions {
  /// No result is further from the exact sum than tolerance·Σ|weights|. It must be below 1.
  double tolerance = 1e-6;
  /// One that is named and cannot do the problem is an error.
  FourierMethod method = FourierMethod::automatic;
  /// The most bytes of grids and tables that a method may take. 0 is half of the device's free
  /// memory.
  std::size_t memory_limit = 0;
};

/// Where a sum is wanted. Coordinates are f32 or f64, on the context's device.
class Directions {
 public:
  /// A list of N directions: (N, dim), or (N) in one dimension.
  template <std::convertible_to<ConstView> List>
  Directions(const List& list) : arrays_{ConstView(list)} {}

  /// Every combination of one value from each of 1 to 3 vectors, evenly spaced or not.
  static Directions grid(std::vector<ConstView> axes) { return {std::move(axes), true}; }

  [[nodiscard]] bool is_grid() const { return is_grid_; }
  /// The list, or the grid's axes.
  [[nodiscard]] std::span<const ConstView> arrays() const { return arrays_; }

 private:
  Directions(std::vector<ConstView> arrays, bool is_grid)
      : arrays_(std::move(arrays)), is_grid_(is_grid) {}

  std::vector<ConstView> arrays_;
  bool is_grid_ = false;
};

/// out[n] = Σₘ weights[m]·exp(+2πi·positions[m]·directions[n]).
///
/// positions is (M, dim) with dim from 1 to 3, or (M). weights is (…, M), real or complex. out is
/// (…, N) or, for a grid, (…, nu, nv) and so on, in c64 or c128. On a GPU the call waits for the
/// stream once, to see the coordinates; a FourierPlan does not. Context::last_method() says which
/// method ran.
void fourier_sum(Context& context, const ConstView& positions, const ConstView& weights,
                 const Directions& directions, const View& out, const FourierOptions& options = {});

/// out[m] = Σₙ values[n]·exp(−2πi·positions[m]·directions[n]), within tolerance·Σ|values|.
void fourier_adjoint(Context& context, const ConstView& positions, const ConstView& values,
                     const Directions& directions, const View& out,
                     const FourierOptions& options = {});

namespace detail::fourier {
class Transform;
}

/// The work that depends only on positions and directions, done once. It keeps no reference to
/// them. It holds scratch memory, so its calls must not run side by side.
class FourierPlan {
 public:
  /// For results of `type`, c64 or c128. It waits for the context's stream.
  FourierPlan(Context& context, const ConstView& positions, const Directions& directions,
              DType type, const FourierOptions& options = {});
  FourierPlan(FourierPlan&&) noexcept;
  FourierPlan& operator=(FourierPlan&&) noexcept;
  ~FourierPlan();

  /// As fourier_sum and fourier_adjoint, with any context on the plan's device. They do not wait.
  void sum(Context& context, const ConstView& weights, const View& out);
  void adjoint(Context& context, const ConstView& values, const View& out);

  /// The one that was chosen.
  [[nodiscard]] FourierMethod method() const;
  /// One line for people: the method, its arithmetic and sizes, and its memory.
  [[nodiscard]] std::string description() const;

 private:
  [[nodiscard]] detail::fourier::Transform& transform() const;

  std::unique_ptr<detail::fourier::Transform> transform_;
};

}  // namespace diatile
