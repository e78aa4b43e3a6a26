#include <nlohmann/json.hpp>

#include "cli/executor.hpp"
#include "diatile/device.hpp"

namespace diatile::cli {
namespace {

constexpr const char* examples = R"(  diatile devices
  diatile devices --json)";

Json as_json(const DeviceList& list) {
  Json object;
  // Every report has these two. Nothing is computed here.
  object["device"] = to_string(list.usable[list.usable.size() > 1 ? 1 : 0].device);
  object["seconds"] = 0.0;
  for (const DeviceInfo& info : list.usable) {
    Json& entry = object["devices"].emplace_back();
    entry["device"] = to_string(info.device);
    entry["name"] = info.name;
    entry["architecture"] = info.architecture;
    entry["processors"] = info.processors;
    entry["memory_bytes"] = info.memory;
  }
  object["gpu_problem"] = list.gpu_problem.empty() ? Json() : Json(list.gpu_problem);
  return object;
}

std::string as_text(const DeviceList& list) {
  std::string text;
  for (const DeviceInfo& info : list.usable) {
    text += fmt::format(
        "{:<8}{}, {}, {}, {}\n", to_string(info.device), info.name, info.architecture,
        io::counted(info.processors, info.device.is_cuda() ? "multiprocessor" : "thread"),
        detail::describe_bytes(static_cast<double>(info.memory)));
  }
  if (list.gpu_problem.empty()) return text;
  return fmt::format("{}{}: {}\n", text, list.usable.size() > 1 ? "left out" : "no usable GPU",
                     list.gpu_problem);
}

ExitStatus run(const Settings& settings, Console& console) {
  const int threads = thread_count(settings);
  DeviceList list = devices();
  if (threads > 0) list.usable.front().processors = threads;
  if (settings.json) {
    Json object = as_json(list);
    console.report(object);
  } else {
    print_to_standard_output(as_text(list));
  }
  return ExitStatus::done;
}

}  // namespace

Command devices_command() {
  return {"devices", "List the CPU and each GPU, or say why no GPU is usable", examples, {}, run};
}

}  // namespace diatile::cli
