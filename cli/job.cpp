#include "cli/job.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/ranks.hpp"
#include "cli/slabs.hpp"
#include "core/host_memory.hpp"
#include "io/elements.hpp"

namespace diatile::cli {
namespace {

using io::fail;

std::vector<std::optional<io::Destination>> destinations_for(
    const std::vector<OutputArgument>& outputs, bool json, bool is_mp) {
  std::vector<std::optional<io::Destination>> destinations(outputs.size());
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i].path && (json || i > 0 || !outputs[i].is_printed)) continue;
    const io::Destination& destination = destinations[i].emplace(outputs[i].path.value_or("-"));
    const io::OutputPath& path = destination.path();
    if (json && path.is_standard_output()) {
      fail("--json keeps standard output for its report; give {} a file", outputs[i].flag);
    }
    destination.check_holds({}, is_mp && outputs[i].takes_precision);
    for (std::size_t earlier = 0; earlier < i; ++earlier) {
      const auto& other = destinations[earlier];
      if (other && other->path().is_same_as(path)) {
        fail("both results would go to {}; give {} and {} different files", path.name(),
             outputs[earlier].flag, outputs[i].flag);
      }
    }
  }
  return destinations;
}

double total_of(const std::vector<MemoryUse>& uses) {
  double total = 0;
  for (const MemoryUse& use : uses) total += use.bytes;
  return total;
}

}  // namespace

std::string describe_seconds(double seconds) {
  return seconds < 1 ? fmt::format("{:.3f} ms", 1e3 * seconds) : fmt::format("{:.2f} s", seconds);
}

std::string describe_outcome(const Outcome& outcome, int threads) {
  const Device device = outcome.context->device();
  std::string how = device.is_cuda() ? "" : io::counted(threads, "thread");
  if (!how.empty() && !outcome.method.empty()) how += ", ";
  return fmt::format("in {} on {} ({})", describe_seconds(outcome.seconds), to_string(device),
                     how + outcome.method);
}

Json start_report(const std::string& command, const Outcome& outcome, int threads) {
  return {{"command", command},
          {"device", to_string(outcome.context->device())},
          {"seconds", outcome.seconds},
          {"method", outcome.method},
          {"threads", threads}};
}

MemoryUse memory_of_array(const std::string& name, DType type, const Extents& shape) {
  return {fmt::format("{} ({} {})", name, to_string(shape), to_string(type)),
          io::array_bytes(type, shape)};
}

MemoryUse memory_of_file(const io::FileInfo& file, double bytes) {
  return {fmt::format("{} ({}, held densely)", file.name, to_string(file.shape)), bytes,
          "only .npy files in this machine's byte order are read in slabs"};
}

void check_memory(const std::vector<MemoryUse>& uses) {
  const double total = total_of(uses);
  const auto limit = static_cast<double>(detail::host_memory_limit());
  if (total <= limit) return;
  const MemoryUse& largest = *std::ranges::max_element(uses, {}, &MemoryUse::bytes);
  fail<MemoryError>("the job needs {} of memory, but this process can have {}; {} takes {}",
                    detail::describe_bytes(total), detail::describe_bytes(limit), largest.holder,
                    detail::describe_bytes(largest.bytes));
}

Job::Job(std::string name, std::vector<OutputArgument> outputs, const Settings& settings,
         Console& console, const io::Reading& reading)
    : name_(std::move(name)),
      outputs_(std::move(outputs)),
      json_(settings.json),
      writes_(settings.writes()),
      console_(console),
      reading_(reading),
      destinations_(destinations_for(outputs_, json_, reading.is_exact())),
      executor_(settings, console),
      memory_limit_(settings.memory_limit),
      team_(settings.team),
      access_(console.warner()) {
  if (memory_limit_ > 0 && reading.is_exact()) {
    fail(
        "multiple precision is held in memory as a whole, so --memory does not go with "
        "--precision");
  }
}

Source& Job::open(const std::string& path, const io::Columns& columns) {
  const auto [place, is_new] = sources_.try_emplace({path, columns}, path, console_, columns,
                                                    reading_, most_held_of_a_file());
  if (is_new && needs_slabs()) access_.add_input(place->second.input());
  return place->second;
}

// As NumPy promotes, except that f16 is computed as f32, and integers alone as f64.
DType Job::promoted_type(bool complex) const {
  if (reading_.is_exact()) return mp::real(reading_.bits);
  bool any_floating = false;
  bool needs_double = false;
  for (const auto& [key, source] : sources_) {
    const DType type = source.info().dtype;
    const bool floating = type.real_part().kind == Kind::real;
    complex = complex || type.is_complex();
    any_floating = any_floating || floating;
    needs_double = needs_double || type.real_part().size > (floating ? 4 : 2);
  }
  if (needs_double || !any_floating) return complex ? c128 : f64;
  return complex ? c64 : f32;
}

void Job::check_outputs_hold(const std::vector<Extents>& shapes) const {
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    if (const auto& destination = destinations_[i]) {
      destination->check_holds(shapes[i], reading_.is_exact() && outputs_[i].takes_precision);
    }
  }
}

// CUDA's own memory is not the job's to limit, and cannot be told from it.
double Job::own_bytes() const { return executor_.has_started_gpu() ? 0 : resident_bytes(); }

void Job::check_limit(const std::vector<MemoryUse>& uses) const {
  if (memory_limit_ == 0) return;
  const auto room = static_cast<double>(bytes_for_whole_arrays(memory_limit_, own_bytes()));
  if (total_of(uses) <= room) return;
  const MemoryUse& largest = *std::ranges::max_element(uses, {}, &MemoryUse::bytes);
  fail<MemoryError>(
      "--memory leaves {} for what is held whole, but that needs {}, most of it for {}{}{}",
      detail::describe_bytes(room), detail::describe_bytes(total_of(uses)), largest.holder,
      largest.why_whole.empty() ? "" : "; ", largest.why_whole);
}

