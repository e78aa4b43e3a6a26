#include <CLI/CLI.hpp>

#include "cli/command.hpp"
#include "core/fail.hpp"
#include "diatile/version.hpp"

namespace diatile::cli {
namespace {

constexpr const char* overview = R"(  diatile adb a.npy d.npy b.npy -o c.npy     C = A·diag(d)·B
  diatile gram x.csv --weights w.csv         Xᴴ·diag(w)·X, printed as text
  diatile gram --help                        all of one subcommand's options

Files are .npy, Matrix Market or delimited text; - is standard input.
Exit status: 0 done, 2 bad input or usage, 3 device, memory or disk.)";

void add_option(CLI::App& app, const Option& option) {
  if (const auto* flag = std::get_if<bool*>(&option.target)) {
    app.add_flag(option.names, **flag, option.help);
    return;
  }
  const auto store = [target = option.target](const std::string& value) {
    if (const auto* required = std::get_if<std::string*>(&target)) {
      **required = value;
    } else {
      *std::get<std::optional<std::string>*>(target) = value;
    }
  };
  app.add_option_function<std::string>(option.names, store, option.help)
      ->type_name(option.value)
      ->required(std::holds_alternative<std::string*>(option.target));
}

void add_settings(CLI::App& app, Settings& settings) {
  add_option(app,
             {"--device", "DEVICE", "auto, cpu, cuda or cuda:N (default: $DIATILE_DEVICE, or auto)",
              &settings.device});
  add_option(app, {"--threads", "N", "CPU threads (default: all that the process may use)",
                   &settings.threads});
  add_option(app, {"--json", "", "Print a report as one JSON object; arrays go only to -o",
                   &settings.json});
}

}  // namespace

const Command* parse_arguments(int argc, const char* const* argv,
                               const std::vector<Command>& commands, Settings& settings) {
  CLI::App app("Weighted matrix products, A·diag(d)·B, on a GPU or a CPU.", "diatile");
  app.set_version_flag("--version", fmt::format("diatile {}", version()));
  app.require_subcommand(0, 1);
  add_settings(app, settings);
  std::string names;
  for (const Command& command : commands) {
    CLI::App& subcommand = *app.add_subcommand(command.name, command.summary);
    for (const Option& option : command.options) add_option(subcommand, option);
    add_settings(subcommand, settings);
    names += (names.empty() ? "" : ", ") + command.name;
  }

  const auto chosen = [&]() -> const Command* {
    for (const Command& command : commands) {
      if (app.got_subcommand(command.name)) return &command;
    }
    return nullptr;
  };
  std::string problem;
  try {
    app.parse(argc, argv);
    if (chosen() != nullptr) return chosen();
  } catch (const CLI::CallForHelp&) {
    // Newer versions of CLI11 would reflow the examples if they were its footer.
    print_to_standard_output(fmt::format("{}Examples:\n{}\n", app.help(),
                                         chosen() == nullptr ? overview : chosen()->examples));
    return nullptr;
  } catch (const CLI::CallForVersion& request) {
    print_to_standard_output(fmt::format("{}\n", request.what()));
    return nullptr;
  } catch (const CLI::ParseError& error) {
    problem = error.what();
  }
  if (chosen() != nullptr)
    detail::fail("{0}: {1}; see diatile {0} --help", chosen()->name, problem);
  if (argc > 1 && argv[1][0] != '-')
    problem = fmt::format("there is no subcommand \"{}\"", argv[1]);
  detail::fail("{}; choose from {}, or see diatile --help",
               problem.empty() ? "a subcommand is needed" : problem, names);
}

}  // namespace diatile::cli
