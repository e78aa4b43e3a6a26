#include "harness/trial.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include "diatile/gram.hpp"
#include "harness/data.hpp"
#include "support/unfused.hpp"

namespace diatile::test {
namespace {

using support::joined;
using support::load;
using support::Number;
using support::Wide;

std::string text(Number z) {
  return z.imag() == 0 ? fmt::format("{}", z.real()) : fmt::format("{}{:+}i", z.real(), z.imag());
}

bool same(double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); }

}  // namespace

Trial::Trial(Context& context, const Case& spec)
    : context_(&context),
      spec_(spec),
      a_(context, spec.type, joined(spec.a.batch, {spec.is_gram() ? 0 : spec.m, spec.k}), 2,
         spec.a.layout, nan_filler),
      d_(context, spec.weights == Weights::complex ? spec.type : spec.type.real_part(),
         joined(spec.d.batch, {spec.k}), 1, spec.d.layout, nan_filler),
      b_(context, spec.type, joined(spec.b.batch, {spec.k, spec.n}), 2, spec.b.layout, nan_filler),
      c_(context, spec.type, joined(spec.c.batch, {spec.m, spec.n}), 2, spec.c.layout,
         finite_filler),
      c_offsets_(support::offsets(c_.host(), c_.host().shape())),
      expected_(c_offsets_.size()) {
  // With alpha = 0 the inputs stay NaN, and must not be read.
  if (spec.alpha != 0.0) {
    fill(spec, Role::a, a_.host());
    fill(spec, Role::d, d_.host());
    fill(spec, Role::b, b_.host());
    std::optional<ConstView> d;
    if (spec.weights != Weights::absent) d = d_.host();
    expected_ = support::reference_product(left(a_.host(), b_.host()), d, b_.host(), spec.c.batch);
  }
  for (Placed* input : {&a_, &d_, &b_}) input->upload();
  prepare_output();
}

// Gives c its old values, with NaN wherever they must not be read, and applies alpha and beta.
void Trial::prepare_output() {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  support::Random random(spec_.seed, 3);
  const View c = c_.host();
  const double alpha_size = std::abs(spec_.alpha);
  for (Index entry = 0; entry < std::ssize(expected_); ++entry) {
    const Position at = position(entry);
    const bool is_read = spec_.beta != 0.0 && !(spec_.is_gram() && at.row < at.column);
    const Number old{random.uniform(-2, 2), random.uniform(-2, 2)};
    support::store(c, c_offsets_[entry], is_read || !is_written(at) ? old : Number(nan, nan));

    support::Exact& exact = expected_[entry];
    if (spec_.alpha != 1.0) exact = {exact.value * Wide(spec_.alpha), exact.magnitude * alpha_size};
    if (is_read) {
      const Wide kept = Wide(spec_.beta) * Wide(load(c, c_offsets_[entry]));
      exact = {exact.value + kept, exact.magnitude + std::abs(Number(kept))};
    }
    if (spec_.is_hermitian() && at.row == at.column) exact.value.imag(0);
  }
}

Trial::Image Trial::run() {
  c_.upload();
  std::optional<ConstView> d;
  if (spec_.weights != Weights::absent) d = d_.device();
  if (spec_.is_gram()) {
    gram(*context_, b_.device(), d, c_.device(),
         {.alpha = spec_.alpha, .beta = spec_.beta, .conjugate = spec_.conjugate});
  } else {
    adb(*context_, a_.device(), d, b_.device(), c_.device(),
        {.alpha = spec_.alpha, .beta = spec_.beta, .triangle = spec_.triangle});
  }
  return c_.download();
}

