#include "lattice/lll/dense.hpp"

#include <algorithm>

#include "diatile/adb.hpp"
#include "diatile/copy.hpp"
#include "lattice/gpu/kernels.hpp"
#include "lattice/lll/tune.hpp"

namespace diatile::detail::lattice {
namespace {

// Rows are padded, so that they do not crowd the same sets of a cache.
Array square_on(Context& context, Index n) {
  return {context, f64, {n, (ceil_div(n, padding) | 1) * padding}};
}

View window(Array& square, Index row, Index end_row, Index column, Index end_column) {
  return square.view().sliced(0, row, end_row).sliced(1, column, end_column);
}

// `count` windows, each further than the last by some rows and columns.
View repeated(const View& first, Index count, Index rows, Index columns) {
  return {first.device(),
          first.data(),
          f64,
          {count, first.extent(0), first.extent(1)},
          {rows * first.stride(0) + columns, first.stride(0), 1}};
}

View diagonal_blocks(Array& square, Index first, Index count, Index size) {
  return repeated(window(square, first, first + size, first, first + size), count, size, size);
}

void clear(Context& context, Array& array) {
  context.backend().fill_bytes(array.view().data(), array.view().size() * f64.size, 0);
}

}  // namespace

Dense::Dense(Context& context, Context& host, const Lower& lower, Index width, Lattice& lattice)
    : context_(context),
      host_(host),
      lattice_(lattice),
      shifts_(lower.shifts),
      n_(lower.size()),
      width_(width),
      most_pieces_(n_ / width + 2),
      stage_(f64, {parts, most_pieces_, width, width}),
      device_stage_(context.device().is_cuda() ? Array(context, f64, stage_.shape())
                                               : Array(stage_.view(), nullptr)),
      ones_(copy_to(context, vector_view(Device::cpu(), std::vector(n_, 1.0).data(), n_),
                    context.device())),
      lower_(square_on(context, n_)),
      transform_(square_on(context, n_)),
      step_(square_on(context, n_)),
      inverse_(square_on(context, n_)),
      spare_(square_on(context, n_)),
      multiples_(square_on(context, n_)) {
  clear(host, stage_);
  copy(context, lower.entries.view(n_, n_), window(lower_, 0, n_, 0, n_));
  set_identity(transform_);
}

void Dense::set_identity(Array& square) {
  clear(context_, square);
  copy(context_, ones_, window(square, 0, n_, 0, n_).diagonal());
}

double Dense::largest(const Array& square) {
  const Index size = square.view().size();
  return context_.device().is_cuda() ? largest_on_gpu(context_, square.data<double>(), size)
                                     : kernels().largest(square.data<double>(), size);
}

View Dense::scratch(Array& memory, const Extents& shape) const {
  return {context_.device(), memory.view().data(), f64, shape};
}

View Dense::on_device(Part part, Index first, Index count, Index size) {
  const View all = device_stage_.view().selected(0, part);
  return all.sliced(0, first, first + count).sliced(1, 0, size).sliced(2, 0, size);
}

// Neighbours of one size are a batch. The body takes its first piece's index and row, and its shape.
template <class Body>
void Dense::for_each_run(std::span<const Piece> pieces, bool only_changed, const Body& body) {
  const auto counts = [&](const Piece& piece) { return !only_changed || piece.outcome.is_changed; };
  for (Index first = 0, end = 1; first < std::ssize(pieces); first = end++) {
    if (!counts(pieces[first])) continue;
    const Index size = pieces[first].size;
    while (end < std::ssize(pieces) && counts(pieces[end]) && pieces[end].size == size) ++end;
    body(first, pieces[first].first, end - first, size);
  }
}

void Dense::fetch(std::span<const Piece> pieces) {
  for_each_run(pieces, false, [&](Index piece, Index row, Index count, Index size) {
    copy(context_, diagonal_blocks(lower_, row, count, size),
         on_device(triangle, piece, count, size));
  });
  if (context_.device().is_cuda()) {
    copy(context_, device_stage_.view().selected(0, triangle), stage_.view().selected(0, triangle));
  }
}

// For a product with the transform whose rows' magnitudes add up to at most `factor`.
void Dense::make_room(double factor) {
  if (!is_identity_ && factor * largest(transform_) > 2 * exact_limit) {
    flush();
    has_overflowed_ = true;
  }
  is_identity_ = false;
}

void Dense::update(std::span<const Piece> pieces) {
  if (context_.device().is_cuda()) copy(context_, stage_, device_stage_);
  double peak = 0;
  for (const Piece& piece : pieces) {
    if (piece.outcome.is_changed) peak = std::max(peak, piece.outcome.peak);
  }
  if (peak == 0) return;
  make_room(peak * static_cast<double>(width_));
  const auto replace = [&](const View& target, const View& left, const View& right) {
    const View product = scratch(spare_, target.shape());
    adb(context_, left, std::nullopt, right, product);
    copy(context_, product, target);
  };
  for_each_run(pieces, true, [&](Index piece, Index row, Index count, Index size) {
    const Index last = row + (count - 1) * size;
    for (const auto& [matrix, end] : {std::pair{&transform_, n_}, std::pair{&lower_, last}}) {
      const View rows = repeated(window(*matrix, row, row + size, 0, end), count, size, 0);
      replace(rows, on_device(transform, piece, count, size), rows);
    }
    const View columns = repeated(window(lower_, row + size, n_, row, row + size), count, 0, size);
    replace(columns, columns, on_device(rotation, piece, count, size).transposed());
    copy(context_, on_device(triangle, piece, count, size),
         diagonal_blocks(lower_, row, count, size));
  });
}

// With both halves reduced, the lower loses the nearest whole multiples of the upper.
void Dense::halve(std::span<const Piece> pieces, bool needs_inverse) {  // NOLINT(misc-no-recursion)
  if (pieces.size() == 1) return;
  const std::size_t half = pieces.size() / 2;
  halve(pieces.first(half), true);
  halve(pieces.subspan(half), needs_inverse);
  const Index top = pieces.front().first;
  const Index middle = pieces[half].first;
  const Index end = pieces.back().first + pieces.back().size;
  const View rest = scratch(spare_, {end - middle, middle - top});
  const View multiples = scratch(multiples_, rest.shape());
  adb(context_, window(lower_, middle, end, top, middle), std::nullopt,
      window(inverse_, top, middle, top, middle), rest);
  if (context_.device().is_cuda()) {
    split_integers_on_gpu(context_, spare_.data<double>(), multiples_.data<double>(), rest.size());
  } else {
    kernels().split_integers(spare_.data<double>(), multiples_.data<double>(), rest.size());
  }
  adb(context_, multiples, std::nullopt, window(lower_, top, middle, 0, middle),
      window(lower_, middle, end, 0, middle), {.alpha = -1, .beta = 1});
  adb(context_, multiples, std::nullopt, window(step_, top, middle, top, middle),
      window(step_, middle, end, top, middle), {.alpha = -1});
  if (!needs_inverse) return;
  adb(context_, window(inverse_, middle, end, middle, end), std::nullopt, rest,
      window(inverse_, middle, end, top, middle), {.alpha = -1});
}

// A unit triangle of whole numbers is unimodular however it was rounded.
bool Dense::reduce_off_diagonal(std::span<const Piece> pieces) {
  set_identity(step_);
  clear(context_, inverse_);
  for_each_run(pieces, false, [&](Index piece, Index row, Index count, Index size) {
    copy(context_, on_device(inverse, piece, count, size),
         diagonal_blocks(inverse_, row, count, size));
  });
  halve(pieces, false);
  const double most = largest(step_);
  if (!(most < 0x1p100)) return false;
  make_room(most * static_cast<double>(n_));
  // Strips skip most of the zeros. Going up, each reads only rows that are still as they were.
  const Index strip = context_.device().is_cuda() ? n_ : std::max<Index>(n_ / 6, width_);
  for (Index end = n_; end > pieces[0].size; end -= strip) {
    const Index row = std::max(end - strip, pieces[0].size);
    const View product = scratch(spare_, {end - row, n_});
    adb(context_, window(step_, row, end, 0, end), std::nullopt, window(transform_, 0, end, 0, n_),
        product);
    copy(context_, product, window(transform_, row, end, 0, n_));
  }
  return true;
}

void Dense::flush() {
  if (is_identity_) return;
  const Padded on_host(n_, n_);
  copy(context_, window(transform_, 0, n_, 0, n_), on_host.view(n_, n_));
  lattice_.apply(host_, Digits::of_transform(on_host, shifts_));
  set_identity(transform_);
  is_identity_ = true;
}

void Dense::store(Lower& lower) {
  copy(context_, window(lower_, 0, n_, 0, n_), lower.entries.view(n_, n_));
}

}  // namespace diatile::detail::lattice
