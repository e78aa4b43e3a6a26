// All that the program says, apart from arrays.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "io/messages.hpp"

namespace diatile::cli {

using Json = nlohmann::ordered_json;

/// Throws DiskError if that fails.
void print_to_standard_output(std::string_view text);

/// From now on this process prints nothing, as is right for every rank but 0.
void keep_silent();

class Console {
 public:
  Console() = default;
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() { stop_progress(); }

  /// Names the current step. It shows on a terminal once the job has passed a second.
  void progress(std::string_view step);
  void stop_progress();
  /// Progress for an input, but none for standard input, where someone may be typing.
  void start_reading(const std::string& path);
  /// A line on standard error, above any progress.
  void note(std::string_view line);

  /// Prints each distinct warning once, and keeps it for the JSON report.
  void warn(const std::string& message);
  [[nodiscard]] io::Warn warner();
  void error(std::string_view message);

  /// If there are several, reports say how many.
  void set_ranks(int ranks) { ranks_ = ranks; }
  /// ", shared by 3 ranks" for a summary, or nothing.
  [[nodiscard]] std::string describe_ranks() const;

  void summary(std::string_view text, bool data_on_standard_output);
  /// Prints the object, with the warnings added.
  void report(Json& object);

 private:
  void show_progress();
  void erase_progress();

  int ranks_ = 1;
  std::vector<std::string> warnings_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  std::condition_variable stopped_;
  std::string step_;  // Empty stops the ticker.
  bool progress_on_screen_ = false;
  std::thread ticker_;
};

}  // namespace diatile::cli
