#pragma once

#include <CLI/CLI.hpp>
#include <cstdio>

#include "diatile/error.hpp"

namespace diatile::bench {

/// A benchmark's main(). `run` says whether every result was right.
template <class Arguments>
int run_program(const char* name, const char* purpose, int argc, char** argv,
                void (*declare)(CLI::App&, Arguments&), bool (*run)(const Arguments&)) {
  try {
    CLI::App app(purpose);
    Arguments arguments;
    declare(app, arguments);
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
