#include "io/save.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <cstring>
#include <random>

#include "diatile/copy.hpp"
#include "files.hpp"
#include "io/elements.hpp"

namespace diatile::test {
namespace {

using namespace std::complex_literals;

class Save : public InScratchFolder {
 protected:
  static std::string saved(const std::string& name, const ConstView& array) {
    io::Destination(name).save(array);
    return content_of(name);
  }

  std::vector<double> numbers{0.1, -2, 1e22, 4, 5, 6};
  ConstView matrix = matrix_view(Device::cpu(), numbers.data(), 2, 3);
};

TEST_F(Save, WritesWhatEachFormatPrescribes) {
  EXPECT_EQ(saved("t.CSV", matrix), "0.1,-2,1e+22\n4,5,6\n");
  EXPECT_EQ(saved("t.tsv", matrix), "0.1\t-2\t1e+22\n4\t5\t6\n");
  EXPECT_EQ(saved("t.txt", matrix.transposed()), "0.1 4\n-2 5\n1e+22 6\n");
  EXPECT_EQ(saved("t.txt", matrix.selected(1, 1)), "-2\n5\n");
  EXPECT_EQ(saved("t.mtx", matrix),
            "%%MatrixMarket matrix array real general\n2 3\n0.1\n4\n-2\n5\n1e+22\n6\n");
  EXPECT_EQ(saved("t.npy", matrix), npy("<f8", "2, 3", bytes_of(numbers)));
  EXPECT_EQ(saved("t.npy", matrix.transposed()), npy("<f8", "3, 2", bytes_of(numbers), true));
  EXPECT_EQ(saved("t.npy", matrix.selected(1, 1)), npy("<f8", "2,", bytes_of<double>({-2, 5})));
  EXPECT_EQ(saved("t.npy", matrix.sliced(0, 0, 0)), npy("<f8", "0, 3", ""));
}

TEST_F(Save, SpellsComplexNumbersIntegersAndSpecialValues) {
  const std::vector<Value> complex{1.5 - 2i, {-HUGE_VAL, -std::nan("")}};
  const ConstView row = matrix_view(Device::cpu(), complex.data(), 1, 2);
  EXPECT_EQ(saved("t.csv", row), "1.5-2j,-inf+nanj\n");
  EXPECT_EQ(saved("t.csv", row.conjugated()), "1.5+2j,-inf+nanj\n");
  EXPECT_EQ(saved("t.mtx", row),
            "%%MatrixMarket matrix array complex general\n1 2\n1.5 -2\n-inf nan\n");

  const std::uint64_t ones = ~0ULL;
  const auto as = [&](DType type) { return ConstView(Device::cpu(), &ones, type, {1}); };
  EXPECT_EQ(saved("t.txt", as(dtype_of<std::uint64_t>)), "18446744073709551615\n");
  EXPECT_EQ(saved("t.txt", as(io::i64)), "-1\n");
  EXPECT_EQ(saved("t.mtx", as(dtype_of<std::uint16_t>)),
            "%%MatrixMarket matrix array integer general\n1 1\n65535\n");
}

TEST_F(Save, WritesWholeNumbersInFull) {
  const std::vector<double> wide{100000, -17e17, -0.0, 1e20};
  const std::vector<float> narrow{1e7F, 1e8F};
  EXPECT_EQ(saved("t.csv", matrix_view(Device::cpu(), wide.data(), 1, 4)),
            "100000,-1700000000000000000,-0,1e+20\n");
  EXPECT_EQ(saved("t.csv", matrix_view(Device::cpu(), narrow.data(), 1, 2)), "10000000,1e+08\n");
}

TEST_F(Save, EveryBitComesBackFromEveryFormat) {
  std::mt19937 random(1);
  // With these bits, no float or double is NaN or infinite.
  std::vector<std::uint32_t> words(4 * 37 * 41);
  for (auto& word : words) word = random() & ~(1U << 23U);
  const float spoilt_by_rounding_twice = 7.038531e-26F;
  std::memcpy(words.data(), &spoilt_by_rounding_twice, 4);

  Context host;
  for (const DType type : {f32, f64, c64, c128}) {
    for (const char* name : {"t.npy", "t.mtx", "t.csv", "t.tsv", "t.txt"}) {
      io::Destination(name).save(ConstView(Device::cpu(), words.data(), type, {37, 41}));
      Array back(type, {37, 41});
      copy(host, io::convert(load(name), type, name, {}), back);
      EXPECT_EQ(std::memcmp(back.view().data(), words.data(), 37UL * 41 * type.size), 0)
          << to_string(type) << " through " << name;
    }
  }
}

TEST_F(Save, RefusesABadDestinationAndLeavesNothing) {
  const auto refusal = [](const char* path) {
    return refusal_of([&] { return io::Destination(path); });
  };
  ASSERT_EQ(symlink("loop.npy", "loop.npy"), 0);
  EXPECT_TRUE(contains(refusal("t.xlsx"), "t.xlsx: the extension picks the format"));
  EXPECT_TRUE(contains(refusal("absent/t.npy"), "there is no folder absent"));
  EXPECT_TRUE(contains(refusal("."), "it is a directory"));
  EXPECT_TRUE(contains(refusal("loop.npy"), "symbolic links"));
  EXPECT_TRUE(contains(refusal(""), "is empty"));
  const ConstView batch(Device::cpu(), numbers.data(), f64, {3, 1, 2});
  EXPECT_TRUE(contains(refusal_of([&] { saved("t.csv", batch); }), "write it to .npy"));
  EXPECT_EQ(listing(), "loop.npy");
}

TEST_F(Save, AnUnfinishedFileLeavesTheOldOne) {
  put("t.txt", "old");
  {
    io::OutputFile file{io::OutputPath("t.txt")};
    file.write(std::string(1'000'000, 'x'));
    EXPECT_TRUE(contains(listing(), ".tmp"));
  }
  EXPECT_EQ(listing(), "t.txt");
  EXPECT_EQ(content_of("t.txt"), "old");
}

TEST_F(Save, AFailedRenameTakesBackTheOthers) {
  put("old.txt", "old");
  {
    io::OutputFile replacing{io::OutputPath("old.txt")};
    io::OutputFile creating{io::OutputPath("new.txt")};
    io::OutputFile failing{io::OutputPath("taken")};
    const std::array files{&replacing, &creating, &failing};
    for (io::OutputFile* const file : files) {
      file->write("new");
      file->close();
    }
    ASSERT_EQ(mkdir("taken", 0777), 0);
    EXPECT_THROW(io::OutputFile::commit(files), io::DiskError);
  }
  EXPECT_EQ(listing(), "old.txt taken");
  EXPECT_EQ(content_of("old.txt"), "old");
}

TEST_F(Save, KeepsLinksAndPermissions) {
  ASSERT_EQ(mkdir("links", 0777), 0);
  ASSERT_EQ(symlink("../real", "links/t.txt"), 0);
  saved("links/t.txt", matrix);  // The link dangles.
  ASSERT_EQ(chmod("real", 0660), 0);
  saved("links/t.txt", matrix.selected(0, 1));

  EXPECT_EQ(content_of("real"), "4\n5\n6\n");
  struct stat status{};
  ASSERT_EQ(lstat("links/t.txt", &status), 0);
  EXPECT_TRUE(S_ISLNK(status.st_mode));
  ASSERT_EQ(stat("real", &status), 0);
  EXPECT_EQ(status.st_mode & 0777U, 0660U);
}

TEST_F(Save, MayReplaceTheFileThatItsArrayMaps) {
  saved("t.npy", matrix);
  const Array mapped = load("t.npy");
  saved("t.npy", mapped.view().transposed());
  EXPECT_EQ(table_of(mapped), table_of(matrix));
  EXPECT_EQ(table_of(load("t.npy")), table_of(matrix.transposed()));
}

}  // namespace
}  // namespace diatile::test
