#pragma once

#include <CLI/CLI.hpp>
#include <cstdio>

#include "diatile/error.hpp"

namespace diatile::bench {

/// A benchmark's main(), with the options that are common. `run` says whether every result was
/// right.
template <class Arguments>
int run_program(const char* name, const char* purpose, int argc, char** argv,
                void (*declare)(CLI::App&, Arguments&), bool (*run)(const Arguments&)) {
  try {
    CLI::App app(purpose);
    Arguments arguments;
    app.add_option("--device", arguments.device, "auto, cpu or cuda[:N]")
        ->envname("DIATILE_DEVICE");
    declare(app, arguments);
    app.add_option("--repeats", arguments.settings.repeats, "Timed samples of each")
        ->capture_default_str()
        ->check(CLI::Range(1, 10'000));
    app.add_flag("--no-peers", arguments.settings.no_peers, "Time diatile alone");
    app.add_flag("--best", arguments.settings.takes_best, "Shortest times, for a busy machine");
    app.add_flag("--markdown", arguments.markdown, "Print a Markdown table");
    try {
      app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app.exit(error) == 0 ? 0 : 2;
    }
    return run(arguments) ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", name, error.what());
    return dynamic_cast<const ValueError*>(&error) != nullptr ? 2 : 3;
  }
}

}  // namespace diatile::bench
