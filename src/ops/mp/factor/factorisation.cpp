// An LdlFactor of mp::real. Every call waits for the stream.
#include "ops/ldl/factorisation.hpp"

#include <array>
#include <numeric>

#include "diatile/copy.hpp"
#include "ops/mp/api.hpp"
#include "ops/mp/elementwise.hpp"
#include "ops/mp/factor/factors.hpp"
#include "ops/mp/factor/logs.hpp"
#include "ops/mp/factor/passes.hpp"
#include "ops/mp/factor/triangular.hpp"
#include "ops/mp/product/multiply.hpp"
#include "ops/mp/run.hpp"

namespace diatile::detail::big {
namespace {

Index count_matrices(const Extents& shape) {
  return std::accumulate(shape.begin(), shape.end() - 2, Index{1}, std::multiplies());
}

// Between a caller's view and a grid without gaps, of as many entries.
void gather(Context& context, const ConstView& from, const Grid& to) {
  copy(context, from, View(context.device(), to.data, to.type, from.shape()));
}

void scatter(Context& context, const Grid& from, const View& to) {
  copy(context, ConstView(context.device(), from.data, from.type, to.shape()), to);
  context.synchronize();
}

// log₂ of the largest entry of each row.
std::vector<double> largest_logs(Context& context, const Grid& rows) {
  const std::vector<Size> sizes = sizes_of(context, rows);
  std::vector<double> logs(rows.count * rows.rows, log_of_zero);
  for (Index i = 0; i < std::ssize(sizes); ++i) {
    double& largest = logs[i / rows.columns];
    if (!std::isnan(largest) && !(sizes[i].log <= largest)) largest = sizes[i].log;
  }
  return logs;
}

class LongFactorisation final : public ldl::Factorisation {
 public:
  LongFactorisation(Context& context, DType type, const Extents& shape, const LdlOptions& options)
      : Factorisation(context.device(), type, shape),
        options_(options),
        count_(count_matrices(shape)),
        n_(shape[shape.size() - 1]),
        k_(context, type, count_, n_, n_),
        lower_(context, type, count_, n_, n_),
        diagonal_(context, type, count_, 1, n_),
        subdiagonal_(context, type, count_, 1, n_),
        order_(count_ * n_) {}

  // A definite matrix needs no pivots, and without them a whole batch goes at once.
  void factor(Context& context, const ConstView& k) override {
    check_can_wait(context, "ldl");
    gather(context, k, k_);
    inspections_ = inspect(context, k_, options_.triangle);
    const Factors factors{lower_.grid(), diagonal_.grid(), subdiagonal_.grid(), order_};
    clear(context, factors);
    const bool pivots = options_.pivoting != Pivoting::none;
    std::vector<bool> is_done(count_, !pivots);
    if (!pivots || std::ranges::any_of(inspections_, &Inspection::may_be_definite)) {
      factor_plainly(context);
      summaries_ = judge(context, factors, inspections_, options_);
      for (Index member = 0; pivots && member < count_; ++member) {
        const std::optional<Inertia>& inertia = summaries_[member].inertia;
        is_done[member] = inertia && std::max(inertia->positive, inertia->negative) == n_;
      }
    }
    if (std::ranges::find(is_done, false) != is_done.end() || count_ == 0) {
      for (Index member = 0; member < count_; ++member) {
        if (is_done[member] || inspections_[member].fault.status != LdlStatus::ok) continue;
        clear(context, factors.member(member));
        factor_with_pivots(context, k_.members(member, 1), inspections_[member].scales,
                           factors.member(member));
      }
      summaries_ = judge(context, factors, inspections_, options_);
    }
    device_order_ = uploaded(context, order_, count_, n_, 1);
    context.synchronize();
    context.backend().last_method = "mp-ldl";
  }

  std::vector<LdlSummary> summaries(Context& /*context*/) override { return summaries_; }

  // Hager's method, and Higham's alternating vector.
  std::vector<double> conditions(Context& context) override {
    check_can_wait(context, "conditions");
    std::vector<double> inverse_norms(count_, log_of_zero);
    std::vector<double> x(count_ * n_, 1);
    for (int round = 0; round < 3; ++round) {
      for (Index i = 0; round == 2 && i < count_ * n_; ++i) {
        x[i] = (i % n_ % 2 == 0 ? 1 : -1) *
               (1 + static_cast<double>(i % n_) / static_cast<double>(n_));
      }
      std::vector<Size> y = solve_and_bound(context, x, inverse_norms);
      if (round > 0) continue;
      std::ranges::transform(y, x.begin(), &Size::sign);
      y = solve_and_bound(context, x, inverse_norms);
      std::ranges::fill(x, 0);
      for (Index first = 0; first < count_ * n_; first += n_) {
        const auto own = std::span(y).subspan(first, n_);
        x[first + (std::ranges::max_element(own, {}, &Size::log) - own.begin())] = 1;
      }
    }
    std::vector<double> conditions(count_, 1);
    for (Index member = 0; member < count_ && n_ > 0; ++member) {
      const LdlStatus status = summaries_[member].status;
      conditions[member] = within_f64(inspections_[member].norm + inverse_norms[member]);
      if (status >= LdlStatus::singular)
        conditions[member] = status == LdlStatus::singular ? HUGE_VAL : NAN;
    }
    return conditions;
  }

