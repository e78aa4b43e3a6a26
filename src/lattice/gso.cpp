// Gram-Schmidt as LDLᵀ of the exact Gram matrix, at a precision that rises until it is enough.
#include "diatile/gso.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/operation.hpp"
#include "lattice/error_bounds.hpp"
#include "lattice/input.hpp"
#include "ops/mp/elementwise.hpp"
#include "ops/mp/factor/triangular.hpp"

namespace diatile::detail::lattice {

struct Orthogonalisation {
  Orthogonalisation(Context& context, const ConstView& basis, const GsoOptions& options)
      : device(context.device()),
        options(options),
        input(context, basis, options.is_gram),
        count(input.rows().count),
        n(input.rows().rows),
        is_dependent(count * n) {}

  Device device;
  GsoOptions options;
  Input input;
  Index count, n;
  std::vector<std::uint8_t> is_dependent;
  /// L·D and L as they were computed, with the probes' rows below, for `update` to resume from.
  big::Owned work, lower;
  big::Owned coefficients, squared_norms;
  std::vector<double> profile;
  int good_bits = 0;
};

namespace {

using big::Owned;
using big::Size;

class Orthogonaliser {
 public:
  // Rows before `first` are those of `before`.
  Orthogonaliser(Context& context, Orthogonalisation& state, const Orthogonalisation* before,
                 Index first)
      : context_(context),
        state_(state),
        before_(before),
        first_(first),
        n_(state.n),
        is_rank_known_(state.count) {
    state.input.form_gram(context, before != nullptr ? &before->input : nullptr, first);
    lengths_ = big::sizes_of(context, state.input.gram().diagonal());
    for (Index i = 0; i < state.count * n_; ++i) {
      const bool is_zero = lengths_[i].log == -HUGE_VAL;
      if (lengths_[i].sign < 0 && !is_zero) refuse_indefinite(i / n_, i % n_);
      const bool was_dependent =
          i % n_ < first && before->is_dependent[i / n_ * before->n + i % n_];
      // New rows of a Gram matrix bring new columns, which a dependent row must answer for too.
      if (state.options.is_gram && was_dependent) first_ = std::min(first_, i % n_);
      if (!state.options.is_gram) state.is_dependent[i] = was_dependent || is_zero;
    }
  }

  // Returns the row that it started from in the end.
  Index run_all() {
    const Index least =
        std::max<Index>(state_.options.precision,
                        state_.options.accuracy + 32 + 2 * std::lround(std::log2(n_ + 1)));
    Index bits = first_ > 0 ? before_->work.type.bits() : least;
    for (;;) {
      if (bits > mp::most_bits) fail("gso: the accuracy needs more than {} bits", mp::most_bits);
      eliminate_at(mp::real(bits));
      const Outcome outcome = judge();
      if (outcome.has_new_ranks) {
        if (first_ == 0) bits = least;
      } else if (outcome.missing_bits > 0) {
        bits = state_.work.type.bits() + outcome.missing_bits;
        first_ = 0;
      } else {
        return first_;
      }
    }
  }

 private:
  static constexpr Index probe_rows = 4;

  struct Outcome {
    bool has_new_ranks = false;
    Index missing_bits = 0;
  };

  [[noreturn]] void refuse_indefinite(Index member, Index row) const {
    fail("gso: the Gram matrix is not positive semidefinite, as shows at entry {}",
         big::describe_entry(state_.input.shape(), 0, {member, row, row}));
  }

  void eliminate_at(DType type) {
    state_.work = state_.lower = {};
    const Owned work(context_, type, state_.count, n_ + probe_rows, n_);
    const Owned lower(context_, type, work);
    big::set_identity(context_, lower);
    if (first_ > 0) {
      big::assign(context_, work.block(0, first_, 0, first_), before_->work, big::lower_band);
      big::assign(context_, lower.block(0, first_, 0, first_), before_->lower, big::lower_band);
    }
    big::assign(context_, work.row_range(first_, n_ - first_),
                state_.input.gram().row_range(first_, n_ - first_), {-first_});
    std::vector<double> roots(lengths_.size());
    std::ranges::transform(lengths_, roots.begin(), [](Size size) { return size.log / 2; });
    big::write_probes(context_, work.row_range(n_, probe_rows), roots);
    is_skipped_ = big::uploaded(context_, state_.is_dependent, state_.count, 1, n_);
    big::eliminate(context_, {work.grid(), lower.grid(), first_, is_skipped_.grid()});
    state_.work = work;
    state_.lower = lower;
  }

