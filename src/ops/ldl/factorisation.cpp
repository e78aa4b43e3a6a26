#include "ops/ldl/factorisation.hpp"

#include <algorithm>

#include "core/arena.hpp"
#include "core/batches.hpp"
#include "core/layout.hpp"
#include "cpu/passes.hpp"
#include "diatile/adb.hpp"
#include "diatile/copy.hpp"
#include "ops/ldl/passes.hpp"

namespace diatile::detail::ldl {
namespace {

// Rows that are a large power of two apart would all fall on the same sets of a cache.
Index pitch_for(Index n) {
  if (n <= 64) return n;
  const Index aligned = round_up(n, 16);
  return aligned % 256 == 0 ? aligned + 16 : aligned;
}

template <class Value>
std::vector<Value> fetch(Context& context, const Value* values, Index count) {
  std::vector<Value> host(count);
  if (count == 0) return host;
  context.backend().transfer(values, host.data(), count * Index{sizeof(Value)});
  context.synchronize();
  return host;
}

LdlSummary summary_of(const Verdict& verdict, bool has_inertia) {
  LdlSummary summary{verdict.status, verdict.row, verdict.column};
  summary.growth = verdict.growth;
  if (verdict.status > LdlStatus::singular) {
    summary.sign = summary.log_abs_det = not_a_number;
    return summary;
  }
  if (has_inertia) summary.inertia = Inertia{verdict.positive, verdict.negative, verdict.zero};
  if (verdict.status == LdlStatus::singular) {
    summary.sign = 0;
    summary.log_abs_det = -std::numeric_limits<double>::infinity();
    return summary;
  }
  const std::complex sign(verdict.sign.re, verdict.sign.im);
  summary.sign = has_inertia ? (verdict.negative % 2 == 0 ? 1 : -1) : sign / std::abs(sign);
  summary.log_abs_det = verdict.log_abs_det;
  return summary;
}

template <class T>
class Typed final : public Factorisation {
 public:
  Typed(Context& context, const Extents& whole, const LdlOptions& options)
      : Factorisation(context.device(), dtype_of<T>, whole),
        triangle_(options.triangle),
        zero_tolerance_(
            options.zero_tolerance.value_or(16 * std::numeric_limits<Part<T>>::epsilon())) {
    Factors<T>& f = factors_;
    f.count = 1;
    for (int axis = 0; axis < whole.size() - 2; ++axis) f.count *= whole[axis];
    f.n = whole[whole.size() - 1];
    f.pitch = pitch_for(f.n);
    f.is_hermitian = has_parts<T> && options.conjugate;
    f.pivots = options.pivoting == Pivoting::automatic;
    const Index rows = f.count * f.n;
    memory_ = laid_out([&](Index bytes) { return context.backend().allocate(bytes); },
                       [&](Arena& arena) {
                         f.matrix = arena.take<T>(rows * f.n);
                         f.lower = arena.take<T>(rows * f.pitch);
                         f.diagonal = arena.take<T>(rows);
                         f.subdiagonal = arena.take<T>(rows);
                         f.order = arena.take<int>(rows);
                         f.exponents = arena.take<int>(rows);
                         verdicts_ = arena.take<Verdict>(f.count);
                         counters_ = arena.take<Word>(1 + f.count * Leaf<T>::few_vectors / 8);
                       });
  }

  void factor(Context& context, const ConstView& k) override {
    is_judged_ = false;
    is_in_graph_ = is_in_graph_ || context.backend().is_capturing();
    context.backend().last_method = "none";
    if (k.size() == 0) return;
    const Source<T> source = source_of(context, k);
    if (device.is_cuda()) return factor_on_gpu(context, source, factors_);
    factor_on_cpu(context, source, factors_);
  }

  std::vector<LdlSummary> summaries(Context& context) override {
    judge(context);
    std::vector<LdlSummary> all;
    all.reserve(factors_.count);
    for (const Verdict& verdict : fetch(context, verdicts_, factors_.count)) {
      all.push_back(summary_of(verdict, !has_parts<T> || factors_.is_hermitian));
    }
    return all;
  }

