// Kernels' names: as compilers write them, as people type them, and as they are shown.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace diatile::inspect {

/// The text, with \xNN for each byte that is not UTF-8 or that a terminal would act on.
std::string printable(std::string_view text);

/// "void ns::scale<float>(float*, int)", or the symbol itself if it is not C++ or is too large.
std::string demangled(std::string_view symbol);

std::string without_unnamed_namespaces(std::string_view name);

struct KernelName {
  explicit KernelName(std::string_view raw_symbol);

  std::string symbol, full;  ///< Printable.
  /// "ns::scale", without unnamed namespaces.
  std::string qualified;
  bool is_mangled = false, is_template = false;

  /// "scale".
  [[nodiscard]] std::string_view base() const;
  /// "ns::scale<float>".
  [[nodiscard]] std::string_view without_parameters() const;
  [[nodiscard]] int parameter_count() const;
  /// Whether a person who types `text` means this kernel. Leading namespaces, template arguments
  /// and parameters may be left out.
  [[nodiscard]] bool answers_to(std::string_view text) const;
};

/// The last part of "ns::scale".
std::string_view base_of(std::string_view qualified);

/// See KernelsOptions::kernel.
class Pattern {
 public:
  explicit Pattern(std::string_view text);
  [[nodiscard]] bool matches(const KernelName& name) const;

 private:
  std::vector<std::string> globs_;
};

/// The few that are most like `text`, best first.
std::vector<const KernelName*> nearest(std::string_view text,
                                       const std::vector<const KernelName*>& names);

}  // namespace diatile::inspect
