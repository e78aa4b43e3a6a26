#include "cli/kernels_text.hpp"

#include <algorithm>
#include <set>

#include "inspect/fit.hpp"
#include "inspect/names.hpp"
#include "io/messages.hpp"

namespace diatile::cli {
namespace {

using inspect::to_string;
using Row = std::vector<std::string>;

// A library can have thousands of kernels with the same fault. JSON has them all.
constexpr std::size_t most_explained = 20;

template <class Number>
std::string figure(const std::optional<Number>& value) {
  return value ? std::to_string(*value) : "?";
}

std::string bounds_of(const KernelInfo& kernel) {
  if (kernel.required_block) return "=" + to_string(*kernel.required_block);
  return kernel.launch_bounds ? std::to_string(*kernel.launch_bounds) : "-";
}

std::string verdict_of(const KernelLaunch& launch) {
  if (!launch.fits) return "unknown";
  return *launch.fits ? "yes" : "NO";
}

std::string occupancy_of(const KernelLaunch& launch) {
  if (!launch.occupancy) return launch.fits == false ? "-" : "?";
  return fmt::format("{:.0f}% ({}, by {})", 100 * *launch.occupancy,
                     io::counted(*launch.blocks_per_multiprocessor, "block"),
                     launch.limited_by == "shared_memory" ? "shared" : launch.limited_by);
}

// The kernels of which one architecture has several, as when two objects have static namesakes.
std::set<std::string_view> repeated_names(const std::vector<KernelInfo>& kernels) {
  std::set<std::pair<std::string_view, std::string_view>> seen;
  std::set<std::string_view> repeated;
  for (const KernelInfo& kernel : kernels) {
    if (!seen.emplace(kernel.name, kernel.arch).second) repeated.insert(kernel.name);
  }
  return repeated;
}

class Writer {
 public:
  explicit Writer(const KernelReport& report)
      : report_(report), repeated_(repeated_names(report.kernels)) {}

  void add_table(bool has_launch) {
    Row heading{"arch", "registers", "shared", "stack", "spills", "bounds", "max threads"};
    if (has_launch) heading.insert(heading.end(), {"fits", "occupancy"});
    std::vector<Row> rows{heading};
    for (const KernelInfo& kernel : report_.kernels) {
      Row& row =
          rows.emplace_back(Row{kernel.arch, figure(kernel.registers), figure(kernel.shared_bytes),
                                figure(kernel.stack_bytes), figure(kernel.spill_instructions),
                                bounds_of(kernel), figure(kernel.max_threads)});
      if (!has_launch) continue;
      row.insert(row.end(), {verdict_of(*kernel.launch), occupancy_of(*kernel.launch)});
    }
    std::vector<std::size_t> widths(heading.size());
    for (const Row& row : rows) {
      for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
    }
    for (std::size_t line = 0; line < rows.size(); ++line) {
      for (std::size_t i = 0; i < widths.size(); ++i) {
        const bool is_figure = i > 0 && i < 7;
        text_ += is_figure ? fmt::format("{:>{}}  ", rows[line][i], widths[i])
                           : fmt::format("{:<{}}  ", rows[line][i], widths[i]);
      }
      text_ += (line == 0 ? "kernel" : label(report_.kernels[line - 1])) + "\n";
    }
    add_notes();
    add_misfits();
    text_ += "\n";
  }

  void add_contents() {
    std::set<std::string_view> names;
    for (const KernelInfo& kernel : report_.kernels) names.insert(kernel.name);
    text_ += io::counted(std::ssize(names), "kernel") + " listed";
    if (names.size() < report_.kernels.size()) {
      text_ += fmt::format(", in {} rows", report_.kernels.size());
    }
    text_ += ".";
    const char* separator = " The file has code for ";
    for (const std::string& arch : report_.architectures) {
      text_ += std::exchange(separator, ", ") + arch;
    }
    text_ += report_.architectures.empty() ? "\n" : ".\n";
  }

