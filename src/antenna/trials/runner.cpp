#include "antenna/trials/runner.hpp"

#include <algorithm>
#include <limits>

#include "antenna/lobes.hpp"

namespace diatile::detail::antenna {

TrialRunner::TrialRunner(Context& context, const Model& nominal, const TrialOptions& options,
                         const Figures& figures)
    : context_(context),
      nominal_(nominal),
      options_(options),
      peak_db_(figures.peak_db),
      fed_power_(nominal.fed_power()),
      workers_(context.threads()),
      plan_(context, nominal, worker(0).trial.model(), options, figures),
      batch_(TrialBatch::make(context, nominal, options, plan_)),
      takes_turns_(needs_whole_context()) {}

bool TrialRunner::needs_whole_context() {
  // A thread's own samples and elements must not multiply the memory of a large problem.
  const Index samples = batch_ ? 0 : samples_in(plan_.sheets);
  const Index own = std::ssize(nominal_.shares) + samples;
  if (own * context_.threads() > 2 * block_directions) return true;
  if (!context_.device().is_cuda()) return false;
  // A trial's climbs are some tens of small sums, and a GPU's caller waits for each.
  constexpr double climbs = 25, directions_a_climb = 20, wait_seconds = 1e-4;
  Worker& one = worker(0);
  const auto seconds = [&](double count, double tolerance) {
    return level_seconds(one.context, one.trial.model(), count, {}, tolerance);
  };
  const double on_host = climbs * seconds(directions_a_climb, Field::precise_tolerance) +
                         (batch_ ? 0 : seconds(static_cast<double>(samples), plan_.tolerance));
  return on_host / context_.threads() > climbs * wait_seconds;
}

std::optional<Spot> TrialRunner::find_beam(Field& field) const {
  if (!plan_.track) return lobe_at(field, plan_.peak, plan_.beam_region);
  const std::vector<Spot> tops =
      climb(field, std::array{Spot{.at = plan_.peak, .track = plan_.track}}, plan_.beam_region);
  if (tops.empty() || tops[0].level <= least_level) return {};
  return tops[0];
}

TrialResult TrialRunner::measure(Index trial, Index slot, int number) {
  Worker& own = worker(number);
  // Drawing again costs far less than the climbs, and a batch need not keep its models.
  own.trial.draw(trial);
  const Model& model = own.trial.model();
  Field field(takes_turns_ ? context_ : own.context, model);
  const std::optional<Spot> beam = own.trial.is_dead() ? std::nullopt : find_beam(field);
  constexpr double nothing = -std::numeric_limits<double>::infinity();
  if (!beam) return {unknown, nothing, nothing, unknown, own.trial.failed()};

  const auto highest_of = [&](std::vector<Spot> spots) {
    return sidelobe_level(field, std::move(spots), plan_.lobe_region, *beam);
  };
  const auto alone = [&](const std::vector<Sheet>& sheets) {
    return highest_of(summits(field, sheets, plan_.lobe_region, plan_.tolerance));
  };
  double sidelobe = batch_ ? highest_of(batch_->spots(slot, number)) : alone(plan_.sheets);
  if (plan_.needs_all_sheets(own.trial, sidelobe)) {
    // These may be very many, so only one thread at a time holds them.
    const std::scoped_lock lock(all_sheets_mutex_);
    sidelobe = alone(plan_.all_sheets);
  }
  const auto change_db = [&](double scale) {
    return 20 * (std::log10(beam->level) + std::log10(scale)) - peak_db_;
  };
  return {20 * std::log10(sidelobe / beam->level),
          change_db(nominal_.scale) + 10 * std::log10(fed_power_ / model.fed_power()),
          change_db(model.scale), angle_between(beam->at, plan_.peak) / degree, own.trial.failed()};
}

void TrialRunner::run(Index first, Index end,
                      const std::function<void(Index, const TrialResult&)>& keep) {
  const auto for_each = [&](Index count, const std::function<void(Index, int)>& body) {
    if (!takes_turns_) return cpu::parallel_for(context_.threads(), count, body);
    for (Index slot = 0; slot < count; ++slot) {
      cpu::checkpoint();
      body(slot, 0);
    }
  };
  while (first < end) {
    const Index count = batch_ ? std::min(batch_->capacity(), end - first) : end - first;
    if (batch_) {
      for_each(count, [&](Index slot, int number) {
        TrialModel& trial = worker(number).trial;
        trial.draw(first + slot);
        batch_->load(slot, trial.model());
      });
      batch_->sum(count);
    }
    for_each(count, [&](Index slot, int number) {
      keep(first + slot, measure(first + slot, slot, number));
    });
    first += count;
  }
}

}  // namespace diatile::detail::antenna
