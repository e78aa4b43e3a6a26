#include "ops/product/gpu/panels.hpp"

#include <cstdlib>

namespace diatile::detail::gpu {
namespace {

using cuda::BlasMatrix;

bool is_aligned(const std::byte* data, DType type) {
  return reinterpret_cast<std::uintptr_t>(data) % type.size == 0;
}

// The leading dimension, if the strides are those of a column-major matrix.
std::optional<Index> leading(Index rows, Index row_stride, Index columns, Index column_stride) {
  if (rows > 1 && row_stride != 1) return std::nullopt;
  if (columns == 1) return rows;
  return column_stride >= rows ? std::optional(column_stride) : std::nullopt;
}

std::optional<BlasMatrix> as_blas(const Product& p, const Factor& factor, bool is_a) {
  if (!is_aligned(factor.data, p.type) || factor.batch_stride < 0) return std::nullopt;
  const Index outers = is_a ? p.m : p.n;
  const auto by_terms = leading(outers, factor.outer_stride, p.k, factor.k_stride);
  const auto by_outers = leading(p.k, factor.k_stride, outers, factor.outer_stride);
  if (const auto plain = is_a ? by_terms : by_outers; plain && !factor.conjugated) {
    return BlasMatrix{factor.data, *plain, factor.batch_stride};
  }
  if (const auto turned = is_a ? by_outers : by_terms) {
    return BlasMatrix{factor.data, *turned, factor.batch_stride,
                      factor.conjugated ? BlasMatrix::Read::adjoint : BlasMatrix::Read::transposed};
  }
  return std::nullopt;
}

std::optional<BlasMatrix> output_as_blas(const Product& p) {
  const auto columns = leading(p.m, p.c.row_stride, p.n, p.c.column_stride);
  if (!columns || !is_aligned(p.c.data, p.type) || p.c.batch_stride < 0) return std::nullopt;
  return BlasMatrix{p.c.data, *columns, p.c.batch_stride};
}

// An operand that the whole batch shares is copied once, unless its weights differ.
Index distinct_members(const Product& p, const Factor& factor, const Weights& d) {
  return factor.batch_stride == 0 && d.batch_stride == 0 ? 1 : p.batch;
}

bool is_along_k(const Factor& factor, Index outers) {
  return outers == 1 || std::abs(factor.k_stride) < std::abs(factor.outer_stride);
}

// For these, cuBLAS 13 picks a slow kernel that never cuts k, unless b's rows are unaligned. On an
// H200 a long sum then takes up to 50 times as long, and is ten times less accurate.
bool needs_odd_rows(const Product& p) {
  return p.type == f64 && p.part == Part::full && p.n % 2 == 1 && !is_along_k(p.a, p.m) &&
         !is_along_k(p.b, p.n);
}

bool can_gemm_read_b(const Product& p) {
  // GEMM does not cut k for a larger c anyway, so a copy would gain little.
  constexpr Index large_result = Index{1} << 24;
  const auto b = as_blas(p, p.b, false);
  return b && (!needs_odd_rows(p) || b->leading % 2 == 1 || p.batch * p.m * p.n > large_result);
}

ScaledPanel copy_of_b(const Product& p, const Weights& d) {
  ScaledPanel copy(p, p.b, p.n, d);
  if (needs_odd_rows(p)) copy.leading = p.n;
  return copy;
}

}  // namespace

ScaledPanel::ScaledPanel(const Product& p, const Factor& from, Index outers, const Weights& d)
    : type(p.type),
      members(distinct_members(p, from, d)),
      outers(outers),
      terms(p.k),
      from(from),
      d(d),
      along_k(is_along_k(from, outers)),
      leading(round_up(line_length(), (line_length() < 256 ? 16 : 128) / type.size)) {}

Factor ScaledPanel::result() const {
  return {to, members == 1 ? 0 : lines() * leading, along_k ? leading : 1, along_k ? 1 : leading};
}

std::optional<BlasPanel> BlasPanel::of(const Product& product) {
  const bool transposed = !output_as_blas(product);
  const Product p = transposed ? product.transposed() : product;
  if (!output_as_blas(p)) return std::nullopt;

  // The weights go to an operand that is copied anyway, or else to the smaller one.
  const bool a_is_direct = as_blas(p, p.a, true).has_value();
  const bool b_is_direct = can_gemm_read_b(p);
  const bool a_is_smaller =
      distinct_members(p, p.a, p.d) * p.m <= distinct_members(p, p.b, p.d) * p.n;
  const bool weigh_a =
      p.d.data != nullptr && (a_is_direct == b_is_direct ? a_is_smaller : b_is_direct);
  const bool weigh_b = p.d.data != nullptr && !weigh_a;

  BlasPanel panel{p, transposed, std::nullopt, std::nullopt};
  if (weigh_a || !a_is_direct) panel.a.emplace(p, p.a, p.m, weigh_a ? p.d : Weights{});
  if (weigh_b || !b_is_direct) panel.b = copy_of_b(p, weigh_b ? p.d : Weights{});
  return panel;
}

BlasPanel BlasPanel::part(const Product& p) const {
  BlasPanel panel{p, transposed, std::nullopt, std::nullopt};
  if (a) panel.a.emplace(p, p.a, p.m, a->d.data != nullptr ? p.d : Weights{});
  if (b) panel.b = copy_of_b(p, b->d.data != nullptr ? p.d : Weights{});
  return panel;
}

bool BlasPanel::is_rank_k() const {
  if (!product.is_gram() || product.batch > 1) return false;
  const cuda::Gemm call = gemm();
  const auto turned =
      product.part == Part::hermitian ? BlasMatrix::Read::adjoint : BlasMatrix::Read::transposed;
  return std::minmax(call.a.read, call.b.read) == std::minmax(BlasMatrix::Read::plain, turned);
}

void BlasPanel::place(std::byte* workspace) {
  if (a) a->to = workspace;
  if (b) b->to = workspace + (a ? a->bytes() : 0);
}

// NOLINTBEGIN(bugprone-unchecked-optional-access): `of` copies whatever cuBLAS cannot read.
cuda::Gemm BlasPanel::gemm() const {
  const Product& p = product;
  const Triangle computed = transposed ? Triangle::upper : Triangle::lower;
  return {p.type,
          p.batch,
          p.m,
          p.n,
          p.k,
          p.alpha,
          as_blas(p, a ? a->result() : p.a, true).value(),
          as_blas(p, b ? b->result() : p.b, false).value(),
          p.beta,
          output_as_blas(p).value(),
          p.part == Part::full ? Triangle::both : computed};
}
// NOLINTEND(bugprone-unchecked-optional-access)

}  // namespace diatile::detail::gpu