  // If nothing is missing, it writes the results.
  Outcome judge() {
    const int precision = state_.work.type.bits();
    const std::vector<Size> pivots = big::sizes_of(context_, state_.work.diagonal());
    const std::vector<Size> mu = big::sizes_of(context_, state_.lower.row_range(0, n_));
    const std::vector probes = big::column_logs(context_, state_.work.row_range(n_, probe_rows));
    std::vector<std::uint8_t> is_noise(mu.size());
    Outcome outcome;
    double good_bits = precision - 1;
    for (Index member = 0; member < state_.count; ++member) {
      const auto own = [&](auto& list, Index length) {
        return std::span(list).subspan(member * length, length);
      };
      const ErrorBounds bounds =
          bound_errors({own(lengths_, n_), own(pivots, n_), own(mu, n_ * n_), own(probes, n_),
                        own(state_.is_dependent, n_), precision},
                       own(is_noise, n_ * n_));
      if (!bounds.doubtful_row) {
        good_bits = std::min(good_bits, bounds.good_bits);
      } else if (learns_rank(member, precision)) {
        outcome.has_new_ranks = true;
      } else {
        if (state_.options.is_gram)
          check_definite(member, *bounds.doubtful_row, bounds.pivot_error);
        outcome.missing_bits = precision;
      }
    }
    if (good_bits < state_.options.accuracy) {
      const double missing = std::min<double>(state_.options.accuracy - good_bits, mp::most_bits);
      outcome.missing_bits = std::max(outcome.missing_bits, static_cast<Index>(missing) + 8);
    }
    if (!outcome.has_new_ranks && outcome.missing_bits == 0) publish(pivots, is_noise, good_bits);
    return outcome;
  }

  // Exact elimination is slow for a large basis, so a few low precisions get their try first.
  bool learns_rank(Index member, int precision) {
    const bool is_due = n_ <= 128 || precision >= 512 || n_ > state_.input.rows().columns;
    if (is_rank_known_[member] || !is_due) return false;
    is_rank_known_[member] = true;
    const std::vector<bool> found = dependent_rows(state_.input.integer_rows(context_, member));
    const auto own = std::span(state_.is_dependent).subspan(member * n_, n_);
    const Index change = std::ranges::mismatch(own, found).in1 - own.begin();
    std::ranges::copy(found, own.begin());
    first_ = std::min(first_, change);
    return change < n_;
  }

  // In a semidefinite matrix, no pivot is negative, and a small one has a small column.
  void check_definite(Index member, Index row, double error) const {
    const std::vector<Size> column =
        big::sizes_of(context_, state_.work.members(member, 1).block(row, n_ - row, row, 1));
    if (column[0].sign < 0 && column[0].log > error) refuse_indefinite(member, row);
    for (Index i = 1; i < std::ssize(column); ++i) {
      const double most = error + 16 + lengths_[member * n_ + row + i].log;
      if (2 * column[i].log > most) refuse_indefinite(member, row + i);
    }
  }

  void publish(const std::vector<Size>& pivots, const std::vector<std::uint8_t>& is_noise,
               double good_bits) {
    const DType type = state_.work.type;
    state_.coefficients = Owned(context_, type, state_.count, n_, n_);
    big::assign(context_, state_.coefficients, state_.lower);
    big::fill(context_, state_.coefficients, 0,
              big::uploaded(context_, is_noise, state_.count, n_, n_));
    state_.squared_norms = Owned(context_, type, state_.count, 1, n_);
    big::assign(context_, state_.squared_norms, state_.work.diagonal());
    big::fill(context_, state_.squared_norms, 0, is_skipped_);
    for (std::size_t i = 0; i < pivots.size(); ++i) {
      state_.profile.push_back(state_.is_dependent[i] != 0 ? -HUGE_VAL : pivots[i].log / 2);
    }
    state_.good_bits = static_cast<int>(good_bits);
    context_.synchronize();
    context_.backend().last_method = "gram-ldl";
  }

