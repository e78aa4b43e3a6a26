#include "inspect/missing.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <tuple>

#include "inspect/containers.hpp"
#include "inspect/source_tokens.hpp"
#include "io/messages.hpp"

namespace diatile::inspect {
namespace {

using Written = std::vector<const WrittenKernel*>;
using Names = std::vector<const KernelName*>;

// Macros and inline namespaces can add namespaces that the scan does not see, and extern "C"
// takes them all away.
bool could_be(const WrittenKernel& written, const KernelName& name) {
  if (!name.is_mangled) return true;
  const std::string whole = "::" + name.qualified + "::";
  std::size_t at = 0;
  for (std::string_view rest = written.qualified; !rest.empty() && at != std::string::npos;) {
    const std::string_view part = rest.substr(0, rest.find("::"));
    if (!looks_like_macro(part)) at = whole.find(fmt::format("::{}::", part), at);
    rest.remove_prefix(std::min(part.size() + 2, rest.size()));
  }
  return at != std::string::npos;
}

// Those that a compiler is likeliest to have seen come first, and then the earliest.
auto doubt_of(const WrittenKernel* kernel) {
  return std::tuple(kernel->swallowed_by != 0 && !kernel->is_template, kernel->is_never_compiled,
                    !kernel->has_body, !kernel->condition.empty(), kernel);
}

// Without the qualifiers, whose place varies.
std::vector<std::string> words_of(std::string_view parameters) {
  std::vector<std::string> words;
  for (const SourceToken& token : source_tokens(parameters)) {
    if (token.is_word() && token.text != "const" && token.text != "volatile") {
      words.push_back(token.text);
    }
  }
  return words;
}

// Whether the source spells the kernel's types, in their order. An alias would hide them.
bool spells_types(const WrittenKernel& written, const KernelName& name) {
  const std::vector words = words_of(written.parameters);
  auto at = words.begin();
  for (const std::string& type : words_of(name.full.substr(name.without_parameters().size()))) {
    at = std::find(at, words.end(), type);
    if (at == words.end()) return false;
    ++at;
  }
  return true;
}

// A bare symbol hides the number of parameters, and an expression among their types garbles it.
bool differ_in_count(const WrittenKernel& written, const KernelName& name) {
  const std::string_view list =
      std::string_view(name.full).substr(name.without_parameters().size());
  return written.is_count_certain && !list.empty() && list.rfind('(') == 0 &&
         name.parameter_count() != written.parameter_count;
}

enum class Likeness : std::uint8_t { types, count, name, base };

bool is_alike(const WrittenKernel& written, const KernelName& name, Likeness likeness) {
  // Parameters declared auto make a template too.
  const bool is_same_kind = name.is_template == written.is_template ||
                            written.parameters.find("auto") != std::string::npos;
  if (!is_same_kind || differ_in_count(written, name)) return false;
  if (likeness == Likeness::base) return could_be(written, name);
  if (name.qualified != written.qualified) return false;
  if (likeness == Likeness::name) return true;
  return name.parameter_count() == written.parameter_count &&
         (likeness == Likeness::count || spells_types(written, name));
}

// Pairs functions and kernels that share a base name, the closest first, and gives the functions
// that are left. Types cannot be compared without a compiler, so they only break ties.
Written unmatched(Written written, Names names) {
  for (const auto likeness : {Likeness::types, Likeness::count, Likeness::name, Likeness::base}) {
    std::erase_if(written, [&](const WrittenKernel* kernel) {
      const auto found = std::ranges::find_if(
          names, [&](const KernelName* name) { return is_alike(*kernel, *name, likeness); });
      if (found == names.end()) return false;
      names.erase(found);
      return true;
    });
  }
  return written;
}

// By base name, without declarations of what is defined, or the same function in two branches.
std::map<std::string_view, Written> distinct(const std::vector<WrittenKernel>& kernels) {
  Written sorted;
  for (const WrittenKernel& kernel : kernels) sorted.push_back(&kernel);
  std::ranges::sort(sorted, {}, doubt_of);
  std::set<std::string_view> defined;
  for (const WrittenKernel& kernel : kernels) {
    if (kernel.has_body) defined.insert(base_of(kernel.qualified));
  }
  std::set<std::pair<std::string_view, std::string_view>> seen;
  std::map<std::string_view, Written> groups;
  for (const WrittenKernel* kernel : sorted) {
    const std::string_view base = base_of(kernel->qualified);
    if (!kernel->has_body && defined.contains(base)) continue;
    const std::string_view parameters = kernel->has_body ? kernel->parameters : std::string_view();
    if (seen.emplace(kernel->qualified, parameters).second) groups[base].push_back(kernel);
  }
  return groups;
}

std::multimap<std::string_view, const KernelName*> by_base(const Names& names) {
  std::multimap<std::string_view, const KernelName*> index;
  std::set<std::string_view> seen;
  for (const KernelName* name : names) {
    if (seen.insert(name->full).second) index.emplace(name->base(), name);
  }
  return index;
}

struct Cause {
  const char* name;
  std::string explanation;
};

Cause cause_of(const WrittenKernel& kernel, bool branch_is_compiled, bool is_newer) {
  if (kernel.swallowed_by != 0) {
    return {"comment", fmt::format("the comment on line {} ends in a backslash, which swallows the "
                                   "next line; remove the backslash",
                                   kernel.swallowed_by)};
  }
  if (!kernel.condition.empty() && !branch_is_compiled) {
    return {"preprocessor", fmt::format("the preprocessor {} it, under {} on line {}{}",
                                        kernel.is_never_compiled ? "excludes" : "probably excluded",
                                        printable(kernel.condition), kernel.condition_line,
                                        kernel.is_template && !kernel.is_never_compiled
                                            ? "; or else the template is never instantiated"
                                            : "")};
  }
  if (!kernel.has_body) {
    return {"declaration",
            "it is only declared here; the file that defines it is not part of this binary"};
  }
  if (kernel.is_template) {
    return {"template",
            fmt::format("it is a template that is never instantiated; launch it, or write "
                        "\"template __global__ void {}<…>(…);\"",
                        printable(base_of(kernel.qualified)))};
  }
  if (is_newer) return {"stale", "the binary is older than the source; build it again"};
  return {"unknown", "the cause is unknown; check that this source is part of this binary"};
}

}  // namespace

Source read_source(const std::string& path, const std::string& binary) {
  io::InputFile file = open_file(path);
  const std::string name = printable(file.name);
  try {
    file = io::as_text(file);
  } catch (const ValueError&) {
    io::fail("{}: this is not source text", name);
  }
  // A pipe's time says nothing.
  namespace fs = std::filesystem;
  std::error_code ignored;
  const bool is_newer = fs::is_regular_file(path, ignored) &&
                        fs::is_regular_file(binary, ignored) &&
                        fs::last_write_time(path, ignored) > fs::last_write_time(binary, ignored);
  return {name, scan_source(file.bytes), is_newer};
}

std::vector<MissingKernel> find_missing(const Source& source, const Holdings& holdings) {
  const auto usable = by_base(holdings.usable);
  const auto for_other_gpus = by_base(holdings.for_other_gpus);
  const auto dropped = by_base(holdings.dropped);
  const auto named = [](const auto& index, std::string_view base) {
    Names names;
    for (auto [at, end] = index.equal_range(base); at != end; ++at) names.push_back(at->second);
    return names;
  };

  Written absent;
  std::set<const WrittenKernel*> absent_everywhere, not_compiled;
  std::set<std::int64_t> compiled_branches;
  for (const auto& [base, written] : distinct(source.scan.kernels)) {
    const Written left = unmatched(written, named(usable, base));
    absent.insert(absent.end(), left.begin(), left.end());
    const Written nowhere = unmatched(left, named(for_other_gpus, base));
    const Written never_compiled = unmatched(nowhere, named(dropped, base));
    absent_everywhere.insert(nowhere.begin(), nowhere.end());
    not_compiled.insert(never_compiled.begin(), never_compiled.end());
    if (!never_compiled.empty()) continue;
    // A kernel that is there vouches for its branch, unless another branch has it too.
    const auto is_namesake = [&](const WrittenKernel& other) {
      return other.has_body && other.qualified == written[0]->qualified;
    };
    if (written[0]->has_body && !written[0]->condition.empty() &&
        std::ranges::count_if(source.scan.kernels, is_namesake) == 1) {
      compiled_branches.insert(written[0]->condition_line);
    }
  }
  // Other instantiations of the template would hide the loss of one.
  for (const WrittenKernel& instance : source.scan.swallowed_instances) {
    const std::string_view base = base_of(instance.qualified);
    const Names others = named(usable, base);
    const auto is_it = [&](const KernelName* name) {
      return name->answers_to(std::string(base) + instance.arguments);
    };
    if (others.empty() || instance.is_never_compiled || std::ranges::any_of(others, is_it))
      continue;
    absent.push_back(&instance);
    not_compiled.insert(&instance);
  }
  std::ranges::sort(absent, {}, [](const auto* kernel) { return std::pair(kernel->line, kernel); });

  std::vector<MissingKernel> missing;
  for (const WrittenKernel* kernel : absent) {
    Cause cause{"architecture", "the binary holds it, but only for other GPUs"};
    if (absent_everywhere.contains(kernel)) cause = {"link", why_dropped};
    if (not_compiled.contains(kernel)) {
      cause =
          cause_of(*kernel, compiled_branches.contains(kernel->condition_line), source.is_newer);
    }
    if (source.is_newer && cause.name != std::string_view("stale")) {
      cause.explanation += ". The binary is also older than the source";
    }
    missing.push_back({printable(kernel->qualified + kernel->arguments), source.name, kernel->line,
                       cause.name, cause.explanation});
  }
  return missing;
}

}  // namespace diatile::inspect
