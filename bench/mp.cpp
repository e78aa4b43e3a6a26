// diatile-bench-mp: multiple precision beside CGBN, FLINT and fplll, with the results checked.
#include <CLI/CLI.hpp>
#include <regex>

#include "core/fail.hpp"
#include "mp_measure.hpp"
#include "program.hpp"
#include "table.hpp"

namespace diatile::bench {
namespace {

struct MpArguments {
  std::string device = "auto";
  int threads = 1;
  std::vector<std::string> cases;
  MpSettings settings;
  bool markdown = false;
};

// The targets are ratios to the peer, or G operations a second if `is_rate`.
struct MpCase {
  std::string name;
  double bar = 0, goal = 0;
  bool is_rate = false;
};

std::vector<MpCase> standard_mp_cases(Device device) {
  if (!device.is_cuda()) return {{"adb:512:1024", 1, 3}, {"gso:256:2048", 2, 10}};
  return {{"int:256", 2, 3.5},
          {"int:1024", 0.9, 1.3},
          {"adb:2048:256", 450, 900, true},
          {"adb:2048:1024", 100, 220, true},
          {"gso:512:2048", 100, 1000}};
}

std::vector<MpCase> chosen_mp_cases(const std::vector<std::string>& names, Device device) {
  if (names.empty()) return standard_mp_cases(device);
  std::vector<MpCase> cases;
  for (const std::string& name : names) {
    const std::size_t before = cases.size();
    for (const MpCase& spec : standard_mp_cases(device)) {
      if ((spec.name + ":").starts_with(name + ":")) cases.push_back(spec);
    }
    if (cases.size() == before) cases.push_back({name});
  }
  return cases;
}

MpResult measure_mp_case(Rig& rig, const std::string& name, const MpSettings& settings) {
  std::smatch parts;
  if (std::regex_match(name, parts, std::regex("(adb|gso):([1-9][0-9]{0,4}):([1-9][0-9]{1,5})"))) {
    return (parts[1] == "adb" ? measure_mp_adb : measure_gso)(rig, std::stol(parts[2]),
                                                              std::stoi(parts[3]), settings);
  }
#ifdef DIATILE_WITH_CUDA
  if (rig.context().device().is_cuda() &&
      std::regex_match(name, parts, std::regex("int:(256|512|1024)"))) {
    return measure_int_products(rig, std::stoi(parts[1]), settings);
  }
#endif
  detail::fail(
      "--case is \"{}\", but must be adb[:N:BITS], gso[:N:BITS] or, on a GPU, int[:256|512|1024]",
      name);
}

std::string verdict_on(const MpCase& spec, const MpResult& result) {
  if (!result.ours.is_right) return "WRONG";
  if (result.peer && !result.peer->is_right) return "PEER WRONG";
  if (spec.bar == 0 || (!spec.is_rate && !result.peer)) return "right";
  const double reached =
      (spec.is_rate ? result.operations / 1e9 : result.peer->seconds) / result.ours.seconds;
  return standing(reached, spec.bar, spec.goal);
}

std::vector<std::string> cells_of(const MpCase& spec, const MpResult& result) {
  const auto target = [&](double value) {
    return value == 0 ? "" : figure(value) + (spec.is_rate ? " G/s" : "x");
  };
  const MpTiming& ours = result.ours;
  std::vector<std::string> cells{spec.name, ours.name, figure(1e3 * ours.seconds),
                                 figure(result.operations / ours.seconds / 1e9)};
  if (const auto& peer = result.peer) {
    cells.insert(cells.end(),
                 {peer->name, figure(1e3 * peer->seconds), figure(peer->seconds / ours.seconds)});
  }
  cells.resize(7);
  cells.insert(cells.end(), {target(spec.bar), target(spec.goal), verdict_on(spec, result)});
  return cells;
}

bool run_mp_cases(const MpArguments& arguments) {
  static constexpr std::array<Column, 10> columns{{{"case", 14, false},
                                                   {"method", 12, false},
                                                   {"ms", 8, true},
                                                   {"G/s", 8, true},
                                                   {"peer", 16, false},
                                                   {"ms", 8, true},
                                                   {"ratio", 6, true},
                                                   {"bar", 7, true},
                                                   {"goal", 7, true},
                                                   {"verdict", 7, false}}};
  Table table(arguments.markdown ? Format::markdown : Format::table, columns,
              "G/s counts products for int, and otherwise multiply-adds. A ratio is the peer's "
              "time over ours. FLINT and fplll have one core.");
  Context context(find_device(arguments.device).device, {.threads = arguments.threads});
  const auto rig = make_rig(context);
  bool is_right = true;
  for (const MpCase& spec : chosen_mp_cases(arguments.cases, context.device())) {
    const MpResult result = measure_mp_case(*rig, spec.name, arguments.settings);
    is_right = is_right && result.ours.is_right && (!result.peer || result.peer->is_right);
    table.add(cells_of(spec, result));
  }
  return is_right;
}

void declare(CLI::App& app, MpArguments& arguments) {
  app.add_option("--threads", arguments.threads, "diatile's CPU threads (default 1; 0 is all)");
  app.add_option("--case", arguments.cases, "Such as int,adb:2048:256,gso:100:512")->delimiter(',');
}

}  // namespace
}  // namespace diatile::bench

int main(int argc, char** argv) {
  using namespace diatile::bench;
  return run_program("diatile-bench-mp", "Times multiple precision beside CGBN, FLINT and fplll.",
                     argc, argv, declare, run_mp_cases);
}