std::string Trial::fault_in(Image result, double tolerance) {
  const View c = c_.view_of(result);
  const ConstView readable = c;
  std::string first;
  Index bad = 0;
  double worst = 0;
  for (Index entry = 0; entry < std::ssize(expected_); ++entry) {
    const Position at = position(entry);
    if (!is_written(at)) continue;
    const Number got = load(readable, c_offsets_[entry]);
    const auto report = [&](const std::string& why) {
      return fmt::format("member {} entry ({}, {}) is {}, but {}", at.member, at.row, at.column,
                         text(got), why);
    };
    if (spec_.is_gram() && at.row <= at.column) {
      Number wanted = load(readable, c_offsets_[mirror(at)]);
      if (spec_.is_hermitian()) wanted.imag(at.row == at.column ? 0 : -wanted.imag());
      const bool mirrors = same(got.real(), wanted.real()) && same(got.imag(), wanted.imag());
      if (!mirrors && bad++ == 0) first = report("symmetry needs " + text(wanted));
      if (at.row < at.column) continue;
    }
    const double error = support::error_of(got, expected_[entry], spec_.type);
    worst = std::max(worst, error);
    if (!(error <= tolerance) && bad++ == 0) {
      first = report(fmt::format("should be {} (|a||d||b| is {:.3g})",
                                 text(Number(expected_[entry].value)), expected_[entry].magnitude));
    }
  }
  if (bad > 0) {
    return fmt::format("{}\n  {} of {} entries are bad; worst error {:.1f} u, allowed {:.1f} u",
                       first, bad, expected_.size(), worst, tolerance);
  }

  // With the computed entries put back, nothing may differ from the start.
  const Index origin = static_cast<std::byte*>(c.data()) - result.data();
  for (Index entry = 0; entry < std::ssize(expected_); ++entry) {
    if (!is_written(position(entry))) continue;
    const Index byte = origin + c_offsets_[entry] * spec_.type.size;
    std::memcpy(&result[byte], &c_.image()[byte], spec_.type.size);
  }
  if (same_bytes(result, c_.image())) return {};
  const Index changed = std::ranges::mismatch(result, c_.image()).in1 - result.begin() - origin;
  return fmt::format("memory outside the result was written, first at element offset {} (byte {})",
                     changed / spec_.type.size, changed);
}

double Trial::vendor_error() {
  c_.upload();
  const auto vendor = support::make_unfused(*context_, left(a_.device(), b_.device()), d_.device(),
                                            b_.device(), c_.device());
  vendor->run(support::Unfused::Routine::gemm);
  Image result = c_.download();
  const ConstView c = c_.view_of(result);
  double worst = 0;
  for (std::size_t entry = 0; entry < expected_.size(); ++entry) {
    if (!std::isfinite(expected_[entry].magnitude)) continue;
    worst = std::max(worst,
                     support::error_of(load(c, c_offsets_[entry]), expected_[entry], spec_.type));
  }
  return worst;
}

bool Trial::inputs_are_intact() const {
  return std::ranges::all_of(std::array{&a_, &d_, &b_}, [](const Placed* input) {
    return same_bytes(input->download(), input->image());
  });
}

std::string Trial::describe() const {
  constexpr std::array triangles{"both triangles", "lower triangle", "upper triangle"};
  const char* gram_kind = spec_.is_hermitian() ? "Hermitian" : "symmetric";
  std::string result = fmt::format(
      "  {} {} m={} n={} k={}, {}, alpha {}, beta {}, {} data, workspace {} MiB, {} threads\n",
      spec_.is_gram() ? "gram" : "adb", to_string(spec_.type), spec_.m, spec_.n, spec_.k,
      spec_.is_gram() ? gram_kind : triangles.at(static_cast<std::size_t>(spec_.triangle)),
      text(spec_.alpha), text(spec_.beta), name_of(spec_.data), spec_.workspace_limit >> 20U,
      context_->threads());
  if (!spec_.is_gram()) result += "  a: " + a_.describe() + "\n";
  result += "  d: " + (spec_.weights == Weights::absent ? "absent" : d_.describe()) + "\n";
  result += (spec_.is_gram() ? "  x: " : "  b: ") + b_.describe() + "\n";
  return result + "  c: " + c_.describe();
}

Trial::Position Trial::position(Index entry) const {
  return {entry / spec_.n / spec_.m, entry / spec_.n % spec_.m, entry % spec_.n};
}

bool Trial::is_written(Position at) const {
  if (spec_.triangle == Triangle::both) return true;
  return spec_.triangle == Triangle::lower ? at.row >= at.column : at.row <= at.column;
}

Index Trial::mirror(Position at) const {
  return (at.member * spec_.m + at.column) * spec_.n + at.row;
}

ConstView Trial::left(const ConstView& a, const ConstView& b) const {
  if (!spec_.is_gram()) return a;
  return spec_.conjugate ? b.adjoint() : b.transposed();
}

}  // namespace diatile::test
