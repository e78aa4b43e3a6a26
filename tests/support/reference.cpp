#include "support/reference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace diatile::support {
namespace {

// Summing in stretches keeps the copies below small, and a long sum's own error negligible.
constexpr Index stretch = 2048;

// Several times faster than std::abs, and long double has the range for the squares.
double modulus(Wide z) {
  const long double size =
      z.imag() == 0 ? std::abs(z.real()) : std::sqrt(z.real() * z.real() + z.imag() * z.imag());
  return static_cast<double>(size);
}

// Some terms of each row of a, of d, or of each column of b, side by side.
struct Lines {
  std::vector<Number> values;
  std::vector<double> sizes;

  void clear() {
    values.clear();
    sizes.clear();
  }
  void append(const ConstView& view, Index offset, Index stride, Index count) {
    for (Index i = 0; i < count; ++i) {
      const Number value = load(view, offset + i * stride);
      values.push_back(value);
      sizes.push_back(modulus(value));
    }
  }
};

long double real_sum(const Number* a, const Number* d, const Number* b, Index count) {
  long double sum = 0;
  for (Index l = 0; l < count; ++l) {
    sum += static_cast<long double>(a[l].real()) * d[l].real() * b[l].real();
  }
  return sum;
}

Wide complex_sum(const Number* a, const Number* d, const Number* b, Index count) {
  long double real = 0;
  long double imag = 0;
  for (Index l = 0; l < count; ++l) {
    const Wide left = a[l];
    const long double x = left.real() * d[l].real() - left.imag() * d[l].imag();
    const long double y = left.real() * d[l].imag() + left.imag() * d[l].real();
    real += x * b[l].real() - y * b[l].imag();
    imag += x * b[l].imag() + y * b[l].real();
  }
  return {real, imag};
}

void add_terms(const Lines& a, const Lines& d, const Lines& b, Index m, Index n, bool is_complex,
               Exact* c) {
  const auto count = static_cast<Index>(d.values.size());
  // Each entry is still one serial sum.
#pragma omp parallel for if (m * n * count > 200'000)
  for (Index entry = 0; entry < m * n; ++entry) {
    const Index row = entry / n * count;
    const Index column = entry % n * count;
    c[entry].value += is_complex
                          ? complex_sum(&a.values[row], d.values.data(), &b.values[column], count)
                          : real_sum(&a.values[row], d.values.data(), &b.values[column], count);
    double magnitude = 0;
    for (Index l = 0; l < count; ++l) {
      magnitude += a.sizes[row + l] * d.sizes[l] * b.sizes[column + l];
    }
    c[entry].magnitude += magnitude;
  }
}

}  // namespace

std::vector<Exact> reference_product(const ConstView& a, const std::optional<ConstView>& d,
                                     const ConstView& b, const Extents& batch) {
  const Index m = a.extent(-2);
  const Index k = a.extent(-1);
  const Index n = b.extent(-1);
  const double one = 1;
  const ConstView weights = d.value_or(vector_view(Device::cpu(), &one, k, 0));
  const std::vector<Index> a_starts = offsets(a, joined(batch, {1, 1}));
  const std::vector<Index> d_starts = offsets(weights, joined(batch, {1}));
  const std::vector<Index> b_starts = offsets(b, joined(batch, {1, 1}));

  std::vector<Exact> c(a_starts.size() * m * n);
  Lines rows;
  Lines diagonal;
  Lines columns;
  for (std::size_t member = 0; member < a_starts.size(); ++member) {
    for (Index first = 0; first < k; first += stretch) {
      const Index count = std::min(stretch, k - first);
      const auto gather = [&](Lines& lines, const ConstView& view, Index start, Index line_count,
                              Index line_stride, Index k_stride) {
        lines.clear();
        for (Index i = 0; i < line_count; ++i) {
          lines.append(view, start + i * line_stride + first * k_stride, k_stride, count);
        }
      };
      gather(rows, a, a_starts[member], m, a.stride(-2), a.stride(-1));
      gather(diagonal, weights, d_starts[member], 1, 0, weights.stride(-1));
      gather(columns, b, b_starts[member], n, b.stride(-1), b.stride(-2));
      add_terms(rows, diagonal, columns, m, n, a.dtype().is_complex(), c.data() + member * m * n);
    }
  }
  return c;
}

double error_of(Number got, const Exact& exact, DType type) {
  constexpr double wrong = std::numeric_limits<double>::infinity();
  const auto is_finite = [](auto z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); };
  if (!is_finite(exact.value)) {
    if (type.is_complex()) return is_finite(got) ? wrong : 0;
    const long double wanted = exact.value.real();
    return (std::isnan(wanted) ? std::isnan(got.real()) : got.real() == wanted) ? 0 : wrong;
  }
  if (!is_finite(got)) return wrong;
  const Wide difference = Wide(got) - exact.value;
  if (difference == Wide(0)) return 0;
  if (exact.magnitude == 0) return wrong;
  return modulus(difference / static_cast<long double>(exact.magnitude)) / unit_roundoff(type);
}

}  // namespace diatile::support
