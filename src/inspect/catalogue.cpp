#include "inspect/catalogue.hpp"

#include <algorithm>
#include <tuple>

#include "inspect/fit.hpp"

namespace diatile::inspect {
namespace {

void add_once(std::vector<Arch>& list, const Arch& arch) {
  if (std::ranges::find(list, arch) == list.end()) list.push_back(arch);
}

std::vector<std::string> notes_on(const Entry& kernel, const Image& image) {
  std::vector<std::string> notes;
  if (image.arch.is_ptx) {
    notes.emplace_back("this is PTX, whose registers are unknown until the driver compiles it");
  } else if (image.is_relocatable) {
    notes.emplace_back(
        "this is relocatable code, whose figures are not final until the device link; inspect "
        "the linked file");
  } else if (!kernel.stack_bytes) {
    notes.emplace_back(
        "recursion leaves its stack without a bound; cudaLimitStackSize must allow for it");
  }
  if (kernel.needs_cluster && !kernel.cluster) {
    notes.emplace_back("each launch must give it a cluster size, through cudaLaunchKernelEx");
  }
  return notes;
}

KernelInfo describe(const Entry& kernel, const Image& image, int gpu,
                    const KernelsOptions& options) {
  KernelInfo info;
  info.arch = to_string(image.arch);
  info.relocatable = image.is_relocatable;
  info.registers = kernel.registers;
  if (!image.arch.is_ptx || !kernel.shared_may_grow) info.shared_bytes = kernel.shared_bytes;
  info.stack_bytes = kernel.stack_bytes;
  info.spill_instructions = kernel.spill_instructions;
  info.barriers = kernel.barriers;
  info.launch_bounds = kernel.launch_bounds;
  info.required_block = kernel.required_block;
  info.cluster = kernel.cluster;
  if (!kernel.registers_may_grow || kernel.launch_bounds || kernel.required_block) {
    info.max_threads = max_threads(kernel, gpu);
  }
  info.notes = notes_on(kernel, image);
  if (options.block) info.launch = judge(kernel, gpu, options, info.notes);
  return info;
}

}  // namespace

bool is_expected(const KernelName& name, std::string_view text, bool exact) {
  return exact ? name.symbol == text : name.answers_to(text);
}

Catalogue::Catalogue(const KernelsOptions& options) : options_(options), pattern_(options.kernel) {
  if (!options.arch.empty()) gpu_ = parse_gpu(options.arch);
}

Catalogue::Known& Catalogue::look_up(const std::string& symbol) {
  if (const auto found = known_.find(symbol); found != known_.end()) return found->second;
  Known known{KernelName(symbol)};
  if (options_.kernel.empty() && !options_.expect.empty()) {
    known.is_chosen = std::ranges::any_of(options_.expect, [&](const std::string& text) {
      return is_expected(known.name, text, options_.exact);
    });
  } else {
    known.is_chosen = pattern_.matches(known.name);
  }
  return known_.emplace(symbol, std::move(known)).first->second;
}

// The driver takes one image of a module, even if another has a kernel that this one lacks.
const Image* Catalogue::image_for_gpu(const Module& module) const {
  const Image* best = nullptr;
  for (const Image& image : module.images) {
    if (runs_on(image.arch, *gpu_) && (best == nullptr || is_preferred(image.arch, best->arch))) {
      best = &image;
    }
  }
  return best;
}

void Catalogue::add(const Module& module) {
  const Image* const loaded = gpu_ ? image_for_gpu(module) : nullptr;
  std::set<const Known*> loaded_kernels;
  std::vector<Gap> others;
  for (const Image& image : module.images) {
    architectures_.insert(image.arch);
    for (const Entry& kernel : image.kernels) {
      Known& known = look_up(kernel.symbol);
      known.entered_link |= image.is_spent;
      known.has_final_code |= !image.arch.is_ptx && !image.is_relocatable;
      if (image.is_spent) continue;
      const bool is_private = kernel.is_local && !image.is_relocatable;
      if (gpu_ && &image != loaded) {
        if (known.is_chosen) others.push_back({&known, is_private});
        continue;
      }
      known.runs = true;
      known.runs_publicly |= !is_private;
      if (!known.is_chosen) continue;
      loaded_kernels.insert(&known);
      if (!image.arch.is_ptx) add_once(known.built_for, image.arch);
      if (!image.arch.is_ptx && !image.is_relocatable) add_once(known.linked_for, image.arch);
      KernelInfo info = describe(kernel, image, gpu_.value_or(image.arch.number), options_);
      info.object = module.object;
      info.module = modules_;
      rows_.push_back({std::move(info), &known, image.arch});
    }
  }
  for (const Gap& gap : others) {
    if (!loaded_kernels.contains(gap.known)) gaps_.insert(gap);
  }
  ++modules_;
}

// The PTX of a kernel that the link dropped serves only a GPU for which nothing was linked.
bool Catalogue::is_usable(const Known& known) const {
  return known.runs && (gpu_ || !known.is_dropped());
}

// PTX says nothing that the machine code made from it does not, nor relocatable code once linked.
bool Catalogue::is_superseded(const Row& row) const {
  if (!row.arch.is_ptx && !row.info.relocatable) return false;
  if (gpu_ && !row.info.relocatable) return false;
  return std::ranges::any_of(
      row.arch.is_ptx ? row.known->built_for : row.known->linked_for,
      [&](const Arch& arch) { return gpu_ || arch.number == row.arch.number; });
}

KernelSupport Catalogue::support(const std::vector<KernelInfo>& kernels) const {
  KernelSupport support;
  support.arch = to_string(Arch{.number = *gpu_});
  for (const KernelInfo& kernel : kernels) ++(kernel.registers ? support.native : support.by_ptx);
  std::set<std::string> names;
  for (const auto& [known, is_private] : gaps_) {
    if (known->is_dropped()) continue;
    // Two modules' private kernels are different kernels, whatever their names.
    if (!(is_private ? known->runs_publicly : known->runs)) names.insert(known->name.full);
  }
  support.without_code.assign(names.begin(), names.end());
  if (!names.empty()) {
    support.remedy = fmt::format(
        "give nvcc -gencode arch=compute_{0},code=sm_{0}, or add {0} to "
        "CMAKE_CUDA_ARCHITECTURES{1}",
        *gpu_, *gpu_ < 75 ? ", with a toolkit older than CUDA 13" : "");
  }
  return support;
}

void Catalogue::report_to(KernelReport& report) {
  std::erase_if(rows_,
                [&](const Row& row) { return !is_usable(*row.known) || is_superseded(row); });
  std::ranges::sort(rows_, {}, [](const Row& row) {
    return std::tie(row.known->name.full, row.info.module, row.arch, row.known->name.symbol);
  });
  report.kernels.reserve(rows_.size());
  for (Row& row : rows_) {
    row.info.name = row.known->name.full;
    row.info.symbol = row.known->name.symbol;
    report.kernels.push_back(std::move(row.info));
  }
  for (const Arch& arch : architectures_) report.architectures.push_back(to_string(arch));
  if (gpu_) report.gpu = support(report.kernels);
  const auto is_lost = [&](const auto& entry) {
    const Known& known = entry.second;
    return known.is_chosen && known.is_dropped() && !is_usable(known);
  };
  if (const auto first = std::ranges::find_if(known_, is_lost); first != known_.end()) {
    const auto others = std::ranges::count_if(known_, is_lost) - 1;
    report.warnings.push_back(
        fmt::format("the device link dropped {}{}, which nothing launches", first->second.name.full,
                    others == 0 ? "" : " and " + io::counted(others, "other kernel")));
  }
}

Holdings Catalogue::holdings() const {
  Holdings holdings;
  for (const auto& [symbol, known] : known_) {
    auto& unusable = known.is_dropped() ? holdings.dropped : holdings.for_other_gpus;
    (is_usable(known) ? holdings.usable : unusable).push_back(&known.name);
  }
  return holdings;
}

}  // namespace diatile::inspect
