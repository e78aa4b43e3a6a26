// diatile-bench-ldl: ldl beside cuSOLVER or LAPACK, in one run, with the results checked.
#include <CLI/CLI.hpp>
#include <regex>

#include "core/fail.hpp"
#include "ldl_measure.hpp"
#include "program.hpp"
#include "support/elements.hpp"
#include "table.hpp"

namespace diatile::bench {
namespace {

using detail::fail;

struct LdlArguments {
  std::string device = "auto";
  int threads = 0;
  std::vector<std::string> types, cases;
  LdlSettings settings;
  bool markdown = false;
};

LdlCase batch_of(Index n, Device device) {
  const Index entries = device.is_cuda() ? Index{1} << 28U : Index{1} << 22U;
  return {n, std::clamp<Index>(entries / (n * n), 2, 20'000)};
}

std::vector<LdlCase> standard_ldl_cases(Device device) {
  std::vector<LdlCase> cases;
  if (device.is_cuda()) {
    for (const Index n : {512, 2048, 8192, 16384}) cases.push_back({n});
    for (const Index n : {2048, 4096, 8192, 16384}) cases.push_back({n, 1, false});
    for (const Index n : {32, 64}) cases.push_back(batch_of(n, device));
  } else {
    for (Index n = 4; n <= 4096; n *= 2) cases.push_back({n});
    for (Index n = 4; n <= 4096; n *= 2) cases.push_back({n, 1, false});
    for (const Index n : {3, 8, 32, 64, 200}) cases.push_back(batch_of(n, device));
  }
  return cases;
}

std::vector<LdlCase> chosen_ldl_cases(const std::vector<std::string>& names, Device device) {
  if (names.empty()) return standard_ldl_cases(device);
  std::vector<LdlCase> cases;
  for (const std::string& name : names) {
    std::smatch parts;
    const std::regex form("(?:(pivoted|unpivoted|batch):)?([1-9][0-9]{0,5})");
    if (std::regex_match(name, parts, form)) {
      const Index n = std::stol(parts[2]);
      cases.push_back(parts[1] == "batch" ? batch_of(n, device)
                                          : LdlCase{n, 1, parts[1] != "unpivoted"});
      continue;
    }
    const std::size_t before = cases.size();
    for (const LdlCase& spec : standard_ldl_cases(device)) {
      if (spec.name().starts_with(name + ":")) cases.push_back(spec);
    }
    if (cases.size() == before) {
      fail("--case is \"{}\", but must be pivoted, unpivoted or batch, any of them with :N, or N",
           name);
    }
  }
  return cases;
}

std::vector<DType> chosen_types(const std::vector<std::string>& names, Device device) {
  if (names.empty() && device.is_cuda()) return {f64};
  std::vector<DType> types{f32, f64, c64, c128};
  std::erase_if(types, [&](DType type) {
    return !names.empty() && std::ranges::count(names, to_string(type)) == 0;
  });
  return types;
}

std::string in_milliseconds(double seconds) { return fmt::format("{:.4g}", seconds * 1e3); }

std::vector<std::string> cells_of(DType type, const LdlCase& spec, const LdlResult& result) {
  std::vector<std::string> cells{spec.name(), std::to_string(spec.count), to_string(type),
                                 result.ours.name, in_milliseconds(result.ours.seconds)};
  for (const LdlTiming& peer : result.peers) {
    cells.insert(cells.end(), {peer.name, in_milliseconds(peer.seconds),
                               fmt::format("{:.2f}", peer.seconds / result.ours.seconds)});
  }
  cells.resize(11);
  cells.insert(
      cells.end(),
      {in_milliseconds(result.summary_seconds), in_milliseconds(result.solve_seconds),
       fmt::format("{:.1e}", result.backward_error), std::string(to_string(result.status))});
  return cells;
}

bool run_ldl_cases(const LdlArguments& arguments) {
  static constexpr std::array<Column, 15> columns{{{"case", 15, false},
                                                   {"count", 5, true},
                                                   {"type", 4, false},
                                                   {"method", 9, false},
                                                   {"ms", 9, true},
                                                   {"peer", 12, false},
                                                   {"ms", 9, true},
                                                   {"ratio", 6, true},
                                                   {"peer", 5, false},
                                                   {"ms", 9, true},
                                                   {"ratio", 5, true},
                                                   {"summaries", 9, true},
                                                   {"solve", 9, true},
                                                   {"error", 7, true},
                                                   {"status", 6, false}}};
  Table table(arguments.markdown ? Format::markdown : Format::table, columns,
              "Times are in ms, and a ratio is the peer's over ours. The error is the backward "
              "error of a solve without refinement.");
  Context context(find_device(arguments.device).device, {.threads = arguments.threads});
  if (!context.device().is_cuda() && !arguments.settings.no_peers) warn_if_lapack_is_outdated();
  const auto rig = make_rig(context);
  bool is_right = true;
  for (const DType type : chosen_types(arguments.types, context.device())) {
    for (const LdlCase& spec : chosen_ldl_cases(arguments.cases, context.device())) {
      const LdlResult result = measure_ldl(*rig, type, spec, arguments.settings);
      std::vector<std::string> cells = cells_of(type, spec, result);
      // A random matrix can be singular to single precision, and then it is not solved.
      const bool is_excused = type.real_part() == f32 && result.status == LdlStatus::singular;
      const double limit = 4 * static_cast<double>(spec.n + 16) * support::unit_roundoff(type);
      if (!is_excused && !(result.status == LdlStatus::ok && result.backward_error <= limit)) {
        cells.back() += " WRONG";
        is_right = false;
      }
      table.add(cells);
    }
  }
  return is_right;
}

void declare(CLI::App& app, LdlArguments& arguments) {
  app.add_option("--threads", arguments.threads, "CPU threads, for diatile and its peer alike");
  app.add_option("--type", arguments.types, "The default is f64 on a GPU, and all on the CPU")
      ->delimiter(',')
      ->check(CLI::IsMember({"f32", "f64", "c64", "c128"}));
  app.add_option("--case", arguments.cases, "Such as pivoted:2048,unpivoted,batch:64,300")
      ->delimiter(',');
}

}  // namespace
}  // namespace diatile::bench

int main(int argc, char** argv) {
  using namespace diatile::bench;
  return run_program("diatile-bench-ldl", "Times ldl beside cuSOLVER or LAPACK.", argc, argv,
                     declare, run_ldl_cases);
}
