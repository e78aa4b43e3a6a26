// The figures of a cubin's kernels. NVIDIA does not publish this layout, so the tests hold every
// figure against what ptxas prints.
#include <algorithm>
#include <map>

#include "inspect/bytes.hpp"
#include "inspect/code.hpp"
#include "inspect/elf_file.hpp"

namespace diatile::inspect {
namespace {

using detail::fail;

constexpr unsigned kernel_mark = 0x10;  // In a symbol's st_other.
constexpr std::uint32_t unbounded_stack = 0xFFFF'FFFF;
constexpr int reserved_shared_bytes = 1024;
constexpr int first_toolkit_to_mark_spills = 128;

enum Tag : std::uint8_t {
  // In .nv.info, where a symbol's index precedes the value.
  frame_size = 0x11,
  stack_size = 0x12,
  register_count = 0x2F,
  // In .nv.info.<kernel>.
  launch_bounds = 0x05,
  required_block = 0x10,
  register_limit = 0x1B,
  toolkit_version = 0x37,
  cluster_sides = 0x3D,
  explicit_cluster = 0x3E,
  barrier_count = 0x4C,
  annotations = 0x55,
  blocks_are_clusters = 0x5B,
  // In .nv.compat.
  is_arch_specific = 0x09,
};

struct Attribute {
  std::uint8_t tag;
  std::uint16_t value;  // Or the size of `data`.
  std::string_view data = {};

