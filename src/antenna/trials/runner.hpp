// Runs any range of trials: samples find each one's lobes, and its own exact field their tops.
#pragma once

#include <mutex>

#include "antenna/trials/batch.hpp"
#include "antenna/trials/errors.hpp"
#include "cpu/threads.hpp"

namespace diatile::detail::antenna {

struct TrialResult {
  double sidelobe_db, gain_change_db, peak_change_db, pointing_error_deg;
  Index failed;
};

class TrialRunner {
 public:
  /// `figures` are the nominal ones, with `options.figures`.
  TrialRunner(Context& context, const Model& nominal, const TrialOptions& options,
              const Figures& figures);

  [[nodiscard]] bool is_batched() const { return batch_ != nullptr; }

  /// Calls `keep` for trials `first` to `end` − 1, from any of the context's threads.
  void run(Index first, Index end, const std::function<void(Index, const TrialResult&)>& keep);

 private:
  struct Worker {
    Worker(const Model& nominal, const TrialOptions& options) : trial(nominal, options) {}

    Context context{Device::cpu(), {.threads = 1}};
    TrialModel trial;
  };

  Worker& worker(int number) { return workers_.get(number, nominal_, options_); }
  [[nodiscard]] bool needs_whole_context();
  [[nodiscard]] std::optional<Spot> find_beam(Field& field) const;
  TrialResult measure(Index trial, Index slot, int number);

  Context& context_;
  const Model& nominal_;
  const TrialOptions& options_;
  double peak_db_, fed_power_;
  cpu::PerWorker<Worker> workers_;
  TrialPlan plan_;
  std::unique_ptr<TrialBatch> batch_;
  std::mutex all_sheets_mutex_;
  bool takes_turns_;  // Each trial has the whole context, rather than one thread.
};

}  // namespace diatile::detail::antenna
