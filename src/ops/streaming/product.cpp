#include <algorithm>

#include "core/dispatch.hpp"
#include "core/layout.hpp"
#include "core/operation.hpp"
#include "core/together.hpp"
#include "cpu/passes.hpp"
#include "diatile/copy.hpp"
#include "ops/streaming/carry.hpp"
#include "ops/streaming/operations.hpp"
#include "ops/streaming/tiles.hpp"

namespace diatile::detail::streaming {
namespace {

// The axes are those of the batch, and then m, n and k.
class TiledProduct {
 public:
  TiledProduct(Context& context, const Product& product, const Slabs& slabs)
      : context_(context),
        product_(product),
        type_(product.c.dtype()),
        m_(product.c.rank() - 2),
        is_gram_(product.kind != Product::Kind::general),
        is_square_(is_gram_ || product.options.triangle != Triangle::both),
        whole_(product.c.shape().begin(), product.c.shape().end()) {
    whole_.push_back(product.options.alpha.to_complex() == 0.0 ? 0 : product.a.extent(-1));
    choose_steps(slabs.bytes_on(context));
    const Index tile_bytes = result_bytes();
    high_ = context.backend().allocate(tile_bytes);
    low_ = context.backend().allocate(tile_bytes);
    ferry_.emplace(context, slabs.access, input_bytes(), output_bytes());
  }

  void run() {
    for_each_tile(whole_, steps_, [&](const Tile& tile) { step(tile); });
    ferry_->finish();
  }

 private:
  [[nodiscard]] int n() const { return m_ + 1; }
  [[nodiscard]] int k() const { return m_ + 2; }

  // The last axes of the view run along `core`, and its others along the last of the batch.
  template <class Void>
  [[nodiscard]] BasicView<Void> part(BasicView<Void> view, std::initializer_list<int> core,
                                     const Tile& tile) const {
    const int own_batch = view.rank() - static_cast<int>(core.size());
    for (int axis = 0; axis < view.rank(); ++axis) {
      const int along = axis < own_batch ? axis + m_ - own_batch : core.begin()[axis - own_batch];
      if (axis < own_batch && view.extent(axis) == 1) continue;
      view = view.sliced(axis, tile.first[along], tile.end[along]);
    }
    return view;
  }

  [[nodiscard]] Tile first_tile() const { return {Sizes(steps_.size()), steps_}; }
  [[nodiscard]] DType weights_type() const {
    const bool is_complex =
        product_.d->dtype().is_complex() && product_.kind != Product::Kind::hermitian;
    return is_complex ? type_ : type_.real_part();
  }
  [[nodiscard]] bool has_one_tile() const {
    return steps_[m_] == whole_[m_] && steps_[n()] == whole_[n()];
  }

  [[nodiscard]] Index result_bytes() const {
    return packed_bytes(part(product_.c, {m_, n()}, first_tile()), type_);
  }
  [[nodiscard]] Index output_bytes() const {
    return result_bytes() * (is_gram_ && !has_one_tile() ? 2 : 1);
  }
  [[nodiscard]] Index factor_bytes() const {
    const Tile tile = first_tile();
    Index bytes = packed_bytes(part(product_.b, {k(), n()}, tile), type_);
    if (!is_gram_ || !has_one_tile())
      bytes += packed_bytes(part(product_.a, {m_, k()}, tile), type_);
    return bytes + (product_.d ? packed_bytes(part(*product_.d, {k()}, tile), weights_type()) : 0);
  }
  [[nodiscard]] Index input_bytes() const {
    return factor_bytes() + (product_.initial ? result_bytes() : 0);
  }

  // On a GPU, results wait in pinned memory too.
  [[nodiscard]] Index needed_bytes() const {
    const Index sets = Ferry::sets_on(context_);
    return sets * input_bytes() +
           std::max(2 * result_bytes(), sets == 1 ? 0 : sets * output_bytes());
  }

  // Each factor is read again for each tile of the other, so k goes first, while it stays deep
  // enough for a product's full speed.
  bool shrink(Index least_k, Index least_side) {
    for (int axis = 0; axis < m_; ++axis) {
      if (steps_[axis] > 1) return (steps_[axis] = halved(steps_[axis])) > 0;
    }
    const Index side = std::max(steps_[m_], steps_[n()]);
    if (steps_[k()] > least_k) {
      steps_[k()] = halved(steps_[k()]);
    } else if (side > least_side) {
      for (const int axis : {m_, n()}) {
        if (is_square_ || steps_[axis] == side) steps_[axis] = std::min(steps_[axis], halved(side));
      }
    } else {
      return false;
    }
    return true;
  }

  void choose_steps(Index limit) {
    steps_ = whole_;
    while (factor_bytes() + result_bytes() > ample_step_bytes && shrink(2048, 8192)) {
    }
    for (const auto& [least_k, least_side] : {std::pair{1024, 1024}, {128, 128}, {16, 16}}) {
      while (needed_bytes() > limit && shrink(least_k, least_side)) {
      }
    }
    if (needed_bytes() > limit) fail_for_room(is_gram_ ? "gram" : "adb", needed_bytes(), limit);
  }