  void add_support(const KernelSupport& gpu) {
    if (gpu.native + gpu.by_ptx > 0) {
      text_ += fmt::format("{} runs {} natively, and {} by compiling PTX.\n", gpu.arch,
                           io::counted(gpu.native, "kernel"), gpu.by_ptx);
    }
    if (gpu.without_code.empty()) return;
    text_ += fmt::format("{} has no kernel image for:\n", gpu.arch);
    const std::size_t shown = std::min(gpu.without_code.size(), most_explained);
    for (std::size_t i = 0; i < shown; ++i) text_ += "  " + gpu.without_code[i] + "\n";
    add_rest(gpu.without_code.size());
    text_ += "  Remedy: " + gpu.remedy + ".\n";
  }

  void add_expected(const ExpectedKernel& expected) {
    text_ += fmt::format("{} is {}{}{}.\n", expected.name, expected.found ? "present" : "absent",
                         expected.advice.empty() ? "" : ": ", expected.advice);
    for (const std::string& near : expected.near) text_ += "  near: " + near + "\n";
  }

  void add_missing() {
    if (report_.missing.empty()) text_ += "No __global__ function of the source is missing.\n";
    for (const MissingKernel& missing : report_.missing) {
      text_ += fmt::format("{}:{}: {} is missing: {}.\n", missing.source, missing.line,
                           missing.name, missing.explanation);
    }
  }

  std::string take() { return std::move(text_); }

 private:
  [[nodiscard]] std::string label(const KernelInfo& kernel) const {
    const std::string name = inspect::without_unnamed_namespaces(kernel.name);
    if (!kernel.object.empty()) return fmt::format("{} in {}", name, kernel.object);
    return repeated_.contains(kernel.name) ? fmt::format("{} in module {}", name, kernel.module)
                                           : name;
  }

  void add_rest(std::size_t count) {
    if (count <= most_explained) return;
    text_ += fmt::format("  and {} more; --json lists them all.\n", count - most_explained);
  }

  // Each note once, with the first kernel that it is about.
  void add_notes() {
    struct Note {
      std::string_view text;
      const KernelInfo* first;
      std::int64_t others;
    };
    std::vector<Note> notes;
    for (const KernelInfo& kernel : report_.kernels) {
      for (const std::string& text : kernel.notes) {
        const auto found = std::ranges::find(notes, text, &Note::text);
        found == notes.end() ? notes.push_back({text, &kernel, 0}) : void(++found->others);
      }
    }
    if (!notes.empty()) text_ += "\n";
    for (const auto& [text, first, others] : notes) {
      text_ += fmt::format("Note on {} for {}{}: {}.\n", label(*first), first->arch,
                           others == 0 ? "" : ", and " + io::counted(others, "other"), text);
    }
  }

  void add_misfits() {
    std::size_t count = 0;
    for (const KernelInfo& kernel : report_.kernels) {
      if (!kernel.launch || kernel.launch->fits != false || ++count > most_explained) continue;
      const bool may_be_opted_in = kernel.launch->remedy.find("cudaFuncSet") != std::string::npos;
      text_ += fmt::format("\n{} for {}: {}.\n  Remedy: {}.{}\n", label(kernel), kernel.arch,
                           kernel.launch->problem, kernel.launch->remedy,
                           may_be_opted_in ? " If the program does, add --opt-in." : "");
    }
    add_rest(count);
  }

  const KernelReport& report_;
  std::set<std::string_view> repeated_;
  std::string text_;
};

}  // namespace

std::string as_text(const KernelReport& report, const KernelsOptions& options) {
  Writer writer(report);
  if (!report.kernels.empty()) writer.add_table(options.block.has_value());
  writer.add_contents();
  if (report.gpu) writer.add_support(*report.gpu);
  for (const ExpectedKernel& expected : report.expected) writer.add_expected(expected);
  if (!options.source.empty()) writer.add_missing();
  return writer.take();
}

}  // namespace diatile::cli
