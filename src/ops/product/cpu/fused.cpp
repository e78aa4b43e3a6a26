// The fused method: pack a block of diag(d)·b into the cache, and run the rows of a past it.
#include <algorithm>
#include <cstring>

#include "ops/product/cpu/tile.hpp"

namespace diatile::detail::cpu {
namespace {

// Seven or eight rows go as two halves, because a very short tile cannot keep the multipliers busy.
Index next_group(Index rows_left) {
  return rows_left <= kernel_rows ? rows_left : rows_left <= kernel_rows + 2 ? 4 : kernel_rows;
}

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

// A product with few enough terms to be packed at once.
void multiply_block(const Worker& worker, const Product& p, Band band) {
  const Plan& plan = worker.plan;
  const Index size = p.type.size;
  std::byte* const packed_a = worker.scratch + plan.scratch.packed_a;
  worker.kernels.pack_b(p, worker.scratch);

  RowsJob job{p.a, worker.scratch, p.k, p.n, band, p.c, p.alpha, p.beta, p.type.is_complex()};
  const bool packs_a = plan.packed_rows > 0;
  if (packs_a) job.a = {packed_a, 0, 1, kernel_rows};
  const Index end = std::min(p.m, p.n - band.lowest);
  const Index chunk = packs_a ? plan.packed_rows : p.m;
  for (Index first = std::max<Index>(-band.highest, 0); first < end; first += chunk) {
    const Index rows = std::min(chunk, end - first);
    Factor a = p.a;
    a.data += first * a.outer_stride * size;
    if (packs_a) {
      (size == 4 ? pack_a<4> : size == 8 ? pack_a<8> : pack_a<16>)(a, rows, p.k, packed_a);
    }
    job.a.data = packs_a ? packed_a : a.data;
    for (Index row = 0, group = 0; row < rows; row += group) {
      if (row > 0) job.a.data += (packs_a ? kernel_rows * p.k : group * a.outer_stride) * size;
      group = next_group(rows - row);
      job.band = band.from(first + row, 0);
      job.c.data = p.c.data + (first + row) * p.c.row_stride * size;
      worker.kernels.multiply[static_cast<std::size_t>(group - 1)](job);
    }
  }
}

}  // namespace

void multiply_fused(const Worker& worker, const Product& tile, Band band) {
  const Index step = worker.plan.packed_terms;
  if (tile.k <= step) {
    multiply_block(worker, tile, band);
    return;
  }
  for (Index first = 0; first < tile.k; first += step) {
    multiply_block(worker, tile.terms(first, std::min(step, tile.k - first)), band);
  }
}

}  // namespace diatile::detail::cpu
