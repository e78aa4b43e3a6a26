#pragma once

#include <optional>
#include <utility>

#include "diatile/array.hpp"
#include "diatile/context.hpp"
#include "diatile/triangle.hpp"
#include "diatile/view.hpp"

namespace diatile {

struct RatiosOptions {
  /// The entries to divide. The others are copied.
  Triangle triangle = Triangle::lower;
  /// Receives the transpose of the result, (…, n, m), from the same pass.
  std::optional<View> transposed = std::nullopt;
  /// False saves a launch on a GPU, and returns a status that throws ValueError when it is asked.
  bool find_zeros = true;
};

struct DiagonalZero {
  Index matrix;  ///< Its place in the batch, counted in row-major order.
  Index index;   ///< The zero is entry (index, index).
  friend bool operator==(DiagonalZero, DiagonalZero) = default;
};

/// Where a call of ratios divided by zero. It stays on the device until it is asked for.
class RatiosStatus {
 public:
  RatiosStatus(std::optional<Array> first_zeros, Stream stream)
      : first_zeros_(std::move(first_zeros)), stream_(stream) {}

  /// The first zero of the first matrix that has one. Waits for the context's stream, which must be
  /// that of the call.
  [[nodiscard]] std::optional<DiagonalZero> first_zero(Context& context) const;

  /// An i64 for each matrix, on the device: the index of its first zero, or -1. Once the status is
  /// gone, a later call may overwrite it.
  [[nodiscard]] ConstView first_zeros() const&;
  [[nodiscard]] ConstView first_zeros() const&& = delete;

 private:
  std::optional<Array> first_zeros_;
  Stream stream_;
};

/// out[i][j] = a[i][j] / a[j][j] within the chosen triangle, and a[i][j] outside it.
///
/// a and out are (…, m, n), of f32, f64, c64, c128 or an mp::real. Any triangle but the lower needs
/// m ≥ n. out may be the same view as a, and must not overlap it otherwise. A zero on the diagonal
/// gives infinities and NaN in its column, and is reported.
[[nodiscard]] RatiosStatus ratios(Context& context, const ConstView& a, const View& out,
                                  const RatiosOptions& options = {});

}  // namespace diatile
