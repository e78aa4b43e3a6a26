// A column is a polynomial in the base. One of degree below 2h is known from its remainder modulo
// xʰ − i, whose real parts are its lower half and whose imaginary parts are its upper half. The
// left factor's digits are cut in two, to leave room for rounding, and the right factor's columns
// are cut into pieces that fit the transform.
#include "lattice/lll/fourier_product.hpp"

#include <algorithm>
#include <bit>
#include <numbers>

#include "core/operation.hpp"
#include "diatile/adb.hpp"

namespace diatile::detail::lattice {
namespace {

constexpr double half_digit = 1 << (digit_bits / 2);

class FourierProduct {
 public:
  FourierProduct(Context& host, const Digits& left, const Digits& right, Index length)
      : host_(host),
        left_(left),
        right_(right),
        half_(length / 2),
        pitch_(left.pitch()),
        piece_(length - left.longest() + 1),
        roots_(2 * half_),
        signal_(length * std::max(2 * pitch_, right.pitch())),
        of_left_(f64, {half_, left.columns(), 2, 2 * pitch_}),
        of_right_(f64, {half_, group, 2, right.pitch()}),
        of_product_(f64, {half_, group, 2, 2 * pitch_}),
        result_(left.rows()) {
    // Node t splits x^2h − r² into xʰ ∓ r, which are nodes 2t and 2t + 1.
    std::vector<double> angles(half_, std::numbers::pi / 4);
    for (Index t = 1; t < half_; ++t) {
      if (t > 1) angles[t] = (angles[t / 2] + static_cast<double>(t % 2) * std::numbers::pi) / 2;
      roots_[2 * t] = std::cos(angles[t]);
      roots_[2 * t + 1] = std::sin(angles[t]);
    }
  }

  std::optional<Digits> run() {
    for (Index j = 0; j < left_.columns(); ++j) {
      analyse(left_, {j, 0}, left_.length(j), true, of_left_, j);
    }
    std::vector<Part> parts;
    for (Index j = 0; j < right_.columns(); ++j) {
      for (Index first = 0; first < right_.length(j); first += piece_) parts.push_back({j, first});
    }
    result_.reserve(right_.start(right_.columns()) + right_.columns() * (left_.longest() + 1));
    for (Index first = 0; first < std::ssize(parts); first += group) {
      Operation::poll();
      const Index count = std::min(group, std::ssize(parts) - first);
      for (Index p = 0; p < count; ++p) {
        analyse(right_, parts[first + p], planes_of(parts[first + p]), false, of_right_, p);
      }
      multiply_spectra(count);
      for (Index p = 0; p < count; ++p) {
        if (!add_to_result(parts[first + p], p)) return std::nullopt;
      }
    }
    while (result_.columns() < right_.columns()) result_.close_column(0, true);
    return std::move(result_);
  }

 private:
  // Pieces that are multiplied together.
  static constexpr Index group = 12;

  struct Part {
    Index column, first;
  };

  [[nodiscard]] Index planes_of(const Part& part) const {
    return std::min(piece_, right_.length(part.column) - part.first);
  }
  [[nodiscard]] double* coefficient(Index degree, Index width) {
    return &signal_[(degree % half_ * 2 + degree / half_) * width];
  }
  [[nodiscard]] static double* slot(Array& spectrum, Index frequency, Index place) {
    const Extents& shape = spectrum.shape();
    return spectrum.data<double>() + (frequency * shape[1] + place) * 2 * shape[3];
  }

  void analyse(const Digits& matrix, const Part& part, Index planes, bool is_cut, Array& spectrum,
               Index place) {
    const Index width = spectrum.shape()[3];
    for (Index d = 0; d < 2 * half_; ++d) {
      double* const to = coefficient(d, width);
      if (d >= planes) {
        std::fill_n(to, width, 0.0);
        continue;
      }
      std::copy_n(matrix.plane(matrix.start(part.column) + part.first + d), matrix.pitch(), to);
      if (is_cut) kernel_.split_integers(to, to + pitch_, pitch_, half_digit);
    }
    kernel_.analyse(signal_.data(), half_, width, roots_.data(), 1);
    for (Index f = 0; f < half_; ++f) {
      std::copy_n(&signal_[2 * f * width], 2 * width, slot(spectrum, f, place));
    }
  }

