// What transpose makes of files. Each case runs with and without --in-place.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "program.hpp"

namespace diatile::test {
namespace {

class TransposeProgram : public WithProgram, public testing::WithParamInterface<const char*> {
 protected:
  static std::string command(const std::string& arguments) {
    return fmt::format("transpose {} {}", arguments, GetParam());
  }

  // The bytes of the .npy file that comes of this one.
  static std::string transposed(const std::string& file, const std::string& options = "") {
    put("in.npy", file);
    printed(command("in.npy -o out.npy " + options));
    EXPECT_EQ(content_of("in.npy"), file);
    return content_of("out.npy");
  }
};

INSTANTIATE_TEST_SUITE_P(, TransposeProgram, testing::Values("", "--in-place"),
                         [](const auto& info) { return info.index == 0 ? "Apart" : "InPlace"; });

TEST_P(TransposeProgram, FourByTwo) {
  const std::string expected = npy("<f8", "2, 4", bytes_of<double>({1, 3, 5, 7, 2, 4, 6, 8}));
  EXPECT_EQ(transposed(npy("<f8", "4, 2", bytes_of<double>({1, 2, 3, 4, 5, 6, 7, 8}))), expected);
  EXPECT_EQ(transposed(npy("<f8", "4, 2", bytes_of<double>({1, 3, 5, 7, 2, 4, 6, 8}), true)),
            expected);
  put("a.csv", "1,2\n3,4\n5,6\n7,8\n");
  EXPECT_EQ(printed(command("a.csv")), "1 3 5 7\n2 4 6 8\n");
  EXPECT_EQ(shell("cat in.npy | diatile " + command("-")).out, "1 3 5 7\n2 4 6 8\n");
}

TEST_P(TransposeProgram, EveryTypeKeepsItsBitsInEitherByteOrder) {
  for (const std::string code :
       {"b1", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"}) {
    const int size = std::stoi(code.substr(1));
    const int part = code[0] == 'c' ? size / 2 : size;
    // The floating ones are NaNs, each with a payload of its own.
    const auto elements = [&](std::initializer_list<int> numbers, bool big_endian) {
      std::string bytes;
      for (const int number : numbers) {
        for (int at = 0; at < size; at += part) {
          std::string word = static_cast<char>(16 * number + at) + std::string(part - 1, '\xFF');
          if (big_endian) std::ranges::reverse(word);
          bytes += word;
        }
      }
      return bytes;
    };
    const std::string native = (size == 1 ? "|" : "<") + code;
    const std::string expected = npy(native, "3, 2", elements({1, 4, 2, 5, 3, 6}, false));
    EXPECT_EQ(transposed(npy(native, "2, 3", elements({1, 2, 3, 4, 5, 6}, false))), expected);
    EXPECT_EQ(transposed(npy(">" + code, "2, 3", elements({1, 2, 3, 4, 5, 6}, true))), expected);
  }
}

// Each element is its own row-major place in a 2×3×1×4 array, so the expected ones can be counted.
TEST_P(TransposeProgram, EveryOrderOfFourAxesFromEitherStorageOrder) {
  constexpr std::array shape{2, 3, 1, 4};
  constexpr std::array strides{12, 4, 4, 1};
  const auto in_order = [&](const std::array<int, 4>& axes) {
    std::vector<float> values;
    for (int place = 0; place < 24; ++place) {
      int value = 0;
      for (int i = 3, rest = place; i >= 0; rest /= shape[axes[i--]]) {
        value += rest % shape[axes[i]] * strides[axes[i]];
      }
      values.push_back(static_cast<float>(value));
    }
    return values;
  };
  std::array axes{0, 1, 2, 3};
  const std::string by_rows = npy("<f4", "2, 3, 1, 4", bytes_of(in_order(axes)));
  const std::string by_columns = npy("<f4", "2, 3, 1, 4", bytes_of(in_order({3, 2, 1, 0})), true);
  do {
    std::vector<float> values = in_order(axes);
    for (float& value : values) value *= 3;
    const std::string expected = npy("<f4",
                                     fmt::format("{}, {}, {}, {}", shape[axes[0]], shape[axes[1]],
                                                 shape[axes[2]], shape[axes[3]]),
                                     bytes_of(values));
    const std::string options = fmt::format("--scale 3 --axes {}", fmt::join(axes, ","));
    EXPECT_EQ(transposed(by_rows, options), expected) << options;
    EXPECT_EQ(transposed(by_columns, options), expected) << options;
  } while (std::ranges::next_permutation(axes).found);
}

TEST_P(TransposeProgram, ABatchGoesToNpyOrIsLabelled) {
  put("b.npy", npy("|u1", "2, 1, 3", bytes_of<char>({1, 2, 3, 4, 5, 6})));
  EXPECT_EQ(printed(command("b.npy")), "# matrix 1\n1\n2\n3\n# matrix 2\n4\n5\n6\n");
  for (const std::string axes : {"1,2,0", "-2,-1,0", "'(1, 2, 0)'", "'[1, -1, 0]'"}) {
    EXPECT_EQ(printed(command("b.npy --axes " + axes)), "# matrix 1\n1 4\n2 5\n3 6\n");
  }
  expect_failure(command("b.npy -o b.csv"), 2, "the result is a batch, 2×3×1; write it to .npy");
}

TEST_P(TransposeProgram, FewAxesAndNoElements) {
  EXPECT_EQ(transposed(npy("<f4", "", bytes_of<float>({3})), "--scale 2"),
            npy("<f4", "", bytes_of<float>({6})));
  const std::string vector = npy("<i2", "3,", bytes_of<std::int16_t>({1, -2, 3}));
  EXPECT_EQ(transposed(vector), vector);
  EXPECT_TRUE(contains(shell("diatile " + command("in.npy")).err,
                       "warning: in.npy has one axis, so it keeps its shape"));
  EXPECT_EQ(transposed(npy("<c8", "0, 5", "")), npy("<c8", "5, 0", ""));
  EXPECT_EQ(transposed(npy("|b1", "2, 0, 3", "", true), "--axes 2,0,1"), npy("|b1", "3, 2, 0", ""));
}

TEST_P(TransposeProgram, IntegersKeepEveryDigit) {
  put("signed.csv", "9007199254740993,-9223372036854775808\n");
  EXPECT_EQ(printed(command("signed.csv")), "9007199254740993\n-9223372036854775808\n");
  put("round.csv", "100000,1700000000000000000,0.5\n");
  EXPECT_EQ(printed(command("round.csv")), "100000\n1700000000000000000\n0.5\n");

  put("u.npy", npy("<u8", "1, 2", bytes_of<std::uint64_t>({UINT64_MAX, 1})));
  printed(command("u.npy -o u.mtx"));
  EXPECT_EQ(content_of("u.mtx"),
            "%%MatrixMarket matrix array unsigned-integer general\n2 1\n18446744073709551615\n1\n");
  printed(command("u.mtx -o back.npy"));
  EXPECT_EQ(content_of("back.npy"), content_of("u.npy"));
}

TEST_P(TransposeProgram, ConjugatesAndThenScales) {
  put("z", "1+2j 3-1j");
  EXPECT_EQ(printed(command("z --conjugate")), "1-2j\n3+1j\n");
  EXPECT_EQ(printed(command("z --scale 2j")), "-4+2j\n2+6j\n");
  EXPECT_EQ(printed(command("z --conjugate --scale 1+1j")), "3-1j\n2+4j\n");
  // In f16, 1, -3 and 65504 give -2, 6 and an overflow.
  EXPECT_EQ(transposed(npy("<f2", "1, 3", bytes_of<std::uint16_t>({0x3C00, 0xC200, 0x7BFF})),
                       "--scale -2 --conjugate"),
            npy("<f2", "3, 1", bytes_of<std::uint16_t>({0xC000, 0x4600, 0xFC00})));
  EXPECT_TRUE(contains(shell("diatile " + command("in.npy --scale -2")).err,
                       "warning: the result holds NaN or infinity (row 3, column 1 is -inf)"));
}

TEST_P(TransposeProgram, TheReportMentionsAHeaderThatIsDropped) {
  put("s.csv", "x,y\n1,2\n3,4\n");
  const auto report = nlohmann::json::parse(printed(command("s.csv -o t.csv --json")));
  EXPECT_EQ(content_of("t.csv"), "1,3\n2,4\n");
  EXPECT_TRUE(contains(report.at("remarks").at(0).dump(), "skipped 1 line"));
}

TEST_P(TransposeProgram, TheOutputMayBeTheInput) {
  put("x.npy", npy("|i1", "2, 3", "abcdef"));
  const auto report = nlohmann::json::parse(printed(command("x.npy -o x.npy --json")));
  EXPECT_EQ(content_of("x.npy"), npy("|i1", "3, 2", "adbecf"));
  EXPECT_EQ(listing(), "x.npy");
  EXPECT_EQ(report.at("device").dump(), "\"cpu\"");
  EXPECT_EQ(report.at("shape").dump(), "[3,2]");
  EXPECT_EQ(report.at("dtype").dump(), "\"i8\"");

  const std::string large = npy("|i1", "2, 50000", std::string(50'000, 'a').append(50'000, 'b'));
  put("x.npy", large);
  EXPECT_EQ(shell("ulimit -f 16; diatile " + command("x.npy -o x.npy")).status, 3);
  EXPECT_TRUE(content_of("x.npy") == large);
}

TEST_P(TransposeProgram, BadOptionsNameTheirCause) {
  put("i.npy", npy("<i2", "1, 1, 1", "ab"));
  put("f.npy", npy("<f4", "1, 1", "abcd"));
  for (const Refusal& usage : std::vector<Refusal>{
           {"i.npy --scale 2", "--scale needs floating-point numbers, but i.npy holds i16"},
           {"f.npy --scale 1j", "--scale is complex, but f.npy holds f32"},
           {"f.npy --scale 1e50", "--scale is outside the range of f32"},
           {"f.npy --scale nan", "--scale must be a finite number"},
           {"i.npy --axes 0 2 1", "put commas between the numbers of --axes"},
           {"f.npy --scale 2 --scale 3", "--scale is given more than once"},
           {"f.npy --scale -o t.npy", "--scale needs a value, but is followed by -o"},
           {"absent --scale half", "--scale is \"half\""},
           {"absent --axes 0,,1", "--axes is \"0,,1\", but must be a list"},
           {"absent --axes 0.1", "--axes is \"0.1\", but must be a list"},
           {"i.npy --axes 1,0", "--axes lists 2 axes, but i.npy (1×1×1) has 3 axes"},
           {"i.npy --axes 1,3,2", "axis 3, but i.npy (1×1×1) has 3 axes, counted from 0"},
           {"i.npy --axes 0,1,-4", "--axes lists axis -4, but"},
           {"i.npy --axes 0,2,-1", "--axes lists axis 2 twice"},
           {"i.npy out.npy", "if it is for the result, put -o before it"}}) {
    expect_failure(command(usage.content), 2, usage.message);
  }
  expect_failure(command("i.npy --device cuda:99"), 3, "cuda:99");
}

}  // namespace
}  // namespace diatile::test