void Job::check_fits(const std::vector<MemoryUse>& uses) const {
  check_memory(uses);
  check_limit(uses);
}

std::optional<Index> Job::most_held_of_a_file() const {
  if (memory_limit_ == 0) return {};
  // UTF-16 is copied, at half its size.
  return bytes_for_whole_arrays(memory_limit_, own_bytes()) / 3 * 2;
}

Array Job::result_in_slabs(DType type, const Extents& shape, bool may_overflow) {
  MemoryUse use = memory_of_array("the result", type, shape);
  use.why_whole =
      team_ == nullptr ? "only .npy files are written in slabs" : "ranks add it up in memory";
  const auto& destination = destinations_[0];
  // Ranks add up their results in memory.
  if (team_ == nullptr && use.bytes > static_cast<double>(memory_limit_) / 8 && destination &&
      destination->format() == io::Format::npy && !destination->path().is_stream()) {
    if (may_overflow) access_.watch();
    return {access_.add_result(destination->path(), type, shape), nullptr};
  }
  check_fits({use});
  unfilled_bytes_ = use.bytes;
  return {type, shape};
}

detail::streaming::Slabs Job::slabs() {
  return {access_, bytes_for_slabs(memory_limit_, own_bytes() + unfilled_bytes_)};
}

Outcome Job::compute(Task task) {
  task.work.can_stream = task.in_slabs != nullptr;
  if (task.in_slabs && needs_slabs()) {
    task.compute = nullptr;
    check_same_inputs(team_);
  }
  return executor_.run(task);
}

void Job::warn_if_not_finite(const ConstView& result) {
  const std::optional<std::string> entry =
      access_.result_file() == nullptr ? io::find_non_finite(result) : access_.non_finite();
  if (entry) {
    console_.warn(
        fmt::format("the result holds NaN or infinity ({}): an input holds one, or {} overflowed",
                    *entry, to_string(result.dtype())));
  }
}

void Job::add_findings(std::string text, std::function<void(Json&)> add_keys) {
  findings_ = std::move(text);
  add_keys_ = std::move(add_keys);
}

ExitStatus Job::finish(const std::vector<ConstView>& results, const Outcome& outcome) {
  if (!writes_) return ExitStatus::done;
  save(results);
  if (json_) {
    Json object = report(results[0], outcome, true);
    console_.report(object);
  } else {
    summarise(results[0], outcome);
  }
  return ExitStatus::done;
}

ExitStatus Job::answer_no(const ConstView& result, const Outcome& outcome,
                          const std::string& reason, const Extents& entry) {
  // A line that was taken for a header may be the cause.
  console_.summary(remarks_as_text(), true);
  console_.error(reason + "; nothing was written");
  if (json_) {
    Json object = report(result, outcome, false);
    object["reason"] = reason;
    object["entry"] = std::vector(entry.begin(), entry.end());
    console_.report(object);
  }
  return ExitStatus::answer_is_no;
}

void Job::save(const std::vector<ConstView>& results) {
  if (io::OutputFile* const file = access_.result_file()) {
    console_.progress("writing " + destinations_[0]->path().name());
    file->close();
    return io::OutputFile::commit({&file, 1});
  }
  std::vector<io::Delivery> deliveries;
  std::string names;
  bool any_stream = false;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const auto& destination = destinations_[i];
    if (!destination) continue;
    deliveries.push_back({&*destination, results[i]});
    names += (names.empty() ? "" : " and ") + destination->path().name();
    any_stream = any_stream || destination->path().is_stream();
  }
  // A stream may lead to the terminal that progress is drawn on.
  if (any_stream || deliveries.empty()) {
    console_.stop_progress();
  } else {
    console_.progress("writing " + names);
  }
  io::save_together(deliveries, attachments_);
}

Json Job::report(const ConstView& result, const Outcome& outcome, bool saved) const {
  Json object = start_report(name_, outcome, executor_.threads());
  object["shape"] = mixed_shapes_.empty()
                        ? Json(std::vector(result.shape().begin(), result.shape().end()))
                        : Json();
  object["dtype"] = to_string(result.dtype());
  for (const OutputArgument& output : outputs_) {
    object[output.key] = saved && output.path ? Json(*output.path) : Json();
  }
  if (add_keys_) add_keys_(object);
  object["remarks"] = remarks();
  return object;
}

void Job::summarise(const ConstView& result, const Outcome& outcome) {
  bool printed = false;
  std::string written;
  const auto name = [&](const io::OutputPath& path) {
    if (path.is_standard_output()) {
      printed = true;
    } else {
      written += (written.empty() ? ", written to " : " and ") + path.name();
    }
  };
  for (const auto& destination : destinations_) {
    if (destination) name(destination->path());
  }
  for (const io::Attachment& file : attachments_) name(file.path);
  console_.summary(
      fmt::format("{}{}: {} {} {}{}\n", remarks_as_text() + findings_, name_,
                  mixed_shapes_.empty() ? to_string(result.shape()) : mixed_shapes_ + " of",
                  to_string(result.dtype()), describe_outcome(outcome, executor_.threads()),
                  console_.describe_ranks() + written),
      printed);
}

std::vector<std::string> Job::remarks() const {
  std::vector<std::string> lines = added_remarks_;
  for (const auto& [key, source] : sources_) {
    const io::FileInfo& file = source.info();
    if (!file.remark.empty()) lines.push_back(io::describe_reading(file));
  }
  return lines;
}

std::string Job::remarks_as_text() const {
  std::string text;
  for (const std::string& line : remarks()) text += line + "\n";
  return text;
}

}  // namespace diatile::cli
