#include <algorithm>
#include <cmath>

#include "files.hpp"
#include "io/elements.hpp"
#include "io/matrix_file.hpp"

namespace diatile::test {
namespace {

using namespace std::complex_literals;
using Npy = InScratchFolder;

const std::string six = bytes_of<double>({1, 2, 3, 4, 5, 6});

TEST_F(Npy, KeepsEachElementTypeInEitherByteOrder) {
  struct Case {
    std::string code, name, data;
    Value first, second;
  };
  for (const Case& type : std::vector<Case>{
           {"b1", "bool", bytes_of<std::uint8_t>({0, 1}), 0, 1},
           {"i1", "i8", bytes_of<std::int8_t>({-128, 5}), -128, 5},
           {"u1", "u8", bytes_of<std::uint8_t>({255, 5}), 255, 5},
           {"i2", "i16", bytes_of<std::int16_t>({-300, 5}), -300, 5},
           {"u2", "u16", bytes_of<std::uint16_t>({65000, 5}), 65000, 5},
           {"i4", "i32", bytes_of<std::int32_t>({-70000, 5}), -70000, 5},
           {"u4", "u32", bytes_of<std::uint32_t>({4000000000, 5}), 4e9, 5},
           {"i8", "i64", bytes_of<std::int64_t>({-5000000000, 5}), -5e9, 5},
           {"u8", "u64", bytes_of<std::uint64_t>({1ULL << 63U, 5}), 0x1p63, 5},
           {"f2", "f16", bytes_of<std::uint16_t>({0xC100, 0x7BFF}), -2.5, 65504},
           {"f2", "f16", bytes_of<std::uint16_t>({0x0001, 0xFC00}), 0x1p-24, -HUGE_VAL},
           {"f4", "f32", bytes_of<float>({0.1F, 5}), 0.1F, 5},
           {"f8", "f64", bytes_of<double>({0.1, 5}), 0.1, 5},
           {"c8", "c64", bytes_of<float>({1, 2, 3, -4}), 1.0 + 2i, 3.0 - 4i},
           {"c16", "c128", bytes_of<double>({1, 2, 3, -4}), 1.0 + 2i, 3.0 - 4i},
       }) {
    SCOPED_TRACE(type.name);
    const Table expected{{type.first, type.second}};
    EXPECT_EQ(read("t.npy", npy(fmt::format("<{}", type.code), "2,", type.data)), expected);
    EXPECT_EQ(to_string(load("t.npy").dtype()), type.name);

    std::string swapped = type.data;
    const auto part = std::ssize(swapped) / (type.code[0] == 'c' ? 4 : 2);
    for (auto at = swapped.begin(); at != swapped.end(); at += part) std::reverse(at, at + part);
    EXPECT_EQ(read("t.npy", npy(fmt::format(">{}", type.code), "2,", swapped)), expected);
  }
}

TEST_F(Npy, ReadsBothOrdersAndAnyRank) {
  EXPECT_EQ(read("t", npy("<f8", "2, 3", six)), (Table{{1, 2, 3}, {4, 5, 6}}));
  EXPECT_EQ(read("t", npy("<f8", "2, 3", six, true)), (Table{{1, 3, 5}, {2, 4, 6}}));
  EXPECT_EQ(read("t", npy("<f8", "3, 1, 2", six, true)), (Table{{1, 4}, {2, 5}, {3, 6}}));
  EXPECT_EQ(read("t", npy("<f8", "", six.substr(0, 8))), (Table{{1}}));
  put("t", npy(">f8", "0, 7", ""));
  EXPECT_EQ(load("t").shape(), (Extents{0, 7}));
}

TEST_F(Npy, ReadsEveryVersionAndSpellingOfTheHeader) {
  const Table expected{{1, 2, 3}, {4, 5, 6}};
  const std::string header = R"({"shape":(2L,3L,),"fortran_order":False,"descr":"=f8"})";
  for (const int version : {1, 2, 3}) {
    EXPECT_EQ(read("t", npy_with_header(header, six, version)), expected);
  }
  EXPECT_EQ(read("t", npy_with_header(header + std::string(70'000, ' '), six, 2)), expected);

  std::string unaligned = npy_with_header(header + "   ", six);
  unaligned.erase(10 + header.size(), 3);
  unaligned[8] = static_cast<char>(unaligned[8] - 3);
  EXPECT_EQ(read("t", unaligned), expected);
}

TEST_F(Npy, IsMappedAndNeverChanged) {
  const std::string content = npy("<f8", "6,", six);
  put("mapped.npy", content);
  EXPECT_EQ(io::open_matrix("mapped.npy", {})->load_bytes(), 0);
  Array array = load("mapped.npy");
  EXPECT_TRUE(contains(content_of("/proc/self/maps"), "/mapped.npy"));
  array.data<double>()[0] = 7;
  EXPECT_EQ(content_of("mapped.npy"), content);
}

TEST_F(Npy, RefusesEveryTruncation) {
  const std::string whole = npy("<f8", "2, 3", six);
  for (std::size_t size = 6; size < whole.size(); ++size) {
    expect_refusals("t.npy", {{whole.substr(0, size), "t.npy: the file is cut short"}});
  }
}

TEST_F(Npy, RefusesWhatIsNotAnArrayOfNumbers) {
  expect_refusals(
      "t.npy",
      {{npy("|O", "2,", six), "Python objects"},
       {npy("<U3", "2,", six), "\"<U3\" is not a number type"},
       {npy("<M8[ns]", "2,", six), "is not a number type"},
       {npy("<f16", "2,", six), "\"<f16\" is not supported"},
       {npy("<f", "2,", six), "is not supported"},
       {npy_with_header("{'descr': [('x', '<f8')], 'shape': (1,)}", six), "structured array"},
       {npy_with_header("{'descr': '<f8', 'shape': (1,)}", six), "lacks descr, fortran_order or"},
       {npy_with_header("{'descr': '<f8', 'descr': '<f4'}", six), "repeated key"},
       {npy_with_header("{'descr", six), "damaged"},
       {npy_with_header("{}", six, 4), "version 4.0"},
       {npy("<f8", "-1, 3", six), "expected the length of an axis"},
       {npy("<f8", "99999999999999999999,", six), "expected the length of an axis"},
       {npy("<f8", "1,1,1,1,1,1,1,1,1", six), "more than 8 axes"},
       {npy("<f8", "4294967296, 4294967296", six), "promises 4294967296×4294967296 f64 values"},
       {"1,2\n", "this is text, not a .npy file"}});
}

TEST_F(Npy, WarnsOfWhatFollowsTheArray) {
  const std::string one = npy("<f8", "6,", six);
  EXPECT_EQ(read("t", one + one), (Table{{1, 2, 3, 4, 5, 6}}));
  EXPECT_TRUE(contains(warnings, "further arrays"));
}

TEST(Convert, KeepsTheOrderAndRefusesToLoseAValue) {
  std::vector<Value> values{1, 2, 1e-60, 4, 5, 6};
  const ConstView view = matrix_view(Device::cpu(), values.data(), 2, 3, Order::column_major);
  std::string warning;
  const auto to = [&](DType type) {
    return io::convert(view, type, "x", [&](const std::string& text) { warning = text; });
  };
  EXPECT_EQ(table_of(to(f64)), (Table{{1, 1e-60, 5}, {2, 4, 6}}));
  EXPECT_EQ(warning, "");
  EXPECT_EQ(table_of(to(f32)), (Table{{1, 0, 5}, {2, 4, 6}}));
  EXPECT_EQ(warning, "x: row 1, column 2 is 1e-60+0j, which becomes zero in f32");

  values[5] = 6.0 + 0.5i;
  EXPECT_EQ(table_of(to(c64))[1][2], values[5]);
  EXPECT_EQ(refusal_of([&] { to(f64); }), "x: row 2, column 3 is 6+0.5j, which f64 cannot hold");
  values[5] = 1e39i;
  EXPECT_TRUE(contains(refusal_of([&] { to(c64); }), "which c64 cannot hold"));
  values[5] = 1e39;
  EXPECT_TRUE(contains(refusal_of([&] { to(f32); }), "which f32 cannot hold"));
  values[5] = HUGE_VAL;
  EXPECT_EQ(table_of(to(f32))[1][2], HUGE_VAL);
}

TEST_F(Npy, ALongBigEndianFileIsSwappedToItsEndAndCanBeLoadedAgain) {
  constexpr std::uint32_t count = 4'200'000;  // Past one step of 16 MiB.
  std::vector<std::uint32_t> swapped(count);
  for (std::uint32_t i = 0; i < count; ++i) swapped[i] = __builtin_bswap32(i);
  put("t", npy(">u4", std::to_string(count) + ",", bytes_of(swapped)));
  const auto file = io::open_matrix("t", {});
  for (const Array& array : {file->load(), file->load()}) {
    const auto* const values = array.data<std::uint32_t>();
    std::uint32_t right = 0;
    while (right < count && values[right] == right) ++right;
    EXPECT_EQ(right, count);
  }
}

}  // namespace
}  // namespace diatile::test
