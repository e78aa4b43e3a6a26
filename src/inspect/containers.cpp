#include "inspect/containers.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "inspect/archive.hpp"
#include "inspect/bytes.hpp"
#include "inspect/elf_file.hpp"
#include "inspect/fatbin.hpp"
#include "inspect/names.hpp"

namespace diatile::inspect {
namespace {

namespace fs = std::filesystem;
using detail::fail;

constexpr std::string_view linked_section = ".nv_fatbin";
constexpr std::string_view relocatable_section = "__nv_relfatbin";
constexpr std::size_t mebibyte = std::size_t{1} << 20U;

[[noreturn]] void refuse_foreign(const io::InputFile& file) {
  struct Signature {
    std::string_view start, what;
  };
  static constexpr std::array<Signature, 8> signatures{{
      {"MZ", "a Windows program; only Linux binaries can be read"},
      {"PK\x03\x04", "a zip archive or a wheel; unpack it and give one of its libraries"},
      {"\x1F\x8B", "compressed with gzip; unpack it"},
      {"\xFD\x37zXZ", "compressed with xz; unpack it"},
      {"\x28\xB5\x2F\xFD", "compressed with zstd; unpack it"},
      {"BC\xC0\xDE", "LLVM bitcode; give the linked program"},
      {"#!", "a script; give the program or library that it starts"},
      {"version https://git-lfs", "a Git LFS pointer; fetch the file with git lfs pull"},
  }};
  const std::string name = printable(file.name);
  if (file.bytes.empty()) fail("{}: this file is empty", name);
  for (const auto& [start, what] : signatures) {
    if (file.bytes.starts_with(start)) fail("{}: this is {}", name, what);
  }
  if (file.bytes.substr(0, mebibyte).find("__global__") != std::string_view::npos) {
    fail("{}: this is source code; give the compiled file, and this one as its source (--source)",
         name);
  }
  fail("{}: this is not a cubin, fatbin, PTX file, object, library or executable", name);
}

class Walk {
 public:
  Walk(const io::InputFile& file, const Visitor& visitor, std::string object = {})
      : file_(file),
        visitor_(visitor),
        object_(std::move(object)),
        fatbins_(visitor.warn, [this](std::string_view bytes) { release(bytes); }) {}

  /// Anything but a thin archive.
  void read() {
    try {
      if (is_archive(file_.bytes)) {
        for_each_member(file_.bytes, [&](std::string_view name, std::string_view bytes) {
          const std::string outer = std::exchange(object_, printable(name));
          read_object(bytes);  // Any other member is no concern of ours.
          release(bytes);
          object_ = outer;
        });
      } else if (!read_object(file_.bytes)) {
        refuse_foreign(file_);
      }
    } catch (const Damaged& damage) {
      const bool is_member = is_archive(file_.bytes) && !object_.empty();
      fail("{}{}: this file is cut short or damaged: {}", printable(file_.name),
           is_member ? "(" + object_ + ")" : "", printable(damage.what()));
    }
  }

 private:
  bool read_object(std::string_view bytes) {
    if (is_cubin(bytes)) {
      report({read_cubin(bytes)});
    } else if (is_elf(bytes)) {
      read_host(bytes);
    } else if (bytes.starts_with(fatbin_magic)) {
      read_fatbins(bytes, [](std::vector<Image>&) {});
    } else if (is_ptx(bytes)) {
      report({read_ptx(bytes)});
    } else {
      return false;
    }
    return true;
  }

