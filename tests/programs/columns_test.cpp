// Reading some of a table's columns.
#include "io/columns.hpp"

#include "files.hpp"

namespace diatile::test {
namespace {

class ChosenColumns : public InScratchFolder {
 protected:
  Table chosen(std::string_view columns, std::string_view content) {
    put("t", content);
    const auto warn = [&](const std::string& text) { warnings += text; };
    return table_of(io::open_matrix("t", warn, io::parse_columns("--columns", columns))->load());
  }

  std::string refusal(std::string_view columns, std::string_view content) {
    return refusal_of([&] { chosen(columns, content); });
  }

  const Table points{{0, 4}, {2.5, -3}};
};

TEST_F(ChosenColumns, ByNameOrNumberWithAnySeparator) {
  for (const char* content :
       {"id,Y,X,note\nA 1,4,0,\n\"B, 2\",-3,2.5,broken\n", "id;y;x\r\nA;4;0\r\nB;-3;2,5\r\n",
        "Site 7\nthe id\t y\t x\n\nA 1\t 4\t 0\nB 2\t-3\t 2.5\n", "id,y,x\nA,4,0\nB,-3,\"2,5\"\n",
        "# x and y in metres\n# id y x\nA 4 0\n# spare\nB  -3  2.5\n", ",y,x\n0,4,0\n1,-3,2.5\n"}) {
    EXPECT_EQ(chosen("x,y", content), points) << content;
    EXPECT_EQ(chosen("3, 2", content), points) << content;
  }
  EXPECT_EQ(chosen("x", "id;X;x\nA;7;0\nB;7;2,5\n"), (Table{{0}, {2.5}}));
  EXPECT_EQ(warnings, "");
}

TEST_F(ChosenColumns, LabelsMayHoldAHash) {
  EXPECT_EQ(chosen("x,y", "id,y,x\nAnt #1,4,0\n\"B # two\",-3,2.5\n"), points);
  EXPECT_EQ(warnings, "");
  EXPECT_EQ(chosen("x,y", "id,y,x\nA,4,0\n#2,1,1\nB,-3,2.5\n"), points);
  EXPECT_TRUE(contains(warnings, "t:3: \"#2,1,1\" is skipped as a comment"));
}

TEST_F(ChosenColumns, OfOtherFormatsByNumber) {
  const std::string file = npy("<f4", "2, 3", bytes_of<float>({7, 7, 4, -3, 0, 2.5}), true);
  EXPECT_EQ(chosen("3,2", file), points);
  EXPECT_TRUE(contains(refusal("x,y", file), "t: its columns have no names"));
  EXPECT_TRUE(contains(refusal("1,4", file), "t: it is 2×3, so it has no column 4"));
}

TEST_F(ChosenColumns, WhatCouldBeMisreadIsRefused) {
  for (const Refusal& table : std::vector<Refusal>{
           {"id,e,n\nA,1,2\n",
            R"(no header names the columns "x", "y"; line 1 has "id", "e", "n")"},
           {"1,2\n", "give their numbers instead"},
           {"x,y,x\n1,2,3\n", R"(t:1: several columns are named "x")"},
           {"id,x,y\nA,1,2\nTotal,1,2\n", R"(t:3: the row "Total" seems to add up)"},
           {"id,x,y\n", "t:1: there are no rows"},
           {"id,x,y\nA,1,2\nB,,2\n", R"(t:3: column 2 ("x") is empty)"},
           {"id x y\nA 1 2\nTile 7 1 2\n", "t:3: this row has 4 cells, but line 1 has 3"},
           {"id x y z\nA 1 2 3\n1 2 3\n", "t:3: this row has 3 cells, but line 1 has 4"},
           {"<?xml version=\"1.0\"?>\n<pos x=\"1\" y=\"2\"/>\n", "t: this is XML"}}) {
    EXPECT_TRUE(contains(refusal("x,y", table.content), table.message));
  }
  EXPECT_TRUE(contains(refusal("2,3", "A,1,O\nB,1,2\n"), R"(t:1: column 3 holds "O")"));
  EXPECT_TRUE(contains(refusal("1,2", "A,1\nB,2\n"), R"(t:1: column 1 holds "A")"));
  EXPECT_TRUE(contains(refusal("2,3", "A,1\nB,2\n"), "no line has numbers in the chosen"));
  for (const char* list : {"", "x,", "x,,y", "x,x", "0", "1,y", "99999999999"}) {
    EXPECT_TRUE(contains(refusal(list, "x,y\n1,2\n"), "must be different names")) << list;
  }
}

}  // namespace
}  // namespace diatile::test
