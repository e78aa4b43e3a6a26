// The __global__ functions that a source file spells out, whether or not a compiler would see them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace diatile::inspect {

struct WrittenKernel {
  std::string qualified;  ///< "ns::scale", without unnamed namespaces.
  std::int64_t line = 0;
  std::string parameters;  ///< Their tokens, which tell overloads apart.
  int parameter_count = 0;
  bool is_count_certain = false;  ///< No macro, pack or expression can have changed it.
  bool is_template = false, has_body = false;
  std::string arguments = {};  ///< "<double>", of an instantiation or a specialisation.

  /// The line of a comment whose backslash swallows the kernel, or a template's use. Else 0.
  std::int64_t swallowed_by = 0;
  /// The innermost #if or #else over it, or an #if 0 further out. Include guards do not count.
  std::string condition;
  std::int64_t condition_line = 0;
  bool is_never_compiled = false;  ///< Under #if 0.
};

struct SourceScan {
  std::vector<WrittenKernel> kernels;
  /// Explicit instantiations and specialisations that a comment swallows.
  std::vector<WrittenKernel> swallowed_instances;
  /// Lines of macros that write or name kernels, whose names the scan cannot know.
  std::vector<std::int64_t> macro_lines;
};

/// A word in capitals may be a macro from a header, which the scan does not follow.
bool looks_like_macro(std::string_view word);

SourceScan scan_source(std::string_view text);

}  // namespace diatile::inspect