  std::vector<double> conditions(Context& context) override {
    if (factors_.count * factors_.n == 0) return std::vector<double>(factors_.count, 1);
    judge(context);
    const Bundle<T> bundle{factors_, 2};
    T* trials = nullptr;
    T* spare = nullptr;
    Ascent* ascents = nullptr;
    const auto memory = scratch(context, [&](Arena& arena) {
      trials = arena.take<T>(bundle.entries());
      spare = arena.take<T>(bundle.entries());
      ascents = arena.take<Ascent>(bundle.all_vectors());
    });
    for (int step = 0; step < 5; ++step) {
      if (step % 2 == 0) run(context, MakeTrials<T>{bundle, step == 0 ? nullptr : ascents, trials});
      divide_by_matrix(context, bundle, trials, spare, trials, false);
      run(context, ReadTrials<T>{bundle, trials, ascents, step == 0, step % 2 == 1});
    }
    const std::vector<Ascent> found = fetch(context, ascents, bundle.all_vectors());
    std::vector<double> all;
    for (const Verdict& verdict : fetch(context, verdicts_, factors_.count)) {
      const double norm = worse(found[2 * all.size()].norm, found[2 * all.size() + 1].norm);
      const double overflow = std::numeric_limits<double>::infinity();
      all.push_back(verdict.status > LdlStatus::singular ? not_a_number
                    : std::isnan(norm)                   ? overflow
                                                         : verdict.norm * norm);
    }
    return all;
  }

  SolveStatus solve(Context& context, const ConstView& b, const View& x, int refinements) override {
    Backend& backend = context.backend();
    const Bundle<T> bundle{factors_, b.extent(-2)};
    const Index error_bytes = bundle.all_vectors() * f64.size;
    std::shared_ptr<void> owner = backend.status_memory(error_bytes);
    auto* const errors = static_cast<double*>(owner.get());
    SolveStatus status(
        {matrix_view(device, errors, factors_.count, bundle.vectors), std::move(owner)},
        context.stream());
    if (bundle.entries() == 0) {
      if (error_bytes > 0) backend.fill_bytes(errors, error_bytes, 0);
      return status;
    }

    judge(context);
    std::array<T*, 5> arrays{};
    Progress* progress = nullptr;
    const auto memory = scratch(context, [&](Arena& arena) {
      for (T*& array : arrays) array = arena.take<T>(bundle.entries());
      progress = arena.take<Progress>(bundle.all_vectors());
    });
    const auto [given, latest, best, residuals, spare] = arrays;
    copy(context, b, {device, given, type, b.shape()});
    const ConstView k(device, factors_.matrix, type, {factors_.count, factors_.n, factors_.n});
    for (int step = 0; step <= refinements; ++step) {
      divide_by_matrix(context, bundle, step == 0 ? given : residuals, spare, latest, step > 0);
      adb(context, k, std::nullopt, columns(bundle, latest), columns(bundle, residuals));
      run(context, FindResiduals<T>{bundle, verdicts_, given, latest, residuals, step == 0,
                                    progress, errors});
      run(context, KeepBest<T>{bundle, progress, latest, best});
      // Only the host can look without waiting.
      if (!device.is_cuda() &&
          std::ranges::none_of(progress, progress + bundle.all_vectors(), &Progress::can_gain)) {
        break;
      }
    }
    copy(context, {device, best, type, x.shape()}, x);
    return status;
  }

  void lower(Context& context, const View& out) override {
    if (is_dense(out, Order::row_major) && !out.is_conjugated()) {
      return run(context, ExportLower<T>{factors_, static_cast<T*>(out.data())});
    }
    Array dense(context, type, shape);
    run(context, ExportLower<T>{factors_, dense.data<T>()});
    copy(context, dense, out);
  }

  void vectors(Context& context, const View* diagonal, const View* subdiagonal,
               const View* permutation) override {
    ExportVectors<T> pass{factors_, nullptr, nullptr, nullptr};
    const auto memory = scratch(context, [&](Arena& arena) {
      pass.diagonal = arena.take<T>(pass.items());
      pass.subdiagonal = arena.take<T>(pass.items());
      pass.permutation = arena.take<Index>(pass.items());
    });
    run(context, pass);
    const auto deliver = [&](const void* dense, const View* out) {
      if (out != nullptr) copy(context, {device, dense, out->dtype(), out->shape()}, *out);
    };
    deliver(pass.diagonal, diagonal);
    deliver(pass.subdiagonal, subdiagonal);
    deliver(pass.permutation, permutation);
  }

 private:
  template <class Each>
  void run(Context& context, const Each& pass) const {
    if (device.is_cuda()) return run_pass_on_gpu<T>(context, pass, factors_.n);
    cpu::run_pass(context.threads(), pass);
  }

