// Direct Fourier sums, in f64, with a point in each lane. It is included once for each instruction
// set.
#if defined(DIATILE_FOURIER_WAVES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef DIATILE_FOURIER_WAVES_INL
#undef DIATILE_FOURIER_WAVES_INL
#else
#define DIATILE_FOURIER_WAVES_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace diatile::detail::fourier::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Doubles = hn::ScalableTag<double>;
using Lanes = hn::Vec<Doubles>;
constexpr int lane_count = hn::MaxLanes(Doubles{});

HWY_INLINE Lanes all(double value) { return hn::Set(Doubles{}, value); }

// a·b + c, rounded once.
HWY_INLINE Lanes fused(Lanes a, Lanes b, Lanes c) {
#if HWY_NATIVE_FMA
  return hn::MulAdd(a, b, c);
#else
  std::array<std::array<double, lane_count>, 3> parts{};
  hn::StoreU(a, Doubles{}, parts[0].data());
  hn::StoreU(b, Doubles{}, parts[1].data());
  hn::StoreU(c, Doubles{}, parts[2].data());
  for (int k = 0; k < lane_count; ++k)
    parts[0][k] = std::fma(parts[0][k], parts[1][k], parts[2][k]);
  return hn::LoadU(Doubles{}, parts[0].data());
#endif
}

template <std::size_t Terms>
HWY_INLINE Lanes horner(const std::array<double, Terms>& coefficients, Lanes x) {
  Lanes value = all(coefficients[Terms - 1]);
  for (int k = Terms - 2; k >= 0; --k) value = hn::MulAdd(value, x, all(coefficients[k]));
  return value;
}

struct StagedTerm {
  std::array<double, most_axes> at;  // In half turns.
  std::array<Wide, Waves::most_vectors> weights;
};

using Coordinates = std::array<std::array<double, summation::cpu_block_points>, most_axes>;

template <int Terms, bool IsExact>
HWY_INLINE void make_wave(const WaveSeries<double, Terms>& series, const StagedTerm& term,
                          const Coordinates& points, int first, Lanes& cosine, Lanes& sine) {
  // Adding this rounds to a whole number, and leaves its parity in the last bit.
  const Lanes rounder = all(0x1.8p52);
  Lanes rest = all(0);
  Lanes parity = all(0);
  for (int k = 0; k < most_axes; ++k) {
    const Lanes x = all(term.at[k]);
    const Lanes s = hn::LoadU(Doubles{}, &points[k][first]);
    if constexpr (IsExact) {
      const Lanes whole = hn::MulAdd(x, s, rounder);
      parity = hn::Xor(parity, whole);
      rest = hn::Add(rest, fused(x, s, hn::Sub(rounder, whole)));
    } else {
      rest = hn::MulAdd(x, s, rest);
    }
  }
  const Lanes whole = hn::Add(rest, rounder);
  const Lanes r = hn::Sub(rest, hn::Sub(whole, rounder));
  const hn::RebindToUnsigned<Doubles> bits;
  const Lanes sign =
      hn::BitCast(Doubles{}, hn::ShiftLeft<63>(hn::BitCast(bits, hn::Xor(parity, whole))));
  const Lanes square = hn::Mul(r, r);
  cosine = hn::Xor(horner(series.cosine, square), sign);
  sine = hn::Mul(horner(series.sine, square), hn::Xor(r, sign));
}

template <int Terms, bool IsExact, int Vectors>
void add_run(const StagedTerm* terms, int count, const Coordinates& points, int point_count,
             double* sums) {
  static const auto fitted = WaveSeries<double, Terms>::fit(2);
  const auto series = fitted;
  // Two chains of dependent products keep more of the processor busy than one.
  constexpr int chains = Vectors == 1 ? 2 : 1;
  for (int first = 0; first < point_count; first += chains * lane_count) {
    Lanes run[chains][2 * Vectors];  // NOLINT(modernize-avoid-c-arrays): of vectors.
    for (auto& chain : run) std::fill_n(chain, 2 * Vectors, all(0));
    for (int m = 0; m < count; ++m) {
      for (int chain = 0; chain < chains; ++chain) {
        Lanes cosine;
        Lanes sine;
        make_wave<Terms, IsExact>(series, terms[m], points, first + chain * lane_count, cosine,
                                  sine);
        for (int v = 0; v < Vectors; ++v) {
          const Lanes re = all(terms[m].weights[v].re);
          const Lanes im = all(terms[m].weights[v].im);
          Lanes* const sum = &run[chain][2 * v];
          sum[0] = hn::NegMulAdd(im, sine, hn::MulAdd(re, cosine, sum[0]));
          sum[1] = hn::MulAdd(im, cosine, hn::MulAdd(re, sine, sum[1]));
        }
      }
    }
    for (int chain = 0; chain < chains; ++chain) {
      for (int sum = 0; sum < 2 * Vectors; ++sum) {
        double* const to = &sums[sum * summation::cpu_block_points + first + chain * lane_count];
        hn::StoreU(hn::Add(hn::LoadU(Doubles{}, to), run[chain][sum]), Doubles{}, to);
      }
    }
  }
}

template <int Vectors>
auto run_adder(Tier tier) {
  if (tier == Tier::rough) return add_run<4, false, Vectors>;
  if (tier == Tier::medium) return add_run<5, false, Vectors>;
  return tier == Tier::full ? add_run<8, false, Vectors> : add_run<8, true, Vectors>;
}

void add_waves(const Waves& waves, Tier tier, summation::Range points, summation::Range terms,
               double* sums) {
  Coordinates at{};
  for (int i = 0; i < points.count; ++i) {
    const auto point = waves.to[points.first + i];
    for (int k = 0; k < most_axes; ++k) at[k][i] = point[k];
  }
  const auto add = waves.in.count == 1 ? run_adder<1>(tier) : run_adder<Waves::most_vectors>(tier);
  std::array<StagedTerm, summation::run_length> staged{};
  for (int done = 0; done < terms.count; done += summation::run_length) {
    const int count = std::min(summation::run_length, terms.count - done);
    for (int m = 0; m < count; ++m) {
      const auto point = waves.from[terms.first + done + m];
      for (int k = 0; k < most_axes; ++k) staged[m].at[k] = 2 * point[k];
      const Index offset = waves.in.first.offset(terms.first + done + m);
      for (int v = 0; v < waves.in.count; ++v) staged[m].weights[v] = waves.in.load(v, offset);
    }
    add(staged.data(), count, at, points.count, sums);
  }
}

}  // namespace
}  // namespace diatile::detail::fourier::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
