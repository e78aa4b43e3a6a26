// Each kind of file that can hold kernels, whole and damaged.
#include <zstd.h>

#include <filesystem>
#include <random>

#include "samples.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace diatile::test {
namespace {

std::string refusal_of_file(const std::string& path) {
  return refusal_of([&] { (void)kernels(path); });
}

class Containers : public WithSamples {};

TEST_F(Containers, CompressionChangesNothing) {
  const KernelReport cubin = kernels(sample("dynamic-sm_90.cubin"));
  // The flags of the first entry show that nvcc used no compression, LZ4 and zstd.
  for (const auto& [file, flag] : std::map<std::string, int>{
           {"none.fatbin", 0}, {"speed.fatbin", 0x20}, {"size.fatbin", 0x80}}) {
    EXPECT_EQ(content_of(sample(file)).at(57) & 0xF0, flag) << file;
    const KernelReport report = kernels(sample(file));
    ASSERT_EQ(rows_of(report), rows_of(cubin)) << file;
    for (std::size_t i = 0; i < report.kernels.size(); ++i) {
      EXPECT_EQ(report.kernels[i].registers, cubin.kernels[i].registers) << file;
    }
    EXPECT_EQ(kernels(sample(file), {.arch = "sm_120"}).gpu->by_ptx, std::ssize(cubin.kernels));
  }
}

TEST_F(Containers, NamesakesInSeveralObjectsStayApart) {
  for (const std::string file : {"libtwins.a", "libthin.a", "libtwins.so"}) {
    const KernelReport report = kernels(sample(file), {.block = Dim3{128}});
    ASSERT_THAT(rows_of(report), ElementsAre("twin(float*) sm_80", "twin(float*) sm_80")) << file;
    EXPECT_EQ(report.kernels[0].launch->fits, false) << file;
    EXPECT_EQ(report.kernels[1].launch->fits, true) << file;
    EXPECT_NE(report.kernels[0].module, report.kernels[1].module) << file;
    if (!file.ends_with(".a")) continue;
    EXPECT_EQ(report.kernels[0].object, "a.o");
    EXPECT_EQ(report.kernels[1].object, "a_second_object_with_a_long_name.o");
  }
}

TEST_F(Containers, AThinArchiveNeedsItsMembers) {
  put("libthin.a", content_of(sample("libthin.a")));
  EXPECT_THAT(refusal_of_file("libthin.a"), HasSubstr("only names its members"));
  std::filesystem::create_symlink(sample("libthin.a"), "link.a");
  EXPECT_EQ(kernels("link.a").kernels.size(), 2U);
}

TEST_F(Containers, AFatbinAmongAProgramsDataIsFound) {
  std::string program = content_of(sample("a.o"));
  for (std::size_t at = 0; (at = program.find(".nv_fatbin")) != std::string::npos;) {
    program.replace(at, 10, ".resources");
  }
  put("own.o", program);
  EXPECT_THAT(rows_of(kernels("own.o")), ElementsAre("twin(float*) sm_80"));
}

TEST_F(Containers, CodeForLinkTimeOptimisationIsNamed) {
  EXPECT_THAT(refusal_of_file(sample("lto.o")), HasSubstr("link-time optimisation"));
}

TEST_F(Containers, AnyCutIsRefused) {
  for (const char* name : {"lost.cubin", "size.fatbin", "a.o", "libtwins.a", "libtwins.so"}) {
    const std::string bytes = content_of(sample(name));
    for (std::size_t size = 9; size < bytes.size(); size += size < 200 ? 1 : bytes.size() / 97) {
      put("cut", bytes.substr(0, size));
      ASSERT_THAT(refusal_of_file("cut"), HasSubstr("cut short or damaged")) << name << " " << size;
    }
  }
  const std::string archive = content_of(sample("libtwins.a"));
  const std::size_t last_header = archive.rfind("\n\177ELF") + 1 - 60;
  put("cut", archive.substr(0, last_header));
  EXPECT_THAT(refusal_of_file("cut"), HasSubstr("the archive's last member"));
}

// The fuzz target aborts on a wrong answer, and lets only ValueError pass.
TEST_F(Containers, ChangedBytesGiveAReportOrARefusal) {
  std::mt19937 random(1);
  for (const char* name : {"lost.cubin", "lost.cu", "speed.fatbin", "a.o", "libtwins.a"}) {
    const std::string original = content_of(sample(name));
    for (int trial = 0; trial < 200; ++trial) {
      std::vector<std::uint8_t> bytes(original.begin(), original.end());
      for (int i = 0; i < 8; ++i)
        bytes[random() % bytes.size()] = static_cast<std::uint8_t>(random());
      ASSERT_NO_THROW(LLVMFuzzerTestOneInput(bytes.data(), bytes.size())) << name << " " << trial;
    }
  }
}

class ForeignFiles : public InScratchFolder {};

TEST_F(ForeignFiles, AreRefusedByTheirKind) {
  const std::string ptx = ptx_with("sm_80", {"k"});
  for (const auto& [content, message] : std::vector<Refusal>{
           {"", "file: this file is empty"},
           {"1,2\n3,4\n", "file: this is not a cubin, fatbin"},
           {"MZ\x90", "a Windows program"},
           {"PK\x03\x04", "a wheel"},
           {"__global__ void k() {}", "this is source code"},
           {"!<arch>\n", "holds no CUDA code"},
           {ptx.substr(0, ptx.size() - 3), "the PTX ends inside a function"},
           {ptx.substr(0, ptx.find('{')), "the PTX ends before a kernel's body"},
           {ptx + ".func f(.param .b6", "the PTX ends inside a declaration"},
           {ptx + ".visible", "the PTX ends inside a declaration"},
           {".version 9.0", "names no .target"},
           {ptx_with("sm_80", {"k .reqnctapercluster 0"}), "\"0\" where a size belongs"},
           {fatbin_of({{ptx, 2}}), "is not a cubin"},
           {fatbin_of({{ptx, 99}}), "in an unknown form"},
           {fatbin_of({{ptx}}) + "trailing bytes, more than a header", "does not start with"}}) {
    put("file", content);
    EXPECT_THAT(refusal_of_file("file"), HasSubstr(message));
  }
  EXPECT_THAT(refusal_of_file("absent"), HasSubstr("absent: cannot be opened"));
  EXPECT_THAT(refusal_of_file("."), HasSubstr("directory"));
}

TEST_F(ForeignFiles, AHostProgramHoldsNoKernels) {
  EXPECT_THAT(refusal_of_file("/bin/sh"), HasSubstr("holds no CUDA code"));
  EXPECT_EQ(kernels("/bin/sh", {.expect = {"k"}}).reason, "k is absent");
  EXPECT_FALSE(kernels("/bin/sh", {.arch = "sm_90"}).ok);
}

TEST_F(ForeignFiles, AClaimedSizeIsNotBelieved) {
  const std::string ptx = ptx_with("sm_80", {"k"}) + std::string(1'000'000, ' ');
  std::string packed(1000, '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), ptx.data(), ptx.size(), 1));
  put("file", fatbin_of({{packed, 1, 0x8000, ptx.size()}}));
  EXPECT_THAT(rows_of(kernels("file")), ElementsAre("k compute_80"));
  for (const std::uint64_t flag : {0x8000, 0x2000}) {
    for (const std::uint64_t size : {0UL, ptx.size() - 1, 1UL << 30U, 1UL << 60U}) {
      put("file", fatbin_of({{packed, 1, flag, size}}));
      EXPECT_THAT(refusal_of_file("file"), HasSubstr("unpack")) << size;
    }
  }
}

}  // namespace
}  // namespace diatile::test
