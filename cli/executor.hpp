// Runs a computation on host arrays, on the device that the user or `auto` chose, and times it.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/placement.hpp"
#include "diatile/array.hpp"
#include "diatile/context.hpp"
#include "diatile/error.hpp"
#include "diatile/view.hpp"

namespace diatile::cli {

struct Task {
  Work work;
  std::vector<ConstView> inputs;  ///< Without gaps.
  std::vector<View> outputs;      ///< Row-major, without gaps.
  bool reads_outputs = false;     ///< Or leaves a part of them as it was.
  /// Gets the inputs and the outputs, or their copies on the context's device.
  std::function<void(Context&, std::span<const ConstView>, std::span<const View>)> compute;
  /// The same work on the host's arrays, for a GPU that does not hold them. With no `compute`, for
  /// any device.
  std::function<void(Context&)> in_slabs{};
};

struct Outcome {
  Context* context;  ///< The one that did the work.
  std::string method;
  double seconds;  ///< Computing only.
};

/// A task whose arrays have been copied to a context's device.
class StagedTask {
 public:
  StagedTask(Context& context, const Task& task);

  /// Leaves the host's outputs as they were, so a failure here can be made good on another device.
  Outcome compute();
  void fetch_outputs();

 private:
  void reset_outputs();

  Context& context_;
  const Task& task_;
  std::vector<Array> copies_;
  std::vector<ConstView> inputs_;
  std::vector<View> outputs_;
};

/// --threads as a number, or else the default, for which 0 is the library's.
int thread_count(const Settings& settings);

class Executor {
 public:
  /// Throws at once for bad settings, or for a GPU that was asked for and cannot be used.
  Executor(const Settings& settings, Console& console);

  [[nodiscard]] int threads() const { return cpu_.threads(); }
  [[nodiscard]] bool has_started_gpu() const { return gpu_.has_value(); }
  Outcome run(const Task& task);

  /// For calls that take host data with a context of any device, and make their own copies. The
  /// estimate, of the seconds on the CPU, is asked for only under `auto`.
  void choose_for_host_data(const std::function<double(Context&)>& estimate, double bytes);
  /// The same for work with no estimate, but a rule for when a GPU wins.
  void choose_for_host_data(bool gains_from_gpu, double bytes);
  /// Runs on the chosen device. If `auto` chose a GPU and that fails, this call starts again on the
  /// CPU, and later ones stay there.
  Outcome run_on_host_data(const std::function<void(Context&)>& compute);

 private:
  Device device_for(const Work& work);
  /// Whether to go on with the CPU after this error of a GPU. If so, it warns.
  bool falls_back(Device gpu, const Error& error);
  std::optional<Outcome> try_on_gpu(const Task& task);
  Context& start_gpu(Device device);

  Console& console_;
  std::optional<int> rank_on_node_;  // None for a process alone.
  std::optional<Device> requested_;  // None for auto.
  std::size_t workspace_limit_;
  Context cpu_;
  std::optional<Context> gpu_;
  Device chosen_ = Device::cpu();  // For host data.
};

}  // namespace diatile::cli
