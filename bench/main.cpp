// diatile-bench: each case beside its peer, in one run, with the results checked.
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <regex>

#include "core/fail.hpp"
#include "ops/product/cpu/methods.hpp"
#include "ops/product/gpu/methods.hpp"
#include "report.hpp"
#include "support/movement.hpp"

namespace diatile::bench {
namespace {

using detail::fail;

enum Status : std::uint8_t { success, wrong_result, bad_usage, device_or_memory };

struct Options {
  std::string device = "auto";
  int threads = 0;
  std::string filter;
  std::vector<std::string> methods{"auto"};
  int repeats = 7;
  bool json = false;
  bool markdown = false;
  bool list = false;
  bool no_ceilings = false;
  std::vector<std::string> cases;
};

void declare(CLI::App& app, Options& options) {
  app.add_option("cases", options.cases, "Cases to run instead of the standard ones");
  app.add_option("--device", options.device, "auto, cpu or cuda[:N]")->envname("DIATILE_DEVICE");
  app.add_option("--threads", options.threads, "CPU threads, for diatile and its peer alike");
  app.add_option("--filter", options.filter, "Only cases whose names match this regex");
  app.add_option("--methods", options.methods, "Force each in turn, as in auto,cublas")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--repeats", options.repeats, "Timed samples of each (default 7)")
      ->check(CLI::Range(1, 10'000));
  CLI::Option* json = app.add_flag("--json", options.json, "Print one JSON object");
  app.add_flag("--markdown", options.markdown, "Print a Markdown table")->excludes(json);
  app.add_flag("--list", options.list, "Print the names of the cases, and stop");
  app.add_flag("--no-ceilings", options.no_ceilings, "Do not measure the device's ceilings");
  app.footer(
      "A product is gram:TYPE:ROWSxCOLUMNS or adb:TYPE:MxNxK, then any of :batch=B, :order=rc,\n"
      ":positive, :wide-weights and :lower. A movement is transpose:TYPE:MxN, in-place:TYPE:MxN,\n"
      "ratios:TYPE:MxN or permute:TYPE:SHAPE:axes=AXES. For example:\n"
      "  diatile-bench adb:c128:64x64x64:batch=1000 permute:u8:64x224x224x3:axes=0,3,1,2");
}

void check_methods(const std::vector<std::string>& methods, Device device) {
  using Names = std::span<const std::string_view>;
  const Names of_products =
      device.is_cuda() ? Names(detail::gpu::method_names) : Names(detail::cpu::method_names);
  std::vector<std::string> known = support::in_place_methods(device);
  std::erase(known, "");
  known.insert(known.begin(), of_products.begin(), of_products.end());
  for (const std::string& method : methods) {
    if (method != "auto" && std::ranges::find(known, method) == known.end()) {
      fail("{} has no method \"{}\"; it has auto, {}", to_string(device), method,
           fmt::join(known, ", "));
    }
  }
}

struct Cases {
  std::vector<Case> products;
  std::vector<Movement> movements;
};

Cases chosen_cases(const Options& options, Device device) {
  Cases cases;
  if (options.cases.empty()) cases = {standard_cases(device), standard_movements(device)};
  for (const std::string& text : options.cases) {
    if (const std::optional<Movement> movement = parse_movement(text)) {
      cases.movements.push_back(*movement);
    } else {
      cases.products.push_back(parse_case(text));
    }
  }
  try {
    const std::regex filter(options.filter);
    const auto is_left_out = [&](const auto& spec) {
      return !std::regex_search(spec.name, filter);
    };
    std::erase_if(cases.products, is_left_out);
    std::erase_if(cases.movements, is_left_out);
  } catch (const std::regex_error& error) {
    fail("--filter \"{}\" is not a regular expression: {}", options.filter, error.what());
  }
  if (cases.products.empty() && cases.movements.empty()) {
    fail("no case matches \"{}\"; --list shows them all", options.filter);
  }
  return cases;
}

Status run(const Options& options) {
  const DeviceInfo device = find_device(options.device);
  check_methods(options.methods, device.device);
  const auto [products, movements] = chosen_cases(options, device.device);
  if (options.list) {
    for (const Case& spec : products) fmt::print("{}\n", spec.name);
    for (const Movement& spec : movements) fmt::print("{}\n", spec.name);
    return success;
  }

  Context context(device.device, {.threads = options.threads});
  const auto rig = make_rig(context);
  Setting setting{device, context.threads(), options.repeats, std::nullopt};
  if (!options.no_ceilings && !products.empty()) setting.ceilings = rig->measure_ceilings();
  const Format table = options.markdown ? Format::markdown : Format::table;
  Report report(options.json ? Format::json : table, setting);
  Status status = success;
  const auto run_case = [&](auto& bench, const auto& spec) {
    try {
      const auto results = measure(bench, spec, options.methods, options.repeats);
      if (results.empty()) fmt::print(stderr, "{}: none of the methods can do it\n", spec.name);
      for (const auto& result : results) {
        report.add(result);
        if (!result.is_right()) status = wrong_result;
      }
    } catch (const MemoryError& error) {
      fmt::print(stderr, "{}: left out: {}\n", spec.name, error.what());
      if (status == success) status = device_or_memory;
    } catch (const DeviceError& error) {
      fail<DeviceError>("{}, method {}: {}", spec.name, context.last_method(), error.what());
    }
  };
  for (const Case& spec : products) run_case(*rig, spec);
  MovementOperands operands(*rig);
  for (const Movement& spec : movements) run_case(operands, spec);
  report.finish();
  return status;
}

}  // namespace
}  // namespace diatile::bench

int main(int argc, char** argv) {
  using namespace diatile::bench;
  try {
    CLI::App app("Times products beside the vendor's BLAS, and movements beside a plain copy.");
    Options options;
    declare(app, options);
    try {
      app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app.exit(error) == 0 ? success : bad_usage;
    }
    return run(options);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "diatile-bench: %s\n", error.what());
    const bool is_usage = dynamic_cast<const diatile::ValueError*>(&error) != nullptr;
    return is_usage ? bad_usage : device_or_memory;
  }
}
