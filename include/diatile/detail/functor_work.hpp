// A user's functor and arrays, as the Work that sum_terms.cuh describes.
#pragma once

#include <algorithm>
#include <array>
#include <ranges>
#include <type_traits>

#include "diatile/detail/summation.hpp"

// Of a functor that the GPU cannot call, nvcc would only warn, and then leave the call out.
#ifdef __NVCC__
#pragma nv_diagnostic push
#pragma nv_diag_error 20011, 20013, 20014, 20015
#endif

namespace diatile::detail::summation {

/// The real type of a real or complex number, and how many of those it holds.
template <class T>
struct Parts {
  static_assert(dtype_of<T> == f32 || dtype_of<T> == f64 || dtype_of<T>.is_complex(),
                "weights, results and the functor's value must be float, double or complex");
  static constexpr int count = dtype_of<T>.is_complex() ? 2 : 1;
  using Real = std::conditional_t<sizeof(T) == count * sizeof(float), float, double>;
};

// Every complex type is laid out as two reals, but few have members that device code can call.
template <class T>
DIATILE_HOST_DEVICE auto part(const T& number, int index) {
  return reinterpret_cast<const typename Parts<T>::Real*>(&number)[index];
}

template <class T, class Real>
DIATILE_HOST_DEVICE void set_part(T& number, int index, Real value) {
  using To = typename Parts<T>::Real;
  reinterpret_cast<To*>(&number)[index] = static_cast<To>(value);
}

template <class Range>
Argument argument(std::string_view name, Range&& range) {
  using Element = std::ranges::range_value_t<Range>;
  static_assert(std::is_trivially_copyable_v<Element>, "elements must be trivially copyable");
  return {name, std::ranges::data(range), std::ranges::size(range), sizeof(Element)};
}

template <class F, class P>
struct OverList {
  F functor;
  const P* points;

  [[nodiscard]] DIATILE_HOST_DEVICE P point(Index n) const { return points[n]; }
  template <class W>
  DIATILE_HOST_DEVICE auto operator()(const P& at, const W& w) const {
    return functor(at, w);
  }
};

template <class F, class U, class V>
struct OverGrid {
  struct Point {
    U u;
    V v;
  };
  F functor;
  const U* u;
  const V* v;
  Index columns;

  [[nodiscard]] DIATILE_HOST_DEVICE Point point(Index n) const {
    return {u[n / columns], v[n % columns]};
  }
  template <class W>
  DIATILE_HOST_DEVICE auto operator()(const Point& at, const W& w) const {
    return functor(at.u, at.v, w);
  }
};

template <class Over, class W>
using ValueOf = decltype(std::declval<Over>()(std::declval<Over>().point(0), std::declval<W>()));

template <class Over, class W, class C, class Out>
struct FunctorWork {
  using Value = ValueOf<Over, W>;
  using Real = std::common_type_t<typename Parts<Value>::Real, typename Parts<C>::Real>;
  static constexpr bool is_complex_value = Parts<Value>::count == 2;
  static constexpr bool is_complex_weight = Parts<C>::count == 2;
  static constexpr int sums = is_complex_value || is_complex_weight ? 2 : 1;
  static constexpr int points_per_thread = 4;
  static constexpr int unroll = sizeof(Real) == sizeof(float) ? 8 : 1;
  static_assert(Parts<Out>::count == sums,
                "out must be complex if the functor or the weights are, and otherwise real");

  // Aligned so that it is read in wide loads.
  struct alignas(std::max<std::size_t>(sizeof(W) + sizeof(C) > 8 ? 16 : 8, alignof(W))) Term {
    W w;
    Real c[Parts<C>::count];  // NOLINT(modernize-avoid-c-arrays): device code uses it.
  };

  Over over;
  const W* w;
  const C* c;
  Out* out;

  [[nodiscard]] DIATILE_HOST_DEVICE auto point(Index n) const { return over.point(n); }

  [[nodiscard]] DIATILE_HOST_DEVICE Term term(Index m) const {
    if constexpr (is_complex_weight) {
      return {w[m], {part(c[m], 0), part(c[m], 1)}};
    } else {
      return {w[m], {part(c[m], 0)}};
    }
  }

  template <int Slot, class Point>
  DIATILE_HOST_DEVICE void add(const Point& at, const Term& term, Real* sum) const {
    const Value value = over(at, term.w);
    sum[0] += term.c[0] * part(value, 0);
    if constexpr (is_complex_value) sum[1] += term.c[0] * part(value, 1);
    if constexpr (is_complex_weight) sum[1] += term.c[1] * part(value, 0);
    if constexpr (is_complex_value && is_complex_weight) sum[0] -= term.c[1] * part(value, 1);
  }

  DIATILE_HOST_DEVICE void store(Index n, const double* totals) const {
    for (int sum = 0; sum < sums; ++sum) set_part(out[n], sum, totals[sum]);
  }
};

/// Sets out[point · terms + term] to the functor's value.
template <class Over, class W, class Out>
struct Fill {
  static_assert(Parts<Out>::count == Parts<ValueOf<Over, W>>::count,
                "out must be complex if the functor is, and otherwise real");
  Over over;
  const W* w;
  Index terms;
  Out* out;

  DIATILE_HOST_DEVICE void operator()(Index i) const {
    const auto value = over(over.point(i / terms), w[i % terms]);
    Out entry;
    for (int k = 0; k < Parts<Out>::count; ++k) set_part(entry, k, part(value, k));
    out[i] = entry;
  }
};

// Eight sums side by side let the compiler use SIMD, where the functor allows.
template <class Work>
void add_block(const Work& work, Range points, Range terms, double* sums) {
  constexpr int lanes = 8;
  const Index end = terms.first + terms.count;
  for (Index first = terms.first; first < end; first += run_length) {
    const Index stop = std::min(first + run_length, end);
    for (int i = 0; i < points.count; ++i) {
      const auto point = work.point(points.first + i);
      std::array<std::array<typename Work::Real, Work::sums>, lanes> run{};
      Index m = first;
      for (; m + lanes <= stop; m += lanes) {
        for (int lane = 0; lane < lanes; ++lane) {
          work.template add<0>(point, work.term(m + lane), run[lane].data());
        }
      }
      for (; m < stop; ++m) work.template add<0>(point, work.term(m), run[0].data());
      for (int sum = 0; sum < Work::sums; ++sum) {
        double total = 0;
        for (const auto& lane : run) total += lane[sum];
        sums[sum * cpu_block_points + i] += total;
      }
    }
  }
}

template <class Work>
void store_block(const Work& work, Range points, const double* sums) {
  for (int i = 0; i < points.count; ++i) {
    std::array<double, Work::sums> totals;
    for (int sum = 0; sum < Work::sums; ++sum) totals[sum] = sums[sum * cpu_block_points + i];
    work.store(points.first + i, totals.data());
  }
}

}  // namespace diatile::detail::summation

#ifdef __NVCC__
#pragma nv_diagnostic pop
#endif
