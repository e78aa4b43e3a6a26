#include <algorithm>
#include <exception>
#include <new>

#include "cli/command.hpp"
#include "cli/ranks.hpp"
#include "cli/signals.hpp"
#include "diatile/error.hpp"

namespace diatile::cli {
namespace {

Ending attempt(int argc, const char* const* argv, Ranks& ranks, Console& console) {
  try {
    ranks.join(std::span(argv, argc).subspan(std::min(argc, 1)));
    const std::vector commands{adb_command(),     gram_command(),    transpose_command(),
                               ratios_command(),  ldl_command(),     lstsq_command(),
                               gso_command(),     lll_command(),     fourier_sum_command(),
                               layout_command(),  pattern_command(), synthesize_command(),
                               kernels_command(), devices_command()};
    Settings settings;
    const Command* const command = parse_arguments(argc, argv, commands, settings);
    if (command == nullptr) return {};
    ranks.share(*command, settings);
    return {command->run(settings, console), {}};
  } catch (const ValueError& error) {
    return {ExitStatus::bad_input, error.what()};
  } catch (const TypeError& error) {
    return {ExitStatus::bad_input, error.what()};
  } catch (const std::bad_alloc&) {
    return {ExitStatus::out_of_resources, "out of memory"};
  } catch (const std::exception& error) {
    return {ExitStatus::out_of_resources, error.what()};
  }
}

ExitStatus run(int argc, const char* const* argv) {
  Console console;
  Ranks ranks(console);
  return ranks.end(attempt(argc, argv, ranks, console));
}

}  // namespace
}  // namespace diatile::cli

int main(int argc, char** argv) {
  diatile::cli::handle_signals();
  return static_cast<int>(diatile::cli::run(argc, argv));
}