  [[nodiscard]] std::uint32_t word(std::size_t index) const {
    return load<std::uint32_t>(data, 4 * index, "an attribute");
  }
  [[nodiscard]] Dim3 sides() const {
    const Dim3 sides{word(0), word(1), word(2)};
    if (volume(sides) == 0) fail<Damaged>("a kernel's block or cluster has a side of 0");
    return sides;
  }
};

Attribute take_attribute(std::string_view& bytes) {
  constexpr char has_data = 4;
  const auto head = slice(bytes, 0, 4, "an attribute");
  Attribute attribute{static_cast<std::uint8_t>(head[1]), load<std::uint16_t>(head, 2, "")};
  if (head[0] == has_data) attribute.data = slice(bytes, 4, attribute.value, "an attribute");
  bytes.remove_prefix(4 + attribute.data.size());
  return attribute;
}

Arch arch_of(const ElfFile& elf) {
  // Version 8 of the ABI moved the number. CUDA 13 then moved the suffix to .nv.compat.
  const bool is_old = elf.header().e_ident[EI_ABIVERSION] < 8;
  const unsigned flags = elf.header().e_flags;
  Arch arch{.number = static_cast<int>((is_old ? flags : flags >> 8U) & 0xFFU)};
  if ((flags & (is_old ? 0x800U : 0x8U)) != 0) arch.suffix = 'a';
  for (const ElfFile::Section& section : elf.sections()) {
    if (section.name != ".nv.compat") continue;
    for (auto bytes = elf.contents(section); !bytes.empty();) {
      const Attribute attribute = take_attribute(bytes);
      if (attribute.tag == is_arch_specific && attribute.value == 1) arch.suffix = 'a';
    }
  }
  return arch;
}

int count_spills(const Attribute& attribute) {
  constexpr std::uint32_t spill = 1;  // Followed by the instruction's address.
  std::size_t count = 0;
  while (8 * count < attribute.data.size() && attribute.word(2 * count) == spill) ++count;
  return static_cast<int>(count);
}

void read_kernel_attributes(std::string_view bytes, Entry& kernel) {
  int spills = 0;
  bool marks_spills = false;
  while (!bytes.empty()) {
    const Attribute attribute = take_attribute(bytes);
    const std::uint8_t tag = attribute.tag;
    if (tag == launch_bounds) kernel.launch_bounds = volume(attribute.sides());
    if (tag == required_block) kernel.required_block = attribute.sides();
    if (tag == register_limit) kernel.register_limit = std::clamp<int>(attribute.value, 1, 255);
    if (tag == toolkit_version) marks_spills = attribute.word(0) >= first_toolkit_to_mark_spills;
    if (tag == cluster_sides) kernel.cluster = attribute.sides();
    if (tag == explicit_cluster) kernel.needs_cluster = true;
    if (tag == barrier_count) kernel.barriers = attribute.value;
    if (tag == annotations) spills += count_spills(attribute);
    if (tag == blocks_are_clusters) kernel.grid_counts_clusters = true;
  }
  if (marks_spills || spills > 0) kernel.spill_instructions = spills;
}

using KernelsByIndex = std::map<std::size_t, Entry*>;

void read_module_attributes(std::string_view bytes, const KernelsByIndex& by_symbol) {
  // A frame's size stands in until the linker has added those of the functions that it calls.
  std::map<Entry*, std::uint32_t> whole_stacks;
  while (!bytes.empty()) {
    const Attribute attribute = take_attribute(bytes);
    const std::uint8_t tag = attribute.tag;
    if (tag != register_count && tag != frame_size && tag != stack_size) continue;
    const auto found = by_symbol.find(attribute.word(0));
    if (found == by_symbol.end()) continue;
    const std::uint32_t value = attribute.word(1);
    if (tag == frame_size) found->second->stack_bytes = value;
    if (tag == stack_size) whole_stacks[found->second] = value;
    if (tag != register_count) continue;
    if (value > most_registers) fail<Damaged>("a kernel claims {} registers", value);
    found->second->registers = static_cast<int>(value);
  }
  for (const auto& [kernel, size] : whole_stacks) {
    kernel->stack_bytes = size;
    if (size == unbounded_stack) kernel->stack_bytes.reset();
  }
}

// The call graph is pairs of words, the first of which is a caller's symbol.
void mark_callers(std::string_view graph, const std::vector<ElfFile::Symbol>& symbols,
                  const KernelsByIndex& by_symbol, bool is_relocatable) {
  for (std::size_t at = 0; at < graph.size(); at += 8) {
    const auto found = by_symbol.find(load<std::uint32_t>(graph, at, "the call graph"));
    if (found == by_symbol.end()) continue;
    // What a link leaves undefined, such as vprintf, is the driver's.
    const auto callee = load<std::uint32_t>(graph, at + 4, "the call graph");
    const bool is_drivers = callee < symbols.size() && symbols[callee].section == SHN_UNDEF;
    found->second->registers_may_grow = is_relocatable;
    found->second->calls_functions |= is_relocatable || !is_drivers;
  }
}

std::int64_t declared_shared_bytes(std::uint64_t size, bool follows_reserve) {
  if (size > UINT32_MAX) fail<Damaged>("a kernel claims {} bytes of shared memory", size);
  const bool has_reserve = follows_reserve && size >= reserved_shared_bytes;
  return static_cast<std::int64_t>(size) - (has_reserve ? reserved_shared_bytes : 0);
}

Entry entry_of(const ElfFile& elf, const ElfFile::Symbol& symbol, bool is_relocatable) {
  if (symbol.section >= elf.sections().size()) fail<Damaged>("a kernel's code is in no section");
  const GElf_Shdr& code = elf.sections()[symbol.section].header;
  Entry kernel;
  kernel.symbol = elf.name_of(symbol);
  kernel.is_local = GELF_ST_BIND(symbol.entry.st_info) == STB_LOCAL;
  // Older cubins keep these two in the header of the code's section. Attributes override them.
  kernel.registers = static_cast<int>(code.sh_info >> 24U);
  kernel.barriers = static_cast<int>((code.sh_flags >> 20U) & 0x1FU);
  kernel.shared_bytes = kernel.stack_bytes = 0;
  // Shared variables outside a kernel are given to it only by the linker.
  kernel.shared_may_grow = is_relocatable;
  return kernel;
}

}  // namespace

Image read_cubin(std::string_view bytes) {
  if (!is_cubin(bytes)) fail<Damaged>("a fatbin's machine code is not a cubin");
  const ElfFile elf(bytes);
  if (elf.sections().empty()) fail<Damaged>("a cubin has no sections");
  Image image{arch_of(elf), elf.header().e_type == ET_REL};
  // From sm_90 on, linking puts the driver's reserve at the start of each kernel's shared memory.
  // Code from -rdc or -ewp has yet to be linked.
  const bool follows_reserve = image.arch.number >= 90 && elf.header().e_type == ET_EXEC;

  const auto is_kernel = [](const ElfFile::Symbol& symbol) {
    return GELF_ST_TYPE(symbol.entry.st_info) == STT_FUNC &&
           (symbol.entry.st_other & kernel_mark) != 0 && symbol.section != SHN_UNDEF;
  };
  const std::vector symbols = elf.symbols();
  image.kernels.reserve(std::ranges::count_if(symbols, is_kernel));  // So that none moves.
  KernelsByIndex by_symbol;
  for (std::size_t i = 0; i < symbols.size(); ++i) {
    if (!is_kernel(symbols[i])) continue;
    Entry& kernel = image.kernels.emplace_back(entry_of(elf, symbols[i], image.is_relocatable));
    by_symbol[i] = &kernel;
  }
  KernelsByIndex by_section;
  for (const auto& [index, kernel] : by_symbol) by_section[symbols[index].section] = kernel;

  for (const ElfFile::Section& section : elf.sections()) {
    if (section.name == ".nv.info") read_module_attributes(elf.contents(section), by_symbol);
    if (section.name == ".nv.callgraph") {
      mark_callers(elf.contents(section), symbols, by_symbol, image.is_relocatable);
    }
    const auto owner = by_section.find(section.header.sh_info);
    if (owner == by_section.end()) continue;
    if (section.name.starts_with(".nv.info.")) {
      read_kernel_attributes(elf.contents(section), *owner->second);
    } else if (section.name.starts_with(".nv.shared.")) {
      owner->second->shared_bytes = declared_shared_bytes(section.header.sh_size, follows_reserve);
    }
  }
  return image;
}

}  // namespace diatile::inspect