  SolveStatus solve(Context& context, const ConstView& b, const View& x, int refinements) override {
    check_can_wait(context, "solve");
    const Index r = b.extent(-2);
    const Owned given(context, type, count_, r, n_);
    const Owned best(context, type, given);
    const Owned trial(context, type, given);
    const Owned residual(context, type, given);
    gather(context, b, given);
    const std::vector<double> given_logs = largest_logs(context, given);
    assign(context, residual, given);
    std::vector<double> errors(count_ * r, NAN);
    for (int step = 0; step <= refinements; ++step) {
      apply_inverse(context, residual);
      if (step > 0) combine(context, residual, residual, Operator::add, trial);
      assign(context, trial, residual);
      assign(context, residual, given);
      subtract_product(context, residual, trial, k_);
      const std::vector<double> residual_logs = largest_logs(context, residual);
      const std::vector<double> trial_logs = largest_logs(context, trial);
      std::vector<std::uint8_t> is_better(errors.size());
      bool can_improve = false;
      for (Index i = 0; i < count_ * r; ++i) {
        const double scale = log_of_sum(inspections_[i / r].norm + trial_logs[i], given_logs[i]);
        const double error =
            residual_logs[i] == log_of_zero ? log_of_zero : residual_logs[i] - scale;
        is_better[i] = step == 0 || error < errors[i];
        if (is_better[i]) errors[i] = error;
        can_improve |= is_better[i] && solves(i / r) && error > 1.0 - type.bits();
      }
      assign(context, best, trial, {}, uploaded(context, is_better, count_, r, 1));
      if (!can_improve) break;
    }
    std::vector<std::uint8_t> fails(count_);
    for (Index member = 0; member < count_; ++member) fails[member] = !solves(member);
    for (Index i = 0; i < count_ * r; ++i) errors[i] = fails[i / r] ? NAN : within_f64(errors[i]);
    fill(context, best, NAN, uploaded(context, fails, count_, 1, 1));
    const Owned on_device = uploaded(context, errors, 1, count_, r);
    scatter(context, best, x);
    return {Array(View(device, on_device.data, f64, {count_, r}), on_device.memory()),
            context.stream()};
  }

  void lower(Context& context, const View& out) override { scatter(context, lower_, out); }

  void vectors(Context& context, const View* diagonal, const View* subdiagonal,
               const View* permutation) override {
    if (diagonal != nullptr) scatter(context, diagonal_, *diagonal);
    if (subdiagonal != nullptr) scatter(context, subdiagonal_, *subdiagonal);
    if (permutation != nullptr) scatter(context, device_order_, *permutation);
  }

 private:
  [[nodiscard]] bool solves(Index member) const {
    return summaries_[member].status <= LdlStatus::unstable;
  }

  void clear(Context& context, const Factors& factors) const {
    set_identity(context, factors.lower);
    fill(context, factors.diagonal, 0);
    fill(context, factors.subdiagonal, 0);
    for (Index i = 0; i < std::ssize(factors.order); ++i) factors.order[i] = i % n_;
  }

  void factor_plainly(Context& context) const {
    const Owned work(context, type, k_);
    assign(context, work, k_, lower_band);
    eliminate(context, {work.grid(), lower_.grid()});
    assign(context, diagonal_, work.diagonal());
  }

  // rows = rows·K⁻¹.
  void apply_inverse(Context& context, const Grid& rows) const {
    const Owned moved(context, type, rows);
    const Owned divided(context, type, rows);
    run(context, MoveRows{moved.transposed(), rows.transposed(), device_order_.grid()});
    substitute(context, lower_, moved);
    run(context,
        DivideByPivots{divided.grid(), moved.grid(), diagonal_.grid(), subdiagonal_.grid()});
    substitute_back(context, lower_, divided);
    run(context, MoveRows{rows.transposed(), divided.transposed(), device_order_.grid(), true});
  }

  // The sizes of K⁻¹·x. Each bound on log₂‖K⁻¹‖₁ rises to what they show.
  std::vector<Size> solve_and_bound(Context& context, const std::vector<double>& x,
                                    std::vector<double>& bounds) const {
    const Owned rows(context, type, count_, 1, n_);
    assign(context, rows, uploaded(context, x, count_, 1, n_));
    apply_inverse(context, rows);
    std::vector<Size> y = sizes_of(context, rows);
    for (Index member = 0; member < count_; ++member) {
      LogSum result;
      double given = 0;
      for (Index i = member * n_; i < (member + 1) * n_; ++i) {
        result.add(y[i].log);
        given += std::abs(x[i]);
      }
      bounds[member] = std::max(bounds[member], result.log() - std::log2(given));
    }
    return y;
  }

  LdlOptions options_;
  Index count_, n_;
  Owned k_, lower_, diagonal_, subdiagonal_, device_order_;
  std::vector<Index> order_;
  std::vector<Inspection> inspections_;
  std::vector<LdlSummary> summaries_;
};

}  // namespace

std::unique_ptr<ldl::Factorisation> make_factorisation(Context& context, DType type,
                                                       const Extents& shape,
                                                       const LdlOptions& options) {
  check_can_wait(context, "ldl");
  return std::make_unique<LongFactorisation>(context, type, shape, options);
}

}  // namespace diatile::detail::big
