// What the three methods have in common. The adjoint is the transposed sum between two
// conjugations, so a method needs only the one sign.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/arena.hpp"
#include "diatile/fourier.hpp"
#include "ops/fourier/costs.hpp"
#include "ops/fourier/kernels.hpp"

namespace diatile::detail::fourier {

enum class Way : std::uint8_t { to_directions, to_positions };

struct Problem {
  Cloud positions, directions;
  DType type = c128;  ///< Of the results.
  /// What is left of the tolerance once they are rounded to it.
  double tolerance = 0;
  /// None for a plan, which may go either way and many times.
  std::optional<Way> way;
  Index vectors = 1;
  Rates rates;

  [[nodiscard]] int dims() const { return positions.points.dims; }
  [[nodiscard]] bool goes(Way other) const { return !way || way == other; }
  /// No |r·s| is larger.
  [[nodiscard]] double most_turns() const {
    double sum = 0;
    for (int k = 0; k < dims(); ++k)
      sum += positions.surveys[k].size() * directions.surveys[k].size();
    return sum;
  }
  /// The figure by which methods are compared.
  [[nodiscard]] double seconds(const Cost& cost) const {
    return (way ? cost.once : cost.once / 16) + cost.each * static_cast<double>(vectors);
  }
};

/// Making one is cheap. The one that is chosen gets plan, lay_out and prepare, in that order.
class Method {
 public:
  virtual ~Method() = default;

  [[nodiscard]] virtual FourierMethod kind() const = 0;
  [[nodiscard]] virtual Cost cost() const = 0;
  [[nodiscard]] virtual std::string describe() const = 0;

  /// Says whether the libraries that it needs are there.
  virtual bool plan(Context& /*context*/) { return true; }
  virtual void lay_out(Arena& arena) = 0;
  virtual void prepare(Context& /*context*/) {}
  /// The first axis of each view counts vectors.
  virtual void run(Context& context, Way way, const ConstView& in, const View& out) = 0;

  Index bytes() {
    Arena counting;
    lay_out(counting);
    return counting.bytes();
  }
};

/// A method, or else why there is none, as words to follow "because".
struct Offer {
  std::unique_ptr<Method> method;
  std::string refusal;
};

/// Says whether that many bytes may be taken.
using Fits = std::function<bool(Index)>;

std::unique_ptr<Method> make_direct(const Problem& problem);
/// These offer the fastest that fits, or else the smallest.
Offer offer_separable(const Problem& problem, const Fits& fits);
Offer offer_nufft(const Problem& problem, const Fits& fits);
/// As offer_nufft, but never in layers.
Offer offer_one_fft(const Problem& problem, const Fits& fits);
/// Three dimensions, as many sums in two.
Offer offer_layers(const Problem& problem, const Fits& fits,
                   Offer (*offer_planar)(const Problem&, const Fits&));

}  // namespace diatile::detail::fourier
