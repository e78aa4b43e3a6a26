#include "cli/signals.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <string_view>

#include "cli/command.hpp"
#include "io/output_file.hpp"

namespace diatile::cli {
namespace {

enum class Interrupt : std::uint8_t { acts, would_wait, waits };
std::atomic<Interrupt> interrupt = Interrupt::acts;

// Dying of the signal itself lets a shell see why, and stop its loop on Ctrl-C.
void clean_up_and_die(int signal) {
  auto state = Interrupt::would_wait;
  if (signal == SIGINT && interrupt.compare_exchange_strong(state, Interrupt::waits)) return;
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

DelayedInterrupt::DelayedInterrupt() {
  if (isatty(STDOUT_FILENO) == 0) interrupt = Interrupt::would_wait;
}

DelayedInterrupt::~DelayedInterrupt() {
  if (interrupt.exchange(Interrupt::acts) == Interrupt::waits) clean_up_and_die(SIGINT);
}

}  // namespace diatile::cli