  Context& context_;
  Orthogonalisation& state_;
  const Orthogonalisation* before_;
  Index first_, n_;
  std::vector<bool> is_rank_known_;
  std::vector<Size> lengths_;
  Owned is_skipped_;
};

Extents batch_shape(const Extents& shape) { return std::span(shape.begin(), shape.end() - 2); }

ConstView result_view(const Orthogonalisation& state, const big::Grid& grid, int axes) {
  Extents shape = batch_shape(state.input.shape());
  for (int axis = 0; axis < axes; ++axis) shape.push_back(state.n);
  return {state.device, grid.data, grid.type, shape};
}

}  // namespace
}  // namespace diatile::detail::lattice

namespace diatile {

using detail::lattice::Orthogonalisation;

GramSchmidt::GramSchmidt(Context& context, const ConstView& basis, const GsoOptions& options) {
  if (options.accuracy < 1 || options.accuracy > mp::most_bits / 2) {
    detail::fail("gso: the accuracy is {} bits, but must be from 1 to {}", options.accuracy,
                 mp::most_bits / 2);
  }
  if (options.precision < 0 || options.precision > mp::most_bits) {
    detail::fail("gso: the precision is {} bits, but must be from 0 to {}", options.precision,
                 mp::most_bits);
  }
  const detail::Operation operation(context.backend());
  state_ = std::make_unique<Orthogonalisation>(context, basis, options);
  detail::lattice::Orthogonaliser(context, *state_, nullptr, 0).run_all();
}

GramSchmidt::GramSchmidt(GramSchmidt&&) noexcept = default;
GramSchmidt& GramSchmidt::operator=(GramSchmidt&&) noexcept = default;
GramSchmidt::~GramSchmidt() = default;

const Orthogonalisation& GramSchmidt::held() const {
  if (!state_) detail::fail("GramSchmidt: it has been moved from");
  return *state_;
}

Index GramSchmidt::update(Context& context, const ConstView& basis) {
  namespace lattice = detail::lattice;
  const Orthogonalisation& before = held();
  if (context.device() != before.device) {
    detail::fail("update: the orthogonalisation is on {}, but the context is on {}",
                 to_string(before.device), to_string(context.device()));
  }
  const detail::Operation operation(context.backend());
  auto after = std::make_unique<Orthogonalisation>(context, basis, before.options);
  if (lattice::batch_shape(basis.shape()) != lattice::batch_shape(before.input.shape())) {
    detail::fail("update: the basis is {}, but was {}; its batch axes must stay",
                 to_string(basis.shape()), to_string(before.input.shape()));
  }
  const Index changed = after->input.first_change(context, before.input);
  const Index first = lattice::Orthogonaliser(context, *after, &before, changed).run_all();
  state_ = std::move(after);
  return first;
}

ConstView GramSchmidt::coefficients() const& {
  return detail::lattice::result_view(held(), held().coefficients, 2);
}

ConstView GramSchmidt::squared_norms() const& {
  return detail::lattice::result_view(held(), held().squared_norms, 1);
}

DType GramSchmidt::dtype() const { return held().work.type; }
int GramSchmidt::good_bits() const { return held().good_bits; }
std::vector<double> GramSchmidt::profile() const { return held().profile; }

std::vector<Index> GramSchmidt::ranks() const {
  const Orthogonalisation& state = held();
  std::vector<Index> ranks(state.count, state.n);
  for (Index i = 0; i < state.count * state.n; ++i) ranks[i / state.n] -= state.is_dependent[i];
  return ranks;
}

}  // namespace diatile
