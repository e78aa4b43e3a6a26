// Answers each question that the options ask.
#include "inspect/report.hpp"

#include <algorithm>

#include "inspect/catalogue.hpp"
#include "inspect/containers.hpp"

namespace diatile::inspect {
namespace {

using Names = std::vector<const KernelName*>;

std::string joined(const std::vector<std::string>& parts) {
  std::string text;
  for (const std::string& part : parts) text += (text.empty() ? "" : ", ") + part;
  return text;
}

void answer_no(KernelReport& report, const std::string& reason) {
  report.reason += (report.ok ? "" : "; ") + reason;
  report.ok = false;
}

void warn(KernelReport& report, const std::string& message) {
  if (std::ranges::count(report.warnings, message) == 0) report.warnings.push_back(message);
}

std::vector<std::string> full_names(const Names& names) {
  std::vector<std::string> result;
  for (const KernelName* name : names) result.push_back(name->full);
  return result;
}

// What to say where `near` is the kernel that was meant, but its symbol is not `text`.
std::string advice_on_linkage(std::string_view text, const KernelName& near) {
  if (near.is_template && near.answers_to(text)) {
    return fmt::format("a template has only mangled symbols, such as {}", near.symbol);
  }
  if (near.is_mangled && near.answers_to(text)) {
    return fmt::format(
        "its symbol is mangled, as {}; to load it by its plain name, declare it "
        "extern \"C\"",
        near.symbol);
  }
  const KernelName wanted(text);
  if (!wanted.is_mangled || wanted.base() != near.base()) return {};
  if (!near.is_mangled) return fmt::format("it is extern \"C\", so its symbol is {}", near.symbol);
  return fmt::format("that symbol means {}, but the file has {}", wanted.full, near.symbol);
}

ExpectedKernel look_for(const std::string& text, const Holdings& holdings, bool exact) {
  ExpectedKernel expected{printable(text), false, {}, {}};
  const auto is_meant = [&](const KernelName* name) { return is_expected(*name, text, exact); };
  const auto found = std::ranges::find_if(holdings.usable, is_meant);
  expected.found = found != holdings.usable.end();
  if (expected.found) {
    const bool is_symbol = std::ranges::count(holdings.usable, text, &KernelName::symbol) > 0;
    if (!is_symbol && text == (*found)->base()) expected.advice = advice_on_linkage(text, **found);
  } else if (std::ranges::any_of(holdings.for_other_gpus, is_meant)) {
    expected.advice = "the file holds it, but only for other GPUs";
  } else if (std::ranges::any_of(holdings.dropped, is_meant)) {
    expected.advice = why_dropped;
  } else if (const Names near = nearest(text, holdings.usable); !near.empty()) {
    expected.near = full_names(near);
    expected.advice = advice_on_linkage(text, *near.front());
  }
  return expected;
}

void check_expected(KernelReport& report, const KernelsOptions& options, const Holdings& holdings) {
  std::vector<std::string> absent;
  for (const std::string& text : options.expect) {
    const auto& expected = report.expected.emplace_back(look_for(text, holdings, options.exact));
    if (!expected.found) absent.push_back(expected.name);
  }
  if (absent.empty()) return;
  answer_no(report, fmt::format("{} {} absent", joined(absent), absent.size() == 1 ? "is" : "are"));
}

void check_source(KernelReport& report, const Source& source, const Holdings& holdings) {
  for (const std::int64_t line : source.scan.macro_lines) {
    warn(report, fmt::format("{}:{}: the kernels that this macro writes are not checked",
                             source.name, line));
  }
  if (source.scan.kernels.empty()) {
    warn(report, fmt::format("{} spells out no __global__ function; #include is not followed",
                             source.name));
  }
  if (source.is_newer) warn(report, fmt::format("the binary is older than {}", source.name));
  const std::vector missing = find_missing(source, holdings);
  if (missing.empty()) return;
  report.missing.insert(report.missing.end(), missing.begin(), missing.end());
  answer_no(report, fmt::format("the binary lacks {} of {}",
                                io::counted(std::ssize(missing), "kernel"), source.name));
}

void check_selection(KernelReport& report, const KernelsOptions& options,
                     const Holdings& holdings) {
  const bool some_lack_code = report.gpu && !report.gpu->without_code.empty();
  if (some_lack_code && report.kernels.empty()) {
    answer_no(report, fmt::format("there is no code that {} can run", report.gpu->arch));
  } else if (some_lack_code) {
    // A library may well keep some kernels for other GPUs, but then they cannot be launched.
    const std::string words =
        fmt::format("there is no code that {} can run for {}", report.gpu->arch,
                    io::counted(std::ssize(report.gpu->without_code), "kernel"));
    options.block ? answer_no(report, words) : warn(report, words);
  } else if (report.kernels.empty() && !options.kernel.empty()) {
    const std::string near = joined(full_names(nearest(options.kernel, holdings.usable)));
    answer_no(report, fmt::format("no kernel matches \"{}\"{}", printable(options.kernel),
                                  near.empty() ? "" : " (near names: " + near + ")"));
  } else if (report.kernels.empty() && options.expect.empty() && (options.block || report.gpu)) {
    answer_no(report, "the file holds no kernels");
  }
}

void check_launches(KernelReport& report) {
  const auto count = [&](std::optional<bool> verdict) {
    return std::ranges::count_if(
        report.kernels, [&](const KernelInfo& kernel) { return kernel.launch->fits == verdict; });
  };
  const auto share = [&](std::int64_t part) {
    if (report.kernels.size() == 1) return report.kernels[0].name;
    return fmt::format("{} of the {} listed", part, report.kernels.size());
  };
  if (const auto misfits = count(false); misfits > 0) {
    answer_no(report, "the launch does not fit " + share(misfits));
  }
  if (const auto unknown = count(std::nullopt); unknown > 0) {
    warn(report, "the file cannot tell whether the launch fits " + share(unknown));
  }
}

}  // namespace

KernelReport report_on(const io::InputFile& file, const std::vector<Source>& sources,
                       const KernelsOptions& options) {
  KernelReport report;
  Catalogue catalogue(options);
  read_modules(file, {[&](const Module& module) { catalogue.add(module); },
                      [&](const std::string& message) { warn(report, message); }});
  catalogue.report_to(report);

  if (report.architectures.empty()) {
    const bool asks_for_code = report.gpu || !options.expect.empty() || !sources.empty();
    if (!asks_for_code) {
      io::fail("{}: {}", printable(file.name),
               report.warnings.empty()
                   ? "this file holds no CUDA code; if it loads its kernels from a shared library, "
                     "give that library"
                   : report.warnings.front());
    }
    warn(report, fmt::format("{} holds no CUDA code that can be read", printable(file.name)));
  }
  const Holdings holdings = catalogue.holdings();
  check_expected(report, options, holdings);
  for (const Source& source : sources) check_source(report, source, holdings);
  check_selection(report, options, holdings);
  if (options.block) check_launches(report);
  return report;
}

}  // namespace diatile::inspect
