#include "ldl_measure.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <optional>

#include "diatile/copy.hpp"
#include "ops/ldl/numbers.hpp"
#include "race.hpp"

namespace diatile::bench {
namespace {

// Hermitian, and if definite then by a heavy diagonal.
template <class Real>
void fill_hermitian(Real* data, Index rows, Index n, Index parts, bool is_definite, int threads) {
  const Fill numbers;
#pragma omp parallel for num_threads(threads)
  for (Index row = 0; row < rows; ++row) {
    const Index i = row % n;
    for (Index j = 0; j < n; ++j) {
      const Index key = 2 * ((row - i + std::max(i, j)) * n + std::min(i, j));
      Real* const entry = data + (row * n + j) * parts;
      entry[0] = static_cast<Real>(i == j && is_definite ? 2.0 * n : numbers(key));
      if (parts == 2) entry[1] = static_cast<Real>(numbers(key + 1) * (int{i > j} - int{i < j}));
    }
  }
}

Array random_hermitian(Context& context, DType type, const Extents& shape, bool is_definite) {
  Array host(type, shape);
  const Index n = host.view().extent(-1);
  const auto fill = [&](auto* data) {
    fill_hermitian(data, host.view().size() / n, n, type.is_complex() ? 2 : 1, is_definite,
                   context.threads());
  };
  if (type.real_part() == f32) fill(static_cast<float*>(host.view().data()));
  if (type.real_part() == f64) fill(static_cast<double*>(host.view().data()));
  return context.device().is_cuda() ? copy_to(context, host, context.device()) : std::move(host);
}

// Only `call` is timed.
struct Entrant {
  std::string name;
  Work prepare, call;
  double first_seconds = 0;
};

// A long first call hides the cost of being first.
double warm_seconds(Rig& rig, const Entrant& entrant) {
  const std::array steps{entrant.prepare, entrant.call};
  double best = rig.time(steps)[1];
  for (int more = 0; more < 3 && best < (more == 0 ? 0.3 : 0.02); ++more) {
    best = std::min(best, rig.time(steps)[1]);
  }
  return best;
}

// Entrants take turns, and a slow one takes only three.
std::vector<LdlTiming> time_in_turns(Rig& rig, const std::vector<Entrant>& entrants, Index calls,
                                     const LdlSettings& settings) {
  std::vector<Contender> contenders(entrants.size());
  for (int round = 0; round < settings.repeats; ++round) {
    for (std::size_t i = 0; i < entrants.size(); ++i) {
      if (round >= 3 && entrants[i].first_seconds > 0.1) continue;
      const double seconds = rig.time(std::array{entrants[i].prepare, entrants[i].call})[1];
      contenders[i].samples.push_back(seconds / static_cast<double>(calls));
    }
  }
  std::vector<LdlTiming> timings;
  timings.reserve(contenders.size());
  for (const Contender& contender : contenders) {
    timings.push_back({entrants[timings.size()].name, settings.takes_best
                                                          ? std::ranges::min(contender.samples)
                                                          : summary(contender).seconds});
  }
  return timings;
}

std::vector<LdlPeer> peers_for(Context& context, DType type, const LdlCase& spec) {
#ifdef DIATILE_WITH_CUDA
  if (context.device().is_cuda()) return cusolver_peers(context, type, spec);
#endif
  return lapack_peers(context, type, spec);
}

// From the faster of the triangles that work.
std::optional<Entrant> enter_peer(Rig& rig, const LdlPeer& peer, const ConstView& given,
                                  const View& work) {
  const Index calls = given.extent(0);
  const Index bytes = given.size() / calls * given.dtype().size;
  std::optional<Entrant> best;
  for (const bool is_upper : {false, true}) {
    const auto is_taken = std::make_shared<bool>();
    Entrant entrant{peer.name,
                    [=, &rig] { rig.copy_bytes(given.data(), work.data(), calls * bytes); },
                    [=, &peer, data = static_cast<std::byte*>(work.data())] {
                      for (Index i = 0; i < calls; ++i) {
                        *is_taken = peer.factor(data + i * bytes, is_upper);
                      }
                    }};
    entrant.first_seconds = warm_seconds(rig, entrant);
    const Array info = copy_to(rig.context(), *peer.info, Device::cpu());
    const bool is_right =
        *is_taken && std::all_of(info.data<int>(), info.data<int>() + info.view().size(),
                                 [](int status) { return status == 0; });
    if (is_right && (!best || entrant.first_seconds < best->first_seconds)) best = entrant;
  }
  return best;
}

void check_by_solving(Rig& rig, LdlFactor& factor, const ConstView& k, LdlResult& result) {
  Context& context = rig.context();
  Array b(context, k.dtype(), {k.extent(0), k.extent(1)});
  Array x(context, k.dtype(), b.shape());
  rig.fill(b, {.seed = 1});
  for (const LdlSummary& one : factor.summaries(context)) {
    result.status = std::max(result.status, one.status);
  }
  for (const double error :
       factor.solve(context, b, x, {.refinements = 0}).backward_errors(context)) {
    result.backward_error = detail::ldl::worse(result.backward_error, error);
  }
  const Work solve = [&] { factor.solve(context, b, x); };
  const std::vector<double> seconds = rig.time(std::array<Work, 5>{
      [&] { factor.refactor(context, k); }, [&] { static_cast<void>(factor.summaries(context)); },
      solve, solve, solve});
  result.summary_seconds = seconds[1];
  result.solve_seconds = std::min({seconds[2], seconds[3], seconds[4]});
}

}  // namespace

LdlResult measure_ldl(Rig& rig, DType type, const LdlCase& spec, const LdlSettings& settings) {
  Context& context = rig.context();
  // Short calls are timed several at a time, each on a matrix of its own.
  const Index entries = spec.count * spec.n * spec.n;
  const Index calls = context.device().is_cuda() ? 1 : std::clamp<Index>(16384 / entries, 1, 256);
  const Extents shape{calls, spec.count, spec.n, spec.n};
  const Array k = random_hermitian(context, type, shape, !spec.pivots);
  std::vector<ConstView> inputs;
  inputs.reserve(calls);
  for (Index i = 0; i < calls; ++i) inputs.push_back(k.view().selected(0, i));

  LdlFactor factor(context, inputs[0],
                   {.pivoting = spec.pivots ? Pivoting::automatic : Pivoting::none});
  std::vector<Entrant> entrants{{std::string(context.last_method()), [] {},
                                 [&] {
                                   for (const ConstView& one : inputs)
                                     factor.refactor(context, one);
                                 }}};
  entrants[0].first_seconds = warm_seconds(rig, entrants[0]);

  std::vector<LdlPeer> peers;
  std::optional<Array> work;
  std::optional<Array> definite;
  if (!settings.no_peers) {
    peers = peers_for(context, type, spec);
    work.emplace(context, type, shape);
    for (const LdlPeer& peer : peers) {
      if (peer.needs_definite && spec.pivots) {
        definite = random_hermitian(context, type, shape, true);
      }
      if (const auto entrant = enter_peer(rig, peer, definite ? *definite : k, *work)) {
        entrants.push_back(*entrant);
      }
    }
  }

  const std::vector<LdlTiming> timings = time_in_turns(rig, entrants, calls, settings);
  LdlResult result{timings[0], {timings.begin() + 1, timings.end()}};
  check_by_solving(rig, factor, inputs[0], result);
  return result;
}

}  // namespace diatile::bench