  // Batch axes that do not merge into one are put in order first.
  Source<T> source_of(Context& context, ConstView k) const {
    if (triangle_ == Triangle::upper) k = factors_.is_hermitian ? k.adjoint() : k.transposed();
    Batches<1> batches;
    for (int axis = 0; axis < k.rank() - 2; ++axis) batches.add({k.extent(axis), {k.stride(axis)}});
    Source<T> source{
        static_cast<const T*>(k.data()), 0, k.stride(-2), k.stride(-1), k.is_conjugated(),
        triangle_ == Triangle::both};
    bool is_merged = true;
    batches.for_each([&](const auto& /*offsets*/, const auto& axis) {
      source.matrix_stride = axis.strides[0];
      is_merged = axis.extent == factors_.count;
    });
    if (is_merged) return source;
    copy(context, k, {device, factors_.matrix, type, shape});
    return {factors_.matrix, factors_.n * factors_.n, factors_.n, 1, false, source.has_upper};
  }

  View columns(const Bundle<T>& bundle, T* data) const {
    return View(device, data, type, {factors_.count, bundle.vectors, factors_.n}).transposed();
  }

  // Halving leaves nearly all of the work to adb.
  // NOLINTNEXTLINE(misc-no-recursion): as deep as log₂ n.
  void solve_triangle(Context& context, const Leaf<T>& part) const {
    if (part.end - part.first <= Leaf<T>::most_rows ||
        (device.is_cuda() && part.vectors <= Leaf<T>::few_vectors)) {
      return device.is_cuda() ? solve_leaf_on_gpu(context, part) : solve_leaf_on_cpu(context, part);
    }
    Leaf<T> earlier = part;
    Leaf<T> later = part;
    earlier.end = later.first =
        part.first + round_up((part.end - part.first) / 2, Leaf<T>::most_rows);
    ConstView between = factors_.block(device, later.first, later.end, earlier.first, earlier.end);
    if (part.is_transposed) {
      std::swap(earlier, later);
      between = factors_.is_hermitian ? between.adjoint() : between.transposed();
    }
    const View all = columns({factors_, part.vectors}, part.data);
    solve_triangle(context, earlier);
    adb(context, between, std::nullopt, all.sliced(1, earlier.first, earlier.end),
        all.sliced(1, later.first, later.end), {.alpha = -1, .beta = 1});
    solve_triangle(context, later);
  }

  void divide_by_matrix(Context& context, const Bundle<T>& bundle, const T* from, T* spare, T* to,
                        bool adds) const {
    run(context, Gather<T>{bundle, from, spare});
    solve_triangle(context, {factors_, spare, bundle.vectors, 0, factors_.n, false, counters_});
    run(context, Divide<T>{bundle, spare});
    solve_triangle(context, {factors_, spare, bundle.vectors, 0, factors_.n, true, counters_});
    run(context, Scatter<T>{bundle, verdicts_, spare, to, adds});
  }

  // It costs about a solve, so it waits until it is needed. A graph can refactor at any time.
  void judge(Context& context) {
    if (is_judged_ && !is_in_graph_) return;
    RowSizes* rows = nullptr;
    T* probes = nullptr;
    const auto memory = scratch(context, [&](Arena& arena) {
      rows = arena.take<RowSizes>(factors_.count * factors_.n);
      probes = arena.take<T>(factors_.count * factors_.n * probe_count);
    });
    if (probes != nullptr) {
      run(context, MeasureRows<T>{factors_, rows});
      if (triangle_ == Triangle::both) run(context, MeasureAsymmetry<T>{factors_, rows});
      run(context, MakeProbes<T>{factors_, rows, probes});
      solve_triangle(context, {factors_, probes, probe_count, 0, factors_.n, false, counters_});
    }
    run(context, Judge<T>{factors_, rows, probes, zero_tolerance_, verdicts_});
    is_judged_ = !context.backend().is_capturing();
  }

  Triangle triangle_;
  double zero_tolerance_;
  Factors<T> factors_;
  Verdict* verdicts_ = nullptr;
  Word* counters_ = nullptr;
  std::shared_ptr<void> memory_;
  bool is_judged_ = false, is_in_graph_ = false;
};

}  // namespace

std::unique_ptr<Factorisation> make_factorisation(Context& context, DType type,
                                                  const Extents& shape, const LdlOptions& options) {
  return dispatch_number(type, [&]<class T>() -> std::unique_ptr<Factorisation> {
    return std::make_unique<Typed<T>>(context, shape, options);
  });
}

}  // namespace diatile::detail::ldl
