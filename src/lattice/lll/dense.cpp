#include "lattice/lll/dense.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "diatile/adb.hpp"
#include "diatile/copy.hpp"
#include "lattice/lll/passes.hpp"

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

void clear(Context& context, double* values, Index count) {
  context.backend().fill_bytes(values, count * f64.size, 0);
}

void clear(Context& context, Array& array) {
  clear(context, array.data<double>(), array.view().size());
}

}  // namespace

Dense::Dense(Context& context, Context& host, Lower& lower, Index width, const Exact& rows)
    : context_(context),
      host_(host),
      host_lower_(lower),
      rows_(rows),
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
      inverse_(square_on(context, n_)),
      spare_(square_on(context, n_)),
      multiples_(square_on(context, n_)) {
  clear(host, stage_);
  if (context.device().is_cuda()) clear(context, device_stage_);
  set_identity(transform_);
  load();
}

void Dense::load() {
  copy(context_, host_lower_.entries.view(n_, n_), window(lower_, 0, n_, 0, n_));
  const bool is_remote =
      context_.device().is_cuda() || context_.backend().forced_method == "lll-device";
  if (is_remote && rows_.lattice != nullptr && !host_lower_.has_gaps()) {
    resident_ = ResidentRows::of(context_, rows_.lattice->rows);
  }
}

void Dense::set_identity(Array& square) {
  clear(context_, square);
  copy(context_, ones_, window(square, 0, n_, 0, n_).diagonal());
}

View Dense::scratch(Array& memory, const Extents& shape, Index offset) const {
  return {context_.device(), memory.data<double>() + offset, f64, shape};
}

View Dense::on_device(Part part, Index first, Index count, Index size) {
  const View all = device_stage_.view().selected(0, part);
  return all.sliced(0, first, first + count).sliced(1, 0, size).sliced(2, 0, size);
}

// Neighbours of one size are a batch. The body takes its first piece's index and row, and its
// shape.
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

// `bound` takes the transform's row peaks, and bounds all sums in the products that are to come.
template <class Bound>
void Dense::make_room(const Bound& bound) {
  if (!is_identity_ && bound(row_peaks(context_, transform_)) > 2 * exact_limit) {
    flush();
  }
  is_identity_ = false;
}

void Dense::update(std::span<const Piece> pieces) {
  pieces_.assign(pieces.begin(), pieces.end());
  if (context_.device().is_cuda()) copy(context_, stage_, device_stage_);
  double peak = 0;
  for (const Piece& piece : pieces) {
    if (piece.outcome.is_changed) peak = std::max(peak, piece.outcome.peak);
  }
  if (peak == 0) return;
  make_room([&](std::span<const double> peaks) {
    return peak * static_cast<double>(width_) * greatest(peaks);
  });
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

// In each pair of reduced groups, the lower loses the nearest whole multiples of the upper.
bool Dense::reduce_pairs(std::span<const Index> edges, bool wants_whole_inverse) {
  struct Pair {
    Index top, middle, end;
    View rest, multiples;
  };
  std::vector<Pair> pairs;
  Index used = 0;
  for (std::size_t i = 0; i + 2 < edges.size(); i += 2) {
    const auto [top, middle, end] = std::tuple{edges[i], edges[i + 1], edges[i + 2]};
    const Extents shape{end - middle, middle - top};
    pairs.push_back(
        {top, middle, end, scratch(spare_, shape, used), scratch(multiples_, shape, used)});
    used += pairs.back().rest.size();
    adb(context_, window(lower_, middle, end, top, middle), std::nullopt,
        window(inverse_, top, middle, top, middle), pairs.back().rest);
  }
  split_integers(context_, spare_.data<double>(), multiples_.data<double>(), used, 1);
  const Index chunk = std::min(used, n_);
  clear(context_, multiples_.data<double>() + used, chunk);
  const double most =
      greatest(row_peaks(context_, scratch(multiples_, {ceil_div(used, chunk), chunk})));
  if (!(most < exact_limit)) return false;
  largest_multiple_ = std::max(largest_multiple_, most);
  make_room([&](std::span<const double> peaks) {
    double sums = 0;
    for (const Pair& pair : pairs) {
      sums = std::max(sums, std::reduce(&peaks[pair.top], &peaks[pair.middle]));
    }
    return most * sums + greatest(peaks);
  });
  for (const auto& [top, middle, end, rest, multiples] : pairs) {
    for (const auto& [matrix, width] : {std::pair{&transform_, n_}, std::pair{&lower_, middle}}) {
      if (most == 0) break;
      adb(context_, multiples, std::nullopt, window(*matrix, top, middle, 0, width),
          window(*matrix, middle, end, 0, width), {.alpha = -1, .beta = 1});
    }
    // The last group is never the upper one of a pair.
    if (end == n_ && !wants_whole_inverse) break;
    adb(context_, window(inverse_, middle, end, middle, end), std::nullopt, rest,
        window(inverse_, middle, end, top, middle), {.alpha = -1});
  }
  return true;
}

double Dense::reduce_off_diagonal(bool wants_whole_inverse) {
  largest_multiple_ = 0;
  clear(context_, inverse_);
  for_each_run(pieces_, false, [&](Index piece, Index row, Index count, Index size) {
    copy(context_, on_device(inverse, piece, count, size),
         diagonal_blocks(inverse_, row, count, size));
  });
  std::vector<Index> edges{0};
  for (const Piece& piece : pieces_) edges.push_back(piece.first + piece.size);
  while (edges.size() > 2) {
    if (!reduce_pairs(edges, wants_whole_inverse)) return HUGE_VAL;
    for (std::size_t i = 1; i + 1 < edges.size(); ++i)
      edges.erase(edges.begin() + static_cast<Index>(i));
  }
  return largest_multiple_;
}

void Dense::flush() {
  if (is_identity_) return;
  const View transform = window(transform_, 0, n_, 0, n_);
  if (resident_ && !resident_->multiply(transform)) release_rows();
  if (!resident_ || rows_.lattice->transform) {
    const Padded on_host(n_, n_);
    copy(context_, transform, on_host.view(n_, n_));
    const Digits step = Digits::of_transform(on_host, host_lower_.shifts);
    if (!resident_) {
      rows_.apply(step);
    } else if (std::optional<Digits>& whole = rows_.lattice->transform) {
      whole = multiply(host_, step, *whole);
    }
  }
  set_identity(transform_);
  is_identity_ = true;
}

void Dense::release_rows() {
  if (resident_) rows_.lattice->rows = resident_->digits();
  resident_.reset();
}

bool Dense::factor_on_device() {
  const auto is_stalled = [](const Piece& piece) { return piece.outcome.is_stalled; };
  // The inverse is found again, now that the triangle is well conditioned.
  if (std::ranges::any_of(pieces_, is_stalled) || !(reduce_off_diagonal(true) < 256)) return false;
  flush();
  return resident_ && resident_->correct(window(lower_, 0, n_, 0, n_),
                                         window(inverse_, 0, n_, 0, n_), host_lower_);
}

void Dense::refresh(bool needs_host) {
  if (resident_ && !needs_host && factor_on_device()) return;
  flush();
  release_rows();
  host_lower_ = rows_.factor();
  load();
}

void Dense::finish() {
  flush();
  release_rows();
  copy(context_, window(lower_, 0, n_, 0, n_), host_lower_.entries.view(n_, n_));
}

}  // namespace diatile::detail::lattice