  void multiply_spectra(Index count) {
    const double scale = 1 / static_cast<double>(half_);
    // A few frequencies at a time stay in the cache for all four real products.
    const Index step = std::max<Index>(16 * kib / (left_.columns() * pitch_) * host_.threads(), 1);
    for (Index f = 0; f < half_; f += step) {
      const auto part = [&](Array& spectrum, Index which) {
        return spectrum.view().sliced(0, f, std::min(f + step, half_)).selected(2, which);
      };
      for (const auto& [a, b] : {std::pair{0, 0}, {0, 1}, {1, 0}, {1, 1}}) {
        adb(host_, part(of_right_, a).sliced(1, 0, count).sliced(2, 0, left_.columns()),
            std::nullopt, part(of_left_, b), part(of_product_, a ^ b).sliced(1, 0, count),
            {.alpha = a + b == 2 ? -scale : scale, .beta = a});
      }
    }
  }

  bool add_to_result(const Part& part, Index place) {
    const Index width = 2 * pitch_;
    for (Index f = 0; f < half_; ++f) {
      std::copy_n(slot(of_product_, f, place), 2 * width, &signal_[2 * f * width]);
    }
    kernel_.synthesise(signal_.data(), half_, width, roots_.data(), 1);
    while (result_.columns() < part.column) result_.close_column(0, true);
    double* const column = result_.open_column(right_.length(part.column) + left_.longest() + 1);
    std::vector<double> whole(width + pitch_);
    double* const high = &whole[pitch_];
    for (Index d = 0; d < planes_of(part) + left_.longest() - 1; ++d) {
      kernel_.split_integers(coefficient(d, width), whole.data(), width, 1);
      if (!(kernel_.largest(coefficient(d, width), width) < 0.125)) return false;
      kernel_.split_integers(high, high + pitch_, pitch_, half_digit);
      kernel_.add_multiple(whole.data(), half_digit, high, pitch_);
      double* const to = column + (part.first + d) * pitch_;
      kernel_.add_multiple(to, 1, whole.data(), pitch_);
      kernel_.add_multiple(to + pitch_, 1, high + pitch_, pitch_);
    }
    return true;
  }

  const Kernels& kernel_ = kernels();
  Context& host_;
  const Digits &left_, &right_;
  Index half_, pitch_, piece_;
  std::vector<double> roots_, signal_;
  Array of_left_, of_right_, of_product_;
  Digits result_;
};

}  // namespace

FourierPlan plan_fourier_product(const Digits& left, const Digits& right) {
  // Sums of so many terms are below 2^46, and their errors then far below 1.
  constexpr Index most_terms = Index{1} << 18U;
  constexpr Index most_numbers = 64 * mib;
  const Index k = left.columns();
  FourierPlan best;
  if (left.longest() < 8 || k * left.longest() > most_terms) return best;
  const auto shortest =
      static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(left.longest() + 1)));
  for (Index length = shortest; length <= 4 * shortest; length *= 2) {
    if (2 * length * k * left.pitch() > most_numbers) break;
    Index pieces = 0;
    for (Index j = 0; j < right.columns(); ++j) {
      pieces += ceil_div(right.length(j), length - left.longest() + 1);
    }
    const double transform = 60 + 4 * std::log2(static_cast<double>(length));
    const double cost =
        static_cast<double>(length) *
        (static_cast<double>(5 * pieces * k) + static_cast<double>(3 * pieces + 2 * k) * transform);
    if (cost < best.cost) best = {length, cost};
  }
  return best;
}

std::optional<Digits> multiply_by_fourier(Context& host, const Digits& left, const Digits& right,
                                          const FourierPlan& plan) {
  return FourierProduct(host, left, right, plan.length).run();
}

}  // namespace diatile::detail::lattice
