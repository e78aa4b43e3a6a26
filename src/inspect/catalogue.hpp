// Gathers the kernels that were asked for from a file's modules, as they go by.
#pragma once

#include <map>
#include <set>

#include "inspect/code.hpp"
#include "inspect/missing.hpp"
#include "inspect/names.hpp"

namespace diatile::inspect {

/// Whether `name` is what KernelsOptions::expect means by `text`.
bool is_expected(const KernelName& name, std::string_view text, bool exact);

class Catalogue {
 public:
  /// Keeps a reference to the options. Throws ValueError for an unknown GPU.
  explicit Catalogue(const KernelsOptions& options);

  void add(const Module& module);

  /// Fills in the kernels, the architectures and what the GPU can run. Call it once.
  void report_to(KernelReport& report);
  /// Every kernel of the file, chosen or not.
  [[nodiscard]] Holdings holdings() const;

 private:
  struct Known {
    KernelName name;
    bool is_chosen = false;
    bool runs = false;           ///< On the GPU, from any module.
    bool runs_publicly = false;  ///< And not as one module's own.
    bool entered_link = false, has_final_code = false;
    std::vector<Arch> built_for = {}, linked_for = {};

    [[nodiscard]] bool is_dropped() const { return entered_link && !has_final_code; }
  };
  struct Row {
    KernelInfo info;
    const Known* known;
    Arch arch;
  };
  /// A kernel that its module holds only for other GPUs.
  struct Gap {
    const Known* known;
    bool is_private;
    friend auto operator<=>(const Gap&, const Gap&) = default;
  };

  Known& look_up(const std::string& symbol);
  [[nodiscard]] const Image* image_for_gpu(const Module& module) const;
  [[nodiscard]] bool is_usable(const Known& known) const;
  [[nodiscard]] bool is_superseded(const Row& row) const;
  [[nodiscard]] KernelSupport support(const std::vector<KernelInfo>& kernels) const;

  const KernelsOptions& options_;
  Pattern pattern_;
  std::optional<int> gpu_;
  int modules_ = 0;
  std::map<std::string, Known> known_;
  std::set<Arch> architectures_;
  std::vector<Row> rows_;
  std::set<Gap> gaps_;
};

}  // namespace diatile::inspect
