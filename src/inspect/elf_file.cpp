#include "inspect/elf_file.hpp"

#include <algorithm>

#include "inspect/bytes.hpp"

namespace diatile::inspect {
namespace {

using detail::fail;

[[noreturn]] void refuse(std::string_view what) {
  fail<Damaged>("{} cannot be read: {}", what, elf_errmsg(-1));
}

Elf* open_elf(std::string_view bytes) {
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  // libelf wants a mutable pointer, but writes nothing to a file that is only read.
  return elf_memory(const_cast<char*>(bytes.data()), bytes.size());
}

}  // namespace

bool is_cubin(std::string_view bytes) {
  return is_elf(bytes) &&
         load<Elf64_Half>(bytes, offsetof(Elf64_Ehdr, e_machine), "the ELF header") == EM_CUDA;
}

ElfFile::ElfFile(std::string_view bytes) : bytes_(bytes), elf_(nullptr, elf_end) {
  slice(bytes, 0, sizeof(Elf64_Ehdr), "the ELF header");
  elf_.reset(open_elf(bytes));
  if (!elf_ || gelf_getehdr(elf_.get(), &header_) == nullptr) refuse("the ELF header");
  // libelf would take a file that ends early for one with no sections.
  slice(bytes, header_.e_phoff, std::size_t{header_.e_phnum} * header_.e_phentsize,
        "the table of segments");
  if (header_.e_shoff == 0) return;
  slice(bytes, header_.e_shoff, std::max<std::size_t>(header_.e_shnum, 1) * header_.e_shentsize,
        "the table of sections");

  std::size_t count = 0;
  std::size_t names = 0;
  if (elf_getshdrnum(elf_.get(), &count) != 0 || count == 0 ||
      elf_getshdrstrndx(elf_.get(), &names) != 0) {
    refuse("the table of sections");
  }
  for (std::size_t i = 0; i < count; ++i) {
    GElf_Shdr& header = sections_.emplace_back().header;
    if (gelf_getshdr(elf_getscn(elf_.get(), i), &header) == nullptr) refuse("a section's header");
    if (header.sh_type == SHT_SYMTAB) symbol_table_ = i;
    if (header.sh_type == SHT_SYMTAB_SHNDX) extended_indices_ = i;
  }
  for (Section& section : sections_) section.name = string_at(names, section.header.sh_name);
}

std::string_view ElfFile::contents(const Section& section) const {
  if (section.header.sh_type == SHT_NOBITS) return {};
  const auto bytes = slice(bytes_, section.header.sh_offset, section.header.sh_size, "a section");
  charge(bytes.size());
  return bytes;
}

std::vector<ElfFile::Symbol> ElfFile::symbols() const {
  if (symbol_table_ == 0) return {};
  const auto data_of = [&](std::size_t index) {
    return index == 0 ? nullptr : elf_getdata(elf_getscn(elf_.get(), index), nullptr);
  };
  Elf_Data* const table = data_of(symbol_table_);
  Elf_Data* const extended = data_of(extended_indices_);
  if (table == nullptr) refuse("the table of symbols");
  std::vector<Symbol> symbols(table->d_size / gelf_fsize(elf_.get(), ELF_T_SYM, 1, EV_CURRENT));
  int index = 0;
  for (Symbol& symbol : symbols) {
    Elf32_Word section = 0;
    if (gelf_getsymshndx(table, extended, index++, &symbol.entry, &section) == nullptr) {
      refuse("a symbol");
    }
    symbol.section = symbol.entry.st_shndx == SHN_XINDEX ? section : symbol.entry.st_shndx;
  }
  return symbols;
}

std::string_view ElfFile::name_of(const Symbol& symbol) const {
  return string_at(sections_[symbol_table_].header.sh_link, symbol.entry.st_name);
}

void ElfFile::charge(std::size_t bytes) const {
  // A linker may store a name once for the several sections and symbols that end in it.
  charged_ += bytes;
  if (charged_ > 16 * bytes_.size()) fail<Damaged>("its sections or names overlap");
}

// Not elf_strptr, which would unpack a compressed table to whatever size it claims.
std::string_view ElfFile::string_at(std::size_t table, std::size_t offset) const {
  if (table >= sections_.size()) fail<Damaged>("there is no section {} to hold names", table);
  const GElf_Shdr& header = sections_[table].header;
  const auto strings = slice(bytes_, header.sh_offset, header.sh_size, "a table of names");
  const std::size_t end = strings.find('\0', offset);
  if (end == std::string_view::npos) fail<Damaged>("a name lies outside its table");
  charge(end - offset);
  return strings.substr(offset, end - offset);
}

}  // namespace diatile::inspect
