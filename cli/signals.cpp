#include "cli/signals.hpp"

#include <unistd.h>

#include <csignal>
#include <string_view>

#include "cli/command.hpp"
#include "io/output_file.hpp"

namespace diatile::cli {
namespace {

// Dying of the signal itself lets a shell see why, and stop its loop on Ctrl-C.
void clean_up_and_die(int signal) {
  io::remove_unfinished_files();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void report_lost_mapping(int /*signal*/) {
  io::remove_unfinished_files();
  constexpr std::string_view message =
      "diatile: bus error: an input file was cut short, or its disk failed, while it was in use\n";
  [[maybe_unused]] const auto written = write(STDERR_FILENO, message.data(), message.size());
  _exit(static_cast<int>(ExitStatus::out_of_resources));
}

}  // namespace

void handle_signals() {
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXCPU}) {
    // What the caller ignores, as nohup does, stays ignored.
    if (std::signal(signal, SIG_IGN) != SIG_IGN) std::signal(signal, clean_up_and_die);
  }
  std::signal(SIGBUS, report_lost_mapping);
  std::signal(SIGXFSZ, SIG_IGN);  // The write fails instead, and says why.
}

}  // namespace diatile::cli
