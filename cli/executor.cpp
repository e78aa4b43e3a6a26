#include "cli/executor.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdlib>

#include "cli/slabs.hpp"
#include "core/backend.hpp"
#include "core/host_memory.hpp"
#include "diatile/copy.hpp"
#include "io/lines.hpp"

namespace diatile::cli {
namespace {

using detail::fail;

std::optional<int> parse_count(std::string_view text) {
  int count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc{} || end != text.data() + text.size() || count < 0) return {};
  return count;
}

std::optional<int> place_on_node(const Settings& settings) {
  return settings.team == nullptr ? std::nullopt : std::optional(settings.rank_on_node);
}

std::vector<DeviceInfo> own_devices(std::optional<int> rank_on_node) {
  return rank_on_node ? devices_of_rank(devices().usable, *rank_on_node) : devices().usable;
}

// With none usable it is the first, whose context then says why.
Device own_gpu(const Settings& settings) {
  if (settings.team == nullptr) return Device::cuda();
  const Device last = own_devices(settings.rank_on_node).back().device;
  return last.is_cuda() ? last : Device::cuda();
}

std::optional<Device> requested_device(const Settings& settings) {
  const char* const variable = std::getenv("DIATILE_DEVICE");
  const std::string text =
      settings.device.value_or(variable != nullptr && *variable != 0 ? variable : "auto");
  const std::string name = io::lowercase(text);
  if (name == "auto") return {};
  if (name == "cpu") return Device::cpu();
  if (name == "cuda") return own_gpu(settings);
  if (std::string_view rest = name; io::consume(rest, "cuda:")) {
    if (const auto index = parse_count(rest)) return Device::cuda(*index);
  }
  fail("{} is {}, but must be auto, cpu, cuda or cuda:N",
       settings.device ? "--device" : "DIATILE_DEVICE", io::excerpt(text));
}

Outcome timed(Context& context, const Task& task, std::span<const ConstView> inputs,
              std::span<const View> outputs) {
  const auto start = std::chrono::steady_clock::now();
  task.compute(context, inputs, outputs);
  context.synchronize();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  return {&context, std::string(context.last_method()), elapsed.count()};
}

constexpr Index page = 4096;

// Brings a mapped file into memory, so that reading it is not timed as computing.
void touch_pages(const ConstView& array) {
  const auto* const bytes = static_cast<const volatile char*>(array.data());
  const Index size = array.size() * array.dtype().size;
  for (Index at = 0; at < size; at += page) static_cast<void>(bytes[at]);
}

// Likewise for the first write to each page, at which the system clears or copies it.
void claim_pages(const View& array) {
  auto* const bytes = static_cast<volatile char*>(array.data());
  const Index size = array.size() * array.dtype().size;
  for (Index at = 0; at < size; at += page) bytes[at] = +bytes[at];
}

}  // namespace

StagedTask::StagedTask(Context& context, const Task& task) : context_(context), task_(task) {
  for (const View& output : task.outputs) {
    outputs_.push_back(copies_.emplace_back(context, output.dtype(), output.shape()).view());
  }
  for (const ConstView& input : task.inputs) {
    // A file that is given twice crosses the bus once.
    const auto first = std::ranges::find_if(task.inputs, [&](const ConstView& other) {
      return other.data() == input.data() && other.dtype() == input.dtype() &&
             other.shape() == input.shape() && other.strides() == input.strides();
    });
    if (&*first == &input) {
      copies_.push_back(copy_to(context, input, context.device()));
      inputs_.emplace_back(copies_.back().view());
    } else {
      inputs_.push_back(inputs_[first - task.inputs.begin()]);
    }
  }
}

Outcome StagedTask::compute() {
  // A first call also loads kernels and cuBLAS. Where that would swamp the time, run twice.
  constexpr double short_job_flops = 1e11;
  if (task_.work.flops < short_job_flops) {
    reset_outputs();
    timed(context_, task_, inputs_, outputs_);
  }
  reset_outputs();
  return timed(context_, task_, inputs_, outputs_);
}

void StagedTask::reset_outputs() {
  if (!task_.reads_outputs) return;
  for (std::size_t i = 0; i < outputs_.size(); ++i) copy(context_, task_.outputs[i], outputs_[i]);
}

void StagedTask::fetch_outputs() {
  for (std::size_t i = 0; i < outputs_.size(); ++i) copy(context_, outputs_[i], task_.outputs[i]);
}

