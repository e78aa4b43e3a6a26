// What the methods ask of a back end. On a GPU everything but a survey is only queued.
#pragma once

#include <memory>
#include <variant>

#include "diatile/context.hpp"
#include "ops/fourier/nufft/passes.hpp"
#include "ops/fourier/survey.hpp"

namespace diatile::detail::fourier {

using Pass = std::variant<Combine<Unchanged>, Combine<SliceWave>, Combine<LayerShare>,
                          Combine<LayerWave>, Operands, SumPulls, MakeKeys, PlacePoints, FindStarts,
                          MakeCorrections, CorrectCells, MoveLattice<true>, MoveLattice<false>>;

/// The arithmetic of a direct sum, from the cheapest. Only `exact` keeps every bit of the phases.
enum class Tier : std::uint8_t { rough, medium, full, exact };

/// out[n] = Σₘ in[m]·exp(2πi·from[m]·to[n]), for a few vectors at once.
struct Waves {
  static constexpr int most_vectors = 4;

  Points from, to;
  Fields in, out;
  Gain gain;

  DIATILE_HOST_DEVICE void store(Index n, int vector, Wide sum) const {
    out.first.store(vector * out.stride + out.first.offset(n), sum * gain.up(vector));
  }
};

/// Transforms each row of one shape of plane in place, with a positive exponent.
class RowFft {
 public:
  virtual ~RowFft() = default;
  [[nodiscard]] virtual Index work_bytes() const = 0;
  /// Cells outside `filled` count as zero.
  virtual void run(Context& context, const Plane& plane, Span filled, std::byte* work) const = 0;
};

class Kernels {
 public:
  virtual ~Kernels() = default;

  /// Fills in the clouds' surveys, and waits for them.
  virtual void survey(Context& context, Cloud& first, Cloud& second) const = 0;
  virtual void each(Context& context, Index rows, Index columns, const Pass& pass) const = 0;
  virtual void find_gain(Context& context, const Fields& fields, Index count, Gain gain) const = 0;
  virtual void sum_waves(Context& context, const Waves& waves, Tier tier) const = 0;

  /// Null if the library that does FFTs is not installed.
  virtual std::unique_ptr<RowFft> plan_fft(Context& context, const Plane& plane) const = 0;
  /// Puts the keys and order that `made` wrote into its Sorted: by bin at least, and stably.
  virtual void sort(Context& context, const MakeKeys& made, std::byte* work, Index bytes) const = 0;
  /// Sets every cell of the bins. These two take `job` through all its depths.
  virtual void spread(Context& context, const Gridding& job, const Taps& taps) const = 0;
  virtual void interpolate(Context& context, const Gridding& job, const Taps& taps) const = 0;
};

const Kernels& cpu_kernels();
const Kernels& gpu_kernels();

inline const Kernels& kernels_of(const Context& context) {
  return context.device().is_cuda() ? gpu_kernels() : cpu_kernels();
}

}  // namespace diatile::detail::fourier