  // Whether the tile is wholly on the side of the diagonal that is not computed.
  [[nodiscard]] bool is_left_out(const Tile& tile) const {
    if (!is_square_) return false;
    const bool is_upper = product_.options.triangle == Triangle::upper;
    return is_upper ? tile.first[m_] > tile.first[n()] : tile.first[m_] < tile.first[n()];
  }

  void add_product(const Tile& tile, const View& to, const Scalar& beta) {
    const ConstView b = ferry_->bring(part(product_.b, {k(), n()}, tile), type_);
    std::optional<ConstView> d;
    if (product_.d) d = ferry_->bring(part(*product_.d, {k()}, tile), weights_type());
    const bool is_on_diagonal = tile.first[m_] == tile.first[n()];
    if (is_gram_ && is_on_diagonal) {
      return diatile::gram(
          context_, b, d, to,
          {product_.options.alpha, beta, product_.kind == Product::Kind::hermitian});
    }
    diatile::adb(context_, ferry_->bring(part(product_.a, {m_, k()}, tile), type_), d, b, to,
                 {product_.options.alpha, beta,
                  is_on_diagonal ? product_.options.triangle : Triangle::both});
  }

  void start_tile(const Tile& tile, const View& high) {
    if (!product_.initial)
      return context_.backend().fill_bytes(high.data(), high.size() * type_.size, 0);
    const ConstView given = ferry_->bring(part(*product_.initial, {m_, n()}, tile), type_);
    copy(context_, broadcast_to(given, high.shape()), high);
  }

  void carry(Index count) {
    dispatch_floating(type_, [&]<class T>() {
      using Real = RealOf<T>;
      const Carry<Real> pass{static_cast<Real*>(high_.get()), static_cast<Real*>(low_.get()),
                             count * (is_complex<T> ? 2 : 1)};
      if (context_.device().is_cuda()) return run_on_gpu(context_, pass);
      cpu::run_pass(context_.threads(), pass);
    });
  }

  void step(const Tile& tile) {
    const bool is_first = tile.first[k()] == 0, is_last = tile.end[k()] == whole_[k()];
    const bool is_in_place = product_.initial && product_.initial->data() == product_.c.data();
    if (is_left_out(tile) && (is_gram_ || is_in_place || !is_first)) return;
    ferry_->next_step();
    const View result = part(product_.c, {m_, n()}, tile);
    const View high = packed_like(result, type_, context_.device(), high_.get());
    if (is_first) start_tile(tile, high);
    if (is_left_out(tile)) return ferry_->send_back(high, result);

    if (is_first) {
      add_product(tile, high, product_.options.beta);
      if (!is_last) context_.backend().fill_bytes(low_.get(), high.size() * type_.size, 0);
    } else {
      add_product(tile, packed_like(result, type_, context_.device(), low_.get()), 1);
      carry(high.size());
    }
    if (!is_last) return;
    ferry_->send_back(high, result);
    if (!is_gram_ || tile.first[m_] == tile.first[n()]) return;
    const View mirror = part(product_.c, {n(), m_}, tile);
    const View turned = packed_like(mirror, type_, context_.device(), low_.get());
    copy(context_, product_.kind == Product::Kind::hermitian ? high.adjoint() : high.transposed(),
         turned);
    ferry_->send_back(turned, mirror);
  }

  Context& context_;
  const Product& product_;
  DType type_;
  int m_;
  bool is_gram_, is_square_;
  Sizes whole_, steps_;
  std::shared_ptr<void> high_, low_;
  std::optional<Ferry> ferry_;
};

}  // namespace

Product Product::gram(const ConstView& x, const std::optional<ConstView>& d,
                      const std::optional<ConstView>& initial, const View& g,
                      const GramOptions& options) {
  const bool is_hermitian = options.conjugate && g.dtype().is_complex();
  return {is_hermitian ? Kind::hermitian : Kind::symmetric,
          is_hermitian ? x.adjoint() : x.transposed(),
          d,
          x,
          initial,
          g,
          {options.alpha, options.beta}};
}

void multiply(Context& context, const Product& product, const Slabs& slabs) {
  const Operation operation(context.backend());
  context.backend().last_method = "none";
  if (product.c.size() > 0) TiledProduct(context, product, slabs).run();
}

void add_over(Team& team, const View& own) {
  dispatch_floating(own.dtype(), [&]<class T>() {
    using Real = RealOf<T>;
    const std::span numbers(static_cast<Real*>(own.data()), own.size() * (is_complex<T> ? 2 : 1));
    // In pieces, so that a large result needs no second copy. An empty piece ends them.
    constexpr std::size_t length = std::size_t{1} << 17U;
    for (std::size_t first = 0; first <= numbers.size(); first += length) {
      const std::span piece = numbers.subspan(first, std::min(length, numbers.size() - first));
      std::vector<double> sums(piece.begin(), piece.end());
      merge_values(&team, std::span(sums), [](double& sum, double term) { sum += term; });
      std::ranges::transform(sums, piece.begin(),
                             [](double sum) { return static_cast<Real>(sum); });
    }
  });
}

}  // namespace diatile::detail::streaming
