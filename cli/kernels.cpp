#include "diatile/kernels.hpp"

#include <charconv>
#include <chrono>
#include <nlohmann/json.hpp>

#include "cli/executor.hpp"
#include "cli/kernels_text.hpp"
#include "cli/options.hpp"
#include "diatile/detail/report_fields.hpp"
#include "inspect/names.hpp"
#include "io/lines.hpp"

namespace diatile::cli {
namespace {

using io::fail;

constexpr const char* examples =
    R"(  diatile kernels a.out                                 every kernel's figures
  diatile kernels a.out --kernel blur --block 12x12     does this launch fit?
  diatile kernels a.out --block 256 --shared 64K --arch sm_90
  diatile kernels libmine.so --arch sm_120              can that GPU run it?
  diatile kernels main.cubin --expect blur --exact      will cuModuleGetFunction find it?
  diatile kernels main.cubin --source main.cu           which kernels are missing, and why?)";

struct Arguments {
  std::string file;
  std::optional<std::string> kernel, block, grid, shared, arch;
  KernelsOptions options;
};

std::optional<std::int64_t> take_count(std::string_view& text) {
  std::int64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc{} || count < 0) return {};
  text.remove_prefix(end - text.data());
  return count;
}

std::string squeezed(const std::string& text) {
  std::string result = io::lowercase(text);
  // A space between two numbers stays, and is refused.
  for (std::size_t at = result.size(); at-- > 0;) {
    const auto is_digit = [&](std::size_t i) {
      return i < result.size() && result[i] >= '0' && result[i] <= '9';
    };
    if (result[at] == ' ' && !(is_digit(at - 1) && is_digit(at + 1))) result.erase(at, 1);
  }
  return result;
}

std::optional<Dim3> parse_sides(std::string_view flag, const std::optional<std::string>& text) {
  if (!text) return {};
  const std::string plain = squeezed(*text);
  std::string_view rest = plain;
  // As it stands in the program.
  io::consume(rest, "dim3");
  if (rest.ends_with(')') && io::consume(rest, "(")) rest.remove_suffix(1);
  Dim3 sides;
  for (std::int64_t* side : {&sides.x, &sides.y, &sides.z}) {
    // Three digits after a comma, with a leading zero, are thousands and not a side.
    if (rest.starts_with('0')) break;
    const auto count = take_count(rest);
    if (!count) break;
    *side = *count;
    if (rest.empty()) return sides;
    if (!io::consume(rest, "x") && !io::consume(rest, ",") && !io::consume(rest, "×")) break;
  }
  fail("{} is {}, but must be one to three positive numbers, such as 256 or 12x12", flag,
       io::excerpt(*text));
}

struct ToJson {
  Json operator()(const std::string& text) const { return text.empty() ? Json() : Json(text); }
  Json operator()(const Dim3& sides) const { return {sides.x, sides.y, sides.z}; }
  template <class T>
  Json operator()(const std::optional<T>& value) const {
    return value ? (*this)(*value) : Json();
  }
  template <class T>
  Json operator()(const std::vector<T>& values) const {
    Json list = Json::array();
    for (const T& value : values) list.push_back((*this)(value));
    return list;
  }
  template <class T>
  Json operator()(const T& value) const {
    if constexpr (std::is_arithmetic_v<T>) {
      return value;
    } else {
      Json object;
      detail::for_each_field(
          value, [&](const char* name, const auto& field) { object[name] = (*this)(field); });
      return object;
    }
  }
};

ExitStatus run(const Arguments& arguments, const Settings& settings, Console& console) {
  if (thread_count(settings) > 0) {
    console.warn("--threads counts CPU threads, and has no effect here; a launch's go in --block");
  }
  KernelsOptions options = arguments.options;
  if (arguments.arch == "") fail("--arch is empty, but must name a GPU, such as sm_90");
  options.kernel = arguments.kernel.value_or("");
  options.arch = arguments.arch.value_or("");
  options.block = parse_sides("--block", arguments.block);
  options.grid = parse_sides("--grid", arguments.grid);
  options.shared = parse_bytes("--shared", arguments.shared, "49152 or 48K");

  console.progress("reading " + inspect::printable(arguments.file));
  const auto start = std::chrono::steady_clock::now();
  const KernelReport report = kernels(arguments.file, options);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  if (!settings.json) console.summary(as_text(report, options), false);
  for (const std::string& warning : report.warnings) console.warn(warning);
  if (!report.ok) console.error(report.reason);
  if (settings.json) {
    Json object = {{"command", "kernels"}, {"device", "cpu"}, {"seconds", elapsed.count()}};
    detail::for_each_field(
        report, [&](const char* name, const auto& field) { object[name] = ToJson()(field); });
    console.report(object);
  }
  return report.ok ? ExitStatus::done : ExitStatus::answer_is_no;
}

}  // namespace

Command kernels_command() {
  const auto arguments = std::make_shared<Arguments>();
  KernelsOptions& options = arguments->options;
  return {
      "kernels",
      "List the kernels of a CUDA binary, and say whether a launch will run",
      examples,
      {{"FILE", "", "A cubin, fatbin, PTX file, object, library or executable", &arguments->file},
       {"--kernel", "PATTERN", "Only kernels whose names contain this; takes * ? ^ $ and |",
        &arguments->kernel},
       {"--block", "XxYxZ", "Judge a launch with this block, such as 256 or 12x12",
        &arguments->block},
       {"--grid", "XxYxZ", "The launch's grid", &arguments->grid},
       {"--shared", "BYTES", "The launch's dynamic shared memory, such as 4096 or 64K",
        &arguments->shared},
       {"--opt-in", "", "The program opts in to over 48 KiB of shared memory, or large clusters",
        &options.opt_in},
       {"--arch", "GPU", "Only the code that this GPU would run, such as sm_90", &arguments->arch},
       {"--expect", "NAME", "A kernel that must be there; may be repeated", &options.expect},
       {"--exact", "", "--expect gives symbols, as cuModuleGetFunction takes them", &options.exact},
       {"--source", "FILE", "A source file whose kernels must all be there; may be repeated",
        &options.source}},
      [arguments](const Settings& settings, Console& console) {
        return run(*arguments, settings, console);
      }};
}

}  // namespace diatile::cli