  void read_host(std::string_view bytes) {
    const ElfFile elf(bytes);
    if (elf.sections().empty()) search(bytes);
    std::set<int> linked;
    const auto note_linked = [&](const std::vector<Image>& images) {
      for (const Image& image : images) {
        if (!image.arch.is_ptx) linked.insert(image.arch.number);
      }
    };
    for (const ElfFile::Section& section : elf.sections()) {
      if (section.name == linked_section) {
        if (section.header.sh_type == SHT_NOBITS) {
          visitor_.warn("this file holds only debugging data; give the program itself");
        }
        read_fatbins(elf.contents(section), note_linked);
      } else if (section.name == ".hip_fatbin") {
        visitor_.warn("code for AMD GPUs is left out");
      } else if (section.name != relocatable_section && section.header.sh_type == SHT_PROGBITS &&
                 (section.header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC) {
        search(elf.contents(section));
      }
    }
    read_relocatable(elf, linked);
  }

  // A program keeps its objects' code beside the linked code, but only their PTX can still run.
  void read_relocatable(const ElfFile& elf, const std::set<int>& linked) {
    const bool is_linked =
        elf.header().e_type != ET_REL &&
        std::ranges::count(elf.sections(), linked_section, &ElfFile::Section::name) > 0;
    const auto mark = [&](std::vector<Image>& images) {
      for (Image& image : images) {
        image.is_relocatable = true;
        image.is_spent = is_linked && !image.arch.is_ptx;
      }
      std::erase_if(images, [&](const Image& image) {
        return image.is_spent && !linked.contains(image.arch.number);
      });
    };
    for (const ElfFile::Section& section : elf.sections()) {
      if (section.name == relocatable_section) read_fatbins(elf.contents(section), mark);
    }
  }

  // One after another, with zeros between.
  void read_fatbins(std::string_view bytes,
                    const std::function<void(std::vector<Image>&)>& before_report) {
    for (std::size_t at = 0; (at = bytes.find_first_not_of('\0')) != std::string_view::npos;) {
      bytes.remove_prefix(at);
      std::vector images = fatbins_.take(bytes);
      before_report(images);
      report(std::move(images));
    }
  }

  // Programs that load their own modules, cuBLASLt among them, keep fatbins with their other data.
  void search(std::string_view bytes) {
    while (!bytes.empty()) {
      const std::string_view window = bytes.substr(0, mebibyte + fatbin_magic.size() - 1);
      const std::size_t at = std::min(window.find(fatbin_magic), std::min(mebibyte, bytes.size()));
      release(bytes.substr(0, at));
      bytes.remove_prefix(at);
      if (!bytes.starts_with(fatbin_magic)) continue;
      std::optional fatbin = FatbinReader::whole(bytes);
      bytes.remove_prefix(fatbin ? fatbin->size() : 1);
      try {
        if (fatbin) report(fatbins_.take(*fatbin));
      } catch (const Damaged&) {
        visitor_.warn("data that look like a fatbin, but cannot be read as one, are left out");
      }
    }
  }

  void report(std::vector<Image> images) {
    if (!images.empty()) visitor_.module({object_, std::move(images)});
  }

  // Pages of a mapped file count as the process's memory until they are handed back.
  void release(std::string_view bytes) {
    constexpr std::size_t page = 4096;
    unreleased_ += bytes.size() + page;
    if (!file_.is_mapped || unreleased_ < mebibyte) return;
    unreleased_ = 0;
    madvise(const_cast<char*>(file_.bytes.data()), file_.bytes.size(), MADV_DONTNEED);
  }

  const io::InputFile& file_;
  const Visitor& visitor_;
  std::string object_;
  FatbinReader fatbins_;
  std::size_t unreleased_ = 0;
};

void read_thin_archive(const io::InputFile& archive, const Visitor& visitor) {
  // An ordinary archive inside a thin one is named once for each of its members.
  std::set<std::string_view> seen;
  const auto read_member = [&](std::string_view name, std::string_view) {
    if (!seen.insert(name).second) return;
    std::error_code ignored;
    const fs::path path = fs::canonical(archive.name, ignored).parent_path() / "." / name;
    if (!fs::is_regular_file(path, ignored)) {
      fail("{}: this thin archive only names its members, and {} is not there",
           printable(archive.name), printable(path.lexically_normal().string()));
    }
    const io::InputFile member = open_file(path);
    if (is_elf(member.bytes) || is_archive(member.bytes)) {
      Walk(member, visitor, printable(name)).read();
    }
  };
  try {
    for_each_member(archive.bytes, read_member);
  } catch (const Damaged& damage) {
    fail("{}: this file is cut short or damaged: {}", printable(archive.name), damage.what());
  }
}

}  // namespace

io::InputFile open_file(const std::string& path) {
  if (path.find('\0') != std::string::npos) fail("{}: a path cannot hold a zero", printable(path));
  try {
    return io::open_input(path);
  } catch (const ValueError& error) {
    throw ValueError(printable(error.what()));
  }
}

void read_modules(const io::InputFile& file, const Visitor& visitor) {
  is_thin_archive(file.bytes) ? read_thin_archive(file, visitor) : Walk(file, visitor).read();
}

}  // namespace diatile::inspect
