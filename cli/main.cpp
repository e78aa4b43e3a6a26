#include <exception>
#include <new>

#include "cli/command.hpp"
#include "cli/signals.hpp"
#include "diatile/error.hpp"

namespace diatile::cli {
namespace {

ExitStatus run(int argc, const char* const* argv) {
  Console console;
  const auto failure = [&](ExitStatus status, const char* message) {
    console.error(message);
    return status;
  };
  try {
    const std::vector commands{adb_command(),     gram_command(),    transpose_command(),
                               ratios_command(),  ldl_command(),     lstsq_command(),
                               gso_command(),     lll_command(),     fourier_sum_command(),
                               layout_command(),  pattern_command(), synthesize_command(),
                               kernels_command(), devices_command()};
    Settings settings;
    const Command* const command = parse_arguments(argc, argv, commands, settings);
    return command == nullptr ? ExitStatus::done : command->run(settings, console);
  } catch (const ValueError& error) {
    return failure(ExitStatus::bad_input, error.what());
  } catch (const TypeError& error) {
    return failure(ExitStatus::bad_input, error.what());
  } catch (const std::bad_alloc&) {
    return failure(ExitStatus::out_of_resources, "out of memory");
  } catch (const std::exception& error) {
    return failure(ExitStatus::out_of_resources, error.what());
  }
}

}  // namespace
}  // namespace diatile::cli

int main(int argc, char** argv) {
  diatile::cli::handle_signals();
  return static_cast<int>(diatile::cli::run(argc, argv));
}
