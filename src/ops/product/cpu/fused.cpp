// The fused method: pack a block of diag(d)·b into the cache, and run the rows of a past it.
#include <algorithm>
#include <cstring>

#include "ops/product/cpu/tile.hpp"

namespace diatile::detail::cpu {
namespace {

// The short group goes first, where a lower triangle is narrowest.
Index next_group(Index rows_left) { return (rows_left - 1) % kernel_rows + 1; }

// Copies rows of a in the kernel's groups, each term after term with room for kernel_rows entries.
template <Index Size>
void pack_a(const Factor a, Index rows, Index terms, std::byte* packed) {
  constexpr Index term_bytes = kernel_rows * Size;
  constexpr Index terms_at_once = 8;
  for (Index first = 0; first < terms; first += terms_at_once) {
    const Index count = std::min(terms_at_once, terms - first);
    std::byte* to = packed + first * term_bytes;
    for (Index row = 0; row < rows; row += next_group(rows - row), to += terms * term_bytes) {
      const Index group = next_group(rows - row);
      const std::byte* from = a.data + (row * a.outer_stride + first * a.k_stride) * Size;
      if (a.outer_stride == 1 && row + kernel_rows <= rows) {
        for (Index l = 0; l < count; ++l) {
          std::memcpy(to + l * term_bytes, from + l * a.k_stride * Size, term_bytes);
        }
        continue;
      }
      for (Index i = 0; i < group; ++i) {
        for (Index l = 0; l < count; ++l) {
          std::memcpy(to + l * term_bytes + i * Size,
                      from + (i * a.outer_stride + l * a.k_stride) * Size, Size);
        }
      }
    }
  }
}

Product first_block(const Product& p, Index terms) { return p.terms(0, std::min(terms, p.k)); }

// Lists what a chunk of rows will read of a and touch of c.
void look_at_rows(Lookahead& ahead, const Product& p, Index first, Index rows, bool with_c) {
  const Index size = p.type.size;
  if (p.a.data + first * p.a.outer_stride * size != p.b.data) {
    ahead.add(p.a.data + first * p.a.outer_stride * size, size, rows, p.a.outer_stride, p.k,
              p.a.k_stride);
  }
  if (with_c)
    ahead.add(p.c.data + first * p.c.row_stride * size, size, rows, p.c.row_stride, p.n,
              p.c.column_stride);
}

// Lists one of `shares` equal parts of b and d.
void look_at_terms(Lookahead& ahead, const Product& whole, Index share, Index shares) {
  const bool by_columns = whole.b.outer_stride != 1;
  const Index extent = by_columns ? whole.n : whole.k;
  const Index first = extent * share / shares;
  const Index count = extent * (share + 1) / shares - first;
  if (count > 0) {
    const Product p = by_columns ? whole.block(0, 1, first, count) : whole.terms(first, count);
    ahead.add(p.b.data, p.type.size, p.k, p.b.k_stride, p.n, p.b.outer_stride);
  }
  if (share == 0) ahead.add(whole.d.data, whole.weight_type().size, 1, 0, whole.k, whole.d.stride);
}

// About how many steps the kernel will take over a chunk of rows.
Index count_steps(const Worker& worker, const Product& p, Band band, Index rows) {
  const Index strip = strip_vectors * worker.kernels.vector_bytes;
  const Index width = (band.end(rows / 2, p.n) - band.begin(rows / 2)) * p.type.size;
  const Index steps_in_strip = (p.type.is_complex() ? 2 * p.k : p.k) / Lookahead::terms_in_step;
  return ceil_div(rows, kernel_rows) * steps_in_strip * std::max(width + strip / 4, strip) / strip;
}

// A product with few enough terms to be packed at once. `next` is the one that will follow it.
void multiply_block(const Worker& worker, const Product& p, Band band, const Product* next) {
  const Plan& plan = worker.plan;
  const Index size = p.type.size;
  std::byte* const packed_a = worker.scratch + plan.scratch.packed_a;
  worker.kernels.pack_b(p, worker.scratch);

  Lookahead ahead(worker.scratch + plan.scratch.lookahead);
  RowsJob job{p.a, worker.scratch, p.k, p.n, band, p.c, p.alpha, p.beta, p.type.is_complex()};
  job.stores_vectors = p.c.column_stride == 1 && p.alpha.imag() == 0 && p.beta.imag() == 0;
  job.c_is_padded = plan.run_terms > 0;
  job.spoils_off_band = plan.spoils_off_band;
  job.ahead = &ahead;
  if (plan.packs_a) job.a = {packed_a, 0, 1, kernel_rows};
  const Index begin = std::max<Index>(-band.highest, 0);
  const Index end = std::min(p.m, p.n - band.lowest);
  const Index chunk = plan.chunk_rows;
  for (Index first = begin; first < end; first += chunk) {
    const Index rows = std::min(chunk, end - first);
    const Index last = first + rows;
    if (plan.looks_ahead) {
      if (next != nullptr) {
        look_at_terms(ahead, *next, (first - begin) / chunk, ceil_div(end - begin, chunk));
      }
      if (last < end) {
        look_at_rows(ahead, p, last, std::min(chunk, end - last), true);
      } else if (next != nullptr) {
        look_at_rows(ahead, *next, 0, std::min(chunk, next->m),
                     next->c.data != p.c.data || first > begin);
      }
      ahead.start(count_steps(worker, p, band.from(first, 0), rows));
    }

    Factor a = p.a;
    a.data += first * a.outer_stride * size;
    if (plan.packs_a) {
      (size == 4 ? pack_a<4> : size == 8 ? pack_a<8> : pack_a<16>)(a, rows, p.k, packed_a);
    }
    job.a.data = plan.packs_a ? packed_a : a.data;
    for (Index row = 0, group = 0; row < rows; row += group) {
      if (row > 0) job.a.data += (plan.packs_a ? kernel_rows * p.k : group * a.outer_stride) * size;
      group = next_group(rows - row);
      job.band = band.from(first + row, 0);
      job.c.data = p.c.data + (first + row) * p.c.row_stride * size;
      worker.kernels.multiply[static_cast<std::size_t>(group - 1)](job);
    }
  }
}

}  // namespace

void multiply_fused(const Worker& worker, const Product& tile, Band band, const Product* next) {
  const Index step = worker.plan.packed_terms;
  if (tile.k <= step && (next == nullptr || next->k <= step)) {
    multiply_block(worker, tile, band, next);
    return;
  }
  Product block = first_block(tile, step);
  for (Index first = step; first < tile.k; first += step) {
    const Product following = tile.terms(first, std::min(step, tile.k - first));
    multiply_block(worker, block, band, &following);
    block = following;
  }
  const Product following = first_block(next != nullptr ? *next : tile, step);
  multiply_block(worker, block, band, next != nullptr ? &following : nullptr);
}

}  // namespace diatile::detail::cpu
