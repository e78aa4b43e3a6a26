// What the subcommands that turn files into arrays share: inputs, outputs, device and report.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cli/executor.hpp"
#include "cli/operand.hpp"
#include "io/file_access.hpp"
#include "io/save.hpp"

namespace diatile::cli {

/// An option that names the file for a result.
struct OutputArgument {
  std::string flag;
  std::string key;  ///< In the JSON report.
  std::optional<std::string> path;
  bool is_printed = true;  ///< For the first: whether it goes to standard output if it has no path.
  bool takes_precision = true;  ///< Whether an exact Reading makes it of an mp type.
};

/// "0.512 ms" or "3.20 s".
std::string describe_seconds(double seconds);

/// "in 3.20 s on cpu (2 threads, fused)".
std::string describe_outcome(const Outcome& outcome, int threads);
/// With the keys for the command, the device, the time, the method and the threads.
Json start_report(const std::string& command, const Outcome& outcome, int threads);

struct MemoryUse {
  std::string holder;  ///< "the result (3×4 f64)".
  double bytes;
  std::string_view why_whole{};  ///< For a refusal under --memory.
};

MemoryUse memory_of_array(const std::string& name, DType type, const Extents& shape);
MemoryUse memory_of_file(const io::FileInfo& file, double bytes);
/// Throws MemoryError, and names the largest, unless they all fit.
void check_memory(const std::vector<MemoryUse>& uses);

class Job {
 public:
  /// Checks the settings and the outputs' names, before any file is read. The first output goes to
  /// standard output if it has no path.
  Job(std::string name, std::vector<OutputArgument> outputs, const Settings& settings,
      Console& console, const io::Reading& reading = {});

  Source& open(const std::string& path, const io::Columns& columns = {});
  /// The floating type that the open files call for.
  [[nodiscard]] DType promoted_type(bool complex = false) const;
  /// Throws unless each output's format can keep the shape of its result.
  void check_outputs_hold(const std::vector<Extents>& shapes) const;

  /// Whether --memory or a team calls for slabs on any device. Files are then loaded in their own
  /// types, which for a .npy file reads nothing yet.
  [[nodiscard]] bool needs_slabs() const {
    return (memory_limit_ > 0 || team_ != nullptr) && !reading_.is_exact();
  }
  [[nodiscard]] Team* team() const { return team_; }
  /// Throws MemoryError, and names the largest, unless --memory has room to hold them all.
  void check_limit(const std::vector<MemoryUse>& uses) const;
  /// That, and check_memory.
  void check_fits(const std::vector<MemoryUse>& uses) const;
  /// For io::open_input.
  [[nodiscard]] std::optional<Index> most_held_of_a_file() const;
  /// Through which slabs are read. It knows the files that the job has opened.
  [[nodiscard]] io::FileAccess& access() { return access_; }
  /// Room for the first output: its very file, if --memory calls for that and it is .npy. With
  /// `may_overflow`, warn_if_not_finite will be asked about it.
  Array result_in_slabs(DType type, const Extents& shape, bool may_overflow);
  detail::streaming::Slabs slabs();

  /// Of a task that can work in slabs, only that way is kept if the job needs it.
  Outcome compute(Task task);
  void warn_if_not_finite(const ConstView& result);

  /// How a file that the job did not open was understood.
  void add_remark(std::string line) { added_remarks_.push_back(std::move(line)); }
  /// Lines for the summary, and keys for the JSON report.
  void add_findings(std::string text, std::function<void(Json&)> add_keys);

  /// For a job whose matrices differ in shape: the report then gives none, and the summary this.
  void set_mixed_shapes(std::string text) { mixed_shapes_ = std::move(text); }

  /// One more file, to be saved with the results.
  void attach(io::Attachment file) { attachments_.push_back(std::move(file)); }

  /// Saves a result for each output, all or none, and reports. Ranks but 0 do neither, and need no
  /// results.
  ExitStatus finish(const std::vector<ConstView>& results, const Outcome& outcome);
  /// Saves nothing, and reports why. `entry` is the index of the input's entry at fault.
  ExitStatus answer_no(const ConstView& result, const Outcome& outcome, const std::string& reason,
                       const Extents& entry);

 private:
  [[nodiscard]] double own_bytes() const;
  void save(const std::vector<ConstView>& results);
  [[nodiscard]] Json report(const ConstView& result, const Outcome& outcome, bool saved) const;
  void summarise(const ConstView& result, const Outcome& outcome);
  [[nodiscard]] std::vector<std::string> remarks() const;
  [[nodiscard]] std::string remarks_as_text() const;

  std::string name_;
  std::vector<OutputArgument> outputs_;
  bool json_, writes_;
  Console& console_;
  io::Reading reading_;
  std::vector<std::optional<io::Destination>> destinations_;  // One for each output.
  Executor executor_;
  Index memory_limit_;
  Team* team_;
  io::FileAccess access_;
  double unfilled_bytes_ = 0;
  std::map<std::pair<std::string, io::Columns>, Source> sources_;
  std::vector<io::Attachment> attachments_;
  std::vector<std::string> added_remarks_;
  std::string findings_, mixed_shapes_;
  std::function<void(Json&)> add_keys_;
};

}  // namespace diatile::cli
