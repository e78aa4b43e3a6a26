// diatile-bench-lll: lattice reduction beside fplll, flatter and BLASter, checked and graded.
#include <CLI/CLI.hpp>
#include <iostream>

#include "core/fail.hpp"
#include "lll_measure.hpp"
#include "program.hpp"
#include "rig.hpp"
#include "table.hpp"

namespace diatile::bench {
namespace {

struct LllArguments {
  std::string device = "auto";
  std::optional<int> threads;
  std::vector<std::string> cases, peers;
  LllSettings settings;
  bool markdown = false, prints_input = false;
};

// A peer that was named keeps the bar that the case has for it.
std::vector<LllTarget> named_targets(const std::vector<std::string>& peers, const LllCase& spec) {
  std::vector<LllTarget> targets;
  for (const std::string& peer : peers) {
    const auto known = std::ranges::find(spec.targets, peer, &LllTarget::peer);
    targets.push_back(known == spec.targets.end() ? LllTarget{peer} : *known);
  }
  return targets;
}

// The Hermite factor of one basis is too much a matter of luck to be judged.
bool is_worse(const LllCase& spec, const LllTiming& ours, const LllTiming& peer, int seeds) {
  if (peer.target.peer == "fplll") {
    return seeds * spec.count >= 10 && ours.hermite > peer.hermite + 0.001;
  }
  return peer.target.peer == "blaster" && spec.rows >= 256 && ours.slope < 1.03 * peer.slope;
}

std::vector<std::string> cells_of(const LllCase& spec, const LllTiming& timing,
                                  const LllTiming& ours, const LllSettings& settings) {
  const LllTarget& target = timing.target;
  if (timing.is_stopped) {
    return {"", target.peer, fmt::format(">{}000", settings.programs.limit), "", "", "", "",
            "", "stopped"};
  }
  const bool is_ours = &timing == &ours;
  const double ratio = timing.seconds / ours.seconds;
  const auto times = [](double value) { return value == 0 ? "" : figure(value) + "x"; };
  const char* verdict = "right";
  if (target.bar > 0) verdict = standing(ratio, target.bar, target.goal);
  if (is_worse(spec, ours, timing, settings.seeds)) verdict = "WORSE";
  if (!timing.is_right) verdict = is_ours || target.peer == "cpu" ? "WRONG" : "PEER WRONG";
  return {is_ours ? spec.name : "",
          target.peer,
          figure(1e3 * timing.seconds),
          fmt::format("{:.5f}", timing.hermite),
          fmt::format("{:.5f}", timing.slope),
          is_ours ? "" : figure(ratio),
          times(target.bar),
          times(target.goal),
          verdict};
}

bool run_lll_cases(const LllArguments& arguments) {
  static constexpr std::array<Column, 9> columns{{{"case", 31, false},
                                                  {"reducer", 13, false},
                                                  {"ms", 8, true},
                                                  {"Hermite", 8, true},
                                                  {"slope", 9, true},
                                                  {"ratio", 6, true},
                                                  {"bar", 4, true},
                                                  {"goal", 4, true},
                                                  {"verdict", 7, false}}};
  const LllSettings& settings = arguments.settings;
  const Device device = find_device(arguments.device).device;
  Context context(device, {.threads = arguments.threads.value_or(device.is_cuda() ? 0 : 1)});
  std::string caption = fmt::format(
      "A ratio is that reducer's time over ours. Threads: {}, but fplll has one for each basis.",
      context.threads());
  if (settings.seeds > 1) caption += fmt::format(" Figures are means of {} seeds.", settings.seeds);
  if (settings.part > 0) {
    caption += fmt::format(" A peer's time for a batch is scaled from {} bases.", settings.part);
  }
  Table table(arguments.markdown ? Format::markdown : Format::table, columns, caption.c_str());
  bool is_right = true;
  for (LllCase& spec : chosen_lll_cases(arguments.cases, device)) {
    if (arguments.prints_input) {
      const Array bases = make_bases(spec, settings.first_seed);
      for (Index i = 0; i < spec.count; ++i) print_basis(std::cout, bases.view().selected(0, i));
      continue;
    }
    if (!arguments.peers.empty()) spec.targets = named_targets(arguments.peers, spec);
    const std::vector<LllTiming> timings = measure_lll(context, spec, settings);
    for (const LllTiming& timing : timings) {
      is_right = is_right && timing.is_right;
      table.add(cells_of(spec, timing, timings[0], settings));
    }
  }
  return is_right;
}

void declare(CLI::App& app, LllArguments& arguments) {
  LllSettings& settings = arguments.settings;
  app.option_defaults()->always_capture_default();
  app.add_option("--threads", arguments.threads,
                 "For every reducer; 0 is all. The default is 1, or all beside a GPU");
  app.add_option("--case", arguments.cases, "Such as qary:128,uniform:16:20:batch=1000")
      ->delimiter(',');
  app.add_option("--peers", arguments.peers, "In place of each case's own")
      ->delimiter(',')
      ->check(CLI::IsMember({"fplll", "fplll-fast", "flatter", "blaster", "blaster+fplll", "cpu"}));
  app.add_option("--flatter", settings.programs.flatter, "Its program")->check(CLI::ExistingFile);
  app.add_option("--blaster", settings.programs.blaster, "The folder that holds its built package")
      ->check(CLI::ExistingDirectory);
  app.add_option("--python", settings.programs.python, "The interpreter for BLASter");
  app.add_option("--limit", settings.programs.limit, "Seconds until flatter or BLASter is stopped")
      ->check(CLI::PositiveNumber);
  app.add_option("--budget", settings.budget, "Seconds after which a reducer is not run again");
  app.add_option("--part", settings.part, "Time peers on so many bases of a batch; 0 is all")
      ->check(CLI::NonNegativeNumber);
  app.add_option("--seed", settings.first_seed, "The first seed")->check(CLI::Range(0, 1 << 30));
  app.add_option("--seeds", settings.seeds, "Average so many")->check(CLI::Range(1, 10'000));
  app.add_flag("--print", arguments.prints_input, "Only print the inputs, as fplll's text");
}

}  // namespace
}  // namespace diatile::bench

int main(int argc, char** argv) {
  using namespace diatile::bench;
  return run_program("diatile-bench-lll", "Times lll beside fplll, flatter and BLASter.", argc,
                     argv, declare, run_lll_cases);
}