int thread_count(const Settings& settings) {
  if (!settings.threads) return settings.default_threads;
  constexpr int most = 4096;
  const int count = parse_count(*settings.threads).value_or(0);
  if (count < 1 || count > most) {
    fail("--threads is {}, but must be from 1 to {}", io::excerpt(*settings.threads), most);
  }
  return count;
}

Executor::Executor(const Settings& settings, Console& console)
    : console_(console),
      rank_on_node_(place_on_node(settings)),
      requested_(requested_device(settings)),
      workspace_limit_(workspace_within(settings.memory_limit)),
      cpu_(Device::cpu(),
           {.threads = thread_count(settings), .workspace_limit = workspace_limit_}) {
  if (requested_ && requested_->is_cuda()) {
    console_.progress("starting " + to_string(*requested_));
    start_gpu(*requested_);
  }
}

Context& Executor::start_gpu(Device device) {
  if (!gpu_)
    gpu_.emplace(device, ContextOptions{.threads = threads(), .workspace_limit = workspace_limit_});
  return *gpu_;
}

Outcome Executor::run(const Task& task) {
  if (!task.compute) {
    chosen_ = device_for(task.work);
    return run_on_host_data(task.in_slabs);
  }
  if (auto outcome = try_on_gpu(task)) return *outcome;
  // Pages that do not all fit would be read twice.
  if (2 * task.work.bytes < static_cast<double>(detail::host_memory_limit())) {
    for (const ConstView& input : task.inputs) touch_pages(input);
  }
  for (const View& output : task.outputs) claim_pages(output);
  console_.progress("computing on the CPU");
  return timed(cpu_, task, task.inputs, task.outputs);
}

void Executor::choose_for_host_data(const std::function<double(Context&)>& estimate, double bytes) {
  chosen_ = requested_ ? *requested_ : device_for(work_lasting(estimate(cpu_), threads(), bytes));
}

void Executor::choose_for_host_data(bool gains_from_gpu, double bytes) {
  constexpr double longer_than_any_start = 3600;  // Which leaves only whether a GPU is fit for it.
  choose_for_host_data([&](Context&) { return gains_from_gpu ? longer_than_any_start : 0; }, bytes);
}

Outcome Executor::run_on_host_data(const std::function<void(Context&)>& compute) {
  const Task task{{}, {}, {}, false, [&](Context& context, auto, auto) { compute(context); }};
  if (chosen_.is_cuda()) {
    try {
      console_.progress("computing on " + to_string(chosen_));
      return timed(start_gpu(chosen_), task, {}, {});
    } catch (const MemoryError& error) {
      if (!falls_back(chosen_, error)) throw;
    } catch (const DeviceError& error) {
      if (!falls_back(chosen_, error)) throw;
    }
    chosen_ = Device::cpu();
  }
  console_.progress("computing on the CPU");
  return timed(cpu_, task, {}, {});
}

Device Executor::device_for(const Work& work) {
  if (requested_) return *requested_;
  if (!could_gain_from_gpu(work, threads())) return Device::cpu();
  console_.progress("looking for a GPU");
  const Placement placement = place(work, threads(), own_devices(rank_on_node_));
  if (!placement.warning.empty()) console_.warn(placement.warning);
  return placement.device;
}

bool Executor::falls_back(Device gpu, const Error& error) {
  if (requested_) return false;
  console_.warn(
      fmt::format("{} could not do the job ({}); using the CPU", to_string(gpu), error.what()));
  return true;
}

std::optional<Outcome> Executor::try_on_gpu(const Task& task) {
  const Device device = device_for(task.work);
  if (!device.is_cuda()) return {};

  const std::string name = to_string(device);
  bool output_intact = true;
  try {
    console_.progress("copying to " + name);
    // A tenth is left for the workspace and the libraries.
    const auto free = static_cast<double>(start_gpu(device).backend().memory().free);
    if (task.in_slabs && task.work.bytes + static_cast<double>(workspace_limit_) > 0.9 * free) {
      console_.progress("streaming through " + name);
      output_intact = !task.reads_outputs;
      const Task whole{{}, {}, {}, false, [&](Context& gpu, auto, auto) { task.in_slabs(gpu); }};
      return timed(*gpu_, whole, {}, {});
    }
    StagedTask staged(*gpu_, task);
    console_.progress("computing on " + name);
    Outcome outcome = staged.compute();
    console_.progress("copying from " + name);
    output_intact = false;
    staged.fetch_outputs();
    return outcome;
  } catch (const MemoryError& error) {
    if (!output_intact || !falls_back(device, error)) throw;
  } catch (const DeviceError& error) {
    if (!output_intact || !falls_back(device, error)) throw;
  }
  return {};
}

}  // namespace diatile::cli
