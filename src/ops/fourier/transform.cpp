#include "ops/fourier/transform.hpp"

#include <algorithm>

#include "core/backend.hpp"
#include "core/fail.hpp"

namespace diatile::detail::fourier {
namespace {

// Past this, one step between doubles moves a phase by a thousandth of a radian.
constexpr double most_phase_turns = 1e12;

double read_coordinate(Backend& backend, const Axis& axis, Index index) {
  alignas(double) std::array<std::byte, sizeof(double)> bytes{};
  backend.transfer(axis.address(index), bytes.data(), axis.is_single ? f32.size : f64.size);
  backend.synchronize();
  return Axis{bytes.data(), 1, 0, axis.is_single}[0];
}

void check_cloud(Backend& backend, std::string_view operation, std::string_view name,
                 const Cloud& cloud) {
  const auto* const surveys = cloud.surveys.begin();
  const auto* const worst =
      std::ranges::min_element(surveys, surveys + cloud.points.dims, {}, &Survey::first_bad);
  if (worst->first_bad == Survey::none) return;
  const auto axis = worst - surveys;
  const std::string place =
      cloud.points.is_grid ? fmt::format("entry {} of the grid's axis {}", worst->first_bad, axis)
      : cloud.points.dims > 1 ? fmt::format("{}[{}, {}]", name, worst->first_bad, axis)
                              : fmt::format("{}[{}]", name, worst->first_bad);
  const double value = read_coordinate(backend, cloud.points.axes[axis], worst->first_bad);
  if (std::isnan(value)) fail("{}: {} is NaN", operation, place);
  fail("{}: {} is {}, but coordinates must be finite and within ±{}", operation, place, value,
       Survey::largest);
}

// Asking how much memory is free takes longer than a small sum, so it is put off.
class MemoryLimit {
 public:
  MemoryLimit(Backend& backend, const Request& request)
      : backend_(backend), at_hand_(request.way ? backend.recycled_bytes() : 0) {
    if (const std::size_t given = request.options.memory_limit; given != 0) {
      limit_ = static_cast<Index>(std::min<std::size_t>(given, std::numeric_limits<Index>::max()));
    }
  }

  bool allows(Index wanted) {
    return (!limit_ && wanted <= std::max(64 * mib, at_hand_)) || wanted <= bytes();
  }
  Index bytes() {
    if (!limit_) limit_ = std::max((backend_.memory().free + at_hand_) / 2, at_hand_);
    return *limit_;
  }

