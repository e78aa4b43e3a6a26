// An ELF file in memory, through libelf. Anything out of bounds throws Damaged.
#pragma once

#include <gelf.h>

#include <memory>
#include <string_view>
#include <vector>

namespace diatile::inspect {

inline bool is_elf(std::string_view bytes) { return bytes.starts_with(ELFMAG); }
bool is_cubin(std::string_view bytes);

class ElfFile {
 public:
  struct Section {
    std::string_view name;
    GElf_Shdr header;
  };
  struct Symbol {
    GElf_Sym entry;
    std::size_t section;
  };

  explicit ElfFile(std::string_view bytes);

  [[nodiscard]] const GElf_Ehdr& header() const { return header_; }
  /// By index, so the first is the null section.
  [[nodiscard]] const std::vector<Section>& sections() const { return sections_; }
  [[nodiscard]] std::string_view contents(const Section& section) const;
  /// By index.
  [[nodiscard]] std::vector<Symbol> symbols() const;
  [[nodiscard]] std::string_view name_of(const Symbol& symbol) const;

  /// Counts bytes that were read. Tables that overlap could otherwise make a small file cost
  /// unbounded time and memory.
  void charge(std::size_t bytes) const;

 private:
  [[nodiscard]] std::string_view string_at(std::size_t table, std::size_t offset) const;

  std::string_view bytes_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
  GElf_Ehdr header_{};
  std::vector<Section> sections_;
  std::size_t symbol_table_ = 0, extended_indices_ = 0;
  mutable std::size_t charged_ = 0;
};

}  // namespace diatile::inspect
