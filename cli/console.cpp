#include "cli/console.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <nlohmann/json.hpp>

namespace diatile::cli {
namespace {

using namespace std::chrono_literals;

bool is_silent = false;

void print_to_standard_error(std::string_view text) {
  if (!is_silent) std::fwrite(text.data(), 1, text.size(), stderr);
}

// A file's name may hold codes that a terminal would act on.
std::string without_control_codes(std::string_view text) {
  std::string shown;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_code = (byte < ' ' && c != '\n' && c != '\t') || byte == 0x7F;
    shown += is_code ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
  }
  return shown;
}

// It comes last, so a script must not take its failure for that of the job.
void print_report(std::string_view text) {
  try {
    print_to_standard_output(text);
  } catch (const io::DiskError& error) {
    io::fail<io::DiskError>("{}; any result files were saved before that", error.what());
  }
}

}  // namespace

void keep_silent() { is_silent = true; }

void print_to_standard_output(std::string_view text) {
  if (is_silent) return;
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    io::fail<io::DiskError>("standard output: cannot be written: {}", io::system_message(errno));
  }
}

void Console::progress(std::string_view step) {
  if (is_silent || isatty(STDERR_FILENO) == 0) return;
  const std::scoped_lock lock(mutex_);
  step_ = without_control_codes(step);
  if (!ticker_.joinable()) ticker_ = std::thread([this] { show_progress(); });
}

void Console::stop_progress() {
  if (!ticker_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    step_.clear();
  }
  stopped_.notify_one();
  ticker_.join();
  erase_progress();
}

void Console::start_reading(const std::string& path) {
  path == "-" ? stop_progress() : progress("reading " + path);
}

void Console::note(std::string_view line) {
  const std::scoped_lock lock(mutex_);
  erase_progress();
  print_to_standard_error(fmt::format("{}\n", without_control_codes(line)));
}

void Console::show_progress() {
  std::unique_lock lock(mutex_);
  while (!stopped_.wait_for(lock, 200ms, [this] { return step_.empty(); })) {
    const auto seconds = (std::chrono::steady_clock::now() - start_) / 1s;
    if (seconds == 0) continue;
    // Wrapping is off meanwhile, since a wrapped line could not be drawn over.
    print_to_standard_error(fmt::format("\r\x1B[K\x1B[?7l{} s: {}\x1B[?7h", seconds, step_));
    progress_on_screen_ = true;
  }
}

void Console::erase_progress() {
  if (std::exchange(progress_on_screen_, false)) print_to_standard_error("\r\x1B[K");
}

void Console::warn(const std::string& message) {
  if (std::ranges::find(warnings_, message) != warnings_.end()) return;
  warnings_.push_back(message);
  note("diatile: warning: " + message);
}

io::Warn Console::warner() {
  return [this](const std::string& message) { warn(message); };
}

void Console::error(std::string_view message) {
  stop_progress();
  print_to_standard_error(fmt::format("diatile: {}\n", without_control_codes(message)));
}

std::string Console::describe_ranks() const {
  return ranks_ > 1 ? fmt::format(", shared by {} ranks", ranks_) : "";
}

void Console::summary(std::string_view text, bool data_on_standard_output) {
  stop_progress();
  (data_on_standard_output ? print_to_standard_error : print_report)(without_control_codes(text));
}

void Console::report(Json& object) {
  stop_progress();
  if (ranks_ > 1) object["ranks"] = ranks_;
  object["warnings"] = warnings_;
  // File names and excerpts need not be UTF-8.
  print_report(object.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n");
}

}  // namespace diatile::cli