 private:
  Backend& backend_;
  Index at_hand_;
  std::optional<Index> limit_;
};

// Designing a method can take longer than a small sum, so none is designed that cannot win.
Cost least_cost(const Problem& problem, FourierMethod kind) {
  const Rates& rates = problem.rates;
  const Points& directions = problem.directions.points;
  if (kind == FourierMethod::separable) {
    const double terms =
        static_cast<double>(problem.positions.points.count) * static_cast<double>(directions.count);
    return {0, rates.product_start + rates.step +
                   terms * rates.multiply_add[problem.type == c64 ? 0 : 1]};
  }
  const auto sorted = static_cast<double>(problem.positions.points.count +
                                          (directions.is_grid ? 0 : directions.count));
  return {rates.sort_start + sorted * rates.sort_point,
          rates.nufft_start + sorted * rates.gridding_point};
}

std::unique_ptr<Method> choose(Context& context, const Request& request, const Problem& problem) {
  const FourierMethod wanted = request.options.method;
  std::unique_ptr<Method> best = make_direct(problem);
  const bool is_empty = request.positions.count == 0 || request.directions.count == 0;
  if (wanted == FourierMethod::direct || is_empty) return best;

  MemoryLimit limit(context.backend(), request);
  const Fits fits = [&](Index bytes) { return limit.allows(bytes); };
  for (const FourierMethod kind : {FourierMethod::nufft, FourierMethod::separable}) {
    const bool is_forced = wanted == kind;
    if (!is_forced && wanted != FourierMethod::automatic) continue;
    const double to_beat = problem.seconds(best->cost());
    const bool is_nufft = kind == FourierMethod::nufft;
    if (!is_forced && to_beat < problem.seconds(least_cost(problem, kind))) continue;

    auto [method, refusal] = is_nufft ? offer_nufft(problem, fits) : offer_separable(problem, fits);
    if (!is_forced) {
      const bool wins = method && problem.seconds(method->cost()) < to_beat &&
                        fits(method->bytes()) && method->plan(context) && fits(method->bytes());
      if (wins) best = std::move(method);
      continue;
    }
    if (!method) {
      fail("{}: the {} method cannot do this sum, because {}; let the library choose",
           request.operation, to_string(kind), refusal);
    }
    if (fits(method->bytes()) && !method->plan(context)) {
      fail<DeviceError>("{}: the nufft method needs cuFFT, which is not installed",
                        request.operation);
    }
    if (!fits(method->bytes())) {
      fail<MemoryError>("{}: the {} method needs {}, but the memory limit is {}", request.operation,
                        to_string(kind), describe_bytes(static_cast<double>(method->bytes())),
                        describe_bytes(static_cast<double>(limit.bytes())));
    }
    return std::move(method);
  }
  return best;
}

}  // namespace

Problem pose(Context& context, const Request& request) {
  Backend& backend = context.backend();
  Problem problem{{request.positions, {}},
                  {request.directions, {}},
                  request.type,
                  request.options.tolerance - (request.type == c64 ? roundoff_f32 : roundoff_f64),
                  request.way,
                  std::max<Index>(request.vectors, 1),
                  rates_of(backend)};
  kernels_of(context).survey(context, problem.positions, problem.directions);
  check_cloud(backend, request.operation, "positions", problem.positions);
  check_cloud(backend, request.operation, "directions", problem.directions);
  if (problem.most_turns() > most_phase_turns) {
    fail("{}: phases reach {:.3g} turns, and the most is {:g}; are the positions in wavelengths?",
         request.operation, problem.most_turns(), most_phase_turns);
  }
  return problem;
}

double estimate_list_seconds(Context& context, Problem problem) {
  problem.rates = rates_of(context.backend());
  const double direct = problem.seconds(make_direct(problem)->cost());
  if (direct < problem.seconds(least_cost(problem, FourierMethod::nufft))) return direct;
  MemoryLimit limit(context.backend(), {{}, {}, {}, problem.type, {}, problem.way});
  const Offer offer = offer_nufft(problem, [&](Index bytes) { return limit.allows(bytes); });
  if (!offer.method || !limit.allows(offer.method->bytes())) return direct;
  return std::min(direct, problem.seconds(offer.method->cost()));
}

Transform::Transform(Context& context, const Request& request, std::vector<Array> owned)
    : request_(request),
      device_(context.device()),
      owned_(std::move(owned)),
      method_(choose(context, request, pose(context, request))),
      bytes_(method_->bytes()),
      memory_(request.way ? context.backend().recycled_memory(bytes_)
                          : context.backend().allocate(bytes_)) {
  Arena arena(memory_.get());
  method_->lay_out(arena);
  method_->prepare(context);
}

void Transform::run(Context& context, Way way, const ConstView& in, const View& out) {
  if (way == Way::to_directions) {
    method_->run(context, way, in, out);
  } else {
    method_->run(context, way, in.conjugated(), out.conjugated());
  }
}

std::string Transform::description() const {
  const Cost cost = method_->cost();
  return fmt::format("{}: {}; {}; about {:.3g} ms to plan and {:.3g} ms a vector",
                     to_string(method()), method_->describe(),
                     describe_bytes(static_cast<double>(bytes_)), 1e3 * cost.once, 1e3 * cost.each);
}

}  // namespace diatile::detail::fourier
